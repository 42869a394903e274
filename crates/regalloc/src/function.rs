//! What the allocator asks of the code.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::ops::Range;

use amdgpu_regs::{RegSet, Target};

use crate::{MaskEffect, Operand};

/// Code to allocate registers for: a kernel or a function.
///
/// Instructions are numbered from 0, block after block. A wave starts at block 0. The blocks are
/// those that the wave runs, so both sides of a divergent branch lie on one path. Any order is
/// right, and one in which each loop's blocks stand together places spills best.
///
/// | To say | Use | `Body::allocate` says it of |
/// |---|---|---|
/// | which lanes come back when | `MaskEffect`, `Edge::is_idle` | scalar logic, comparisons, `s_cbranch_execz` and `execnz` |
/// | that inactive lanes count too | `Operand::ignores_exec` | `v_readlane`, `v_readfirstlane`, `v_writelane`, matrix products, the sources of DPP and `v_permlane` |
/// | where a register may lie | `class`, `starts`, `highest`, `fixed` | each slot's class; gfx90a's 64-bit shift count |
/// | how two may lie | `Rule`, `is_early` | VOPD's banks, matrix products, gfx11's 64-bit multiply-add |
/// | that one is still busy | `held_for` | a load until its first use or wait; under XNACK, the sources of a run of loads; unless that costs a wave |
/// | what may go | `Kind::Copy`, `Kind::Constant` | plain moves |
/// | what a call destroys | `Instruction::clobbers` | each call's `Contract` |
pub trait Function {
    /// What the code is for.
    fn target(&self) -> Target;

    /// How many virtual registers there are. Each has the bank of its operands.
    fn register_count(&self) -> usize;

    /// The named registers that hold a value at the start, in the lanes that are then active.
    fn entry(&self) -> RegSet;

    /// How many blocks there are.
    fn block_count(&self) -> usize;

    /// The instructions of a block, of which there is at least one.
    fn instructions(&self, block: usize) -> Range<usize>;

    /// Where a wave may go after a block.
    fn successors(&self, block: usize) -> impl Iterator<Item = Edge>;

    /// Says what an instruction does, by filling in `into`, which is empty.
    fn describe(&self, instruction: usize, into: &mut Instruction);
}

/// A way from one block to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edge {
    /// The block that it leads to.
    pub to: usize,
    /// Whether it is taken only when no lane is active, as the branch of `s_cbranch_execz` is.
    pub is_idle: bool,
}

impl Edge {
    /// An edge that may be taken with any lanes active.
    pub const fn to(block: usize) -> Self {
        Self {
            to: block,
            is_idle: false,
        }
    }

    /// An edge that is taken only when no lane is active.
    pub const fn idle_to(block: usize) -> Self {
        Self {
            to: block,
            is_idle: true,
        }
    }
}

/// What the allocator may do with an instruction, besides choosing its registers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// Nothing.
    #[default]
    Other,
    /// It only copies its second operand to its first, and goes if they get the same register.
    Copy,
    /// It only sets its one operand, of one or two dwords, to these bits. It may go, and be done
    /// again where the value is needed.
    Constant(u64),
    /// It ends its block, and no code may follow it there. It writes no virtual register.
    Branch,
}

/// How the registers of two operands must lie to each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Rule {
    /// The first is a result, and has the register of the second, which is a source. Both are virtual.
    Tied,
    /// They do not overlap.
    Apart,
    /// They are the same registers, or do not overlap.
    SameOrApart,
    /// No number in one equals a number in the other, modulo `banks`, which is 2 or 4.
    OtherBank {
        /// How many banks there are.
        banks: u8,
        /// Whether they may also be the very same registers.
        may_be_same: bool,
    },
    /// They start in the same run of 256 registers.
    SamePage,
}

/// A rule between two operands of an instruction. It holds for any two of different banks, and is
/// not applied to two named ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relation {
    /// Their places among the [operands](Instruction::operands).
    pub operands: [u8; 2],
    /// What must hold.
    pub rule: Rule,
}

/// What one instruction does to registers.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Instruction {
    /// Its register operands, with those that it uses implicitly. Of the special registers, only
    /// `vcc` need be listed.
    pub operands: Vec<Operand>,
    /// The rules between them.
    pub relations: Vec<Relation>,
    /// What else may be done with it.
    pub kind: Kind,
    /// What it does to lane masks. One that writes `exec` writes no virtual vector register.
    pub masks: MaskEffect,
    /// The registers that a call leaves with any value, after reading its operands. No virtual
    /// register lives in one across it.
    pub clobbers: Option<Box<RegSet>>,
}

impl Instruction {
    /// An instruction with these operands, and nothing else to say.
    pub fn new(operands: impl IntoIterator<Item = Operand>) -> Self {
        Self {
            operands: Vec::from_iter(operands),
            ..Self::default()
        }
    }

    /// The same, of this kind.
    #[must_use]
    pub fn with_kind(self, kind: Kind) -> Self {
        Self { kind, ..self }
    }

    /// The same, with this effect on masks.
    #[must_use]
    pub fn with_masks(self, masks: MaskEffect) -> Self {
        Self { masks, ..self }
    }

    /// The same, with one more rule between two operands.
    #[must_use]
    pub fn with_relation(mut self, operands: [u8; 2], rule: Rule) -> Self {
        self.relations.push(Relation { operands, rule });
        self
    }

    /// The same, as a call that clobbers these registers.
    #[must_use]
    pub fn with_clobbers(mut self, clobbers: RegSet) -> Self {
        self.clobbers = Some(Box::new(clobbers));
        self
    }

    /// Becomes what `function` says of its instruction `index`.
    #[inline]
    pub(crate) fn read(&mut self, function: &impl Function, index: usize) {
        self.operands.clear();
        self.relations.clear();
        (self.kind, self.masks, self.clobbers) = Default::default();
        function.describe(index, self);
    }
}
