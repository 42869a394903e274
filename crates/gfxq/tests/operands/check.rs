use serde_json::json;

use crate::common::{Run, gfxq, gfxq_with_input};

const SOURCE: &str = "start:\n\tv_mul_f64 v[2:3], v[4:5], v[7:8]\n\n\tv_sqrt_f64 v[0:1], 0.3 ; lossy\n\
    \ts_mov_b32 s0, size\n\ts_endpgm\n";

fn check(flags: &[&str], input: impl AsRef<[u8]>) -> Run {
    gfxq_with_input(
        &[&["check", "-t", "gfx90a", "-"], flags].concat(),
        input.as_ref(),
    )
}

fn verdicts(run: &Run) -> serde_json::Value {
    run.json()
        .iter()
        .map(|line| json!([line["line"], line["verdict"]]))
        .collect()
}

#[test]
fn text_underlines_the_operand_and_ends_with_the_counts() {
    let run = check(&[], SOURCE);
    let expected = "\
error[alignment]: v[7:8] must start at an even register on gfx90a; use v[6:7] or v[8:9]
 --> <stdin>:2:28
  |
2 |     v_mul_f64 v[2:3], v[4:5], v[7:8]
  |                               ^^^^^^
";
    assert!(run.stdout.starts_with(expected), "{}", run.stdout);
    assert!(run.stdout.contains("unchecked[symbol]"), "{}", run.stdout);
    assert!(
        run.stdout
            .ends_with("\n1 ok, 1 warning, 1 error, 1 unchecked\n"),
        "{}",
        run.stdout
    );
    assert_eq!(run.status, 1);
    assert!(
        !check(&["--hide-unchecked"], SOURCE)
            .stdout
            .contains("symbol")
    );
}

#[test]
fn json_has_an_object_for_each_instruction() {
    let run = check(&["--json"], SOURCE);
    assert_eq!(
        verdicts(&run),
        json!([[2, "error"], [4, "warning"], [5, "unchecked"], [6, "ok"]])
    );
    let lines = run.json();
    let finding = &lines[0]["findings"][0];
    assert_eq!(
        json!([finding["rule"], finding["column"], finding["text"]]),
        json!(["alignment", 28, "v[7:8]"])
    );
    assert_eq!(
        lines[3],
        json!({"line": 6, "verdict": "ok", "findings": []})
    );
}

#[test]
fn warnings_unchecked_lines_and_files_without_instructions_are_fine() {
    assert_eq!(
        check(&[], "v_sqrt_f64 v[0:1], 0.3\ns_mov_b32 s0, size").status,
        0
    );
    assert_eq!(
        check(&[], "; nothing").stdout,
        "0 ok, 0 warning, 0 error, 0 unchecked\n"
    );
}

#[test]
fn the_wave_size_picks_the_lane_mask() {
    let status = |wave| {
        gfxq_with_input(
            &["check", "-t", "gfx1100", "--wave", wave, "-"],
            b"v_cmp_eq_u32 vcc, v0, v1",
        )
        .status
    };
    assert_eq!([status("32"), status("64")], [1, 0]);
}

#[test]
fn line_endings_and_encodings_change_nothing() {
    let plain = check(&["--json"], SOURCE).stdout;
    let latin_1 = [SOURCE.as_bytes(), b"; caf\xe9"].concat();
    let variants = [
        SOURCE.replace('\n', "\r\n"),
        SOURCE.replace('\n', "\r"),
        format!("\u{feff}{SOURCE}"),
    ];
    for variant in variants
        .map(String::into_bytes)
        .into_iter()
        .chain([latin_1])
    {
        assert_eq!(check(&["--json"], variant).stdout, plain);
    }
}

#[test]
fn lines_are_counted_across_reads() {
    // An odd length puts some CRLF astride every power of two.
    let run = check(&["--json"], ";\r\n".repeat(100_000) + "s_endpgm");
    assert_eq!(verdicts(&run), json!([[100_001, "ok"]]));
}

#[test]
fn unreadable_input_is_refused_with_its_cause() {
    let comment = |len| format!("s_nop 0\n{}\ns_nop 0\n", ";".repeat(len));
    assert_eq!(check(&[], comment(1 << 20)).status, 0);
    for (run, cause) in [
        (
            check(&[], comment((1 << 20) + 1)),
            "line 2 is longer than the limit of 1 MiB",
        ),
        (check(&[], b"\x7fELF\x02\x01\x01\x40\x04\0\0"), "NUL byte"),
        (
            gfxq(&["check", "-t", "gfx900", "missing.s"]),
            "cannot check missing.s",
        ),
    ] {
        assert_eq!(run.status, 2);
        assert!(run.stderr.contains(cause), "{}", run.stderr);
    }
}

#[test]
fn control_codes_never_reach_the_terminal() {
    for flags in [&[][..], &["--json"]] {
        let run = check(
            flags,
            "v_mov_b32 /* \x1b[2J\u{9b} */ v0, \x1b[31m\x7f ; \x07\u{9b}\nv_mov_b32 v0, \"\u{9b}\"\n",
        );
        assert_eq!(run.status, 1);
        assert!(
            !run.stdout.replace('\n', "").contains(char::is_control),
            "{:?}",
            run.stdout
        );
    }
}

#[test]
fn strict_makes_an_unchecked_line_fail() {
    let fragment = "v_mov_b32 v[base], 0";
    assert_eq!(check(&[], fragment).status, 0);
    assert_eq!(check(&["--strict"], fragment).status, 1);
    assert_eq!(
        check(&["--strict", "--defsym", "base=0x10"], fragment).status,
        0
    );
    assert_eq!(check(&["--defsym", "base=two"], fragment).status, 2);
}

#[test]
fn a_finding_in_a_macro_keeps_the_line_and_column_of_the_call() {
    let text = ".macro load r\n  s_nop 0\n  s_mov_b32 s0, \\r\n.endm\n load v1";
    let run = check(&["--json"], text);
    assert_eq!(verdicts(&run), json!([[5, "ok"], [5, "error"]]));
    let finding = &run.json()[1]["findings"][0];
    assert_eq!(
        json!([finding["column"], finding["text"]]),
        json!([7, "v1"])
    );
    let trail = json!([
        {"file": "<stdin>", "line": 3, "column": 17, "text": "v1"},
        {"file": "<stdin>", "line": 5, "column": 2, "text": "load"},
    ]);
    assert_eq!(finding["trail"], trail);
    let shown = check(&[], text).stdout;
    assert!(
        shown.contains("3 |   s_mov_b32 s0, v1") && shown.contains("5 |  load v1"),
        "{shown}"
    );
}

#[test]
fn several_files_are_checked_each_for_its_own_target() {
    let folder = tempfile::tempdir().unwrap();
    let paths = ["gfx908", "absent", "gfx90a"].map(|name| {
        let path = folder.path().join(name);
        let text = format!(".amdgcn_target \"amdgcn-amd-amdhsa--{name}\"\nv_sqrt_f64 v[1:2], 1.0");
        if name != "absent" {
            std::fs::write(&path, text).unwrap();
        }
        path.to_str().unwrap().to_owned()
    });
    let run = gfxq(&["check", "--json", &paths[0], &paths[1], &paths[2]]);
    let found = run
        .json()
        .into_iter()
        .map(|it| json!([it["file"], it["verdict"]]));
    assert!(found.eq([json!([paths[0], "ok"]), json!([paths[2], "error"])]));
    assert_eq!(run.status, 2);
    assert!(run.stderr.contains("absent"), "{}", run.stderr);
}

#[test]
fn a_byte_order_mark_takes_no_column() {
    let run = check(&["--json"], "\u{feff}s_mov_b32 s0, v1\n");
    assert_eq!(run.json()[0]["findings"][0]["column"], 15);
}

#[test]
fn a_half_that_the_processor_lacks_has_its_register_as_neighbour() {
    let neighbours = check(&["--json"], "v_add_f16 v0.l, v1, v2\ns_mov_b32 s102, 0\n").json();
    let neighbours = neighbours
        .iter()
        .map(|line| line["findings"][0]["neighbour"].clone());
    assert_eq!(Vec::from_iter(neighbours), [json!("v0"), json!(null)]);
}

#[test]
fn a_block_that_is_never_closed_is_a_fault_as_it_is_to_asm() {
    for opener in [".if 1", ".macro m", ".amdgpu_metadata", "/*"] {
        let text = format!("s_nop 0\n{opener}\n");
        let assembled = gfxq_with_input(&["asm", "-t", "gfx900", "-", "-o", "-"], text.as_bytes());
        assert_eq!(
            [check(&[], &text).status, assembled.status],
            [1, 1],
            "{opener}"
        );
    }
}
