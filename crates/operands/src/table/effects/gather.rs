//! Working out the effects from an opcode, its registers and its modifiers.

use amdgpu_regs::{Bank, Reg, Special};
use amdgpu_targets::{Features, Generation, Target};

use super::{Effects, Entry, MOST_OPERANDS, Uncertainty, Use};
use crate::table::instruction::{Holds, Tie};
use crate::table::opcode::{Implicit, Quirks};
use crate::{InstructionEncoding, ModifierKind, Opcode, OperandSlot, Operation, Properties};

impl Effects {
    /// Those of no instruction.
    #[doc(hidden)]
    #[inline]
    pub const fn none(target: Target) -> Self {
        Self {
            entries: [Entry {
                reg: None,
                operand: 0,
                read: Use::None,
                write: Use::None,
            }; MOST_OPERANDS],
            len: 0,
            operands: 0,
            reads: Implicit::empty(),
            writes: Implicit::empty(),
            wave_size: target.wave_size(),
            uncertainty: Uncertainty::empty(),
        }
    }

    /// Adds an instruction, or half of one, given the register in each operand and the value of
    /// each modifier.
    #[doc(hidden)]
    #[inline]
    pub fn add(
        &mut self,
        opcode: Opcode,
        registers: impl Iterator<Item = Option<Reg>>,
        modifier: impl Fn(ModifierKind) -> Option<i64>,
        target: Target,
    ) {
        let behaviour = opcode.behaviour();
        (self.reads, self.writes) = (self.reads | behaviour.reads, self.writes | behaviour.writes);
        let keeps_part = keeps_part(opcode, &modifier, target);
        let mut has_vgprs = false;
        for (slot, reg) in opcode.signature().operands().zip(registers) {
            let operand = self.operands;
            self.operands += 1;
            if let Some(reg) = reg.and_then(|reg| behind(reg, target)) {
                has_vgprs |= reg.bank() == Bank::Vgpr;
                self.add_operand(opcode, slot, (operand, reg), keeps_part);
            }
        }
        if opcode.encoding() == InstructionEncoding::Image
            && is_unreturned_atomic(opcode, &modifier)
        {
            (self.entries[0].read, self.entries[0].write) = (Use::Whole, Use::None);
        }
        if opcode.encoding() == InstructionEncoding::Ds && chooses_gds(opcode, &modifier) {
            self.reads |= Implicit::M0;
        }
        if behaviour
            .quirks
            .intersects(Quirks::RELATIVE_SOURCE | Quirks::RELATIVE_RESULT)
        {
            self.uncertainty |= Uncertainty::RELATIVE;
        }
        if has_vgprs && target.has(Features::ADDRESSABLE_VGPRS_1024) {
            self.uncertainty |= Uncertainty::HIGH_VGPR_BITS;
        } else if has_vgprs
            && target
                .generation()
                .is_between(Generation::Gfx8, Generation::Gfx9)
            && opcode.encoding().is_vector_alu()
        {
            self.uncertainty |= Uncertainty::GPR_INDEX_MODE;
        }
    }

    #[inline]
    fn add_operand(
        &mut self,
        opcode: Opcode,
        slot: &OperandSlot,
        (operand, reg): (u8, Reg),
        keeps_part: bool,
    ) {
        // LLVM lists a few results among the sources.
        let is_first = operand == 0;
        let is_result = slot.is_output()
            || is_first && (opcode.has(Quirks::RELATIVE_RESULT) || opcode.has(Quirks::ACCUMULATES));
        let (mut read, mut write) = (Use::Whole, Use::None);
        if is_result {
            let keeps_part = keeps_part && !slot.is_lane_mask();
            let is_tied_to_keep = slot.tie == Tie::Read && opcode.has(Quirks::TIED_TO_KEEP);
            // The other half of a 16-bit result's register stays without being read.
            let merges =
                keeps_part && (opcode.has(Quirks::KEEPS_PART) || !opcode.encoding().is_alu());
            read = match slot.tie {
                _ if is_first && opcode.has(Quirks::ACCUMULATES) => Use::Whole,
                Tie::None
                    if merges || keeps_part && opcode.encoding() == InstructionEncoding::Sdwa =>
                {
                    Use::Partial
                }
                Tie::None => Use::None,
                Tie::Kept => Use::Partial,
                Tie::Read => Use::of(merges || is_tied_to_keep),
            };
            write = Use::of(keeps_part || is_tied_to_keep || reg.is_16_bit());
        }
        if slot.holds == Holds::Vcc {
            let implicit = if slot.is_output() {
                &mut self.writes
            } else {
                &mut self.reads
            };
            implicit.remove(Implicit::VCC);
        }
        if let Some(free) = self.entries.get_mut(usize::from(self.len)) {
            *free = Entry {
                reg: Some(reg),
                operand,
                read,
                write,
            };
            self.len += 1;
        }
    }
}

/// `m0` then holds the base and the size. An opcode that is only for GDS says itself whether it reads it.
fn chooses_gds(opcode: Opcode, modifier: impl Fn(ModifierKind) -> Option<i64>) -> bool {
    let facts = opcode.signature().modifier_facts();
    facts.taken.contains(ModifierKind::Gds)
        && !facts.required.contains(ModifierKind::Gds)
        && modifier(ModifierKind::Gds) == Some(1)
}

/// An image atomic writes its data only if it is asked for the old value.
fn is_unreturned_atomic(opcode: Opcode, modifier: impl Fn(ModifierKind) -> Option<i64>) -> bool {
    let mut asking = [ModifierKind::Glc, ModifierKind::Sc0, ModifierKind::ThAtomic]
        .into_iter()
        .filter_map(modifier);
    opcode.properties().contains(Properties::ATOMIC) && asking.all(|value| value & 1 == 0)
}

/// The register whose value an operand gives.
#[inline]
fn behind(reg: Reg, target: Target) -> Option<Reg> {
    if reg.bank() != Bank::Special {
        return Some(reg);
    }
    match reg.special()? {
        Special::Null | Special::Null64 | Special::Null128 | Special::Null256 => None,
        Special::SrcScc => Some(Special::Scc.reg()),
        Special::Vccz => Some(Reg::vcc(target.wave_size())),
        Special::Execz => Some(Special::Exec.reg()),
        Special::LdsDirect => Some(Special::M0.reg()),
        _ => Some(reg),
    }
}

/// Whether the result's register keeps some of its bits or lanes.
#[inline]
fn keeps_part(
    opcode: Opcode,
    modifier: impl Fn(ModifierKind) -> Option<i64>,
    target: Target,
) -> bool {
    use InstructionEncoding::{Dpp, Image, Sdwa, Vop3Dpp};
    use ModifierKind::{BankMask, BoundCtrl, D16, Dmask, DstSel, DstUnused, OpSel, RowMask};

    const ALL: i64 = 15;
    const DWORD: i64 = 6;
    const PRESERVE: i64 = 2;
    let by_encoding = match opcode.encoding() {
        Sdwa => {
            return modifier(DstUnused).unwrap_or(PRESERVE) == PRESERVE
                && modifier(DstSel).is_some_and(|it| it != DWORD);
        }
        // A lane is left alone if a mask leaves it out, or if it has no lane to read from.
        Dpp | Vop3Dpp => {
            [RowMask, BankMask]
                .into_iter()
                .any(|mask| modifier(mask).is_some_and(|it| it != ALL))
                || modifier(BoundCtrl) != Some(1)
        }
        // An odd number of packed channels leaves the last high half.
        Image if target.has(Features::PACKED_D16) && !opcode.has(Quirks::IMAGE_GATHER) => {
            modifier(D16) == Some(1)
                && modifier(Dmask).is_some_and(|mask| mask.count_ones() % 2 == 1)
        }
        _ => false,
    };
    // gfx9 clears the high half of a 16-bit result, unless `op_sel` could have chosen that half.
    let keeps_half = || match target.generation() {
        Generation::Gfx9 => opcode.signature().modifier_facts().taken.contains(OpSel),
        generation => generation >= Generation::Gfx10,
    };
    let loads_half = || {
        matches!(
            opcode.operation(),
            Some(Operation::LoadLowHalf | Operation::LoadHighHalf)
        ) && target.has(Features::PACKED_D16)
    };
    by_encoding
        || opcode.has(Quirks::KEEPS_PART)
        || opcode.has(Quirks::HALF_RESULT) && keeps_half()
        || loads_half()
}
