//! Read an AMD GPU kernel's machine code: its control flow, its register pressure, and the faults
//! that assemble cleanly and then give wrong numbers now and then.
//!
//! ```
//! use amdgpu_analysis::{Bank, Code, Processor, Program, Rule};
//!
//! let words: [u32; 4] = [
//!     0xc002_0080, 0, // s_load_dword s2, s[0:1], 0x0
//!     0x7e00_0202,    // v_mov_b32 v0, s2
//!     0xbf81_0000,    // s_endpgm
//! ];
//! let bytes = words.map(u32::to_le_bytes);
//! let program = Program::new(Code::new(bytes.as_flattened(), 0), Processor::Gfx942.target())?;
//!
//! let findings = program.lint();
//! assert_eq!((findings[0].rule(), findings[0].address()), (Rule::MissingWait, 8));
//! assert_eq!(findings[0].fix()[0].to_string(), "s_waitcnt lgkmcnt(0)");
//! assert_eq!(program.pressure().used(Bank::Sgpr), 3);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A [`Program`] is the [`Code`] that can be reached from an entry point, decoded once.
//! [`Program::lint`] gives its [`Finding`]s, and [`Program::pressure`] its live registers. Where a
//! jump's target or a register's index cannot be known, a note says so and nothing is claimed.
//!
//! The crate is `no_std` and needs an allocator. No input makes it panic, and its time and memory
//! follow the size of the reachable code.

#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;

mod allocation;
mod code;
mod convention;
mod coverage;
mod edit;
mod explanation;
mod finding;
mod flow;
mod graph;
mod hazard_rules;
mod hazards;
mod insertion;
mod lint;
mod liveness;
mod operands;
mod pressure;
mod program;
mod rule;
mod segments;
mod solver;
mod step;
mod unset;
mod waits;
mod written;

pub use amdgpu_abi::KernelDescriptor;
pub use amdgpu_codec::{Inst, NotModelled};
pub use amdgpu_regs::{Bank, Reg, RegSet};
pub use amdgpu_targets::{Processor, Target, TargetId};
pub use code::{Code, Outline};
pub use coverage::Coverage;
pub use edit::{Change, Edit};
pub use explanation::{Example, Explanation};
pub use finding::Finding;
#[doc(hidden)]
pub use hazards::audit as wait_state_audit;
pub use hazards::{Hazard, HazardExample, UnknownHazard};
pub use insertion::Insertion;
pub use liveness::{LiveRange, LiveValue};
pub use pressure::{LiveCounts, Pressure};
pub use program::Program;
pub use rule::{Rule, Severity};
pub use step::Step;
