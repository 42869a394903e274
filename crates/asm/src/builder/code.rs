//! A kernel's instructions and labels, as they are added to its body.

use std::sync::atomic::{AtomicU32, Ordering};

use amdgpu_body::{Body, Entry, Item, Line, Op, Origin, Reference};
use amdgpu_operands::Flow;
use amdgpu_regs::Bank;
use amdgpu_targets::Target;

use super::argument::Label;
use super::error::BuildError;
use super::virtuals::VirtualReg;

/// The origin of the lines that the builder adds before the caller's. Those count from 1.
pub(super) const ENTRY: Origin = Origin(0);

/// A number that no other label or tuple has.
fn stamp() -> u32 {
    static STAMPS: AtomicU32 = AtomicU32::new(0);
    STAMPS.fetch_add(1, Ordering::Relaxed)
}

#[derive(Clone, Copy, Debug)]
struct LabelState {
    label: Label,
    /// How many instructions stand before it, once it is bound.
    bound_after: Option<u32>,
    is_target: bool,
}

#[derive(Clone, Debug)]
pub(super) struct Code {
    pub body: Body,
    /// That of each virtual tuple, by its index.
    pub stamps: Vec<u32>,
    /// By index. Those of the builder's own have none.
    labels: Vec<Option<LabelState>>,
    instruction_count: u32,
    last_flow: Flow,
}

impl Code {
    pub fn new(target: Target) -> Self {
        let mut body = Body::new(target);
        body.lines_mut().reserve(32);
        Self {
            body,
            stamps: Vec::new(),
            labels: Vec::new(),
            instruction_count: 0,
            last_flow: Flow::Next,
        }
    }

    pub fn label(&mut self) -> Label {
        let label = Label {
            stamp: stamp(),
            place: self.body.label(),
        };
        self.labels.resize(label.place.index(), None);
        self.labels.push(Some(LabelState {
            label,
            bound_after: None,
            is_target: false,
        }));
        label
    }

    pub fn new_virtual(&mut self, bank: Bank, dwords: u32) -> Result<VirtualReg, BuildError> {
        let (part, stamp) = (self.body.new_virtual(bank, dwords)?, stamp());
        self.stamps.resize(part.index() + 1, stamp);
        Ok(VirtualReg {
            stamp,
            part,
            lacks: None,
        })
    }

    fn state(&mut self, label: Label) -> Result<&mut LabelState, BuildError> {
        let state = self
            .labels
            .get_mut(label.place.index())
            .and_then(Option::as_mut);
        (state.filter(|state| state.label == label)).ok_or(BuildError::ForeignLabel { label })
    }

    pub fn bind(&mut self, label: Label) -> Result<(), BuildError> {
        let count = self.instruction_count;
        match &mut self.state(label)?.bound_after {
            Some(_) => return Err(BuildError::BoundTwice { label }),
            place => *place = Some(count),
        }
        self.body.push_from(label.place, Origin(count + 1));
        Ok(())
    }

    /// Adds an instruction, and gives it back as it stands.
    pub fn push(&mut self, mut op: Op, goes_to: Option<Label>) -> Result<&Line, BuildError> {
        let instruction = || op.inst.opcode().mnemonic().to_owned();
        match (op.inst.branch_offset(), goes_to) {
            (Some(_), None) => {
                return Err(BuildError::NeedsLabel {
                    instruction: instruction(),
                });
            }
            (None, Some(_)) => {
                return Err(BuildError::TakesNoLabel {
                    instruction: instruction(),
                });
            }
            (_, Some(label)) => {
                self.state(label)?.is_target = true;
                op.reference = Some(Reference::Branch(label.place.into()));
            }
            (None, None) => {}
        }
        self.instruction_count += 1;
        self.last_flow = op.inst.opcode().flow();
        self.body.push_from(op, Origin(self.instruction_count));
        Ok(&self.body.lines()[self.body.lines().len() - 1])
    }

    /// Adds lines with no branch that count as one instruction.
    pub fn push_group(&mut self, items: impl IntoIterator<Item = Item>) {
        self.instruction_count += 1;
        for item in items {
            if let Item::Op(op) = &item {
                self.last_flow = op.inst.opcode().flow();
            }
            self.body.push_from(item, Origin(self.instruction_count));
        }
    }

    /// Checks that every path through the code ends.
    pub fn check(&self) -> Result<(), BuildError> {
        if matches!(
            self.last_flow,
            Flow::Next | Flow::ConditionalBranch | Flow::Call
        ) {
            return Err(BuildError::NoEnd);
        }
        let leads_nowhere = |state: &&LabelState| {
            state.is_target
                && state
                    .bound_after
                    .is_none_or(|it| it == self.instruction_count)
        };
        if let Some(&LabelState { label, .. }) = self.labels.iter().flatten().find(leads_nowhere) {
            return Err(BuildError::Unbound { label });
        }
        Ok(())
    }
}

/// Puts `items` before the line with this index, as lines of the builder's own.
pub(super) fn insert(
    body: &mut Body,
    index: usize,
    items: impl IntoIterator<Item = impl Into<Item>>,
) {
    let lines = items.into_iter().map(|item| Line::new(item, ENTRY));
    body.lines_mut().splice(index..index, lines);
}

/// Gives `body` its one entry, which starts with `opening`.
pub(super) fn open(body: &mut Body, opening: impl IntoIterator<Item = Op>) -> amdgpu_body::Label {
    let start = body.label();
    insert(
        body,
        0,
        [Item::from(start)]
            .into_iter()
            .chain(opening.into_iter().map(Item::from)),
    );
    body.add_entry(Entry::new(start));
    start
}
