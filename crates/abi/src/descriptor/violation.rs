//! The rules that a kernel descriptor can break.

use amdgpu_targets::Processor;

use super::DescriptorField;

/// One way in which a descriptor contradicts itself or its processor.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, thiserror::Error, strum::IntoStaticStr, strum::VariantNames,
)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message names its fields")]
pub enum Violation {
    /// Bits that belong to no field are set.
    #[error(
        "bits {mask:#010x} of the dword at byte {offset_bytes} are reserved on {processor} and must be 0"
    )]
    #[non_exhaustive]
    ReservedBits {
        offset_bytes: u32,
        mask: u32,
        processor: Processor,
    },
    /// A field of other processors is set.
    #[error("{field} is {value}, but {processor} has no such field; it must be 0")]
    #[non_exhaustive]
    UnsupportedField {
        field: DescriptorField,
        value: u32,
        processor: Processor,
    },
    /// SGPRs are counted where every wave gets the same number. Compilers have long done so.
    #[error("sgpr_blocks is {value}, but the field is reserved on {processor}")]
    #[non_exhaustive]
    ReservedSgprField { value: u32, processor: Processor },
    /// A field that the command processor fills in is set.
    #[error("{field} is {value}, but it is set at dispatch and must be 0")]
    #[non_exhaustive]
    DispatchField { field: DescriptorField, value: u32 },
    /// A field holds a value that means nothing.
    #[error("{field} is {value}, but only 0 to {max} are defined")]
    #[non_exhaustive]
    UndefinedValue {
        field: DescriptorField,
        value: u32,
        max: u32,
    },
    /// Wave64 is asked of a processor without it.
    #[error("the kernel asks for wave64, but {processor} runs only wave32")]
    #[non_exhaustive]
    WaveSize { processor: Processor },
    /// The declared user SGPRs cannot hold the enabled ones.
    #[error("{declared} user SGPRs are declared, but {enabled} are enabled")]
    #[non_exhaustive]
    UserSgprCount { declared: u32, enabled: u32 },
    /// More user SGPRs are declared than the hardware loads.
    #[error("{declared} user SGPRs are declared, but {processor} loads at most {limit}")]
    #[non_exhaustive]
    UserSgprLimit {
        declared: u32,
        limit: u32,
        processor: Processor,
    },
    /// Too few SGPRs are initialised for a processor that needs them padded.
    #[error(
        "user and system SGPRs number {count}, but {processor} needs at least {minimum} in wave32; pad the user SGPR count"
    )]
    #[non_exhaustive]
    UserSgprPadding {
        count: u32,
        minimum: u32,
        processor: Processor,
    },
    /// The preload reads past the kernel's arguments.
    #[error(
        "the preload ends at byte {end_bytes}, past the {kernarg_bytes} bytes of kernel arguments"
    )]
    #[non_exhaustive]
    PreloadRange { end_bytes: u32, kernarg_bytes: u32 },
    /// More VGPRs are asked for than a wave can address.
    #[error("the kernel asks for {vgprs} VGPRs, but a wave on {processor} can have {limit}")]
    #[non_exhaustive]
    VgprLimit {
        vgprs: u32,
        limit: u32,
        processor: Processor,
    },
    /// More SGPRs are asked for than a wave can have.
    #[error("the kernel asks for {sgprs} SGPRs, but a wave on {processor} can have {limit}")]
    #[non_exhaustive]
    SgprLimit {
        sgprs: u32,
        limit: u32,
        processor: Processor,
    },
    /// The processor works only with one number of SGPRs, and another is asked for.
    #[error(
        "the kernel asks for {sgprs} SGPRs, but every wave on {processor} must have {required}"
    )]
    #[non_exhaustive]
    FixedSgprCount {
        sgprs: u32,
        required: u32,
        processor: Processor,
    },
    /// The AGPRs start past the registers that are asked for.
    #[error("accum_offset is {accum_offset}, past the {vgprs} VGPRs that the kernel asks for")]
    #[non_exhaustive]
    AccumOffset { accum_offset: u32, vgprs: u32 },
    /// Shared VGPRs are asked for in wave32.
    #[error("the kernel asks for {shared} shared VGPRs, which only wave64 has")]
    #[non_exhaustive]
    SharedVgprs { shared: u32 },
    /// Dynamic VGPRs are asked for in wave64.
    #[error("the kernel asks for dynamic VGPRs in wave64, but {processor} has them only in wave32")]
    #[non_exhaustive]
    DynamicVgprs { processor: Processor },
    /// More LDS is asked for than a workgroup can address.
    #[error(
        "the kernel asks for {lds_bytes} bytes of LDS, but a workgroup on {processor} can have {limit}"
    )]
    #[non_exhaustive]
    LdsLimit {
        lds_bytes: u32,
        limit: u32,
        processor: Processor,
    },
    /// More scratch is asked for than a wave can be given.
    #[error(
        "the kernel asks for {scratch_bytes} bytes of scratch, but a work-item on {processor} can have {limit}"
    )]
    #[non_exhaustive]
    ScratchLimit {
        scratch_bytes: u32,
        limit: u32,
        processor: Processor,
    },
    /// The kernel has scratch, but does not have it set up.
    #[error(
        "the kernel has {scratch_bytes} bytes of scratch{}, but its private segment is not enabled",
        if *.dynamic_stack { " and a dynamic stack" } else { "" }
    )]
    #[non_exhaustive]
    ScratchDisabled {
        scratch_bytes: u32,
        dynamic_stack: bool,
    },
    /// The code cannot be aligned if the descriptor is.
    #[error(
        "the code is {offset_bytes} bytes from the descriptor, so the two cannot be aligned to 256 and 64 bytes"
    )]
    #[non_exhaustive]
    EntryAlignment { offset_bytes: i64 },
}

impl Violation {
    /// The rule's name, in kebab case: `user-sgpr-count`.
    pub fn rule(&self) -> &'static str {
        self.into()
    }

    /// Whether the hardware is known to ignore it, so that working kernels ship with it.
    pub const fn is_harmless(&self) -> bool {
        matches!(self, Self::ReservedSgprField { .. })
    }
}
