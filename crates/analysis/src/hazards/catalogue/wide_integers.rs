//! 64-bit integer instructions that go wrong in some registers.

use alloc::collections::BTreeSet;
use alloc::vec::Vec;

use amdgpu_codec::Inst;
use amdgpu_operands::OperandRole::{Src0, Src1, Src2, Vdst};
use amdgpu_regs::{Bank, Reg};

use super::words::*;
use crate::edit::Change;
use crate::hazards::digest::register;
use crate::step::Touch;

pub(super) const ENTRIES: &[&Entry] = &[&SHIFT64_HIGH_REGISTER, &MAD_INTRA_FORWARDING];

static SHIFT64_HIGH_REGISTER: Entry = Entry {
    name: "shift64-high-register",
    on: F::GFX90A,
    trigger: "The count of a 64-bit shift is in the last VGPR that is allocated",
    ended_by: "Another register",
    remedy: "The count is moved or swapped into another VGPR. If it is half of a value that is shifted in \
        place, only other registers help",
    evidence: "LLVM 22. It avoids the last of any 8 VGPRs if the next is unused, which is a note where more are allocated",
    example: example(
        Gfx90a,
        "{}",
        "v_lshlrev_b64 v[2:3], v63, v[0:1]",
        "v_mov_b32 v2, v63; v_lshlrev_b64 v[2:3], v2, v[0:1]",
    ),
    search: By(shifts),
    ..Entry::USUAL
};

/// VGPRs are allocated in blocks of this many.
const BLOCK: u32 = 8;

fn shifts(scan: &mut Scan<'_>) {
    let program = scan.program;
    let last_of_block = |scan: &Scan<'_>, step| {
        let count = register(scan.inst(step), program.reads(step), Src0)?;
        count
            .index()
            .filter(|index| count.bank() == Bank::Vgpr && index % BLOCK == BLOCK - 1)
    };
    if !scan
        .steps_of(K::SHIFT_64)
        .any(|step| last_of_block(scan, step).is_some())
    {
        return;
    }
    let (mut is_named, mut has_agprs) = ([false; 257], false);
    for reg in program.touches.iter().map(|touch| touch.reg) {
        has_agprs |= reg.bank() == Bank::Agpr;
        if let (Bank::Vgpr, Some(index)) = (reg.bank(), reg.index()) {
            is_named
                .iter_mut()
                .skip(index as usize)
                .take(reg.dwords() as usize)
                .for_each(|it| *it = true);
        }
    }
    scan.judge_each(K::SHIFT_64, |scan, step| {
        let next = last_of_block(scan, step)? + 1;
        let later = is_named.get(next as usize..).filter(|later| !later[0])?;
        let is_last = match &program.descriptor {
            Some(descriptor) => descriptor.vgprs(scan.target) == next,
            None => !has_agprs && !later.contains(&true),
        };
        let changes = moved_count(scan.inst(step)).unwrap_or_default();
        let text = match (is_last, changes.is_empty()) {
            (true, false) => "the count is in {}, the last VGPR that is allocated",
            (true, true) => {
                "the count is in {}, the last VGPR that is allocated; only other registers help"
            }
            (false, _) => "the count is in {}, which LLVM avoids because the next VGPR is unused",
        };
        let fault =
            Fault::new(&SHIFT64_HIGH_REGISTER, step).graded(if is_last { Error } else { Note });
        Some(
            fault
                .saying_of(Reg::vgpr(next - 1).ok(), text)
                .changing(changes),
        )
    });
}

/// The result's low half is free to hold the count, unless the shift is in place. Then the count
/// changes places with any other VGPR for a moment.
fn moved_count(shift: &Inst) -> Option<Vec<Change>> {
    let (target, reg) = (shift.target(), |role| shift.operand_for(role)?.reg());
    let (result, count, position) = (
        reg(Vdst)?,
        reg(Src0)?,
        shift.opcode().signature().position_of(Src0)?,
    );
    let with_count = |reg| shift.with_register(position, reg).ok().map(Change::Replace);
    if reg(Src1).is_none_or(|value| !value.overlaps(result)) {
        let low = result.subreg(0, 1)?;
        let copy = remedy::inst(instruction!(v_mov_b32), &[low.into(), count.into()], target)?;
        return Some([Change::InsertBefore(copy), with_count(low)?].into());
    }
    let mut others = [0, 2].into_iter().filter_map(|index| Reg::vgpr(index).ok());
    let other = others
        .find(|other| !other.overlaps(result))
        .filter(|_| !count.overlaps(result))?;
    let swap = remedy::inst(
        instruction!(v_swap_b32),
        &[other.into(), count.into()],
        target,
    )?;
    Some(
        [
            Change::InsertBefore(swap),
            with_count(other)?,
            Change::InsertAfter(swap),
        ]
        .into(),
    )
}

static MAD_INTRA_FORWARDING: Entry = Entry {
    name: "mad-intra-forwarding",
    on: F::GFX110X,
    severity: Warning,
    trigger: "The result of `v_mad_u64_u32` or `v_mad_i64_i32` partly overlaps its addend",
    ended_by: "Other registers",
    remedy: "None: only other registers help",
    evidence: "LLVM 22 keeps the two apart; llvm-project issue 57610 and pull request 79460. Only the high half \
        goes wrong, so it is no fault where only the low half is used, as in LLVM's own code",
    example: example(
        Gfx1100,
        "v_mad_u64_u32 {}, null, v4, v5, v[0:1]",
        "v[1:2]",
        "v[2:3]",
    ),
    search: By(|scan| scan.judge_each(K::MAD_64, mad_intra_forwarding)),
    ..Entry::USUAL
};

fn mad_intra_forwarding(scan: &Scan<'_>, step: usize) -> Option<Fault> {
    let (inst, program) = (scan.inst(step), scan.program);
    let (result, addend) = (
        register(inst, program.writes(step), Vdst)?,
        register(inst, program.reads(step), Src2)?,
    );
    let [low, high] = [0, 1].map(|half| result.subreg(half, 1));
    let is_spared = || {
        addend.subreg(1, 1) == low
            && is_read_after(scan, step, low)
            && !is_read_after(scan, step, high)
    };
    (result != addend && result.overlaps(addend) && !is_spared()).then(|| {
        Fault::new(&MAD_INTRA_FORWARDING, step).saying_of(
            Some(addend),
            "the result partly overlaps the addend {}; only other registers help",
        )
    })
}

/// Whether one of the next few hundred instructions on some path reads what `step` leaves in `reg`.
fn is_read_after(scan: &Scan<'_>, step: usize, reg: Option<Reg>) -> bool {
    let (program, mut left) = (scan.program, 512_usize);
    let (mut unvisited, mut seen) = (
        Vec::from([(program.block_of(step), step + 1)]),
        BTreeSet::new(),
    );
    let meets = |touch: &Touch| reg.is_some_and(|reg| reg.overlaps(touch.reg));
    'paths: while let Some((block, start)) = unvisited.pop() {
        for later in start..program.blocks[block].steps.end {
            if program
                .reads(later)
                .iter()
                .any(|it| meets(it) && !it.is_partial)
            {
                return true;
            }
            if left == 0 || program.writes(later).iter().any(meets) {
                continue 'paths;
            }
            left -= 1;
        }
        let onward = program
            .successors(block)
            .iter()
            .filter(|&&next| seen.insert(next));
        unvisited.extend(onward.map(|&next| (next, program.blocks[next].steps.start)));
    }
    false
}
