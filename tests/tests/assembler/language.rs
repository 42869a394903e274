use amdgpu_asm::{Assembler, AssemblyError, InputError};
use amdgpu_object::CodeObject;
use amdgpu_targets::{CodeObjectVersion, WaveSize};
use amdgpu_tests::{recorded, seeded, target};
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::support::{assembler, checked, dwords, refusal};

fn small_files() -> Vec<(Assembler, String, String)> {
    let rows = recorded("language.tsv").into_iter().map(|row| {
        let text = serde_json::from_str(&row[1]).unwrap();
        (assembler(&row[0]).without_files(), text, row[2].clone())
    });
    rows.collect()
}

fn answer(assembler: &Assembler, text: &str) -> String {
    match assembler.assemble("t.s", text.as_bytes()) {
        Ok(assembly) => assembly
            .code()
            .iter()
            .map(|it| format!("{it:02x}"))
            .collect(),
        Err(_) => "refused".to_owned(),
    }
}

#[test]
fn small_files_give_llvms_code_or_are_refused_as_there() {
    for (assembler, text, expected) in small_files() {
        assert_eq!(answer(&assembler, &text), expected, "{text}");
    }
}

#[test]
fn line_endings_and_a_byte_order_mark_change_nothing() {
    for (assembler, text, expected) in small_files() {
        for variant in [
            text.replace('\n', "\r\n"),
            text.replace('\n', "\r"),
            text.replace('\n', " \t\n"),
            format!("\u{feff}{}", text.trim_end()),
        ] {
            assert_eq!(answer(&assembler, &variant), expected, "{variant:?}");
        }
    }
}

/// `llvm-mc` makes such a literal relative to its own address, or crashes.
#[test]
fn a_number_that_is_defined_later_is_a_literal() {
    let text = "s_mov_b32 s0, n\ns_mov_b32 s0, wide@abs32@hi\nn = 7\nwide = 0x500000000";
    assert_eq!(
        dwords(&assembler("gfx900"), text),
        [0xbe80_00ff, 7, 0xbe80_00ff, 5]
    );
}

#[test]
fn the_older_names_of_the_version_are_known() {
    let text = ".irp it, major, minor, stepping\n.long .option.machine_version_\\it\n.endr";
    assert_eq!(dwords(&assembler("gfx90a"), text), [9, 0, 10]);
}

#[test]
fn a_long_chain_of_forward_references_needs_no_deep_stack() {
    let text = "n = base\n.rept 200000\nn = n + 1\n.endr\n.long n\nbase = 5";
    assert_eq!(dwords(&assembler("gfx900"), text), [200_005]);
}

const WAVE64: &str = r#"
.if .amdgcn.gfx_generation_number == 11
  k: v_cmp_eq_u32 vcc, v0, v1
.endif
.amdgcn_target "amdgcn-amd-amdhsa--gfx1100"
.rodata
.amdhsa_kernel k
  .amdhsa_next_free_vgpr 2
  .amdhsa_next_free_sgpr 0
  .amdhsa_wavefront_size32 lanes / 32 & 1
.end_amdhsa_kernel"#;

#[test]
fn the_target_and_the_wave_size_come_from_the_file() {
    let assembler = Assembler::new().with_symbol("lanes", 64);
    let assembly = assembler.assemble("t.s", WAVE64.as_bytes()).unwrap();
    assert_eq!(assembly.target(), target("gfx1100 wave64"));
    assert_eq!(assembly.code().len(), 4);

    for other in [
        assembler.clone().with_wave_size(WaveSize::Wave32),
        assembler.with_symbol("lanes", 32),
    ] {
        let message = refusal(&other, WAVE64)[0].to_string();
        assert!(
            message.ends_with("the line is legal in wave64"),
            "{message}"
        );
    }
}

#[test]
fn a_wave_size_in_a_comment_is_not_the_files() {
    let text = "; .amdhsa_wavefront_size32 0\nv_cmp_eq_u32 vcc_lo, v0, v1";
    assert_eq!(dwords(&assembler("gfx1100"), text).len(), 1);
}

#[test]
fn the_files_version_outweighs_the_callers() {
    let assembler = assembler("gfx900").with_code_object_version(CodeObjectVersion::V4);
    for (text, version) in [("", 4), (".amdhsa_code_object_version 5", 5)] {
        let assembly = assembler.assemble("t.s", text.as_bytes()).unwrap();
        assert_eq!(
            CodeObject::parse(assembly.object())
                .unwrap()
                .version()
                .number(),
            version
        );
    }
}

#[test]
fn a_file_needs_a_target_whose_instructions_are_modelled() {
    let error = |assembler: Assembler| match assembler.assemble("t.s", &b"s_nop 0"[..]) {
        Err(AssemblyError::Input(error)) => error,
        other => panic!("{other:?}"),
    };
    assert!(matches!(error(Assembler::new()), InputError::NoTarget));
    assert!(matches!(
        error(assembler("gfx1310")),
        InputError::NotModelled { .. }
    ));
}

/// A label in front keeps a line from the short path for plain ones.
#[test]
fn plain_lines_are_read_as_any_others_are() {
    let operands = "v0 v255 v256 v007 v1x s101 s106 a0 v[2:3] s[4:5] s[5:6] v[3:2] v[010:011] vcc vcc_lo vccz off \
        offset -v1 -v[2:3] -1 -17 0 64 65535 123456 010 09 1.5 1e3 1b 0x 0xff 0xFFFFFFFF 0x123456789 0x1p3 7+1";
    let ends = [
        "",
        " ; c",
        "\t// c",
        " + 1",
        ",",
        " offset:8",
        " offset:010",
        " offset1:4 offset0:4",
        " clamp",
    ];
    let starts = [
        "v_mov_b32 v9,",
        "\ts_mov_b64\ts[2:3],",
        "v_sqrt_f64 v[0:1],",
        "ds_read2_b32 v[0:1],",
        "global_load_dword v0, v[2:3],",
        "s_branch",
    ];
    let typed = starts.iter().flat_map(|start| {
        let lines = operands
            .split_whitespace()
            .flat_map(move |it| ends.map(|end| format!("{start} {it}{end}")));
        lines.map(|line| ("gfx90a".to_owned(), line))
    });
    let shipped = recorded("disassembly.tsv")
        .into_iter()
        .map(|row| (row[0].clone(), row[1].clone()));
    let bare = (
        "gfx1030".to_owned(),
        format!(
            "image_bvh_intersect_ray v[0:3], {}s[0:3]",
            "v9, ".repeat(11)
        ),
    );
    for (target, line) in typed.chain(shipped).chain([bare]) {
        let [plain, general] = ["", "l: "].map(|label| {
            let text =
                format!("{label}{line}\n.long .amdgcn.next_free_vgpr, .amdgcn.next_free_sgpr");
            answer(&assembler(&target), &text)
        });
        assert_eq!(plain, general, "{line}");
    }
}

#[test]
fn check_knows_the_size_of_each_instruction() {
    for row in recorded("disassembly.tsv") {
        let (assembler, line) = (assembler(&row[0]), &row[1]);
        let size = 4 * dwords(&assembler, line).len();
        let text = format!("start:\n{line}\n.if . - start != {size}\n.err\n.endif");
        assert_eq!(checked(&assembler, &text).len(), 1, "{line}");
    }
}

#[rustfmt::skip]
const TOKENS: &[&str] = &[
    " ", "\n", ",", ":", "(", ")", "[", "\"", "'", "\\", "\\()", "\\@", "/*", "*/", ";", "#", "=", "<", ">", "%", "&", "@",
    "é", "\x1b", ".", "-", "1f", "0b", "99", "0x8000000000000000", "@rel32@lo", "\n.endm\n", "\n.endr\n", "\n.else\n",
    "\n.altmacro\n", "\n.exitm\n", "\n.rept 3\n", "\n.bss\n", "\n.if z\n",
];

proptest! {
    #![proptest_config(seeded(16))]

    #[test]
    fn no_edit_of_a_small_file_panics(
        edits in prop::collection::vec((any::<Index>(), any::<Index>(), 0..4_usize, select(TOKENS)), 128),
    ) {
        let files = small_files();
        for (file, place, removed, token) in edits {
            let (assembler, text, _) = file.get(&files);
            let mut characters: Vec<char> = text.chars().collect();
            let start = place.index(characters.len());
            characters.splice(start..characters.len().min(start + removed), token.chars());
            let text = String::from_iter(characters);
            let _ = assembler.check("t.s", text.as_bytes(), |_| Ok::<(), InputError>(()));
            if let Err(AssemblyError::Refused(diagnostics)) = assembler.assemble("t.s", text.as_bytes()) {
                prop_assert!(diagnostics.iter().any(|it| it.verdict() == amdgpu_asm::Verdict::Error));
                for it in diagnostics {
                    prop_assert!(it.place().text().get(it.place().span()).is_some());
                    prop_assert!(!it.to_string().contains(char::is_control), "{:?}", it);
                }
            }
        }
    }
}

#[test]
fn a_comment_may_follow_any_expression() {
    for comment in ["// c", "//c", "; c", "/* c */", "/* c */ // d"] {
        for line in [
            ".long 1+(2)",
            ".long max(1, 2)*-3",
            ".org .+(2*2)",
            "s_mov_b32 s0, 1+2",
            "ds_write_b32 v0, v[1+1] offset:2*4",
        ] {
            let code = |text: &str| dwords(&assembler("gfx900"), text);
            assert_eq!(code(&format!("{line} {comment}")), code(line), "{line}");
        }
    }
}
