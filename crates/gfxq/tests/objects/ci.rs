//! What a project's CI asks of `lint`: verdicts, baselines, formats and explanations.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::common::{Run, fixture, gfxq, gfxq_with_input};
use crate::{column, fixture_bytes, folder, path_in};

const LOAD: &str = "s_load_dword s2, s[0:1], 0\nv_mov_b32 v1, s2\ns_waitcnt lgkmcnt(0)\n";
const DPP: &str =
    "v_mov_b32 v1, 0\nv_mov_b32_dpp v2, v1 row_shr:1 row_mask:0xf bank_mask:0xf bound_ctrl:1\n";

/// A source file with a kernel `k` for gfx942.
pub fn kernel(code: &str) -> String {
    format!(
        ".amdgcn_target \"amdgcn-amd-amdhsa--gfx942\"\n.globl k\n.p2align 8\nk:\n{code}s_endpgm\n\
         .rodata\n.p2align 6\n.amdhsa_kernel k\n.amdhsa_user_sgpr_kernarg_segment_ptr 1\n\
         .amdhsa_next_free_vgpr 8\n.amdhsa_accum_offset 8\n.amdhsa_next_free_sgpr 8\n.end_amdhsa_kernel\n"
    )
}

fn lint(code: &str, baseline: Option<&str>, flags: &[&str]) -> Run {
    let folder = folder(&[
        ("k.s", kernel(code).as_bytes()),
        ("known", baseline.unwrap_or("").as_bytes()),
    ]);
    let (source, known) = (path_in(&folder, "k.s"), path_in(&folder, "known"));
    let known = Vec::from_iter(baseline.iter().flat_map(|_| ["--baseline", &known]));
    gfxq(
        &[
            &[
                "lint",
                &source,
                "--allow",
                "missing-metadata,register-unset",
            ],
            flags,
            &known,
        ]
        .concat(),
    )
}

#[test]
fn having_judged_nothing_is_no_pass() {
    let (object, empty) = (
        fixture("demo-gfx942.co"),
        folder(&[("part.s", b"s_nop 0\n")]),
    );
    let (all, part) = (path_in(&empty, ""), path_in(&empty, "part.s"));
    for (args, cause) in [
        (&["lint", &object, "--kernel", "nosuch"][..], "--kernel"),
        (&["lint", &object, "-t", "gfx1100"], "--target"),
        (&["lint", &fixture("faults"), "-t", "gfx700"], "--target"),
        (&["lint", &all], "no kernel was found"),
        (&["lint", &part, "-t", "gfx942"], ".amdhsa_kernel"),
        (&["lint", "--raw", "-", "-t", "gfx942"], "empty"),
        (&["check", "-", "-t", "gfx942"], "empty"),
        (
            &["extract", &object, "-t", "gfx1100", "-o", &all],
            "--target",
        ),
        (&["diff", &object, &all], "no kernel was found"),
        (
            &[
                "diff",
                &object,
                &fixture("gemm-gfx942.co"),
                "--deny",
                "spills",
            ],
            "share no kernel",
        ),
    ] {
        let run = gfxq(args);
        assert!(
            run.status == 2 && run.stderr.contains(cause),
            "{args:?}: {}",
            run.stderr
        );
    }
}

#[test]
fn a_hazard_is_allowed_or_denied_by_its_name_before_its_rule() {
    let code = [DPP, LOAD].concat();
    for (flags, hazards) in [
        (&[][..], json!(["valu-then-dpp", null])),
        (&["--allow", "Valu-Then-DPP"], json!([null])),
        (&["--allow", "missing-wait-states"], json!([null])),
        (
            &["--allow", "missing-wait-states", "--deny", "valu-then-dpp"],
            json!(["valu-then-dpp", null]),
        ),
    ] {
        let run = lint(&code, None, &[flags, &["--json"]].concat());
        assert_eq!(column(&run.json(), "hazard"), hazards, "{flags:?}");
    }
}

#[test]
fn a_baseline_excuses_code_that_moved_and_nothing_new() {
    let known = lint(LOAD, None, &["--json"]).stdout;
    let pretty = serde_json::to_string_pretty(&lint(LOAD, None, &["--json"]).json()).unwrap();
    let moved = ["v_mov_b32 v3, 0\n", LOAD].concat();
    for baseline in [
        &known,
        &pretty,
        &format!("\u{feff}{}\r\n\r\n", known.trim()),
    ] {
        let run = lint(&moved, Some(baseline), &[]);
        assert!(
            run.status == 0 && run.stdout.contains("1 known"),
            "{}",
            run.stdout
        );
    }
    for (code, lines) in [
        ([LOAD, LOAD].concat(), json!([9])),
        (LOAD.replace("v1", "v2"), json!([6])),
        ([LOAD, DPP].concat(), json!([9])),
    ] {
        let run = lint(&code, Some(&known), &["--json"]);
        assert_eq!(
            (run.status, column(&run.json(), "line")),
            (1, lines),
            "{code}"
        );
    }
    for other in [
        known.replace("gfx942", "gfx950"),
        known.replace(r#""k""#, r#""j""#),
        String::new(),
    ] {
        assert_eq!(lint(LOAD, Some(&other), &[]).status, 1);
    }
}

#[test]
fn a_baseline_of_anything_else_is_refused() {
    let kernels = gfxq(&["inspect", "--json", &fixture("calls.co")]).stdout;
    for text in ["1 kernel: 0 errors", "{\"target\":", &kernels] {
        let run = lint("", Some(text), &[]);
        assert!(
            run.status == 2 && run.stderr.contains("lint --json"),
            "{}",
            run.stderr
        );
    }
}

/// Each file is what a release printed for these inputs. None may be changed.
#[test]
fn the_baseline_of_each_release_still_holds() {
    let faults = [
        "missing-wait",
        "missing-wait-states",
        "falls-off-end",
        "undecodable",
    ];
    let inputs = (["calls.co", "lines.co", "lint-gfx1100.o"]
        .map(fixture)
        .into_iter())
    .chain(faults.map(|it| fixture(&format!("faults/{it}.bad.s"))));
    let inputs = Vec::from_iter(inputs);
    let mut releases = 0;
    for entry in std::fs::read_dir(fixture("baselines")).unwrap() {
        let path = entry.unwrap().path().display().to_string();
        let mut args = vec!["lint", "--baseline", &path];
        args.extend(inputs.iter().map(String::as_str));
        let (run, count) = (
            gfxq(&args),
            std::fs::read_to_string(&path).unwrap().lines().count(),
        );
        assert!(
            run.status == 0 && run.stdout.contains(&format!("; {count} known")),
            "{}",
            run.stdout
        );
        releases += 1;
    }
    assert!(releases > 0);
}

#[test]
fn text_shows_a_few_of_each_kind_and_counts_them_all() {
    let code = [LOAD, DPP].concat().repeat(30);
    let (few, all) = (
        lint(&code, None, &[]).stdout,
        lint(&code, None, &["--all"]).stdout,
    );
    assert_eq!(
        [&few, &all].map(|it| it.matches("error[missing-wait]").count()),
        [10, 30]
    );
    assert!(few.rfind("error[missing-wait]") < few.find("error[missing-wait-states"));
    assert!(few.contains("and 20 more of missing-wait "), "{few}");
    let table = "findings  kernels  severity  kind\n\
                 30        1        error     missing-wait\n\
                 30        1        error     missing-wait-states: valu-then-dpp\n\n1 kernel: 60 errors";
    assert!(few.contains(table), "{few}");
}

#[test]
fn code_that_was_not_judged_is_counted_in_every_format() {
    let code = "v_mov_b32 v1, 0\n.long 0xffffffff\nv_mov_b32 v1, 0\n";
    for format in ["text", "json", "sarif", "github"] {
        let run = lint(code, None, &["--allow", "undecodable", "--format", format]);
        let said = run.stdout + &run.stderr;
        assert!(
            said.contains("12 of 16 bytes of code (75%) were not judged, in 1 kernel"),
            "{said}"
        );
    }
}

#[test]
fn a_function_that_only_an_unknown_call_may_reach_was_not_judged() {
    let call = "s_getpc_b64 s[4:5]\ns_add_u32 s4, s4, seen@rel32@lo+4\ns_addc_u32 s5, s5, seen@rel32@hi+12\ns_swappc_b64 s[6:7], s[4:5]\n";
    let functions = "s_endpgm\n.type seen, @function\nseen: s_setpc_b64 s[6:7]\n.type hidden, @function\nhidden: s_nop 0\n";
    let said = |more: &str| lint(&[call, more, functions].concat(), None, &[]).stdout;
    assert!(!said("").contains("not judged"));
    let unknown = said("s_swappc_b64 s[6:7], s[0:1]\n");
    assert!(unknown.contains("; 8 of 44 bytes"), "{unknown}");
}

#[test]
fn dwarf_gives_the_file_and_line_before_and_after_linking() {
    for name in ["lines.o", "lines.co"] {
        let found = gfxq(&[
            "lint",
            "--json",
            "--allow",
            "missing-metadata",
            &fixture(name),
        ])
        .json();
        assert_eq!(
            column(&found, "source_file"),
            json!(["/checkout/src/kernels.hip", "/usr/include/load.h"])
        );
        assert_eq!(column(&found, "line"), json!([12, 40]));
    }
}

#[test]
fn sarif_is_one_document_whatever_is_found() {
    for (code, status, rules) in [
        ("", 0, json!([])),
        (LOAD, 1, json!(["missing-wait"])),
        ("v_bad\n", 1, json!(["unknown-mnemonic"])),
    ] {
        let run = lint(code, None, &["--format", "sarif"]);
        let log: Value = serde_json::from_str(&run.stdout).unwrap();
        let (results, tool) = (
            log["runs"][0]["results"].as_array().unwrap(),
            &log["runs"][0]["tool"],
        );
        assert_eq!((run.status, &log["version"]), (status, &json!("2.1.0")));
        assert_eq!(column(results, "ruleId"), rules);
        assert_eq!(
            column(tool["driver"]["rules"].as_array().unwrap(), "id"),
            rules
        );
    }
    let run = gfxq(&[
        "lint",
        "--format=sarif",
        "--allow=missing-metadata",
        &fixture("lines.co"),
    ]);
    let log: Value = serde_json::from_str(&run.stdout).unwrap();
    assert_eq!(
        log["runs"][0]["results"][1]["locations"][0]["physicalLocation"],
        json!({"artifactLocation": {"uri": "file:///usr/include/load.h"}, "region": {"startLine": 40}})
    );
}

#[test]
#[cfg(unix)]
fn github_gets_paths_in_the_checkout_with_its_separators_escaped() {
    let folder = folder(&[("src/a,b:100%.s", kernel(LOAD).as_bytes())]);
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_gfxq"));
    command
        .args(["lint", "--format", "github"])
        .arg(folder.path().canonicalize().unwrap());
    let printed = String::from_utf8(command.current_dir(&folder).output().unwrap().stdout).unwrap();
    let start = "::error file=src/a%2Cb%3A100%25.s,line=6,title=missing-wait::s2 is read";
    assert!(printed.starts_with(start), "{printed}");
    assert!(printed.contains("\n::warning file=src/a%2Cb%3A100%25.s,title=missing-metadata::"));
}

#[test]
fn every_name_is_its_own_and_is_explained() {
    let all = gfxq(&["explain", "--json"]).json();
    let names = Vec::from_iter(all.iter().map(|it| it["name"].as_str().unwrap()));
    assert_eq!(BTreeSet::from_iter(&names).len(), names.len());
    for it in &all {
        assert_ne!(it["evidence"], "", "{it}");
        assert_ne!(it["example"]["faulty"], it["example"]["mended"], "{it}");
    }
    let run = gfxq(&[&["explain"], &names[..]].concat());
    assert_eq!(
        (run.status, run.stdout.matches("\nMended:\n").count()),
        (0, names.len())
    );
    assert_eq!(gfxq(&["explain", "nosuch"]).status, 2);
}

#[test]
fn raw_code_is_judged_without_claims_about_its_entry() {
    // s_load_dword s2, s[8:9], 0; v_mov_b32 v7, s2; s_endpgm
    let code = [0xc002_0084_u32, 0, 0x7e0e_0202, 0xbf81_0000].map(u32::to_le_bytes);
    let run = |command| {
        gfxq_with_input(
            &[command, "--json", "--raw", "-t", "gfx942", "-"],
            code.as_flattened(),
        )
    };
    let found = run("lint").json();
    assert_eq!(
        (column(&found, "rule"), column(&found, "address")),
        (json!(["missing-wait"]), json!([8]))
    );
    let row = &run("pressure").json()[0];
    assert_eq!(
        (&row["allocated_vgprs"], &row["used_vgprs"]),
        (&Value::Null, &json!(8))
    );

    let run = gfxq_with_input(
        &["lint", "--raw", "-t", "gfx942", "-"],
        &fixture_bytes("calls.co"),
    );
    assert!(run.status == 2 && run.stderr.contains("leave out --raw"));
}
