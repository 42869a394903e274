//! Assembly source among other files.

use crate::common::gfxq;
use crate::{column, fixture_bytes, folder, path_in};

#[test]
fn source_in_a_folder_counts_if_it_holds_a_kernel_and_names_its_target() {
    let whole = String::from_utf8(fixture_bytes("faults/missing-wait.bad.s")).unwrap();
    let folder = folder(&[
        ("whole.S", whole.replace('\n', "\r\n").as_bytes()),
        ("including.asm", b".include \"whole.S\"\n"),
        ("broken.s", whole.replace("s_barrier", "s_bad").as_bytes()),
        (
            "no-target.s",
            whole.replace(".amdgcn_target", ";").as_bytes(),
        ),
        ("host.s", b".include \"x86.inc\"\nmovq %rax, %rbx\n"),
        ("part.s", b"v_mov_b32 v[base], 0\n"),
    ]);
    let run = gfxq(&["lint", "--json", &path_in(&folder, "")]);
    let files = ["broken.s", "including.asm", "whole.S"].map(|it| path_in(&folder, it));
    assert_eq!(
        (run.status, column(&run.json(), "file")),
        (1, serde_json::json!(files))
    );
    assert!(
        run.stderr.lines().count() == 1 && run.stderr.contains("no-target.s: not read"),
        "{}",
        run.stderr
    );
}

#[test]
fn the_output_replaces_no_file_that_was_read() {
    let folder = folder(&[
        ("main.s", b".include \"part.s\"\n.incbin \"data\"\n"),
        ("part.s", b"s_endpgm\n"),
        ("data", b"four"),
    ]);
    for name in ["main.s", "part.s", "data"] {
        let (main, path) = (path_in(&folder, "main.s"), path_in(&folder, name));
        let before = std::fs::read(&path).unwrap();
        let run = gfxq(&["asm", "-t", "gfx942", &main, "-o", &path]);
        assert_eq!((run.status, std::fs::read(&path).unwrap()), (2, before));
    }
}
