use std::fs;

use serde_json::json;

use crate::common::{Run, gfxq, gfxq_with_input};

const GEMM: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../../tests/fixtures/src/gemm.s"
);

/// What is printed, and what is written.
fn asm(flags: &[&str], input: &str) -> (Run, Option<Vec<u8>>) {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().join("out");
    let args = [&["asm", "-", "-o", out.to_str().unwrap()], flags].concat();
    (
        gfxq_with_input(&args, input.as_bytes()),
        fs::read(&out).ok(),
    )
}

#[test]
fn what_is_written_is_a_code_object_with_its_kernels() {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().join("gemm.co");
    let out = out.to_str().unwrap();
    let run = gfxq(&["asm", "-t", "gfx942", GEMM, "-o", out]);
    assert_eq!((run.status, &*run.stdout), (0, ""));
    let names = |path: &str| {
        Vec::from_iter(
            gfxq(&["inspect", "--json", path])
                .json()
                .iter()
                .map(|it| it["name"].clone()),
        )
    };
    let expected = names(&GEMM.replace("src/gemm.s", "gemm-gfx942.co"));
    assert!(!expected.is_empty() && names(out) == expected);
}

#[test]
fn raw_gives_only_the_code_and_the_flags_reach_the_text() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("nop.inc"), "s_nop count").unwrap();
    let include = format!("-I{}", folder.path().display());
    let (run, bytes) = asm(
        &["-t", "gfx900", "--raw", &include, "--defsym=count=3"],
        ".include \"nop.inc\"",
    );
    assert_eq!((run.status, bytes), (0, Some(vec![3, 0, 0x80, 0xbf])));

    let abi_version = |version| {
        asm(&["-t", "gfx900", "--code-object", version], "")
            .1
            .unwrap()[8]
    };
    assert_eq!(["4", "5", "6"].map(abi_version), [2, 3, 4]);
}

#[test]
fn a_refusal_has_an_object_for_each_finding_and_writes_nothing() {
    let (run, bytes) = asm(
        &["-t", "gfx900", "--json"],
        "s_nop 0\nv_bad\ns_mov_b32 s0, size",
    );
    assert_eq!((run.status, bytes), (1, None));
    let found = run
        .json()
        .into_iter()
        .map(|it| json!([it["line"], it["verdict"], it["findings"][0]["rule"]]));
    assert!(found.eq([
        json!([2, "error", "unknown-mnemonic"]),
        json!([3, "error", "symbol"])
    ]));
}

#[test]
fn a_warning_does_not_stop_the_output() {
    let (run, bytes) = asm(&["-t", "gfx900"], ".warning \"slow path\"");
    assert!(run.status == 0 && bytes.is_some() && run.stdout.contains("slow path"));
}

#[test]
fn bad_usage_names_its_cause() {
    for (flags, cause) in [
        (&[][..], "give one with -t"),
        (&["-t", "gfx900", "--wave", "32"], "wave32"),
        (&["-t", "gfx1310"], "not modelled"),
    ] {
        let (run, bytes) = asm(flags, "s_nop 0");
        assert_eq!((run.status, bytes), (2, None));
        assert!(run.stderr.contains(cause), "{}", run.stderr);
    }
}

#[test]
fn the_source_is_never_written_over() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let path = file.path().to_str().unwrap();
    assert_eq!(gfxq(&["asm", "-t", "gfx900", path, "-o", path]).status, 2);
    assert!(fs::read(path).unwrap().is_empty());
}

#[test]
fn standard_output_carries_only_code() {
    let args = ["asm", "-t", "gfx900", "--raw", "-o", "-", "-"];
    let refused = gfxq_with_input(&args, b"bogus\n");
    assert_eq!((refused.status, refused.stdout.as_str()), (1, ""));
    assert!(
        refused.stderr.starts_with("error: <stdin>:1:1: `bogus`"),
        "{}",
        refused.stderr
    );

    let elsewhere = gfxq_with_input(&args, b".section .other,\"ax\"\ns_endpgm\n");
    assert_eq!((elsewhere.status, elsewhere.stdout.as_str()), (0, ""));
    assert!(
        elsewhere.stderr.contains("leaves out the code in .other"),
        "{}",
        elsewhere.stderr
    );
}
