//! `gfxq kernel`.

mod common;

use common::gfxq;
use serde_json::{Value, json};

fn kernel(args: &[&str]) -> Value {
    let run = gfxq(&[&["kernel", "--json"], args].concat());
    assert_eq!((run.status, run.stderr.as_str()), (0, ""));
    run.json().remove(0)
}

fn kinds(kernel: &Value) -> Vec<&str> {
    kernel["args"]
        .as_array()
        .unwrap()
        .iter()
        .map(|arg| arg["kind"].as_str().unwrap())
        .collect()
}

#[test]
fn json_has_inputs_arguments_and_sizes() {
    let expected = json!({
        "target": "gfx90a:xnack-",
        "code_object_version": 6,
        "wave_size": 64,
        "inputs": {
            "privateSegmentBuffer": {"reg": "s[0:3]"},
            "kernargSegmentPtr": {"reg": "s[4:5]"},
            "firstKernArgPreloadReg": {"reg": "s6"},
            "workGroupIDX": {"reg": "s8"},
            "privateSegmentWaveByteOffset": {"reg": "s9"},
            "workItemIDX": {"reg": "v0", "mask": 1023},
            "workItemIDY": {"reg": "v0", "mask": 1047552},
        },
        "args": [{"kind": "global_buffer", "offset": 0, "size": 8}, {"kind": "by_value", "offset": 16, "size": 16}],
        "kernarg_size": 32,
        "kernarg_align": 16,
        "user_sgpr_count": 8,
        "preload": {"reg": "s6", "offset": 0, "size": 8},
    });
    assert_eq!(
        kernel(&[
            "-t",
            "gfx90a:xnack-",
            "--needs",
            "workitem-id-y",
            "ptr addrspace(1) inreg, <3 x float>"
        ]),
        expected
    );
}

#[test]
fn the_default_is_every_need_in_version_6() {
    let empty = kernel(&["-t", "gfx1200", ""]);
    assert_eq!(empty["kernarg_size"], 256);
    assert_eq!(empty["inputs"]["workGroupIDX"], json!({"reg": "ttmp9"}));
    assert_eq!(
        empty["inputs"]["workGroupIDZ"],
        json!({"reg": "ttmp7", "mask": 0xffff_0000u32})
    );
    assert_eq!(
        kernel(&["-t", "gfx1200", "--code-object", "4", ""])["kernarg_size"],
        56
    );
}

#[test]
fn options_reach_the_layout() {
    let flags = [
        "--printf",
        "--dynamic-lds",
        "--no-scratch",
        "--preload-hidden",
        "hidden_group_size_x",
    ];
    let kernel = kernel(
        &[
            &["-t", "gfx90a", "--needs", "implicitarg-ptr", ""],
            &flags[..],
        ]
        .concat(),
    );
    assert!(kinds(&kernel).ends_with(&["hidden_printf_buffer", "hidden_dynamic_lds_size"]));
    assert_eq!(kernel["inputs"].get("privateSegmentWaveByteOffset"), None);
    assert_eq!(kernel["preload"]["size"], 16);
}

#[test]
fn the_map_shows_registers_and_bytes() {
    let run = gfxq(&[
        "kernel",
        "-t",
        "gfx942",
        "--needs",
        "none",
        "i16 inreg, ptr inreg, i8",
    ]);
    let expected = "\
gfx942, wave64, code object v6: 6 user SGPRs, 20 bytes of arguments

register  holds
s[0:1]    kernargSegmentPtr
s2        kernarg bytes 0-3
s3        kernarg bytes 4-7
s4        kernarg bytes 8-11
s5        kernarg bytes 12-15
s6        workGroupIDX
v0        workItemIDX

offset  size  kind           argument   preloaded
0       2     by_value       i16 inreg  s2[15:0]
2       6     (unused)
8       8     global_buffer  ptr inreg  s4-s5
16      1     by_value       i8
17      3     (unused)
";
    assert_eq!(run.stdout, expected);
    assert!(
        gfxq(&["kernel", "-t", "gfx1100", "--needs", "none", ""])
            .stdout
            .contains("s0-s14    (padding)\ns15 ")
    );
}

#[test]
fn mir_is_spelled_as_llc_prints_it() {
    let args = [
        "-t", "gfx1100", "--wave", "64", "--needs", "none", "--mir", "i32",
    ];
    let block = "argumentInfo:
  kernargSegmentPtr: { reg: '$sgpr0_sgpr1' }
  workGroupIDX:    { reg: '$sgpr2' }
  workItemIDX:     { reg: '$vgpr0' }
";
    assert_eq!(gfxq(&[&["kernel"], &args[..]].concat()).stdout, block);
    assert_eq!(kernel(&args)["mir"], block);
}

#[test]
fn bad_input_names_its_cause() {
    let cases: [(&[&str], &str); 5] = [
        (&["-t", "gfx900", "i32, flaot"], "flaot"),
        (
            &["-t", "gfx900", "--code-object", "3", ""],
            "code object version 3 is not supported",
        ),
        (&["-t", "gfx900", "--wave", "32", ""], "wave32"),
        (
            &["-t", "gfx11-generic", "--code-object", "5", ""],
            "needs code object v6",
        ),
        (
            &["-t", "gfx942", "--preload-hidden", "hidden_grid", ""],
            "hidden_grid_dims",
        ),
    ];
    for (args, cause) in cases {
        let run = gfxq(&[&["kernel"], args].concat());
        assert_eq!((run.status, run.stdout.as_str()), (2, ""));
        assert!(run.stderr.contains(cause), "{}", run.stderr);
    }
}

#[test]
fn a_hidden_argument_that_is_not_preloaded_gets_a_note() {
    for (target, hidden, signature, cause) in [
        (
            "gfx1100",
            "hidden_group_size_x",
            "i32 inreg",
            "gfx1100 has no kernarg preload",
        ),
        ("gfx942", "hidden_block_count_x", "i32", "must be inreg"),
        ("gfx942", "hidden_heap_v1", "i32 inreg", "the 16 user SGPRs"),
    ] {
        let run = gfxq(&[
            "kernel",
            "-t",
            target,
            "--preload-hidden",
            hidden,
            signature,
        ]);
        assert!(
            run.status == 0 && run.stderr.contains(cause),
            "{}",
            run.stderr
        );
    }
    kernel(&[
        "-t",
        "gfx942",
        "--preload-hidden",
        "hidden_block_count_x",
        "i32 inreg",
    ]);
}
