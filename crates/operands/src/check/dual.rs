//! The halves of a dual-issue instruction read at once. VGPRs are in four banks, by number modulo
//! four, and each bank has one port for each source; so the halves' first sources must be in
//! different banks, and their second and third likewise. They share one literal and one constant bus.

use amdgpu_regs::Reg;

use super::bus::Bus;
use super::{Findings, Flow, Placed, Problem, Reading, registers};
use crate::table::instruction::OperandRole;
use crate::{InstructionEncoding, Operation, VopdFamily};

const BANKS: u32 = 4;

pub(super) fn check(x: &Reading, y: &Reading, findings: &mut Findings) -> Flow {
    let mut bus = Bus::new();
    x.apply_rules(&mut bus, findings)?;
    findings.component = 1;
    y.apply_rules(&mut bus, findings)?;
    if [x, y]
        .iter()
        .any(|half| half.signature.operands().len() != half.statement.operands.len())
    {
        return Ok(());
    }
    destinations(x, y, findings)?;
    if are_exempt_moves(x, y) {
        return Ok(());
    }
    (1..=3).try_for_each(|port| banks(x, y, port, findings))
}

fn is_wide(reading: &Reading) -> bool {
    reading.signature.encoding() == InstructionEncoding::Vopd3
}

/// From gfx12 the second of two moves reads through the third port.
fn are_exempt_moves(x: &Reading, y: &Reading) -> bool {
    VopdFamily::of(x.target) != Some(VopdFamily::Gfx11)
        && [x, y].iter().all(|half| half.is(Operation::DualMove))
}

/// The VGPRs in the written operand at `index`. An accumulator is the third source.
fn vgprs<'a>(reading: &Reading<'a>, index: usize) -> Option<(Placed<'a>, Reg)> {
    let placed = match reading.operands().nth(index) {
        None if index == 3 => reading
            .operand(OperandRole::Vdst)
            .filter(|it| it.slot.is_tied())?,
        placed => placed?,
    };
    Some((placed, placed.reg().filter(|reg| reg.is_vector())?))
}

/// A bit for each of `count` banks that `reg` lies in.
fn bank_mask(reg: Reg, count: u32) -> u32 {
    let first = reg.index().unwrap_or_default();
    (first..first + reg.whole().dwords()).fold(0, |mask, index| mask | 1 << (index % count))
}

/// The nearest register to `reg` that `placed` takes and that `is_clear` accepts.
fn nearest(
    reading: &Reading,
    placed: Placed,
    reg: Reg,
    is_clear: impl Fn(Reg) -> bool,
) -> Option<Reg> {
    let moves = [1, -1, 2, -2]
        .into_iter()
        .filter_map(|step| registers::moved(reg, reg.index()?.checked_add_signed(step)?));
    moves
        .filter(|&moved| registers::admits(placed.slot, moved, reading.target))
        .find(|&moved| is_clear(moved))
}

/// VOPD has no field for the low bit of the second destination: it is the opposite of the first's.
fn destinations(first: &Reading, second: &Reading, findings: &mut Findings) -> Flow {
    let (Some((_, x)), Some((placed, y))) = (vgprs(first, 0), vgprs(second, 0)) else {
        return Ok(());
    };
    let is_clear = |y: Reg| {
        if is_wide(first) {
            !x.overlaps(y)
        } else {
            bank_mask(x, 2) & bank_mask(y, 2) == 0
        }
    };
    if is_clear(y) {
        return Ok(());
    }
    findings.add(
        placed.place(),
        Problem::VopdDestinations {
            x,
            y,
            neighbour: nearest(second, placed, y, is_clear),
        },
    )
}

fn banks(first: &Reading, second: &Reading, port: usize, findings: &mut Findings) -> Flow {
    let (Some((other, x)), Some((placed, y))) = (vgprs(first, port), vgprs(second, port)) else {
        return Ok(());
    };
    let banks = if port == 3 && !is_wide(first) {
        2
    } else {
        BANKS
    };
    let may_share = VopdFamily::of(first.target) != Some(VopdFamily::Gfx11);
    let is_clear = |y: Reg| bank_mask(x, banks) & bank_mask(y, banks) == 0 || may_share && x == y;
    let is_parity_rule = banks == 2 && other.slot.is_output() && placed.slot.is_output();
    if is_clear(y) || is_parity_rule {
        return Ok(());
    }
    findings.add(
        placed.place(),
        Problem::VopdBank {
            x,
            y,
            banks,
            neighbour: nearest(second, placed, y, is_clear),
        },
    )
}
