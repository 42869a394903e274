//! Taking times.

use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

/// Something to time.
pub type Work<'a> = &'a mut dyn FnMut() -> Result<()>;

pub fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}

/// The median seconds of each piece of work. They take turns, so that both meet the same machine,
/// after one round that only warms the caches.
///
/// A shared machine changes its pace from second to second, and two plain medians may come from
/// different paces. So each later piece is given by the median of its ratios to the first.
pub fn medians<const N: usize>(rounds: usize, mut works: [Work; N]) -> Result<[f64; N]> {
    let mut samples = [const { Vec::new() }; N];
    for round in 0..=rounds {
        for (work, samples) in works.iter_mut().zip(&mut samples) {
            let start = Instant::now();
            work()?;
            if round > 0 {
                samples.push(start.elapsed().as_secs_f64());
            }
        }
    }
    let (first, pace) = (samples[0].clone(), median(samples[0].clone()));
    Ok(samples.map(|own| {
        pace * median(Vec::from_iter(
            own.iter().zip(&first).map(|(own, first)| own / first),
        ))
    }))
}

/// Keeps this thread, and the commands that it starts, on one core while `work` runs. A `taskset`
/// before each command would add its own start to every time.
pub fn on_one_core<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    let (shell, pid) = (Shell::new()?, std::process::id().to_string());
    let cores = cmd!(shell, "taskset --pid --cpu-list {pid}").read()?;
    let cores = cores.rsplit(' ').next().unwrap_or_default();
    let first = cores.split([',', '-']).next().unwrap_or_default();
    cmd!(shell, "taskset --pid --cpu-list {first} {pid}").read()?;
    let result = work();
    cmd!(shell, "taskset --pid --cpu-list {cores} {pid}").read()?;
    result
}

/// Runs a command that must succeed, and discards what it prints.
pub fn run_silently(command: &mut Command) -> Result<()> {
    let status = command
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .status()?;
    ensure!(status.success(), "{command:?} ended with {status}");
    Ok(())
}
