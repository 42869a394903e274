//! A register must exist on the processor, be in its slot's class, and be aligned.

use amdgpu_regs::{Bank, Reg, RegClass, Special};
use amdgpu_targets::Target;

use super::bus::Bus;
use super::problem::Misfit;
use super::{Findings, Flow, Placed, Problem, Reading};
use crate::table::instruction::{Holds, OperandRole};
use crate::table::opcode::Quirks;
use crate::{InstructionEncoding, OperandSlot};

/// An operand field has eight bits for a VGPR's number.
const VGPRS_IN_REACH: u32 = 256;

#[inline]
pub(super) fn check(
    reading: &Reading,
    placed: Placed,
    reg: Reg,
    bus: &mut Bus,
    findings: &mut Findings,
) -> Flow {
    let (slot, target) = (placed.slot, reading.target);
    let Some(reg) = resolve(slot, reg, target).filter(|&reg| is_usable(reg, target)) else {
        return explain(reading, placed, reg, findings);
    };
    if reg.is_vector() {
        Ok(())
    } else if reg == Special::LdsDirect.reg() {
        lds_direct(reading, placed, findings)
    } else {
        bus.read_register(reading, placed, reg, findings)
    }
}

/// `lds_direct` is a code of the first source field. A `rev` instruction swaps its sources.
#[cold]
fn lds_direct(reading: &Reading, placed: Placed, findings: &mut Findings) -> Flow {
    let why = match reading.signature.encoding() {
        _ if placed.slot.role != OperandRole::Src0 => "can be only the first source",
        InstructionEncoding::Sdwa => "cannot be a source of an SDWA instruction",
        _ if reading.opcode.has(Quirks::REVERSED) => {
            "cannot be a source of an instruction that reverses its sources"
        }
        _ => return Ok(()),
    };
    findings.add(placed.place(), Problem::LdsDirect(why))
}

/// Whether `reg` is one whole VGPR that the slot takes. Every processor has all that are in reach.
#[inline]
pub(super) fn is_plain_vgpr(slot: &OperandSlot, reg: Reg) -> bool {
    reg.bank() == Bank::Vgpr
        && reg.bit_width() == 32
        && is_in_reach(reg)
        && matches!(slot.holds, Holds::Class(class) if class.contains(reg))
}

/// The register that this name stands for in `slot`, if the slot takes it.
#[inline]
fn resolve(slot: &OperandSlot, reg: Reg, target: Target) -> Option<Reg> {
    match slot.class(target.wave_size()) {
        Some(_) if matches!(slot.holds, Holds::Tuples(..)) => {
            Some(reg).filter(|&reg| slot.takes_tuple(reg))
        }
        Some(class) if reg.is_inline_value() => resolve_inline_value(slot, class, reg),
        Some(class) => class.contains(reg).then_some(reg),
        None => slot
            .fixed_register(target.wave_size())
            .filter(|&fixed| fixed == reg),
    }
}

/// Values such as `src_scc` have codes from 128 on, like the inline constants, so they go wherever
/// those do and fit no 7-bit field. `null` has a code below 128, and any width.
fn resolve_inline_value(slot: &OperandSlot, class: RegClass, reg: Reg) -> Option<Reg> {
    use Special::{FlatScratchBase, PrivateBaseLo, PrivateLimitLo, SharedBaseLo, SharedLimitLo};

    let is_source = slot.role.is_source() && !slot.is_output();
    if slot.operand_type().is_some() || is_source && slot.is_lane_mask() {
        class.resolve(reg).or(Some(reg))
    } else if reg.at_bit_width(32) == Some(Special::Null.reg()) {
        class
            .resolve(reg)
            .or(matches!(class, RegClass::SReg96 | RegClass::SReg512).then_some(reg))
    } else {
        // The names of these stand for their other width, so assembly cannot put them here.
        let has_no_spelling = matches!(
            reg.special(),
            Some(SharedBaseLo | SharedLimitLo | PrivateBaseLo | PrivateLimitLo | FlatScratchBase)
        );
        (is_source && class.contains(reg) && !has_no_spelling).then_some(reg)
    }
}

#[inline]
fn is_usable(reg: Reg, target: Target) -> bool {
    reg.exists_on(target) && reg.is_aligned_on(target) && is_in_reach(reg)
}

#[inline]
fn is_in_reach(reg: Reg) -> bool {
    reg.index().is_none_or(|index| index < VGPRS_IN_REACH)
}

/// Whether `reg` may stand in `slot`, as far as the rules of this module go.
pub(super) fn admits(slot: &OperandSlot, reg: Reg, target: Target) -> bool {
    resolve(slot, reg, target).is_some_and(|reg| is_usable(reg, target))
}

#[cold]
fn explain(reading: &Reading, placed: Placed, reg: Reg, findings: &mut Findings) -> Flow {
    let (slot, target) = (placed.slot, reading.target);
    if let Some(problem) = existence(slot, reg, target) {
        return findings.add(placed.place(), problem);
    }
    if resolve(slot, reg, target).is_none() {
        let problem = lane_mask(slot, reg, target)
            .or_else(|| width(slot, reg, target))
            .or_else(|| agpr_placement(slot, reg, target))
            .unwrap_or_else(|| class(slot, reg, target));
        return findings.add(placed.place(), problem);
    }
    alignment(slot, reg, target)
        .filter(|_| !(slot.is_output() && reading.opcode.result_may_be_odd()))
        .map_or(Ok(()), |problem| findings.add(placed.place(), problem))
}

fn existence(slot: &OperandSlot, reg: Reg, target: Target) -> Option<Problem> {
    if !reg.exists_on(target) {
        let neighbour = Some(reg.whole()).filter(|&whole| admits(slot, whole, target));
        return reg
            .check(target)
            .err()
            .map(|error| Problem::NoSuchRegister { error, neighbour });
    }
    let low_bits = moved(reg, reg.index()? % VGPRS_IN_REACH);
    (!is_in_reach(reg)).then(|| Problem::OutOfReach {
        reg,
        neighbour: low_bits.filter(|&it| admits(slot, it, target)),
    })
}

fn alignment(slot: &OperandSlot, reg: Reg, target: Target) -> Option<Problem> {
    let neighbour = moved(reg, reg.index()? & !1).filter(|&it| admits(slot, it, target));
    reg.check(target)
        .err()
        .map(|error| Problem::Misaligned { error, neighbour })
}

fn lane_mask(slot: &'static OperandSlot, reg: Reg, target: Target) -> Option<Problem> {
    let wave_size = target.wave_size();
    let is_candidate = slot.fixed_register(wave_size).is_none() || reg.overlaps(Special::Vcc.reg());
    let is_other_wave = slot.is_lane_mask()
        && is_candidate
        && reg.is_scalar()
        && !reg.is_inline_value()
        && reg.bit_width() != wave_size.lanes();
    let neighbours = [
        resized(reg, wave_size.lanes() / 32, target),
        Some(Reg::vcc(wave_size)),
    ];
    is_other_wave.then(|| Problem::LaneMask(misfit(slot, reg, neighbours, target)))
}

fn width(slot: &'static OperandSlot, reg: Reg, target: Target) -> Option<Problem> {
    let class = slot
        .class(target.wave_size())
        .filter(|class| class.has_bank(reg.bank()) && !reg.is_inline_value())?;
    let bit_width = if reg.is_vector() {
        class.bit_width()
    } else {
        class.bit_width().max(32)
    };
    let neighbour = match bit_width {
        16 => resized(reg, 1, target).and_then(Reg::lo16),
        _ => resized(reg, bit_width / 32, target),
    };
    let is_named_at_any_width = reg.special().is_some() && neighbour.is_none();
    (reg.bit_width() != bit_width && !is_named_at_any_width)
        .then(|| Problem::Width(misfit(slot, reg, [neighbour], target)))
}

fn agpr_placement(slot: &'static OperandSlot, reg: Reg, target: Target) -> Option<Problem> {
    let other = in_other_vector_bank(reg)?;
    let class = slot.class(target.wave_size())?;
    (class.has_bank(other.bank()) && !class.has_bank(reg.bank()))
        .then(|| Problem::Agpr(misfit(slot, reg, [Some(other)], target)))
}

fn class(slot: &'static OperandSlot, reg: Reg, target: Target) -> Problem {
    Problem::Class(misfit(
        slot,
        reg,
        [slot.fixed_register(target.wave_size())],
        target,
    ))
}

/// A misfit whose neighbour is the first of `neighbours` that the slot takes.
fn misfit(
    slot: &'static OperandSlot,
    reg: Reg,
    neighbours: impl IntoIterator<Item = Option<Reg>>,
    target: Target,
) -> Misfit {
    let neighbour = neighbours
        .into_iter()
        .flatten()
        .find(|&it| admits(slot, it, target));
    Misfit {
        slot,
        found: crate::OperandValue::Reg(reg),
        neighbour,
    }
}

/// The same shape of register, starting at `index`.
pub(super) fn moved(reg: Reg, index: u32) -> Option<Reg> {
    let whole = Reg::new(reg.bank(), index, reg.whole().dwords()).ok()?;
    match (reg.is_16_bit(), reg.is_hi16()) {
        (false, _) => Some(whole),
        (true, false) => whole.lo16(),
        (true, true) => whole.hi16(),
    }
}

/// The aligned register of `dwords` that holds the start of `reg`.
pub(super) fn resized(reg: Reg, dwords: u32, target: Target) -> Option<Reg> {
    let Some(index) = reg.index() else {
        let mut specials = Special::iter().map(Special::reg);
        return specials
            .find(|special| special.bit_width() == dwords * 32 && special.overlaps(reg));
    };
    let alignment = reg.bank().alignment(dwords, target);
    Reg::new(reg.bank(), index - index % alignment, dwords).ok()
}

/// The AGPRs with the numbers of these VGPRs, or the other way round.
pub(super) fn in_other_vector_bank(reg: Reg) -> Option<Reg> {
    let bank = match reg.bank() {
        Bank::Vgpr => Bank::Agpr,
        Bank::Agpr => Bank::Vgpr,
        _ => return None,
    };
    Reg::new(bank, reg.index()?, reg.whole().dwords()).ok()
}
