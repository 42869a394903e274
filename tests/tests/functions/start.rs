//! What a wave starts with besides its inputs. The values are those of the ISA manuals and of ROCR.

use amdgpu_abi::{
    DescriptorField as Field, Dispatch, DispatchMemory, DispatchPacket, Input, KernelDescriptor,
    Launch, Resources, RuntimeValues, UserSgprs, WaveState,
};
use amdgpu_regs::reg;
use amdgpu_tests::{message, target};

fn descriptor(on: &str, system: &[Input]) -> KernelDescriptor {
    let mut user = UserSgprs::new(target(on));
    user.add(Input::DispatchPtr).unwrap();
    user.add(Input::QueuePtr).unwrap();
    let entry = user.finish(system.iter().copied()).unwrap();
    KernelDescriptor::build(&entry, 0, &Resources::new()).unwrap()
}

fn dispatch(on: &str) -> Dispatch {
    Dispatch::from_workgroups(target(on), [8, 6, 4], [40, 1, 1]).unwrap()
}

/// The first wave of the last workgroup.
fn wave(descriptor: &KernelDescriptor, dispatch: &Dispatch) -> WaveState {
    let values = RuntimeValues::new()
        .with_dispatch_ptr(2 << 32 | 1)
        .with_queue_ptr(4 << 32 | 3);
    Launch::new(descriptor, dispatch, &values)
        .unwrap()
        .wave([7, 5, 3], 0, 0)
        .unwrap()
}

#[test]
fn a_tuple_has_a_value_if_each_dword_has() {
    let wave = wave(&descriptor("gfx942", &[]), &dispatch("gfx942"));
    let tuple = |reg| wave.scalar_tuple(reg).map(Vec::from_iter);
    assert_eq!(tuple(reg!(s[0:3])), Some(vec![1, 2, 3, 4]));
    assert_eq!(tuple(reg!(exec_hi)), Some(vec![0xff]));
    for unset in [
        reg!(s[0:4]),
        reg!(v[0]),
        reg!(vcc),
        reg!(s[0]).lo16().unwrap(),
    ] {
        assert_eq!(tuple(unset), None, "{unset}");
    }
    assert_eq!(wave.scalar_pair(reg!(s[2:3])), Some(4 << 32 | 3));
    assert_eq!(wave.scalar_pair(reg!(exec)), Some((1 << 40) - 1));
    assert_eq!(wave.scalar_pair(reg!(s[0:3])), None);
}

#[test]
fn mode_is_the_descriptors() {
    for (on, by_default, changed) in [
        ("gfx942", 0x3f0, 0x84_13d9),
        ("gfx1100", 0x3f0, 0x84_13d9),
        ("gfx1170", 0xf0, 0x84_10d9),
        ("gfx1200", 0xf0, 0x80_00d9),
    ] {
        let plain = descriptor(on, &[]);
        assert_eq!(wave(&plain, &dispatch(on)).mode(), by_default, "{on}");
        let fields = [
            (Field::RoundMode32, 1),
            (Field::RoundMode16And64, 2),
            (Field::DenormMode32, 1),
            (Field::Fp16Overflow, 1),
            (Field::ExceptionInvalidOp, 1),
            (Field::ExceptionIntDivZero, 1),
        ];
        let set = |it: KernelDescriptor, (field, value)| it.with(field, value, target(on)).unwrap();
        assert_eq!(
            wave(&fields.into_iter().fold(plain, set), &dispatch(on)).mode(),
            changed,
            "{on}"
        );
    }
}

#[test]
fn gfx12_always_gives_x_and_says_whether_it_gives_y_and_z() {
    for (system, yz) in [
        (&[][..], None),
        (&[Input::WorkgroupIdY], Some(5)),
        (&[Input::WorkgroupIdZ], Some(0x3_0005)),
    ] {
        let wave = wave(&descriptor("gfx1200", system), &dispatch("gfx1200"));
        assert_eq!(
            [reg!(ttmp[9]), reg!(ttmp[7]), reg!(ttmp[8])].map(|reg| wave.scalar(reg)),
            [Some(7), yz, Some(u32::from(yz.is_some()) << 30)]
        );
    }
}

#[test]
fn a_wave_knows_whether_it_is_in_a_cluster() {
    let (descriptor, plain) = (descriptor("gfx1250", &[]), dispatch("gfx1250"));
    let clustered = plain.with_cluster_size([2, 3, 2]).unwrap();
    assert_eq!(wave(&descriptor, &plain).place_in_cluster(), None);
    assert_eq!(
        wave(&descriptor, &clustered).place_in_cluster(),
        Some(1 + 2 * 2 + 6)
    );
    assert!(message(DispatchPacket::new(&descriptor, &clustered, 0, 0)).contains("not modelled"));
}

#[test]
fn the_private_segment_buffer_is_the_runtimes() {
    let memory = |on| DispatchMemory::new(&descriptor(on, &[]), &dispatch(on)).unwrap();
    for (on, format) in [
        ("gfx803", Some(0x00ea_4fac)),
        ("gfx90a", Some(0x00ea_4fac)),
        ("gfx1030", Some(0x21c1_4fac)),
        ("gfx1030 wave64", Some(0x21e1_4fac)),
        ("gfx942", None),
        ("gfx1100", None),
    ] {
        let expected = format.map(|format| [0x3456_0000, 0x8000_7f12, 0x10_0000, format]);
        assert_eq!(
            memory(on).private_segment_buffer(0x7f12_3456_0000, 1 << 20),
            Ok(expected),
            "{on}"
        );
    }
    assert!(message(memory("gfx90a").private_segment_buffer(1 << 48, 0)).contains("48 bits"));
}
