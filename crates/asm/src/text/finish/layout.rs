//! Giving each piece its final start and bytes.

use std::mem::{replace, take};

use super::Finish;
use crate::text::fault::{Fault, Rule};
use crate::text::options::Goal;
use crate::text::pieces::{Content, Extent, Position, leb128};
use crate::text::unit::Unit;

/// A stretch that depends on later labels moves them in turn. Sound files settle in two or three.
pub(super) const MOST_ROUNDS: usize = 16;

impl Finish<'_> {
    pub(super) fn lay_out(&mut self) {
        if self.unit.sections.has_stretches {
            self.settle_stretches();
        }
        self.find_owners();
        if self.goal == Goal::Assemble && !self.has_errors() {
            if self.unit.sections.has_stretches {
                (0..self.unit.sections.all.len()).for_each(|it| self.unit.store_stretches(it));
            }
            self.change_code();
        }
        for (distance, used) in take(&mut self.unit.awaited.distances) {
            if let Some(found) = self.final_number(&distance).filter(|&it| it != used) {
                let message = format!(
                    "this needs a distance between labels at once, and it was {used}; what lies \
                     between them changes size later, and makes it {found}"
                );
                self.report(&distance, Fault::new(Rule::Expression, 0..0, message));
            }
        }
    }

    fn settle_stretches(&mut self) {
        let sections = 0..self.unit.sections.all.len();
        for round in 1.. {
            let mut outcome = Restretched::default();
            (sections.clone()).for_each(|section| self.unit.restretch(section, &mut outcome));
            self.unit.expressions.forget();
            if outcome.resized.is_none() || round == MOST_ROUNDS {
                return self.report_stretches(outcome);
            }
        }
    }

    pub(super) fn report_stretches(&mut self, outcome: Restretched) {
        let message = "the size of this depends on itself, and never settles";
        let endless = (outcome.resized).map(|it| (it, Fault::new(Rule::Expression, 0..0, message)));
        for (piece, fault) in outcome.faults.into_iter().chain(endless) {
            if let Content::Stretch(stretch) = &self.unit.sections.pieces[piece].content {
                self.report_at(stretch.turn, stretch.place.clone(), fault);
            }
        }
    }
}

/// What one round over the stretches found.
#[derive(Default)]
pub(super) struct Restretched {
    /// A piece that changed size, if any did.
    pub resized: Option<usize>,
    pub faults: Vec<(usize, Fault)>,
}

impl Unit {
    /// Measures each stretch of a section again, and moves what follows it.
    fn restretch(&mut self, section: usize, outcome: &mut Restretched) {
        let mut offset = 0;
        for index in 0..self.sections.all[section].pieces.len() {
            let piece = self.sections.all[section].pieces[index];
            self.sections.pieces[piece].start = offset;
            self.resize(piece, outcome);
            offset += self.sections.pieces[piece].size_bytes;
        }
        self.sections.all[section].size_bytes = offset;
    }

    /// The same for all sections once `bodies`, which are in order, have placed and aligned their own.
    pub(super) fn restretch_around(&mut self, bodies: &[usize], outcome: &mut Restretched) {
        for section in 0..self.sections.all.len() {
            if bodies.binary_search(&section).is_ok() {
                for piece in self.sections.all[section].pieces.clone() {
                    let content = &self.sections.pieces[piece].content;
                    if !matches!(content, Content::Stretch(it) if matches!(it.extent, Extent::Alignment(_)))
                    {
                        self.resize(piece, outcome);
                    }
                }
            } else {
                self.restretch(section, outcome);
                self.store_stretches(section);
            }
        }
        self.expressions.forget();
    }

    /// Measures a piece where it lies now, if it is a stretch.
    fn resize(&mut self, number: usize, outcome: &mut Restretched) {
        let piece = &mut self.sections.pieces[number];
        if !matches!(piece.content, Content::Stretch(_)) {
            return;
        }
        let (section, offset, before) = (piece.section, piece.start, piece.size_bytes);
        let content = replace(&mut piece.content, Content::Bytes);
        if let Content::Stretch(stretch) = &content {
            let measured = self.measure(stretch, Position { section, offset }, before);
            let size_bytes = (measured.and_then(|it| self.sections.grow(section, before, it)))
                .map_err(|fault| outcome.faults.push((number, fault)));
            let size_bytes = size_bytes.or_else(|()| self.sections.grow(section, before, 0));
            self.sections.pieces[number].size_bytes = size_bytes.unwrap_or(0);
        }
        let piece = &mut self.sections.pieces[number];
        piece.content = content;
        if piece.size_bytes != before {
            outcome.resized = Some(number);
        }
    }

    /// Adds the bytes of a piece to `bytes`, if it is a stretch.
    pub(super) fn write_stretch(&mut self, piece: usize, bytes: &mut Vec<u8>) {
        let piece = &self.sections.pieces[piece];
        let (Content::Stretch(stretch), size_bytes) = (&piece.content, piece.size_bytes) else {
            return;
        };
        match stretch.extent {
            Extent::Leb128 { term, is_signed } if size_bytes != 0 => {
                let number = self.as_number(term, 0..0).unwrap_or(0);
                bytes.extend(leb128(number, is_signed, size_bytes));
            }
            _ => stretch.fill.write(size_bytes as usize, bytes),
        }
    }

    /// Makes a section's bytes those of the output.
    fn store_stretches(&mut self, number: usize) {
        let section = &mut self.sections.all[number];
        if section.nature.is_zeroed {
            return;
        }
        let (stored, pieces) = (take(&mut section.bytes), take(&mut section.pieces));
        let mut bytes = Vec::with_capacity(section.size_bytes as usize);
        for &index in &pieces {
            let piece = &mut self.sections.pieces[index];
            let from = replace(&mut piece.stored_at, bytes.len());
            match piece.content {
                Content::Stretch(_) => self.write_stretch(index, &mut bytes),
                _ => bytes.extend_from_slice(&stored[from..][..piece.size_bytes as usize]),
            }
        }
        let section = &mut self.sections.all[number];
        (section.bytes, section.pieces) = (bytes, pieces);
    }
}
