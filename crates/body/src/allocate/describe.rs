//! Real instructions, as the allocator sees them.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::cell::Cell;
use core::ops::Range;

use amdgpu_codec::{Flow, Inst, ModifierKind, OperandRole, Operation, in_vgpr_page};
use amdgpu_operands::{InstructionEncoding, OperandSlot};
use amdgpu_regalloc::{Access, Edge, Function, Halves, Instruction, Kind, Operand, Tuple, Value};
use amdgpu_regs::{Bank, Reg, RegSet, Special, reg};
use amdgpu_targets::{Features, Generation, Setting, Target};
use smallvec::SmallVec;

use super::{Contract, Request, masks, relations};
use crate::body::Body;
use crate::line::{Item, Op};
use crate::virtuals::{Half, Virtual, VirtualOperand};

/// An image with twelve addresses has this many operands.
const MOST_OPERANDS: usize = 16;

pub(super) struct Step {
    pub line: usize,
    /// Whether `s_set_gpr_idx_on` is in force.
    pub is_indexed: bool,
    /// Whether it is one of several loads that XNACK replays together.
    pub is_in_clause: bool,
    pub result_held_for: u32,
    pub sources_held_for: u32,
    pub contract: Option<usize>,
    /// Once it is described, a bit for each position that has an operand. Those come first, in order.
    pub positions: Cell<u32>,
}

pub(super) struct Block {
    pub steps: Range<usize>,
    pub successors: SmallVec<[Edge; 2]>,
}

/// The code of one entry.
pub(super) struct View<'a> {
    pub body: &'a Body,
    pub request: &'a Request,
    pub target: Target,
    pub is_kernel: bool,
    pub entry: RegSet,
    pub preloaded: RegSet,
    /// The allocator's registers are the body's from this one on.
    pub first_virtual: usize,
    pub register_count: usize,
    pub steps: Vec<Step>,
    pub blocks: Vec<Block>,
    pub contracts: Vec<Contract>,
}

/// An instruction, and where each of its operands is among the allocator's.
#[derive(Clone, Copy)]
pub(super) struct Described<'a> {
    pub inst: &'a Inst,
    positions: u32,
}

impl Described<'_> {
    #[inline]
    pub fn place(self, position: usize) -> Option<u8> {
        let bit = 1_u32.checked_shl(position as u32)?;
        (self.positions & bit != 0).then(|| (self.positions & (bit - 1)).count_ones() as u8)
    }

    /// Each position that has an operand, with its place.
    pub fn places(self) -> impl Iterator<Item = (usize, u8)> + Clone {
        (0..(u32::BITS - self.positions.leading_zeros()) as usize)
            .filter_map(move |it| Some((it, self.place(it)?)))
    }
}

/// What an instruction does to the register at one position.
#[derive(Clone, Copy, Default)]
struct Usage {
    reg: Option<Reg>,
    is_read: bool,
    is_written: bool,
    keeps_part: bool,
    is_indexed: bool,
}

fn is_followed(reg: Reg) -> bool {
    matches!(reg.bank(), Bank::Sgpr | Bank::Vgpr | Bank::Agpr) || Special::Vcc.reg().contains(reg)
}

/// Fills in what is done at each position, and the operands that have none. Gives a bit for each
/// position that has one, and whether `exec` is written.
#[inline]
fn survey(
    op: &Op,
    usages: &mut [Usage; MOST_OPERANDS],
    extra: &mut SmallVec<[Operand; 2]>,
) -> (u32, bool) {
    let (effects, mut positions, mut sets_exec) = (op.inst.effects(), 0, false);
    let mut note = |access: amdgpu_codec::Access, done: Access| {
        let (reg, is_write) = (access.reg(), done == Access::Write);
        sets_exec |= is_write && reg.overlaps(Special::Exec.reg());
        match access.operand().filter(|&it| it < MOST_OPERANDS) {
            _ if !is_followed(reg) => {}
            Some(position) => {
                let usage = &mut usages[position];
                (usage.reg, positions) = (Some(reg), positions | 1 << position);
                usage.is_read |= !is_write;
                usage.is_written |= is_write;
                usage.keeps_part |= is_write && access.is_partial();
                usage.is_indexed |= access.is_indexed();
            }
            None => extra.push(Operand::new(reg, done)),
        }
    };
    effects.reads().for_each(|it| note(it, Access::Read));
    effects.writes().for_each(|it| note(it, Access::Write));
    // An image's address may be wider than its bytes say. A virtual one says so itself.
    let is_address = |it: &VirtualOperand| {
        let slot = op.inst.slot(it.position.into());
        slot.is_some_and(|slot| slot.role() == OperandRole::Vaddr)
    };
    let widest = effects
        .widest_address()
        .filter(|_| !op.virtuals.iter().any(is_address));
    extra.extend(widest.map(Operand::read));
    (positions, sets_exec)
}

impl Function for View<'_> {
    fn target(&self) -> Target {
        self.target
    }

    fn register_count(&self) -> usize {
        self.register_count
    }

    fn entry(&self) -> RegSet {
        self.entry
    }

    fn block_count(&self) -> usize {
        self.blocks.len()
    }

    fn instructions(&self, block: usize) -> Range<usize> {
        self.blocks[block].steps.clone()
    }

    fn successors(&self, block: usize) -> impl Iterator<Item = Edge> {
        self.blocks[block].successors.iter().copied()
    }

    fn describe(&self, index: usize, into: &mut Instruction) {
        let (op, step) = (self.op(index), &self.steps[index]);
        let (mut usages, mut extra) = ([Usage::default(); MOST_OPERANDS], SmallVec::new());
        let (positions, sets_exec) = survey(op, &mut usages, &mut extra);
        step.positions.set(positions);
        let described = Described {
            inst: &op.inst,
            positions,
        };
        let mut is_indexed = false;
        for (position, _) in described.places() {
            let part = op
                .virtuals
                .iter()
                .find(|it| usize::from(it.position) == position)
                .map(|it| it.reg);
            let mut operand = self.operand(op, step, position, usages[position], part);
            let is_moved = step.is_indexed && op.inst.opcode().encoding().is_vector_alu();
            if let Some(part) =
                part.filter(|it| usages[position].is_indexed || is_moved && it.bank() == Bank::Vgpr)
            {
                // It may be any dword of its tuple.
                operand.access = operand.access.min(Access::Modify);
                let mut whole = Operand::new(
                    self.tuple(
                        self.body
                            .virtuals
                            .get(part.index())
                            .copied()
                            .unwrap_or(part),
                    ),
                    operand.access,
                );
                whole.ignores_exec = operand.ignores_exec;
                extra.push(whole);
                is_indexed = true;
            }
            into.operands.push(operand);
        }
        extra.extend(self.trap_input(op).map(Operand::read));
        into.operands.extend(extra);
        into.masks = masks::effect(described, into, sets_exec);
        relations::add(described, into);
        into.kind = match op.inst.opcode().flow() {
            Flow::Next if !is_indexed && !op.virtuals.is_empty() => kind(op, described, into),
            Flow::Next | Flow::Call => Kind::Other,
            _ => Kind::Branch,
        };
        if let Some(contract) = step.contract {
            add_contract(&self.contracts[contract], into);
        }
    }
}

impl<'a> View<'a> {
    #[inline]
    pub fn op(&self, index: usize) -> &'a Op {
        match &self.body.lines[self.steps[index].line].item {
            Item::Op(op) => op,
            _ => unreachable!("each step is a line that holds an instruction"),
        }
    }

    /// Before gfx9, the trap handler takes the queue's address from these.
    #[inline]
    pub fn trap_input(&self, op: &Op) -> Option<Reg> {
        let is_trap = op.inst.opcode().operation() == Some(Operation::Trap);
        (is_trap && !self.target.generation().is_at_least(Generation::Gfx9)).then_some(reg!(s[0:1]))
    }

    fn tuple(&self, part: Virtual) -> Tuple {
        let whole = Tuple::new((part.index() - self.first_virtual) as u32, part.bank(), 0);
        whole.part(part.first() as u16, part.dwords() as u16)
    }

    #[inline]
    fn operand(
        &self,
        op: &Op,
        step: &Step,
        position: usize,
        usage: Usage,
        part: Option<Virtual>,
    ) -> Operand {
        let (inst, reg) = (&op.inst, usage.reg.unwrap_or(Special::Vcc.reg()));
        let value = match part {
            Some(part) => Value::from(self.tuple(part)),
            None => in_vgpr_page(reg.whole(), op.vgpr_page(position))
                .unwrap_or(reg)
                .into(),
        };
        let access = match (
            usage.is_read || usage.keeps_part && !reg.is_16_bit(),
            usage.is_written,
        ) {
            (_, false) => Access::Read,
            (false, true) => Access::Write,
            (true, true) => Access::Modify,
        };
        let mut operand = Operand::new(value, access);
        let Some(slot) = inst.slot(position) else {
            return operand;
        };
        if reg.is_vector() {
            operand.ignores_exec = ignores_exec(inst, slot);
            match part.map_or(reg.is_hi16(), |it| it.half() == Some(Half::High)) {
                true => operand.halves = Halves::High,
                false if reg.is_16_bit() => operand.halves = Halves::Low,
                false if reg.dwords() == 1 => narrow_to_half(inst, slot, usage, &mut operand),
                false => {}
            }
        }
        let Some(part) = part else {
            return operand;
        };
        let has_width = |class: &amdgpu_regs::RegClass| {
            class
                .bounds(part.bank())
                .is_some_and(|it| it.0.dwords() == part.dwords())
        };
        operand.class = slot.class(self.target.wave_size()).filter(has_width);
        if self.target.has(Features::ADDRESSABLE_VGPRS_1024)
            && inst.vgpr_page_shift(position).is_none()
        {
            operand.highest = 255;
        }
        if usage.is_written {
            operand.held_for = step.result_held_for;
            // A replay must find the sources as they were, and one scalar load may be replayed half done.
            let is_in_parts = inst.opcode().encoding() == InstructionEncoding::Smem
                && part.dwords() > 1
                && matches!(self.target.id().xnack(), Setting::On | Setting::Any);
            operand.is_early =
                operand.access == Access::Write && (step.is_in_clause || is_in_parts);
        } else {
            operand.held_for = step.sources_held_for;
        }
        operand
    }
}

/// Whether an instruction reads or writes the inactive lanes of a vector operand too. Whether DPP and
/// `v_permlane` fetch from inactive lanes varies with a modifier and the processor, so they always count.
fn ignores_exec(inst: &Inst, slot: &OperandSlot) -> bool {
    use InstructionEncoding::{Dpp, Dpp8, Mfma, Vop3Dpp, Vop3Dpp8, Wmma};
    let (opcode, role) = (inst.opcode(), slot.role());
    match (opcode.operation(), opcode.encoding()) {
        (_, Mfma | Wmma) => true,
        (Some(Operation::ReadLane | Operation::ReadFirstLane | Operation::WriteLane), _) => true,
        (Some(Operation::PermlaneSwap | Operation::TransposingLoad | Operation::LoadScales), _) => {
            true
        }
        (Some(Operation::PermuteFromAnyLane), _) => role == OperandRole::Data0,
        (Some(Operation::Permlane), _) | (_, Dpp | Dpp8 | Vop3Dpp | Vop3Dpp8) => {
            role == OperandRole::Src0
        }
        _ => false,
    }
}

/// Narrows an operand that names a whole VGPR to the half that is really read or written.
#[inline]
fn narrow_to_half(inst: &Inst, slot: &OperandSlot, usage: Usage, operand: &mut Operand) {
    use InstructionEncoding::{Vop1, Vop2, Vop3, Vopc};
    use Operation::{
        LoadHighHalf, LoadLowHalf, MixIntoHighHalf, MixIntoLowHalf, StoreHighHalf, StoreLowHalf,
    };
    let (opcode, is_data) = (
        inst.opcode(),
        matches!(slot.role(), OperandRole::Vdata | OperandRole::Data0),
    );
    let is_plain = || {
        matches!(opcode.encoding(), Vop1 | Vop2 | Vop3 | Vopc)
            && inst.modifier(ModifierKind::OpSel).unwrap_or(0) == 0
    };
    // The second source of a 32-bit encoding takes no constant, and has the type of the first.
    let has_16_bits = || {
        let typed = slot.operand_type().or_else(|| {
            let is_second = slot.role() == OperandRole::Src1 && opcode.encoding() != Vop3;
            opcode
                .signature()
                .slots()
                .iter()
                .find(|it| is_second && it.role() == OperandRole::Src0)?
                .operand_type()
        });
        typed.is_some_and(|it| it.value_type().bit_width() == 16 && !it.value_type().is_packed())
    };
    let is_masked = matches!(opcode.encoding(), InstructionEncoding::Vop3Dpp);
    (operand.access, operand.halves) = match opcode.operation() {
        Some(LoadLowHalf | MixIntoLowHalf) if usage.keeps_part && !is_masked => {
            (Access::Write, Halves::Low)
        }
        Some(LoadHighHalf | MixIntoHighHalf) if usage.keeps_part && !is_masked => {
            (Access::Write, Halves::High)
        }
        Some(StoreLowHalf) if is_data => (Access::Read, Halves::Low),
        Some(StoreHighHalf) if is_data => (Access::Read, Halves::High),
        _ if usage.keeps_part && !usage.is_read && is_plain() => (Access::Write, Halves::Low),
        _ if !usage.is_written && has_16_bits() && is_plain() => (Access::Read, Halves::Low),
        _ => return,
    };
}

fn kind(op: &Op, described: Described, into: &Instruction) -> Kind {
    use InstructionEncoding::{Sop1, Vop1, Vop3, Vop3p};
    let (inst, opcode) = (&op.inst, op.inst.opcode());
    let is_move = matches!(
        opcode.operation(),
        Some(Operation::ScalarMove | Operation::VectorMove | Operation::AccWrite)
    ) && matches!(opcode.encoding(), Sop1 | Vop1 | Vop3 | Vop3p)
        && op.reference.is_none()
        && described.place(0).is_some()
        && inst.modifiers().next().is_none()
        && inst
            .operands()
            .all(|operand| operand.modifiers().is_empty());
    match (is_move, into.operands.len()) {
        (true, 2) if inst.register(1).is_some_and(is_followed) => Kind::Copy,
        (true, 1) => inst.constant_bits(1).map_or(Kind::Other, Kind::Constant),
        _ => Kind::Other,
    }
}

fn add_contract(contract: &Contract, into: &mut Instruction) {
    for (set, access) in [
        (&contract.reads, Access::Read),
        (&contract.writes, Access::Write),
    ] {
        let first = into.operands.len();
        for reg in set.iter().filter(|&reg| is_followed(reg)).map(Reg::whole) {
            // An instruction has room for only so many operands, so neighbours share one.
            let last = into.operands[first..].last_mut().map(|it| &mut it.value);
            match last {
                Some(Value::Named(last)) if last.join(reg).is_some() => {
                    *last = last.join(reg).unwrap_or(reg)
                }
                _ => into.operands.push(Operand::new(reg, access)),
            }
        }
    }
    if !contract.clobbers.is_empty() {
        into.clobbers = Some(Box::new(contract.clobbers));
    }
}
