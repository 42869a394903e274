//! Where each argument of an AMD GPU kernel or function arrives, and the descriptor that says so.
//!
//! ```
//! use amdgpu_abi::{EntryLayout, Input, KernelLayout, KernelOptions, Processor, Resources};
//!
//! let target = Processor::Gfx90a.target();
//! let signature = "ptr addrspace(1), float, i64".parse()?;
//! let options = KernelOptions::new().with_needs("workitem-id-y".parse()?);
//! let kernel = KernelLayout::new(target, &signature, options)?;
//!
//! let place = |input| kernel.entry().inputs().get(input).unwrap().to_string();
//! assert_eq!(place(Input::KernargSegmentPtr), "s[4:5]");
//! assert_eq!(place(Input::WorkitemIdY), "v0[19:10]");
//! assert_eq!(kernel.args()[2].offset_bytes(), 16);
//!
//! // The 64 bytes that start it, and back again.
//! let descriptor = kernel.descriptor(&Resources::new().with_vgprs(24))?;
//! assert_eq!(&EntryLayout::from_descriptor(&descriptor, target)?, kernel.entry());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Each job starts from one type.
//!
//! | To | Use |
//! |---|---|
//! | lay out a kernel from its signature | `KernelLayout` |
//! | choose a kernel's entry registers one by one | [`UserSgprs`] |
//! | read, build, print or validate a descriptor | [`KernelDescriptor`] |
//! | find the registers that a compiled kernel starts with | [`EntryLayout`] |
//! | place a function's or a shader's arguments and result | `FunctionLayout`, [`CallingConvention`], [`Convention`] |
//! | lay out a stack frame, with its prologue and epilogue | `FrameBuilder` |
//! | add a kernel's callees to its registers and scratch | `CallGraph` |
//! | pass the special inputs on to a callee | [`CallPlan`] |
//! | fill a kernarg buffer, and size LDS and scratch | [`KernargWriter`], [`DispatchMemory`] |
//! | write the packet that starts a kernel | [`DispatchPacket`] |
//! | give a wave its initial register values | [`Launch`] |
//! | read or write MIR's `argumentInfo` | [`ArgumentInfo`], `MirFunction` |
//!
//! The crate is `no_std`. Types, signatures, the layouts made from them and frames need the default
//! `alloc` feature, and reading MIR the default `mir` feature. Nothing else allocates.
//! The `proptest` feature exports strategies.
//!
//! With the `serde` feature, `Input`, `Location`, `Needs`, `Type`, `Signature`, `ArgKind` and
//! `HiddenArg` are stored as their text. `ArgumentInfo` is a map such as
//! `{"workItemIDY": "v31[19:10]"}`, a `KernelArg` is its kind, offset and size, and a
//! `KernelDescriptor` its 16 dwords.

#![no_std]
#![forbid(unsafe_code)]
#![cfg_attr(docsrs, feature(doc_cfg))]

#[cfg(feature = "alloc")]
extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

mod descriptor;
mod entry;
#[cfg(feature = "alloc")]
mod frame;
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

pub use amdgpu_operands::{Constant, InlineConstant};
pub use amdgpu_regs::budget::{BudgetError, ExtraSgprs};
pub use amdgpu_regs::{Bank, Reg, RegClass, RegError, RegSet};
pub use amdgpu_targets::{
    CodeObjectVersion, Excerpt, Features, Processor, Target, TargetError, TargetId, WaveSize,
    WorkgroupMode,
};

pub use descriptor::{
    DescriptorError, DescriptorField, KernelDescriptor, KernelProperties, Resources, Violation,
};
pub use entry::{EntryLayout, Preload, UserSgprs};
#[cfg(feature = "alloc")]
pub use frame::{CallGraph, Frame, FrameBuilder, FrameError, FrameStep, Lane, Lanes, Node, Slot};
#[cfg(feature = "alloc")]
pub use function::{
    CallFacts, FunctionError, FunctionLayout, FunctionOptions, Part, TailCallError, VariadicArgs,
};
pub use function::{
    CallPlan, CallStep, Caller, CallingConvention, Convention, ConventionError, PixelInputs,
    PixelMasks, ScratchMode, Transfer,
};
pub use inputs::{ArgumentInfo, Input, InputError, InputValue, Location, LowLevelType, Needs};
#[cfg(feature = "alloc")]
pub use ir::{
    AddressSpace, Extension, Param, ParseSignatureError, Passing, Signature, Type, TypeError,
    TypeKind,
};
pub use kernel::{ArgKind, HiddenArg, KernelArg, KernelError};
#[cfg(feature = "alloc")]
pub use kernel::{KernelLayout, KernelOptions};
pub use launch::{
    ArgValue, Dispatch, DispatchMemory, DispatchPacket, KernargWriter, Launch, LaunchError,
    RuntimeValues, WaveState,
};
#[cfg(feature = "mir")]
pub use mir::{MirError, MirErrorKind, MirFunction};
