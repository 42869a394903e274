//! Code as the comparison sees it: instructions, each with what is waited for before it.

use std::collections::BTreeMap;
use std::fmt;

use amdgpu_analysis::Program;
use amdgpu_codec::Inst;
use amdgpu_operands::control::DependencyCounts;
use amdgpu_operands::{ModifierKind, Operation};
use amdgpu_targets::Generation;

/// An instruction that is no wait.
pub struct Line {
    pub inst: Inst,
    /// The counts of its own wait fields, and of the waits before it that can be a hazard's remedy.
    pub counts: BTreeMap<&'static str, i64>,
    /// Whether a wait for memory stands before it. Those are the `waits` area's matter.
    pub follows_wait: bool,
}

impl Line {
    pub fn is(&self, operation: Operation) -> bool {
        self.inst.opcode().operation() == Some(operation)
    }
}

pub struct Listing {
    pub lines: Vec<Line>,
    /// How many instructions it has, waits included.
    pub size: usize,
    pub has_loop: bool,
}

/// What one listing has and another lacks, at a line.
pub enum Remedy {
    Instruction(usize),
    Count(usize, &'static str),
}

impl Listing {
    /// `program` without what LLVM adds round the code: modes and a priority at the entry, and a
    /// message that gives up the VGPRs at the end.
    pub fn new(program: &Program) -> Self {
        let mut insts = Vec::from_iter(program.steps().iter().map(|step| *step.inst()));
        let is = |inst: &Inst, operation| inst.opcode().operation() == Some(operation);
        if let Some(message) = insts.iter().position(|it| is(it, Operation::SendMessage)) {
            insts.drain(message - usize::from(is(&insts[message - 1], Operation::Nop))..=message);
        }
        insts.retain(|inst| inst.opcode().mnemonic() != "s_setreg_imm32_b32");
        insts.drain(
            ..insts
                .iter()
                .take_while(|it| is(it, Operation::SetPriority))
                .count(),
        );

        let (mut lines, mut counts, mut follows_wait) = (Vec::new(), BTreeMap::new(), false);
        for &inst in &insts {
            for (name, count) in counts_of(&inst) {
                counts
                    .entry(name)
                    .and_modify(|least| *least = count.min(*least))
                    .or_insert(count);
            }
            if inst.opcode().mnemonic().starts_with("s_wait") {
                follows_wait |= !is(&inst, Operation::WaitAlu);
            } else {
                lines.push(Line {
                    inst,
                    counts: std::mem::take(&mut counts),
                    follows_wait: std::mem::take(&mut follows_wait),
                });
            }
        }
        let has_loop = insts
            .iter()
            .any(|inst| inst.branch_offset().is_some_and(|dwords| dwords < 0));
        Self {
            lines,
            size: insts.len(),
            has_loop,
        }
    }

    /// The remedies that it has beyond `original`.
    pub fn remedies(&self, original: &Self) -> Vec<Remedy> {
        let (mut originals, mut remedies) = (original.lines.iter().peekable(), Vec::new());
        let mut earlier = BTreeMap::new();
        for (at, line) in self.lines.iter().enumerate() {
            // A wait may stand on either side of what is inserted.
            earlier.extend(
                originals
                    .peek()
                    .into_iter()
                    .flat_map(|it| it.counts.clone()),
            );
            let is_more = |(name, count): &(&&str, &i64)| {
                earlier.get(*name).is_none_or(|least| least > count)
            };
            remedies.extend(
                line.counts
                    .iter()
                    .filter(is_more)
                    .map(|(name, _)| Remedy::Count(at, name)),
            );
            let is_same = |it: &&Line| {
                it.inst.opcode() == line.inst.opcode()
                    && (it.inst == line.inst || !it.is(Operation::Nop))
            };
            match originals.next_if(is_same) {
                Some(_) => earlier.clear(),
                None => remedies.push(Remedy::Instruction(at)),
            }
        }
        remedies
    }
}

fn counts_of(inst: &Inst) -> Vec<(&'static str, i64)> {
    let bits = u16::from_le_bytes([inst.bytes()[0], inst.bytes()[1]]);
    match inst.opcode().operation() {
        Some(Operation::WaitAlu) => {
            let counts = DependencyCounts::decode(bits, inst.target()).counts();
            counts.map(|(name, count)| (name, count.into())).collect()
        }
        Some(Operation::WaitStores) if inst.target().generation() == Generation::Gfx10 => {
            vec![("vscnt", bits.into())]
        }
        _ => {
            let fields = [
                ModifierKind::WaitVdst,
                ModifierKind::WaitVaVdst,
                ModifierKind::WaitVmVsrc,
            ]
            .into_iter();
            fields
                .filter_map(|kind| Some((kind.name(), inst.modifier(kind)?)))
                .collect()
        }
    }
}

impl fmt::Display for Listing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for line in &self.lines {
            line.counts
                .iter()
                .try_for_each(|(name, count)| write!(f, "{name}({count}) "))?;
            write!(
                f,
                "{}{}; ",
                if line.follows_wait { "(wait) " } else { "" },
                line.inst
            )?;
        }
        Ok(())
    }
}

impl fmt::Display for Remedy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Instruction(at) => write!(f, "line {at}"),
            Self::Count(at, name) => write!(f, "{name} before line {at}"),
        }
    }
}
