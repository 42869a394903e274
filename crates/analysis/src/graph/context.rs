//! What earlier instructions have set up, and that decides where a later one goes or which
//! registers it names.
//!
//! The walk sees each instruction once, in the context of the first path to it. Afterwards
//! [`confirm`] follows all paths, and marks what they disagree about as unknown.

use alloc::borrow::Cow;
use alloc::collections::BTreeSet;
use alloc::vec::Vec;
use core::ops::Range;

use amdgpu_codec::Inst;
use amdgpu_operands::{Flow, OperandRole, Operation, instruction};
use amdgpu_regs::{Reg, Special};
use amdgpu_targets::Features;

use super::addresses::Addresses;
use super::walk::Roots;
use crate::code::Code;
use crate::operands::{MODE, hardware_field};
use crate::program::{DeadEnd, Exit, Program, Reason};
use crate::solver::{self, Analysis, Edge, EdgeKind};
use crate::step::{Step, Touch};

/// How the VGPR numbers in an instruction are to be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum VgprMode {
    /// `s_set_vgpr_msb` gives two more bits to each of three sources and the result.
    UpperBits(u8),
    /// `s_set_gpr_idx_on` adds `m0` in arithmetic, with a bit for each of three sources and the result.
    Indexed(u8),
    /// Paths disagree, or a register gives the mode.
    Unknown,
}

impl VgprMode {
    /// gfx1250 keeps the upper bits in `MODE`, with those of the result first. A constant that is
    /// written to any part of `MODE` replaces them with its own bits 12 to 19.
    fn after_setting(self, inst: &Inst) -> Self {
        const UPPER_BITS: Range<u32> = 12..20;
        if !inst.target().has(Features::ADDRESSABLE_VGPRS_1024) {
            return self;
        }
        let field = hardware_field(inst);
        if field.id() != MODE {
            return self;
        }
        let is_named = field.first_bit() < UPPER_BITS.end
            && field.first_bit() + field.bit_count() > UPPER_BITS.start;
        match inst.operands().nth(1).and_then(|it| it.integer()) {
            Some(value) => Self::UpperBits(((value >> UPPER_BITS.start) as u8).rotate_right(2)),
            None if is_named => Self::Unknown,
            None => self,
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Context {
    pub addresses: Addresses,
    pub vgpr_mode: VgprMode,
}

impl Default for Context {
    fn default() -> Self {
        Self {
            addresses: Addresses::default(),
            vgpr_mode: VgprMode::UpperBits(0),
        }
    }
}

impl Context {
    /// Whether an instruction with this flow might be read otherwise in another context.
    #[inline]
    pub fn decides(&self, flow: Flow) -> bool {
        self.vgpr_mode != VgprMode::UpperBits(0)
            || matches!(flow, Flow::Jump | Flow::Call) && !self.addresses.is_empty()
    }

    /// A quick test for most steps: they lead to the next, and leave this as it is.
    #[inline]
    pub fn passes_over(&self, inst: &Inst) -> bool {
        use Operation::{GetPc, GprIndexOff, GprIndexOn, SetReg, SetVgprMsb, Trap};
        let opcode = inst.opcode();
        let is_plain = (opcode.flow() == Flow::Next)
            & !matches!(
                opcode.operation(),
                Some(SetVgprMsb | SetReg | GprIndexOn | GprIndexOff | GetPc | Trap)
            );
        is_plain & self.addresses.is_empty() & !matches!(self.vgpr_mode, VgprMode::Indexed(_))
    }

    /// Carries it over some steps.
    fn cross(&mut self, program: &Program, steps: Range<usize>, code: &Code<'_>) {
        for step in steps {
            if !self.passes_over(&program.steps[step].inst) {
                self.apply(&program.steps[step], program.writes(step), code);
            }
        }
    }

    #[inline]
    pub fn apply(&mut self, step: &Step, writes: &[Touch], code: &Code<'_>) {
        let opcode = step.inst.opcode();
        let operation = opcode.operation();
        match operation {
            Some(Operation::SetVgprMsb) => {
                let bits = step.inst.operands().next().and_then(|it| it.integer());
                self.vgpr_mode = bits.map_or(VgprMode::Unknown, |it| VgprMode::UpperBits(it as u8));
            }
            Some(Operation::SetReg) => self.vgpr_mode = self.vgpr_mode.after_setting(&step.inst),
            Some(Operation::GprIndexOn) => {
                let bits = step.inst.operands().last().and_then(|it| it.integer());
                self.vgpr_mode = bits.map_or(VgprMode::Unknown, |it| VgprMode::Indexed(it as u8));
            }
            Some(Operation::GprIndexOff) => self.vgpr_mode = VgprMode::UpperBits(0),
            // Which operands are indexed is kept in `m0` too.
            _ if matches!(self.vgpr_mode, VgprMode::Indexed(_))
                && opcode.instruction() != instruction!(s_set_gpr_idx_idx)
                && writes.iter().any(|write| write.reg == Special::M0.reg()) =>
            {
                self.vgpr_mode = VgprMode::Unknown;
            }
            _ => {}
        }
        if !self.addresses.is_empty() || operation == Some(Operation::GetPc) {
            if writes.iter().any(|write| !write.reg.is_vector()) {
                let is_final = !code.is_relocated(step.address..step.end());
                self.addresses.apply(step, writes, is_final);
            }
            if opcode.flow() != Flow::Next {
                self.addresses.forget_constants();
            }
        }
    }

    /// Where a branch, jump or call goes, if that is known.
    pub fn target_of(&self, step: &Step, reads: &[Touch], code: &Code<'_>) -> Option<u64> {
        if code.is_relocated(step.address..step.end()) {
            return None;
        }
        if step.inst.opcode().operation() == Some(Operation::AddPc) {
            let (offset, _) = self.addresses.source(&step.inst, 0)?;
            return Some(step.end().wrapping_add(offset));
        }
        let in_register = || {
            self.addresses
                .in_pair(reads.iter().find(|it| it.operand.is_some())?.reg)
        };
        step.inst.branch_target(step.address).or_else(in_register)
    }
}

struct Paths<'a> {
    program: &'a Program,
    code: &'a Code<'a>,
}

impl Analysis for Paths<'_> {
    type State = Context;

    fn join(&self, context: &mut Context, other: &Context) -> bool {
        let differs = ![other.vgpr_mode, VgprMode::Unknown].contains(&context.vgpr_mode);
        if differs {
            context.vgpr_mode = VgprMode::Unknown;
        }
        context.addresses.join(&other.addresses) | differs
    }

    fn transfer(&self, block: usize, context: &mut Context) {
        context.cross(
            self.program,
            self.program.blocks[block].steps.clone(),
            self.code,
        );
    }

    fn along<'s>(&self, edge: Edge, context: &'s Context) -> Option<Cow<'s, Context>> {
        Some(if edge.kind == EdgeKind::Call {
            Cow::Owned(Context::default())
        } else {
            Cow::Borrowed(context)
        })
    }
}

/// Gives the functions that some path calls and the walk has not found, each with the register of
/// its return address. Calls that may lead to one of those are left unknown.
pub(super) fn confirm(
    program: &mut Program,
    code: &Code<'_>,
    roots: &Roots<'_>,
) -> Vec<(u64, Option<Reg>)> {
    let starts = roots.addresses().filter_map(|it| block_at(program, it));
    let starts = starts.map(|block| (block, Context::default()));
    let contexts = solver::forward_from(program, &Paths { program, code }, starts);
    let (mut unfound, mut unknown, mut known) = (Vec::new(), BTreeSet::new(), BTreeSet::new());
    for (block, context) in contexts.into_iter().enumerate() {
        let Some(mut context) = context else { continue };
        let last = program.blocks[block].steps.end - 1;
        for index in program.blocks[block].steps.clone() {
            if !matches!(context.vgpr_mode, VgprMode::UpperBits(_)) {
                forget_vectors(program, index, context.vgpr_mode);
            }
            if index < last && !context.passes_over(&program.steps[index].inst) {
                context.apply(&program.steps[index], program.writes(index), code);
            }
        }
        let (step, reads) = (program.steps[last], program.reads(last));
        let flow = step.inst.opcode().flow();
        if !matches!(flow, Flow::Jump | Flow::Call) {
            continue;
        }
        let target = context.target_of(&step, reads, code);
        if flow == Flow::Jump {
            let block = &mut program.blocks[block];
            if target.is_none() && block.exit == Exit::Direct {
                // What the other paths bring must not go on to the first path's target.
                (block.exit, block.successor_count) = (Exit::Unknown, 0);
                unknown.insert(step.address);
            }
        } else if target.is_none() {
            let targets = reads
                .first()
                .map_or(Vec::new(), |it| context.addresses.choices_in(it.reg));
            let link = program.writes(last).first().map(|write| write.reg);
            let missing = targets
                .iter()
                .filter(|&&it| block_at(program, it).is_none());
            unfound.extend(missing.map(|&address| (address, link)));
            let callees =
                Option::<Vec<_>>::from_iter(targets.iter().map(|&it| block_at(program, it)));
            let first = program.callees.len();
            program.callees.extend(callees.unwrap_or_default());
            program.blocks[block].callees = first..program.callees.len();
            let verdicts = if first < program.callees.len() {
                &mut known
            } else {
                &mut unknown
            };
            verdicts.insert(step.address);
        }
    }
    program.dead_ends.retain(|it| {
        !matches!(it.reason, Reason::UnknownTarget)
            || !known.contains(&it.address) && !unknown.contains(&it.address)
    });
    let reason = Reason::UnknownTarget;
    program.dead_ends.extend(
        unknown
            .into_iter()
            .map(|address| DeadEnd { address, reason }),
    );
    unfound
}

fn block_at(program: &Program, address: u64) -> Option<usize> {
    let step = program.index_at(address)?;
    Some(program.block_of(step)).filter(|&block| program.blocks[block].steps.start == step)
}

/// Marks the registers of `step` whose numbers `mode` leaves unknown.
fn forget_vectors(program: &mut Program, step: usize, mode: VgprMode) {
    let step = &mut program.steps[step];
    let is_arithmetic = step.inst.opcode().encoding().is_vector_alu();
    for touch in &mut program.touches[step.reads().start..step.writes().end] {
        let bit = match touch.role(&step.inst) {
            Some(OperandRole::Src0) => 0b0001,
            Some(OperandRole::Src1) => 0b0010,
            Some(OperandRole::Src2) => 0b0100,
            // A result that is read too is also the third source.
            _ if step.inst.opcode().signature().is_mac() => 0b1100,
            _ => 0b1000,
        };
        let is_moved = match mode {
            VgprMode::Indexed(bits) => is_arithmetic && bits & bit != 0,
            _ => true,
        };
        touch.is_indexed |= is_moved && touch.reg.is_vector();
        step.is_indexed |= touch.is_indexed;
    }
}
