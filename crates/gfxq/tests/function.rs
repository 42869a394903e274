//! `gfxq function`.

mod common;

use common::gfxq;
use serde_json::json;

#[test]
fn json_gives_a_part_for_each_register_or_slot() {
    let signature = "ptr addrspace(1) inreg, [30 x i32], {i8, double}, {}";
    let run = gfxq(&[
        "function",
        "--json",
        "-t",
        "gfx90a",
        "--returns",
        "<3 x half>",
        signature,
    ]);
    let [function] = &run.json()[..] else {
        panic!("{}", run.stderr)
    };
    assert_eq!(
        function["args"][0]["parts"],
        json!([{"reg": "s16"}, {"reg": "s17"}])
    );
    assert_eq!(
        function["args"][2]["parts"],
        json!([{"reg": "v30"}, {"stack": 0}, {"stack": 4}])
    );
    assert_eq!(function["args"][3], json!({"type": "{}", "parts": []}));
    assert_eq!(function["returns"], json!([{"reg": "v0"}, {"reg": "v1"}]));
    assert_eq!(
        function["inputs"]["workItemIDY"],
        json!({"reg": "v31", "mask": 1_047_552})
    );
    assert_eq!(
        (&function["stack_size"], &function["return_pointer"]),
        (&json!(8), &json!(null))
    );
}

#[test]
fn needs_choose_the_inputs_and_move_inreg_arguments() {
    let run = gfxq(&[
        "function",
        "--json",
        "-t",
        "gfx1200",
        "--needs",
        "dispatch-ptr,workgroup-id-x",
        "[5 x i32] inreg",
    ]);
    let function = &run.json()[0];
    assert_eq!(function["args"][0]["parts"][4], json!({"reg": "s6"}));
    assert_eq!(function["inputs"]["workGroupIDX"], json!({"reg": "ttmp9"}));
    assert!(function["inputs"].get("queuePtr").is_none());
}

#[test]
fn text_shows_runs_of_places() {
    let run = gfxq(&[
        "function",
        "-t",
        "gfx942",
        "--returns",
        "[33 x i32]",
        "[6 x i32] inreg, <32 x float>",
    ]);
    for line in [
        "s0-s3, s16-s17",
        "v1-v30, stack+0-stack+4",
        "scratch at v0",
        "v31[19:10]",
        "s[30:31]",
    ] {
        assert!(run.stdout.contains(line), "{line} in {}", run.stdout);
    }
}

#[test]
fn mir_is_llvms_block() {
    let run = gfxq(&["function", "-t", "gfx1200", "--needs", "none", "--mir", ""]);
    assert!(run.stdout.starts_with(
        "argumentInfo:\n  privateSegmentBuffer: { reg: '$sgpr0_sgpr1_sgpr2_sgpr3' }\n"
    ));
    assert_eq!((run.status, run.stdout.lines().count()), (0, 13));
}

#[test]
fn a_malformed_signature_is_pointed_at() {
    let run = gfxq(&["function", "-t", "gfx90a", "i32, flaot, i8"]);
    assert_eq!((run.status, run.stdout.as_str()), (2, ""));
    assert!(
        run.stderr.contains("| i32, flaot, i8\n  |      ^^^^^"),
        "{}",
        run.stderr
    );
}

#[test]
fn bad_input_is_refused_without_control_codes() {
    let deep = "{".repeat(50_000);
    for (option, signature, says) in [
        ("--returns=i32 inreg", "", "expected the end of the type"),
        ("--returns=", "", "the text ends"),
        ("--needs=dispatch", "", "is not a needed input"),
        ("--mir", &deep, "at most 32 deep"),
        ("--mir", "[999999 x i64]", "over the limit of 1048576"),
        ("--mir", "[99999 x i64]", "bytes of stack"),
        (
            "--mir",
            "i8, ; \u{9b}\u{1b}[2J\r\n\té\u{7}",
            "expected a type",
        ),
    ] {
        let run = gfxq(&["function", "-t", "gfx90a", option, signature]);
        assert!(
            run.status == 2 && run.stderr.contains(says),
            "{}",
            run.stderr
        );
        assert!(
            run.stderr.len() < 1000 && !run.stderr.contains(|c: char| c.is_control() && c != '\n'),
            "{}",
            run.stderr
        );
    }
}

fn json_of(on: &str, rest: &[&str]) -> serde_json::Value {
    let run = gfxq(&[&["function", "--json", "-t", on], rest].concat());
    let first = run.json().into_iter().next();
    first.unwrap_or_else(|| panic!("{}", run.stderr))
}

#[test]
fn a_convention_is_named_as_in_llvm() {
    let gfx = json_of("gfx1100", &["--convention", "amdgpu_gfx", "i32 inreg"]);
    assert_eq!(gfx["args"][0]["parts"], json!([{"reg": "s4"}]));
    assert!(
        gfx["callee_saved"]
            .as_str()
            .unwrap()
            .starts_with("s[4:31], s[64:105]")
    );

    let masks = ["--ps-input-addr", "0x1", "--ps-input-ena", "4"];
    let signature = "<2 x float>, <2 x float>, <2 x float>";
    let pixel = json_of(
        "gfx1100",
        &[&masks[..], &["--convention", "AMDGPU_PS", signature]].concat(),
    );
    assert_eq!(pixel["args"][1]["parts"], json!([]));
    assert_eq!(
        pixel["args"][2]["parts"],
        json!([{"reg": "v2"}, {"reg": "v3"}])
    );
    assert_eq!(pixel["ps_input"], json!({"addr": 5, "ena": 4}));
    assert_eq!(pixel["return_address"], json!(null));
}

#[test]
fn variable_arguments_and_tail_calls_are_answered() {
    let options = ["--varargs", "i8, double", "--tail-call-from", "i32"];
    let function = json_of("gfx942", &[&options[..], &["i32, ..."]].concat());
    assert_eq!(
        function["args"][1],
        json!({"type": "...", "parts": [{"reg": "v1"}, {"reg": "v2"}]})
    );
    assert_eq!(function["varargs"], json!({"offsets": [0, 4], "size": 12}));
    assert_eq!(
        function["tail_call"],
        json!({"allowed": false, "reason": "variable arguments lie in the caller's frame"})
    );
}

#[test]
fn an_option_that_does_not_apply_is_refused() {
    for (options, why) in [
        (["--convention", "amdgpu_kernel"], "use `gfxq kernel`"),
        (["--convention", "amdgpu_fs"], "amdgpu_ps"),
        (["--ps-input-ena", "1"], "--convention amdgpu_ps"),
        (["--ps-input-addr", "0x10000"], "from 0 to 0xffff"),
        (["--varargs", "i32"], "ends in `...`"),
    ] {
        let run = gfxq(&[&["function", "-t", "gfx942", "i32"], &options[..]].concat());
        assert!(
            run.stdout.is_empty() && run.stderr.contains(why),
            "{}",
            run.stderr
        );
    }
}
