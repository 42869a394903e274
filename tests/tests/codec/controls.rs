//! Controls as values. The numbers are `llvm-mc`'s.

use amdgpu_codec::control::*;
use amdgpu_codec::{Inst, Modifier, Operand, OperandValue, Statement, instruction};
use amdgpu_operands::Control;
use amdgpu_targets::strategies;
use amdgpu_tests::{message, seeded, target};
use proptest::prelude::*;

use crate::assemble;

macro_rules! has_bits {
    ($($ty:ident $processor:literal $text:literal $bits:literal,)+) => {$(
        let on = target($processor);
        let value = $ty::parse($text, on).unwrap();
        assert_eq!((value.encode(), value.to_string()), ($bits, $text.to_owned()));
        assert_eq!($ty::decode($bits, on), value);
    )+};
}

#[test]
fn each_control_has_llvms_bits_and_text() {
    has_bits! {
        WaitCounts "gfx803" "vmcnt(1) lgkmcnt(2)" 0x0271,
        WaitCounts "gfx900" "vmcnt(17)" 0x4f71,
        WaitCounts "gfx1030" "lgkmcnt(33)" 0xe17f,
        WaitCounts "gfx1100" "vmcnt(1) expcnt(2)" 0x07f2,
        DependencyCounts "gfx1100" "depctr_va_vdst(0)" 0x0f9f,
        AluDelay "gfx1100" "instid0(VALU_DEP_1) | instskip(NEXT) | instid1(SALU_CYCLE_1)" 0x0491,
        HardwareRegister "gfx942" "hwreg(HW_REG_XCC_ID, 0, 4)" 0x1814,
        HardwareRegister "gfx1200" "hwreg(HW_REG_WAVE_MODE)" 0xf801,
        Message "gfx900" "sendmsg(MSG_GS, GS_OP_EMIT, 1)" 0x0122,
        Message "gfx1100" "sendmsg(MSG_DEALLOC_VGPRS)" 3,
        GprIndexMode "gfx900" "gpr_idx(SRC0,DST)" 9,
        Swizzle "gfx900" "swizzle(SWAP,16)" 0x401f,
        Swizzle "gfx900" "swizzle(BITMASK_PERM,\"01pi0\")" 0x0906,
        BufferFormat "gfx900" "[BUF_DATA_FORMAT_32,BUF_NUM_FORMAT_FLOAT]" 116,
        BufferFormat "gfx1030" "[BUF_FMT_32_FLOAT]" 22,
        ExportTarget "gfx1030" "param3" 35,
        Attribute "gfx900" "attr2.y" 9,
        Parameter "gfx900" "p0" 2,
    }
}

#[test]
fn dpp_sdwa_and_cache_policy_are_values() {
    let gfx900 = target("gfx900");
    assert_eq!(
        DppControl::parse("row_bcast:31", gfx900).unwrap().encode(),
        0x143
    );
    assert_eq!(
        DppControl::decode(0x1b, gfx900).unwrap().to_string(),
        "quad_perm:[3,2,1,0]"
    );
    assert_eq!(
        (
            DppControl::decode(0x100, gfx900),
            DppControl::decode(0x131, gfx900)
        ),
        (None, None)
    );
    assert_eq!("WORD_1".parse::<SdwaSelect>().unwrap().bit_range(), 16..32);
    assert_eq!(
        Modifier::parse("dst_sel:BYTE_2", gfx900).unwrap().value(),
        SdwaSelect::Byte2.encode()
    );

    let policy =
        CachePolicy::parse("th:TH_STORE_BYPASS scope:SCOPE_SYS", target("gfx1200")).unwrap();
    assert_eq!(policy.encode(), 0x1b);
    let store = assemble(
        &format!("global_store_b32 v0, v1, s[0:1] {policy}"),
        target("gfx1200"),
    )
    .unwrap();
    assert_eq!(store.cache_policy(), Some(policy));
    assert_eq!(
        message(CachePolicy::parse("glc offen", gfx900)),
        "this modifier is no cache policy"
    );
}

#[test]
fn a_bad_control_names_the_value_the_limit_and_the_processor() {
    let gfx803 = target("gfx803");
    assert_eq!(
        message(WaitCounts::none(gfx803).with_vm(16)),
        "vmcnt goes from 0 to 15 on gfx803, not to 16"
    );
    assert_eq!(
        message(HardwareRegister::new(1, 0, 33, gfx803)),
        "a bit count goes from 1 to 32 on gfx803, not to 33"
    );
    assert_eq!(
        message(HardwareRegister::parse("hwreg(HW_REG_XCC_ID)", gfx803)),
        "`HW_REG_XCC_ID` does not exist on gfx803"
    );

    let wait = |operand: Operand| {
        message(Inst::new(
            Statement::new(instruction!(s_waitcnt), &[operand]),
            target("gfx1100"),
        ))
    };
    assert_eq!(
        wait(WaitCounts::none(gfx803).into()),
        "this operand of s_waitcnt has the bits of gfx803, and not of gfx1100"
    );
    assert!(
        wait(Operand::new(OperandValue::Control(Control::WaitCounts))).contains("has no value")
    );
}

proptest! {
    #![proptest_config(seeded(2000))]

    /// Printing may drop bits that mean nothing, but what is printed reads back to the same text.
    #[test]
    fn what_is_printed_parses(target in strategies::target(), bits: u16, shift in 0..16) {
        macro_rules! round_trip {
            ($($ty:ident),+) => {$(
                let text = $ty::decode(bits >> shift, target).to_string();
                prop_assert_eq!($ty::parse(&text, target).map(|it| it.to_string()).map_err(|it| it.to_string()), Ok(text));
            )+};
        }
        round_trip!(WaitCounts, DependencyCounts, AluDelay, HardwareRegister, Message, GprIndexMode);
        // Several masks make one permutation, and the text has the plainest of them.
        let plainest = Swizzle::parse(&Swizzle::decode(bits, target).to_string(), target).unwrap();
        prop_assert_eq!(Swizzle::parse(&plainest.to_string(), target).unwrap(), plainest);
        if let Some(control) = DppControl::decode(bits >> 7, target) {
            prop_assert_eq!(DppControl::parse(&control.to_string(), target).unwrap().encode(), bits >> 7);
        }
        if let Some(policy) = CachePolicy::decode(bits >> 10, AccessKind::Store, target) {
            prop_assert_eq!(CachePolicy::parse(&policy.to_string(), target).unwrap(), policy);
        }
    }
}

#[test]
fn a_buffer_format_gets_the_number_of_the_processor_that_it_is_for() {
    let value = |name, from, to| {
        let format = BufferFormat::parse(name, target(from)).unwrap();
        format
            .to_modifier(target(to))
            .map(Modifier::value)
            .map_err(|it| it.to_string())
    };
    // The numbers are `llvm-mc`'s.
    assert_eq!(value("[BUF_FMT_32_32_FLOAT]", "gfx1030", "gfx1030"), Ok(64));
    assert_eq!(value("[BUF_FMT_32_32_FLOAT]", "gfx1030", "gfx1100"), Ok(50));
    assert_eq!(value("[BUF_FMT_32_FLOAT]", "gfx1030", "gfx900"), Ok(116));
    assert_eq!(
        value("[BUF_FMT_10_11_11_UNORM]", "gfx1030", "gfx1100").unwrap_err(),
        "gfx1100 has no format like format 30 of gfx1030"
    );
}

#[test]
fn a_cache_policy_has_one_hint_and_needs_a_field() {
    let gfx1200 = target("gfx1200");
    assert!(CachePolicy::parse("th:TH_STORE_NT th:TH_LOAD_HT", gfx1200).is_err());
    assert_eq!(
        assemble("v_add_f32 v0, v1, v2", gfx1200)
            .unwrap()
            .cache_policy(),
        None
    );
}
