//! Part of the AMDGPU model.

#![no_std]
#![forbid(unsafe_code)]

mod descriptor;
mod kernel;

pub use amdgpu_targets::{CodeObjectVersion, Excerpt, Processor, Target, TargetId, WaveSize};

pub use descriptor::{
    DescriptorError, DescriptorField, KernelDescriptor, KernelProperties, Violation,
};
pub use kernel::{ArgKind, HiddenArg, KernelArg};
