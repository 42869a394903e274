//! LLVM's list of registers beside ours: which there are, their names, and what kind each is.

use std::collections::BTreeMap;
use std::fmt::Write;

use amdgpu_regs::{Bank, Reg, Special, WaveSize};
use anyhow::{Context, Result};

use super::{Args, Report};
use crate::{files, llvm};

/// LLVM has a second register for each encoding of those that move; their names end like this.
const ENCODING_SUFFIXES: [&str; 5] = ["_ci", "_vi", "_gfx9plus", "_gfxpre11", "_gfx11plus"];

/// One in this many numbered registers is recorded.
const RECORDED_STRIDE: usize = 97;

pub struct Catalogue {
    answer: String,
    /// By LLVM's number; `None` for 0 and for the copies that stand for an encoding.
    regs: Vec<Option<Reg>>,
    numbers: BTreeMap<Reg, usize>,
}

impl Catalogue {
    pub fn ask() -> Result<Self> {
        let answer = llvm::ask("registers", &["registers"], "")?;
        let mut regs = vec![None];
        for row in files::rows(&answer) {
            let is_copy = ENCODING_SUFFIXES
                .iter()
                .any(|suffix| row[0].contains(suffix));
            regs.push(if is_copy {
                None
            } else {
                Some(row[0].parse().context("LLVM has a register that we lack")?)
            });
        }
        let numbers = regs
            .iter()
            .enumerate()
            .filter_map(|(number, reg)| Some(((*reg)?, number)))
            .collect();
        Ok(Self {
            answer,
            regs,
            numbers,
        })
    }

    /// The register that a probe printed as `number`.
    pub fn reg(&self, number: &str) -> Result<Option<Reg>> {
        Ok(self.regs[number.parse::<usize>()?])
    }

    /// LLVM's number for `reg`.
    pub fn number(&self, reg: Reg) -> usize {
        self.numbers[&reg]
    }

    /// LLVM's registers, in our order.
    pub fn regs(&self) -> Vec<Reg> {
        self.numbers.keys().copied().collect()
    }

    pub fn compare(&self, args: &Args) -> Result<Report> {
        let (mut report, mut recorded) = (Report::default(), String::new());
        report.note(format!(
            "{} registers, tuples and halves",
            self.numbers.len()
        ));
        for reg in Reg::all() {
            report.compare(true, self.numbers.contains_key(&reg), || {
                format!("{reg:?} is a register")
            });
        }
        for (number, (row, reg)) in files::rows(&self.answer).zip(&self.regs[1..]).enumerate() {
            let Some(reg) = *reg else { continue };
            if (reg.bank() == Bank::Special || number % RECORDED_STRIDE == 0)
                && !differs_on_purpose(reg)
            {
                let assembly = if has_assembly_name(reg) { row[1] } else { "-" };
                writeln!(recorded, "{}\t{assembly}\t{}", row[0], row[2..].join("\t"))?;
            }
            report.merge(compare_register(reg, &row));
        }
        let columns = "MIR, assembly, DWARF in wave32, DWARF in wave64, is scalar, is inline value, is high half";
        args.record("registers.tsv", columns, &recorded)?;
        Ok(report)
    }
}

/// LLVM prints something for the others too, but its assembler does not read it back.
fn has_assembly_name(reg: Reg) -> bool {
    !reg.to_string().starts_with('$')
}

/// Another width of a read-only value, which LLVM classifies apart from the width that it parses.
fn is_wide_value(reg: Reg) -> bool {
    use Special::{FlatScratchBase, Null64, Null128, Null256};
    matches!(
        reg.special(),
        Some(Null64 | Null128 | Null256 | FlatScratchBase)
    )
}

fn is_scalar_half(reg: Reg) -> bool {
    reg.is_16_bit() && !reg.is_vector()
}

/// `AMDGPUUsage` numbers VCC, and LLVM's tables do not.
pub fn is_vcc(reg: Reg) -> bool {
    matches!(reg.special(), Some(Special::Vcc | Special::VccLo))
}

fn differs_on_purpose(reg: Reg) -> bool {
    is_wide_value(reg) || is_scalar_half(reg) || is_vcc(reg)
}

fn compare_register(reg: Reg, row: &[&str]) -> Report {
    let mut report = Report::default();
    report.compare(reg.mir().to_string().as_str(), row[0], || {
        format!("{reg:?} in MIR")
    });
    if has_assembly_name(reg) {
        report.compare(reg.to_string().as_str(), row[1], || {
            format!("{reg:?} in assembly")
        });
    }
    for (wave_size, theirs) in [(WaveSize::Wave32, row[2]), (WaveSize::Wave64, row[3])] {
        match (reg.dwarf_number(wave_size), theirs.parse().ok()) {
            (Some(512 | 768), None) if is_vcc(reg) => report.exception("vcc-dwarf-number"),
            (ours, theirs) => {
                report.compare(ours, theirs, || format!("{reg:?} in DWARF, {wave_size}"))
            }
        }
    }
    for (question, ours, theirs) in [
        ("scalar", reg.is_scalar(), row[4]),
        ("inline", reg.is_inline_value(), row[5]),
    ] {
        match (ours, theirs == "1") {
            (true, false) if is_wide_value(reg) => report.exception("wide-inline-value"),
            (true, false) if is_scalar_half(reg) && question == "scalar" => {
                report.exception("scalar-half")
            }
            (ours, theirs) => report.compare(ours, theirs, || format!("{reg:?} is {question}")),
        }
    }
    report.compare(reg.is_hi16(), row[6] == "1", || {
        format!("{reg:?} is a high half")
    });
    report
}
