//! Single queries beside LLVM's own functions, on the same shuffled inputs.

mod inputs;
mod race;

use std::hint::black_box;

use amdgpu_operands::{InlineConstant, ValueType};
use amdgpu_regs::{Reg, RegClass};
use amdgpu_targets::{Processor, Target};
use anyhow::Result;

use crate::llvm;
use inputs::Inputs;
use race::{Outcome, race};

pub fn run() -> Result<()> {
    let inputs = &mut Inputs::new();
    let outcomes = [constants(inputs)?, algebra(inputs)?, lookups(inputs)?].concat();
    println!(
        "{:<24} {:<30} {:>8} {:>8} {:>7}",
        "query", "LLVM's function", "ours ns", "LLVM ns", "ratio"
    );
    for Outcome {
        query,
        function,
        ours_ns,
        llvm_ns,
    } in &outcomes
    {
        println!(
            "{query:<24} {function:<30} {ours_ns:>8.2} {llvm_ns:>8.2} {:>7.1}",
            llvm_ns / ours_ns
        );
    }
    let logarithms = outcomes
        .iter()
        .map(|outcome| (outcome.llvm_ns / outcome.ours_ns).ln());
    println!(
        "geometric mean {:.1}; all answers equal",
        (logarithms.sum::<f64>() / outcomes.len() as f64).exp()
    );
    Ok(())
}

/// Both sides get each pattern as an integer of its own width. LLVM's functions take no processor,
/// so ours are given one, which the compiler cannot see.
fn constants(inputs: &mut Inputs) -> Result<Vec<Outcome>> {
    use ValueType::{F16, F32, F64, V2F16};
    let target = black_box(Processor::Gfx942.target());
    Ok(vec![
        race(
            ["inline, 16 bits", "isInlinableLiteralFP16"],
            || inputs.constant(F16, target),
            |bits: u16| bits.to_string(),
            move |bits| InlineConstant::exists(bits.into(), F16, target),
        )?,
        race(
            ["inline, 32 bits", "isInlinableLiteral32"],
            || inputs.constant(F32, target),
            |bits: u32| bits.to_string(),
            move |bits| InlineConstant::exists(bits.into(), F32, target),
        )?,
        race(
            ["inline, 64 bits", "isInlinableLiteral64"],
            || inputs.constant(F64, target),
            |bits: u64| bits.to_string(),
            move |bits| InlineConstant::exists(bits, F64, target),
        )?,
        race(
            ["inline, packed", "isInlinableLiteralV2F16"],
            || inputs.constant(V2F16, target),
            |bits: u32| bits.to_string(),
            move |bits| InlineConstant::exists(bits.into(), V2F16, target),
        )?,
    ])
}

fn algebra(inputs: &mut Inputs) -> Result<Vec<Outcome>> {
    let pair = |(a, b): (Reg, Reg)| format!("{} {}", a.mir(), b.mir());
    Ok(vec![
        race(
            ["overlap", "regsOverlap"],
            || inputs.neighbours(),
            pair,
            |(a, b)| a.overlaps(b),
        )?,
        race(
            ["subregister", "getSubReg"],
            || inputs.part_of_tuple(),
            |(whole, lane, dwords)| format!("{} {}", whole.mir(), subreg_index(lane, dwords)),
            |(whole, lane, dwords)| whole.subreg(lane, dwords),
        )?,
        race(
            ["matching super-register", "getMatchingSuperReg"],
            || inputs.part_of_class(),
            |(part, lane, class)| {
                format!(
                    "{} {} {class}",
                    part.mir(),
                    subreg_index(lane, part.dwords())
                )
            },
            |(part, lane, class)| part.superreg(lane, class),
        )?,
    ])
}

fn lookups(inputs: &mut Inputs) -> Result<Vec<Outcome>> {
    let subtarget = |target: Target| {
        format!(
            "{} {}",
            target.processor().llvm_name(),
            llvm::mode_features(target)
        )
    };
    Ok(vec![
        race(
            ["class membership", "MCRegisterClass::contains"],
            || inputs.class_and_register(),
            |(class, reg)| format!("{class} {}", reg.mir()),
            |(class, reg)| class.contains(reg),
        )?,
        race(
            ["class width", "getRegBitWidth"],
            || inputs.class(),
            |class| class.to_string(),
            RegClass::bit_width,
        )?,
        race(
            ["encoding", "getMCReg+getEncodingValue"],
            || inputs.register_on_target(),
            |(reg, target)| format!("{} {}", reg.mir(), subtarget(target)),
            |(reg, target)| reg.encoding(target),
        )?,
        race(
            ["occupancy", "getNumWavesPerEUWithNumVGPRs"],
            || inputs.vgprs_and_budget(),
            |(vgprs, budget)| format!("{vgprs} {}", subtarget(budget.target())),
            |(vgprs, budget)| budget.waves_with_vgprs(vgprs).unwrap_or(0),
        )?,
    ])
}

/// The probe takes a subregister index as the part of `v[0:31]` that it picks.
fn subreg_index(lane: u32, dwords: u32) -> String {
    let names: Vec<String> = (0..dwords)
        .map(|offset| format!("vgpr{}", lane + offset))
        .collect();
    format!("${}", names.join("_"))
}
