//! Working out the effects from an opcode, its registers and its modifiers.

use amdgpu_regs::{Bank, Reg, Special};
use amdgpu_targets::{Features, Generation, Target};

use super::{Effects, PLACES, Places, STATUS, Uncertainty, Uses};
use crate::table::instruction::{Holds, Tie};
use crate::table::opcode::{Implicit, Quirks};
use crate::{InstructionEncoding, ModifierKind, Opcode, OperandSlot, Operation};

fn places(implicit: Implicit) -> u32 {
    u32::from(implicit.bits()) << PLACES
}

impl Effects {
    /// Those of no instruction, for [`add`](Self::add).
    #[inline]
    pub fn none(target: Target) -> Self {
        Self {
            registers: [None; PLACES],
            uses: Uses {
                reads: Places::default(),
                writes: Places::default(),
                indexed: 0,
                operands: 0,
                widest_address_dwords: 0,
                wave_size: target.wave_size(),
                uncertainty: Uncertainty::empty(),
                vgpr_uncertainty: Uncertainty::empty(),
            },
        }
    }

    /// These without their registers.
    #[inline]
    pub const fn uses(&self) -> Uses {
        self.uses
    }

    /// Adds an instruction, or half of one, given the register in each operand and the value of
    /// each modifier.
    #[inline]
    pub fn add(
        &mut self,
        opcode: Opcode,
        registers: impl Iterator<Item = Option<Reg>>,
        modifier: impl Fn(ModifierKind) -> Option<i64>,
        target: Target,
    ) {
        let (behaviour, encoding) = (opcode.behaviour(), opcode.encoding());
        self.uses.reads.all |= places(behaviour.reads);
        self.uses.writes.all |= places(behaviour.writes);
        let keeps_part = keeps_part(opcode, &modifier, target);
        let free = usize::from(self.uses.operands)..STATUS;
        for ((slot, reg), place) in opcode.signature().operands().zip(registers).zip(free) {
            self.uses.operands += 1;
            if let Some(reg) = reg.and_then(|reg| Self::register_behind(reg, target)) {
                self.registers[place] = Some(reg);
                self.uses.add(opcode, slot, (place, reg), keeps_part);
            }
        }
        match encoding {
            InstructionEncoding::Image => self.add_image(opcode, &modifier, target),
            InstructionEncoding::Buffer if opcode.signature().takes(ModifierKind::Tfe) => {
                self.add_status(opcode, &modifier)
            }
            InstructionEncoding::Ds if chooses_gds(opcode, &modifier) => {
                self.uses.reads.all |= places(Implicit::M0)
            }
            _ => {}
        }
        self.uses.add_uncertainty(opcode, target);
    }

    /// The register whose value an operand gives: `scc` for `src_scc`, and none for `null`.
    #[inline]
    pub fn register_behind(reg: Reg, target: Target) -> Option<Reg> {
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
}

impl Uses {
    #[inline]
    fn add(
        &mut self,
        opcode: Opcode,
        slot: &OperandSlot,
        (place, reg): (usize, Reg),
        keeps_part: bool,
    ) {
        if slot.holds == Holds::Vcc {
            let used = if slot.is_output() {
                &mut self.writes
            } else {
                &mut self.reads
            };
            used.all &= !places(Implicit::VCC);
        }
        // LLVM lists a few results among the sources.
        let accumulates = place == 0 && opcode.has(Quirks::ACCUMULATES);
        if !(slot.is_output() || accumulates || place == 0 && opcode.has(Quirks::RELATIVE_RESULT)) {
            return self.reads.add(place, false);
        }
        let keeps_part = keeps_part && !slot.is_lane_mask();
        let is_tied_to_keep = slot.tie == Tie::Read && opcode.has(Quirks::TIED_TO_KEEP);
        // The other half of a 16-bit result's register stays without being read.
        let merges = keeps_part && (opcode.has(Quirks::KEEPS_PART) || !opcode.encoding().is_alu());
        match slot.tie {
            _ if accumulates => self.reads.add(place, false),
            Tie::None if merges || keeps_part && opcode.encoding() == InstructionEncoding::Sdwa => {
                self.reads.add(place, true)
            }
            Tie::None => {}
            Tie::Kept => self.reads.add(place, true),
            Tie::Read => self.reads.add(place, merges || is_tied_to_keep),
        }
        self.writes
            .add(place, keeps_part || is_tied_to_keep || reg.is_16_bit());
    }

    #[inline]
    fn add_uncertainty(&mut self, opcode: Opcode, target: Target) {
        let indexed = u16::from(opcode.has(Quirks::RELATIVE_RESULT))
            | u16::from(opcode.has(Quirks::RELATIVE_SOURCE)) << 1;
        if indexed != 0 {
            self.indexed = indexed;
            self.uncertainty |= Uncertainty::RELATIVE;
        }
        // The stack's pointer is in the mode register.
        if opcode.has(Quirks::BRANCH_STACK) {
            self.reads.all |= places(Implicit::EXEC | Implicit::MODE);
            self.writes.all |= places(Implicit::EXEC | Implicit::MODE);
            self.uncertainty |= Uncertainty::BRANCH_STACK;
        }
        let has_index_mode = target
            .generation()
            .is_between(Generation::Gfx8, Generation::Gfx9);
        if target.has(Features::ADDRESSABLE_VGPRS_1024) {
            self.vgpr_uncertainty = Uncertainty::HIGH_VGPR_BITS;
        } else if has_index_mode && opcode.encoding().is_vector_alu() {
            self.vgpr_uncertainty = Uncertainty::GPR_INDEX_MODE;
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
