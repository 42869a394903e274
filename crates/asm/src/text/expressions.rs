//! Expressions that have no value where they are written, and working them out later.
//!
//! Such an expression comes to a number, plus one symbol, less another. A use of a variable takes
//! the value that it has there; a use before any definition takes the first.

use amdgpu_object::RelocationKind;
use amdgpu_operands::asm::assembler::{Operator, Pending, Term};
use amdgpu_targets::Target;

use super::pieces::Location;
use super::sections::Sections;
use super::symbols::{Definition, SymbolId, SymbolTable};

#[derive(Clone, Copy, Default)]
pub(super) struct Value {
    pub number: i64,
    pub plus: Option<SymbolId>,
    pub minus: Option<SymbolId>,
    pub relocation: Option<RelocationKind>,
    /// The variable through which `plus` was named, and how far past `plus` it stands.
    pub alias: Option<(SymbolId, i64)>,
    /// `llvm-mc` gives such a number a literal even if it could be inline.
    pub is_from_labels: bool,
}

impl Value {
    fn named(self, variable: SymbolId) -> Self {
        let is_place = self.plus.is_some() && self.minus.is_none() && self.relocation.is_none();
        Self {
            alias: is_place.then_some((variable, self.number)).or(self.alias),
            ..self
        }
    }

    pub fn as_number(self) -> Option<i64> {
        (self.plus.or(self.minus).is_none()).then_some(self.number)
    }
}

#[derive(Clone, Copy)]
pub(super) enum Failure {
    Undefined(SymbolId),
    Invalid(&'static str),
}

const NO_ADDRESS: Failure = Failure::Invalid(
    "an address can only have a number added to it, or another address taken from it",
);

#[derive(Clone, Copy)]
pub(super) enum Node {
    Symbol(SymbolId),
    Operation(Operator, Term, Term),
    Relocated(Term, RelocationKind),
}

#[derive(Clone, Copy)]
enum State {
    Fresh,
    Visiting,
    Done(Result<Value, Failure>),
}

/// The symbols, and the expressions over them.
pub(super) struct Expressions {
    pub symbols: SymbolTable,
    nodes: Vec<(Node, State)>,
    target: Target,
    /// The file has ended, so a symbol that is undefined is one for the linker.
    has_ended: bool,
}

impl Expressions {
    pub fn new(symbols: SymbolTable, target: Target) -> Self {
        Self {
            symbols,
            nodes: Vec::new(),
            target,
            has_ended: false,
        }
    }

    pub fn len(&self) -> usize {
        self.nodes.len() + self.symbols.all.len()
    }

    pub fn has_ended(&self) -> bool {
        self.has_ended
    }

    pub fn end(&mut self) {
        self.has_ended = true;
        self.forget();
    }

    /// Forgets every value that was worked out, as labels have moved.
    pub fn forget(&mut self) {
        (self.nodes.iter_mut()).for_each(|(_, state)| *state = State::Fresh);
    }

    pub fn add(&mut self, node: Node) -> Pending {
        self.nodes.push((node, State::Fresh));
        Pending(self.nodes.len() as u32 - 1)
    }

    /// The expression that is just this symbol.
    pub fn node_of(&mut self, id: SymbolId) -> Pending {
        let node = (self.symbols[id].node).unwrap_or_else(|| self.add(Node::Symbol(id)));
        *self.symbols[id].node.insert(node)
    }

    #[inline]
    pub fn define(&mut self, id: SymbolId, definition: Definition) {
        self.symbols.update(id);
        let symbol = &mut self.symbols[id];
        if let Definition::Variable(first) = std::mem::replace(&mut symbol.definition, definition)
            && let Some(node) = symbol.node.take()
        {
            // The uses so far keep the value that it had.
            let earlier = self.symbols.unlisted("", Definition::Constant(first));
            self.nodes[node.0 as usize] = (Node::Symbol(earlier), State::Fresh);
        }
    }

    /// The two ends of `a - b`, `(a - b) & 0xffffffff` or `(a - b) >> 32`, and whether it is the last.
    pub fn as_difference(&self, term: Term) -> Option<([Term; 2], bool)> {
        let node = |term| match term {
            Term::Pending(Pending(index)) => Some(self.nodes[index as usize].0),
            Term::Known(_) => None,
        };
        let (whole, is_high) = match node(term)? {
            Node::Operation(Operator::And, whole, Term::Known(0xffff_ffff)) => (whole, false),
            Node::Operation(Operator::ShiftRight, whole, Term::Known(32)) => (whole, true),
            _ => (term, false),
        };
        match node(whole)? {
            Node::Operation(Operator::Subtract, to, from) => Some(([to, from], is_high)),
            _ => None,
        }
    }

    /// It keeps a stack of its own, since a loop can make a chain of any length.
    pub fn evaluate(&mut self, term: Term, sections: &Sections) -> Result<Value, Failure> {
        let mut stack = Vec::new();
        loop {
            let top = *stack.last().unwrap_or(&term);
            match (self.known(top), top) {
                (Some(result), _) if stack.pop().is_none() => return result,
                (None, Term::Pending(Pending(index))) => {
                    let (state, input) = self.step(self.nodes[index as usize].0, sections);
                    self.nodes[index as usize].1 = state;
                    stack.extend(input);
                }
                _ => {}
            }
        }
    }

    fn known(&self, term: Term) -> Option<Result<Value, Failure>> {
        match term {
            Term::Known(number) => Some(Ok(Value {
                number,
                ..Value::default()
            })),
            Term::Pending(Pending(index)) => match self.nodes[index as usize].1 {
                State::Done(Err(Failure::Undefined(id))) if self.has_value(id) => None,
                State::Done(result) => Some(result),
                State::Fresh | State::Visiting => None,
            },
        }
    }

    fn has_value(&self, id: SymbolId) -> bool {
        !matches!(
            self.symbols[id].definition,
            Definition::None | Definition::Doubtful
        )
    }

    /// The node's result, or else an input that must be worked out first.
    fn step(&self, node: Node, sections: &Sections) -> (State, Option<Term>) {
        let zero = Term::Known(0);
        let (operator, inputs) = match node {
            Node::Symbol(id) => match self.symbols[id].definition {
                Definition::Variable(term) | Definition::Constant(term) => {
                    (Operator::Add, [term, zero])
                }
                _ => return (State::Done(self.address(id)), None),
            },
            Node::Relocated(term, _) => (Operator::Add, [term, zero]),
            Node::Operation(operator, left, right) => (operator, [left, right]),
        };
        let unknown = match inputs.map(|input| self.known(input)) {
            [Some(Ok(left)), Some(Ok(right))] => {
                let result = self.apply(operator, left, right, sections);
                return match node {
                    Node::Relocated(_, kind) => {
                        (State::Done(result.and_then(relocate(kind))), None)
                    }
                    Node::Symbol(id) if !self.symbols[id].is_weak_reference => {
                        (State::Done(result.map(|it| it.named(id))), None)
                    }
                    _ => (State::Done(result), None),
                };
            }
            [Some(Err(failure)), _] | [_, Some(Err(failure))] => {
                return (State::Done(Err(failure)), None);
            }
            [None, _] => inputs[0],
            [_, None] => inputs[1],
        };
        match unknown {
            Term::Pending(it) if matches!(self.nodes[it.0 as usize].1, State::Visiting) => {
                let cycle = Failure::Invalid("a symbol here is defined in terms of itself");
                (State::Done(Err(cycle)), None)
            }
            _ => (State::Visiting, Some(unknown)),
        }
    }

    fn address(&self, id: SymbolId) -> Result<Value, Failure> {
        match self.symbols[id].definition {
            Definition::None if !self.has_ended => Err(Failure::Undefined(id)),
            Definition::Doubtful => Err(Failure::Undefined(id)),
            Definition::Lds { .. } => Err(Failure::Invalid(
                "nothing gives a variable of `.amdgpu_lds` an address in a code object; \
                 set the symbol to its offset in LDS",
            )),
            _ => Ok(Value {
                plus: Some(id),
                is_from_labels: true,
                ..Value::default()
            }),
        }
    }

    fn apply(
        &self,
        operator: Operator,
        a: Value,
        b: Value,
        sections: &Sections,
    ) -> Result<Value, Failure> {
        let undefined = self.undefined_in(a).or(self.undefined_in(b));
        let failure = undefined.map_or(NO_ADDRESS, Failure::Undefined);
        let (mut plus, mut minus) = match operator {
            Operator::Add => ([a.plus, b.plus], [a.minus, b.minus]),
            Operator::Subtract if b.relocation.is_none() => ([a.plus, b.minus], [a.minus, b.plus]),
            _ if a.as_number().and(b.as_number()).is_some() => ([None; 2], [None; 2]),
            _ => return Err(failure),
        };
        let number = operator.apply(a.number, b.number, self.target);
        let mut number = number.ok_or(Failure::Invalid("this divides by zero"))?;
        let relocation = a.relocation.or(b.relocation);
        for (later, earlier) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
            let ends = plus[later]
                .zip(minus[earlier])
                .filter(|_| relocation.is_none());
            if let Some(distance) = ends.and_then(|(to, from)| self.distance(from, to, sections)) {
                (number, plus[later], minus[earlier]) = (number.wrapping_add(distance), None, None);
            }
        }
        let only = |pair: [Option<SymbolId>; 2]| match pair {
            [Some(_), Some(_)] => Err(failure),
            [first, second] => Ok(first.or(second)),
        };
        let alias = match (operator, plus) {
            (_, [Some(_), None]) => a.alias,
            (Operator::Add, [None, Some(_)]) => b.alias,
            _ => None,
        };
        Ok(Value {
            number,
            alias,
            plus: only(plus)?,
            minus: only(minus)?,
            relocation,
            is_from_labels: a.is_from_labels || b.is_from_labels,
        })
    }

    pub fn undefined_in(&self, value: Value) -> Option<SymbolId> {
        let mut symbols = [value.plus, value.minus].into_iter().flatten();
        symbols.find(|&id| !self.has_value(id))
    }

    /// The place that `value` is, if it is a label and a number.
    pub fn location(&self, value: Value) -> Option<Location> {
        match self.symbols[value.plus?].definition {
            Definition::Label(label) if value.minus.is_none() && value.relocation.is_none() => {
                Some(label.plus(value.number as u64))
            }
            _ => None,
        }
    }

    fn distance(&self, from: SymbolId, to: SymbolId, sections: &Sections) -> Option<i64> {
        match (self.symbols[from].definition, self.symbols[to].definition) {
            (Definition::Label(from), Definition::Label(to)) => {
                let (from, to) = (sections.position(from), sections.position(to));
                (from.section == to.section).then_some(to.offset.wrapping_sub(from.offset) as i64)
            }
            _ => None,
        }
    }
}

fn relocate(kind: RelocationKind) -> impl Fn(Value) -> Result<Value, Failure> {
    move |mut value| {
        match (value.plus, value.minus, value.relocation, kind) {
            (Some(_), None, None, _) => value.relocation = Some(kind),
            (None, None, _, RelocationKind::Abs32Lo) => value.number &= 0xffff_ffff,
            (None, None, _, RelocationKind::Abs32Hi) => {
                value.number = value.number >> 32 & 0xffff_ffff
            }
            (None, None, _, RelocationKind::Abs64) => {}
            _ => {
                return Err(Failure::Invalid(
                    "this relocation needs one address, and perhaps a number",
                ));
            }
        }
        Ok(value)
    }
}
