//! A kernel's instructions and labels, as they are added to its body.

use std::sync::atomic::{AtomicU32, Ordering};

use amdgpu_body::{Body, Inst, Item, Line, Op, Origin, Reference};
use amdgpu_operands::Flow;
use amdgpu_targets::Target;

use super::argument::Label;
use super::error::BuildError;

/// The origin of the lines that the builder adds before the caller's. Those count from 1.
const ENTRY: Origin = Origin(0);

#[derive(Clone, Copy, Debug)]
struct LabelState {
    label: Label,
    /// How many instructions stand before it, once it is bound.
    bound_after: Option<u32>,
    is_target: bool,
}

#[derive(Clone, Debug)]
pub(super) struct Code {
    body: Body,
    labels: Vec<LabelState>,
    instruction_count: u32,
    last_flow: Flow,
}

impl Code {
    pub fn new(target: Target) -> Self {
        let mut body = Body::new(target);
        body.lines_mut().reserve(32);
        Self {
            body,
            labels: Vec::new(),
            instruction_count: 0,
            last_flow: Flow::Next,
        }
    }

    pub fn label(&mut self) -> Label {
        static LABELS: AtomicU32 = AtomicU32::new(0);
        let label = Label {
            stamp: LABELS.fetch_add(1, Ordering::Relaxed),
            place: self.body.label(),
        };
        self.labels.push(LabelState {
            label,
            bound_after: None,
            is_target: false,
        });
        label
    }

    fn state(&mut self, label: Label) -> Result<&mut LabelState, BuildError> {
        let state = self.labels.get_mut(label.place.index());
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

    pub fn may_use_flat_scratch(&self) -> bool {
        self.body.may_use_flat_scratch()
    }

    /// The body with `opening` before the caller's code, and the label at which it starts.
    pub fn finish(mut self, opening: Vec<Inst>) -> Result<(Body, amdgpu_body::Label), BuildError> {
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
        if let Some(&LabelState { label, .. }) = self.labels.iter().find(leads_nowhere) {
            return Err(BuildError::Unbound { label });
        }
        let start = self.body.label();
        let items = [Item::from(start)].into_iter();
        let lines = items.chain(opening.into_iter().map(Item::from));
        (self.body.lines_mut()).splice(..0, lines.map(|item| Line::new(item, ENTRY)));
        Ok((self.body, start))
    }
}
