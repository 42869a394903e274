//! What the lint rules find, and how much each finding matters.

use amdgpu_abi::{ArgKind, HiddenArg, Violation};
use amdgpu_regs::Bank;
use amdgpu_regs::budget::BudgetError;
use amdgpu_targets::{CodeObjectVersion, Excerpt, Processor, Severity, WorkgroupMode};

use super::rule::ObjectRule;

/// One broken rule, with the values that break it. Arguments are numbered from 0.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, thiserror::Error, strum::IntoStaticStr, strum::VariantNames,
)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
#[allow(
    missing_docs,
    reason = "each message shows what the variant and its fields mean"
)]
pub enum Finding {
    /// The descriptor contradicts itself or its processor.
    #[error(transparent)]
    #[strum(transparent)]
    Descriptor(Violation),
    #[error("the metadata describes this kernel, but the object defines no descriptor for it")]
    MissingDescriptor,
    #[error("the object has a descriptor for this kernel, but no metadata")]
    MissingMetadata,
    #[error("the metadata lacks the required key {key}")]
    #[non_exhaustive]
    MissingKey { key: &'static str },
    #[error("the descriptor is at {address:#x}, which is not a multiple of 64")]
    #[non_exhaustive]
    DescriptorAlignment { address: u64 },
    #[error("the code starts at {address:#x}, which is not a multiple of 256")]
    #[non_exhaustive]
    EntryAlignment { address: u64 },

    #[error("LDS is {descriptor} bytes in the descriptor and {metadata} in the metadata")]
    #[non_exhaustive]
    LdsSize { descriptor: u32, metadata: u32 },
    #[error("scratch is {descriptor} bytes in the descriptor and {metadata} in the metadata")]
    #[non_exhaustive]
    ScratchSize { descriptor: u32, metadata: u32 },
    #[error(
        "the kernarg segment is {descriptor} bytes in the descriptor and {metadata} in the metadata"
    )]
    #[non_exhaustive]
    KernargSize { descriptor: u32, metadata: u32 },
    #[error("the descriptor leaves the kernarg size at 0, and the metadata says {metadata} bytes")]
    #[non_exhaustive]
    KernargSizeUnstated { metadata: u32 },
    #[error("a wave has {descriptor} lanes by the descriptor and {metadata} in the metadata")]
    #[non_exhaustive]
    WaveSize { descriptor: u32, metadata: u32 },
    #[error("the workgroup mode is {descriptor} in the descriptor and {metadata} in the metadata")]
    #[non_exhaustive]
    WorkgroupMode {
        descriptor: WorkgroupMode,
        metadata: WorkgroupMode,
    },
    #[error("uses_dynamic_stack is {descriptor} in the descriptor and {metadata} in the metadata")]
    #[non_exhaustive]
    DynamicStack { descriptor: bool, metadata: bool },
    #[error(
        "the preload ends at byte {end_bytes}, past the metadata's {kernarg_bytes} bytes of kernel arguments"
    )]
    #[non_exhaustive]
    PreloadRange { end_bytes: u32, kernarg_bytes: u32 },

    #[error(
        "the descriptor asks for {descriptor} vector registers, but the metadata uses {metadata}"
    )]
    #[non_exhaustive]
    VgprBlocks { descriptor: u32, metadata: u32 },
    #[error("the descriptor asks for {descriptor} SGPRs, but the metadata uses {metadata}")]
    #[non_exhaustive]
    SgprBlocks { descriptor: u32, metadata: u32 },
    #[error(
        "accum_offset {accum_offset} leaves room for {room} {bank}s, but the metadata uses {metadata}"
    )]
    #[non_exhaustive]
    AccumOffset {
        accum_offset: u32,
        bank: Bank,
        room: u32,
        metadata: u32,
    },
    #[error("the descriptor asks for {descriptor} {bank}s, where the metadata uses {metadata}")]
    #[non_exhaustive]
    SpareRegisters {
        bank: Bank,
        descriptor: u32,
        metadata: u32,
    },
    #[error("{entry} SGPRs are set at entry, but the metadata counts {metadata}")]
    #[non_exhaustive]
    EntrySgprs { entry: u32, metadata: u32 },
    #[error(
        "a workgroup of {work_items} work-items is not between 1 and the processor's limit of {limit}"
    )]
    #[non_exhaustive]
    WorkgroupSize { work_items: u32, limit: u32 },
    #[error(
        "the required workgroup of {work_items} work-items is not between 1 and the kernel's limit of {limit}"
    )]
    #[non_exhaustive]
    RequiredWorkgroupSize { work_items: u32, limit: u32 },
    /// The registers leave no room for a workgroup of the size that the metadata allows.
    #[error(transparent)]
    WorkgroupFit(BudgetError),

    #[error(
        "argument {index} starts at byte {offset_bytes}, inside argument {other}, which ends at byte {other_end_bytes}"
    )]
    #[non_exhaustive]
    ArgOverlap {
        index: usize,
        offset_bytes: u32,
        other: usize,
        other_end_bytes: u64,
    },
    #[error(
        "argument {index} ends at byte {end_bytes}, past the {kernarg_bytes} bytes of the kernarg segment"
    )]
    #[non_exhaustive]
    ArgRange {
        index: usize,
        end_bytes: u64,
        kernarg_bytes: u32,
    },
    #[error("argument {index} is of the unknown kind `{kind}`")]
    #[non_exhaustive]
    ArgKind { index: usize, kind: ArgKind },
    #[error(
        "argument {index} is a pointer of {size_bytes} bytes at the unaligned offset {offset_bytes}"
    )]
    #[non_exhaustive]
    PointerAlignment {
        index: usize,
        offset_bytes: u32,
        size_bytes: u32,
    },
    #[error(
        "argument {index} is a value of {size_bytes} bytes at offset {offset_bytes}, which is no multiple of its size"
    )]
    #[non_exhaustive]
    ValueAlignment {
        index: usize,
        offset_bytes: u32,
        size_bytes: u32,
    },
    #[error(
        "{arg} is at offset {offset_bytes}, but belongs at {expected_bytes} in code object v{version}"
    )]
    #[non_exhaustive]
    HiddenArgOffset {
        arg: HiddenArg,
        offset_bytes: u32,
        expected_bytes: u64,
        version: CodeObjectVersion,
    },
    #[error("{arg} is given {size_bytes} bytes, but has {}", arg.size_bytes())]
    #[non_exhaustive]
    HiddenArgSize { arg: HiddenArg, size_bytes: u32 },
    #[error("{arg} is at offset {offset_bytes}, but code object v{version} has no such argument")]
    #[non_exhaustive]
    HiddenArgVersion {
        arg: HiddenArg,
        offset_bytes: u32,
        version: CodeObjectVersion,
    },
    #[error("the kernarg segment's alignment, {align_bytes}, is not a power of 2")]
    #[non_exhaustive]
    KernargAlignment { align_bytes: u32 },
    #[error(
        "the kernarg segment's {kernarg_bytes} bytes are no multiple of its alignment, {align_bytes}"
    )]
    #[non_exhaustive]
    KernargPadding {
        kernarg_bytes: u32,
        align_bytes: u32,
    },
    #[error(
        "the arguments end at byte {end_bytes}, and the kernarg segment at byte {kernarg_bytes}"
    )]
    #[non_exhaustive]
    KernargTail { end_bytes: u64, kernarg_bytes: u32 },
    #[error(
        "argument {index} is a {kind} of {size_bytes} bytes, but such a pointer has {expected_bytes}"
    )]
    #[non_exhaustive]
    PointerSize {
        index: usize,
        kind: ArgKind,
        size_bytes: u32,
        expected_bytes: u32,
    },

    #[error("the metadata uses {metadata} AGPRs, but {processor} has none")]
    #[non_exhaustive]
    UnsupportedAgprs { metadata: u32, processor: Processor },
    #[error("amdhsa.target is for `{stated}`, but the ELF header is for {processor}")]
    #[non_exhaustive]
    MetadataTarget {
        stated: Excerpt,
        processor: Processor,
    },
    #[error("the descriptor puts the code at {address:#x}, where the object loads nothing")]
    #[non_exhaustive]
    EntryOutsideCode { address: u64 },
    #[error(
        "the descriptor puts the code at {address:#x}, in a part of the object that is not executable"
    )]
    #[non_exhaustive]
    CodeNotExecutable { address: u64 },
    #[error(
        "the descriptor's symbol is local or hidden, so no runtime finds the kernel; give the kernel `.globl`"
    )]
    DescriptorNotExported,
}

impl Finding {
    /// The rule's name, in kebab case: `lds-size`.
    pub fn rule(&self) -> &'static str {
        self.into()
    }

    /// How much it matters. All findings of one rule matter equally.
    pub fn severity(&self) -> Severity {
        ObjectRule::from(self).severity()
    }
}

impl From<&Finding> for ObjectRule {
    fn from(finding: &Finding) -> Self {
        Self::named(finding.rule())
    }
}
