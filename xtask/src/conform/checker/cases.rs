//! The lines to ask about on one target.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, HashSet};

use amdgpu_operands::{Instruction, InstructionSignature, Operand, Special};
use amdgpu_targets::{Processor, Target};
use fastrand::Rng;

use super::changes;
use super::line::{Half, Line};

/// Changed lines for each signature of each mnemonic, and for the first to use a signature.
const CHANGES: usize = 2;
const FIRST_CHANGES: usize = 30;
/// Mnemonics with rules of their own get as many as a first use.
const SPECIAL: [&str; 8] = [
    "lane",
    "rev_b64",
    "rev_i64",
    "subrev_f32",
    "movrel",
    "accvgpr",
    "gws",
    "div_",
];

/// A line to ask about.
pub struct Case {
    pub line: Line,
    pub text: String,
    /// It is an unchanged line, so it is not enough that both sides refuse it.
    pub must_be_legal: bool,
}

/// A legal line for each mnemonic, as the first of `targets` that has it would write it.
pub fn examples(targets: &[Target]) -> Vec<Half> {
    let mut examples = BTreeMap::new();
    for &target in targets {
        for instruction in Instruction::iter() {
            let mut signatures = instruction.signatures(target).filter(|it| !it.is_vopd());
            if let Entry::Vacant(entry) = examples.entry(instruction.mnemonic())
                && let Some(half) = signatures.find_map(|it| Half::example(instruction, it, target))
            {
                entry.insert(half);
            }
        }
    }
    examples.into_values().collect()
}

pub fn on(target: Target, examples: &[Half]) -> Vec<Case> {
    let mut lines = Lines {
        target,
        rng: crate::random::for_target(target),
        lines: Vec::new(),
    };
    lines.singles();
    lines.pairs();
    lines.foreign(examples);

    // The second wave size changes little but the lane masks.
    let is_default_wave = target == target.processor().target();
    let is_vector = |line: &Line| line.0[0].instruction.mnemonic().starts_with("v_");
    let lines = lines
        .lines
        .into_iter()
        .filter(|(line, _)| (is_default_wave || is_vector(line)) && !exports_to_register(line));
    let case = |(line, must_be_legal): (Line, bool)| Case {
        text: line.to_string(),
        line,
        must_be_legal,
    };
    lines
        .step_by(if is_default_wave { 1 } else { 4 })
        .map(case)
        .collect()
}

/// No text says this: there, `null` is the export target of that name.
fn exports_to_register(line: &Line) -> bool {
    matches!(line.0[0].instruction.mnemonic(), "exp" | "export")
        && line.operands().next().and_then(Operand::reg) == Some(Special::Null.reg())
}

/// Lines, and whether each is meant to be legal.
struct Lines {
    target: Target,
    rng: Rng,
    lines: Vec<(Line, bool)>,
}

impl Lines {
    fn add(&mut self, legal: Line, signatures: &[&InstructionSignature], changes: usize) {
        for _ in 0..changes {
            let (mut line, half) = (legal.clone(), self.rng.usize(..signatures.len()));
            changes::change(&mut line.0[half], signatures[half], &mut self.rng);
            // Both halves share the constant bus and the literal.
            if signatures.len() == 2 && self.rng.bool() {
                changes::change(&mut line.0[1 - half], signatures[1 - half], &mut self.rng);
            }
            self.lines.push((line, false));
        }
        self.lines.push((legal, true));
    }

    fn singles(&mut self) {
        let (target, mut used) = (self.target, HashSet::new());
        for instruction in Instruction::iter() {
            for signature in instruction.signatures(target).filter(|it| !it.is_vopd()) {
                let is_special = SPECIAL
                    .iter()
                    .any(|part| instruction.mnemonic().contains(part));
                let changes = if used.insert(std::ptr::from_ref(signature)) || is_special {
                    FIRST_CHANGES
                } else {
                    CHANGES
                };
                if let Some(half) = Half::example(instruction, signature, target) {
                    self.add(Line(vec![half]), &[signature], changes);
                }
            }
        }
    }

    /// Mnemonics that the target lacks, written as the first target that has them would write them.
    fn foreign(&mut self, examples: &[Half]) {
        let foreign = examples
            .iter()
            .filter(|half| half.instruction.signatures(self.target).next().is_none());
        // The assembler is slow to refuse an alias that it does not know.
        let foreign = foreign.filter(|half| {
            half.instruction
                .resolve(Processor::Gfx1250)
                .is_none_or(|own| own == half.instruction)
        });
        self.lines
            .extend(foreign.map(|half| (Line(vec![half.clone()]), false)));
    }

    fn pairs(&mut self) {
        let target = self.target;
        let signatures = |it: Instruction| {
            it.signatures(target)
                .filter(|signature| signature.is_vopd())
                .map(move |signature| (it, signature))
        };
        let halves: Vec<_> = Instruction::iter().flat_map(signatures).collect();
        for &(x, first) in &halves {
            self.lines
                .push((Line(vec![Half::legal(x, first, 0, target)]), false));
            for &(y, second) in halves
                .iter()
                .filter(|(_, second)| second.is_vopd_y() != first.is_vopd_y())
            {
                let pair = |shift| {
                    Line(vec![
                        Half::legal(x, first, 0, target),
                        Half::legal(y, second, shift, target),
                    ])
                };
                let is_wide = x.mnemonic().ends_with("f64");
                if first.is_vopd_x() && first.encoding() == second.encoding() {
                    let legal = pair(if is_wide { 10 } else { 9 });
                    let mut shared = legal.clone();
                    shared.0[1].operands[1] = legal.0[0].operands[1];
                    self.lines.push((shared, false));
                    self.add(legal, &[first, second], 12);
                    self.lines
                        .extend([0, 1, 4, 6].map(|shift| (pair(shift), false)));
                } else {
                    self.lines.push((pair(11), false));
                }
            }
        }
    }
}
