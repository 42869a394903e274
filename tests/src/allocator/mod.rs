//! Random programs for the register allocator, and a machine to run them on. The property tests and
//! the fuzz target share them.

mod machine;
mod programs;

use amdgpu_regalloc::{Allocation, AllocationError, Spilling, allocate, check};
pub use machine::run;
pub use programs::{Case, FILES};

/// Allocates a case, and holds the result against the checker and against the machine.
///
/// # Panics
///
/// The result is wrong, or there is none although the case leaves room and may spill anywhere.
pub fn prove(case: &Case) -> Option<Allocation> {
    let allocation = match allocate(&case.code, &case.options) {
        Ok(allocation) => allocation,
        Err(AllocationError::OutOfRegisters { .. })
            if case.options.spilling != Spilling::ToScratch =>
        {
            return None;
        }
        Err(error) => panic!("{error}"),
    };
    assert_eq!(check(&case.code, &case.options, &allocation), Ok(()));
    for seed in 0..3 {
        assert_eq!(run(&case.code, &allocation, seed), Ok(()));
    }
    Some(allocation)
}
