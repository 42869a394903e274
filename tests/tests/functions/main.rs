//! Signatures, functions, calls, MIR and launches.

mod calls;
mod conventions;
mod frames;
mod inputs;
mod kernarg;
mod layouts;
mod mir;
mod signatures;
mod start;
mod waves;

use amdgpu_abi::Location;
use amdgpu_tests::{message, target};

fn at(location: &str) -> Location {
    location.parse().unwrap()
}
