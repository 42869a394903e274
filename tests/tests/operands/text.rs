use amdgpu_operands::Processor::{self, *};
use amdgpu_operands::Verdict::{self, Error, Ok, Unchecked};
use amdgpu_operands::asm::{LineChecker, MAX_NESTING};
use amdgpu_operands::{OperandValue, strategies};
use amdgpu_targets::strategies::target;
use amdgpu_tests::{recorded, seeded};
use proptest::prelude::*;
use proptest::sample::select;

/// The number and the verdict of each line that holds an instruction.
fn verdicts(text: &str) -> Vec<(usize, Verdict)> {
    let mut checker = LineChecker::new(Gfx90a.target());
    let lines = (1..).zip(text.lines());
    let verdicts = lines
        .filter_map(|(number, line)| Some((number, checker.check(line)?.verdict())))
        .collect();
    checker.finish().unwrap();
    verdicts
}

/// The rule, the underlined text and the message of the first finding.
fn finding(processor: Processor, line: &str) -> (&'static str, &str, String) {
    let mut checker = LineChecker::new(processor.target());
    let checked = checker.check(line).unwrap();
    let finding = checked
        .findings()
        .next()
        .unwrap_or_else(|| panic!("`{line}` is legal"));
    (finding.rule(), &line[finding.span()], finding.to_string())
}

#[test]
fn spellings_are_taken_where_llvm_takes_them() {
    let rows = recorded("spellings.tsv");
    for (column, name) in rows[0].iter().enumerate() {
        let mut checker = LineChecker::new(name.parse().unwrap());
        for row in &rows[1..] {
            let expected = if row[0].as_bytes()[column] == b'+' {
                Ok
            } else {
                Error
            };
            assert_eq!(
                checker.check(&row[1]).unwrap().verdict(),
                expected,
                "`{}` on {name}",
                row[1]
            );
        }
    }
}

#[test]
fn shipped_instructions_are_legal() {
    for row in recorded("disassembly.tsv") {
        let mut checker = LineChecker::new(row[0].parse().unwrap());
        assert_eq!(checker.check(&row[1]).unwrap().verdict(), Ok, "{row:?}");
    }
}

#[test]
fn a_disassemblers_headings_are_not_instructions() {
    let text = "\n/tmp/a b.co:\tfile format elf64-amdgpu\nk.o:\tfile format elf64-amdgpu\n\n\
        Disassembly of section .text:\n\n\
        0000000000001a00 <_Z1kPf>:\n\
        \ts_load_dword s0, s[4:5], 0x10    // 000000001A00: C0020002 00000010\n\
        \t\t0000000000000008:  R_AMDGPU_REL32_LO\tcallee+0x4\n\
        <L0>: // loop\n\
        abcdef0000001b00 <k(float*, std::pair<int, int>)>:\n\
        \ts_cbranch_scc1 L0                // 000000001A08: BF850006 <_Z1kPf+0x24>\n\
        \tv_mov_b32_e32 v0, v1/*Invalid register*/// 000000001A0C: 7E000301\n\
        \t.long 0xffffffff                 // 000000001A10: FFFFFFFF\n\
        \t\t...\n";
    assert_eq!(verdicts(text), [(8, Ok), (12, Ok), (13, Ok)]);
    assert_eq!(verdicts("1000 <k>: s_mov_b32 s0, v1"), [(1, Error)]);
}

#[test]
fn labels_directives_and_metadata_are_passed_over() {
    let text = "\u{feff}# a comment\n.text\n.ascii \"/* \\\" ;\"\nx = 4\nk: .L1: s_nop 0\n1: s_branch 1b\n\"a b\":\n\
        .amdgpu_metadata\n---\namdhsa.kernels:\n  - .name: k /*\nv_bad\n\t.end_amdgpu_metadata\n\
        .amd_kernel_code_t\nenable_sgpr_dispatch_ptr = 1\n.end_amd_kernel_code_t\nv_bad";
    assert_eq!(verdicts(text), [(5, Ok), (6, Ok), (17, Error)]);
}

#[test]
fn block_comments_span_lines() {
    let text = "s_nop 0 /* one\nv_bad\n*/ s_nop 1 /* two */ /* three\n*/\ns_nop 2 // /*\n\
        v_mov_b32 v0, /* split\n*/ v1\ns_nop 3";
    assert_eq!(
        verdicts(text),
        [(1, Ok), (3, Ok), (5, Ok), (6, Unchecked), (8, Ok)]
    );
}

#[test]
fn macros_and_symbols_are_unchecked() {
    let text = ".macro v_mov_b32 a\n  s_mov_b32 \\a, 0\n  s_nop 0\n.endm\nv_mov_b32 v0, v1\nv_bad\n\
        .irp n, 1, 2\ns_mov_b32 s\\n, 0\n.endr\n\
        s_add_u32 s0, s0, f@rel32@lo+4\ns_mov_b32 s[base+1], 0\nds_read_b32 v0, v1 offset:size*2\n\
        s_mov_b32 s0, lds@abs32@lo\ns_branch end+4\n.include \"more.s\"\nv_bad";
    let unchecked = [2, 3, 5, 8, 10, 11, 12, 13, 14, 16].map(|line| (line, Unchecked));
    let mut expected = [&unchecked[..], &[(6, Error)]].concat();
    expected.sort_by_key(|&(line, _)| line);
    assert_eq!(verdicts(text), expected);
}

#[test]
fn a_symbol_may_have_the_name_of_a_flag() {
    for name in ["lds", "nt", "clamp", "off", "noglc"] {
        let text = format!(
            "s_mov_b32 s0, {name}\nv_add_f32 v0, {name}, v1\ns_mov_b32 s0, {name} + 4\ns_branch {name}"
        );
        let expected = [(1, Unchecked), (2, Unchecked), (3, Unchecked), (4, Ok)];
        assert_eq!(verdicts(&text), expected, "{name}");
    }
    let flags = "v_add_f32 v0, v1, v2, clamp\nbuffer_load_dword v0, off, s[0:3], 0, glc";
    assert_eq!(verdicts(flags), [(1, Ok), (2, Ok)]);
    let pair = "v_dual_mov_b32 v0, size :: v_dual_mov_b32 v1, v2";
    assert_eq!(finding(Gfx1100, pair).0, "symbol");
}

#[test]
fn more_macros_than_are_remembered_are_still_no_errors() {
    let definitions: String = (0..2000)
        .map(|index| format!(".macro m{index}\n.endm\n"))
        .collect();
    assert_eq!(
        verdicts(&(definitions + "m0\nm1999\ns_nop 0")),
        [(4001, Unchecked), (4002, Unchecked), (4003, Ok)]
    );
}

#[test]
fn an_illegal_line_under_a_condition_is_unchecked() {
    let text = ".if .amdgcn.gfx_generation_number >= 10\ns_mov_b32 null, 0\n.else\ns_nop 0\n.endif\ns_mov_b32 null, 0";
    assert_eq!(verdicts(text), [(2, Unchecked), (4, Ok), (6, Error)]);
}

#[test]
fn a_block_left_open_is_reported() {
    for (opener, closer) in [
        ("/*", "*/"),
        (".amdgpu_metadata", ".end_amdgpu_metadata"),
        (".macro", ".endm"),
    ] {
        let mut checker = LineChecker::new(Gfx900.target());
        assert!(checker.check("").is_none() && checker.check(opener).is_none());
        assert_eq!(
            checker.finish().unwrap_err().to_string(),
            format!("the `{opener}` on line 2 has no `{closer}`")
        );
    }
}

/// A line for gfx900, the rule that it breaks, what is underlined, and part of the message.
#[rustfmt::skip]
const FINDINGS: [(&str, &str, &str, &str); 13] = [
    ("s_mov_b64 s[5:6], 0", "alignment", "s[5:6]", "use s[4:5] or s[6:7]"),
    ("v_add_f23 v0, v1, v2", "unknown-mnemonic", "v_add_f23", "v_add_f32"),
    ("v_add_f32 v0, |v1, v2", "syntax", ",", "expected `|`, found `,`"),
    ("v_add_f32 v0, neg(v1  ; x", "syntax", "", "expected `)`, found the end of the line"),
    ("v_add_f32 v0, abs(-v1), v2", "syntax", "-v1", "the order is neg(abs(x))"),
    ("v_add_f32 v0,\u{a0}v1, v2", "syntax", "\u{a0}", "the character U+00A0"),
    ("v_add_f32 v0, V1, v2", "symbol", "V1", "lower case: v1"),
    ("v_add_f32 v0, v1, v2 CLAMP", "syntax", "CLAMP", "lower case: clamp"),
    ("s_waitcnt lgkmcnt(16)", "field", "16", "lgkmcnt goes from 0 to 15 on gfx900"),
    ("s_getreg_b32 s0, hwreg(HW_REG_XCC_ID)", "field", "HW_REG_XCC_ID", "does not exist on gfx900"),
    ("v_mov_b32_sdwa v0, v1 dst_sel:WORD_2", "syntax", "WORD_2", "WORD_1 or DWORD"),
    ("ds_read_b32 v0, v1 offset:65536 // x", "offset", "offset:65536", "0 to 65535"),
    ("s_mov_b32 s0, 1/(2-2)", "syntax", "/(2-2)", "divides by zero"),
];

#[test]
fn a_finding_underlines_its_cause() {
    for (line, rule, underlined, message) in FINDINGS {
        let found = finding(Gfx900, line);
        assert_eq!((found.0, found.1), (rule, underlined), "{line}");
        assert!(found.2.contains(message), "{line}: {}", found.2);
    }
    let pair = "v_dual_mul_f32 v0, v4, v2 :: v_dual_add_f32 v1, v5, s3";
    assert_eq!(finding(Gfx1100, pair).1, "s3");
}

#[test]
fn a_name_in_the_wrong_letter_case_is_told_so() {
    for (line, ending) in [
        ("s_waitcnt VMCNT(0)", "written in lower case"),
        ("v_add_f32 v0, ABS(v1), v2", "written in lower case"),
        ("s_getreg_b32 s0, HWREG(1)", "written in lower case"),
        ("exp MRT0 v0, v0, v0, v0", "lower case: mrt0"),
        ("exp MRTZ v0, v0, v0, v0", "lower case: mrtz"),
        ("v_interp_p1_f32 v0, v1, ATTR0.X", "lower case: attr0.x"),
        ("v_interp_mov_f32 v0, P10, attr0.x", "lower case: p10"),
        (
            "s_getreg_b32 s0, hwreg(hw_reg_mode)",
            "upper case: HW_REG_MODE",
        ),
        (
            "s_getreg_b32 s0, hwreg(HW_REG_Mode)",
            "upper case: HW_REG_MODE",
        ),
        (
            "s_sendmsg sendmsg(msg_interrupt)",
            "upper case: MSG_INTERRUPT",
        ),
        (
            "s_sendmsg sendmsg(MSG_GS, gs_op_cut)",
            "upper case: GS_OP_CUT",
        ),
        (
            "tbuffer_load_format_x v0, off, s[0:3], 0 format:[buf_data_format_8]",
            "upper case: BUF_DATA_FORMAT_8",
        ),
        // These are unknown in either case.
        ("s_waitcnt vmcount(0)", "function or counter"),
        ("s_getreg_b32 s0, hwreg(msg_length)", "is not known"),
        ("s_getreg_b32 s0, hwreg(POS)", "is not known"),
    ] {
        let message = finding(Gfx900, line).2;
        assert!(message.ends_with(ending), "{line}: {message}");
    }
}

/// `llvm-mc` drops the bits that do not fit.
#[test]
fn a_value_too_wide_for_its_field_is_an_error() {
    assert_eq!(
        finding(Gfx950, "v_bitop3_b32 v0, v1, v2, v3 bitop3:256").1,
        "bitop3:256"
    );
    for modifier in ["row_mask:16", "bank_mask:16", "fi:2"] {
        assert_eq!(
            finding(
                Gfx1030,
                &format!("v_mov_b32_dpp v0, v1 row_shl:1 {modifier}")
            )
            .1,
            modifier
        );
    }
}

#[test]
fn trailing_blanks_do_not_move_a_finding() {
    for line in ["s_nop 0 ::", "s_nop 0 ::  \t"] {
        let mut checker = LineChecker::new(Gfx1100.target());
        assert_eq!(
            checker
                .check(line)
                .unwrap()
                .findings()
                .next()
                .unwrap()
                .span(),
            10..10
        );
    }
}

#[test]
fn nesting_has_a_limit() {
    let nested = |depth| format!("s_nop {}1{}", "(".repeat(depth), ")".repeat(depth));
    assert_eq!(verdicts(&nested(MAX_NESTING)), [(1, Ok)]);
    for line in [
        nested(MAX_NESTING + 1),
        nested(100_000),
        format!("s_nop {}1", "~".repeat(100_000)),
    ] {
        assert_eq!(finding(Gfx900, &line).0, "nesting");
    }
    assert_eq!(
        verdicts(&format!("s_nop 0{}", "+0*1".repeat(10_000))),
        [(1, Ok)]
    );
}

fn exercise(checker: &mut LineChecker, line: &str) -> Result<(), TestCaseError> {
    if let Some(checked) = checker.check(line) {
        prop_assert_eq!(
            checked.findings().next().is_none(),
            checked.verdict() == Ok,
            "{}",
            line
        );
        for finding in checked.findings() {
            prop_assert!(line.get(finding.span()).is_some());
            let message = finding.to_string();
            prop_assert!(
                !message.is_empty() && !message.contains(char::is_control),
                "{:?}",
                message
            );
        }
    }
    Result::Ok(())
}

#[rustfmt::skip]
const TOKENS: &[&str] = &[
    " ", ",", ":", "::", "(", ")", "[", "]", "{", "|", "-", "\"", "'", "\\", "/*", "*/", ";", "#", "=", "<<", "/", "é",
    "\0", "\x1b", "\r", "\u{feff}", "v", "s0", "v1023", "a[0:31]", "v1.h", "null", "scc", "off", "0", "64", "0x", "1.5",
    "9223372036854775807", "0x8000000000000000", "neg(", "abs(", "sext(", "lit(", "lit64(", "offset:", "glc", ".macro ",
    ".endm", ".if", "v_dual_mov_b32 ", "s_branch ",
];

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn no_text_panics(lines in prop::collection::vec(any::<String>(), 32), target in target()) {
        let mut checker = LineChecker::new(target);
        for line in lines {
            exercise(&mut checker, &line)?;
            exercise(&mut LineChecker::new(target), &format!("v_add_f32 v0, {line}"))?;
        }
    }

    #[test]
    fn no_edit_of_a_real_line_panics(
        edits in prop::collection::vec((any::<prop::sample::Index>(), 0..100_usize, 0..4_usize, select(TOKENS), select(TOKENS)), 128),
        target in target(),
    ) {
        static LINES: std::sync::LazyLock<Vec<Vec<String>>> =
            std::sync::LazyLock::new(|| [recorded("spellings.tsv"), recorded("disassembly.tsv")].concat());
        for (index, place, removed, first, second) in edits {
            let mut line = index.get(&LINES)[1].clone();
            let start = place * line.len() / 99;
            line.replace_range(start..(start + removed).min(line.len()), &[first, second][..1 + place % 2].concat());
            exercise(&mut LineChecker::new(target), &line)?;
        }
    }

    #[test]
    fn a_printed_constant_parses_as_itself(immediates in prop::collection::vec(strategies::immediate(), 16)) {
        let mut checker = LineChecker::new(Gfx1250.target());
        for immediate in immediates {
            let line = format!("s_mov_b64 s[0:1], {immediate}");
            let statement = checker.check(&line).unwrap().statements().next().unwrap();
            prop_assert_eq!(statement.operands()[1].value(), OperandValue::Imm(immediate));
        }
    }
}

#[test]
fn an_image_may_list_its_addresses_before_a_comment() {
    let text = "image_load v[0:3], [v4, v5], s[0:7] dmask:0xf /* open\nv_bad */\nimage_load v0, v1\ns_endpgm";
    assert_eq!(verdicts(text), [(1, Ok), (3, Error), (4, Ok)]);
}

#[test]
fn no_line_is_judged_on_a_processor_whose_instructions_are_not_modelled() {
    use amdgpu_operands::{Processor, Statement};

    for processor in Processor::iter().filter(|it| !it.instructions_are_modelled()) {
        let why = format!("the instructions of {processor} are not modelled");
        let mut checker = LineChecker::new(processor.target());
        for text in [
            "s_endpgm",
            "v_mov_b32 v0, v1, v2",
            "v_of_next_year v0 new:1",
        ] {
            let line = checker.check(text).unwrap();
            assert_eq!(line.verdict(), Unchecked);
            let findings = line.findings().map(|it| (it.rule(), it.to_string()));
            assert!(findings.eq([("not-modelled", why.clone())]), "{text}");
        }
        let report = Statement::new("s_endpgm".parse().unwrap(), &[]).check(processor.target());
        assert_eq!(report.verdict(), Unchecked);
        assert!(report.violations().map(|it| it.to_string()).eq([why]));
    }
}
