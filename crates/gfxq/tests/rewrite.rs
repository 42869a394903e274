//! `gfxq disasm --source` and `gfxq fix`, as someone who patches a binary meets them.

mod common;

use std::fs;

use common::{fixture, gfxq, gfxq_with_input};

struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> String {
        self.0.path().join(name).to_str().unwrap().to_owned()
    }
}

#[test]
fn a_binary_that_lost_its_waits_through_source_is_mended() {
    let folder = Folder::new();
    let [bare, fixed, twice] = ["bare.co", "fixed.co", "twice.co"].map(|it| folder.path(it));
    let source = gfxq(&["disasm", "--source", &fixture("demo-gfx1200.co")]).stdout;
    let lines = Vec::from_iter(source.lines().filter(|line| !line.starts_with("\ts_wait")));
    assert_eq!(
        gfxq_with_input(&["asm", "-", "-o", &bare], lines.join("\n").as_bytes()).status,
        0
    );
    assert_eq!(gfxq(&["lint", &bare]).status, 1);

    let run = gfxq(&["fix", &bare, "-o", &fixed, "--json"]);
    assert_eq!((run.status, &run.json()[0]["kernel"]), (0, &"saxpy".into()));
    assert!(
        run.json()
            .iter()
            .all(|line| line["address"].is_u64() && line["rule"].is_string())
    );
    assert_eq!(gfxq(&["lint", &fixed]).status, 0);
    assert_eq!(
        gfxq(&["fix", &fixed, "-o", &twice]).stdout,
        "0 changes made, 0 errors left.\n"
    );
    assert_eq!(fs::read(&twice).unwrap(), fs::read(&fixed).unwrap());
}

#[test]
fn source_is_mended_to_source_on_standard_output() {
    let text = fs::read_to_string(fixture("faults/missing-wait.bad.s")).unwrap();
    let run = gfxq_with_input(
        &["fix", "-", "--source", "-o", "-"],
        text.replace('\n', "\r\n").as_bytes(),
    );
    assert_eq!(run.status, 0);
    assert!(
        run.stderr
            .contains("<stdin>:20:3: inserted `s_waitcnt lgkmcnt("),
        "{}",
        run.stderr
    );
    let again = gfxq_with_input(&["fix", "-", "--source", "-o", "-"], run.stdout.as_bytes());
    assert_eq!(
        (again.stdout, &*again.stderr),
        (run.stdout, "0 changes made, 0 errors left.\n")
    );
}

#[test]
fn an_error_that_is_left_is_status_1_and_a_refusal_writes_nothing() {
    let folder = Folder::new();
    let (input, out) = (folder.path("in.co"), folder.path("out.co"));
    let run = gfxq(&[
        "fix",
        &fixture("faults/register-unallocated.bad.s"),
        "-o",
        &input,
    ]);
    assert_eq!(run.status, 1);
    assert!(
        run.stdout
            .starts_with("error[register-unallocated] is left in "),
        "{}",
        run.stdout
    );

    let before = fs::read(&input).unwrap();
    assert!(
        gfxq(&["fix", &input, "-o", &input])
            .stderr
            .contains("would destroy the input")
    );
    assert_eq!(fs::read(&input).unwrap(), before);
    for refused in ["libdemo.so", "no-sections.co", "nosuch.co"] {
        assert_eq!(
            gfxq(&["fix", &fixture(refused), "-o", &out]).status,
            2,
            "{refused}"
        );
    }
    assert_eq!(
        gfxq_with_input(&["fix", "-", "-t", "gfx942", "-o", &out], b"v_nonsense").status,
        1
    );
    assert!(!fs::exists(&out).unwrap());
}

#[test]
fn source_is_of_one_code_object() {
    let run = gfxq(&["disasm", "--source", &fixture("demo.hipfb")]);
    assert_eq!((run.status, &*run.stdout), (2, ""));
    assert!(run.stderr.contains("choose with -t"), "{}", run.stderr);
    let run = gfxq(&["disasm", "--source", "-t", "gfx942", &fixture("demo.hipfb")]);
    assert!(run.stdout.contains("\nsaxpy:\n"), "{}", run.stderr);
}

#[test]
fn a_plain_listing_is_refused_and_points_to_source() {
    let (folder, listing) = (Folder::new(), gfxq(&["disasm", &fixture("demo-gfx942.co")]));
    for command in ["asm", "fix"] {
        let args = [command, "-t", "gfx942", "-", "-o", &folder.path("out.co")];
        let run = gfxq_with_input(&args, listing.stdout.as_bytes());
        assert_eq!(run.status, 1);
        assert!(
            run.stdout.contains("has no kernel") && run.stdout.contains("--source"),
            "{}",
            run.stdout
        );
        assert!(!fs::exists(folder.path("out.co")).unwrap());
    }
}

#[test]
fn a_kernel_on_virtual_registers_takes_added_code_and_is_allocated_afresh() {
    let folder = Folder::new();
    for name in ["demo-gfx942.co", "demo-gfx1100.co", "demo-gfx1200.co"] {
        let source = gfxq(&["disasm", "--source", "--virtual", &fixture(name)]).stdout;
        assert!(
            !source.contains("next_free_vgpr") && !source.contains(".vgpr_count"),
            "{source}"
        );
        let added =
            "\nsaxpy:\n.vgprs mine\nv_mov_b32 mine, 0\nglobal_store_dword mine, mine, s[0:1]\n";
        let (edited, out) = (source.replace("\nsaxpy:\n", added), folder.path(name));
        let run = gfxq_with_input(&["asm", "-", "-o", &out], edited.as_bytes());
        assert_eq!((run.status, &*run.stdout), (0, ""));
        assert_eq!(gfxq(&["lint", &out]).status, 0);
        assert_eq!(
            gfxq(&["diff", "--deny", "occupancy,spills", &fixture(name), &out]).status,
            0
        );
    }
}
