//! Output files are whole or absent and never replace an input, and a closed pipe is no pass.

#![cfg(unix)]

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::{Command, Stdio};

use tempfile::TempDir;

use crate::common::fixture;
use crate::{fixture_bytes, folder};

const SOURCE: &[u8] =
    b".amdgcn_target \"amdgcn-amd-amdhsa--gfx942\"\n.fill 4096, 4, 0xbf800000\ns_endpgm\n";

/// Runs a line of shell in `folder`, where `$0` is `gfxq`.
fn shell(folder: &TempDir, line: &str) -> (i32, String) {
    let mut command = Command::new("sh");
    command.args(["-c", line, env!("CARGO_BIN_EXE_gfxq")]);
    let output = command.current_dir(folder).output().unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

fn read(folder: &TempDir, name: &str) -> Vec<u8> {
    fs::read(folder.path().join(name)).unwrap()
}

/// The status of a run whose output nobody reads.
fn status_unread(folder: &TempDir, args: &[&str]) -> Option<i32> {
    let (_, writer) = std::io::pipe().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_gfxq"));
    command.args(args).current_dir(folder).stdout(writer);
    command.stderr(Stdio::null()).status().unwrap().code()
}

#[test]
fn no_other_name_for_an_input_is_written() {
    let kernel = fixture_bytes("faults/missing-wait.good.s");
    let folder = folder(&[("k.s", &kernel)]);
    fs::hard_link(folder.path().join("k.s"), folder.path().join("hard")).unwrap();
    symlink("k.s", folder.path().join("soft")).unwrap();
    for line in [
        "asm k.s -o hard",
        "asm k.s -o soft",
        "asm - -o k.s < k.s",
        "asm k.s -o - >> k.s",
        "pressure k.s --svg soft",
    ] {
        let (status, said) = shell(&folder, &format!("\"$0\" {line}"));
        assert!(
            status == 2 && said.contains("would destroy"),
            "{line}: {said}"
        );
        assert_eq!(read(&folder, "k.s"), kernel, "{line}");
    }
}

#[test]
fn extract_replaces_no_input() {
    let (first, second) = (
        fixture_bytes("gemm-gfx942.co"),
        fixture_bytes("demo-gfx942.co"),
    );
    let folder = folder(&[("a", &first), ("a.gfx942.0.co", &second)]);
    assert_eq!(shell(&folder, "\"$0\" extract . -o .").0, 2);
    assert_eq!(read(&folder, "a.gfx942.0.co"), second);
}

#[test]
fn a_write_that_fails_leaves_the_earlier_output_and_nothing_else() {
    let folder = folder(&[("k.s", SOURCE), ("k.co", b"earlier")]);
    let (status, said) = shell(&folder, "trap '' XFSZ; ulimit -f 1; \"$0\" asm k.s -o k.co");
    assert!(status == 2 && said.contains("cannot write k.co"), "{said}");
    assert_eq!(read(&folder, "k.co"), b"earlier");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
}

#[test]
fn an_output_keeps_its_permissions_and_the_links_to_it() {
    let folder = folder(&[("k.s", SOURCE), ("kept", b"earlier")]);
    symlink("kept", folder.path().join("link")).unwrap();
    let line = "umask 022; chmod 640 kept; for out in link new /dev/null; do \"$0\" asm k.s -o $out || exit; done";
    assert_eq!(shell(&folder, line).0, 0);
    assert_eq!(read(&folder, "kept"), read(&folder, "new"));
    let mode = |name| {
        fs::metadata(folder.path().join(name))
            .unwrap()
            .permissions()
            .mode()
            & 0o777
    };
    assert_eq!([mode("kept"), mode("new")], [0o640, 0o644]);
}

#[test]
fn a_closed_pipe_cuts_no_work_short() {
    let object = fixture_bytes("lint-gfx802.o");
    let names = Vec::from_iter((0..300).map(|index| format!("in/{index}")));
    let late_fault = "v_sqrt_f64 v[0:1], 0.3\n".repeat(2000) + "v_mov_b32 s0, v0\n";
    let files = names.iter().map(|name| (&name[..], &object[..]));
    let folder = folder(&Vec::from_iter(
        files.chain([("late.s", late_fault.as_bytes())]),
    ));

    assert_eq!(
        status_unread(&folder, &["extract", "in", "-o", "out"]),
        Some(0)
    );
    assert_eq!(
        fs::read_dir(folder.path().join("out")).unwrap().count(),
        300
    );
    assert_eq!(
        status_unread(&folder, &["check", "-t", "gfx900", "late.s"]),
        Some(1)
    );

    let (sound, faulty) = (fixture("generic.o"), fixture("calls.co"));
    let mut lint = vec!["lint", "--json", "--notes"];
    lint.extend([&sound[..]; 300]);
    assert_eq!(status_unread(&folder, &lint), Some(0));
    lint.push(&faulty);
    assert_eq!(status_unread(&folder, &lint), Some(1));
}
