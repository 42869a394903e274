//! What we say of an instruction's opcode and effects, against the `MCInstrDesc` that LLVM assembles it to.

use std::collections::BTreeSet;

use amdgpu_codec::{Access, Flow, Inst, ModifierKind, Properties};
use amdgpu_operands::{InstructionEncoding, OperandSlot, Special};
use amdgpu_targets::Generation;
use xtask_tables::opcodes::reference::Opcode;

use crate::conform::Report;

/// LLVM's names for the registers that no field names.
const IMPLICIT: [(Special, &str); 9] = [
    (Special::Scc, "SCC"),
    (Special::Vcc, "VCC"),
    (Special::VccLo, "VCC"),
    (Special::Exec, "EXEC"),
    (Special::M0, "M0"),
    (Special::Mode, "MODE"),
    (Special::FlatScratch, "FLAT_SCR"),
    (Special::AsyncCount, "ASYNCcnt"),
    (Special::TensorCount, "TENSORcnt"),
];

/// A `vcc` that assembly writes although it has no field is implicit to LLVM.
fn implicit<'a>(
    inst: &Inst,
    accesses: impl Iterator<Item = Access>,
    llvm: &'a [String],
) -> [BTreeSet<&'a str>; 2] {
    let is_fixed = |slot: &OperandSlot| {
        slot.is_lane_mask() && slot.fixed_register(inst.target().wave_size()).is_some()
    };
    let has_vcc = llvm.iter().any(|name| name == "VCC");
    let unnamed = accesses.filter(|it| {
        it.operand()
            .is_none_or(|index| has_vcc && inst.slot(index).is_some_and(is_fixed))
    });
    let name = |access: Access| {
        IMPLICIT
            .iter()
            .find(|it| it.0.reg() == access.reg())
            .map_or("another", |it| it.1)
    };
    [
        unnamed.map(name).collect(),
        llvm.iter().map(String::as_str).collect(),
    ]
}

/// The format that the ISA manuals give to an instruction of the vector ALU that starts with these bits.
fn vector_format(inst: &Inst, llvm: &Opcode) -> Option<&'static [InstructionEncoding]> {
    use InstructionEncoding::*;

    let word = u32::from_le_bytes(*inst.bytes().first_chunk()?);
    let generation = inst.target().generation();
    let is_gfx9 = generation <= Generation::Gfx9;
    Some(match (word >> 25, word & 0x1ff) {
        _ if !llvm.has("VALU")
            || inst.dual_opcode().is_some()
            || inst.opcode().encoding() == Interpolation =>
        {
            return None;
        }
        (..0x40, 249) if llvm.has("SDWA") => &[Sdwa],
        (..0x40, 250) if llvm.has("DPP") => &[Dpp],
        (..0x40, 233 | 234) if llvm.has("DPP") => &[Dpp8],
        (0x3f, _) => &[Vop1],
        (0x3e, _) => &[Vopc],
        (..0x3e, _) => &[Vop2],
        _ if generation == Generation::Gfx9 && word >> 23 == 0x1a7
            || !is_gfx9 && word >> 24 == 0xcc =>
        {
            &[Vop3p, Mfma, Wmma, Vop3Dpp, Vop3Dpp8]
        }
        _ if word >> 26 == 0x34 + u32::from(!is_gfx9) => &[Vop3, Vop3Dpp, Vop3Dpp8],
        _ => return None,
    })
}

/// A register that the hardware reads, whether or not LLVM lists it.
fn unlisted_read(inst: &Inst, llvm: &Opcode) -> Option<&'static str> {
    let is = |start| llvm.name.starts_with(start);
    let is_gds = inst.modifier(ModifierKind::Gds) == Some(1) && !llvm.name.contains("_GS_REG_");
    if is_gds || is("S_SET_GPR_IDX_MODE") {
        Some("M0")
    } else {
        (is("V_MOVRELSD_2_B32") || is("V_SWAPREL_B32")).then_some("EXEC")
    }
}

pub fn compare(inst: &Inst, llvm: &Opcode, report: &mut Report) {
    let case = |what: &'static str| {
        move || format!("{what} of `{inst}`, {}, on {}", llvm.name, inst.target())
    };
    let (effects, opcode) = (inst.effects(), inst.opcode());
    let [ours, mut theirs] = implicit(inst, effects.reads(), &llvm.reads);
    if unlisted_read(inst, llvm).is_some_and(|name| theirs.insert(name)) {
        report.exception("unlisted-read");
    }
    let uses_stack = ["S_CBRANCH_G_FORK", "S_CBRANCH_I_FORK", "S_CBRANCH_JOIN"]
        .iter()
        .any(|name| llvm.name.starts_with(name));
    let of_stack = if uses_stack {
        &["EXEC", "MODE"][..]
    } else {
        &[]
    };
    if uses_stack {
        report.exception("unlisted-branch-stack");
    }
    theirs.extend(of_stack);
    report.compare(ours, theirs, case("the implicit reads"));
    let [ours, mut theirs] = implicit(inst, effects.writes(), &llvm.writes);
    theirs.extend(of_stack);
    report.compare(ours, theirs, case("the implicit writes"));

    let slots = (0..).map_while(|index| inst.slot(index));
    let tied: BTreeSet<_> = llvm.operands.iter().filter_map(|it| it.tied_to).collect();
    report.compare(
        slots.filter(|slot| slot.is_tied()).count(),
        tied.len(),
        case("the ties"),
    );
    for write in effects.writes().filter(|it| {
        it.operand()
            .and_then(|index| inst.slot(index))
            .is_some_and(OperandSlot::is_tied)
    }) {
        report.compare(
            effects.reads().any(|read| read.reg() == write.reg()),
            true,
            case("a tied read"),
        );
    }

    let flow = opcode.flow();
    let ours = [Properties::LOADS, Properties::STORES].map(|it| opcode.properties().contains(it));
    report.compare(
        ours,
        ["loads", "stores"].map(|it| llvm.has(it)),
        case("the accesses"),
    );
    report.compare(
        [flow == Flow::Call, flow == Flow::End],
        ["call", "return"].map(|it| llvm.has(it)),
        case("the flow"),
    );
    if llvm.has("branch") {
        report.compare(
            matches!(flow, Flow::Branch | Flow::Jump),
            llvm.has("barrier"),
            case("the branch"),
        );
    }
    if let Some(formats) = vector_format(inst, llvm) {
        report.compare(
            formats.contains(&opcode.encoding()),
            true,
            case("the encoding"),
        );
    }
}
