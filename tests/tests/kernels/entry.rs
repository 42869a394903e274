//! Entry registers: the hardware's order, its limits, and the rules that skip generations.

use amdgpu_abi::{DescriptorField as Field, EntryLayout, Input, KernelDescriptor, UserSgprs};

use crate::{layout, needing, places, target};

fn entry(on: &str, needs: &str) -> EntryLayout {
    *layout(on, "", needing(needs).with_scratch(false)).entry()
}

fn place(on: &str, needs: &str, input: Input) -> String {
    entry(on, needs).inputs().get(input).unwrap().to_string()
}

#[test]
fn user_sgprs_are_dense_and_in_hardware_order() {
    let mut user = UserSgprs::new(target("gfx90a"));
    let order = [
        (Input::PrivateSegmentBuffer, "s[0:3]"),
        (Input::DispatchPtr, "s[4:5]"),
        (Input::QueuePtr, "s[6:7]"),
        (Input::KernargSegmentPtr, "s[8:9]"),
        (Input::DispatchId, "s[10:11]"),
        (Input::FlatScratchInit, "s[12:13]"),
        (Input::PrivateSegmentSize, "s14"),
    ];
    for (input, reg) in order {
        assert_eq!(user.add(input).unwrap().to_string(), reg);
    }
    let error = user.preload(0, 2).unwrap_err();
    assert_eq!(
        error.to_string(),
        "2 more user SGPRs do not fit after 15; gfx90a loads at most 16"
    );
    assert!(user.preload(0, u32::MAX).is_err());

    user.preload(3, 1).unwrap();
    let entry = user
        .finish([
            Input::PrivateSegmentWaveByteOffset,
            Input::WorkgroupInfo,
            Input::WorkgroupIdZ,
        ])
        .unwrap();
    assert!(places(entry.inputs()).ends_with(
        "firstKernArgPreloadReg=s15 workGroupIDZ=s16 workGroupInfo=s17 privateSegmentWaveByteOffset=s18 workItemIDX=v0"
    ));
}

#[test]
fn a_wrong_input_is_refused_and_changes_nothing() {
    let mut user = UserSgprs::new(target("gfx1100"));
    user.add(Input::QueuePtr).unwrap();
    let mut refusal = |input| user.add(input).unwrap_err().to_string();
    assert!(refusal(Input::DispatchPtr).starts_with("dispatchPtr cannot follow queuePtr"));
    assert!(refusal(Input::QueuePtr).starts_with("queuePtr cannot follow queuePtr"));
    assert_eq!(
        refusal(Input::FlatScratchInit),
        "flatScratchInit is not a user SGPR on gfx1100"
    );
    assert_eq!(
        refusal(Input::WorkgroupIdX),
        "workGroupIDX is not a user SGPR on gfx1100"
    );
    assert_eq!(
        user.preload(0, 1).unwrap_err().to_string(),
        "gfx1100 cannot preload kernel arguments"
    );
    assert_eq!(user.free(), 14);
    for input in [
        Input::PrivateSegmentWaveByteOffset,
        Input::WaveId,
        Input::LdsKernelId,
        Input::DispatchPtr,
    ] {
        let error = user.clone().finish([input]).unwrap_err();
        assert_eq!(
            error.to_string(),
            format!("{input} is not a system SGPR or work-item ID on gfx1100")
        );
    }
}

#[test]
fn a_preload_is_not_empty_and_starts_within_reach() {
    let mut user = UserSgprs::new(target("gfx942"));
    assert!(user.preload(0, 0).is_err() && user.preload(512, 1).is_err());
    assert_eq!(user.preload(511, 1).unwrap().offset_bytes(), 2044);
    assert!(user.preload(0, 1).is_err() && user.add(Input::PrivateSegmentSize).is_err());
}

#[test]
fn mesa_has_the_implicit_buffer_pointer_in_place_of_the_buffer() {
    let mut user = UserSgprs::new(target("gfx900"));
    assert_eq!(
        user.add(Input::ImplicitBufferPtr).unwrap().to_string(),
        "s[0:1]"
    );
    assert!(user.add(Input::PrivateSegmentBuffer).is_err());
}

#[test]
fn only_some_gfx11_pad_to_sixteen_and_only_in_wave32() {
    for on in ["gfx1100", "gfx1102", "gfx11-generic"] {
        assert_eq!(place(on, "none", Input::WorkgroupIdX), "s15");
        assert_eq!(
            entry(on, "dispatch-ptr,workgroup-id-y").padding_sgprs(),
            2..14
        );
    }
    for on in ["gfx1101", "gfx1103", "gfx1100 wave64"] {
        assert_eq!(place(on, "none", Input::WorkgroupIdX), "s0");
    }
}

#[test]
fn work_item_ids_are_packed_on_some_processors_and_z_brings_y() {
    for on in ["gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1200"] {
        assert_eq!(place(on, "workitem-id-z", Input::WorkitemIdY), "v0[19:10]");
        assert_eq!(place(on, "none", Input::WorkitemIdX), "v0");
    }
    for on in ["gfx908", "gfx1030"] {
        assert_eq!(place(on, "workitem-id-z", Input::WorkitemIdY), "v1");
        assert_eq!(entry(on, "workitem-id-z").vgpr_count(), 3);
    }
}

#[test]
fn gfx12_spends_no_sgprs_on_workgroup_ids() {
    let entry = entry("gfx1200", "workgroup-id-z");
    assert_eq!(entry.sgpr_count(), 0);
    assert_eq!(
        entry.inputs().get(Input::WorkgroupIdZ).unwrap().to_string(),
        "ttmp7[31:16]"
    );
    assert_eq!(entry.inputs().get(Input::WorkgroupIdY), None);
}

#[test]
fn system_sgprs_start_at_the_declared_count() {
    let on = target("gfx900");
    let fields = [
        (Field::KernargSegmentPtr, 1),
        (Field::UserSgprCount, 7),
        (Field::WorkgroupIdY, 1),
    ];
    let descriptor = fields
        .into_iter()
        .fold(KernelDescriptor::default(), |it, (field, value)| {
            it.with(field, value, on).unwrap()
        });
    let entry = EntryLayout::from_descriptor(&descriptor, on).unwrap();
    assert_eq!(
        places(entry.inputs()),
        "kernargSegmentPtr=s[0:1] workGroupIDY=s7 workItemIDX=v0"
    );
}
