//! AMD GPU code that can still change.
//!
//! ```
//! use amdgpu_body::{Body, Entry, Op};
//! use amdgpu_codec::{Inst, Operand, Processor, Statement, instruction, reg};
//!
//! let target = Processor::Gfx942.target();
//! let inst = |name, operands: &[Operand]| Inst::new(Statement::new(name, operands), target);
//!
//! let mut body = Body::new(target);
//! let again = body.label();
//! body.add_entry(Entry::new(again));
//! body.push(again);
//! body.push(inst(instruction!(s_load_dword), &[reg!(s[2]).into(), reg!(s[0:1]).into(), 0.into()])?);
//! body.push(inst(instruction!(s_cmp_eq_u32), &[reg!(s[2]).into(), 0.into()])?);
//! body.push(Op::branch(inst(instruction!(s_cbranch_scc1), &[0.into()])?, again));
//! body.push(inst(instruction!(s_endpgm), &[])?);
//!
//! // The missing wait goes in, and the branch still finds its label.
//! let (layout, mends) = body.mend()?;
//! assert_eq!(mends.len(), 1);
//! let (address, branch) = layout.instructions()[3];
//! assert_eq!(branch.branch_target(address), Some(0));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A [`Body`] is a list of [`Line`]s: instructions, labels, data and alignment, each with its
//! [`Origin`]. Whatever depends on a position is a [`Reference`], so lines can come and go.
//! [`Body::lay_out`] turns it into bytes, and [`Body::mend`] first inserts what it lacks.
//!
//! The crate is `no_std` and needs an allocator.

#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;

mod allocate;
mod body;
mod error;
mod frame;
mod layout;
mod legal;
mod line;
mod mend;
mod pages;
mod reference;
mod scratch;
mod stand_ins;
mod virtuals;

pub use allocate::{AllocateError, Contract, Live, Obstacle, Report, Request, SpillBase};
pub use amdgpu_analysis::{Change, Edit, KernelDescriptor, Program};
pub use amdgpu_codec::Inst;
pub use amdgpu_regalloc::{Limits, Location, Spilling};
pub use amdgpu_regs::{Bank, Reg, RegSet};
pub use amdgpu_targets::{Processor, Target};
pub use body::{Body, Entry};
pub use error::BodyError;
pub use frame::{end_padding, entry_code, flat_scratch_setup, preload_prologue};
pub use layout::{Fixup, FixupField, Layout, is_faulty_branch};
pub use legal::spelling_on;
pub use line::{Alignment, Item, Line, Op, Origin};
pub use mend::Mend;
pub use reference::{Label, Part, Place, Reference, Symbol, Value};
pub use stand_ins::{name_stand_ins, place_stand_ins};
pub use virtuals::{Half, Virtual, VirtualOperand};
