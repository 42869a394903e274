//! Formulas over bits, as ordered binary decision diagrams. Equal formulas have equal numbers.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

/// Past this much work, every answer is [`TRUE`] and the proof is given up.
const MOST_STEPS: usize = 1 << 23;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Formula(u32);

pub const FALSE: Formula = Formula(0);
pub const TRUE: Formula = Formula(1);

/// A bit, and what holds if it is 0 and if it is 1. Lower bits lie nearer the root.
type Node = (u32, [Formula; 2]);

pub struct Formulas {
    nodes: Vec<Node>,
    numbers: BTreeMap<Node, Formula>,
    choices: BTreeMap<[Formula; 3], Formula>,
    cases: BTreeMap<(Formula, u32), [Formula; 2]>,
}

impl Formulas {
    pub fn new() -> Self {
        Self {
            nodes: Vec::from([(u32::MAX, [FALSE; 2]), (u32::MAX, [TRUE; 2])]),
            numbers: BTreeMap::new(),
            choices: BTreeMap::new(),
            cases: BTreeMap::new(),
        }
    }

    pub fn is_exhausted(&self) -> bool {
        self.choices.len() + self.cases.len() > MOST_STEPS
    }

    fn node(&mut self, bit: u32, cases: [Formula; 2]) -> Formula {
        if cases[0] == cases[1] {
            return cases[0];
        }
        *self.numbers.entry((bit, cases)).or_insert_with(|| {
            self.nodes.push((bit, cases));
            Formula(self.nodes.len() as u32 - 1)
        })
    }

    pub fn bit(&mut self, bit: u32) -> Formula {
        self.node(bit, [FALSE, TRUE])
    }

    /// What is left of `formula` if `bit` is 0, and if it is 1.
    pub fn cases(&mut self, formula: Formula, bit: u32) -> [Formula; 2] {
        let (top, below) = self.nodes[formula.0 as usize];
        if top >= bit {
            return if top == bit { below } else { [formula; 2] };
        }
        if let Some(&known) = self.cases.get(&(formula, bit)) {
            return known;
        }
        let [zero, one] = below.map(|it| self.cases(it, bit));
        let cases = [0, 1].map(|case| self.node(top, [zero[case], one[case]]));
        self.cases.insert((formula, bit), cases);
        cases
    }

    /// The second of `cases` where `condition` holds, and the first elsewhere.
    pub fn choose(&mut self, condition: Formula, [otherwise, then]: [Formula; 2]) -> Formula {
        let key = [condition, otherwise, then];
        match key {
            [FALSE, it, _] | [TRUE, _, it] | [it, FALSE, TRUE] => return it,
            _ if otherwise == then => return then,
            _ if self.is_exhausted() => return TRUE,
            _ => {}
        }
        if let Some(&known) = self.choices.get(&key) {
            return known;
        }
        let top = key
            .iter()
            .fold(u32::MAX, |top, it| top.min(self.nodes[it.0 as usize].0));
        let [condition, otherwise, then] = key.map(|it| self.cases(it, top));
        let cases = [0, 1].map(|case| self.choose(condition[case], [otherwise[case], then[case]]));
        let chosen = self.node(top, cases);
        self.choices.insert(key, chosen);
        chosen
    }

    pub fn and(&mut self, a: Formula, b: Formula) -> Formula {
        self.choose(a, [FALSE, b])
    }

    pub fn and_not(&mut self, a: Formula, b: Formula) -> Formula {
        self.choose(b, [a, FALSE])
    }

    pub fn or(&mut self, a: Formula, b: Formula) -> Formula {
        self.choose(a, [b, TRUE])
    }

    /// Where `formula` holds for some value of `bit`.
    pub fn for_some(&mut self, formula: Formula, bit: u32) -> Formula {
        let [zero, one] = self.cases(formula, bit);
        self.or(zero, one)
    }

    /// The truth table `table` of `inputs`, of which the first is the lowest bit of a row.
    pub fn table(&mut self, table: u8, inputs: &[Formula]) -> Formula {
        let Some((&last, rest)) = inputs.split_last() else {
            return if table & 1 == 1 { TRUE } else { FALSE };
        };
        let cases = [table, table >> (1 << rest.len())].map(|half| self.table(half, rest));
        self.choose(last, cases)
    }

    /// `formula` with each bit replaced by its formula, all at once.
    pub fn substitute(&mut self, formula: Formula, bits: &[(u32, Formula)]) -> Formula {
        let Some((&(bit, value), rest)) = bits.split_first() else {
            return formula;
        };
        let cases = self
            .cases(formula, bit)
            .map(|case| self.substitute(case, rest));
        self.choose(value, cases)
    }
}
