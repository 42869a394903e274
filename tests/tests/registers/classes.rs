//! Choosing among the classes.

use amdgpu_regs::RegClass::{self, *};
use amdgpu_regs::{Bank, WaveSize};

use crate::{reg, target};

#[test]
fn a_bank_and_width_give_the_class_that_the_processor_can_use() {
    for (processor, suffix) in [("gfx908", ""), ("gfx942", "_Align2")] {
        let name = |bank, bits| {
            RegClass::for_bank(bank, bits, target(processor)).map(|class| class.to_string())
        };
        for bits in (2..=12).chain([16, 32]).map(|dwords| dwords * 32) {
            assert_eq!(name(Bank::Sgpr, bits), Some(format!("SGPR_{bits}")));
            assert_eq!(
                name(Bank::Ttmp, bits),
                (bits < 1024).then(|| format!("TTMP_{bits}"))
            );
            assert_eq!(name(Bank::Vgpr, bits), Some(format!("VReg_{bits}{suffix}")));
            assert_eq!(name(Bank::Agpr, bits), Some(format!("AReg_{bits}{suffix}")));
        }
        let narrow =
            |bits| [Bank::Sgpr, Bank::Vgpr, Bank::Agpr].map(|bank| name(bank, bits).unwrap());
        assert_eq!(narrow(32), ["SGPR_32", "VGPR_32", "AGPR_32"]);
        assert_eq!(narrow(16), ["SGPR_LO16", "VGPR_16", "AGPR_LO16"]);
        assert_eq!(
            [0, 1, 33, 416, 2048].map(|bits| name(Bank::Vgpr, bits)),
            [const { None }; 5]
        );
    }
}

#[test]
fn a_class_has_an_equivalent_in_each_bank_that_the_processor_has() {
    assert_eq!(
        SReg64.in_bank(Bank::Agpr, target("gfx90a")),
        Some(AReg64Align2)
    );
    assert_eq!(SReg64.in_bank(Bank::Agpr, target("gfx1100")), None);
    assert_eq!(Av128.in_bank(Bank::Sgpr, target("gfx1100")), Some(Sgpr128));
    assert_eq!(Av128.in_bank(Bank::Special, target("gfx1100")), None);
}

#[test]
fn the_smallest_class_has_the_fewest_members() {
    let cases = [
        ("v0", Vgpr32Lo128),
        ("v300", Vgpr32),
        ("v[1:2]", VReg64),
        ("s[32:33]", Sgpr64),
        ("m0", SReg32Xexec),
    ];
    for (name, class) in cases {
        assert_eq!(reg(name).smallest_class(), Some(class), "{name}");
    }
    assert_eq!(reg("pc").smallest_class(), None);
}

#[test]
fn a_subclass_has_the_same_width_and_no_other_members() {
    assert!(
        Sgpr64.is_subclass_of(SReg64)
            && VReg64Align2.is_subclass_of(Av64)
            && Vs32.is_subclass_of(Vs32)
    );
    assert!(!SReg64.is_subclass_of(Sgpr64) && !VReg64.is_subclass_of(Av64Align2));
    assert!(!SReg32Xm0.is_subclass_of(SReg32Xexec) && !SReg32.is_subclass_of(Vs16));
}

#[test]
fn a_class_knows_its_banks_and_their_alignment() {
    assert!(
        Vs64Align2
            .banks()
            .eq([Bank::Sgpr, Bank::Ttmp, Bank::Vgpr, Bank::Special])
    );
    let alignments =
        [Bank::Sgpr, Bank::Vgpr, Bank::Agpr, Bank::Special].map(|bank| Vs128Align2.alignment(bank));
    assert_eq!(alignments, [Some(4), Some(2), None, None]);
    assert_eq!(
        [Ttmp512.alignment(Bank::Ttmp), Vgpr16.alignment(Bank::Vgpr)],
        [Some(4), Some(1)]
    );
}

#[test]
fn a_lane_mask_has_a_bit_for_each_lane() {
    for (wave_size, vcc, exec) in [
        (WaveSize::Wave32, "vcc_lo", "exec_lo"),
        (WaveSize::Wave64, "vcc", "exec"),
    ] {
        let class = RegClass::lane_mask(wave_size);
        assert_eq!(class.bit_width(), wave_size.lanes());
        assert!(class.contains(reg(vcc)) && !class.contains(reg(exec)));
    }
}

#[test]
fn a_name_takes_the_width_of_its_operand() {
    assert_eq!(
        Vs32.resolve(reg("src_shared_base")),
        Some(reg("$src_shared_base_lo"))
    );
    assert_eq!(SReg256.resolve(reg("null")), Some(reg("$sgpr_null256")));
    assert_eq!(
        [
            SReg32.resolve(reg("vcc")),
            SReg64.resolve(reg("s0")),
            Vgpr32.resolve(reg("null"))
        ],
        [None; 3]
    );
}

#[test]
fn a_class_is_stored_under_llvms_name() {
    assert_eq!(
        serde_json::to_string(&SReg32Xm0).unwrap(),
        r#""SReg_32_XM0""#
    );
    assert_eq!(
        serde_json::from_str::<RegClass>(r#""sreg_32_xm0""#).unwrap(),
        SReg32Xm0
    );
    assert!(
        "SReg_33"
            .parse::<RegClass>()
            .unwrap_err()
            .to_string()
            .starts_with("`SReg_33` is not a register class")
    );
}
