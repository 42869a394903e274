//! `lint` and `pressure` on a kernel's code, from source and from binaries.

use std::fs;

use serde_json::{Value, json};

use crate::column;
use crate::common::{Run, fixture, gfxq};

fn fault(name: &str) -> String {
    fixture(&format!("faults/{name}.s"))
}

/// Runs a subcommand on what a source file assembles to.
fn on_binary(subcommand: &str, source: &str, flags: &[&str]) -> Run {
    let folder = tempfile::tempdir().unwrap();
    let object = folder.path().join("k.co").display().to_string();
    assert_eq!(gfxq(&["asm", source, "-o", &object]).status, 0, "{source}");
    gfxq(&[&[subcommand, &object], flags].concat())
}

#[test]
fn each_fault_is_found_on_its_line_and_its_twin_is_clean() {
    for entry in fs::read_dir(fixture("faults")).unwrap() {
        let path = entry.unwrap().path();
        let (name, source) = (
            path.file_name().unwrap().to_str().unwrap(),
            path.to_str().unwrap(),
        );
        let (run, linked) = (
            gfxq(&["lint", "--json", source]),
            on_binary("lint", source, &["--json"]),
        );
        let Some(rule) = name.strip_suffix(".bad.s") else {
            assert_eq!(
                (run.status, linked.status, run.stdout + &linked.stdout),
                (0, 0, String::new()),
                "{name}"
            );
            continue;
        };
        let (first, in_binary) = (&run.json()[0], &linked.json()[0]);
        // A wait that is too weak is found at the instruction after it.
        let marked = fs::read_to_string(&path)
            .unwrap()
            .lines()
            .position(|line| line.contains("FAULT"))
            .unwrap()
            + 1;
        let line = marked + usize::from(rule == "missing-wait");
        assert_eq!(
            (&first["rule"], &first["line"]),
            (&json!(rule), &json!(line)),
            "{name}"
        );
        assert_eq!(
            (&in_binary["rule"], &in_binary["line"]),
            (&json!(rule), &Value::Null),
            "{name}"
        );
        assert_eq!(first["address"], in_binary["address"], "{name}");
        assert_eq!(
            (run.status, linked.status),
            if rule == "register-unset" {
                (0, 0)
            } else {
                (1, 1)
            },
            "{name}"
        );
    }
}

#[test]
fn a_finding_in_a_binary_shows_the_instruction_its_cause_and_the_fix() {
    let source = fault("missing-wait.bad");
    let text = on_binary("lint", &source, &[]).stdout;
    for part in [
        "insert `s_waitcnt lgkmcnt(2)`",
        ": v_add_u32_e32 v5, 1, v2\n",
        ": ds_read_b32 v2, v1 offset:4\n",
    ] {
        assert!(text.contains(part), "{part} in {text}");
    }
    let finding = &on_binary("lint", &source, &["--json"]).json()[0];
    assert_eq!(finding["fix"], json!(["s_waitcnt lgkmcnt(2)"]));
    // Three loads of 8 bytes and a wait lie between them.
    assert_eq!(
        finding["address"].as_u64(),
        finding["cause_address"].as_u64().map(|it| it + 28)
    );
}

#[test]
fn flags_choose_the_rules_and_their_weight() {
    for (name, flags, status, severities) in [
        ("missing-wait.bad", &["--no-code"][..], 0, json!([])),
        (
            "missing-wait.bad",
            &["--allow", "missing-wait"],
            0,
            json!([]),
        ),
        (
            "missing-wait.bad",
            &["--allow", "lds-size,MISSING-WAIT", "--allow=undecodable"],
            0,
            json!([]),
        ),
        (
            "missing-wait.bad",
            &["--allow", "register-unset"],
            1,
            json!(["error"]),
        ),
        ("undefined-symbol.bad", &["--no-code"], 1, json!(["error"])),
        (
            "register-unset.bad",
            &["--deny", "register-unset"],
            1,
            json!(["error", "error"]),
        ),
        (
            "undefined-symbol.good",
            &["--deny", "unknown-target"],
            1,
            json!(["error"]),
        ),
    ] {
        let run = gfxq(&[&["lint", "--json", &fault(name)], flags].concat());
        assert_eq!(
            (run.status, column(&run.json(), "severity")),
            (status, severities),
            "{name} {flags:?}"
        );
    }
}

#[test]
fn a_misspelt_or_contradicted_rule_is_bad_usage() {
    let source = fault("missing-wait.good");
    let run = gfxq(&["lint", &source, "--allow", "missing-waits"]);
    assert!(
        run.status == 2 && run.stderr.contains("`missing-wait`"),
        "{}",
        run.stderr
    );
    let run = gfxq(&[
        "lint",
        &source,
        "--allow",
        "undecodable",
        "--deny",
        "undecodable",
    ]);
    assert!(
        run.status == 2 && run.stderr.contains("both"),
        "{}",
        run.stderr
    );
}

#[test]
fn a_source_that_is_missing_does_not_hide_the_others() {
    let run = gfxq(&[
        "lint",
        "--json",
        "--allow=lds-race",
        &fault("absent"),
        &fault("missing-wait.bad"),
        &fixture("demo-gfx942.co"),
    ]);
    assert_eq!(
        (run.status, column(&run.json(), "rule")),
        (2, json!(["missing-wait"]))
    );
}

#[test]
fn pressure_has_every_key() {
    let source = fault("missing-wait.good");
    let mut row = gfxq(&["pressure", "--json", &source]).json().remove(0);
    // v1 and the three loaded values are live at the last wait but one.
    assert_eq!(
        row["peak_address"].take().as_u64().map(|it| it % 256),
        Some(0x38)
    );
    let expected = json!({
        "file": source, "target": "gfx950", "name": "k", "peak_address": null,
        "allocated_vgprs": 8, "used_vgprs": 6, "peak_vgprs": 4,
        "allocated_agprs": 0, "used_agprs": 0, "peak_agprs": 0,
        "allocated_sgprs": 10, "used_sgprs": 4, "peak_sgprs": 2,
        "occupancy": 8, "occupancy_at_peak": 8, "exact": true,
    });
    assert_eq!(row, expected);
}

#[test]
fn pressure_says_what_a_tighter_allocation_would_gain() {
    let row = &gfxq(&["pressure", "--json", &fixture("gemm-gfx942.co")]).json()[0];
    assert_eq!(
        (&row["occupancy"], &row["occupancy_at_peak"]),
        (&json!(2), &json!(8))
    );
}
