//! Inserting the waits and hazard remedies that code lacks.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use amdgpu_analysis::{Change, Edit, Program};
use amdgpu_codec::Inst;

use crate::body::Body;
use crate::error::BodyError;
use crate::layout::Layout;
use crate::line::{Item, Line, Origin};

/// A remedy can be another hazard's trigger, but not for long.
const MOST_ROUNDS: u32 = 16;

/// An edit that was made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Mend {
    /// What was done, and why. Its address is one of a layout that no longer holds.
    pub edit: Edit,
    /// The instruction at which it was done, unless that is written as data.
    pub at: Option<Inst>,
    /// Where the instruction came from.
    pub origin: Origin,
    /// The index of the [entry](Body::entries) whose code needed it.
    pub entry: usize,
}

impl Body {
    /// Inserts every wait and hazard remedy that the code of its [entries](Self::entries) lacks.
    /// Gives the layout that results, and what was done.
    ///
    /// # Errors
    ///
    /// As for [`lay_out`](Self::lay_out), or an instruction that must change is written as data.
    pub fn mend(&mut self) -> Result<(Layout, Vec<Mend>), BodyError> {
        self.mend_with(|_, program| program.edits())
    }

    /// Makes the edits that `ask` gives for each entry's index and program, and asks again until it
    /// gives none.
    ///
    /// # Errors
    ///
    /// As for [`mend`](Self::mend), or `ask` never stops.
    pub fn mend_with(
        &mut self,
        mut ask: impl FnMut(usize, Program) -> Vec<Edit>,
    ) -> Result<(Layout, Vec<Mend>), BodyError> {
        let (mut mends, mut unsettled) = (Vec::new(), Vec::from_iter(0..self.entries.len()));
        let mut rounds = 0;
        loop {
            let layout = self.lay_out()?;
            let (mut edits, mut changed) = (Vec::new(), Vec::new());
            // Kernels that share a function would each mend it. The first does; the rest ask again.
            let mut owners = BTreeMap::new();
            let is_shared = unsettled.len() > 1;
            for entry in unsettled {
                let asked = ask(entry, layout.program(&self.entries[entry])?);
                changed.extend((!asked.is_empty()).then_some(entry));
                for edit in asked {
                    if !is_shared || *owners.entry(edit.address()).or_insert(entry) == entry {
                        let line = self.line_of(&edit, &layout)?;
                        let origin = self.lines[line].origin;
                        edits.push((line, edit.change()));
                        mends.push(Mend {
                            edit,
                            at: self.lines[line].op().map(|op| op.inst),
                            origin,
                            entry,
                        });
                    }
                }
            }
            let Some(&(first, _)) = edits.first() else {
                return Ok((layout, mends));
            };
            if rounds == MOST_ROUNDS {
                let origin = self.lines[first].origin;
                return Err(BodyError::Unmendable { rounds, origin });
            }
            self.apply(edits);
            (unsettled, rounds) = (changed, rounds + 1);
        }
    }

    /// The line at which `edit` is made. Data can be inserted before, but not cut or changed.
    fn line_of(&self, edit: &Edit, layout: &Layout) -> Result<usize, BodyError> {
        let line = layout.line_at(edit.address());
        let origin = line.map_or(Origin::default(), |line| self.lines[line].origin);
        let can_be_made = |&line: &usize| {
            layout.offset_of_line(line) == Some(edit.address())
                && (self.lines[line].op().is_some()
                    || matches!(edit.change(), Change::InsertBefore(_)))
        };
        line.filter(can_be_made).ok_or(BodyError::InData { origin })
    }

    fn apply(&mut self, mut edits: Vec<(usize, Change)>) {
        edits.sort_by_key(|&(line, _)| line);
        let mut groups = edits.chunk_by(|a, b| a.0 == b.0).peekable();
        self.rewrite(|index, mut line, lines| {
            let Some(group) = groups.next_if(|group| group[0].0 == index) else {
                return lines.push(line);
            };
            let (origin, mut stays) = (line.origin, true);
            for &(_, change) in group {
                match (change, &mut line.item) {
                    (Change::InsertBefore(inst), _) => lines.push(Line::new(inst, origin)),
                    (Change::Replace(inst), Item::Op(op)) => op.inst = inst,
                    (Change::Remove, _) => stays = false,
                    _ => {}
                }
            }
            lines.extend(stays.then_some(line));
            for &(_, change) in group {
                if let Change::InsertAfter(inst) = change {
                    lines.push(Line::new(inst, origin));
                }
            }
        });
    }
}
