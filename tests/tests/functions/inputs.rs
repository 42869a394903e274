//! Inputs, locations, needs and their stored forms.

use amdgpu_abi::{
    ArgKind, ArgumentInfo, HiddenArg, Input, KernelArg, KernelDescriptor, Location, Needs,
    strategies,
};
use amdgpu_regs::reg;
use amdgpu_tests::seeded;
use proptest::prelude::*;
use serde_json::{from_value, json, to_value};

use crate::{at, message};

#[test]
fn the_fixed_abi_has_its_registers_classes_and_types() {
    let found = Input::ALL.iter().filter_map(|&input| {
        let value = ArgumentInfo::FIXED_FUNCTION.lookup(input)?;
        Some(format!(
            "{input} {} {} {}",
            value.location(),
            value.class(),
            value.low_level_type()
        ))
    });
    assert_eq!(
        found.collect::<Vec<_>>(),
        [
            "privateSegmentBuffer s[0:3] SGPR_128 <4 x s32>",
            "dispatchPtr s[4:5] SGPR_64 p4",
            "queuePtr s[6:7] SGPR_64 p4",
            "dispatchID s[10:11] SGPR_64 s64",
            "workGroupIDX s12 SGPR_32 s32",
            "workGroupIDY s13 SGPR_32 s32",
            "workGroupIDZ s14 SGPR_32 s32",
            "LDSKernelId s15 SGPR_32 s32",
            "implicitArgPtr s[8:9] SGPR_64 p4",
            "workItemIDX v31[9:0] VGPR_32 s32",
            "workItemIDY v31[19:10] VGPR_32 s32",
            "workItemIDZ v31[29:20] VGPR_32 s32",
        ]
    );
    assert_eq!(Input::FlatScratchInit.low_level_type().to_string(), "s64");
}

#[test]
fn a_slot_takes_only_what_can_hold_its_input() {
    let mut info = ArgumentInfo::EMPTY;
    let mut refusal = |input, location| message(info.set(input, at(location)));
    assert_eq!(
        refusal(Input::QueuePtr, "s4"),
        "queuePtr must be in a register of class SGPR_64, and s4 is not"
    );
    assert!(refusal(Input::WorkgroupInfo, "ttmp9").contains("SGPR_32"));
    assert!(refusal(Input::DispatchId, "stack+0[3:0]").contains("has 64 bits"));
    assert!(refusal(Input::FirstKernargPreloadReg, "stack+0").contains("on the stack"));
    assert_eq!(info, ArgumentInfo::EMPTY);

    info.set(Input::WorkgroupIdZ, at("ttmp7[31:16]")).unwrap();
    assert_eq!(
        info.lookup(Input::WorkgroupIdZ).unwrap().class().name(),
        "TTMP_32"
    );
}

#[test]
fn a_mask_is_one_field_of_a_dword() {
    let v0 = Location::reg(reg!(v[0]));
    assert_eq!(v0.with_mask(u32::MAX), Ok(v0));
    assert_eq!(v0.with_mask(0xff00).unwrap().extract(0x12_3456), 0x34);
    assert!(v0.with_mask(0).is_err() && v0.with_mask(0b101).is_err());
    assert!(Location::reg(reg!(s[0:1])).with_mask(1).is_err());
    for text in ["", "v0[32:0]", "v0[3:4]", "v0[31:32]", "stack+-4", "s[1:2]"] {
        assert!(text.parse::<Location>().is_err(), "{text}");
    }
}

#[test]
fn locations_overlap_where_they_share_a_bit() {
    for (one, other, overlaps) in [
        ("s[4:5]", "s5", true),
        ("s[4:5]", "s6", false),
        ("v0[9:0]", "v0[19:10]", false),
        ("v0[9:0]", "v0", true),
        ("stack+4", "stack+8", false),
        ("stack+4[7:0]", "stack+4[8:7]", true),
        ("stack+0", "v0", false),
    ] {
        assert_eq!(at(one).overlaps(at(other)), overlaps, "{one} and {other}");
    }
}

#[test]
fn needs_are_read_as_typed() {
    assert_eq!(
        " Dispatch-Ptr , heap-ptr".parse(),
        Ok(Needs::DISPATCH_PTR | Needs::HEAP_PTR)
    );
    assert_eq!(
        ("all".parse(), "none".parse()),
        (Ok(Needs::all()), Ok(Needs::empty()))
    );
    assert!(
        message("queue".parse::<Needs>())
            .starts_with("`queue` is not a needed input; use `all`, `none` or")
    );
    assert!("".parse::<Needs>().is_err());
    assert_eq!(
        Needs::from_attributes(["nounwind", "\"amdgpu-no-queue-ptr\""]),
        Ok(Needs::all() - Needs::QUEUE_PTR)
    );
    assert!(Needs::from_attributes(["amdgpu-no-queue"]).is_err());
}

#[test]
fn stored_values_are_text_and_are_checked_when_read() {
    let stored = to_value(ArgumentInfo::FIXED_FUNCTION).unwrap();
    assert_eq!(
        (&stored["queuePtr"], &stored["workItemIDY"]),
        (&json!("s[6:7]"), &json!("v31[19:10]"))
    );
    assert!(message(from_value::<ArgumentInfo>(json!({"queuePtr": "v0"}))).contains("SGPR_64"));

    let arg = KernelArg::new(ArgKind::Hidden(HiddenArg::GridDims), 72, 2);
    assert_eq!(to_value(arg).unwrap(), json!(["hidden_grid_dims", 72, 2]));
    assert_eq!(
        from_value::<KernelArg>(json!(["hidden_grid_dims", 72, 2])).unwrap(),
        arg
    );
    assert!(from_value::<HiddenArg>(json!("by_value")).is_err());

    let descriptor = KernelDescriptor::from_bytes(std::array::from_fn(|index| index as u8));
    assert_eq!(to_value(descriptor).unwrap()[0], 0x0302_0100);
    assert_eq!(
        from_value::<KernelDescriptor>(to_value(descriptor).unwrap()).unwrap(),
        descriptor
    );
}

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn needs_survive_both_spellings(needs in strategies::needs()) {
        prop_assert_eq!(needs.to_string().parse(), Ok(needs));
        prop_assert_eq!(Needs::from_attributes(needs.attributes()), Ok(needs));
    }

    #[test]
    fn a_record_survives_being_stored(info in strategies::argument_info()) {
        prop_assert_eq!(from_value::<ArgumentInfo>(to_value(info).unwrap()).unwrap(), info);
    }
}

#[test]
fn a_location_keeps_the_width_of_a_special_register() {
    let location = Location::reg(amdgpu_regs::Special::Null64.reg());
    let stored = serde_json::to_string(&location).unwrap();
    assert_eq!(serde_json::from_str::<Location>(&stored).unwrap(), location);
}
