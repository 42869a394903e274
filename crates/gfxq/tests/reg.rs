//! `gfxq reg`.

mod common;

use common::gfxq;
use serde_json::json;

#[test]
fn a_valid_register_has_its_width_encoding_and_classes() {
    let run = gfxq(&[
        "reg",
        "--json",
        "-t",
        "gfx1100",
        "s[4:5]",
        "m0",
        "$vgpr1_hi16",
    ]);
    let answers = run.json();
    assert_eq!((run.status, answers.len()), (0, 3));
    let keys = ["name", "valid", "bits", "aligned", "encoding"];
    let fields = |row: usize| json!(keys.map(|key| &answers[row][key]));
    assert_eq!(fields(0), json!(["s[4:5]", true, 64, true, 4]));
    assert_eq!(fields(1), json!(["m0", true, 32, true, 125]));
    assert_eq!(fields(2), json!(["$vgpr1_hi16", true, 16, true, 257]));
    assert!(
        answers[0]["classes"]
            .as_array()
            .unwrap()
            .contains(&json!("SReg_64"))
    );
    assert_eq!(answers[2]["assembly"], "v1.h");
}

#[test]
fn a_misaligned_vector_tuple_is_valid_and_names_its_neighbours() {
    let run = gfxq(&["reg", "--json", "-t", "gfx90a", "v[1:2]"]);
    assert_eq!(
        (
            run.status,
            &run.json()[0]["valid"],
            &run.json()[0]["aligned"]
        ),
        (0, &json!(true), &json!(false))
    );
    assert!(
        gfxq(&["reg", "-t", "gfx90a", "v[1:2]"])
            .stdout
            .contains("use v[0:1] or v[2:3]")
    );
}

#[test]
fn each_invalid_name_gets_an_error_and_the_rest_are_still_answered() {
    let run = gfxq(&[
        "reg", "--json", "-t", "gfx900", "s[1:2]", "s102", "a0", "bogus", "v0",
    ]);
    assert_eq!(run.status, 1);
    for answer in &run.json()[..4] {
        assert_eq!(answer["valid"], false);
        assert!(
            answer["error"]
                .as_str()
                .unwrap()
                .contains(answer["name"].as_str().unwrap())
        );
        assert!(answer.get("bits").is_none());
    }
    assert_eq!(run.json()[4]["valid"], true);
}

#[test]
fn the_wave_size_chooses_the_dwarf_number() {
    let dwarf = |wave| {
        gfxq(&["reg", "--json", "-t", "gfx1100", "--wave", wave, "v1"]).json()[0]["dwarf"].clone()
    };
    assert_eq!([dwarf("32"), dwarf("64")], [1537, 2561]);
}

#[test]
fn text_shows_high_bits_and_no_control_codes() {
    let run = gfxq(&["reg", "-t", "gfx1250", "v300", "\x1b[2J"]);
    assert!(
        run.stdout
            .starts_with("v300: 32-bit VGPR\n  encoding  code 300 with high bits 1\n"),
        "{}",
        run.stdout
    );
    assert!(!run.stdout.contains('\x1b'));
}

#[test]
fn bad_usage_is_status_2() {
    assert_eq!(gfxq(&["reg", "-t", "gfx900"]).status, 2);
    assert_eq!(
        gfxq(&["reg", "-t", "gfx900", "--wave", "32", "v0"]).status,
        2
    );
}
