//! The allocator's own copy of the code, to which it adds moves.
//!
//! Operands are only ever added, so the caller's keep their numbers through every rewrite.

use alloc::vec::Vec;
use core::mem;
use core::ops::Range;

use amdgpu_regs::{Bank, Features, Reg, RegSet, Special, Target};

use crate::{Access, Halves, MaskEffect, Rule, Side};

/// `vcc` is followed as the two named SGPRs after the last real one.
pub const VCC_OFFSET: u16 = 106;
/// The variables before this number are the named registers of the first three files.
pub const FIRST_VIRTUAL: u32 = 3;
pub const BOTH_HALVES: u8 = Halves::Both as u8;

/// A kind of storage, in numbered dwords.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum File {
    Sgpr,
    Vgpr,
    Agpr,
    /// The lanes of the VGPRs that hold SGPRs.
    Lane,
    Scratch,
}

impl File {
    pub const COUNT: usize = 5;
    pub const REGISTERS: [Self; 3] = [Self::Sgpr, Self::Vgpr, Self::Agpr];

    pub const fn of(bank: Bank) -> Option<Self> {
        match bank {
            Bank::Sgpr => Some(Self::Sgpr),
            Bank::Vgpr => Some(Self::Vgpr),
            Bank::Agpr => Some(Self::Agpr),
            _ => None,
        }
    }

    /// The bank of its registers, or of those that spill to it.
    pub const fn bank(self) -> Bank {
        match self {
            Self::Sgpr | Self::Lane => Bank::Sgpr,
            Self::Vgpr | Self::Scratch => Bank::Vgpr,
            Self::Agpr => Bank::Agpr,
        }
    }

    pub const fn has_lanes(self) -> bool {
        self.bank().is_vector()
    }
}

/// The file and dword at which a named register starts, if it is one that is followed.
pub fn named_place(reg: Reg) -> Option<(File, u16)> {
    match File::of(reg.bank()) {
        Some(file) => Some((file, reg.index()? as u16)),
        None => Some((
            File::Sgpr,
            VCC_OFFSET + Special::Vcc.reg().lane_of(reg)? as u16,
        )),
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Variable {
    pub file: File,
    pub dwords: u16,
    /// The caller's variable that this stands for, and the dword of it at which this starts.
    pub stands_for: Option<(u32, u16)>,
}

#[derive(Clone, Copy, Debug)]
pub struct Op {
    pub variable: u32,
    /// Its dwords are numbered from here, among those of all operands.
    pub first_touch: u32,
    /// The caller's instruction after which its registers are free again, or 0.
    pub held_until: u32,
    pub offset: u16,
    /// 0 for a register that is not followed.
    pub dwords: u16,
    /// The least and greatest number of its first register, and what that may be modulo 8.
    pub lowest: u16,
    pub highest: u16,
    pub starts: u8,
    pub access: Access,
    pub halves: u8,
    pub all_lanes: bool,
    pub is_early: bool,
}

impl Op {
    pub const fn new(variable: u32, offset: u16, dwords: u16, access: Access) -> Self {
        Self {
            variable,
            first_touch: 0,
            held_until: 0,
            offset,
            dwords,
            lowest: 0,
            highest: u16::MAX,
            starts: u8::MAX,
            access,
            halves: BOTH_HALVES,
            all_lanes: false,
            is_early: false,
        }
    }

    pub const fn is_named(&self) -> bool {
        self.variable < FIRST_VIRTUAL
    }

    pub const fn touches(&self) -> Range<usize> {
        self.first_touch as usize..self.first_touch as usize + self.dwords as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StepKind {
    Other,
    /// Its first operand gets its second. In an inserted step, any others are temporaries.
    Copy,
    /// Its first operand gets these bits.
    Constant(u64),
}

/// One of the caller's instructions, or a move that stands beside one.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub first_op: u32,
    pub op_count: u8,
    pub kind: StepKind,
    pub instruction: u32,
    pub side: Option<Side>,
}

impl Step {
    pub const fn ops(&self) -> Range<usize> {
        self.first_op as usize..self.first_op as usize + self.op_count as usize
    }
}

/// Steps that run one after another with the same `exec`. Segment 0 is empty, and stands for the entry.
#[derive(Clone, Copy, Debug)]
pub struct Segment {
    pub first_step: u32,
    /// Whether its last step writes `exec`. The next segment, maybe empty, then goes on with its block.
    pub sets_exec: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Jump {
    pub from: u32,
    pub to: u32,
    pub is_idle: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Link {
    pub instruction: u32,
    pub ops: [u32; 2],
    pub rule: Rule,
}

/// A move to be inserted, before the step that is now at `position / 2` if `position` is even, and
/// otherwise after it.
#[derive(Clone, Copy, Debug)]
pub struct Insertion {
    pub position: u32,
    pub step: Step,
}

#[derive(Clone, Debug)]
pub struct Program {
    pub target: Target,
    pub entry: RegSet,
    pub variables: Vec<Variable>,
    pub ops: Vec<Op>,
    pub touch_count: u32,
    pub steps: Vec<Step>,
    /// With one more at the end, which has no steps and to which nothing leads.
    pub segments: Vec<Segment>,
    /// In order of the segment that they leave.
    pub jumps: Vec<Jump>,
    pub links: Vec<Link>,
    /// These two are by the caller's instruction, in order.
    pub masks: Vec<(u32, MaskEffect)>,
    pub clobbers: Vec<(u32, RegSet)>,
    /// The step of each of the caller's instructions.
    pub step_of: Vec<u32>,
    /// The caller's operands of registers that are not followed.
    pub unfollowed: Vec<(u32, Reg)>,
    /// Later operands and variables than so many were put in to keep things apart.
    pub mergeable_ops: u32,
    pub mergeable_variables: u32,
    /// Whether moves to and from scratch need SGPRs for the address.
    pub has_far_scratch: bool,
}

impl Program {
    pub fn segment_count(&self) -> usize {
        self.segments.len() - 1
    }

    pub fn steps_of(&self, segment: usize) -> Range<u32> {
        self.segments[segment].first_step..self.segments[segment + 1].first_step
    }

    pub fn file_of(&self, op: &Op) -> File {
        self.variables[op.variable as usize].file
    }

    pub fn mask_dwords(&self) -> u16 {
        self.target.wave_size().lanes() as u16 / 32
    }

    pub fn add_variable(&mut self, file: File, dwords: u16, like: Option<(u32, u16)>) -> u32 {
        let stands_for = like.and_then(|(variable, offset)| {
            let (original, first) = self.variables[variable as usize].stands_for?;
            Some((original, first + offset))
        });
        self.variables.push(Variable {
            file,
            dwords,
            stands_for,
        });
        self.variables.len() as u32 - 1
    }

    #[inline]
    pub fn add_op(&mut self, op: Op) {
        self.ops.push(Op {
            first_touch: self.touch_count,
            ..op
        });
        self.touch_count += u32::from(op.dwords);
    }

    /// A step that copies `from` to `to`, in the lanes of `to`.
    pub fn copy(&mut self, to: Op, from: Op) -> Step {
        let files = [self.file_of(&to), self.file_of(&from)];
        let step = self.start_step(StepKind::Copy, to);
        self.add_op(Op {
            halves: from.halves,
            all_lanes: to.all_lanes,
            ..Op::new(from.variable, from.offset, from.dwords, Access::Read)
        });
        // gfx908 reaches an AGPR only from a VGPR.
        let is_indirect = files.contains(&File::Agpr) && !files.contains(&File::Vgpr);
        if is_indirect && !self.target.has(Features::GFX90A_INSTS) {
            self.add_temporary(File::Vgpr, 1, to.all_lanes);
        }
        if self.has_far_scratch && files.contains(&File::Scratch) {
            self.add_temporary(File::Sgpr, 2, false);
        }
        self.finish_step(step, to)
    }

    /// A step that sets the one dword `to`.
    pub fn constant(&mut self, to: Op, bits: u32) -> Step {
        let step = self.start_step(StepKind::Constant(bits.into()), to);
        self.finish_step(step, to)
    }

    fn start_step(&mut self, kind: StepKind, to: Op) -> Step {
        self.add_op(Op {
            all_lanes: to.all_lanes,
            ..Op::new(to.variable, to.offset, to.dwords, Access::Write)
        });
        Step {
            first_op: self.ops.len() as u32 - 1,
            op_count: 0,
            kind,
            instruction: 0,
            side: None,
        }
    }

    /// The last operand of a move in all lanes is where it keeps `exec` meanwhile.
    fn finish_step(&mut self, step: Step, to: Op) -> Step {
        if to.all_lanes {
            self.add_temporary(File::Sgpr, self.mask_dwords(), false);
        }
        Step {
            op_count: (self.ops.len() as u32 - step.first_op) as u8,
            ..step
        }
    }

    fn add_temporary(&mut self, file: File, dwords: u16, all_lanes: bool) {
        let variable = self.add_variable(file, dwords, None);
        self.add_op(Op {
            starts: aligned_starts(file.bank().alignment(dwords.into(), self.target)),
            all_lanes,
            is_early: true,
            ..Op::new(variable, 0, dwords, Access::Write)
        });
    }

    /// Adds the copies that let the operands `ops` of a step lie in `place` instead of where they
    /// do. They are all the same dwords, of which one is read or written, or one of each.
    pub fn redirect(
        &mut self,
        step: u32,
        ops: &[u32],
        place: (u32, u16),
        out: &mut Vec<Insertion>,
    ) {
        for &index in ops {
            let old = self.ops[index as usize];
            let new = Op {
                variable: place.0,
                offset: place.1,
                ..old
            };
            self.ops[index as usize] = new;
            if old.access != Access::Write || old.halves != BOTH_HALVES {
                let halves = match old.access {
                    Access::Read => old.halves,
                    _ => BOTH_HALVES,
                };
                let (position, step) = (2 * step, self.copy(new, Op { halves, ..old }));
                out.push(Insertion { position, step });
            }
            if old.access != Access::Read {
                let halves = BOTH_HALVES;
                let (position, step) = (2 * step + 1, self.copy(old, Op { halves, ..new }));
                out.push(Insertion { position, step });
            }
        }
    }

    /// A new variable for the dwords of `op`, as a place to [redirect](Self::redirect) it to.
    pub fn stand_in(&mut self, op: u32) -> (u32, u16) {
        let op = self.ops[op as usize];
        let like = Some((op.variable, op.offset));
        (self.add_variable(self.file_of(&op), op.dwords, like), 0)
    }

    /// Inserts moves. Those with one position keep their order.
    pub fn insert(&mut self, mut insertions: Vec<Insertion>) {
        if insertions.is_empty() {
            return;
        }
        insertions.sort_by_key(|it| it.position);
        let room = Vec::with_capacity(self.steps.len() + insertions.len());
        let old = mem::replace(&mut self.steps, room);
        let mut pending = insertions.into_iter().peekable();
        let mut add = |steps: &mut Vec<Step>, index: u32, side: Side| {
            let beside = old[index as usize];
            let position = 2 * index + u32::from(side == Side::After);
            while let Some(insertion) = pending.next_if(|it| it.position == position) {
                steps.push(Step {
                    instruction: beside.instruction,
                    side: beside.side.or(Some(side)),
                    ..insertion.step
                });
            }
        };
        let mut exec_writer = None;
        for segment in 0..self.segment_count() {
            let steps = self.steps_of(segment);
            self.segments[segment].first_step = self.steps.len() as u32;
            // What follows a write of `exec` runs in the next segment.
            if let Some(index) = exec_writer.take() {
                add(&mut self.steps, index, Side::After);
            }
            for index in steps.clone() {
                add(&mut self.steps, index, Side::Before);
                let step = old[index as usize];
                if step.side.is_none() {
                    self.step_of[step.instruction as usize] = self.steps.len() as u32;
                }
                self.steps.push(step);
                if index + 1 == steps.end && self.segments[segment].sets_exec {
                    exec_writer = Some(index);
                } else {
                    add(&mut self.steps, index, Side::After);
                }
            }
        }
        let end = self.segment_count();
        self.segments[end].first_step = self.steps.len() as u32;
    }
}

/// The numbers modulo 8 that are multiples of `alignment`, as bits.
pub const fn aligned_starts(alignment: u32) -> u8 {
    match alignment {
        0 | 1 => 0xff,
        2 => 0x55,
        _ => 0x11,
    }
}
