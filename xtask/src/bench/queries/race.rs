//! Timing one query on both sides, and checking that the answers are equal.

use std::hint::black_box;
use std::time::Instant;

use amdgpu_regs::{Encoding, Reg};
use anyhow::{Context, Result, ensure};

use crate::bench::timing::median;
use crate::llvm;

/// Too many for a branch predictor to learn their order, and few enough to stay in cache.
const CASES: usize = 1 << 16;
const PASSES: usize = 15;
const ROUNDS: usize = 5;

#[derive(Clone)]
pub struct Outcome {
    pub query: &'static str,
    pub function: &'static str,
    pub ours_ns: f64,
    pub llvm_ns: f64,
}

/// An answer as the probe prints it.
pub trait Answer {
    fn spelled(self) -> String;
}

impl Answer for bool {
    fn spelled(self) -> String {
        u8::from(self).to_string()
    }
}

impl Answer for u32 {
    fn spelled(self) -> String {
        self.to_string()
    }
}

impl Answer for Option<Reg> {
    fn spelled(self) -> String {
        self.map_or("none".to_owned(), |reg| reg.mir().to_string())
    }
}

impl Answer for Option<Encoding> {
    fn spelled(self) -> String {
        self.map_or("none".to_owned(), |encoding| {
            encoding.low_byte().to_string()
        })
    }
}

/// Times `ours` and LLVM's `function` in turns, on cases from `draw` that `spell` gives the probe.
pub fn race<Case: Copy, A: Answer>(
    [query, function]: [&'static str; 2],
    draw: impl FnMut() -> Case,
    spell: impl Fn(Case) -> String,
    ours: impl Fn(Case) -> A + Copy,
) -> Result<Outcome> {
    let cases: Vec<Case> = std::iter::repeat_with(draw).take(CASES).collect();
    let input: String = cases.iter().map(|&case| spell(case) + "\n").collect();
    let (mut ours_ns, mut llvm_ns) = (Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        let output = llvm::ask("queries", &[function, &PASSES.to_string()], &input)?;
        let mut lines = output.lines();
        llvm_ns.push(lines.next().context("the probe printed no time")?.parse()?);
        ours_ns.push(median((0..PASSES).map(|_| pass_ns(&cases, ours)).collect()));
        for &case in &cases {
            let (ours, theirs) = (ours(case).spelled(), lines.next().unwrap_or("nothing"));
            ensure!(
                ours == theirs,
                "{function} {}: ours {ours}, LLVM {theirs}",
                spell(case)
            );
        }
    }
    Ok(Outcome {
        query,
        function,
        ours_ns: median(ours_ns),
        llvm_ns: median(llvm_ns),
    })
}

/// Each answer is used alone, as in the probe, so that the loop is neither dropped nor vectorised.
#[inline(never)]
fn pass_ns<Case: Copy, A>(cases: &[Case], ours: impl Fn(Case) -> A) -> f64 {
    let start = Instant::now();
    for &case in black_box(cases) {
        black_box(ours(case));
    }
    start.elapsed().as_secs_f64() * 1e9 / cases.len() as f64
}
