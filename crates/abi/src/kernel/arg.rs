//! A kernel's arguments lie in one buffer, the kernarg segment, as its metadata note lists them.

use core::fmt;

use amdgpu_targets::Excerpt;

use super::HiddenArg;

/// One argument in the kernarg segment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct KernelArg {
    kind: ArgKind,
    offset_bytes: u32,
    size_bytes: u32,
}

impl KernelArg {
    /// An argument as a metadata note states it. Nothing is checked, so that a wrong note can be shown.
    #[inline]
    pub const fn new(kind: ArgKind, offset_bytes: u32, size_bytes: u32) -> Self {
        Self {
            kind,
            offset_bytes,
            size_bytes,
        }
    }

    /// What the runtime puts there.
    #[inline]
    pub const fn kind(&self) -> ArgKind {
        self.kind
    }

    /// Where it starts, from the start of the segment.
    #[inline]
    pub const fn offset_bytes(&self) -> u32 {
        self.offset_bytes
    }

    /// Its size, with any padding that its type ends in.
    #[inline]
    pub const fn size_bytes(&self) -> u32 {
        self.size_bytes
    }

    /// The offset just past it.
    #[inline]
    pub const fn end_bytes(&self) -> u64 {
        self.offset_bytes as u64 + self.size_bytes as u64
    }
}

/// What a kernel argument holds. Prints as the metadata note's `.value_kind`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(alias = "ValueKind")]
#[non_exhaustive]
pub enum ArgKind {
    /// The value itself.
    ByValue,
    /// The address of a buffer.
    GlobalBuffer,
    /// The address of LDS that is allocated at dispatch.
    DynamicSharedPointer,
    /// The address of an OpenCL sampler.
    Sampler,
    /// The address of an OpenCL image.
    Image,
    /// The address of an OpenCL pipe.
    Pipe,
    /// The address of an OpenCL device queue.
    Queue,
    /// A value that the runtime supplies.
    Hidden(HiddenArg),
    /// A kind that this crate does not know, with the start of its name.
    Unknown(Excerpt),
}

impl ArgKind {
    const EXPLICIT: [Self; 7] = [
        Self::ByValue,
        Self::GlobalBuffer,
        Self::DynamicSharedPointer,
        Self::Sampler,
        Self::Image,
        Self::Pipe,
        Self::Queue,
    ];

    /// The kind that a metadata note calls `name`.
    pub fn from_name(name: &str) -> Self {
        let explicit = Self::EXPLICIT.into_iter().find(|kind| kind.name() == name);
        explicit
            .or_else(|| HiddenArg::from_name(name).map(Self::Hidden))
            .unwrap_or_else(|| Self::Unknown(Excerpt::new(name)))
    }

    /// Its name in a metadata note.
    pub fn name(&self) -> &str {
        match self {
            Self::ByValue => "by_value",
            Self::GlobalBuffer => "global_buffer",
            Self::DynamicSharedPointer => "dynamic_shared_pointer",
            Self::Sampler => "sampler",
            Self::Image => "image",
            Self::Pipe => "pipe",
            Self::Queue => "queue",
            Self::Hidden(hidden) => hidden.name(),
            Self::Unknown(name) => name.as_str(),
        }
    }

    /// Whether the runtime supplies it. An unknown kind is hidden if its name says so.
    pub fn is_hidden(&self) -> bool {
        match self {
            Self::Hidden(_) => true,
            Self::Unknown(name) => name.as_str().starts_with("hidden_"),
            _ => false,
        }
    }
}

impl fmt::Display for ArgKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unknown(name) => name.fmt(f),
            _ => f.pad(self.name()),
        }
    }
}
