//! The list of lines, and the ways to edit it.

use alloc::vec::Vec;
use core::mem;

use amdgpu_abi::KernelDescriptor;
use amdgpu_regs::Bank;
use amdgpu_targets::Target;

use crate::error::BodyError;
use crate::line::{Item, Line, Origin};
use crate::reference::Label;
use crate::virtuals::Virtual;

/// A place where a wave or a call can start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Entry {
    /// Its first instruction.
    pub start: Label,
    /// Where its code ends. `None` if it runs up to the next entry.
    pub end: Option<Label>,
    /// The descriptor, if it is a kernel whose descriptor is known.
    pub descriptor: Option<KernelDescriptor>,
    /// Whether it is called, and so must reckon with whatever its caller has done.
    pub is_function: bool,
}

impl Entry {
    /// Code that starts at `start`, and of whose entry state nothing is known.
    pub const fn new(start: Label) -> Self {
        Self {
            start,
            end: None,
            descriptor: None,
            is_function: false,
        }
    }

    /// The same, ending at `end`.
    #[must_use]
    pub const fn with_end(self, end: Label) -> Self {
        Self {
            end: Some(end),
            ..self
        }
    }

    /// The same, as a kernel with this descriptor.
    #[must_use]
    pub const fn with_descriptor(self, descriptor: KernelDescriptor) -> Self {
        Self {
            descriptor: Some(descriptor),
            ..self
        }
    }
}

/// A distance that something unseen depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Pin {
    pub from: Label,
    pub to: Label,
    pub bytes: u64,
}

/// Instructions, labels and data in order: one kernel, or a whole section of code.
///
/// Any edit is allowed. What must hold, such as that each label stands once, is checked by
/// [`lay_out`](Self::lay_out).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Body {
    pub(crate) target: Target,
    pub(crate) lines: Vec<Line>,
    pub(crate) label_count: u32,
    pub(crate) entries: Vec<Entry>,
    pub(crate) pins: Vec<Pin>,
    pub(crate) virtuals: Vec<Virtual>,
}

impl Body {
    /// An empty body.
    pub const fn new(target: Target) -> Self {
        Self {
            target,
            lines: Vec::new(),
            label_count: 0,
            entries: Vec::new(),
            pins: Vec::new(),
            virtuals: Vec::new(),
        }
    }

    /// What it is for. A kernel's descriptor may give that kernel another wave size.
    pub const fn target(&self) -> Target {
        self.target
    }

    /// Its lines.
    pub fn lines(&self) -> &[Line] {
        &self.lines
    }

    /// Its lines, to insert, replace and remove as in any list. For many edits at once,
    /// [`rewrite`](Self::rewrite) and [`insert_all`](Self::insert_all) take a single pass.
    pub fn lines_mut(&mut self) -> &mut Vec<Line> {
        &mut self.lines
    }

    /// Adds a line at the end, with its index as its origin.
    #[inline]
    pub fn push(&mut self, item: impl Into<Item>) {
        self.push_from(item, Origin(self.lines.len() as u32));
    }

    /// Adds a line at the end.
    #[inline]
    pub fn push_from(&mut self, item: impl Into<Item>, origin: Origin) {
        self.lines.push(Line::new(item, origin));
    }

    /// Hands each line and its index to `edit`, which adds what is to take its place to the new list.
    pub fn rewrite(&mut self, mut edit: impl FnMut(usize, Line, &mut Vec<Line>)) {
        let room = Vec::with_capacity(self.lines.len() + self.lines.len() / 4);
        for (index, line) in mem::replace(&mut self.lines, room).into_iter().enumerate() {
            edit(index, line, &mut self.lines);
        }
    }

    /// Puts each line before the one that has its index now, or at the end if none has. Those with
    /// one index keep their order.
    pub fn insert_all(&mut self, mut lines: Vec<(usize, Line)>) {
        lines.sort_by_key(|&(index, _)| index);
        let mut new = lines.into_iter().peekable();
        self.rewrite(|index, line, lines| {
            while let Some((_, line)) = new.next_if(|&(before, _)| before == index) {
                lines.push(line);
            }
            lines.push(line);
        });
        self.lines.extend(new.map(|(_, line)| line));
    }

    /// A new label. It may be referred to before a line gives it a position.
    pub fn label(&mut self) -> Label {
        self.label_count += 1;
        Label(self.label_count - 1)
    }

    /// How many labels it has made.
    pub const fn label_count(&self) -> usize {
        self.label_count as usize
    }

    /// Its kernels and functions. The analyses start from these.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// The same, to change.
    pub fn entries_mut(&mut self) -> &mut [Entry] {
        &mut self.entries
    }

    /// Adds a kernel or function.
    pub fn add_entry(&mut self, entry: Entry) {
        self.entries.push(entry);
    }

    /// Has the layout refuse the code unless `to` lies exactly `bytes` after `from`. That guards
    /// what depends on a distance in a way that no [`Reference`](crate::Reference) can say.
    pub fn pin(&mut self, from: Label, to: Label, bytes: u64) {
        self.pins.push(Pin { from, to, bytes });
    }

    /// The distances that are pinned: from, to, and the bytes between.
    pub fn pins(&self) -> impl ExactSizeIterator<Item = (Label, Label, u64)> {
        self.pins.iter().map(|pin| (pin.from, pin.to, pin.bytes))
    }

    /// A new virtual tuple. It may be longer than any operand, up to 255 dwords.
    ///
    /// # Errors
    ///
    /// It is empty or too long, or the processor has no such bank.
    pub fn new_virtual(&mut self, bank: Bank, dwords: u32) -> Result<Virtual, BodyError> {
        let most = bank.register_count(self.target).min(u8::MAX.into());
        if !matches!(bank, Bank::Sgpr | Bank::Vgpr | Bank::Agpr) || !(1..=most).contains(&dwords) {
            return Err(BodyError::NoSuchTuple {
                bank,
                dwords,
                processor: self.target.processor(),
            });
        }
        let tuple = Virtual::whole(self.virtuals.len() as u32, bank, dwords as u8);
        self.virtuals.push(tuple);
        Ok(tuple)
    }

    /// Each virtual tuple that it has made, whole and by its [index](Virtual::index).
    pub fn virtuals(&self) -> &[Virtual] {
        &self.virtuals
    }
}
