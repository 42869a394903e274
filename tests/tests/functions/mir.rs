//! Reading and writing `argumentInfo`.

use amdgpu_abi::{
    ArgumentInfo, CallingConvention, Input, MirError, MirFunction, Needs, strategies,
};
use amdgpu_tests::seeded;
use proptest::prelude::*;

use crate::{at, message, target};

const FILE: &str = include_str!("../../recorded/functions.mir");

fn read(file: &str) -> Result<Vec<MirFunction<'_>>, MirError> {
    MirFunction::read_all(file).collect()
}

#[test]
fn llvms_file_is_read_and_printed_back() {
    let functions = read(FILE).unwrap();
    assert_eq!(
        Vec::from_iter(functions.iter().map(MirFunction::name)),
        ["kernel", "odd name"]
    );
    assert_eq!(
        functions[0]
            .argument_info()
            .get(Input::FirstKernargPreloadReg),
        Some(at("s8"))
    );
    assert_eq!(functions[1].argument_info(), &ArgumentInfo::FIXED_FUNCTION);
    for function in functions {
        let indented: String = function
            .argument_info()
            .mir()
            .to_string()
            .lines()
            .map(|line| format!("  {line}\n"))
            .collect();
        assert!(FILE.contains(&indented), "{indented}");
    }
}

#[test]
fn a_file_may_be_saved_in_other_ways() {
    for saved in [
        FILE.replace('\n', "\r\n"),
        format!("\u{feff}{FILE}"),
        FILE.replace('\n', "  \n\n"),
        FILE.replace(" }\n", " } # Note: {\n  # A comment.\n"),
        FILE.replace(": {", ":\t{").replace('\'', "\""),
        FILE.replace("\n  - ", "\n- "),
        FILE.trim_end_matches(['.', '\n']).to_owned(),
    ] {
        assert_eq!(read(&saved), read(FILE));
    }
    assert!(message(read(&FILE.replace("\n  ", "\n\t"))).contains("tab"));
}

#[test]
fn a_name_is_read_without_its_escapes() {
    let functions = read("name: 'it''s'\n---\nname: \"\\x01f\"\n").unwrap();
    assert_eq!(
        [functions[0].name(), functions[1].name()],
        ["it's", "\u{1}f"]
    );
}

#[test]
fn yaml_has_two_styles() {
    let expected = ArgumentInfo::from_mir("workItemIDX: { offset: 16, mask: 255 }").unwrap();
    assert_eq!(expected.get(Input::WorkitemIdX), Some(at("stack+16[7:0]")));
    let nested = "  argumentInfo:\n    workItemIDX:\n      mask: 0xFF\n      offset: 020\n";
    assert_eq!(ArgumentInfo::from_mir(nested), Ok(expected));
    let flow = "name: f\nmachineFunctionInfo: { mode: { a: [1, '}'] }, argumentInfo: {workItemIDX: {offset: 16,\n mask: 255}} }";
    assert_eq!(read(flow).unwrap()[0].argument_info(), &expected);
    assert_eq!(
        read("name: f\nmachineFunctionInfo: {}\n").unwrap()[0].argument_info(),
        &ArgumentInfo::EMPTY
    );
}

#[test]
fn a_partial_block_replaces_only_its_own_slots() {
    let over_fixed =
        |block| ArgumentInfo::FIXED_FUNCTION.overlaid(&ArgumentInfo::from_mir(block).unwrap());
    let fixed = ArgumentInfo::FIXED_FUNCTION.mir().to_string();
    assert_eq!(
        over_fixed("workItemIDY: { reg: '$vgpr0' , mask: 0xff00 }")
            .mir()
            .to_string(),
        fixed.replace("'$vgpr31', mask: 1047552", "'$vgpr0', mask: 65280")
    );
    let info = over_fixed(
        "argumentInfo:
           kernargSegmentPtr: { reg: '$sgpr4_sgpr5' }
           workGroupIDX: { reg: '$sgpr6' }
           privateSegmentWaveByteOffset: { reg: '$sgpr7' }
           workItemIDX: { reg: '$vgpr0' }",
    );
    assert_eq!(
        Vec::from_iter(info.iter().map(|(_, location)| location.to_string())).join(" "),
        "s[0:3] s[4:5] s[6:7] s[4:5] s[10:11] s6 s13 s14 s15 s7 s[8:9] v0 v31[19:10] v31[29:20]"
    );
}

#[test]
fn trap_temporaries_are_left_out() {
    let inputs = CallingConvention::new(target("gfx1250")).inputs(Needs::WORKGROUP_ID_X);
    assert_eq!(inputs.mir().to_string(), "argumentInfo: {}\n");
}

#[test]
fn an_error_names_the_line_and_the_key() {
    for (block, expected) in [
        (
            "\nqueuePtr: { reg: '$sgpr4' }",
            "line 2: queuePtr must be in a register of class SGPR_64, and $sgpr4 is not",
        ),
        (
            "workGroupIDX: { reg: '$ttmp9' }",
            "line 1: workGroupIDX must be in a register of class SGPR_32",
        ),
        ("workItemIDX: { reg: '$bogus' }", "line 1: workItemIDX: "),
        (
            "workItemIDX: { mask: 3 }",
            "line 1: workItemIDX needs either `reg` or `offset`",
        ),
        (
            "workItemIDX: { reg: $vgpr0, offset: 4 }",
            "line 1: workItemIDX needs either",
        ),
        (
            "workItemIDX: { offset: 4, mask: 5 }",
            "line 1: workItemIDX: mask 0x5 must be one unbroken run",
        ),
        (
            "workItemIDX: { offset: -4 }",
            "line 1: expected a number below 2^32, found `-4`",
        ),
        (
            "workItemIDX: { offset: 4, offset: 8 }",
            "line 1: `offset` is given twice",
        ),
        (
            "queuePtr: {offset: 0}\nqueuePtr: {offset: 8}",
            "line 2: `queuePtr` is given twice",
        ),
        (
            "queuePtr: {offset: 0}\n  dispatchPtr: {offset: 8}",
            "line 2: malformed YAML: ",
        ),
        (
            "waveID: { reg: '$ttmp8' }",
            "line 1: `waveID` is not a key of argumentInfo",
        ),
        (
            "queuePtr: { register: s4 }",
            "line 1: `register` is not a key of queuePtr",
        ),
        ("queuePtr: { offset: 0", "line 1: malformed YAML: "),
        (
            "\u{1b}[2J",
            "line 1: expected a key and `:`, found `\\u{1b}[2J`",
        ),
    ] {
        let found = message(ArgumentInfo::from_mir(block));
        assert!(found.starts_with(expected), "{found}");
    }
    assert_eq!(
        message(read("---\nalignment: 1\n")),
        "line 2: the function has no `name`"
    );
    assert_eq!(
        message(read("name: f\nargumentInfo: {}\n")),
        "line 2: `argumentInfo` is not a key of a function"
    );
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn a_record_reads_back(info in strategies::argument_info()) {
        prop_assert_eq!(ArgumentInfo::from_mir(&info.mir().to_string()), Ok(info));
    }

    #[test]
    fn a_damaged_file_is_read_or_refused_at_one_of_its_lines(
        place in 0..FILE.len(),
        cut in 0..40usize,
        junk in r#"([{}\[\]:,#'"\\\t\r\n |é-]|---){0,4}"#,
    ) {
        let damaged = format!("{}{junk}{}", &FILE[..place], FILE.get(place + cut..).unwrap_or_default());
        match read(&damaged) {
            Ok(functions) => prop_assert!(functions.len() <= 2),
            Err(error) => prop_assert!((1..=damaged.lines().count()).contains(&error.line())),
        }
    }
}
