//! Each lint rule has a fixture that trips it.

use std::collections::{BTreeMap, BTreeSet};

use amdgpu_object::{CodeObject, Finding, ObjectRule, Severity};

use crate::build::with_descriptor;
use crate::{fixture, kernel};

/// The values that each kernel's finding must show, from `tests/fixtures/src/lint-*.s`.
const VALUES: &str = include_str!("lint.tsv");

fn rules() -> BTreeSet<&'static str> {
    let rules = ObjectRule::iter().filter(|it| it.group() != "Loading");
    rules.map(ObjectRule::name).collect()
}

fn lint(name: &str) -> Vec<(String, Vec<Finding>)> {
    let file = fixture(name);
    let kernels = CodeObject::parse(&file).unwrap().kernels().unwrap();
    kernels
        .iter()
        .map(|it| (it.name().to_owned(), it.lint()))
        .collect()
}

/// The worst finding of each kernel that is meant to have one.
fn tripped() -> BTreeMap<String, Finding> {
    let kernels = [
        "lint-gfx90a.o",
        "lint-gfx1100.o",
        "lint-gfx1200.o",
        "lint-gfx802.o",
    ]
    .into_iter()
    .flat_map(lint);
    let worst = kernels.filter_map(|(name, findings)| {
        assert_eq!(findings.is_empty(), name == "clean", "{name}: {findings:?}");
        let (first, others) = findings.split_first()?;
        assert!(
            others.iter().all(|it| it.severity() < first.severity()),
            "{name}: {findings:?}"
        );
        Some((name, *first))
    });
    worst.collect()
}

#[test]
fn each_rule_is_tripped_by_the_kernel_that_is_named_after_it() {
    let tripped = tripped();
    for (name, finding) in &tripped {
        assert_eq!(
            finding.rule(),
            name.split("__").next().unwrap().replace('_', "-")
        );
    }
    assert_eq!(
        BTreeSet::from_iter(tripped.values().map(Finding::rule)),
        rules()
    );
}

#[test]
fn each_finding_shows_its_values() {
    let rows = VALUES.lines().filter_map(|line| line.split_once('\t'));
    let values: BTreeMap<_, _> = rows.collect();
    for (name, finding) in tripped() {
        let message = finding.to_string();
        let mut words = message.split([' ', ',', ';', '`']);
        for value in values[&name[..]].split(' ') {
            assert!(
                words.any(|word| word == value),
                "{name}: {value} in `{message}`"
            );
        }
    }
}

#[test]
fn working_kernels_get_notes_at_most() {
    for name in [
        "demo-gfx90a.o",
        "demo-gfx942.co",
        "demo-gfx1100.co",
        "demo-gfx1200.co",
        "gemm-gfx942.co",
    ] {
        for (kernel, findings) in lint(name) {
            assert!(
                findings.iter().all(|it| it.severity() == Severity::Note),
                "{kernel}: {findings:?}"
            );
        }
    }
}

#[test]
fn linked_code_must_start_at_a_multiple_of_256() {
    let file = fixture("demo-gfx942.co");
    let descriptor = *kernel(&file, "saxpy").descriptor().unwrap();
    for (skew, errors) in [(4, 1), (64, 1), (128, 1), (256, 0)] {
        let offset = descriptor.entry_offset_bytes() + skew;
        let file = with_descriptor(
            &file,
            &descriptor,
            &descriptor.with_entry_offset_bytes(offset),
        );
        let findings = kernel(&file, "saxpy").lint();
        let found = findings.iter().filter(|it| it.rule() == "entry-alignment");
        assert_eq!(found.count(), errors, "{skew}");
    }
}
