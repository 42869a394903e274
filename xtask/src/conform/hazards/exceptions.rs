//! Where we differ from LLVM on purpose.

use amdgpu_analysis::{Finding, Hazard, Severity};
use amdgpu_codec::Inst;
use amdgpu_operands::{InstructionEncoding, Operation};
use amdgpu_targets::{Features, Generation, Target, WaveSize};

use super::listing::{Line, Listing, Remedy};

/// Why LLVM has this remedy in `listing`, which we do without.
pub fn of_remedy(listing: &Listing, remedy: &Remedy) -> Option<&'static str> {
    let (Remedy::Instruction(at) | Remedy::Count(at, _)) = *remedy;
    let (earlier, line) = (&listing.lines[..at], &listing.lines[at]);
    let next_is = |operation| {
        let mut later = listing.lines[at..].iter();
        later
            .find(|it| !it.is(Operation::VectorNop) && !it.is(Operation::ScalarMove))
            .is_some_and(|it| it.is(operation))
    };
    let target = line.inst.target();
    let has_masks =
        target.generation() == Generation::Gfx11 && target.wave_size() == WaveSize::Wave64;
    let is_for_masks = |name: &&str| name.ends_with("_sdst") || name.ends_with("_vcc");
    let arrives = |it: &Line| it.is(Operation::AsyncBarrierArrive);
    Some(match *remedy {
        Remedy::Instruction(_)
            if line.is(Operation::ScalarMove) && next_is(Operation::BranchOnVcc) =>
        {
            "vccz-from-another-block"
        }
        Remedy::Instruction(_) if line.is(Operation::VectorNop) && next_is(Operation::SetReg) => {
            "mended-unseen"
        }
        Remedy::Instruction(_) => return None,
        // LLVM merges the waits before it into one for a mask.
        Remedy::Count(..) if has_masks && line.counts.keys().any(is_for_masks) => {
            "mask-wait-before-read"
        }
        Remedy::Count(_, "wait_vdst" | "wait_va_vdst") => "direct-load-count",
        Remedy::Count(..) if line.is(Operation::GetReg) => "mended-unseen",
        Remedy::Count(_, "depctr_vm_vsrc")
            if arrives(line) || earlier.last().is_some_and(arrives) =>
        {
            "mended-unseen"
        }
        Remedy::Count(_, "depctr_vm_vsrc")
            if target.generation() == Generation::Gfx12
                && listing.lines.iter().any(|it| it.follows_wait) =>
        {
            "sources-of-ended-access"
        }
        Remedy::Count(..) => return None,
    })
}

/// The hazards for which `llc-22` has no remedy. They do not count towards how much we insert.
pub fn is_unknown_to_llvm(hazard: Hazard, target: Target) -> bool {
    let is_gfx103x =
        target.has(Features::GFX10_3_INSTS) && target.generation() == Generation::Gfx10;
    match hazard.name() {
        "wide-store-sgpr-offset"
        | "wmma-coexecution-addend"
        | "wmma-coexecution-slow"
        | "wmma-coexecution-trans" => true,
        name => name == "vcmpx-permlane" && is_gfx103x,
    }
}

/// Why we find this in `listing`, which LLVM has mended.
pub fn of_finding(listing: &Listing, finding: &Finding) -> Option<&'static str> {
    let (hazard, inst) = (finding.hazard()?, finding.inst()?);
    let count = |is_counted: fn(&Inst) -> bool| {
        listing
            .lines
            .iter()
            .filter(|line| is_counted(&line.inst))
            .count()
    };
    let is_hidden = || {
        inst.dual_opcode().is_some()
            || count(|it| it.branch_offset().is_some()) > 1
            || count(|it| it.opcode().encoding() == InstructionEncoding::Wmma) > 1
    };
    let moves_in_place = |it: &Inst| {
        it.opcode().mnemonic() == "v_mov_b32" && it.operands().next() == it.operands().last()
    };
    match hazard.name() {
        "wmma-coexecution-valu" | "wmma-coexecution-wmma" | "trans-coexecution" if is_hidden() => {
            Some("coexecution-missed")
        }
        "expert-mode-valu-to-memory" | "expert-mode-memory-to-valu"
            if count(moves_in_place) > 0 =>
        {
            Some("own-move-not-waited-for")
        }
        "system-scope-store" if listing.has_loop => Some("store-wait-lost-in-loop"),
        "expert-mode-memory-to-valu" if finding.severity() == Severity::Warning => {
            Some("sources-of-another-access")
        }
        _ => is_unknown_to_llvm(hazard, inst.target()).then_some("hazard-left-unmended"),
    }
}
