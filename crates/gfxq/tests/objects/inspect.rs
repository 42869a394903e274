//! The keys, filters, orders and views of `inspect`.

use serde_json::{Value, json};

use crate::column;
use crate::common::{fixture, gfxq};

const MANUAL: &str = include_str!("../../../../docs/objects.md");
const HISTOGRAM: &str = "_Z9histogramILi6144EEvPjPKj";

fn inspect(name: &str, flags: &[&str]) -> Vec<Value> {
    let run = gfxq(&[&["inspect", "--json", &fixture(name)], flags].concat());
    assert_eq!(run.status, 0, "{}", run.stderr);
    run.json()
}

fn text(name: &str, flags: &[&str]) -> String {
    gfxq(&[&["inspect", &fixture(name)], flags].concat()).stdout
}

#[test]
fn an_assembly_kernel_has_every_key() {
    let expected = json!({
        "file": fixture("gemm-gfx942.co"), "target": "gfx942", "code_object_version": 5,
        "name": "gemm", "wave_size": 64, "vgprs": 104, "agprs": 128, "sgprs": 32,
        "descriptor_vgprs": 232, "descriptor_sgprs": 40, "accum_offset": 104,
        "lds": 0, "scratch": 0, "dynamic_stack": false, "vgpr_spills": 3, "sgpr_spills": 0,
        "workgroup": 256, "occupancy": 2, "limited_by": ["vgprs", "agprs"], "user_sgpr_count": 5,
        "inputs": {
            "kernargSegmentPtr": {"reg": "s[0:1]"}, "firstKernArgPreloadReg": {"reg": "s2"},
            "workGroupIDX": {"reg": "s5"}, "workItemIDX": {"reg": "v0"},
        },
        "preload": {"reg": "s2", "offset": 0, "size": 12}, "kernarg_size": 12, "kernarg_align": 8,
        "args": [
            {"kind": "global_buffer", "offset": 0, "size": 8},
            {"kind": "by_value", "offset": 8, "size": 4},
        ],
    });
    for key in expected.as_object().unwrap().keys() {
        assert!(MANUAL.contains(&format!("`{key}`")), "{key}");
    }
    assert_eq!(inspect("gemm-gfx942.co", &[]), [expected]);
}

#[test]
fn a_compiled_kernel_is_laid_out_as_its_signature_is() {
    let signature = "ptr addrspace(1), ptr addrspace(1), i32, i32";
    let needs = "--needs=implicitarg-ptr,workgroup-id-x,workgroup-id-y,workitem-id-x,workitem-id-y";
    for target in ["gfx942", "gfx1100", "gfx1200"] {
        let laid_out = gfxq(&["kernel", "--json", "-t", target, needs, signature]).json();
        let compiled = inspect(&format!("demo-{target}.co"), &["-k", "transpose"]);
        for key in ["inputs", "args", "kernarg_size", "user_sgpr_count"] {
            assert_eq!(compiled[0][key], laid_out[0][key], "{target}: {key}");
        }
    }
}

#[test]
fn what_a_file_does_not_give_is_null() {
    let kernel = &inspect("lint-gfx90a.o", &["-k", "missing_descriptor"])[0];
    for key in ["inputs", "user_sgpr_count", "descriptor_vgprs"] {
        assert_eq!(kernel.get(key), Some(&Value::Null));
    }
    let kernel = &inspect("lint-gfx90a.o", &["-k", "lds_limit"])[0];
    assert_eq!(
        (&kernel["occupancy"], &kernel["limited_by"]),
        (&Value::Null, &json!([]))
    );
    assert!(text("lint-gfx90a.o", &["-k", "lds_limit", "--table"]).contains("does not fit"));
}

#[test]
fn targets_are_chosen_by_compatibility() {
    let targets = |name, id| column(&inspect(name, &["-t", id, "-k", "saxpy"]), "target");
    assert_eq!(targets("libdemo.so", "gfx1100"), json!(["gfx1100"]));
    assert_eq!(targets("libdemo.so", "gfx942:xnack+"), json!(["gfx942"]));
    assert_eq!(targets("demo-gfx90a.o", "gfx90a"), json!(["gfx90a:xnack-"]));
    assert_eq!(targets("demo-gfx90a.o", "gfx90a:xnack+"), json!([]));
    assert_eq!(targets("generic.o", "gfx1103"), json!(["gfx11-generic"]));
    assert_eq!(targets("generic.o", "gfx1200"), json!([]));
    assert_eq!(
        gfxq(&["inspect", "-t", "gfx9000", &fixture("libdemo.so")]).status,
        2
    );
}

#[test]
fn kernels_are_chosen_by_either_name() {
    for (pattern, names) in [
        ("se", json!(["transpose", "reverse"])),
        ("^s", json!(["saxpy"])),
        ("y$", json!(["saxpy"])),
        ("^reverse$", json!(["reverse"])),
        ("^revers$", json!([])),
        ("histogram<6144>", json!([HISTOGRAM])),
        (HISTOGRAM, json!([HISTOGRAM])),
    ] {
        assert_eq!(
            column(&inspect("demo-gfx942.co", &["--kernel", pattern]), "name"),
            names
        );
    }
    let run = gfxq(&["inspect", "-k", "absent", &fixture("libdemo.so")]);
    assert_eq!((run.status, &run.stdout[..]), (0, ""));
    assert!(run.stderr.contains("no kernel matches --kernel"));
    let run = gfxq(&["inspect", "-t", "gfx900", &fixture("libdemo.so")]);
    assert!(run.stderr.contains("no kernel matches --target"));
}

#[test]
fn sorting_puts_the_most_costly_first_and_keeps_ties_in_order() {
    let unsorted = inspect("libdemo.so", &[]);
    for (by, key, sign) in [
        ("vgprs", "vgprs", -1),
        ("agprs", "agprs", -1),
        ("sgprs", "sgprs", -1),
        ("LDS", "lds", -1),
        ("scratch", "scratch", -1),
        ("spills", "vgpr_spills", -1),
        ("kernarg", "kernarg_size", -1),
        ("workgroup", "workgroup", -1),
        ("occupancy", "occupancy", 1),
    ] {
        let mut expected = unsorted.clone();
        expected.sort_by_key(|kernel| sign * kernel[key].as_i64().unwrap());
        assert_ne!(expected, unsorted, "{by}");
        assert_eq!(inspect("libdemo.so", &["--sort", by]), expected, "{by}");
    }
    let names = column(&inspect("demo-gfx942.co", &["--sort=name"]), "name");
    assert_eq!(names, json!([HISTOGRAM, "reverse", "saxpy", "transpose"]));
}

#[test]
fn the_summary_has_a_histogram_and_the_kernels_that_spill() {
    let summary = inspect("libdemo.so", &["--summary"]);
    assert_eq!(column(&summary, "target"), json!(["gfx942", "gfx1100"]));
    assert_eq!(column(&summary, "kernels"), json!([5, 4]));
    let bars = json!([{"occupancy": 8, "kernels": 3}, {"occupancy": 2, "kernels": 2}]);
    assert_eq!(summary[0]["histogram"], bars);
    let spilling = summary[0]["spilling"].as_array().unwrap();
    assert_eq!(column(spilling, "name"), json!(["reverse", "gemm"]));
    assert_eq!(column(spilling, "scratch"), json!([272, 0]));

    let printed = text("libdemo.so", &["--summary", "-t", "gfx942"]);
    assert!(printed.starts_with("gfx942: 5 kernels\n"), "{printed}");
    assert!(printed.contains(&format!("8          3        {}\n", "#".repeat(40))));
    assert!(printed.ends_with("0        3            0            gemm\n"));
}

#[test]
fn several_files_are_titles_or_when_sorted_a_column() {
    let (demo, gemm) = (fixture("demo-gfx942.co"), fixture("gemm-gfx942.co"));
    let printed = text("demo-gfx942.co", &[&gemm]);
    assert!(
        printed.starts_with(&format!("{demo}\ntarget  wave  vgprs  sgprs")),
        "{printed}"
    );
    assert!(
        printed.contains(&format!("\n\n{gemm}\ntarget  wave  vgprs  agprs")),
        "{printed}"
    );

    let printed = text("demo-gfx942.co", &[&gemm, "--sort=vgprs"]);
    let files = printed.lines().map(|line| line.split("  ").next().unwrap());
    assert!(files.take(3).eq(["file", &gemm, &demo]), "{printed}");
}

#[test]
fn a_chosen_kernel_is_a_map() {
    let printed = text("libdemo.so", &["--kernel", "gemm"]);
    let lines = printed
        .lines()
        .map(|line| Vec::from_iter(line.split_whitespace()).join(" "));
    let lines = Vec::from_iter(lines);
    for line in [
        "2 of 8 waves per SIMD, limited by vgprs and agprs",
        "s[0:1] kernargSegmentPtr",
        "s5 workGroupIDX",
        "8 4 by_value rows s4",
    ] {
        assert!(lines.iter().any(|it| it == line), "{line} in {printed}");
    }
    let printed = text("lint-gfx90a.o", &["--kernel", "^missing_"]);
    assert!(printed.contains("Entry registers are unknown: the kernel has no descriptor."));
    assert!(printed.contains("Arguments are unknown: the kernel has no metadata."));
}

#[test]
fn a_summary_of_several_files_says_where_each_kernel_is() {
    let files = ["demo-gfx942.co", "no-symbols.co"].map(fixture);
    let run = gfxq(&["inspect", "--summary", &files[0], &files[1]]);
    for file in &files {
        assert!(
            run.stdout
                .lines()
                .any(|line| line.starts_with(file) && line.ends_with("reverse"))
        );
    }
}
