//! One pass over a file: the flow of its lines, and the unit that they add to.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::PathBuf;

use amdgpu_operands::asm::assembler::{self, Symbols, Term};
use amdgpu_targets::{Target, TargetError, TargetId};

use super::deferred::Deferred;
use super::error::InputError;
use super::fault::{Fault, Outcome, Rule, Weight};
use super::flow::Flow;
use super::instruction::Code;
use super::listing::{Listing, listed_instruction};
use super::log::{Log, Turn};
use super::options::{Goal, Options};
use super::pieces::Location;
use super::place::SourcePlace;
use super::reader::Reader;
use super::tokens::Scanner;
use super::unit::Unit;
use super::waves::Waves;

/// What the file has shown of itself.
#[derive(Default)]
pub(super) struct Signs {
    pub target: Option<Result<TargetId, TargetError>>,
    /// It names its target, exports a symbol or describes a kernel, as a fragment does not.
    pub is_whole: bool,
    /// Some text could not be read, which may define symbols.
    pub may_lack_symbols: bool,
    /// Or macros.
    pub may_lack_macros: bool,
    pub needs_preprocessor: bool,
    /// It has virtual registers, and its instructions were not being gathered.
    pub needs_gathering: bool,
    pub listing: Listing,
    /// A block of the file that was given, which hid the rest of it.
    pub unclosed: Option<InputError>,
    pub included: BTreeSet<PathBuf>,
    /// Its first instruction, if that has its address and bytes in a comment as in a disassembly.
    pub listed_instruction: Option<SourcePlace>,
}

pub(super) struct Session<'a> {
    pub options: &'a Options,
    pub goal: Goal,
    pub flow: Flow<'a>,
    pub code: Code,
    pub unit: Unit,
    pub signs: Signs,
    pub log: Log,
}

impl<'a> Session<'a> {
    pub fn new(
        options: &'a Options,
        goal: Goal,
        (target, waves): (Target, &Waves),
        reader: Reader<'a>,
    ) -> Self {
        Self {
            options,
            goal,
            code: Code::new(target, waves, options.legalizes),
            unit: Unit::new(options, goal, target),
            signs: Signs {
                listed_instruction: listed_instruction(reader.buffer(0)),
                ..Signs::default()
            },
            flow: Flow::new(reader),
            log: Log::default(),
        }
    }

    /// Whether the statement that is being read may not count at all.
    #[inline]
    pub fn is_doubtful(&self) -> bool {
        self.flow.conditions.is_doubtful()
            || self.signs.may_lack_symbols && self.flow.reader.frames().any(|it| it.is_doubtful)
    }

    /// Reports a fault in the directive that is being read.
    pub fn report(&mut self, fault: Fault) {
        self.report_in(self.log.turn(), fault);
    }

    pub fn report_in(&mut self, turn: Turn, fault: Fault) {
        self.report_at(turn, self.flow.reader.place(fault.span.clone()), fault);
    }

    /// Reports a fault at `place`, whatever its own span.
    #[cold]
    pub fn report_at(&mut self, turn: Turn, place: SourcePlace, mut fault: Fault) {
        let is_excused = match fault.weight {
            Weight::Error => self.is_doubtful() && fault.rule != Rule::Limit,
            Weight::Unresolved => self.is_doubtful() || self.signs.may_lack_symbols,
            _ => false,
        };
        if is_excused {
            fault.weight = Weight::Unchecked;
        }
        // What cannot be judged cannot be assembled either.
        let is_error = match fault.weight {
            Weight::Unchecked | Weight::Unresolved => self.goal == Goal::Assemble,
            weight => weight == Weight::Error,
        };
        if is_error && place.trail().next().is_some() {
            self.flow.spent.errors += 1;
        }
        self.log.add(turn, place, fault);
    }

    /// Takes an expression.
    #[inline]
    pub fn term(&mut self, line: &mut Scanner<'_>) -> Outcome<Term> {
        Ok(assembler::expression(
            line,
            self.unit.target,
            &mut self.unit,
        )?)
    }

    /// Takes an expression whose value can wait until the end of the file.
    pub fn deferred(&mut self, line: &mut Scanner<'_>) -> Outcome<Deferred> {
        let (start, term) = (line.token_start(), self.term(line)?);
        Ok(self.defer(term, line.span_from(start)))
    }

    pub fn defer(&self, term: Term, span: Range<usize>) -> Deferred {
        Deferred {
            term,
            place: self.flow.reader.place(span),
            turn: self.log.turn(),
        }
    }

    /// Takes an expression whose value is needed now.
    #[inline]
    pub fn number(&mut self, line: &mut Scanner<'_>) -> Outcome<i64> {
        match (line.token_start(), self.term(line)?) {
            (_, Term::Known(number)) => Ok(number),
            (start, term @ Term::Pending(pending)) => {
                let (number, span) = (self.unit.value(pending), line.span_from(start));
                self.hold_distances(span.clone());
                number.map_or_else(|| self.unit.as_number(term, span), Ok)
            }
        }
    }

    /// Has the end of the file make sure of the distances between labels that `span` has used.
    #[inline]
    pub fn hold_distances(&mut self, span: Range<usize>) {
        while let Some((term, number)) = self.unit.used_distances.pop() {
            let distance = self.defer(term, span.clone());
            self.unit.awaited.distances.push((distance, number));
        }
    }

    /// Takes a number from 0 to `greatest`; `what` names it in the message if it is not.
    pub fn number_up_to(
        &mut self,
        line: &mut Scanner<'_>,
        what: &str,
        greatest: u64,
    ) -> Outcome<u64> {
        let (start, number) = (line.token_start(), self.number(line)?);
        (u64::try_from(number).ok().filter(|&it| it <= greatest)).ok_or_else(|| {
            let message = format!("{what} goes from 0 to {greatest}, not to {number}");
            Fault::new(Rule::Directive, line.span_from(start), message)
        })
    }

    /// Notes that the bytes at `location` come from `span` of this statement.
    #[inline]
    pub fn map_source(&mut self, location: Location, span: impl FnOnce() -> Range<usize>) {
        if self.options.wants_source_map {
            (self.unit.source_map).push((location, self.flow.reader.place(span())));
        }
    }
}
