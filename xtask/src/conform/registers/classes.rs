//! Each class's width and whole membership, and the subclass relation that follows from them.

use std::collections::BTreeSet;
use std::fmt::Write;

use amdgpu_regs::{Reg, RegClass};
use anyhow::{Context, Result};

use super::{Args, Catalogue, Report};
use crate::{files, llvm};

struct Class {
    ours: RegClass,
    bits: u32,
    members: BTreeSet<Reg>,
}

pub fn compare(catalogue: &Catalogue, args: &Args) -> Result<Report> {
    let (mut report, mut recorded, mut classes) = (Report::default(), String::new(), Vec::new());
    let regs = catalogue.regs();
    for row in files::rows(&llvm::ask("registers", &["classes"], "")?) {
        let member = |number: &&str| {
            catalogue
                .reg(number)?
                .context("a class has a register that we lack")
        };
        let members = row[3..].iter().map(member).collect::<Result<_>>()?;
        let class = Class {
            ours: row[0].parse()?,
            bits: row[1].parse()?,
            members,
        };
        report.compare(class.ours.is_allocatable(), row[2] == "1", || {
            format!("{} is allocatable", row[0])
        });
        compare_members(&class, &regs, &mut report);
        let [first, last] = [class.members.first(), class.members.last()]
            .map(|reg| reg.map_or("-".to_owned(), |reg| format!("{reg:?}")));
        writeln!(
            recorded,
            "{}\t{}\t{first}\t{last}",
            row[..3].join("\t"),
            class.members.len()
        )?;
        classes.push(class);
    }
    report.compare(RegClass::iter().len(), classes.len(), || {
        "the number of classes".to_owned()
    });
    report.note(format!(
        "{} classes, each against every register and every other class",
        classes.len()
    ));
    for (a, b) in classes
        .iter()
        .flat_map(|a| classes.iter().map(move |b| (a, b)))
    {
        let theirs = a.bits == b.bits && a.members.is_subset(&b.members);
        report.compare(a.ours.is_subclass_of(b.ours), theirs, || {
            format!("{} within {}", a.ours, b.ours)
        });
    }
    args.record(
        "register_classes.tsv",
        "class, bits, allocatable, members, first, last",
        &recorded,
    )?;
    Ok(report)
}

fn compare_members(class: &Class, regs: &[Reg], report: &mut Report) {
    let ours = class.ours;
    report.compare(ours.bit_width(), class.bits, || format!("{ours}'s width"));
    report.compare(ours.member_count() as usize, class.members.len(), || {
        format!("{ours}'s size")
    });
    report.compare(
        ours.members().eq(class.members.iter().copied()),
        true,
        || format!("{ours} lists its members"),
    );
    let mut members = class.members.iter().peekable();
    for reg in regs {
        report.compare(
            ours.contains(*reg),
            members.next_if_eq(&reg).is_some(),
            || format!("{reg:?} in {ours}"),
        );
    }
}
