//! The register allocator: random programs, the checker's own proof, and real instructions.

mod choices;
mod instructions;
mod planted;
mod random;
mod refusals;

use amdgpu_regalloc::{Allocation, Code, Limits, Options, allocate, check};

/// An allocation that the checker accepts.
fn proven(code: &Code, options: &Options) -> Allocation {
    let allocation = allocate(code, options).unwrap();
    assert_eq!(check(code, options, &allocation), Ok(()));
    allocation
}

fn with_vgprs(code: &Code, most: u32) -> Options {
    Options::new(code.target).with_limits(Limits::of(code.target).with_vgprs(most))
}

/// The bytes of one case, the same on every run.
fn case_bytes(seed: u64, len: usize) -> Vec<u8> {
    use proptest::prelude::Rng;
    use proptest::test_runner::{RngAlgorithm, TestRng};
    let mut bytes = vec![0; len];
    TestRng::from_seed(RngAlgorithm::ChaCha, &seed.to_le_bytes().repeat(4)).fill_bytes(&mut bytes);
    bytes
}
