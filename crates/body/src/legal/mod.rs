//! Making operands legal: the cheapest way to commute an instruction, and to move its constants
//! and SGPRs into registers, that the checker accepts.

mod names;

use alloc::vec::Vec;

use amdgpu_codec::{
    Inst, Instruction, Modifier, ModifierKind, Operand, OperandRole, OperandValue, Operation,
    Statement, instruction,
};
use amdgpu_operands::{
    Holds, Immediate, InstructionEncoding, LiteralWidth, Number, OperandSlot, Verdict,
};
use amdgpu_regs::{Bank, Reg};
use amdgpu_targets::Target;
use smallvec::SmallVec;

use crate::body::Body;
use crate::line::Op;
use crate::stand_ins::place_stand_ins;
use crate::virtuals::{Half, Virtual, VirtualOperand};
pub use names::spelling_on;

/// No instruction has more sources that could be scalars.
const MOST_MOVABLE: usize = 4;
/// Where a source may go, and what that costs for each dword. An SGPR is one for all lanes.
const HOMES: [(Option<Bank>, u32); 3] = [(None, 0), (Some(Bank::Sgpr), 2), (Some(Bank::Vgpr), 3)];

/// An operand as it was written, with the virtual register that it stands for.
type Written = (Operand, Option<Virtual>);

#[derive(Clone)]
struct Draft<'a> {
    instruction: Instruction,
    operands: SmallVec<[Written; 6]>,
    modifiers: &'a [Modifier],
    target: Target,
}

/// A source that a register could hold instead.
struct Movable {
    position: usize,
    /// What each of its dwords is moved from.
    dwords: SmallVec<[Written; 2]>,
    is_constant: bool,
    is_half: bool,
}

impl Body {
    /// Legal instructions that do what `statement` means, for one that `target` refuses or would
    /// read another constant in. `virtuals` are its virtual operands. The last instruction is the
    /// statement's own, and those before it fill new virtual registers. They keep `scc` and `vcc`.
    ///
    /// It takes [another generation's spelling](spelling_on), commutes, and moves constants and
    /// SGPRs to registers. `None`, with nothing changed, if none of that helps.
    ///
    /// ```
    /// use amdgpu_body::Body;
    /// use amdgpu_codec::{Processor, Statement, instruction, reg};
    ///
    /// let target = Processor::Gfx900.target();
    /// let operands = [reg!(v[0]).into(), reg!(v[1]).into(), 2.5.into()];
    /// let subtract = Statement::new(instruction!(v_sub_f32), &operands);
    /// let ops = Body::new(target).make_legal(subtract, &[], target).unwrap();
    /// assert_eq!(ops[0].inst.to_string(), "v_subrev_f32_e32 v0, 0x40200000, v1");
    /// ```
    pub fn make_legal(
        &mut self,
        statement: Statement<'_>,
        virtuals: &[VirtualOperand],
        target: Target,
    ) -> Option<Vec<Op>> {
        let part = |position| {
            virtuals
                .iter()
                .find(|it| usize::from(it.position) == position)
        };
        let operands = statement.operands().iter().enumerate();
        let draft = Draft {
            instruction: spelling_on(statement.instruction(), target),
            operands: (operands.map(|(at, &it)| (it, part(at).map(|it| it.reg)))).collect(),
            modifiers: statement.modifiers(),
            target,
        };
        if draft.instruction == instruction!(s_barrier) && draft.operands.is_empty() {
            let halves = [instruction!(s_barrier_signal), instruction!(s_barrier_wait)];
            let split = halves.map(|it| Draft::plain(it, &[((-1).into(), None)], target).encode());
            return split.into_iter().collect();
        }
        let movable = (0..draft.operands.len()).filter_map(|it| draft.movable(it));
        let movable = Vec::from_iter(movable.take(MOST_MOVABLE));
        let home = |choice: usize, index: usize| HOMES[choice / 3_usize.pow(index as u32) % 3];
        let mut choices = Vec::from_iter(0..3_usize.pow(movable.len() as u32));
        choices.sort_by_cached_key(|&choice| -> u32 {
            let costs = movable.iter().enumerate();
            (costs.map(|(index, it)| home(choice, index).1 * it.dwords.len() as u32)).sum()
        });
        let declared = self.virtuals.len();
        choices.into_iter().find_map(|choice| {
            let homes = movable.iter().enumerate();
            let moves = homes.filter_map(|(index, it)| Some((it, home(choice, index).0?)));
            let ops = self.with_moves(draft.clone(), moves);
            if ops.is_none() {
                self.virtuals.truncate(declared);
            }
            ops
        })
    }

    fn with_moves<'a>(
        &mut self,
        mut draft: Draft<'_>,
        moves: impl Iterator<Item = (&'a Movable, Bank)>,
    ) -> Option<Vec<Op>> {
        let mut copies = Vec::new();
        for (source, bank) in moves {
            let copy = match bank {
                Bank::Sgpr if source.is_constant => instruction!(s_mov_b32),
                Bank::Vgpr if !draft.reads_inactive_lanes() => instruction!(v_mov_b32),
                _ => return None,
            };
            let home = self.new_virtual(bank, source.dwords.len() as u32).ok()?;
            for (dword, &from) in (0..).zip(&source.dwords) {
                let to = (Operand::OFF, Some(home.subreg(dword, 1)?));
                copies.push(Draft::plain(copy, &[to, from], draft.target));
            }
            draft.operands[source.position].1 = match source.is_half && bank == Bank::Vgpr {
                true => home.with_half(Half::Low),
                false => Some(home),
            };
        }
        let last = draft.encode().or_else(|| draft.commuted()?.encode())?;
        (copies.iter().map(Draft::encode).chain([Some(last)])).collect()
    }
}

impl Draft<'_> {
    fn plain(instruction: Instruction, operands: &[Written], target: Target) -> Self {
        Self {
            instruction,
            operands: operands.into(),
            modifiers: &[],
            target,
        }
    }

    fn encode(&self) -> Option<Op> {
        let mut operands = SmallVec::<[Operand; 6]>::from_iter(self.operands.iter().map(|it| it.0));
        let virtuals = (0..).zip(&self.operands);
        let virtuals = virtuals.filter_map(|(position, it)| {
            Some(VirtualOperand {
                position,
                reg: it.1?,
            })
        });
        let virtuals = SmallVec::<[VirtualOperand; 4]>::from_iter(virtuals);
        place_stand_ins(&mut operands, &virtuals, None).ok()?;
        let statement = Statement::new(self.instruction, &operands).with_modifiers(self.modifiers);
        let report = Some(statement.check(self.target)).filter(|it| it.verdict() == Verdict::Ok)?;
        Some(Op::with_virtuals(
            Inst::from_report(&report).ok()?,
            &report,
            &virtuals,
        ))
    }

    /// The slots that the operand at `position` has, in the signatures with so many operands.
    fn slots(&self, position: usize) -> impl Iterator<Item = &'static OperandSlot> + Clone {
        let count = self.operands.len();
        let signatures = self.instruction.signatures(self.target);
        (signatures.filter(move |it| it.operands().len() == count))
            .filter_map(move |it| it.operands().nth(position))
    }

    /// Most modifiers say something of one source, or move data between lanes.
    fn commuted(mut self) -> Option<Self> {
        let is_of_result = |it: &Modifier| it.kind() == ModifierKind::Clamp;
        self.modifiers.iter().all(is_of_result).then_some(())?;
        let is_first = |&it: &usize| self.slots(it).any(|slot| slot.role() == OperandRole::Src0);
        let first = (0..self.operands.len().checked_sub(1)?).find(is_first)?;
        self.instruction = names::commuted(self.instruction)?;
        self.operands.swap(first, first + 1);
        Some(self)
    }

    /// A move would fill only the active lanes.
    fn reads_inactive_lanes(&self) -> bool {
        use Operation::{Permlane, PermuteFromAnyLane, ReadFirstLane, ReadLane};
        self.modifiers
            .iter()
            .any(|it| it.kind() == ModifierKind::Fi)
            || self.instruction.opcodes(self.target).any(|it| {
                matches!(
                    it.encoding(),
                    InstructionEncoding::Mfma | InstructionEncoding::Wmma
                ) || matches!(
                    it.operation(),
                    Some(ReadLane | ReadFirstLane | Permlane | PermuteFromAnyLane)
                )
            })
            || self
                .instruction
                .opcodes(self.target)
                .any(|it| it.indexes_registers())
    }

    fn movable(&self, position: usize) -> Option<Movable> {
        let slots = self.slots(position);
        let (operand, part) = self.operands[position];
        // An offset in a register has another sign, and on gfx6 and gfx7 another unit.
        let stays =
            |it: &OperandSlot| it.is_output() || it.is_lane_mask() || it.holds() == Holds::Offset;
        if slots.clone().any(stays) {
            return None;
        }
        let ty = slots.clone().find_map(OperandSlot::operand_type);
        let dwords = match (part, operand.value()) {
            (Some(part), _) if part.bank() == Bank::Sgpr => (0..part.dwords())
                .map(|dword| (Operand::OFF, part.subreg(dword, 1)))
                .collect(),
            (None, OperandValue::Reg(reg)) if reg.is_scalar() => (0..reg.dwords())
                .map(|dword| (reg.subreg(dword, 1).unwrap_or(reg).into(), None))
                .collect(),
            (None, OperandValue::Imm(written)) => {
                let (bits, dwords) = self.bits(position, written)?;
                let dword = |index: u32| (((bits >> (32 * index)) as i32).into(), None);
                (0..dwords).map(dword).collect()
            }
            _ => return None,
        };
        let is_half = |it: &Written| match it.1 {
            Some(part) => part.half().is_some(),
            None => it.0.reg().is_some_and(Reg::is_16_bit),
        };
        Some(Movable {
            position,
            dwords,
            is_constant: part.is_none() && operand.reg().is_none(),
            is_half: ty.is_some_and(|it| it.value_type().bit_width() == 16)
                && self.operands.iter().any(is_half),
        })
    }

    /// What a register must hold to be read as this constant is meant, and its dwords.
    fn bits(&self, position: usize, written: Immediate) -> Option<(u64, u32)> {
        let slots = self.slots(position);
        let classes = slots
            .clone()
            .filter_map(|it| it.class(self.target.wave_size()));
        let mut widths = classes.map(|class| class.bit_width().div_ceil(32));
        let dwords = widths
            .next()
            .filter(|&it| it <= 2 && widths.all(|other| other == it))?;
        let ty = slots.clone().find_map(OperandSlot::operand_type);
        let is_float = ty.is_none_or(|it| it.is_floating());
        let bits = match (written.number(), dwords, ty) {
            // A pair of floats takes one constant for both, as its modifiers say.
            (_, 2, Some(ty)) if ty.constant_bit_width() != 64 => return None,
            (Number::Float(float), 2, _) if is_float => float.to_bits(),
            (Number::Int(integer), 2, _) if ty.is_none() || !is_float || integer >> 32 > 0 => {
                integer as u64
            }
            (.., Some(ty)) => {
                (written.encode(ty, LiteralWidth::Bits32, self.target).ok()?).value_read()
            }
            // Memory has no type, so a float there could be meant in any format.
            (Number::Float(_), ..)
                if !self.instruction.mnemonic().ends_with("32")
                    && !self.instruction.mnemonic().ends_with("dword") =>
            {
                return None;
            }
            (Number::Float(float), ..) => (float as f32).to_bits().into(),
            (Number::Int(integer), ..) => (i64::from(i32::MIN)..=u32::MAX.into())
                .contains(&integer)
                .then_some(integer as u64)?,
        };
        Some((bits, dwords))
    }
}
