//! Subregisters, super-registers and overlap.

use std::collections::BTreeMap;
use std::fmt::Write;

use amdgpu_regs::{Bank, Reg, RegClass, reg};
use anyhow::{Context, Result};
use fastrand::Rng;

use super::{Args, Catalogue, Report};
use crate::random::pick;
use crate::{files, llvm};

const SAMPLES: usize = 200_000;
const RECORDED_SAMPLES: usize = 600;

/// What one of LLVM's subregister indices selects.
#[derive(Clone, Copy, Debug)]
enum Part {
    Dwords { lane: u32, dwords: u32 },
    Half { lane: u32, high: bool },
}

impl Part {
    /// The part of `v[0:31]` that `reg` is.
    fn of_widest(reg: Reg) -> Option<Self> {
        let lane = reg.index()?;
        Some(match reg.is_16_bit() {
            true => Self::Half {
                lane,
                high: reg.is_hi16(),
            },
            false => Self::Dwords {
                lane,
                dwords: reg.dwords(),
            },
        })
    }

    /// Our answer. LLVM has no index that gives a register itself.
    fn of(self, reg: Reg) -> Option<Reg> {
        match self {
            Self::Dwords { lane, dwords } => reg.subreg(lane, dwords).filter(|&part| part != reg),
            Self::Half { lane, high: false } => reg.subreg(lane, 1)?.lo16(),
            Self::Half { lane, high: true } => reg.subreg(lane, 1)?.hi16(),
        }
    }

    fn lane(self) -> u32 {
        let (Self::Dwords { lane, .. } | Self::Half { lane, .. }) = self;
        lane
    }
}

/// Each register's parts, by subregister index.
type Subregs = BTreeMap<Reg, BTreeMap<u32, Reg>>;

pub fn compare(catalogue: &Catalogue, args: &Args) -> Result<Report> {
    let subregs = ask_subregs(catalogue)?;
    let part = |(index, reg): (&u32, &Reg)| Some((*index, Part::of_widest(*reg)?));
    let parts: BTreeMap<u32, Part> = subregs[&reg!(v[0:31])].iter().filter_map(part).collect();
    let mut report = Report::default();
    report.note(format!(
        "{} subregister indices on every register",
        parts.len()
    ));
    for (reg, theirs) in &subregs {
        report.compare(
            theirs.keys().find(|index| !parts.contains_key(index)),
            None,
            || format!("{reg:?}'s indices"),
        );
        let mut theirs = theirs.iter().peekable();
        for (index, part) in &parts {
            let theirs = theirs
                .next_if(|(next, _)| *next == index)
                .map(|(_, part)| *part);
            report.compare(part.of(*reg), theirs, || format!("{part:?} of {reg:?}"));
        }
    }
    report.merge(compare_supers(catalogue, &subregs, &parts, args)?);
    report.merge(compare_pairs(catalogue, args)?);
    Ok(report)
}

fn ask_subregs(catalogue: &Catalogue) -> Result<Subregs> {
    let mut subregs = Subregs::new();
    for row in files::rows(&llvm::ask("registers", &["subregs"], "")?) {
        let Some(reg) = catalogue.reg(row[0])? else {
            continue;
        };
        let part = |pair: &[&str]| {
            Ok((
                pair[0].parse()?,
                catalogue.reg(pair[1])?.context("an unknown part")?,
            ))
        };
        subregs.insert(reg, row[1..].chunks(2).map(part).collect::<Result<_>>()?);
    }
    Ok(subregs)
}

/// The registers of each bank, so that the small banks are drawn as often as the large.
fn by_bank(regs: &[Reg]) -> Vec<&[Reg]> {
    regs.chunk_by(|a, b| a.bank() == b.bank()).collect()
}

/// Takes a real part of a register, and asks for a super-register in a class of that register's
/// width or of any, at the part's own index or another of its shape.
fn compare_supers(
    catalogue: &Catalogue,
    subregs: &Subregs,
    parts: &BTreeMap<u32, Part>,
    args: &Args,
) -> Result<Report> {
    let wholes: Vec<Reg> = subregs
        .iter()
        .filter(|(_, parts)| !parts.is_empty())
        .map(|(reg, _)| *reg)
        .collect();
    let (banks, classes): (_, Vec<_>) = (by_bank(&wholes), RegClass::iter().collect());
    let widths: Vec<&[RegClass]> = classes
        .chunk_by(|a, b| a.bit_width() == b.bit_width())
        .collect();
    let (mut rng, mut cases, mut input) = (Rng::with_seed(3), Vec::new(), String::new());
    while cases.len() < SAMPLES {
        let bank = pick(&mut rng, &banks);
        let whole = pick(&mut rng, bank);
        let own = &subregs[&whole];
        let (&own_index, &reg) = rng.choice(own).context("a register without parts")?;
        let (&other_index, other) = rng.choice(own).context("a register without parts")?;
        let same_shape = (other.bit_width(), other.is_hi16()) == (reg.bit_width(), reg.is_hi16());
        let index = if same_shape { other_index } else { own_index };
        let as_wide = widths
            .iter()
            .find(|classes| classes[0].bit_width() == whole.bit_width());
        let choices = as_wide
            .copied()
            .filter(|_| rng.u8(..4) > 0)
            .unwrap_or(&classes);
        let class = pick(&mut rng, choices);
        writeln!(input, "{} {index} {class}", catalogue.number(reg))?;
        cases.push((reg, parts[&index].lane(), class));
    }
    let (mut report, mut recorded, mut found) = (Report::default(), String::new(), 0);
    let answers = llvm::ask("registers", &["supers"], &input)?;
    for (case, ((reg, lane, class), answer)) in cases.into_iter().zip(answers.lines()).enumerate() {
        let theirs = catalogue.reg(answer)?;
        found += usize::from(theirs.is_some());
        let ours = reg.superreg(lane, class).filter(|&whole| whole != reg);
        report.compare(ours, theirs, || {
            format!("{reg:?} at lane {lane} of {class}")
        });
        if case < RECORDED_SAMPLES {
            writeln!(
                recorded,
                "{reg:?}\t{lane}\t{class}\t{}",
                theirs.map_or("-".to_owned(), |reg| format!("{reg:?}"))
            )?;
        }
    }
    report.note(format!(
        "{SAMPLES} matching super-registers, of which {found} exist"
    ));
    args.record(
        "register_supers.tsv",
        "register, lane, class, super-register",
        &recorded,
    )?;
    Ok(report)
}

/// Random pairs, most of them near each other, and then every pair of special registers.
fn pairs(regs: &[Reg]) -> Vec<(Reg, Reg)> {
    let (mut rng, banks) = (Rng::with_seed(2), by_bank(regs));
    let pair = |_| {
        let bank = pick(&mut rng, &banks);
        let at = rng.usize(..bank.len());
        let near = &bank[at.saturating_sub(250)..bank.len().min(at + 250)];
        let others = if rng.u8(..8) == 0 { regs } else { near };
        (bank[at], pick(&mut rng, others))
    };
    let specials = regs
        .iter()
        .copied()
        .filter(|reg| reg.bank() == Bank::Special);
    (0..SAMPLES)
        .map(pair)
        .chain(
            specials
                .clone()
                .flat_map(|a| specials.clone().map(move |b| (a, b))),
        )
        .collect()
}

fn compare_pairs(catalogue: &Catalogue, args: &Args) -> Result<Report> {
    let pairs = pairs(&catalogue.regs());
    let input: String = pairs
        .iter()
        .map(|&(a, b)| format!("{} {}\n", catalogue.number(a), catalogue.number(b)))
        .collect();
    let (mut report, mut recorded, mut overlapping) = (Report::default(), String::new(), 0);
    let answers = llvm::ask("registers", &["relate"], &input)?;
    for (case, (&(a, b), row)) in pairs.iter().zip(files::rows(&answers)).enumerate() {
        overlapping += usize::from(row[0] == "1");
        report.compare(a.overlaps(b), row[0] == "1", || {
            format!("{a:?} overlaps {b:?}")
        });
        report.compare(a.contains(b), row[1] == "1", || {
            format!("{a:?} contains {b:?}")
        });
        if case < RECORDED_SAMPLES {
            writeln!(recorded, "{a:?}\t{b:?}\t{}\t{}", row[0], row[1])?;
        }
    }
    report.note(format!(
        "{} pairs, of which {overlapping} overlap",
        pairs.len()
    ));
    args.record(
        "register_pairs.tsv",
        "a, b, a overlaps b, a contains b",
        &recorded,
    )?;
    Ok(report)
}
