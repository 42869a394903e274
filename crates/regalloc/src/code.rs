//! A ready-made [`Function`].

use alloc::vec::Vec;
use core::ops::Range;

use amdgpu_regs::{Bank, RegSet, Target};

use crate::{Edge, Function, Instruction, Tuple};

/// A [`Function`] in plain lists, for code that has no form of its own.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Code {
    /// What it is for.
    pub target: Target,
    /// The named registers that hold a value at the start.
    pub entry: RegSet,
    /// Its virtual registers, whole and by number.
    pub registers: Vec<Tuple>,
    /// Its instructions.
    pub instructions: Vec<Instruction>,
    /// Its blocks.
    pub blocks: Vec<Block>,
}

/// A block of [`Code`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Block {
    /// Its instructions.
    pub instructions: Range<usize>,
    /// Where a wave may go next.
    pub successors: Vec<Edge>,
}

impl Code {
    /// Code with one block, which is still empty.
    pub fn new(target: Target) -> Self {
        Self {
            target,
            entry: RegSet::new(),
            registers: Vec::new(),
            instructions: Vec::new(),
            blocks: Vec::from([Block::default()]),
        }
    }

    /// A new virtual register.
    pub fn register(&mut self, bank: Bank, dwords: u16) -> Tuple {
        let tuple = Tuple::new(self.registers.len() as u32, bank, dwords);
        self.registers.push(tuple);
        tuple
    }

    /// Adds an instruction to the last block.
    pub fn push(&mut self, instruction: Instruction) {
        self.instructions.push(instruction);
        if let Some(block) = self.blocks.last_mut() {
            block.instructions.end = self.instructions.len();
        }
    }

    /// Starts a block, to which nothing leads yet, and gives its number.
    pub fn block(&mut self) -> usize {
        self.blocks.push(Block {
            instructions: self.instructions.len()..self.instructions.len(),
            successors: Vec::new(),
        });
        self.blocks.len() - 1
    }
}

impl Function for Code {
    fn target(&self) -> Target {
        self.target
    }

    fn register_count(&self) -> usize {
        self.registers.len()
    }

    fn entry(&self) -> RegSet {
        self.entry
    }

    fn block_count(&self) -> usize {
        self.blocks.len()
    }

    fn instructions(&self, block: usize) -> Range<usize> {
        let block = self.blocks.get(block);
        block.map_or(0..0, |block| block.instructions.clone())
    }

    fn successors(&self, block: usize) -> impl Iterator<Item = Edge> {
        let block = self.blocks.get(block).into_iter();
        block.flat_map(|block| block.successors.iter().copied())
    }

    fn describe(&self, instruction: usize, into: &mut Instruction) {
        if let Some(it) = self.instructions.get(instruction) {
            into.operands.extend(&it.operands);
            into.relations.extend(&it.relations);
            (into.kind, into.masks, into.clobbers) = (it.kind, it.masks, it.clobbers.clone());
        }
    }
}
