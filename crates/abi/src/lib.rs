//! Part of the AMDGPU model.

#![no_std]
#![forbid(unsafe_code)]

#[cfg(feature = "alloc")]
extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

mod descriptor;
mod entry;
mod inputs;
#[cfg(feature = "alloc")]
mod ir;
mod kernel;
#[cfg(feature = "proptest")]
pub mod strategies;

pub use amdgpu_regs::budget::{BudgetError, ExtraSgprs};
pub use amdgpu_regs::{Reg, RegClass, RegSet};
pub use amdgpu_targets::{CodeObjectVersion, Excerpt, Processor, Target, TargetId, WaveSize};

pub use descriptor::{
    DescriptorError, DescriptorField, KernelDescriptor, KernelProperties, Resources, Violation,
};
pub use entry::{EntryLayout, Preload, UserSgprs};
pub use inputs::{ArgumentInfo, Input, InputError, InputValue, Location, LowLevelType, Needs};
#[cfg(feature = "alloc")]
pub use ir::{
    AddressSpace, Param, ParseSignatureError, Passing, Signature, Type, TypeError, TypeKind,
};
pub use kernel::{ArgKind, HiddenArg, KernelArg, KernelError};
#[cfg(feature = "alloc")]
pub use kernel::{KernelLayout, KernelOptions};
