//! Random graphs of the examples' instructions, with clauses and delays among them.

use amdgpu_analysis::{Hazard, Rule};
use amdgpu_targets::Generation;
use proptest::prelude::*;

use crate::Kernel;

const TARGETS: [&str; 11] = [
    "gfx700",
    "gfx908",
    "gfx942",
    "gfx1010",
    "gfx1030",
    "gfx1100",
    "gfx1100/64",
    "gfx1150",
    "gfx1201",
    "gfx1250",
    "gfx1251",
];

/// The plain lines of the examples that were written for a processor like `target`.
fn lines(target: &str) -> Vec<String> {
    let (processor, is_wave64) = (target.trim_end_matches("/64"), target.ends_with("/64"));
    let own = amdgpu_tests::target(processor);
    let examples = Hazard::iter()
        .filter(|it| it.name() != "mad-intra-forwarding")
        .map(Hazard::example);
    let mut lines = Vec::from_iter(
        examples
            .filter(|it| it.target().generation() == own.generation())
            .flat_map(|it| Vec::from_iter(it.faulty().lines().map(str::to_owned))),
    );
    if own.generation() >= Generation::Gfx10 {
        lines.extend(
            [
                "s_clause 2",
                "s_delay_alu instid0(VALU_DEP_1) | instskip(SKIP_2) | instid1(VALU_DEP_2)",
            ]
            .map(str::to_owned),
        );
    }
    lines.extend(
        [
            "v_cmp_eq_u32 vcc, 0, v0",
            "v_cmp_eq_u32 vcc_lo, 0, v0",
            "v_mov_b32 v0, v1",
            "s_mov_b32 s0, s4",
        ]
        .map(str::to_owned),
    );
    let own = if is_wave64 {
        own.with_wave_size(amdgpu_targets::WaveSize::Wave64)
            .unwrap()
    } else {
        own
    };
    let mut checker = amdgpu_operands::asm::LineChecker::new(own);
    let is_plain = |line: &String| {
        !["s_endpgm", "s_cbranch", "s_rfe", "."]
            .iter()
            .any(|it| line.starts_with(it))
    };
    lines.retain(|line| {
        let checked = is_plain(line).then(|| checker.check(line)).flatten();
        checked.is_some_and(|it| {
            it.report()
                .is_some_and(|it| amdgpu_codec::Inst::from_report(&it).is_ok())
        })
    });
    lines
}

fn kernels() -> impl Strategy<Value = (&'static str, String)> {
    let kernel = |target| {
        let line = prop_oneof![
            12 => prop::sample::select(lines(target)),
            1 => (0..3).prop_map(|label| format!("s_cbranch_scc0 .L{label}")),
        ];
        prop::collection::vec(prop::collection::vec(line, 1..10), 3).prop_map(move |blocks| {
            let labelled = blocks
                .iter()
                .enumerate()
                .map(|(label, lines)| format!(".L{label}:; {}; ", lines.join("; ")));
            (target, labelled.collect())
        })
    };
    prop::strategy::Union::new(TARGETS.map(kernel))
}

proptest! {
    #![proptest_config(amdgpu_tests::seeded(300))]

    #[test]
    fn mending_leaves_no_hazard_and_keeps_the_code((target, code) in kernels()) {
        let kernel = Kernel::new(target, &code);
        let mended = kernel.mended();
        prop_assert_eq!(crate::hazards(&mended), []);
        prop_assert!(mended.lint().iter().all(|it| it.rule() != Rule::MissingWait));
        prop_assert_eq!(mended.edits(), []);

        let is_fixed = |name: &&str| !["s_clause", "s_inst_prefetch", "s_cbranch"].iter().any(|it| name.starts_with(it));
        let original = kernel.program();
        let mut kept = mended.steps().iter().map(|step| step.inst().opcode().mnemonic());
        for name in original.steps().iter().map(|step| step.inst().opcode().mnemonic()).filter(is_fixed) {
            prop_assert!(kept.any(|it| it == name), "{} is lost", name);
        }
    }
}
