//! Short sequences and random graphs of the lines in `lines.txt`.

use amdgpu_body::{Body, Entry, Op};
use amdgpu_codec::Inst;
use amdgpu_operands::asm::LineChecker;
use amdgpu_targets::{Generation, Target, WaveSize};
use anyhow::{Context, Result};
use fastrand::Rng;

/// The line that turns on expert scheduling, as `llc` opens a kernel with it.
const EXPERT_MODE: &str = "s_setreg_imm32_b32 hwreg(HW_REG_WAVE_SCHED_MODE, 0, 2), 2";
const BRANCHES: [&str; 4] = [
    "s_cbranch_scc1 0",
    "s_cbranch_scc0 0",
    "s_cbranch_vccz 0",
    "s_cbranch_execz 0",
];

pub struct Lines {
    target: Target,
    pub plain: Vec<Inst>,
    branches: Vec<Inst>,
    start: Option<Inst>,
    end: Inst,
}

impl Lines {
    pub fn new(target: Target, is_expert: bool) -> Result<Self> {
        let mut checker = LineChecker::new(target);
        let mut inst = |line: &str| Inst::from_report(&checker.check(line)?.report()?).ok();
        let names = match target.wave_size() {
            WaveSize::Wave32 => [("MASK0", "s0"), ("MASK2", "s2"), ("VCC", "vcc_lo")],
            WaveSize::Wave64 => [("MASK0", "s[0:1]"), ("MASK2", "s[2:3]"), ("VCC", "vcc")],
        };
        let spelled = |line: &str| {
            names.iter().fold(line.to_owned(), |line, (word, name)| {
                line.replace(word, name)
            })
        };
        // `llc` takes gfx12's old `s_waitcnt` for a mistake, and before gfx10 keeps s102 for itself.
        let foreign = if target.generation() < Generation::Gfx12 {
            "s102"
        } else {
            "s_waitcnt "
        };
        let is_wanted = |line: &&str| !line.contains(foreign);
        let lines = include_str!("lines.txt")
            .lines()
            .filter(|line| !line.starts_with('#'))
            .filter(is_wanted);
        Ok(Self {
            target,
            plain: lines.filter_map(|line| inst(&spelled(line))).collect(),
            branches: BRANCHES.into_iter().filter_map(&mut inst).collect(),
            start: is_expert.then(|| inst(EXPERT_MODE)).flatten(),
            end: inst("s_endpgm").context("there is no s_endpgm")?,
        })
    }

    /// `insts`, one after another.
    pub fn sequence(&self, insts: impl IntoIterator<Item = Inst>) -> Body {
        self.body(|body| insts.into_iter().for_each(|inst| body.push(inst)))
    }

    /// `count` random lines.
    pub fn random(&self, count: usize, rng: &mut Rng) -> Vec<Inst> {
        (0..count)
            .filter_map(|_| rng.choice(&self.plain).copied())
            .collect()
    }

    /// A few blocks, most of which end in a branch to any of them.
    pub fn graph(&self, rng: &mut Rng) -> Body {
        self.body(|body| {
            let labels = Vec::from_iter((0..rng.usize(2..5)).map(|_| body.label()));
            for &label in &labels {
                body.push(label);
                self.random(rng.usize(1..8), rng)
                    .into_iter()
                    .for_each(|inst| body.push(inst));
                let branch = rng.choice(&self.branches).filter(|_| rng.usize(..4) != 0);
                if let Some((&branch, &to)) = branch.zip(rng.choice(&labels)) {
                    body.push(Op::branch(branch, to));
                }
            }
        })
    }

    fn body(&self, fill: impl FnOnce(&mut Body)) -> Body {
        let mut body = Body::new(self.target);
        let entry = body.label();
        body.add_entry(Entry::new(entry));
        body.push(entry);
        self.start.into_iter().for_each(|start| body.push(start));
        fill(&mut body);
        body.push(self.end);
        body
    }
}
