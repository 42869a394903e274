//! Everything that one pass over a file knows.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use amdgpu_operands::asm::assembler::{self, StatementParser, Term};
use amdgpu_targets::{CodeObjectVersion, Excerpt, Target, TargetError, TargetId};
use foldhash::HashMap;

use super::conditions::Conditions;
use super::deferred::{Block, Deferred, Fixup, KernelBlock, Link};
use super::error::InputError;
use super::expressions::{Expressions, Failure};
use super::fault::{Fault, Outcome, Weight};
use super::listing::Listing;
use super::log::{Log, Turn};
use super::options::{Goal, Options};
use super::place::SourcePlace;
use super::reader::Reader;
use super::scanner::Scanner;
use super::scope::Scope;
use super::sections::{Location, Sections};
use super::symbols::{Definition, SymbolId, SymbolTable};
use super::template::Template;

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
    pub listing: Listing,
}

/// What expansions have cost so far.
#[derive(Default)]
pub(super) struct Spent {
    pub lines: u64,
    pub bytes: u64,
    pub errors: usize,
    /// The assignments and conditions, by which one round of a repeat can differ from the next.
    pub choices: u64,
}

#[derive(Default)]
pub(super) struct Macros {
    /// Each with the number of its calls.
    pub defined: HashMap<String, (Arc<Template>, u64)>,
    pub calls: u64,
    pub is_alternate: bool,
    /// One has had the name of an instruction.
    pub hide_instructions: bool,
}

pub(super) struct Session<'a> {
    pub options: &'a Options,
    pub goal: Goal,
    pub target: Target,
    pub version: CodeObjectVersion,
    pub reader: Reader<'a>,
    pub parser: StatementParser,
    pub expressions: Expressions,
    pub sections: Sections,
    pub conditions: Conditions,
    pub macros: Macros,
    pub block: Option<Block>,
    pub signs: Signs,
    pub spent: Spent,
    pub log: Log,
    pub has_stopped: bool,
    /// A block of the file that was given, which hid the rest of it.
    pub unclosed: Option<InputError>,

    pub fixups: Vec<Fixup>,
    pub kernels: Vec<KernelBlock>,
    pub sizes: Vec<(SymbolId, Deferred)>,
    /// The variables whose last value was not known where it was set.
    pub assignments: HashMap<SymbolId, Deferred>,
    pub links: Vec<Link>,
    pub included: BTreeSet<PathBuf>,
    /// Where each run of bytes was written.
    pub source_map: Vec<(Location, SourcePlace)>,
}

impl<'a> Session<'a> {
    pub fn new(options: &'a Options, goal: Goal, target: Target, reader: Reader<'a>) -> Self {
        let mut symbols = SymbolTable::new((goal != Goal::FindTarget).then_some(target));
        for (name, value) in &options.symbols {
            let id = symbols.id(name);
            symbols[id].definition = Definition::Variable(Term::Known(*value));
        }
        Self {
            options,
            goal,
            target,
            version: options.version.unwrap_or(CodeObjectVersion::V6),
            reader,
            parser: StatementParser::new(target),
            expressions: Expressions::new(symbols, target),
            sections: Sections::new(goal == Goal::Assemble),
            conditions: Conditions::default(),
            macros: Macros::default(),
            block: None,
            signs: Signs::default(),
            spent: Spent::default(),
            log: Log::default(),
            has_stopped: false,
            unclosed: None,
            fixups: Vec::new(),
            kernels: Vec::new(),
            sizes: Vec::new(),
            assignments: HashMap::default(),
            links: Vec::new(),
            included: BTreeSet::new(),
            source_map: Vec::new(),
        }
    }

    /// Whether the statement that is being read may not count at all.
    #[inline]
    pub fn is_doubtful(&self) -> bool {
        self.conditions.is_doubtful()
            || self.signs.may_lack_symbols && self.reader.frames().any(|it| it.is_doubtful)
    }

    /// Reports a fault in the directive that is being read.
    pub fn report(&mut self, fault: Fault) {
        self.report_in(self.log.turn(), fault);
    }

    pub fn report_in(&mut self, turn: Turn, fault: Fault) {
        self.report_at(turn, self.reader.place(fault.span.clone()), fault);
    }

    /// Reports a fault at `place`, whatever its own span.
    #[cold]
    pub fn report_at(&mut self, turn: Turn, place: SourcePlace, mut fault: Fault) {
        let is_excused = match fault.weight {
            Weight::Error => self.is_doubtful() && fault.rule != "limit",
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
            self.spent.errors += 1;
        }
        self.log.add(turn, place, fault);
    }

    /// Takes an expression.
    #[inline]
    pub fn term(&mut self, line: &mut Scanner<'_>) -> Outcome<Term> {
        let mut scope = Scope {
            expressions: &mut self.expressions,
            sections: &self.sections,
        };
        let (term, end) = assembler::expression(line.text, line.position, self.target, &mut scope)?;
        line.position = end;
        Ok(term)
    }

    /// Takes an expression whose value can wait until the end of the file.
    pub fn deferred(&mut self, line: &mut Scanner<'_>) -> Outcome<Deferred> {
        let (start, term) = (line.token_start(), self.term(line)?);
        Ok(self.defer(term, line.span_from(start)))
    }

    pub fn defer(&self, term: Term, span: Range<usize>) -> Deferred {
        Deferred {
            term,
            place: self.reader.place(span),
            turn: self.log.turn(),
        }
    }

    /// Takes an expression whose value is needed now.
    #[inline]
    pub fn number(&mut self, line: &mut Scanner<'_>) -> Outcome<i64> {
        match (line.token_start(), self.term(line)?) {
            (_, Term::Known(number)) => Ok(number),
            (start, term) => self.as_number(term, line.span_from(start)),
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
            Fault::new("directive", line.span_from(start), message)
        })
    }

    pub fn as_number(&mut self, term: Term, span: Range<usize>) -> Outcome<i64> {
        let value = self.expressions.evaluate(term);
        let address = Failure::Invalid("this is an address, and a number is needed");
        let number = value.and_then(|value| {
            let undefined = self.expressions.undefined_in(value);
            (value.as_number()).ok_or(undefined.map_or(address, Failure::Undefined))
        });
        number.map_err(|failure| self.explain(failure, span))
    }

    #[cold]
    pub fn explain(&self, failure: Failure, span: Range<usize>) -> Fault {
        match failure {
            Failure::Invalid(message) => Fault::new("expression", span, message),
            Failure::Undefined(id) => {
                let symbol = &self.expressions.symbols[id];
                let (problem, weight) = match symbol.definition {
                    Definition::Doubtful => ("depends on what is not known", Weight::Unchecked),
                    _ if self.expressions.has_ended() => ("is not defined", Weight::Unresolved),
                    _ => (
                        "is not defined above this line, which needs it",
                        Weight::Unresolved,
                    ),
                };
                let message = format!("`{}` {problem}", Excerpt::new(&symbol.name));
                Fault::new("symbol", span, message).weighing(weight)
            }
        }
    }

    /// Notes that the next bytes come from `span` of this statement.
    #[inline]
    pub fn map_source(&mut self, span: impl FnOnce() -> Range<usize>) {
        if self.options.wants_source_map {
            (self.source_map).push((self.sections.here(), self.reader.place(span())));
        }
    }
}

/// A fault in what a directive asks for, as against how it is written.
pub(super) fn refusal<T>(span: Range<usize>, message: impl Display) -> Outcome<T> {
    Err(Fault::new("directive", span, message))
}
