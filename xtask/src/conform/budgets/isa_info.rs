//! Each budget query beside the function of LLVM's `IsaInfo` that answers it.

use std::cmp::Ordering;
use std::fmt::Write;

use amdgpu_regs::Bank;
use amdgpu_regs::budget::{Budget, ExtraSgprs};
use amdgpu_targets::{Features, Target};
use anyhow::{Result, ensure};

use crate::conform::Report;
use crate::llvm;

/// A line for the probe, our answer, and the exception that lets ours be lower or higher.
struct Question(String, u32, Option<(&'static str, Ordering)>);

#[derive(Default)]
struct Questions(Vec<Question>);

impl Questions {
    fn add(&mut self, call: impl Into<String>, ours: u32) {
        self.0.push(Question(call.into(), ours, None));
    }
}

pub fn compare(targets: &[Target]) -> Result<Report> {
    let mut report = Report::default();
    for &target in targets {
        let budget = Budget::new(target);
        let mut questions = Questions::default();
        ask_of_workgroups(budget, &mut questions)?;
        ask_of_sgprs(budget, &mut questions)?;
        ask_of_vgprs(budget, 0, &mut questions)?;
        for block_size in [16, 32] {
            if let Ok(dynamic) = budget.with_dynamic_vgprs(block_size) {
                ask_of_vgprs(dynamic, block_size, &mut questions)?;
            }
        }

        let name = target.processor().llvm_name();
        let choice = format!("target {name} {}", llvm::mode_features(target));
        // With the feature that amdhsa always has, LLVM 22 counts the trap handler's SGPRs too.
        for waves in 1..=target.max_waves_per_simd() {
            let call = format!("{choice},+trap-handler\ngetMinNumSGPRs {waves}");
            questions.add(call, budget.min_sgprs(waves)?);
        }
        let mut input = choice + "\n";
        questions
            .0
            .iter()
            .try_for_each(|Question(call, ..)| writeln!(input, "{call}"))?;
        let answers = llvm::ask("budgets", &[], &input)?;
        ensure!(
            answers.lines().count() == questions.0.len(),
            "the probe left questions unanswered"
        );
        for (Question(call, ours, exception), answer) in
            questions.0.into_iter().zip(answers.lines())
        {
            match (exception, answer.parse()?) {
                (Some((name, order)), theirs) if ours.cmp(&theirs) == order => {
                    report.exception(name)
                }
                (_, theirs) => report.compare(ours, theirs, || format!("{target}: {call}")),
            }
        }
    }
    Ok(report)
}

fn ask_of_workgroups(budget: Budget, questions: &mut Questions) -> Result<()> {
    questions.add("getEUsPerCU", budget.simds_per_unit());
    questions.add("getLocalMemorySize", budget.lds_bytes_per_unit());
    for size in 1..=budget.target().max_workgroup_size() {
        questions.add(
            format!("getWavesPerWorkGroup {size}"),
            budget.waves_per_workgroup(size)?,
        );
        questions.add(
            format!("getMaxWorkGroupsPerCU {size}"),
            budget.max_workgroups_per_unit(size)?,
        );
    }
    Ok(())
}

fn ask_of_sgprs(budget: Budget, questions: &mut Questions) -> Result<()> {
    let target = budget.target();
    questions.add("getAddressableNumSGPRs", budget.addressable_sgprs());
    questions.add("getSGPRAllocGranule", budget.sgpr_allocation_granule());
    questions.add("getSGPREncodingGranule", budget.sgpr_encoding_granule());
    for used in (0..8).map(ExtraSgprs::from_bits_truncate) {
        let [vcc, flat_scratch, xnack] = [
            ExtraSgprs::VCC,
            ExtraSgprs::FLAT_SCRATCH,
            ExtraSgprs::XNACK_MASK,
        ]
        .map(|flag| u8::from(used.contains(flag)));
        questions.add(
            format!("getNumExtraSGPRs {vcc} {flat_scratch} {xnack}"),
            budget.extra_sgprs(used),
        );
    }
    let init_bug = target.has(Features::SGPR_INIT_BUG);
    if let Some(file) = budget.sgprs_per_simd() {
        questions.add("getTotalNumSGPRs", file);
    }
    for total in 0..=budget.sgprs_per_wave() {
        // The assembler substitutes these counts before it asks for blocks.
        let asked = match budget.sgprs_per_simd() {
            None => 0,
            Some(_) if init_bug => budget.addressable_sgprs(),
            Some(_) => total,
        };
        questions.add(
            format!("getNumSGPRBlocks {asked}"),
            budget.encoded_sgpr_blocks(total)?,
        );
    }
    for waves in 1..=target.max_waves_per_simd() {
        if let Ok(ours) = budget.max_sgprs(waves) {
            let call = format!("getMaxNumSGPRs {waves} {}", u8::from(init_bug));
            // LLVM 22 leaves out the trap handler's SGPRs, which are never more than one step.
            let exception = budget
                .sgprs_per_simd()
                .filter(|file| (ours + 16) * waves > file - 16 * waves);
            questions.0.push(Question(
                call,
                ours,
                exception.map(|_| ("sgpr-occupancy", Ordering::Less)),
            ));
        }
    }
    Ok(())
}

fn ask_of_vgprs(budget: Budget, block_size: u32, questions: &mut Questions) -> Result<()> {
    let target = budget.target();
    questions.add("getTotalNumVGPRs", budget.vgprs_per_simd());
    questions.add(
        "getAddressableNumArchVGPRs",
        Bank::Vgpr.register_count(target),
    );
    questions.add(
        format!("getAddressableNumVGPRs {block_size}"),
        budget.addressable_vgprs(),
    );
    questions.add(
        format!("getVGPRAllocGranule {block_size}"),
        budget.vgpr_allocation_granule(),
    );
    questions.add("getVGPREncodingGranule", budget.vgpr_encoding_granule());
    for count in 0..=budget.addressable_vgprs() {
        let allocated_blocks = budget.allocated_vgprs(count)? / budget.vgpr_allocation_granule();
        questions.add(
            format!("getEncodedNumVGPRBlocks {count}"),
            budget.encoded_vgpr_blocks(count)?,
        );
        questions.add(
            format!("getAllocatedNumVGPRBlocks {count} {block_size}"),
            allocated_blocks,
        );
        questions.add(
            format!("getNumWavesPerEUWithNumVGPRs {count} {block_size}"),
            budget.waves_with_vgprs(count)?,
        );
    }
    for waves in 1..=target.max_waves_per_simd() {
        questions.add(
            format!("getMaxNumVGPRs {waves} {block_size}"),
            budget.max_vgprs(waves)?,
        );
        questions.add(
            format!("getMinNumVGPRs {waves} {block_size}"),
            budget.min_vgprs(waves)?,
        );
    }
    if target.has(Features::MAI_INSTS) {
        for (vgprs, agprs) in (0..=256).flat_map(|vgprs| (0..=256).map(move |agprs| (vgprs, agprs)))
        {
            let is_agprs_alone = vgprs == 0 && budget.has_unified_vgpr_file();
            questions.0.push(Question(
                format!("combinedVGPRs {vgprs} {agprs}"),
                budget.combined_vgprs(vgprs, agprs)?,
                is_agprs_alone.then_some(("agprs-without-vgprs", Ordering::Greater)),
            ));
        }
    }
    Ok(())
}
