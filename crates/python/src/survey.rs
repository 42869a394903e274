//! The jobs on every kernel of a file or folder.

use amdgpu_object::{ObjectError, Policy, Topic};
use amdgpu_survey::{Baseline, Build, Found, Linted, Measure, Outcome as Met, Peak, Summary};
use amdgpu_targets::Escaped;
use pyo3::prelude::*;
use serde::Serialize;

use crate::arguments::Parsed;
use crate::failure::{Failure, Outcome};
use crate::source::{Noted, Source};
use crate::{Lines, lines};

/// Whether it is an error to find no kernel. An empty listing is an answer; for a check it is none.
#[derive(PartialEq)]
enum Kernels {
    Optional,
    Required,
}

/// What `work` makes of each code object. Between batches, Ctrl-C is heard.
fn collect<T: Send>(
    source: &Source,
    kernel: Option<&str>,
    kernels: Kernels,
    work: impl Fn(Found<'_>) -> Result<T, ObjectError> + Sync,
) -> Outcome<Noted<Vec<T>>> {
    let (mut results, mut notes) = (Vec::new(), Vec::new());
    let coverage = source.survey(kernel).run(work, |outcomes, _| {
        for outcome in outcomes {
            match outcome {
                Met::Read(result) => results.push(result),
                Met::Unreadable(error) => return Err(Failure::from(error)),
                Met::Note(note) => notes.push(Escaped(&note).to_string()),
            }
        }
        Ok(Python::attach(|py| py.check_signals())?)
    })?;
    notes.dedup();
    match coverage.silence().filter(|_| kernels == Kernels::Required) {
        Some(silence) if notes.is_empty() => Err(silence.into()),
        Some(_) => Err(format!("nothing was judged: {}", notes.join("; ")).into()),
        None => Ok((results, notes)),
    }
}

#[pyfunction]
pub fn kernels(py: Python<'_>, source: &Source, kernel: Option<&str>) -> Outcome<Noted<Lines>> {
    py.detach(|| {
        let work = |found: Found<'_>| Ok(gfxq::json::kernels(found.file(), found.kernels()));
        let (all, notes) = collect(source, kernel, Kernels::Optional, work)?;
        Ok((all.concat(), notes))
    })
}

#[pyfunction]
pub fn lint(
    py: Python<'_>,
    source: &Source,
    kernel: Option<&str>,
    notes: bool,
    allow: Vec<Parsed<Topic>>,
    deny: Vec<Parsed<Topic>>,
    baseline: &str,
) -> Outcome<Noted<Lines>> {
    py.detach(|| {
        let policy = Policy::new().with_notes(notes);
        let policy = allow
            .iter()
            .map(|it| it.0)
            .try_fold(policy, Policy::allow)?;
        let policy = deny.iter().map(|it| it.0).try_fold(policy, Policy::deny)?;
        let mut known = (!baseline.is_empty())
            .then(|| Baseline::parse(baseline))
            .transpose()?;
        let (mut all, mut said) = collect(source, kernel, Kernels::Required, |it| {
            Linted::new(it, &policy)
        })?;
        let mut summary = Summary::default();
        for linted in &mut all {
            known.iter_mut().for_each(|it| it.excuse(linted));
            summary.add(linted);
        }
        if let bytes @ 1.. = summary.unjudged_bytes() {
            let all = bytes + summary.judged_bytes();
            said.push(format!("{bytes} of {all} bytes of code were not judged"));
        }
        Ok((lines(all.iter().flat_map(Linted::findings)), said))
    })
}

#[derive(Serialize)]
struct Pressure {
    #[serde(flatten)]
    measure: Measure,
    #[serde(flatten)]
    peak: Peak,
}

fn measure(found: Found<'_>) -> Result<Lines, ObjectError> {
    let mut all = Vec::new();
    for kernel in found.kernels() {
        let program = kernel.program()?;
        let pressure = program.pressure();
        all.push(Pressure {
            measure: Measure::new(found.file(), kernel, &pressure),
            peak: Peak::new(kernel, &program, &pressure),
        });
    }
    Ok(lines(all))
}

#[pyfunction]
pub fn pressure(py: Python<'_>, source: &Source, kernel: Option<&str>) -> Outcome<Noted<Lines>> {
    py.detach(|| {
        let (all, notes) = collect(source, kernel, Kernels::Optional, measure)?;
        Ok((all.concat(), notes))
    })
}

fn build(source: &Source, kernel: Option<&str>) -> Outcome<Noted<Build>> {
    let (parts, notes) = collect(source, kernel, Kernels::Required, |it| Ok(Build::of(it)))?;
    let mut build = Build::default();
    parts.into_iter().for_each(|it| build.append(it));
    Ok((build, notes))
}

#[pyfunction]
pub fn diff(
    py: Python<'_>,
    old: &Source,
    new: &Source,
    kernel: Option<&str>,
) -> Outcome<Noted<Lines>> {
    py.detach(|| {
        let ((old, old_notes), (new, new_notes)) = (build(old, kernel)?, build(new, kernel)?);
        Ok((
            lines(old.compare(&new).changes()),
            [old_notes, new_notes].concat(),
        ))
    })
}
