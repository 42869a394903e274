//! Each entry of the catalogue is found, is mended, and says what is true.

use std::collections::HashSet;

use amdgpu_analysis::{Hazard, Processor, Severity};
use amdgpu_targets::WaveSize;

use crate::{Kernel, alarms, hazards};

/// Only other registers mend it.
const UNMENDABLE: &str = "mad-intra-forwarding";

#[test]
fn each_faulty_twin_is_found_and_mended_and_each_sound_one_is_clean() {
    let rows = include_str!("twins.tsv")
        .lines()
        .filter(|line| !line.starts_with('#'));
    for row in rows {
        let [
            name,
            processor,
            lanes,
            severity,
            directive,
            code,
            faulty,
            sound,
        ] = Vec::from_iter(row.split('\t'))[..]
        else {
            panic!("{row}");
        };
        let size = if lanes == "32" {
            WaveSize::Wave32
        } else {
            WaveSize::Wave64
        };
        let target = amdgpu_tests::target(processor)
            .with_wave_size(size)
            .unwrap();
        let kernel = |part| Kernel::with_directive(target, &code.replace("{}", part), directive);
        let found = kernel(faulty).hazards();
        assert!(
            found
                .iter()
                .any(|it| (it.0, &*it.1.to_string()) == (name, severity)),
            "{name}: {found:?}"
        );
        assert_eq!(alarms(&kernel(sound).program()), [""; 0], "{name}");
        if name != UNMENDABLE {
            assert_eq!(alarms(&kernel(faulty).mended()), [""; 0], "{name}");
        }
    }
}

#[test]
fn each_example_has_its_hazard_and_its_twin_has_none() {
    let mut wrong = Vec::new();
    for hazard in Hazard::iter() {
        let example = hazard.example();
        let kernel = |code: String| Kernel::with_directive(example.target(), &code, "");
        let (faulty, mended) = (kernel(example.faulty()), kernel(example.mended()));
        let own = [(hazard.name(), hazard.severity())];
        let left = &own[..usize::from(hazard.name() == UNMENDABLE)];
        let found = [
            faulty.hazards(),
            mended.hazards(),
            hazards(&faulty.mended()),
        ];
        let errors = faulty.mended().errors_once_mended().unwrap();
        let errors = errors.iter().filter_map(|it| Some(it.hazard()?.name()));
        let errors_left = left.iter().filter(|it| it.1 == Severity::Error);
        assert!(errors.eq(errors_left.map(|it| it.0)), "{hazard}");
        let edits = faulty.program().errors_once_mended().err();
        assert_eq!(edits.is_some(), left.is_empty(), "{hazard}");
        if found != [&own[..], &[], left] {
            wrong.push(format!("{hazard}: {found:?}"));
        }
        assert!(
            hazard.processors().contains(example.target().processor()),
            "{hazard}"
        );
    }
    assert_eq!(wrong, [""; 0]);
}

#[test]
fn names_are_distinct_and_parse() {
    let mut names = HashSet::new();
    for hazard in Hazard::iter() {
        assert!(names.insert(hazard.name()), "{hazard}");
        assert_eq!(hazard.name().to_uppercase().parse(), Ok(hazard));
    }
    assert_eq!(
        amdgpu_tests::message("nope\x1b".parse::<Hazard>()),
        "no hazard is named `nope\\u{1b}`"
    );
}

#[test]
fn every_processor_with_instructions_has_hazards_and_a_generic_one_those_of_its_members() {
    let of = |processor| {
        HashSet::<_>::from_iter(Hazard::iter().filter(|it| it.processors().contains(processor)))
    };
    for processor in Processor::iter() {
        assert_eq!(
            of(processor).is_empty(),
            !processor.instructions_are_modelled(),
            "{processor}"
        );
        if processor.is_generic() && processor.instructions_are_modelled() {
            assert_eq!(
                of(processor),
                processor.members().iter().flat_map(|&it| of(it)).collect(),
                "{processor}"
            );
        }
    }
}

#[test]
fn a_hazard_is_confined_to_its_processors_and_wave_size() {
    let trans = "v_exp_f32 v1, v0; v_add_f32 v2, v1, v1";
    assert_eq!(
        Kernel::new("gfx11-generic", trans).hazards(),
        [("valu-trans-use", Severity::Error)]
    );
    assert_eq!(Kernel::new("gfx1150", trans).hazards(), []);
    let mask = "v_cndmask_b32 v1, 0, v0, s0; s_mov_b32 s0, 0; s_mov_b32 s4, s0";
    assert_eq!(Kernel::new("gfx1100", mask).hazards(), []);
    let run = "s_load_dword s4, s[0:1], 0; s_load_dwordx2 s[0:1], s[0:1], 8";
    assert_eq!(Kernel::new("gfx900:xnack-", run).hazards(), []);
}

#[test]
fn a_finding_is_milder_where_the_evidence_is_weaker() {
    use Severity::*;
    let permlane =
        |between| format!("v_cmpx_eq_u32 0, v0; {between}; v_permlane16_b32 v1, v0, s0, s1");
    for (target, between, severity) in [
        ("gfx1010", "v_nop", Error),
        ("gfx1030", "", Warning),
        ("gfx1100", "v_nop", Warning),
    ] {
        assert_eq!(
            Kernel::new(target, &permlane(between)).hazards(),
            [("vcmpx-permlane", severity)]
        );
    }
    let shift = "v_lshlrev_b64 v[0:1], v7, v[2:3]";
    assert_eq!(
        Kernel::new("gfx90a", shift).hazards(),
        [("shift64-high-register", Note)]
    );
}

#[test]
fn an_overlapping_addend_spoils_only_the_high_half() {
    let found = |used| {
        Kernel::new(
            "gfx1100",
            &format!("v_mad_u64_u32 v[1:2], null, v4, v5, v[0:1]; {used}"),
        )
        .hazards()
        .len()
    };
    assert_eq!(found("v_mov_b32 v2, 0; ds_store_b32 v1, v2"), 0);
    assert_eq!(
        found("s_cbranch_scc0 .La; v_mov_b32 v2, 0; .La: ds_store_b32 v1, v2"),
        1
    );
}

#[test]
fn a_scalar_read_of_any_sgpr_waits_for_vector_writes() {
    let found = |between| {
        Kernel::new(
            "gfx1200",
            &format!("v_mov_b32 v1, s0; v_cmp_eq_u32 s0, 0, v0; {between}; v_mov_b32 v1, s0"),
        )
        .hazards()
        .len()
    };
    assert_eq!(
        (found("s_mov_b32 s8, 0"), found("s_mov_b32 s8, s9")),
        (1, 0)
    );
}

#[test]
fn a_message_gives_the_remedy_or_says_that_there_is_none() {
    let message = |target, code| {
        let findings = Kernel::new(target, code).program().lint();
        findings
            .iter()
            .find(|it| it.hazard().is_some())
            .unwrap()
            .to_string()
    };
    assert_eq!(
        message("gfx1100", "v_exp_f32 v1, v0; v_add_f32 v2, v1, v1"),
        "v1 is read too soon after a transcendental instruction writes it; insert `s_waitcnt_depctr depctr_va_vdst(0)` before this"
    );
    assert_eq!(
        message("gfx90a", "v_lshlrev_b64 v[0:1], v63, v[2:3]"),
        "the count is in v63, the last VGPR that is allocated; insert `v_mov_b32_e32 v0, v63` before this, \
         replace this with `v_lshlrev_b64 v[0:1], v0, v[2:3]`"
    );
    for (target, code) in [
        ("gfx90a", "v_lshlrev_b64 v[62:63], v63, v[62:63]"),
        ("gfx1100", "v_mad_u64_u32 v[1:2], null, v4, v5, v[0:1]"),
    ] {
        assert!(message(target, code).ends_with("; only other registers help"));
    }
}
