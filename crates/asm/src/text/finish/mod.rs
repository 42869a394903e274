//! The end of a file: pieces get their final places, deferred values are worked out, and the
//! sections are linked.

mod allocate;
mod bodies;
mod descriptor;
mod distances;
mod fixups;
mod kernels;
mod layout;
mod link;
mod notes;

use amdgpu_object::{MetadataNote, RelocationKind};

use super::allocation::Allocation;
use super::deferred::Deferred;
use super::error::InputError;
use super::fault::{Fault, Weight};
use super::log::{Log, Turn};
use super::options::{Goal, Options};
use super::pieces::Location;
use super::place::SourcePlace;
use super::session::{Session, Signs};
use super::symbols::SymbolId;
use super::unit::Unit;
use crate::fix::Fix;

/// A field that the linker fills in.
struct Link {
    location: Location,
    kind: RelocationKind,
    symbol: SymbolId,
    addend: i64,
    place: SourcePlace,
    turn: Turn,
}

/// A file that has been read to its end.
pub(super) struct Finish<'a> {
    options: &'a Options,
    goal: Goal,
    unit: Unit,
    pub signs: Signs,
    pub log: Log,
    links: Vec<Link>,
    /// Each with where it was made.
    fixes: Vec<(Location, Fix)>,
    owners: allocate::Owners,
    allocations: Vec<Allocation>,
    /// Those that had to wait for the end of the file.
    notes: Vec<MetadataNote<'static>>,
}

impl<'a> Finish<'a> {
    pub fn new(session: Session<'a>) -> Self {
        let mut unit = session.unit;
        unit.sections.close();
        unit.expressions.end();
        Self {
            options: session.options,
            goal: session.goal,
            unit,
            signs: session.signs,
            log: session.log,
            links: Vec::new(),
            fixes: Vec::new(),
            owners: allocate::Owners::default(),
            allocations: Vec::new(),
            notes: Vec::new(),
        }
    }

    /// Works out and writes all that needs no linker.
    pub fn settle(&mut self) {
        self.lay_out();
        self.settle_fields();
        self.settle_symbols();
        self.settle_kernels();
        self.settle_notes();
    }

    /// A block of the file that was given, which hid the rest of it.
    pub fn unclosed(self) -> Option<InputError> {
        self.signs.unclosed
    }

    fn has_errors(&self) -> bool {
        (self.log).has(&[Weight::Error, Weight::Unresolved, Weight::Unchecked])
    }

    fn report(&mut self, value: &Deferred, fault: Fault) {
        self.report_at(value.turn, value.place.clone(), fault);
    }

    fn report_at(&mut self, turn: Turn, place: SourcePlace, mut fault: Fault) {
        if fault.weight == Weight::Unresolved && self.signs.may_lack_symbols {
            fault.weight = Weight::Unchecked;
        }
        self.log.add(turn, place, fault);
    }

    fn final_number(&mut self, value: &Deferred) -> Option<i64> {
        let number = self.unit.as_number(value.term, 0..0);
        number.map_err(|fault| self.report(value, fault)).ok()
    }
}
