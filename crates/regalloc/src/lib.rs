//! A register allocator for AMD GPUs, for any code that implements [`Function`].
//!
//! ```
//! use amdgpu_regalloc::{Bank, Code, Instruction, Operand, Options, Processor, allocate, check, reg};
//!
//! let target = Processor::Gfx942.target();
//! let mut code = Code::new(target);
//! code.entry.insert(reg!(v[0]));
//! let (at, row) = (code.register(Bank::Vgpr, 1), code.register(Bank::Vgpr, 4));
//! code.push(Instruction::new([Operand::write(at), Operand::read(reg!(v[0]))]));
//! code.push(Instruction::new([Operand::write(row), Operand::read(at)]));
//! code.push(Instruction::new([Operand::read(at), Operand::read(row.part(2, 2))]));
//!
//! let options = Options::new(target);
//! let allocation = allocate(&code, &options)?;
//! assert_eq!(allocation.registers(1), [reg!(v[0:3]), reg!(v[4])]);
//! assert_eq!(check(&code, &options, &allocation), Ok(()));
//! # Ok::<(), amdgpu_regalloc::AllocationError>(())
//! ```
//!
//! The allocated code does what the original would do on a machine where each virtual register has
//! a physical one to itself, lane by lane. Values may be set many times, and in parts. What was
//! never set may read as anything.
//!
//! [`allocate`] chooses the registers and the [`Edit`]s to insert, and [`check`] proves the result
//! by other means. [`rename`] goes the other way, from named registers to virtual ones. The crate
//! knows no opcode; `amdgpu-body` applies it to real instructions. It is `no_std`, and needs an
//! allocator.

#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;

mod allocation;
mod assign;
mod check;
mod code;
mod error;
mod function;
mod graph;
mod groups;
mod import;
mod lanes;
mod liveness;
mod mask;
mod operand;
mod options;
mod program;
mod rename;
mod search;
mod spill;
mod split;
mod taken;

pub use allocation::{Allocation, Edit, Location, Side, Source};
pub use amdgpu_regs::{Bank, Processor, Reg, RegClass, RegSet, Target, reg};
pub use check::{Fault, check};
pub use code::{Block, Code};
pub use error::{Abridged, AllocationError, Flaw};
pub use function::{Edge, Function, Instruction, Kind, Relation, Rule};
pub use mask::{Logic, MaskEffect};
pub use operand::{Access, Halves, Operand, Tuple, Value};
pub use options::{Limits, Options, Spilling};
pub use rename::{Renaming, rename};
pub use search::allocate;
