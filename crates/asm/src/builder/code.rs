//! A kernel's instructions and labels, and their layout as bytes.

use std::sync::atomic::{AtomicU32, Ordering};

use amdgpu_analysis::Program;
use amdgpu_codec::Inst;
use amdgpu_operands::{Flow, instruction};
use amdgpu_targets::Target;

use super::argument::Label;
use super::error::BuildError;
use super::frame::encode;

/// gfx101x takes a branch with this offset to the wrong place.
const FAULTY_OFFSET: i64 = 0x3f;

#[derive(Clone, Copy, Debug)]
struct Line {
    inst: Inst,
    goes_to: Option<Label>,
}

#[derive(Clone, Debug)]
pub(super) struct Code {
    lines: Vec<Line>,
    /// The line that each label stands before.
    labels: Vec<Option<usize>>,
    stamps: Vec<u32>,
}

impl Code {
    pub fn new() -> Self {
        Self {
            lines: Vec::with_capacity(32),
            labels: Vec::new(),
            stamps: Vec::new(),
        }
    }

    pub fn label(&mut self) -> Label {
        static LABELS: AtomicU32 = AtomicU32::new(0);
        let label = Label {
            stamp: LABELS.fetch_add(1, Ordering::Relaxed),
            index: self.labels.len() as u32,
        };
        self.labels.push(None);
        self.stamps.push(label.stamp);
        label
    }

    fn place(&mut self, label: Label) -> Result<&mut Option<usize>, BuildError> {
        let is_own = self.stamps.get(label.index as usize) == Some(&label.stamp);
        let place = self.labels.get_mut(label.index as usize);
        place
            .filter(|_| is_own)
            .ok_or(BuildError::ForeignLabel { label })
    }

    pub fn bind(&mut self, label: Label) -> Result<(), BuildError> {
        let next = self.lines.len();
        match self.place(label)? {
            Some(_) => return Err(BuildError::BoundTwice { label }),
            place => *place = Some(next),
        }
        Ok(())
    }

    pub fn push(&mut self, inst: Inst, goes_to: Option<Label>) -> Result<(), BuildError> {
        let instruction = || inst.opcode().mnemonic().to_owned();
        match (inst.branch_target(0), goes_to) {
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
            (_, Some(label)) => _ = self.place(label)?,
            (None, None) => {}
        }
        self.lines.push(Line { inst, goes_to });
        Ok(())
    }

    /// The bytes, with each branch resolved, and with the waits that they need if `insert_waits`.
    pub fn finish(mut self, target: Target, insert_waits: bool) -> Result<Vec<u8>, BuildError> {
        let last = self.lines.last().map(|line| line.inst.opcode().flow());
        if matches!(
            last,
            None | Some(Flow::Next | Flow::ConditionalBranch | Flow::Call)
        ) {
            return Err(BuildError::NoEnd);
        }
        if insert_waits {
            let (addresses, bytes) = (self.addresses(), self.bytes()?);
            let program = Program::new(amdgpu_analysis::Code::new(&bytes, 0), target)?;
            let insertions = program.insertions().into_iter().map(|insertion| {
                let line = addresses.partition_point(|&start| start < insertion.address());
                (line, *insertion.inst())
            });
            self.insert(&insertions.collect::<Vec<_>>(), false);
        }
        if target.processor().is_gfx10_before_1030() {
            let nop = encode(instruction!(s_nop), &[0.into()], &[], target)?;
            // Moving one branch off the faulty offset can move another onto it.
            while let after @ [_, ..] = &self.after_faulty_branches(nop)?[..] {
                self.insert(after, true);
            }
        }
        self.bytes()
    }

    /// Where each line starts, and then the end.
    fn addresses(&self) -> Vec<u64> {
        let ends = self.lines.iter().scan(0, |address, line| {
            *address += line.inst.size_bytes() as u64;
            Some(*address)
        });
        [0].into_iter().chain(ends).collect()
    }

    /// The distance in dwords from the end of a line to `label`.
    fn distance(&self, addresses: &[u64], from: usize, label: Label) -> Result<i64, BuildError> {
        let to = self.labels[label.index as usize].filter(|&to| to < self.lines.len());
        let to = to.ok_or(BuildError::Unbound { label })?;
        Ok((addresses[to] as i64 - addresses[from + 1] as i64) / 4)
    }

    fn bytes(&self) -> Result<Vec<u8>, BuildError> {
        let addresses = self.addresses();
        let mut bytes = Vec::with_capacity(addresses[self.lines.len()] as usize);
        for (index, line) in self.lines.iter().enumerate() {
            let Some(label) = line.goes_to else {
                bytes.extend_from_slice(line.inst.bytes());
                continue;
            };
            let dwords = self.distance(&addresses, index, label)?;
            let branch = (dwords.try_into().ok()).and_then(|it| line.inst.with_branch_offset(it));
            let branch = branch.ok_or(BuildError::BranchOutOfRange { label, dwords })?;
            bytes.extend_from_slice(branch.bytes());
        }
        Ok(bytes)
    }

    fn after_faulty_branches(&self, nop: Inst) -> Result<Vec<(usize, Inst)>, BuildError> {
        let (addresses, mut nops) = (self.addresses(), Vec::new());
        for (index, line) in self.lines.iter().enumerate() {
            if let Some(label) = line.goes_to
                && self.distance(&addresses, index, label)? == FAULTY_OFFSET
            {
                nops.push((index + 1, nop));
            }
        }
        Ok(nops)
    }

    /// Puts each instruction before the line with its index, and before or after that line's labels.
    fn insert(&mut self, insertions: &[(usize, Inst)], before_labels: bool) {
        for place in self.labels.iter_mut().flatten() {
            *place +=
                insertions.partition_point(|&(line, _)| line < *place + usize::from(before_labels));
        }
        let mut lines = Vec::with_capacity(self.lines.len() + insertions.len());
        let mut copied = 0;
        for &(line, inst) in insertions {
            lines.extend_from_slice(&self.lines[copied..line]);
            lines.push(Line {
                inst,
                goes_to: None,
            });
            copied = line;
        }
        lines.extend_from_slice(&self.lines[copied..]);
        self.lines = lines;
    }
}
