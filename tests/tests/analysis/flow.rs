//! What is reachable, and the rules about where a path ends.

use amdgpu_analysis::{Code, Outline, Program, Rule};
use amdgpu_object::CodeObject;
use amdgpu_targets::Processor;
use proptest::prelude::*;

use crate::{assemble, assert_finds, found, program};

const FAR_JUMPS: [(&str, &str); 6] = [
    (
        "gfx600",
        "s_getpc_b64 s[0:1]; 1: s_add_u32 s0, s0, 2f-1b; s_addc_u32 s1, s1, 0; s_setpc_b64 s[0:1]",
    ),
    (
        "gfx900",
        "s_getpc_b64 vcc; 1: s_sub_u32 vcc_lo, vcc_lo, 1b-2f; s_subb_u32 vcc_hi, vcc_hi, -1; s_setpc_b64 vcc",
    ),
    (
        "gfx942",
        "s_getpc_b64 s[0:1]; 1: s_add_i32 s2, 2f-1b, 0; s_add_u32 s0, s0, s2; s_addc_u32 s1, s1, 0; s_setpc_b64 s[0:1]",
    ),
    (
        "gfx1200",
        "s_getpc_b64 s[0:1]; 1: s_sext_i32_i16 s1, s1; s_add_co_u32 s0, s0, 2f-1b; s_add_co_ci_u32 s1, s1, 0; \
         s_cbranch_scc0 3f; 3: s_mov_b64 s[4:5], s[0:1]; s_setpc_b64 s[4:5]",
    ),
    (
        "gfx1250",
        "s_get_pc_i64 s[0:1]; s_add_nc_u64 s[0:1], s[0:1], 12; s_set_pc_i64 s[0:1]",
    ),
    ("gfx1250", "s_add_pc_i64 4"),
];

fn last_line(program: &Program) -> String {
    program.steps().last().unwrap().inst().to_string()
}

#[test]
fn only_reachable_code_is_judged() {
    let sound = program("gfx900", "s_branch 1f; .long -1; 1: s_endpgm; .long -1");
    assert_eq!(
        Vec::from_iter(sound.steps().iter().map(|it| it.address())),
        [0, 8]
    );
    assert!(found(&sound, Rule::Undecodable).is_empty());

    let findings = found(
        &program("gfx900", "s_cbranch_scc0 1f; .long -1; 1: s_endpgm"),
        Rule::Undecodable,
    );
    assert_eq!(
        Vec::from_iter(
            findings
                .iter()
                .map(|it| (it.address(), it.inst().is_some()))
        ),
        [(4, false)]
    );
}

#[test]
fn far_jumps_are_followed() {
    for (target, jump) in FAR_JUMPS {
        let program = program(target, &format!("{jump}; .long -1; 2: s_endpgm"));
        assert_eq!(last_line(&program), "s_endpgm", "{jump}");
        for rule in [Rule::UnknownTarget, Rule::Undecodable, Rule::FallsOffEnd] {
            assert_finds(&program, rule, &[]);
        }
    }
}

#[test]
fn an_unknown_target_gets_a_note_and_nothing_past_it_is_claimed() {
    let unknown = program("gfx900", "s_setpc_b64 s[0:1]; .long -1");
    assert_finds(&unknown, Rule::UnknownTarget, &["s_setpc_b64"]);
    assert_finds(&unknown, Rule::Undecodable, &[]);

    let either = "s_getpc_b64 s[0:1]; 1: s_add_u32 s0, s0, 3f-1b; s_addc_u32 s1, s1, 0; \
                  s_cbranch_vccz 4f; 2: s_setpc_b64 s[0:1]; 3: s_endpgm; 4: s_mov_b32 s0, s9; s_branch 2b";
    assert_finds(
        &program("gfx900", either),
        Rule::UnknownTarget,
        &["s_setpc_b64"],
    );
}

#[test]
fn every_path_must_end_the_wave() {
    for (target, source, start) in [
        (
            "gfx900",
            "s_nop 0; s_mov_b32 s0, 0",
            "s_mov_b32: a wave runs on",
        ),
        (
            "gfx900",
            "1: s_cbranch_scc0 1b",
            "s_cbranch_scc0: a wave runs on",
        ),
        (
            "gfx1100",
            "s_mov_b32 s0, 0; s_code_end; s_endpgm",
            "s_mov_b32: a wave runs on",
        ),
        (
            "gfx900",
            "s_cbranch_scc0 1f; s_endpgm; 1:",
            "s_cbranch_scc0: this leads to 0x8,",
        ),
        ("gfx900", "s_branch -9", "s_branch: this leads to 0xffff"),
        (
            "gfx900",
            "s_branch 2f; 1: s_setpc_b64 s[4:5]; 2: s_call_b64 s[4:5], 1b",
            "s_call_b64: a wave runs on",
        ),
    ] {
        assert_finds(&program(target, source), Rule::FallsOffEnd, &[start]);
    }
    for source in [
        "s_trap 2",
        "s_swappc_b64 s[30:31], s[0:1]",
        "1: s_branch 1b",
        "s_branch 2f; 1: s_endpgm; 2: s_call_b64 s[4:5], 1b",
    ] {
        assert_finds(&program("gfx900", source), Rule::FallsOffEnd, &[]);
    }
}

#[test]
fn a_kernel_must_not_run_into_the_next_function() {
    let target = Processor::Gfx900.target();
    let assembly = assemble(target, "s_nop 0; s_nop 0; s_endpgm");
    let outline = Outline::default().with_functions([0x108..0x10c, 0x100..0x108]);
    let code = Code::new(assembly.code(), 0x100).with_outline(&outline);
    assert_eq!(
        found(&Program::new(code, target).unwrap(), Rule::FallsOffEnd)[0].address(),
        0x104
    );
    assert_finds(
        &Program::new(code.with_entry(0x108), target).unwrap(),
        Rule::FallsOffEnd,
        &[],
    );
}

#[test]
fn a_branch_must_lead_to_the_start_of_an_instruction() {
    let source = "s_cbranch_scc0 1; s_mov_b32 s0, 0xbf810000; s_endpgm";
    assert_finds(
        &program("gfx900", source),
        Rule::Undecodable,
        &["s_cbranch_scc0: this leads to 0x8,"],
    );
}

#[test]
fn a_kernel_is_found_in_its_section_before_and_after_linking() {
    for name in ["calls.o", "calls.co"] {
        let file = std::fs::read(amdgpu_tests::fixture(name)).unwrap();
        let kernels = CodeObject::parse(&file).unwrap().kernels().unwrap();
        let programs = Vec::from_iter(kernels.iter().map(|kernel| kernel.program().unwrap()));
        assert_eq!(
            Vec::from_iter(programs.iter().map(|it| it.steps().len())),
            [4, 2],
            "{name}"
        );
    }
}

#[test]
fn a_jump_that_a_linker_has_yet_to_fill_in_is_unknown() {
    let target = Processor::Gfx900.target();
    let assembly = assemble(
        target,
        "s_getpc_b64 s[0:1]; s_add_u32 s0, s0, 0x1234; s_addc_u32 s1, s1, 0; s_setpc_b64 s[0:1]",
    );
    let outline = Outline::default().with_relocations([0x80, 0x40, 8]);
    let program =
        Program::new(Code::new(assembly.code(), 0).with_outline(&outline), target).unwrap();
    assert_finds(&program, Rule::UnknownTarget, &["s_setpc_b64"]);
    assert_finds(&program, Rule::FallsOffEnd, &[]);
}

#[test]
fn only_what_may_be_code_counts_as_unjudged() {
    for (source, bytes) in [
        ("s_branch 1f; .long -1; 1: s_endpgm; .long -1", (8, 0)),
        ("s_nop 1; .long -1; s_nop 1; s_endpgm; .p2align 8", (4, 12)),
        (
            "s_cbranch_scc0 1f; s_setpc_b64 s[0:1]; s_nop 1; 1: s_endpgm",
            (12, 4),
        ),
        ("s_swappc_b64 s[30:31], s[0:1]; s_endpgm; .long -1", (8, 0)),
    ] {
        let coverage = program("gfx900", source).coverage();
        assert_eq!(
            (coverage.judged_bytes(), coverage.unjudged_bytes()),
            bytes,
            "{source}"
        );
    }
}

#[test]
fn a_function_returns_through_its_return_address() {
    let target = Processor::Gfx900.target();
    let assembly = assemble(
        target,
        "ds_read_b32 v0, v7; v_mov_b32 v1, v0; s_setpc_b64 s[30:31]",
    );
    let function = Program::of_function(Code::new(assembly.code(), 0), target).unwrap();
    assert_eq!(
        Vec::from_iter(function.lint().iter().map(|it| it.rule())),
        [Rule::MissingWait]
    );
}

#[test]
fn a_call_may_choose_among_functions() {
    let address = |pair: u32, name| {
        let high = pair + 1;
        format!(
            "s_getpc_b64 s[{pair}:{high}]; 1: s_add_u32 s{pair}, s{pair}, {name}-1b; s_addc_u32 s{high}, s{high}, 0"
        )
    };
    let (f, g, also_g) = (address(4, "f"), address(6, "g"), address(4, "g"));
    for choice in [
        format!("{f}; {g}; s_cmp_eq_u32 s0, 0; s_cselect_b32 s5, s5, s7; s_cselect_b32 s4, s4, s6"),
        format!("{f}; s_cbranch_vccz 2f; {also_g}; 2:"),
    ] {
        let body = "ds_read_b32 v0, v0; v_mov_b32 v1, v0; s_setpc_b64 s[30:31]";
        let source =
            format!("{choice}; s_swappc_b64 s[30:31], s[4:5]; s_endpgm; f: {body}; g: {body}");
        let program = program("gfx900", &source);
        assert_finds(&program, Rule::UnknownTarget, &[]);
        assert_finds(&program, Rule::MissingWait, &["v_mov", "v_mov"]);
    }
}

/// Words that are often instructions: any, or scalar ones that branch and compute addresses.
fn word() -> impl Strategy<Value = u32> {
    prop_oneof![
        any::<u32>(),
        (0x80u32..0xb0, -6i16..6)
            .prop_map(|(opcode, offset)| 0xbf00_0000 | opcode << 16 | u32::from(offset as u16)),
        (0u32..0x50).prop_map(|opcode| 0xbe80_0000 | opcode << 8),
        (0u32..6, 0x80u32..0x90)
            .prop_map(|(opcode, constant)| 0x8000_0000 | opcode << 23 | constant << 8),
    ]
}

proptest! {
    #![proptest_config(amdgpu_tests::seeded(2000))]

    #[test]
    fn no_bytes_make_an_analysis_panic(
        target in amdgpu_targets::strategies::target(),
        words in prop::collection::vec(word(), 0..24),
        address in prop_oneof![Just(0), Just(u64::MAX - 31), any::<u64>()],
        descriptor in prop::array::uniform32(any::<u16>()),
    ) {
        let bytes = Vec::from_iter(words.iter().flat_map(|word| word.to_le_bytes()));
        let descriptor = descriptor.map(u16::to_le_bytes).as_flattened().try_into().unwrap();
        let program = Program::of_kernel(Code::new(&bytes, address), &descriptor, target.id()).unwrap();
        prop_assert!(program.lint().iter().all(|finding| !finding.to_string().is_empty()));
        prop_assert_eq!(program.pressure().live().len(), program.steps().len());
    }
}
