use serde_json::{Value, json};

use crate::common::gfxq;

fn answers(target: &str, ty: &str, values: &[&str]) -> Value {
    let run = gfxq(&[&["imm", "-t", target, "--type", ty], values, &["--json"]].concat());
    run.json()
        .iter()
        .map(|answer| json!([answer["inline"], answer["literal"]]))
        .collect()
}

#[test]
fn negative_numbers_work_as_typed() {
    assert_eq!(
        answers(
            "gfx900",
            "f32",
            &["-3", "0.5", "-0x10", "-.5", "-25e-1", "0x3e22f983"]
        ),
        json!([
            [195, null],
            [240, null],
            [208, null],
            [241, null],
            [null, "0xc0200000"],
            [248, null]
        ])
    );
}

#[test]
fn an_integer_is_the_whole_pattern() {
    let values = ["0x4010000000000000", "0x4024000000000000", "0x40100000"];
    assert_eq!(
        answers("gfx900", "f64", &values),
        json!([[246, null], [null, "0x40240000"], [null, null]])
    );
    assert_eq!(
        answers("gfx900", "i16", &["0xfffd", "0x4400"]),
        json!([[195, null], [null, "0x4400"]])
    );
}

#[test]
fn only_some_encodings_hold_64_bits() {
    assert_eq!(
        answers("gfx1250", "f64", &["0.3"]),
        json!([[null, "0x3fd3333333333333"]])
    );
    assert_eq!(
        answers("gfx1250", "f64", &["0.3", "--vop3"]),
        json!([[null, "0x3fd33333"]])
    );
}

#[test]
fn text_gives_the_value_read_and_a_hint() {
    let run = gfxq(&["imm", "-t", "gfx942", "--type", "f64", "0.3", "-0.0"]);
    assert_eq!(
        run.stdout,
        "0.3: 32-bit literal 0x3fd33333, code 255, reads 0x3fd3333300000000\n  \
         warning: the value read is not the value written: a 32-bit literal keeps only the high half of an f64\n\
         -0.0: 32-bit literal 0x80000000, code 255, reads 0x8000000000000000\n  \
         help: it is inline as neg(0)\n"
    );
    assert_eq!(run.status, 0);
}

#[test]
fn a_value_that_does_not_fit_is_illegal_and_a_word_is_bad_usage() {
    let run = gfxq(&["imm", "-t", "gfx900", "--type", "f16", "0x10000", "1"]);
    assert_eq!((run.status, run.stdout.lines().count()), (1, 2));
    assert!(
        run.stdout.contains("does not fit in the 16 bits"),
        "{}",
        run.stdout
    );

    let run = gfxq(&["imm", "-t", "gfx900", "--type", "f16", "1,5"]);
    assert_eq!(run.status, 2);
    assert!(
        run.stderr.contains("`1,5` is not a number"),
        "{}",
        run.stderr
    );
    assert_eq!(
        gfxq(&["imm", "-t", "gfx900", "--type", "f8", "1"]).status,
        2
    );
}
