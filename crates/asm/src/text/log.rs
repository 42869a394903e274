//! The instructions and findings so far. They are held back because the end of a file can still
//! add to an early line, as when it has not defined a label.

use amdgpu_operands::Verdict;

use super::diagnostic::{CheckedStatement, Diagnostic};
use super::fault::{Fault, Weight};
use super::limits;
use super::place::SourcePlace;

/// Where a finding belongs: before the instruction with this number, or on it.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Turn {
    instruction: usize,
    pub is_on_instruction: bool,
}

#[derive(Default)]
pub(super) struct Log {
    /// The line of each instruction, if they are wanted.
    lines: Vec<u64>,
    instructions: usize,
    /// What messages take beyond the size that any may have.
    pub extra_bytes: usize,
    findings: Vec<(Turn, Weight, Diagnostic)>,
}

impl Log {
    /// The turn of a directive that stands here.
    pub fn turn(&self) -> Turn {
        Turn {
            instruction: self.instructions,
            is_on_instruction: false,
        }
    }

    /// The turn of the instruction that is about to be counted.
    #[inline]
    pub fn instruction_turn(&self) -> Turn {
        Turn {
            instruction: self.instructions,
            is_on_instruction: true,
        }
    }

    #[inline]
    pub fn count_instruction(&mut self, line: Option<u64>) {
        if let Some(line) = line {
            self.lines.push(line);
        }
        self.instructions += 1;
    }

    pub fn add(&mut self, turn: Turn, place: SourcePlace, fault: Fault) {
        const USUAL_MESSAGE_BYTES: usize = 256;
        self.extra_bytes += fault.message.len().saturating_sub(USUAL_MESSAGE_BYTES);
        let is_alike = |(when, weight, it): &(Turn, Weight, Diagnostic)| {
            (*when, *weight) == (turn, fault.weight) && it.place.is_before_on_line(&place)
        };
        let latest = self.findings.last_chunk::<{ limits::FINDINGS_A_LINE }>();
        if !latest.is_some_and(|latest| latest.iter().all(is_alike)) {
            (self.findings).push((turn, fault.weight, Diagnostic::error(place, fault)));
        }
    }

    pub fn len(&self) -> usize {
        self.findings.len()
    }

    pub fn has(&self, weights: &[Weight]) -> bool {
        self.findings.iter().any(|it| weights.contains(&it.1))
    }

    /// Takes the findings to which `judge` gives a verdict, in the order of the text.
    fn take(&mut self, judge: impl Fn(Weight) -> Option<Verdict>) -> (Vec<Turn>, Vec<Diagnostic>) {
        let line = |diagnostic: &Diagnostic| diagnostic.place.outermost().line();
        (self.findings).sort_by_key(|(turn, _, diagnostic)| (*turn, line(diagnostic)));
        let judged = self.findings.drain(..).filter_map(|(turn, weight, it)| {
            let verdict = judge(weight)?;
            Some((turn, Diagnostic { verdict, ..it }))
        });
        judged.unzip()
    }

    /// The findings as `asm` has them. What cannot be judged is an error, unless there are others:
    /// it is then most likely their echo.
    pub fn take_for_assembly(&mut self) -> Vec<Diagnostic> {
        let has_errors = self.has(&[Weight::Error, Weight::Unresolved]);
        let (_, diagnostics) = self.take(|weight| match weight {
            Weight::Remark => Some(Verdict::Ok),
            Weight::Warning | Weight::External => Some(Verdict::Warning),
            Weight::Error | Weight::Unresolved => Some(Verdict::Error),
            Weight::Unchecked => (!has_errors).then_some(Verdict::Error),
        });
        diagnostics
    }

    /// Hands over each statement as `check` has it, and starts afresh.
    pub fn deliver<E>(
        &mut self,
        is_whole_file: bool,
        visit: &mut impl FnMut(CheckedStatement<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        let (turns, diagnostics) = self.take(|weight| match weight {
            Weight::Remark => Some(Verdict::Ok),
            Weight::Warning => Some(Verdict::Warning),
            Weight::Error => Some(Verdict::Error),
            Weight::Unresolved if is_whole_file => Some(Verdict::Error),
            Weight::External if is_whole_file => None,
            Weight::Unchecked | Weight::Unresolved | Weight::External => Some(Verdict::Unchecked),
        });
        let mut visit = |line, diagnostics| visit(CheckedStatement { line, diagnostics });
        let (mut visited, mut rest) = (0, &diagnostics[..]);
        // The findings of one instruction go together, and each of a directive goes alone.
        for group in turns.chunk_by(|a, b| a == b && a.is_on_instruction) {
            let (turn, findings) = (group[0], &rest[..group.len()]);
            let legal = &self.lines[visited..turn.instruction];
            legal.iter().try_for_each(|&line| visit(line, &[]))?;
            match turn.is_on_instruction {
                true => visit(self.lines[turn.instruction], findings)?,
                false => visit(findings[0].place.outermost().line(), findings)?,
            }
            visited = turn.instruction + usize::from(turn.is_on_instruction);
            rest = &rest[group.len()..];
        }
        (self.lines[visited..].iter()).try_for_each(|&line| visit(line, &[]))?;
        self.lines.clear();
        (self.instructions, self.extra_bytes) = (0, 0);
        Ok(())
    }
}
