//! What a file has said so far: its symbols, its sections, and what waits for its end.

use std::ops::Range;

use amdgpu_object::RelocationKind;
use amdgpu_operands::asm::assembler::{Operator, Pending, Symbols, Term, Tuple};
use amdgpu_regs::Reg;
use amdgpu_targets::{CodeObjectVersion, Excerpt, Target};
use foldhash::HashMap;

use super::deferred::{Deferred, Fixup, KernelBlock, Note, Relocation};
use super::expressions::{Expressions, Failure, Node, Value};
use super::fault::{Fault, Outcome, Rule, Weight};
use super::options::{Goal, Options};
use super::pieces::{Extent, Location, Position, Stretch, leb128};
use super::place::SourcePlace;
use super::sections::Sections;
use super::symbols::{Definition, SymbolId, SymbolTable};
use super::virtuals::Virtuals;

const SPECIFIERS: [(&str, RelocationKind); 9] = [
    ("rel32@lo", RelocationKind::Rel32Lo),
    ("rel32@hi", RelocationKind::Rel32Hi),
    ("rel64", RelocationKind::Rel64),
    ("abs32@lo", RelocationKind::Abs32Lo),
    ("abs32@hi", RelocationKind::Abs32Hi),
    ("abs64", RelocationKind::Abs64),
    ("gotpcrel", RelocationKind::Gotpcrel),
    ("gotpcrel32@lo", RelocationKind::Gotpcrel32Lo),
    ("gotpcrel32@hi", RelocationKind::Gotpcrel32Hi),
];

pub(super) struct Unit {
    /// Its wave size is that of a kernel which states none.
    pub target: Target,
    pub version: CodeObjectVersion,
    pub expressions: Expressions,
    pub sections: Sections,
    pub virtuals: Virtuals,
    pub awaited: Awaited,
    /// The distances that the statement being read has used, until they are given its place.
    pub used_distances: Vec<(Term, i64)>,
    /// Where each run of bytes was written.
    pub source_map: Vec<(Location, SourcePlace)>,
}

/// What only the end of the file can settle.
#[derive(Default)]
pub(super) struct Awaited {
    pub fixups: Vec<Fixup>,
    pub relocations: Vec<Relocation>,
    pub kernels: Vec<KernelBlock>,
    pub notes: Vec<Note>,
    /// Each descriptor, and its kernel's entry.
    pub descriptors: Vec<(SymbolId, SymbolId)>,
    pub sizes: Vec<(SymbolId, Deferred)>,
    /// The variables whose last value was not known where it was set.
    pub assignments: HashMap<SymbolId, Deferred>,
    /// Distances between labels that were used at once, and so must not change.
    pub distances: Vec<(Deferred, i64)>,
}

impl Awaited {
    pub fn len(&self) -> usize {
        let fields = self.fixups.len() + self.relocations.len() + self.kernels.len();
        fields + self.notes.len() + self.sizes.len() + self.assignments.len() + self.distances.len()
    }
}

impl Unit {
    pub fn new(options: &Options, goal: Goal, target: Target) -> Self {
        let mut symbols = SymbolTable::new((goal != Goal::FindTarget).then_some(target));
        for (name, value) in &options.symbols {
            let id = symbols.id(name);
            symbols[id].definition = Definition::Variable(Term::Known(*value));
        }
        Self {
            target,
            version: options.version.unwrap_or(CodeObjectVersion::V6),
            expressions: Expressions::new(symbols, target),
            sections: Sections::new(goal == Goal::Assemble),
            virtuals: Virtuals::new(target),
            awaited: Awaited::default(),
            used_distances: Vec::new(),
            source_map: Vec::new(),
        }
    }

    /// Whether no later line can add a finding to those that have been read.
    pub fn is_settled(&self) -> bool {
        self.awaited.len() == 0 && !self.sections.has_stretches
    }

    pub fn evaluate(&mut self, term: Term) -> Result<Value, Failure> {
        self.expressions.evaluate(term, &self.sections)
    }

    pub fn value_of(&mut self, id: SymbolId) -> Result<Value, Failure> {
        let node = self.expressions.node_of(id);
        self.evaluate(Term::Pending(node))
    }

    /// The place that `value` is, if it is a label and a number.
    pub fn position(&self, value: Value) -> Option<Position> {
        Some(self.sections.position(self.expressions.location(value)?))
    }

    /// An expression for a place that has no name.
    pub fn term_at(&mut self, location: Location) -> Term {
        let id = (self.expressions.symbols).unlisted(".", Definition::Label(location));
        Term::Pending(self.expressions.node_of(id))
    }

    pub fn as_number(&mut self, term: Term, span: Range<usize>) -> Outcome<i64> {
        let address = Failure::Invalid("this is an address, and a number is needed");
        let number = self.evaluate(term).and_then(|value| {
            let undefined = self.expressions.undefined_in(value);
            (value.as_number()).ok_or(undefined.map_or(address, Failure::Undefined))
        });
        number.map_err(|failure| self.explain(failure, span))
    }

    /// How much `stretch` takes at `start`, as the labels lie now, where it took `before`.
    pub fn measure(&mut self, stretch: &Stretch, start: Position, before: u64) -> Outcome<u64> {
        let (width, refusal) = (stretch.fill.width(), |it: &str| {
            Fault::new(Rule::Directive, 0..0, it)
        });
        match stretch.extent {
            Extent::Alignment(alignment) => match alignment.size_bytes_at(start.offset) {
                gap if gap.is_multiple_of(width) => Ok(gap),
                gap => Err(refusal(&format!(
                    "a gap of {gap} bytes cannot be filled {width} at a time"
                ))),
            },
            Extent::Count(term) => u64::try_from(self.as_number(term, 0..0)?)
                .map(|count| count.saturating_mul(width))
                .map_err(|_| refusal("a size cannot be negative")),
            Extent::Origin(term) => {
                let value = self.evaluate(term).ok();
                let offset = match value.and_then(|it| self.position(it)) {
                    Some(there) if there.section == start.section => Some(there.offset as i64),
                    Some(_) => None,
                    None => Some(self.as_number(term, 0..0)?),
                };
                (offset.and_then(|it| u64::try_from(it).ok()?.checked_sub(start.offset)))
                    .ok_or_else(|| refusal("this is no later place in this section"))
            }
            // One that shrank could move its own labels back and forth for ever.
            Extent::Leb128 { term, is_signed } => {
                Ok(leb128(self.as_number(term, 0..0)?, is_signed, before).len() as u64)
            }
        }
    }

    #[cold]
    pub fn explain(&self, failure: Failure, span: Range<usize>) -> Fault {
        match failure {
            Failure::Invalid(message) => Fault::new(Rule::Expression, span, message),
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
                Fault::new(Rule::SYMBOL, span, message).weighing(weight)
            }
        }
    }

    #[cold]
    fn new_symbol(&mut self, name: &str) -> SymbolId {
        let symbols = &mut self.expressions.symbols;
        if name == "." {
            return symbols.unlisted(name, Definition::Label(self.sections.mark()));
        }
        let special = symbols
            .numbered_label(name)
            .or(symbols.old_version_part(name));
        special.unwrap_or_else(|| symbols.id(name))
    }
}

impl Symbols for Unit {
    fn symbol(&mut self, name: &str) -> Term {
        let id = self.expressions.symbols.find(name);
        let id = id.unwrap_or_else(|| self.new_symbol(name));
        self.expressions.symbols.update(id);
        let number = match self.expressions.symbols[id].definition {
            Definition::Variable(Term::Known(it)) | Definition::Constant(Term::Known(it)) => {
                Some(it)
            }
            Definition::Variable(term) | Definition::Constant(term) => {
                let value = self.evaluate(term).ok();
                (value.filter(|value| !value.is_from_labels)).and_then(Value::as_number)
            }
            _ => None,
        };
        number.map_or_else(|| Term::Pending(self.expressions.node_of(id)), Term::Known)
    }

    fn defines(&self, name: &str) -> bool {
        self.expressions.symbols.defines(name)
    }

    fn has_tuples(&self) -> bool {
        self.virtuals.has_names()
    }

    fn tuple(&self, name: &str) -> Option<Tuple> {
        self.virtuals.tuple(name)
    }

    fn use_part(&mut self, start: usize, tuple: Tuple, first: u32, reg: Reg) {
        self.virtuals.use_part(start, tuple, first, reg);
    }

    fn combine(&mut self, operator: Operator, left: Term, right: Term) -> Pending {
        self.expressions.add(Node::Operation(operator, left, right))
    }

    fn relocate(&mut self, term: Term, specifier: &str) -> Option<Pending> {
        let mut specifiers = SPECIFIERS.iter();
        let (_, kind) = specifiers.find(|(name, _)| name.eq_ignore_ascii_case(specifier))?;
        Some(self.expressions.add(Node::Relocated(term, *kind)))
    }

    fn value(&mut self, pending: Pending) -> Option<i64> {
        let value = self.evaluate(Term::Pending(pending)).ok()?;
        let number = value.as_number()?;
        if value.is_from_labels {
            self.used_distances.push((Term::Pending(pending), number));
        }
        Some(number)
    }
}
