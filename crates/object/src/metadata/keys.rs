//! The keys that a note may have, and what each must hold. Anyone may add others.

#![cfg_attr(
    not(feature = "write"),
    allow(dead_code, reason = "only YAML is held to the shapes")
)]

/// What a value must be.
#[derive(Clone, Copy)]
pub(super) enum Shape {
    Any,
    Integer,
    Bool,
    Text,
    /// One of these strings.
    Choice(&'static [&'static str]),
    /// The name of an `ArgKind`.
    ArgKind,
    /// So many integers.
    Integers(usize),
    ArrayOf(&'static Shape),
    /// A map with these keys, and what messages call it.
    Map(&'static [Key], &'static str),
}

pub(super) struct Key {
    pub name: &'static [u8],
    pub shape: Shape,
    pub is_required: bool,
}

/// Names are bytes, so that the reader matches them without checking for UTF-8.
macro_rules! keys {
    ($($map:ident { $($constant:ident $name:literal $need:ident $shape:expr,)+ })+) => {$(
        pub(super) mod $map {
            use super::{Shape::*, *};
            $(pub const $constant: &[u8] = $name;)+
            pub const KEYS: &[Key] = &[$(Key { name: $constant, shape: $shape, is_required: $need },)+];
        }
    )+};
}

const REQUIRED: bool = true;
const OPTIONAL: bool = false;
const ACCESSES: &[&str] = &["read_only", "write_only", "read_write"];
const ADDRESS_SPACES: &[&str] = &[
    "private", "global", "constant", "local", "generic", "region",
];
const LANGUAGES: &[&str] = &[
    "OpenCL C",
    "OpenCL C++",
    "HCC",
    "HIP",
    "OpenMP",
    "Assembler",
];

keys! {
    root {
        VERSION b"amdhsa.version" REQUIRED Integers(2),
        TARGET b"amdhsa.target" OPTIONAL Any,
        PRINTF b"amdhsa.printf" OPTIONAL ArrayOf(&Text),
        KERNELS b"amdhsa.kernels" REQUIRED ArrayOf(&Map(kernel::KEYS, "a kernel")),
    }
    kernel {
        NAME b".name" REQUIRED Text,
        SYMBOL b".symbol" REQUIRED Text,
        LANGUAGE b".language" OPTIONAL Choice(LANGUAGES),
        LANGUAGE_VERSION b".language_version" OPTIONAL Integers(2),
        ARGS b".args" OPTIONAL ArrayOf(&Map(arg::KEYS, "an argument")),
        REQD_WORKGROUP_SIZE b".reqd_workgroup_size" OPTIONAL Integers(3),
        WORKGROUP_SIZE_HINT b".workgroup_size_hint" OPTIONAL Integers(3),
        CLUSTER_DIMS b".cluster_dims" OPTIONAL Integers(3),
        VEC_TYPE_HINT b".vec_type_hint" OPTIONAL Text,
        DEVICE_ENQUEUE_SYMBOL b".device_enqueue_symbol" OPTIONAL Text,
        KERNARG_SEGMENT_SIZE b".kernarg_segment_size" REQUIRED Integer,
        KERNARG_SEGMENT_ALIGN b".kernarg_segment_align" REQUIRED Integer,
        GROUP_SEGMENT_FIXED_SIZE b".group_segment_fixed_size" REQUIRED Integer,
        PRIVATE_SEGMENT_FIXED_SIZE b".private_segment_fixed_size" REQUIRED Integer,
        WAVEFRONT_SIZE b".wavefront_size" REQUIRED Integer,
        SGPR_COUNT b".sgpr_count" REQUIRED Integer,
        VGPR_COUNT b".vgpr_count" REQUIRED Integer,
        AGPR_COUNT b".agpr_count" OPTIONAL Any,
        SGPR_SPILL_COUNT b".sgpr_spill_count" OPTIONAL Integer,
        VGPR_SPILL_COUNT b".vgpr_spill_count" OPTIONAL Integer,
        MAX_FLAT_WORKGROUP_SIZE b".max_flat_workgroup_size" REQUIRED Integer,
        UNIFORM_WORK_GROUP_SIZE b".uniform_work_group_size" OPTIONAL Integer,
        USES_DYNAMIC_STACK b".uses_dynamic_stack" OPTIONAL Bool,
        WORKGROUP_PROCESSOR_MODE b".workgroup_processor_mode" OPTIONAL Integer,
    }
    arg {
        NAME b".name" OPTIONAL Text,
        TYPE_NAME b".type_name" OPTIONAL Text,
        SIZE b".size" REQUIRED Integer,
        OFFSET b".offset" REQUIRED Integer,
        VALUE_KIND b".value_kind" REQUIRED ArgKind,
        POINTEE_ALIGN b".pointee_align" OPTIONAL Integer,
        ADDRESS_SPACE b".address_space" OPTIONAL Choice(ADDRESS_SPACES),
        ACCESS b".access" OPTIONAL Choice(ACCESSES),
        ACTUAL_ACCESS b".actual_access" OPTIONAL Choice(ACCESSES),
        IS_CONST b".is_const" OPTIONAL Bool,
        IS_RESTRICT b".is_restrict" OPTIONAL Bool,
        IS_VOLATILE b".is_volatile" OPTIONAL Bool,
        IS_PIPE b".is_pipe" OPTIONAL Bool,
    }
}

pub(super) const fn text(key: &'static [u8]) -> &'static str {
    match str::from_utf8(key) {
        Ok(text) => text,
        Err(_) => panic!("the keys above are ASCII"),
    }
}

/// The text of a key, worked out when compiling.
macro_rules! named {
    ($key:path) => {
        const { $crate::metadata::keys::text($key) }
    };
}
pub(super) use named;

pub(super) fn is_required(keys: &[Key], name: &[u8]) -> bool {
    keys.iter().any(|key| key.is_required && key.name == name)
}
