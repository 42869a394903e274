//! Following the arithmetic by which code finds a far target.
//!
//! `s_getpc_b64` gives the address of the next instruction, and the code adds an offset to it, as a
//! rule one half at a time with a carry between them.

use alloc::vec::Vec;

use amdgpu_codec::Inst;
use amdgpu_operands::{Instruction, Operand, OperandValue, Operation, instruction};
use amdgpu_regs::{Bank, Reg, Special};

use crate::step::{Step, Touch};

const SCC: Reg = Special::Scc.reg();
/// The most values that are kept for one register.
const MOST_CHOICES: usize = 16;
const SELECTS: [Instruction; 2] = [instruction!(s_cselect_b32), instruction!(s_cselect_b64)];

/// A value that a scalar register has. Where it may have any of several, each has an entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Known {
    reg: Reg,
    value: u32,
    /// It was worked out from the program counter.
    is_address: bool,
}

/// The parts of addresses in scalar registers, and the constants that were set beside them.
#[derive(Clone, Debug, Default)]
pub(super) struct Addresses {
    known: Vec<Known>,
}

impl Addresses {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.known.is_empty()
    }

    /// The address that `pair` holds.
    pub fn in_pair(&self, pair: Reg) -> Option<u64> {
        self.of_reg(pair)
            .filter(|&(_, is_address)| is_address)
            .map(|(value, _)| value)
    }

    /// Conditions are not followed, so past a branch a constant may be on a path that never runs.
    pub fn forget_constants(&mut self) {
        while let Some(&Known { reg, .. }) = self.known.iter().find(|it| !it.is_address) {
            self.known.retain(|known| known.reg != reg);
        }
    }

    /// The addresses that `pair` may hold, if they are all known and share their high half.
    pub fn choices_in(&self, pair: Reg) -> Vec<u64> {
        let high = pair.subreg(1, 1).and_then(|high| self.of_reg(high));
        let (Some(low), Some((high, _))) = (pair.subreg(0, 1), high) else {
            return Vec::new();
        };
        let addresses = self
            .values_of(low)
            .map(|low| low.is_address.then_some(high << 32 | u64::from(low.value)));
        Option::from_iter(addresses).unwrap_or_default()
    }

    fn values_of(&self, dword: Reg) -> impl Iterator<Item = &Known> {
        self.known.iter().filter(move |known| known.reg == dword)
    }

    /// Keeps the registers that `other` knows too, with the values of both, and says whether that
    /// changed anything.
    pub fn join(&mut self, other: &Self) -> bool {
        let is_new =
            |it: &&Known| !self.known.contains(it) && self.values_of(it.reg).next().is_some();
        let mut both = self.clone();
        both.known.extend(other.known.iter().filter(is_new));
        let is_kept = |it: &&Known| {
            other.values_of(it.reg).next().is_some()
                && both.values_of(it.reg).count() <= MOST_CHOICES
        };
        let kept = Vec::from_iter(both.known.iter().filter(is_kept).copied());
        core::mem::replace(&mut self.known, kept) != self.known
    }

    /// What a move or a selection between registers leaves in its result.
    fn copied(&self, inst: &Inst) -> Option<Vec<Known>> {
        let opcode = inst.opcode();
        if opcode.operation() != Some(Operation::ScalarMove)
            && !SELECTS.contains(&opcode.instruction())
        {
            return None;
        }
        let (result, mut copies) = (inst.operands().next()?.reg()?, Vec::new());
        for source in inst.operands().skip(1) {
            for lane in 0..result.dwords() {
                let (reg, from) = (result.subreg(lane, 1)?, source.reg()?.subreg(lane, 1)?);
                self.values_of(from)
                    .next()
                    .filter(|_| can_hold_address(reg))?;
                for &value in self.values_of(from) {
                    let copy = Known { reg, ..value };
                    if !copies.contains(&copy) {
                        copies.push(copy);
                    }
                }
            }
        }
        (copies.len() <= MOST_CHOICES).then_some(copies)
    }

    /// `is_final` says that no linker will change the instruction.
    pub fn apply(&mut self, step: &Step, writes: &[Touch], is_final: bool) {
        let copies = self.copied(&step.inst);
        let result = self.result(step).filter(|_| is_final && copies.is_none());
        self.known
            .retain(|known| !writes.iter().any(|write| write.reg.overlaps(known.reg)));
        self.known.extend(copies.into_iter().flatten());
        let destination = writes.iter().find(|write| write.operand.is_some());
        if let (Some((value, carry, is_address)), Some(&Touch { reg, .. })) = (result, destination)
        {
            let halves = [value as u32, (value >> 32) as u32].into_iter().zip(0..);
            let parts = halves.filter_map(|(value, lane)| Some((reg.subreg(lane, 1)?, value)));
            let parts = parts.filter(|&(reg, _)| can_hold_address(reg));
            self.known.extend(parts.map(|(reg, value)| Known {
                reg,
                value,
                is_address,
            }));
            self.known.extend(carry.map(|carry| Known {
                reg: SCC,
                value: carry.into(),
                is_address: false,
            }));
        }
        if !self.known.iter().any(|known| known.is_address) {
            self.known.clear();
        }
    }

    /// The instruction's result, its carry, and whether the result is part of an address.
    fn result(&self, step: &Step) -> Option<(u64, Option<bool>, bool)> {
        let operation = step.inst.opcode().operation()?;
        if operation == Operation::GetPc {
            return Some((step.end(), None, true));
        }
        let (first, is_address) = self.source(&step.inst, 1)?;
        let unary = match operation {
            Operation::ScalarMove => Some(first),
            Operation::ScalarSignExtend16 => Some(first as i16 as u64),
            Operation::ScalarAbsolute => Some((first as i32).unsigned_abs().into()),
            _ => None,
        };
        if let Some(value) = unary {
            return Some((value, None, is_address));
        }
        let (second, is_also_address) = self.source(&step.inst, 2)?;
        let (low, other) = (u64::from(first as u32), u64::from(second as u32));
        let carry = || self.of_reg(SCC).map(|(value, _)| value);
        let (value, has_carry) = match operation {
            Operation::ScalarAdd => (low + other, true),
            Operation::ScalarAddWithCarry => (low + other + carry()?, true),
            Operation::ScalarSubtract => (low.wrapping_sub(other), true),
            Operation::ScalarSubtractWithBorrow => (low.wrapping_sub(other + carry()?), true),
            Operation::ScalarAddWithoutCarry => (first.wrapping_add(second), false),
            _ => return None,
        };
        Some((
            value,
            has_carry.then_some(value >> 32 != 0),
            is_address || is_also_address,
        ))
    }

    /// The value of the operand at `position`, and whether it is part of an address.
    pub fn source(&self, inst: &Inst, position: usize) -> Option<(u64, bool)> {
        let operand: Operand = inst.operands().nth(position)?;
        match operand.value() {
            OperandValue::Reg(reg) => self.of_reg(reg),
            _ => Some((operand.integer()? as u64, false)),
        }
    }

    fn of_reg(&self, reg: Reg) -> Option<(u64, bool)> {
        (0..reg.dwords().min(2)).try_fold((0, false), |(value, is_address), lane| {
            let dword = if reg == SCC {
                reg
            } else {
                reg.subreg(lane, 1)?
            };
            let mut values = self.values_of(dword);
            let known = values.next().filter(|_| values.next().is_none())?;
            Some((
                value | u64::from(known.value) << (32 * lane),
                is_address | known.is_address,
            ))
        })
    }
}

fn can_hold_address(reg: Reg) -> bool {
    matches!(reg.bank(), Bank::Sgpr | Bank::Ttmp) || Special::Vcc.reg().contains(reg)
}
