//! An expression as it was parsed, to work out again from the numbers that its symbols have now.

use amdgpu_operands::asm::assembler::{self, Operator, Pending, Symbols, Term};
use amdgpu_targets::Target;

use crate::text::symbols::{SymbolId, SymbolTable};
use crate::text::tokens::Scanner;

/// A longer expression is read as text each time.
const MOST_OPERATIONS: usize = 24;

#[derive(Clone, Copy)]
enum Input {
    Number(i64),
    Symbol(SymbolId),
    /// The result of an earlier operation.
    Result(usize),
}

pub(super) struct Formula {
    operations: Box<[(Operator, Input, Input)]>,
    result: Input,
}

/// Has the parser hand over every operation, by calling each symbol pending.
struct Recorder<'a> {
    symbols: &'a SymbolTable,
    inputs: Vec<Input>,
    operations: Vec<(Operator, Input, Input)>,
    lacks_symbol: bool,
}

impl Recorder<'_> {
    fn add(&mut self, input: Input) -> Pending {
        self.inputs.push(input);
        Pending(self.inputs.len() as u32 - 1)
    }

    fn input(&self, term: Term) -> Input {
        match term {
            Term::Known(number) => Input::Number(number),
            Term::Pending(Pending(index)) => self.inputs[index as usize],
        }
    }
}

impl Symbols for Recorder<'_> {
    fn symbol(&mut self, name: &str) -> Term {
        let id = self.symbols.find_ordinary(name);
        self.lacks_symbol |= id.is_none();
        Term::Pending(self.add(id.map_or(Input::Number(0), Input::Symbol)))
    }

    fn defines(&self, name: &str) -> bool {
        self.symbols.defines(name)
    }

    fn combine(&mut self, operator: Operator, left: Term, right: Term) -> Pending {
        (self.operations).push((operator, self.input(left), self.input(right)));
        self.add(Input::Result(self.operations.len() - 1))
    }

    fn relocate(&mut self, _: Term, _: &str) -> Option<Pending> {
        None
    }

    fn value(&mut self, _: Pending) -> Option<i64> {
        None
    }
}

impl Formula {
    pub fn number(number: i64) -> Self {
        Self {
            operations: Box::default(),
            result: Input::Number(number),
        }
    }

    /// Takes an expression. `None` if it is malformed, or names what the file has not yet named.
    pub fn parse(line: &mut Scanner<'_>, symbols: &SymbolTable, target: Target) -> Option<Self> {
        let mut recorder = Recorder {
            symbols,
            inputs: Vec::new(),
            operations: Vec::new(),
            lacks_symbol: false,
        };
        let term = assembler::expression(line, target, &mut recorder).ok()?;
        let is_kept = !recorder.lacks_symbol && recorder.operations.len() <= MOST_OPERATIONS;
        is_kept.then(|| Self {
            result: recorder.input(term),
            operations: recorder.operations.into(),
        })
    }

    /// The same, if the expression is all that is left of the line.
    pub fn parse_rest(
        line: &mut Scanner<'_>,
        symbols: &SymbolTable,
        target: Target,
    ) -> Option<Self> {
        Self::parse(line, symbols, target).filter(|_| line.peek().is_none())
    }

    /// `None` if a symbol is no number, or it divides by zero.
    #[inline]
    pub fn evaluate(&self, symbols: &SymbolTable, target: Target) -> Option<i64> {
        let mut results = [0; MOST_OPERATIONS];
        let value = |input, results: &[i64]| match input {
            Input::Number(number) => Some(number),
            Input::Symbol(id) => symbols.number(id),
            Input::Result(index) => Some(results[index]),
        };
        for (index, &(operator, left, right)) in self.operations.iter().enumerate() {
            let (left, right) = (value(left, &results)?, value(right, &results)?);
            results[index] = operator.apply(left, right, target)?;
        }
        value(self.result, &results)
    }
}
