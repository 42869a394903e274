//! Part of the AMDGPU model.

#![no_std]
#![forbid(unsafe_code)]

mod descriptor;
mod entry;
mod inputs;
mod kernel;

pub use amdgpu_regs::budget::{BudgetError, ExtraSgprs};
pub use amdgpu_regs::{Reg, RegClass, RegSet};
pub use amdgpu_targets::{CodeObjectVersion, Excerpt, Processor, Target, TargetId, WaveSize};

pub use descriptor::{
    DescriptorError, DescriptorField, KernelDescriptor, KernelProperties, Resources, Violation,
};
pub use entry::{EntryLayout, Preload, UserSgprs};
pub use inputs::{ArgumentInfo, Input, InputError, InputValue, Location, LowLevelType, Needs};
pub use kernel::{ArgKind, HiddenArg, KernelArg, KernelError};
