//! `gfxq diff`.

use serde_json::json;

use crate::common::{Run, fixture, gfxq};
use crate::{column, fixture_bytes, folder, path_in};

/// A source file for gfx942 with kernels of these names, VGPRs and scratch.
fn build(kernels: &[(&str, u32, u32)]) -> Vec<u8> {
    let kernels = kernels.iter().map(|(name, vgprs, scratch)| {
        format!(
            ".text\n.globl {name}\n.type {name}, @function\n.p2align 8\n{name}: s_endpgm\n.size {name}, 4\n.rodata\n.p2align 6\n\
             .amdhsa_kernel {name}\n.amdhsa_next_free_vgpr {vgprs}\n.amdhsa_accum_offset {vgprs}\n\
             .amdhsa_next_free_sgpr 8\n.amdhsa_private_segment_fixed_size {scratch}\n.end_amdhsa_kernel\n"
        )
    });
    (".amdgcn_target \"amdgcn-amd-amdhsa--gfx942\"\n".to_owned() + &String::from_iter(kernels))
        .into()
}

fn diff(files: &[(&str, &[u8])], flags: &[&str]) -> Run {
    let folder = folder(files);
    gfxq(
        &[
            &["diff", &path_in(&folder, "old"), &path_in(&folder, "new")],
            flags,
        ]
        .concat(),
    )
}

#[test]
fn the_worst_come_first_and_a_denied_loss_fails() {
    let old = build(&[
        ("gone", 8, 0),
        ("gain", 128, 0),
        ("same", 8, 0),
        ("stack", 8, 0),
        ("some", 64, 0),
        ("half", 128, 0),
    ]);
    let new = build(&[
        ("come", 8, 0),
        ("gain", 64, 0),
        ("same", 8, 0),
        ("stack", 8, 16),
        ("some", 96, 0),
        ("half", 256, 0),
    ]);
    let files = [("old/k.s", &old[..]), ("new/k.s", &new)];
    let changes = diff(&files, &["--json"]).json();
    assert_eq!(
        column(&changes, "name"),
        json!(["half", "some", "stack", "gain", "come", "gone"])
    );
    // 512 VGPRs are shared among the waves of a SIMD.
    let figures = |vgprs: u32| json!({"vgprs": vgprs, "agprs": 0, "sgprs": 16, "lds": 0, "scratch": 0, "spills": 0, "code_bytes": 4, "occupancy": 512 / vgprs});
    assert_eq!(
        [&changes[0]["old"], &changes[0]["new"]],
        [&figures(128), &figures(256)]
    );
    assert!(changes[4]["old"].is_null() && changes[5]["new"].is_null());

    assert!(
        diff(&files, &[])
            .stdout
            .ends_with("3 worse, 1 better, 1 added, 1 removed, 1 the same\n")
    );
    for (flags, status) in [
        (&[][..], 0),
        (&["--deny", "spills,lds,code-bytes"], 0),
        (&["--deny", "occupancy"], 1),
        (&["--deny", "Scratch"], 1),
        (&["--deny", "occupancy", "-k", "gain"], 0),
        (&["--deny", "speed"], 2),
    ] {
        assert_eq!(diff(&files, flags).status, status, "{flags:?}");
    }
}

#[test]
fn kernels_of_one_name_hide_no_loss_and_make_none_up() {
    let (small, large) = (&build(&[("k", 8, 0)])[..], &build(&[("k", 256, 0)])[..]);
    for (files, changes, status) in [
        (
            &[
                ("old/a.s", small),
                ("old/b.s", large),
                ("new/a.s", large),
                ("new/b.s", small),
            ][..],
            2,
            1,
        ),
        (
            &[
                ("old/a.s", small),
                ("old/b.s", large),
                ("new/x.s", large),
                ("new/y.s", small),
            ],
            0,
            0,
        ),
        (
            &[
                ("old/a.s", small),
                ("old/b.s", small),
                ("new/x.s", small),
                ("new/y.s", large),
            ],
            1,
            1,
        ),
        (
            &[("old/a.s", small), ("old/b.s", small), ("new/a.s", small)],
            0,
            0,
        ),
    ] {
        let run = diff(files, &["--json", "--deny", "occupancy"]);
        assert_eq!((run.json().len(), run.status), (changes, status));
    }
}

#[test]
fn containers_do_not_count_and_targets_do() {
    let run = gfxq(&[
        "diff",
        "--json",
        &fixture("demo-gfx942.co"),
        &fixture("demo-compressed.hipfb"),
    ]);
    assert_eq!(column(&run.json(), "target"), json!(vec!["gfx1100"; 4]));
}

#[test]
fn a_build_that_cannot_be_read_is_not_compared() {
    let object = fixture_bytes("demo-gfx942.co");
    let run = diff(
        &[
            ("old/a", &object),
            ("new/a", &object),
            ("new/b", &object[..999]),
        ],
        &[],
    );
    assert_eq!((run.status, &run.stdout[..]), (2, ""));
}
