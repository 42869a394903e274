//! The sections that a file writes to.

use std::mem::take;

use amdgpu_object::write::SectionKind;
use foldhash::HashMap;

use super::fault::{Outcome, over_limit};
use super::limits;
use super::pieces::{Content, Extent, Location, Piece, Position};

/// Where a section is loaded, and whether it takes room in the file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Nature {
    pub kind: SectionKind,
    /// It holds only zeros, which are not stored.
    pub is_zeroed: bool,
}

impl Nature {
    pub const fn stored(kind: SectionKind) -> Self {
        Self {
            kind,
            is_zeroed: false,
        }
    }
}

/// A section, or until the end of the file one of its subsections.
pub(super) struct Section {
    pub name: String,
    pub nature: Nature,
    /// The section that it is a subsection of, and its number there.
    pub within: Option<(usize, u32)>,
    /// In order. While the file is read, the last holds bytes and takes what is appended.
    pub pieces: Vec<usize>,
    /// The bytes of its pieces. It is empty when only checking.
    pub bytes: Vec<u8>,
    pub size_bytes: u64,
    pub align_bytes: u64,
    /// A label stands at the start of the last piece.
    is_marked: bool,
}

impl Section {
    /// Debug information is passed over.
    pub fn is_debug(&self) -> bool {
        self.nature.kind == SectionKind::Unloaded && self.name.starts_with(".debug")
    }
}

pub(super) struct Sections {
    pub all: Vec<Section>,
    pub pieces: Vec<Piece>,
    /// By name and by what else tells sections apart: their group and their unique number.
    numbers: HashMap<(String, String), usize>,
    subsections: HashMap<(usize, u32), usize>,
    current: usize,
    previous: Option<usize>,
    stack: Vec<(usize, Option<usize>)>,
    keeps_bytes: bool,
    /// How much data, fills and alignment have added.
    data_bytes: u64,
    pub name_bytes: usize,
    pub has_stretches: bool,
}

impl Sections {
    /// A file starts in `.text`.
    pub fn new(keeps_bytes: bool) -> Self {
        let mut sections = Self {
            all: Vec::new(),
            pieces: Vec::new(),
            numbers: HashMap::default(),
            subsections: HashMap::default(),
            current: 0,
            previous: None,
            stack: Vec::new(),
            keeps_bytes,
            data_bytes: 0,
            name_bytes: 0,
            has_stretches: false,
        };
        sections.named(".text", String::new(), Nature::stored(SectionKind::Code));
        sections.all[0].align_bytes = 4;
        sections
    }

    /// The number of a section. Its nature is what it was when it was first named.
    pub fn named(&mut self, name: &str, group: String, nature: Nature) -> usize {
        let group_bytes = group.len();
        let number = *(self.numbers.entry((name.to_owned(), group))).or_insert(self.all.len());
        if number == self.all.len() {
            self.name_bytes += group_bytes;
            self.add(name.to_owned(), nature, None);
        }
        number
    }

    fn add(&mut self, name: String, nature: Nature, within: Option<(usize, u32)>) {
        self.name_bytes += name.len();
        self.all.push(Section {
            name,
            nature,
            within,
            pieces: Vec::new(),
            bytes: Vec::new(),
            size_bytes: 0,
            align_bytes: 1,
            is_marked: false,
        });
        self.begin_piece(self.all.len() - 1);
    }

    /// The section that is being written to, whichever its subsection.
    pub fn current_number(&self) -> usize {
        (self.all[self.current].within).map_or(self.current, |(section, _)| section)
    }

    pub fn switch(&mut self, section: usize, subsection: u32) {
        let (key, mut number) = ((section, subsection), section);
        if subsection != 0 {
            number = *self.subsections.entry(key).or_insert(self.all.len());
        }
        if number == self.all.len() {
            let whole = &self.all[section];
            self.add(whole.name.clone(), whole.nature, Some(key));
        }
        (self.current, self.previous) = (number, Some(self.current));
    }

    pub fn switch_back(&mut self) -> Option<()> {
        (self.current, self.previous) = (self.previous?, Some(self.current));
        Some(())
    }

    pub fn push(&mut self) {
        self.stack.push((self.current, self.previous));
    }

    pub fn pop(&mut self) -> Option<()> {
        (self.current, self.previous) = self.stack.pop()?;
        Some(())
    }

    #[inline]
    pub fn current(&mut self) -> &mut Section {
        &mut self.all[self.current]
    }

    fn last_piece(&self, section: usize) -> usize {
        *(self.all[section].pieces.last()).expect("a section starts with a piece")
    }

    fn end_piece(&mut self, section: usize) {
        let last = self.last_piece(section);
        self.pieces[last].size_bytes = self.all[section].size_bytes - self.pieces[last].start;
    }

    fn begin_piece(&mut self, number: usize) {
        let section = &mut self.all[number];
        section.pieces.push(self.pieces.len());
        section.is_marked = false;
        self.pieces.push(Piece {
            section: number,
            start: section.size_bytes,
            size_bytes: 0,
            stored_at: section.bytes.len(),
            content: Content::Bytes,
        });
    }

    fn cut(&mut self) {
        self.end_piece(self.current);
        self.begin_piece(self.current);
    }

    /// Where the next byte that is appended goes.
    #[inline]
    pub fn here(&self) -> Location {
        let piece = self.last_piece(self.current);
        Location {
            piece,
            offset: self.all[self.current].size_bytes - self.pieces[piece].start,
        }
    }

    /// The place for a label: after all that has been written, and before whatever comes to be
    /// inserted for what follows.
    pub fn mark(&mut self) -> Location {
        if self.here().offset != 0 {
            self.cut();
        }
        self.current().is_marked = true;
        self.here()
    }

    /// Starts a piece that nothing else refers to.
    pub fn open_piece(&mut self) -> Location {
        if self.here().offset != 0 || self.current().is_marked {
            self.cut();
        }
        self.here()
    }

    /// The bytes that have been appended since, unless something has started another piece.
    pub fn bytes_since(&self, opened: Location) -> Option<&[u8]> {
        let stored = self.all[self.current]
            .bytes
            .get(self.pieces[opened.piece].stored_at..);
        stored.filter(|_| self.here().piece == opened.piece)
    }

    /// Says what the last piece holds, and ends it.
    pub fn close_piece(&mut self, content: Content) {
        self.has_stretches |= matches!(content, Content::Stretch(_));
        let piece = self.here().piece;
        self.pieces[piece].content = content;
        self.cut();
    }

    /// Adds a piece of its own, with the bytes that it has so far.
    pub fn add_piece(&mut self, content: Content, stored: &[u8], size_bytes: u64) -> Location {
        let location = self.open_piece();
        self.append(stored);
        self.current().size_bytes += size_bytes - stored.len() as u64;
        self.close_piece(content);
        location
    }

    #[inline]
    pub fn position(&self, location: Location) -> Position {
        let piece = &self.pieces[location.piece];
        Position {
            section: piece.section,
            offset: piece.start.wrapping_add(location.offset),
        }
    }

    #[inline]
    pub fn append(&mut self, bytes: &[u8]) {
        let section = &mut self.all[self.current];
        section.size_bytes += bytes.len() as u64;
        if self.keeps_bytes && !section.nature.is_zeroed {
            section.bytes.extend_from_slice(bytes);
        }
    }

    /// Appends `pattern` over and over. The caller has held the size to the limit.
    pub fn repeat(&mut self, pattern: &[u8], count: u64) {
        let section = &mut self.all[self.current];
        section.size_bytes += pattern.len() as u64 * count;
        if self.keeps_bytes && !section.nature.is_zeroed {
            match count {
                1 => section.bytes.extend_from_slice(pattern),
                _ => section.bytes.extend(pattern.repeat(count as usize)),
            }
        }
    }

    pub fn has_leb128(&self) -> bool {
        self.pieces.iter().any(|piece| {
            matches!(&piece.content, Content::Stretch(it) if matches!(it.extent, Extent::Leb128 { .. }))
        })
    }

    /// Counts `after` bytes of data or padding against the limits, in place of `before`.
    pub fn grow(&mut self, section: usize, before: u64, after: u64) -> Outcome<u64> {
        let (section, more) = (&self.all[section], after.saturating_sub(before));
        let (used, limit, shown) = match section.nature.is_zeroed {
            true => (section.size_bytes, limits::ZEROED_BYTES, "2 GiB of zeros"),
            false => (
                self.data_bytes,
                limits::OUTPUT_BYTES,
                "256 MiB of data and padding",
            ),
        };
        if more > 0 && used.saturating_add(more) > limit {
            let message = format!("{more} more bytes would pass the limit of {shown}");
            return Err(over_limit(0..0, message));
        }
        if !section.nature.is_zeroed {
            self.data_bytes = self.data_bytes.saturating_sub(before) + after;
        }
        Ok(after)
    }

    /// Writes over bytes that were appended, if they were kept.
    pub fn patch(&mut self, location: Location, bytes: &[u8]) {
        let piece = &self.pieces[location.piece];
        let start = piece.stored_at + location.offset as usize;
        if let Some(old) = (self.all[piece.section].bytes).get_mut(start..start + bytes.len()) {
            old.copy_from_slice(bytes);
        }
    }

    /// Ends the file: each subsection's pieces go after those of its section, in order of number.
    pub fn close(&mut self) {
        (0..self.all.len()).for_each(|section| self.end_piece(section));
        let mut subsections = Vec::from_iter(take(&mut self.subsections));
        subsections.sort_unstable();
        for ((number, _), part) in subsections {
            let [whole, part] = (self.all.get_disjoint_mut([number, part]))
                .expect("a subsection is not its own section");
            for &piece in &part.pieces {
                let piece = &mut self.pieces[piece];
                piece.section = number;
                piece.start += whole.size_bytes;
                piece.stored_at += whole.bytes.len();
            }
            whole.pieces.append(&mut part.pieces);
            whole.bytes.append(&mut part.bytes);
            whole.size_bytes += take(&mut part.size_bytes);
            whole.align_bytes = whole.align_bytes.max(part.align_bytes);
        }
    }
}
