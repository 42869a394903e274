//! Explicit, hidden and preloaded arguments.

use amdgpu_abi::CodeObjectVersion::{V4, V5, V6};
use amdgpu_abi::{ArgKind, HiddenArg, KernelArg, KernelLayout, KernelOptions};

use crate::{layout, needing, target};

fn offsets(signature: &str) -> Vec<(u32, u32)> {
    let kernel = layout("gfx942", signature, needing("none"));
    kernel
        .args()
        .iter()
        .map(|arg| (arg.offset_bytes(), arg.size_bytes()))
        .collect()
}

fn preloaded_dwords(signature: &str, options: KernelOptions) -> u32 {
    layout("gfx942", signature, options)
        .entry()
        .preload()
        .map_or(0, |preload| preload.size_bytes() / 4)
}

fn refusal(on: &str, signature: &str, options: KernelOptions) -> String {
    KernelLayout::new(target(on), &signature.parse().unwrap(), options)
        .unwrap_err()
        .to_string()
}

#[test]
fn explicit_arguments_are_aligned_as_their_types_are() {
    assert_eq!(
        offsets("i8, <3 x float>, {i8, double}, <{i8, i32}>, [3 x i16]"),
        [(0, 1), (16, 16), (32, 16), (48, 5), (54, 6)]
    );
    assert_eq!(
        offsets("i8, ptr addrspace(4) byref(i32) align 64, ptr addrspace(3)"),
        [(0, 1), (64, 4), (68, 4)]
    );
    assert_eq!(
        offsets("i8, ptr addrspace(7), ptr addrspace(9)"),
        [(0, 1), (16, 32), (64, 32)]
    );
}

#[test]
fn the_hidden_block_follows_at_a_multiple_of_eight_if_it_is_needed() {
    for (version, size) in [(V4, 64), (V5, 264), (V6, 264)] {
        let kernel = layout("gfx900", "i8", KernelOptions::new().with_version(version));
        assert_eq!(
            (kernel.hidden_offset_bytes(), kernel.kernarg_bytes()),
            (Some(8), size)
        );
    }
    let kernel = layout("gfx900", "i8", needing("hostcall-ptr"));
    assert_eq!(
        (
            kernel.hidden_offset_bytes(),
            kernel.kernarg_bytes(),
            kernel.args().len()
        ),
        (None, 4, 1)
    );
}

#[test]
fn runtime_services_move_between_versions() {
    let services = [
        HiddenArg::HostcallBuffer,
        HiddenArg::DefaultQueue,
        HiddenArg::CompletionAction,
        HiddenArg::MultigridSyncArg,
    ];
    for (version, positions) in [
        (V4, [24, 32, 40, 48]),
        (V5, [80, 104, 112, 88]),
        (V6, [80, 104, 112, 88]),
    ] {
        assert_eq!(
            services.map(|arg| arg.offset_bytes(version).unwrap()),
            positions
        );
    }
}

#[test]
fn printf_displaces_hostcall_only_in_version_4() {
    let has_hostcall = |version| {
        let kernel = layout(
            "gfx900",
            "",
            KernelOptions::new().with_version(version).with_printf(true),
        );
        kernel.hidden_arg(HiddenArg::HostcallBuffer).is_some()
    };
    assert_eq!([V4, V5].map(has_hostcall), [false, true]);
}

#[test]
fn kinds_keep_their_names_even_if_unknown() {
    let hidden = HiddenArg::ALL.iter().map(|arg| arg.name());
    for name in hidden.chain([
        "by_value",
        "global_buffer",
        "dynamic_shared_pointer",
        "sampler",
        "image",
        "pipe",
        "queue",
    ]) {
        let kind = ArgKind::from_name(name);
        assert!(!matches!(kind, ArgKind::Unknown(_)), "{name}");
        assert_eq!(
            (kind.name(), kind.is_hidden()),
            (name, name.starts_with("hidden"))
        );
    }
    let unknown = ArgKind::from_name("hidden_\x1b");
    assert_eq!((unknown.name(), unknown.is_hidden()), ("hidden_\x1b", true));
    assert_eq!(unknown.to_string(), r"hidden_\u{1b}");
}

#[test]
fn preload_copies_raw_dwords() {
    let kernel = layout(
        "gfx942",
        "i8 inreg, i16 inreg, ptr inreg, i32, i32 inreg",
        needing("none"),
    );
    let preload = kernel.entry().preload().unwrap();
    let parts = |arg: &KernelArg| {
        preload
            .parts(arg)
            .map(|part| part.to_string())
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(
        kernel.args().iter().map(parts).collect::<Vec<_>>(),
        ["s2[7:0]", "s2[31:16]", "s4 s5", "", ""]
    );
    assert_eq!(
        kernel
            .args()
            .iter()
            .filter(|arg| preload.holds(arg))
            .count(),
        3
    );
    assert_eq!(
        layout("gfx1100", "ptr inreg", needing("none"))
            .entry()
            .preload(),
        None
    );
}

#[test]
fn preload_ends_with_the_last_piece_that_fits() {
    let cases = [
        ("<3 x i32> inreg", 4),
        ("<16 x i32> inreg", 0),
        ("[16 x i32] inreg", 14),
        ("i32 inreg, {} inreg, i32 inreg", 1),
        ("i32, i32 inreg", 0),
        ("[1000000 x i8] inreg", 14),
    ];
    for (signature, dwords) in cases {
        assert_eq!(
            preloaded_dwords(signature, needing("none")),
            dwords,
            "{signature}"
        );
    }
}

/// LLVM 22 preloads 5 and 8 dwords for these, past the arguments' end, and misreads them.
#[test]
fn preload_covers_exactly_the_bytes_of_packed_values() {
    assert_eq!(
        preloaded_dwords("<{i8, i64, i8, i16, i8}> inreg", needing("none")),
        4
    );
    assert_eq!(preloaded_dwords("<32 x i1> inreg", needing("none")), 1);
}

#[test]
fn hidden_arguments_are_preloaded_only_after_every_explicit_one() {
    let options = needing("implicitarg-ptr").with_preloaded_hidden(HiddenArg::RemainderZ);
    for (signature, dwords) in [
        ("", 6),
        ("i32 inreg", 8),
        ("i32", 0),
        ("<8 x i32> inreg", 14),
        ("<8 x i32> inreg, i8 inreg", 9),
    ] {
        assert_eq!(preloaded_dwords(signature, options), dwords, "{signature}");
    }
}

/// LLVM 22 writes this count into five bits, as 0.
#[test]
fn gfx1250_declares_32_user_sgprs() {
    let kernel = layout("gfx1250", "[30 x i32] inreg", needing("none"));
    assert_eq!(
        kernel.descriptor(&Default::default()).unwrap().rsrc2() & 0x7e,
        32 << 1
    );
}

#[test]
fn impossible_kernels_are_refused() {
    let all = KernelOptions::new();
    assert_eq!(
        refusal("gfx9-generic", "", all.with_version(V5)),
        "gfx9-generic needs code object v6 or later, not v5"
    );
    assert!(
        refusal("gfx900", "i32, ptr addrspace(5) byval(i32)", all)
            .starts_with("parameter 2 is byval")
    );
    let absent = all
        .with_version(V4)
        .with_preloaded_hidden(HiddenArg::GridDims);
    assert!(refusal("gfx942", "", absent).starts_with("hidden_grid_dims cannot be preloaded"));
}
