//! Processors and target IDs, against LLVM's recorded answers and the documented rules.

use amdgpu_targets::{
    CodeObjectVersion, Excerpt, Features, Generation, Processor, Setting, Target, TargetError,
    TargetFeature, TargetId, WaveSize, WorkgroupMode, strategies,
};
use amdgpu_tests::{recorded, seeded};
use proptest::prelude::*;

fn id(text: &str) -> TargetId {
    text.parse().unwrap()
}

fn refusal(text: &str) -> String {
    text.parse::<Target>().unwrap_err().to_string()
}

#[test]
fn features_are_llvms() {
    let rows = recorded("features.tsv");
    assert_eq!(rows.len(), 53 + 2);
    let older = Processor::iter().filter(|processor| processor.instructions_are_modelled());
    for (row, processor) in rows.iter().zip(older) {
        assert_eq!(processor.name(), row[0]);
        assert_eq!(
            processor.features().names().collect::<Vec<_>>().join(","),
            row[1]
        );
    }
    assert_eq!(
        Processor::iter()
            .filter(|processor| processor.is_generic())
            .count(),
        6 + 3
    );
}

#[test]
fn elf_flags_are_the_assemblers() {
    for row in recorded("elf-flags.tsv") {
        let flags = u32::from_str_radix(&row[1], 16).unwrap();
        assert_eq!(id(&row[0]).elf_flags(), flags, "{}", row[0]);
        assert_eq!(TargetId::from_elf_flags(flags), Ok(id(&row[0])));
    }
}

#[test]
fn impossible_elf_headers_are_refused() {
    assert!(matches!(
        TargetId::from_elf_flags(0x27),
        Err(TargetError::UnknownElfMachine { machine: 0x27, .. })
    ));
    let xnack_on_gfx1030 = TargetId::from_elf_flags(0x336).unwrap_err();
    assert_eq!(
        xnack_on_gfx1030.to_string(),
        "gfx1030 does not have xnack, so it cannot be set"
    );
    assert_eq!(
        CodeObjectVersion::from_elf_abi_version(2),
        Ok(CodeObjectVersion::V4)
    );
    assert!(
        CodeObjectVersion::from_elf_abi_version(1)
            .unwrap_err()
            .to_string()
            .contains("version 3")
    );
}

#[test]
fn features_skip_generations() {
    use Processor::*;
    for (feature, with, without) in [
        (
            Features::VGPR_ALIGN2,
            [Gfx90a, Gfx942, Gfx1250],
            [Gfx908, Gfx90c, Gfx1200],
        ),
        (
            Features::PACKED_TID,
            [Gfx90a, Gfx950, Gfx1100],
            [Gfx908, Gfx1010, Gfx1030],
        ),
        (
            Features::USER_SGPR_INIT16_BUG,
            [Gfx1100, Gfx1102, Gfx11Generic],
            [Gfx1101, Gfx1103, Gfx1200],
        ),
    ] {
        assert!(
            with.iter().all(|processor| processor.has(feature)),
            "{feature:?}"
        );
        assert!(
            !without.iter().any(|processor| processor.has(feature)),
            "{feature:?}"
        );
    }
    assert!(
        Gfx1013.is_gfx10_before_1030()
            && !Gfx1030.is_gfx10_before_1030()
            && !Gfx900.is_gfx10_before_1030()
    );
    assert_eq!(Gfx90a.generation(), Generation::Gfx9);
    assert_eq!(Gfx90a.isa_version().to_string(), "9.0.10");
    assert_eq!(
        (Gfx940.features(), Gfx941.llvm_name()),
        (Gfx942.features(), "gfx942")
    );
}

#[test]
fn ids_parse_as_people_and_tools_write_them() {
    for (text, canonical) in [
        ("fiji", "gfx803"),
        (" GFX90A:XNACK-:sramecc+\r\n", "gfx90a:sramecc+:xnack-"),
        ("amdgcn-amd-amdhsa--gfx908:xnack-", "gfx908:xnack-"),
        ("amdgcn-amd-amdhsa-gfx906", "gfx906"),
        ("amdgcn-amd-amdhsa-unknown-gfx906", "gfx906"),
        (
            "amdgcn-amd-amdhsa--gfx9-4-generic:xnack-",
            "gfx9-4-generic:xnack-",
        ),
        ("amdgcn-amd-amdhsa-gfx10-3-generic", "gfx10-3-generic"),
        ("amdgcn---tonga", "gfx802"),
    ] {
        assert_eq!(id(text).to_string(), canonical);
    }
    assert_eq!(
        (id("gfx900").xnack(), id("gfx900").sramecc()),
        (Setting::Any, Setting::Unsupported)
    );
}

#[test]
fn refusals_name_the_failing_part() {
    for (text, part) in [
        (
            "gfx9010",
            "unknown processor `gfx9010`; the nearest is gfx90a",
        ),
        ("gfx9012", "the nearest is gfx90c"),
        ("mi300", "unknown processor `mi300`; give its gfx name"),
        ("rx7900", "give its gfx name"),
        ("gfx1104", "the nearest is gfx110"),
        ("90a", "the nearest is gfx90a"),
        ("fijii", "the nearest is fiji"),
        ("gfx11generic", "the nearest is gfx11-generic"),
        ("", "no processor"),
        ("amdgcn-amd", "not a triple"),
        ("amdgcn-amd-amdpal--gfx942", "`amdpal` is not modelled"),
        ("gfx90a:xnack", "xnack needs a sign"),
        ("gfx90a:xnack+:xnack+", "set twice"),
        ("gfx90a:cumode+", "unknown target feature `cumode`"),
        ("gfx1100:xnack-", "gfx1100 does not have xnack"),
        ("gfx900 wave32", "gfx900 has no wave32"),
        ("gfx1250 wave64", "gfx1250 has no wave64"),
        ("gfx1250 wgp", "gfx1250 has no wgp mode"),
        ("gfx1100 cu wgp", "`wgp` is not a mode"),
        ("gfx\x1b[2J", "`gfx\\u{1b}[2J`"),
    ] {
        assert!(refusal(text).contains(part), "{text:?}: {}", refusal(text));
    }
    assert!(
        id("gfx900")
            .with_setting(TargetFeature::Xnack, Setting::Unsupported)
            .is_err()
    );
}

#[test]
fn code_runs_where_processor_and_settings_fit() {
    for (code, device, runs, may_run) in [
        ("gfx90a", "gfx90a:sramecc+:xnack-", true, true),
        ("gfx90a:xnack-", "gfx90a:sramecc+:xnack-", true, true),
        ("gfx90a:xnack+", "gfx90a:xnack-", false, false),
        ("gfx90a:xnack+", "gfx90a", false, true),
        ("gfx908", "gfx90a", false, false),
        ("gfx940", "gfx942", false, false),
        ("gfx9-generic:xnack-", "gfx906:sramecc+:xnack-", true, true),
        ("gfx9-generic", "gfx908", false, false),
        ("gfx12-generic", "gfx1250", false, false),
        ("gfx1100", "gfx11-generic", false, false),
    ] {
        assert_eq!(
            (
                id(code).runs_on(id(device)),
                id(code).may_run_on(id(device))
            ),
            (runs, may_run),
            "{code} on {device}"
        );
    }
}

#[test]
fn stored_values_are_their_text() {
    let target = Processor::Gfx1100
        .target()
        .with_wave_size(WaveSize::Wave64)
        .unwrap();
    let stored = (
        target.with_workgroup_mode(WorkgroupMode::Cu).unwrap(),
        WaveSize::Wave32,
        CodeObjectVersion::V5,
    );
    let text = r#"["gfx1100 wave64 cu","wave32","5"]"#;
    assert_eq!(serde_json::to_string(&stored).unwrap(), text);
    assert_eq!(serde_json::from_str::<(_, _, _)>(text).unwrap(), stored);
}

proptest! {
    #![proptest_config(seeded(512))]

    #[test]
    fn print_then_parse(target in strategies::any_target()) {
        prop_assert_eq!(target.to_string().parse(), Ok(target));
        prop_assert_eq!(format!("amdgcn-amd-amdhsa--{}", target.id()).parse(), Ok(target.id()));
        prop_assert!(target.id().runs_on(target.id()));
    }

    #[test]
    fn any_text_parses_or_is_refused_printably(text in r"(amdgcn-|gfx90a|[-+: ]|xnack|wave|\PC|\pC){0,12}") {
        match text.parse::<Target>() {
            Ok(target) => prop_assert_eq!(target.to_string().parse(), Ok(target)),
            Err(error) => prop_assert!(!error.to_string().contains(char::is_control)),
        }
    }

    #[test]
    fn an_excerpt_is_the_start_of_its_text(text in r"\PC{0,40}") {
        let excerpt = Excerpt::new(&text);
        prop_assert!(text.starts_with(excerpt.as_str()) && excerpt.as_str().len() >= text.len().min(27));
    }
}

/// LLVM 23's new processors, with the ELF numbers that its assembler writes.
const NEWER: [(&str, u8); 8] = [
    ("gfx1154", 0x57),
    ("gfx1170", 0x5d),
    ("gfx1171", 0x5e),
    ("gfx1172", 0x5c),
    ("gfx1310", 0x50),
    ("gfx11-7-generic", 0x62),
    ("gfx12-5-generic", 0x5b),
    ("gfx13-generic", 0x63),
];

#[test]
fn only_llvm_23s_processors_lack_instructions() {
    let newer = Processor::iter().filter(|processor| !processor.instructions_are_modelled());
    assert!(newer.map(|it| (it.name(), it.elf_machine())).eq(NEWER));
}

#[test]
fn processors_are_in_order_of_version_with_the_generic_ones_last() {
    let all: Vec<Processor> = Processor::iter().collect();
    assert!(all.is_sorted());
    assert!(all.is_sorted_by_key(|it| (it.is_generic(), it.isa_version())));
}

#[test]
fn new_generic_code_runs_on_its_own_family() {
    for (code, member, stranger) in [
        ("gfx11-generic", "gfx1154", "gfx1170"),
        ("gfx11-7-generic", "gfx1172", "gfx1154"),
        ("gfx12-5-generic", "gfx1251", "gfx1201"),
        ("gfx13-generic", "gfx1310", "gfx1250"),
    ] {
        assert!(id(code).runs_on(id(member)), "{code}");
        assert!(!id(code).runs_on(id(stranger)), "{code}");
    }
}

/// Each is as `clang-23 --target=ARCHITECTURE-amd-amdhsa -mcpu=PROCESSOR` takes or refuses it.
#[test]
fn llvm_23s_architecture_must_include_the_processor() {
    let spelled = |architecture, name| format!("{architecture}-amd-amdhsa-unknown-{name}");
    for (architecture, name) in [
        ("amdgcn", "gfx1310"),
        ("amdgpu", "gfx90a"),
        ("amdgpu9.42", "gfx942:xnack+"),
        ("AMDGPU9.0A", "gfx90a"),
        ("amdgpu9.4", "gfx942"),
        ("amdgpu9.4", "gfx9-4-generic"),
        ("amdgpu9", "gfx9-generic"),
        ("amdgpu8", "gfx803"),
        ("amdgpu11", "gfx1154"),
        ("amdgpu12.5", "gfx1250"),
        ("amdgpu13.10", "gfx1310"),
    ] {
        assert_eq!(id(&spelled(architecture, name)), id(name));
    }
    for (architecture, name) in [
        ("amdgpu9.42", "gfx90a"),
        ("amdgpu9", "gfx942"),
        ("amdgpu8", "gfx810"),
        ("amdgpu11", "gfx1170"),
        ("amdgpu12", "gfx1250"),
        ("amdgpu1.310", "gfx1310"),
    ] {
        assert_eq!(
            refusal(&spelled(architecture, name)),
            format!("the architecture `{architecture}` does not include {name}")
        );
    }
}
