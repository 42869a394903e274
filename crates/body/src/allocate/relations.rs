//! The rules between the registers of one instruction, and those that keep hazards from arising.

use amdgpu_codec::{OperandRole, Operation};
use amdgpu_operands::{InstructionEncoding, VopdFamily};
use amdgpu_regalloc::{Access, Instruction, Relation, Rule, Value};
use amdgpu_regs::Bank;
use amdgpu_targets::{Features, Generation, Processor, WaveSize};

use super::describe::Described;

/// A matrix result this wide or narrower is written after all its sources are read.
const ONE_PASS_DWORDS: u32 = 4;

struct Rules<'a, 'b> {
    described: Described<'a>,
    into: &'b mut Instruction,
}

#[inline]
pub(super) fn add(described: Described, into: &mut Instruction) {
    let (inst, mut rules) = (described.inst, Rules { described, into });
    let (opcode, target) = (inst.opcode(), inst.target());
    match (opcode.encoding(), opcode.operation()) {
        (InstructionEncoding::Vopd | InstructionEncoding::Vopd3, _) => rules.dual(),
        (InstructionEncoding::Mfma, _) => rules.in_passes(
            inst.register(0)
                .is_some_and(|it| it.dwords() > ONE_PASS_DWORDS),
        ),
        (InstructionEncoding::Wmma, _) | (_, Some(Operation::QuadSad | Operation::ConvertMany)) => {
            rules.in_passes(true)
        }
        // gfx11 forwards the low dword of the result to its own second pass.
        (_, Some(Operation::MultiplyAdd64)) if target.generation() == Generation::Gfx11 => {
            rules.in_passes(true)
        }
        // gfx90a misreads a count in the last VGPR of the wave, which is the last of some eight.
        (_, Some(Operation::Shift64)) if target.processor() == Processor::Gfx90a => {
            if let Some(place) = described
                .place(1)
                .filter(|_| inst.register(1).is_some_and(|it| it.is_vector()))
            {
                rules.into.operands[usize::from(place)].starts = 0x7f;
            }
        }
        _ => {}
    }
    if target.wave_size() == WaveSize::Wave64
        && target.has(Features::WAVE32)
        && opcode.encoding().is_vector_alu()
    {
        rules.in_two_halves();
    }
}

impl Rules<'_, '_> {
    fn relate(&mut self, positions: [usize; 2], rule: Rule) {
        if let [Some(a), Some(b)] = positions.map(|position| self.described.place(position)) {
            self.into.relations.push(Relation {
                operands: [a, b],
                rule,
            });
        }
    }

    /// The bank and the dwords of the operand at `position`.
    fn shape(&self, position: usize) -> Option<(Bank, u32)> {
        Some(
            match self.into.operands[usize::from(self.described.place(position)?)].value {
                Value::Virtual(tuple) => (tuple.bank, tuple.dwords.into()),
                Value::Named(reg) => (reg.bank(), reg.dwords()),
            },
        )
    }

    /// The result is its addend or lies apart from it, and if it is `early`, apart from the other sources.
    fn in_passes(&mut self, early: bool) {
        let (inst, result) = (self.described.inst, self.shape(0));
        let adds = !matches!(
            inst.opcode().operation(),
            Some(Operation::QuadSad | Operation::ConvertMany)
        );
        for (position, _) in self.described.places().skip(1) {
            let is_third = inst
                .slot(position)
                .is_some_and(|slot| slot.role() == OperandRole::Src2);
            if adds && is_third && self.shape(position) == result {
                self.relate([0, position], Rule::SameOrApart);
            } else if early {
                self.relate([0, position], Rule::Apart);
            }
        }
    }

    /// A wave of 64 runs as two of 32, and the first half's mask must not replace the second's source.
    fn in_two_halves(&mut self) {
        let inst = self.described.inst;
        let is_mask = |position| inst.slot(position).is_some_and(|slot| slot.is_lane_mask());
        for (result, place) in self.described.places() {
            if self.into.operands[usize::from(place)].access == Access::Read || !is_mask(result) {
                continue;
            }
            for (source, _) in self.described.places().filter(|it| !is_mask(it.0)) {
                if self.shape(source).is_some_and(|it| it.0 == Bank::Sgpr) {
                    self.relate([result, source], Rule::Apart);
                }
            }
        }
    }

    /// The halves of a dual-issue instruction read each source through another bank's port.
    fn dual(&mut self) {
        let inst = self.described.inst;
        let Some(second) = inst.dual_opcode() else {
            return;
        };
        let (halves, target) = ([inst.opcode(), second], inst.target());
        let y = halves[0].signature().slots().len();
        let is_wide = halves[0].encoding() == InstructionEncoding::Vopd3;
        let may_be_same = VopdFamily::of(target) != Some(VopdFamily::Gfx11);
        let parity = Rule::OtherBank {
            banks: 2,
            may_be_same: false,
        };
        self.relate([0, y], if is_wide { Rule::Apart } else { parity });

        let are_moves = halves
            .iter()
            .all(|half| half.operation() == Some(Operation::DualMove));
        for port in (1..=3).filter(|_| !(are_moves && may_be_same)) {
            // An accumulator is the third source.
            let at = |half: usize| match halves[half].signature().slots() {
                slots if port < slots.len() => Some(half * y + port),
                slots => (port == 3 && slots[0].is_tied()).then_some(half * y),
            };
            let is_vgpr =
                |&position: &usize| self.shape(position).is_some_and(|it| it.0 == Bank::Vgpr);
            if let [Some(a), Some(b)] = [0, 1].map(|half| at(half).filter(is_vgpr)) {
                let banks = if port == 3 && !is_wide { 2 } else { 4 };
                self.relate([a, b], Rule::OtherBank { banks, may_be_same });
            }
        }
        if !target.has(Features::ADDRESSABLE_VGPRS_1024) {
            return;
        }
        let vgprs = self
            .described
            .places()
            .map(|it| it.0)
            .filter(|&it| inst.register(it).is_some_and(|reg| reg.is_vector()));
        let has_pairs = vgprs
            .clone()
            .any(|it| self.shape(it).is_some_and(|shape| shape.1 > 1));
        for a in vgprs.clone().filter(|&a| a < y) {
            for b in vgprs.clone().filter(|&b| b >= y) {
                if inst.vgpr_page_shift(a) == inst.vgpr_page_shift(b) {
                    self.relate([a, b], Rule::SamePage);
                }
                // A half of 64 bits takes longer than the other, which must not write its sources meanwhile.
                if has_pairs && (a == 0) != (b == y) {
                    self.relate([a, b], Rule::Apart);
                }
            }
        }
    }
}
