//! The rules that read code, on what compilers emit.
//!
//! `lint` requires that no compiled kernel has an error or a warning, and counts those of hand-written
//! ones. `waits` spoils one wait at a time in compiled kernels, and requires that the fault is found at the right instruction.

mod accesses;
mod allocated;
mod clean;
mod faults;
mod handwritten;
mod mutants;
mod needed;
mod programs;
mod samples;
mod wait;

pub use allocated::compare as compare_allocations;
pub use clean::compare as compare_lint;
pub use mutants::compare as compare_waits;
