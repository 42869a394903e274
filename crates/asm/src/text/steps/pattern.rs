//! An instruction as it was parsed, with a formula wherever it has a symbol.

use std::cell::RefCell;
use std::ops::Range;

use amdgpu_operands::asm::assembler::{Operator, Pending, StatementParser, Symbols, Term};
use amdgpu_operands::{Instruction, Modifier, Operand, Statement};
use amdgpu_regs::{Bank, Reg};
use amdgpu_targets::Target;

use super::formula::Formula;
use crate::text::symbols::SymbolTable;
use crate::text::tokens::Scanner;

/// What is worked out each time, by the place of its operand or modifier.
enum Hole {
    Register {
        index: usize,
        bank: Bank,
        first: Formula,
        last: Option<Formula>,
    },
    Integer(usize, Formula),
    Modifier(usize, Formula),
}

pub(super) struct Pattern {
    instruction: Instruction,
    operands: Vec<Operand>,
    modifiers: Vec<Modifier>,
    holes: Vec<Hole>,
    /// Words such as `off` that are read otherwise once they are defined, and whether they were.
    watched: Vec<(String, bool)>,
}

/// Gives the parser the numbers that symbols have now, and notes what it asks.
struct Witness<'a> {
    symbols: &'a SymbolTable,
    /// The address of each name that was looked up, which tells where in the line it stands.
    names: Vec<usize>,
    watched: RefCell<Vec<(String, bool)>>,
    lacks_number: bool,
}

impl Symbols for Witness<'_> {
    fn symbol(&mut self, name: &str) -> Term {
        self.names.push(name.as_ptr().addr());
        let number = (self.symbols.find_ordinary(name)).and_then(|id| self.symbols.number(id));
        self.lacks_number |= number.is_none();
        Term::Known(number.unwrap_or(0))
    }

    fn defines(&self, name: &str) -> bool {
        let is_defined = self.symbols.defines(name);
        (self.watched.borrow_mut()).push((name.to_owned(), is_defined));
        is_defined
    }

    fn combine(&mut self, _: Operator, _: Term, _: Term) -> Pending {
        self.lacks_number = true;
        Pending(0)
    }

    fn relocate(&mut self, _: Term, _: &str) -> Option<Pending> {
        None
    }

    fn value(&mut self, _: Pending) -> Option<i64> {
        None
    }
}

impl Pattern {
    /// `None` for a VOPD pair, and for a symbol anywhere but in a register's index, an integer
    /// operand or the value of a modifier.
    pub fn parse(
        text: &str,
        mnemonic: Range<usize>,
        parser: &mut StatementParser,
        symbols: &SymbolTable,
    ) -> Option<Self> {
        let mut witness = Witness {
            symbols,
            names: Vec::new(),
            watched: RefCell::default(),
            lacks_number: false,
        };
        parser.parse(text, mnemonic, &mut witness);
        let statement = parser.single().filter(|_| !witness.lacks_number)?;
        let mut pattern = Self {
            instruction: statement.instruction(),
            operands: statement.operands().to_vec(),
            modifiers: statement.modifiers().to_vec(),
            holes: Vec::new(),
            watched: witness.watched.take(),
        };
        let (target, mut names) = (parser.target(), witness.names);
        let mut has_symbol = |span: &Range<usize>| {
            let before = names.len();
            names.retain(|name| !span.contains(&(name - text.as_ptr().addr())));
            names.len() < before
        };
        let part = |span: Range<usize>| Scanner::new(&text[span]);
        for (index, span) in parser
            .operand_spans()
            .enumerate()
            .filter(|it| has_symbol(&it.1))
        {
            let (operand, part) = (pattern.operands[index], &mut part(span));
            pattern.holes.push(match operand.reg() {
                Some(reg) => register(index, reg.bank(), part, symbols, target)?,
                None => Hole::Integer(index, Formula::parse_rest(part, symbols, target)?),
            });
        }
        for (index, span) in parser
            .modifier_spans()
            .enumerate()
            .filter(|it| has_symbol(&it.1))
        {
            let part = &mut part(span);
            part.word();
            (part.eat(b':') && part.peek() != Some(b'[')).then_some(())?;
            (pattern.holes).push(Hole::Modifier(
                index,
                Formula::parse_rest(part, symbols, target)?,
            ));
        }
        // The holes must give what the parser made of the same numbers.
        let filled = pattern.fill(symbols, target).filter(|_| names.is_empty())?;
        let is_same = filled.operands() == statement.operands()
            && filled.modifiers() == statement.modifiers();
        is_same.then_some(pattern)
    }

    /// The instruction with the numbers that its symbols have now.
    #[inline]
    pub fn fill(&mut self, symbols: &SymbolTable, target: Target) -> Option<Statement<'_>> {
        if (self.watched.iter()).any(|(name, was_defined)| symbols.defines(name) != *was_defined) {
            return None;
        }
        let value = |formula: &Formula| formula.evaluate(symbols, target);
        for hole in &self.holes {
            match hole {
                Hole::Register {
                    index,
                    bank,
                    first,
                    last,
                } => {
                    let first = u16::try_from(value(first)?).ok()?;
                    let last = last
                        .as_ref()
                        .map_or(Some(first), |it| value(it)?.try_into().ok())?;
                    let dwords = u32::from(last.checked_sub(first)?) + 1;
                    let reg = Operand::from(Reg::new(*bank, first.into(), dwords).ok()?);
                    self.operands[*index] = reg.with_modifiers(self.operands[*index].modifiers());
                }
                Hole::Integer(index, formula) => self.operands[*index] = value(formula)?.into(),
                Hole::Modifier(index, formula) => {
                    let modifier = &mut self.modifiers[*index];
                    *modifier = Modifier::new(modifier.kind(), value(formula)?);
                }
            }
        }
        Some(Statement::new(self.instruction, &self.operands).with_modifiers(&self.modifiers))
    }
}

/// Takes the `[first]` or `[first:last]` of a register, wherever it is among its source modifiers.
fn register(
    index: usize,
    bank: Bank,
    part: &mut Scanner<'_>,
    symbols: &SymbolTable,
    target: Target,
) -> Option<Hole> {
    part.position = part.text.find('[')? + 1;
    let first = Formula::parse(part, symbols, target)?;
    let last = match part.eat(b':') {
        true => Some(Formula::parse(part, symbols, target)?),
        false => None,
    };
    (part.eat(b']') && !part.rest().contains('[')).then_some(Hole::Register {
        index,
        bank,
        first,
        last,
    })
}
