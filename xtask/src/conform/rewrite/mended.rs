//! `fix` on compiled code that has lost its waits, and on hand-written code as it ships.

use amdgpu_analysis::{Change, Rule};
use amdgpu_asm::lift::{Item, Module, Remark};
use amdgpu_asm::{FixOptions, Fixed};
use amdgpu_codec::{Inst, Operation};
use amdgpu_object::{CodeObject, LintFinding, Policy, Severity};
use anyhow::Result;

use super::for_each;
use crate::conform::{Args, Report};
use crate::corpus::Package;

/// The most waits that `fix` may insert, for each of the compiler's.
const MOST_WAITS: f64 = 1.1;

#[derive(Default)]
struct Outcome {
    report: Report,
    /// The waits and wait states that the compiler had, and those that were inserted.
    waits: [usize; 2],
    changed: usize,
}

pub fn compare(args: &Args) -> Result<Report> {
    let mut report = Report::default();
    for package in Package::compiled() {
        let outcomes = for_each(package, args, |_, name, object| blank_and_fix(name, object))?;
        let [theirs, ours] =
            [0, 1].map(|side| outcomes.iter().map(|it| it.waits[side]).sum::<usize>());
        let ratio = ours as f64 / theirs as f64;
        report.note(format!("{package}: {} code objects lose {theirs} waits and wait states, and get {ours}: {ratio:.3} times", outcomes.len()));
        report.compare(ratio <= MOST_WAITS, true, || {
            format!("{package} gets at most {MOST_WAITS} times the waits")
        });
        outcomes.into_iter().for_each(|it| report.merge(it.report));
    }
    let outcomes = for_each(Package::Aiter, args, |_, name, object| fix(name, object))?;
    let changed = outcomes.iter().filter(|it| it.changed > 0).count();
    let changes: usize = outcomes.iter().map(|it| it.changed).sum();
    report.note(format!(
        "aiter: {changes} changes in {changed} of {} code objects",
        outcomes.len()
    ));
    outcomes.into_iter().for_each(|it| report.merge(it.report));
    Ok(report)
}

fn is_wait(inst: &Inst) -> bool {
    inst.opcode().mnemonic().starts_with("s_wait") && inst.opcode().mnemonic() != "s_wait_event"
        || matches!(
            inst.opcode().operation(),
            Some(Operation::Nop | Operation::VectorNop)
        )
}

/// The object without its waits and wait states, and how many those were. `None` if its code cannot move.
pub fn without_waits(object: &CodeObject<'_>) -> Result<Option<(Vec<u8>, usize)>> {
    let (mut module, mut blanked) = (Module::lift(object)?, 0);
    if module
        .remarks()
        .iter()
        .any(|it| matches!(it, Remark::Unfollowed { .. }))
    {
        return Ok(None);
    }
    for (_, body) in module.code_mut() {
        let before = body.lines().len();
        body.lines_mut()
            .retain(|line| !matches!(&line.item, Item::Op(op) if is_wait(&op.inst)));
        blanked += before - body.lines().len();
    }
    Ok(Some((module.code_object()?, blanked)))
}

fn blank_and_fix(name: &str, object: &CodeObject<'_>) -> Result<Outcome> {
    let Some((bare, blanked)) = without_waits(object)? else {
        return Ok(Outcome::default());
    };
    let outcome = fix(name, &CodeObject::parse(&bare)?)?;
    Ok(Outcome {
        waits: [blanked, outcome.waits[1]],
        ..outcome
    })
}

/// Requires that no wait or hazard is left, and that a second run finds nothing to do.
fn fix(name: &str, object: &CodeObject<'_>) -> Result<Outcome> {
    let (fixed, mut report) = (
        Fixed::of_object(object, FixOptions::new())?,
        Report::default(),
    );
    let mended = CodeObject::parse(fixed.object())?;
    let is_left = |it: &&LintFinding| {
        it.severity() == Severity::Error
            && (it.hazard().is_some()
                || it
                    .code()
                    .is_some_and(|it| !it.fix().is_empty() || it.rule() == Rule::MissingWait))
    };
    let reviews = Policy::new().review(&mended, &mended.kernels()?)?;
    let left = reviews.iter().flat_map(|it| &it.findings).find(is_left);
    report.compare(left.map(|it| it.to_string()), None, || {
        format!("{name}, an error that is left")
    });
    if !fixed.fixes().is_empty() {
        let again = Fixed::of_object(&mended, FixOptions::new())?;
        report.compare(again.fixes().first().map(|it| it.to_string()), None, || {
            format!("{name}, fixed twice")
        });
    }
    let edits = fixed.fixes().iter().filter_map(|it| it.edit());
    let inserted = edits.filter(|it| {
        matches!(
            it.change(),
            Change::InsertBefore(_) | Change::InsertAfter(_)
        )
    });
    Ok(Outcome {
        report,
        waits: [0, inserted.count()],
        changed: fixed.fixes().len(),
    })
}
