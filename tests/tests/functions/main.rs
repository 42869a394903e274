//! Signatures, functions, calls, MIR and launches.

mod calls;
mod inputs;
mod kernarg;
mod layouts;
mod mir;
mod signatures;
mod waves;

use amdgpu_abi::{Location, Target};

fn target(name: &str) -> Target {
    name.parse().unwrap()
}

fn at(location: &str) -> Location {
    location.parse().unwrap()
}

/// The message of an error that there must be.
fn message<T: std::fmt::Debug>(result: Result<T, impl ToString>) -> String {
    match result {
        Ok(value) => panic!("{value:?} was accepted"),
        Err(error) => error.to_string(),
    }
}
