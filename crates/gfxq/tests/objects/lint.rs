//! The keys and exit statuses of `lint`.

use serde_json::json;

use crate::column;
use crate::common::{Run, fixture, gfxq};

fn lint(kernel: &str, flags: &[&str]) -> Run {
    gfxq(
        &[
            &[
                "lint",
                &fixture("lint-gfx90a.o"),
                "-k",
                &format!("^{kernel}$"),
            ],
            flags,
        ]
        .concat(),
    )
}

#[test]
fn a_finding_has_every_key() {
    let expected = json!({
        "file": fixture("lint-gfx90a.o"), "target": "gfx90a", "kernel": "lds_size",
        "severity": "error", "rule": "lds-size",
        "message": "LDS is 1024 bytes in the descriptor and 2048 in the metadata",
        "hazard": null, "source_file": null,
        "address": null, "line": null, "instruction": null, "cause_address": null, "fix": [],
    });
    assert_eq!(lint("lds_size", &["--json"]).json(), [expected]);
}

#[test]
fn only_an_error_fails_and_notes_are_shown_on_request() {
    for (kernel, status, shown, with_notes) in [
        ("clean", 0, json!([]), json!([])),
        ("kernarg_tail", 0, json!([]), json!(["note"])),
        (
            "pointer_alignment",
            0,
            json!(["warning"]),
            json!(["warning"]),
        ),
        (
            "preload_range__unstated_size",
            1,
            json!(["error"]),
            json!(["error", "note"]),
        ),
    ] {
        for (flags, severities) in [
            (&["--json"][..], shown),
            (&["--json", "--notes"], with_notes),
        ] {
            let run = lint(kernel, flags);
            assert_eq!(
                (run.status, column(&run.json(), "severity")),
                (status, severities)
            );
        }
    }
}

#[test]
fn unreadable_input_outranks_an_error_and_does_not_hide_it() {
    let run = lint("lds_size", &["--json", &fixture("absent")]);
    assert_eq!((run.status, run.json().len()), (2, 1));
}

#[test]
fn text_ends_with_the_totals() {
    assert_eq!(
        lint("kernarg_tail", &[]).stdout,
        "1 kernel: 0 errors, 0 warnings, 1 note (--notes shows them)\n"
    );
}
