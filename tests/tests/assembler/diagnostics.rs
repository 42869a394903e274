use amdgpu_asm::{Verdict, Via};
use amdgpu_object::CodeObject;

use crate::support::{assembler, refusal, underlined};

const KERNEL: &str = "k:\n.amdhsa_kernel k\n.amdhsa_next_free_vgpr 8\n.amdhsa_next_free_sgpr 8\n";

/// A file for gfx900, the rule that it breaks, what is underlined, and part of the message.
#[rustfmt::skip]
const FAULTS: &[(&str, &str, &str, &str)] = &[
    ("s_branch ned\nend:", "symbol", "ned", "`ned` is not defined"),
    ("s_branch far\n.zero 131072\nfar:", "branch-range", "far", "131072 bytes"),
    ("v_mov_b32 v[n], 0\nn = 1", "symbol", "v[n]", "`n`"),
    ("v_fma_f32 v0, v1, v2, n + 1\nn = 1", "symbol", "n + 1", "is needed here"),
    ("v_mul_f32 s0, n, v1", "operand-class", "s0", "VGPR"),
    (".rept 2 * n\n.endr", "symbol", "2 * n", "`n` is not defined above"),
    ("a: s_nop 0\n a:", "redefinition", "a", "already defined"),
    ("a: .long a * 2", "expression", "a * 2", "an address"),
    (".long a\n.set .La, a\na = .La", "expression", "a", "in terms of itself"),
    (".byte 1, 300", "constant", "300", "8 bits"),
    (".set a 1", "syntax", "1", "expected `,`"),
    (".ascii \"a", "syntax", "\"a", "no closing quote"),
    (".balign 12", "directive", "12", "power of two"),
    (".lung 1", "unknown-directive", ".lung", "no directive or macro"),
    (".macro m a\n.endm\nm 1, 2 3", "macro", "2 3", "at most 1"),
    (".macro m a:req\n.endm\nm", "macro", "m", "`a`"),
    (".macro m\ns_nop 0", "syntax", ".macro", "has no `.endm`"),
    ("s_nop 0 /* x", "syntax", "/*", "has no `*/`"),
    (".if 1\n.error \"too \x1b big\"\n.endif", "user-error", ".error", "big"),
    (".amdgcn_target \"amdgcn-amd-amdhsa--gfx906\"", "target", "\"amdgcn-amd-amdhsa--gfx906\"", "--gfx900"),
    (".hsa_code_object_version 2,1", "directive", ".hsa_code_object_version", "`.amdhsa_kernel`"),
    ("s_mov_b32 s0, far@rel32@lo", "link", "far@rel32@lo", "not defined here"),
    (".section .tdata", "not-modelled", ".tdata", "thread-local"),
    (".amdgpu_metadata\namdhsa.version: [1, 2]\namdhsa.kernels: many\n.end_amdgpu_metadata", "metadata", "many", "kernels"),
];

#[test]
fn an_error_underlines_its_cause() {
    for &(text, rule, cause, message) in FAULTS {
        let first = &refusal(&assembler("gfx900"), text)[0];
        assert_eq!(
            (first.rule(), underlined(first)),
            (rule, cause),
            "{text}: {first}"
        );
        assert!(first.to_string().contains(message), "{text}: {first}");
        assert!(!first.to_string().contains(char::is_control));
    }
}

#[test]
fn a_wrong_setting_of_a_kernel_is_underlined() {
    for (setting, cause, message) in [
        (
            "wavefront_size32 1",
            ".amdhsa_wavefront_size32",
            "gfx900 has no",
        ),
        ("ieee_mode 1 + 1", "1 + 1", "at most 1"),
        ("ieee_mood 1", ".amdhsa_ieee_mood", "no setting"),
        (
            "user_sgpr_count 1\n.amdhsa_user_sgpr_queue_ptr 1",
            "1",
            "the 2 enabled",
        ),
        ("reserve_xnack_mask 0", "0", "must be 1 for gfx900"),
    ] {
        let text = format!("{KERNEL}.amdhsa_{setting}\n.end_amdhsa_kernel");
        let [only] = &refusal(&assembler("gfx900"), &text)[..] else {
            panic!("{setting} has more than one error")
        };
        assert_eq!((only.place().line(), underlined(only)), (5, cause));
        assert!(only.to_string().contains(message), "{only}");
    }
}

#[test]
fn every_error_is_reported_in_the_order_of_the_text() {
    let text = "s_branch nowhere\nv_bad\n.long missing - 1 + .\n.byte 999\n/* two\nlines */ s_mov_b32 s0, v0";
    let errors = refusal(&assembler("gfx900"), text);
    assert_eq!(
        Vec::from_iter(errors.iter().map(|it| it.place().line())),
        [1, 2, 3, 4, 6]
    );
    assert_eq!(errors[4].place().to_string(), "t.s:6:24");
}

#[test]
fn the_trail_leads_from_the_body_to_the_outermost_call() {
    let text = ".macro inner r\n  s_nop 0\n  s_mov_b32 s0, \\r\n.endm\n\
        .macro outer\n  .irp r, s1, v1\n    inner \\r\n  .endr\n.endm\n\
        .rept 1\n  outer\n.endr";
    let [error] = &refusal(&assembler("gfx900"), text)[..] else {
        panic!("one round is illegal")
    };
    let place = error.place();
    assert_eq!((place.line(), place.text()), (3, "  s_mov_b32 s0, v1"));
    let trail = Vec::from_iter(place.trail().map(|(via, it)| (via, it.line())));
    assert_eq!(
        trail,
        [
            (Via::Macro, 7),
            (Via::Repeat, 6),
            (Via::Macro, 11),
            (Via::Repeat, 10)
        ]
    );
    assert_eq!(place.outermost().line(), 11);
}

#[test]
fn an_unknown_condition_is_one_error_and_not_its_echoes() {
    let text = ".if mode\n  r = 1\n  v_bad\n.else\n  .error \"no\"\n.endif\n.long r";
    assert_eq!(refusal(&assembler("gfx900"), text).len(), 1);
}

#[test]
fn a_file_for_the_c_preprocessor_is_told_so() {
    let text = "# if this is prose, it is a comment\n#define N 4\ns_nop N";
    let found = refusal(&assembler("gfx900"), text);
    let found = Vec::from_iter(
        found
            .iter()
            .map(|it| (it.place().line(), it.rule(), it.verdict())),
    );
    assert_eq!(
        found,
        [
            (2, "preprocessor", Verdict::Warning),
            (3, "symbol", Verdict::Error)
        ]
    );
}

#[test]
fn addresses_and_undefined_symbols_lead_back_to_the_text() {
    let text = ".section .text.a\n.long 1\n.text\n.macro m\ns_mov_b32 s0, f@gotpcrel32@lo ; x\n.endm\nm\ns_endpgm";
    let assembler = assembler("gfx900").with_source_map();
    let assembly = assembler.assemble("t.s", text.as_bytes()).unwrap();
    let object = CodeObject::parse(assembly.object()).unwrap();
    let start = object.code_sections().unwrap()[0].code().address();
    let line = |offset| assembly.place_of(start + offset).map(|it| it.line());
    assert_eq!(
        [0, 7, 8, 12, 16].map(line),
        [Some(5), Some(5), Some(8), Some(2), None]
    );

    let first = assembly.place_of(start).unwrap();
    assert_eq!(&first.text()[first.span()], "s_mov_b32 s0, f@gotpcrel32@lo");
    assert_eq!(assembly.first_use("f").unwrap().outermost().line(), 7);
    assert_eq!(assembly.warnings()[0].verdict(), Verdict::Warning);
}
