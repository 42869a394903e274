//! Files that could give a wrong object without a word.

use amdgpu_asm::{Assembler, Assembly, AssemblyError, Diagnostic, WaveSize};
use amdgpu_object::{CodeObject, RelocationKind};

use crate::support::{assembler, checked, dwords, refusal};

fn assembled(target: &str, text: &str) -> Assembly {
    assembler(target).assemble("t.s", text.as_bytes()).unwrap()
}

fn block(name: &str, settings: &str) -> String {
    format!(
        ".rodata\n.p2align 6\n.amdhsa_kernel {name}\n.amdhsa_next_free_vgpr 8\n\
         .amdhsa_next_free_sgpr 8\n{settings}\n.end_amdhsa_kernel\n.text\n"
    )
}

#[test]
fn a_descriptor_is_exported_wherever_its_kernel_is() {
    let (block, code) = (block("k", ""), "k: s_endpgm\n");
    for parts in [
        [&*block, ".globl k\n", code],
        [&*block, code, ".globl k\n"],
        [code, &*block, ".globl k\n"],
    ] {
        let object = assembled("gfx900", &parts.concat()).into_object();
        // Once in `.dynstr`, and once in `.strtab`.
        let names = object.windows(5).filter(|it| it == b"k.kd\0");
        assert_eq!(names.count(), 2, "{parts:?}");
    }
}

#[test]
fn each_kernel_and_function_has_its_own_wave_size() {
    let (wide, narrow) = ("v_cmp_eq_u32 vcc, 0, v0", "v_cmp_eq_u32 vcc_lo, 0, v0");
    let file = |first: &str, second: &str| {
        format!(
            ".type f,@function\nf: {wide}\n.type g,@function\ng: {narrow}\n\
             a: {first}\n{}b: {second}\n{}",
            block("a", ".amdhsa_wavefront_size32 0"),
            block("b", ""),
        )
    };
    let assembly = assembled("gfx1100", &file(wide, narrow));
    let object = CodeObject::parse(assembly.object()).unwrap();
    let wave_size = |name| {
        let descriptor = object
            .kernel(name)
            .unwrap()
            .descriptor()
            .unwrap()
            .to_owned();
        descriptor.target(assembly.target().id()).wave_size()
    };
    assert_eq!(
        ["a", "b"].map(wave_size),
        [WaveSize::Wave64, WaveSize::Wave32]
    );

    for (text, line) in [(file(narrow, narrow), 5), (file(wide, wide), 14)] {
        let errors = refusal(&assembler("gfx1100"), &text);
        assert_eq!(
            Vec::from_iter(errors.iter().map(|it| it.place().line())),
            [line]
        );
        let findings = checked(&assembler("gfx1100"), &text);
        let faulty = findings.iter().filter(|it| !it.2.is_empty());
        assert_eq!(Vec::from_iter(faulty.map(|it| it.0)), [line]);
    }
}

#[test]
fn a_kernel_that_contradicts_the_wave_size_asked_for_gets_a_warning() {
    let text = format!("k: s_endpgm\n{}", block("k", ".amdhsa_wavefront_size32 1"));
    let warnings = |size| {
        let assembler = assembler("gfx1100").with_wave_size(size);
        assembler
            .assemble("t.s", text.as_bytes())
            .unwrap()
            .warnings()
            .len()
    };
    assert_eq!([WaveSize::Wave32, WaveSize::Wave64].map(warnings), [0, 1]);
}

#[test]
fn the_offset_table_holds_the_address_of_an_alias_or_an_untyped_global() {
    for export in ["", ".globl x"] {
        let text = format!(
            "{export}\nx = y+8\ns_getpc_b64 s[0:1]\ns_add_u32 s0, s0, x@gotpcrel32@lo+4\n\
             .data\ny: .quad y, 0"
        );
        let assembly = assembled("gfx900", &text);
        let object = CodeObject::parse(assembly.object()).unwrap();
        let [entry, y] = &object.relocations().unwrap()[..] else {
            panic!("there is one entry and one pointer");
        };
        // ROCm's loader would look for an untyped symbol in other files.
        assert_eq!(entry.kind(), Some(RelocationKind::Relative64));
        assert_eq!(entry.addend(), y.addend() + 8);
        let after = object.code_sections().unwrap()[0].code().address() + 4;
        let distance = dwords(&assembler("gfx900"), &text)[2];
        assert_eq!(after + u64::from(distance), entry.location().address());
    }
}

#[test]
fn bare_code_has_no_address_for_a_loader() {
    let code = |value: &str| {
        let assembly = assembled(
            "gfx900",
            &format!("s_mov_b32 s0, {value}\n.rodata\nx: .long 1"),
        );
        assembly
            .standalone_code()
            .map(<[u8]>::len)
            .map_err(|it| it.to_string())
    };
    assert_eq!(code("x@rel32@lo"), Ok(8));
    assert!(
        code("x@abs32@lo")
            .unwrap_err()
            .starts_with("t.s:1:15: only a loader")
    );
}

#[test]
fn what_is_cut_or_left_unread_gets_a_warning() {
    for (text, rule) in [
        (".fill 2, 8, -1", Some("directive")),
        (".fill 1, 9, 1", Some("directive")),
        (".space 2, 300", Some("directive")),
        (".fill 2, 4, -1\n.space 2, -1", None),
        ("# if 0\n# endif", Some("preprocessor")),
        ("#  if defined(ROWS) && ROWS > 1", Some("preprocessor")),
        ("# ifdef rows", Some("preprocessor")),
        ("# define ROWS 4", Some("preprocessor")),
        ("# if the row is odd\n# define the rows\n# if x > 0", None),
        ("k:\n  s_endpgm    ; 002300: bf810000", Some("listing")),
        ("  s_endpgm    // 000000001300: BF810000", Some("listing")),
    ] {
        let assembly = assembled("gfx900", text);
        let rules = Vec::from_iter(assembly.warnings().iter().map(Diagnostic::rule));
        assert_eq!(rules, Vec::from_iter(rule), "{text}");
    }
}

#[test]
fn latin_1_is_refused_wherever_it_would_be_kept_or_compared() {
    let metadata = |line| {
        format!(
            ".amdgpu_metadata\namdhsa.version: [1, 2]\namdhsa.kernels: []\n{line}\n.end_amdgpu_metadata"
        )
    };
    let outcome = |text: &str| {
        let bytes = Vec::from_iter(text.chars().map(|it| it as u8));
        assembler("gfx900").assemble("t.s", &*bytes)
    };
    for text in [
        "\"café\": s_nop 0",
        ".globl \"café\"",
        ".data\n.quad \"café\"",
        ".section café",
        ".ifc é, è\n.endif",
        &metadata("note: café"),
    ] {
        let Err(AssemblyError::Refused(errors)) = outcome(text) else {
            panic!("{text} is taken");
        };
        assert!(errors[0].to_string().contains("not UTF-8"), "{text}");
    }
    for text in ["s_nop 0 ; café", &metadata("note: cafe # café")] {
        assert!(outcome(text).is_ok(), "{text}");
    }
}

#[test]
fn a_faulty_branch_that_cannot_be_padded_is_refused() {
    let errors = refusal(&assembler("gfx1010"), "s_branch a+252\na: .fill 64, 4, 0");
    assert_eq!(errors[0].rule(), "branch-range");
    for gap in [252, 2] {
        let text = format!("s_branch a\n.section .text.far\n.zero {gap}\na: s_endpgm");
        assert_eq!(refusal(&assembler("gfx1010"), &text)[0].rule(), "link");
    }
}

#[test]
fn a_size_that_depends_on_itself_is_refused() {
    let errors = refusal(&assembler("gfx900"), "a: .fill b - a + 1\nb:");
    assert!(errors[0].to_string().contains("never settles"));
}

#[test]
fn the_prefetch_size_is_in_blocks_that_fit_its_field() {
    let text = ".long instprefsize(0), instprefsize(129), instprefsize(1 << 20)";
    let sizes = |target: &str| dwords(&Assembler::new().with_target(target.parse().unwrap()), text);
    assert_eq!(
        [sizes("gfx1100"), sizes("gfx1200")],
        [[0, 2, 63], [0, 2, 255]]
    );
}
