//! Part of the AMDGPU model.

#![no_std]
#![forbid(unsafe_code)]

#[cfg(feature = "alloc")]
extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

mod descriptor;
mod entry;
mod function;
mod inputs;
#[cfg(feature = "alloc")]
mod ir;
mod kernel;
mod launch;
mod mir;
#[cfg(feature = "serde")]
mod serde_forms;
#[cfg(feature = "proptest")]
pub mod strategies;

pub use amdgpu_operands::Constant;
pub use amdgpu_regs::budget::{BudgetError, ExtraSgprs};
pub use amdgpu_regs::{Reg, RegClass, RegError, RegSet};
pub use amdgpu_targets::{CodeObjectVersion, Excerpt, Processor, Target, TargetId, WaveSize};

pub use descriptor::{
    DescriptorError, DescriptorField, KernelDescriptor, KernelProperties, Resources, Violation,
};
pub use entry::{EntryLayout, Preload, UserSgprs};
pub use function::{CallPlan, CallStep, Caller, CallingConvention, Transfer};
#[cfg(feature = "alloc")]
pub use function::{FunctionError, FunctionLayout, Part};
pub use inputs::{ArgumentInfo, Input, InputError, InputValue, Location, LowLevelType, Needs};
#[cfg(feature = "alloc")]
pub use ir::{
    AddressSpace, Param, ParseSignatureError, Passing, Signature, Type, TypeError, TypeKind,
};
pub use kernel::{ArgKind, HiddenArg, KernelArg, KernelError};
#[cfg(feature = "alloc")]
pub use kernel::{KernelLayout, KernelOptions};
pub use launch::{
    ArgValue, Dispatch, DispatchMemory, KernargWriter, Launch, LaunchError, RuntimeValues,
    WaveState,
};
pub use mir::{MirError, MirErrorKind, MirFunction};
