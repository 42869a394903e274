//! What `pressure` says of one kernel's peak.

use serde_json::{Value, json};

use crate::ci::kernel;
use crate::common::{Run, fixture, gfxq};
use crate::{folder, path_in};

/// A kernel that is allocated 104 VGPRs, and sets and then reads `live` of them.
fn pressure(live: u32, ending: &str, flags: &[&str]) -> Run {
    let code = format!(
        ".rept {live}\nv_mov_b32 v[\\+], 0\n.endr\n.rept {live}\nv_cmp_eq_u32 vcc, 0, v[\\+]\n.endr\n{ending}"
    );
    let source = kernel(&code)
        .replace("vgpr 8", "vgpr 104")
        .replace("offset 8", "offset 104");
    let folder = folder(&[("k.s", source.as_bytes())]);
    gfxq(
        &[
            &["pressure", &path_in(&folder, "k.s"), "--kernel", "k"],
            flags,
        ]
        .concat(),
    )
}

#[test]
fn the_peak_is_accounted_for() {
    // Five waves of gfx942 have 96 VGPRs each.
    for (live, over) in [(99, 3), (96, 0)] {
        let row = &pressure(live, "", &["--json"]).json()[0];
        let step = json!({
            "waves_per_simd": 5, "most_vgprs": 96, "allocated_vgprs_over": 8, "live_vgprs_over": over,
            "sgprs_over": 0, "lds_over": 0,
        });
        assert_eq!(row["next_step"], step);
        let (held, peak) = (
            row["live_at_peak"].as_array().unwrap(),
            row["peak_address"].as_u64().unwrap(),
        );
        assert_eq!(held.len(), live as usize);
        assert_eq!(
            held[0],
            json!({"reg": "v0", "set_at": peak - 4 * u64::from(live), "next_read_at": peak})
        );
    }
    let text = pressure(99, "", &[]).stdout;
    assert!(
        text.contains("For 5 waves it needs at most 96 vector registers, which is 8 fewer; 3 of"),
        "{text}"
    );
}

#[test]
fn nothing_better_is_claimed_for_code_that_was_not_read() {
    for (ending, waves) in [
        ("", 8),
        (".long 0xffffffff\n", 4),
        ("s_setpc_b64 s[0:1]\n", 4),
        ("s_swappc_b64 s[2:3], s[0:1]\n", 4),
    ] {
        let row: &Value = &pressure(2, ending, &["--json"]).json()[0];
        assert_eq!(
            [&row["occupancy"], &row["occupancy_at_peak"]],
            [4, waves],
            "{ending}"
        );
    }
}

#[test]
fn the_picture_is_of_one_kernel_and_marks_the_steps() {
    let svg = pressure(99, "", &["--svg", "-"]).stdout;
    assert!(svg.starts_with("<svg ") && svg.ends_with("</svg>\n"));
    for label in [
        ">5 waves up to 96<",
        ">4 waves up to 128<",
        ">104 allocated<",
    ] {
        assert!(svg.contains(label), "{label}");
    }
    let object = fixture("demo-gfx942.co");
    assert!(
        gfxq(&["pressure", &object, "-k", "histogram", "--svg", "-"])
            .stdout
            .contains("histogram&lt;6144&gt;")
    );
    let run = gfxq(&["pressure", &object, "--svg", "-"]);
    assert!(
        run.status == 2 && run.stderr.contains("there are 4"),
        "{}",
        run.stderr
    );
}
