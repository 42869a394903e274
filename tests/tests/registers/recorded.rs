//! What `llvm-mc` and `MCRegisterInfo` answered.

use amdgpu_regs::{Encoding, Reg, RegClass, WaveSize};
use amdgpu_tests::recorded;

use crate::{reg, target};

fn optional(name: &str) -> Option<Reg> {
    (name != "-").then(|| reg(name))
}

#[test]
fn each_processor_has_the_names_and_codes_that_the_assembler_gives_it() {
    for row in recorded("register_names.tsv") {
        let target = target(&row[0]);
        for (name, answer) in row[1..].iter().map(|case| case.split_once('=').unwrap()) {
            let ours = name.parse::<Reg>().ok().filter(|reg| reg.exists_on(target));
            assert_eq!(ours.is_some(), answer != "-", "{name} on {target}");
            if let (Some(ours), Ok(code)) = (ours, answer.parse()) {
                assert_eq!(
                    ours.encoding(target).map(Encoding::source_code),
                    Some(code),
                    "{name} on {target}"
                );
                let decoded = Encoding::from_source_code(code)
                    .unwrap()
                    .decode(ours.bit_width(), target);
                assert_eq!(decoded, Ok(ours), "{code} on {target}");
            }
        }
    }
}

#[test]
fn registers_have_llvms_names_numbers_and_kinds() {
    for row in recorded("registers.tsv") {
        let ours = reg(&row[0]);
        assert_eq!(ours.mir().to_string(), row[0]);
        assert_eq!(
            &ours.to_string(),
            if row[1] == "-" { &row[0] } else { &row[1] }
        );
        assert_eq!(
            ours.dwarf_number(WaveSize::Wave32),
            row[2].parse().ok(),
            "{ours:?}"
        );
        assert_eq!(
            ours.dwarf_number(WaveSize::Wave64),
            row[3].parse().ok(),
            "{ours:?}"
        );
        let kinds = [ours.is_scalar(), ours.is_inline_value(), ours.is_hi16()];
        assert_eq!(
            kinds,
            [4, 5, 6].map(|column| row[column] == "1"),
            "{ours:?}"
        );
    }
}

#[test]
fn classes_have_llvms_widths_and_members() {
    let rows = recorded("register_classes.tsv");
    assert_eq!(rows.len(), RegClass::iter().len());
    for row in rows {
        let class: RegClass = row[0].parse().unwrap();
        assert_eq!(class.name(), row[0]);
        assert_eq!(class.bit_width().to_string(), row[1], "{class}");
        assert_eq!(class.is_allocatable(), row[2] == "1", "{class}");
        assert_eq!(class.member_count().to_string(), row[3], "{class}");
        assert_eq!(class.members().count().to_string(), row[3], "{class}");
        assert_eq!(
            [class.members().next(), class.members().last()],
            [optional(&row[4]), optional(&row[5])]
        );
    }
}

#[test]
fn super_registers_are_llvms() {
    for row in recorded("register_supers.tsv") {
        let part = reg(&row[0]);
        let ours = part.superreg(row[1].parse().unwrap(), row[2].parse().unwrap());
        assert_eq!(
            ours.filter(|&whole| whole != part),
            optional(&row[3]),
            "{row:?}"
        );
    }
}

#[test]
fn overlap_and_containment_are_llvms() {
    for row in recorded("register_pairs.tsv") {
        let (a, b) = (reg(&row[0]), reg(&row[1]));
        assert_eq!(
            [a.overlaps(b), a.contains(b)],
            [row[2] == "1", row[3] == "1"],
            "{row:?}"
        );
    }
}

/// From `AMDGPUUsage`'s table, where LLVM has no number or the recording has no row.
#[test]
fn dwarf_numbers_follow_the_written_table() {
    let wave32 = [
        ("vcc_lo", 512),
        ("s63", 95),
        ("s64", 1088),
        ("v511", 2047),
        ("v512", 3584),
        ("a0", 2048),
    ];
    let wave64 = [
        ("vcc", 768),
        ("exec", 17),
        ("pc", 16),
        ("s105", 1129),
        ("v255", 2815),
        ("a255", 3327),
    ];
    for (wave_size, cases) in [(WaveSize::Wave32, wave32), (WaveSize::Wave64, wave64)] {
        for (name, number) in cases {
            assert_eq!(reg(name).dwarf_number(wave_size), Some(number));
            assert_eq!(Reg::from_dwarf_number(number, wave_size), Some(reg(name)));
        }
        assert_eq!(Reg::from_dwarf_number(1130, wave_size), None);
        assert_eq!(Reg::from_dwarf_number(u32::MAX, wave_size), None);
    }
}

#[test]
fn vector_tuples_start_even_only_where_the_hardware_says() {
    for (name, aligned) in [
        ("gfx908", true),
        ("gfx90a", false),
        ("gfx950", false),
        ("gfx1200", true),
        ("gfx1250", false),
    ] {
        assert_eq!(reg("v[7:8]").is_aligned_on(target(name)), aligned, "{name}");
        assert!(reg("v[6:9]").check(target(name)).is_ok() && reg("v7").check(target(name)).is_ok());
    }
}

#[test]
fn gfx1250_splits_a_vgprs_number_into_a_byte_and_high_bits() {
    let encoding = reg("v[770:771]").encoding(target("gfx1250")).unwrap();
    assert_eq!(
        (
            encoding.low_byte(),
            encoding.high_bits(),
            encoding.source_code()
        ),
        (2, 3, 258)
    );
    assert_eq!(Encoding::vgpr(2).with_high_bits(3), Some(encoding));
    assert!(encoding.decode(64, target("gfx1200")).is_err());
    assert_eq!(Encoding::vgpr(2).with_high_bits(4), None);
    assert_eq!(Encoding::agpr(2).with_high_bits(1), None);
}
