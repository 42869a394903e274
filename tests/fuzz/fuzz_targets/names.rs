//! Registers, targets and the other values that have a text form.
#![no_main]

use std::fmt::{Debug, Display};
use std::str::FromStr;

use amdgpu_abi::{Location, Needs};
use amdgpu_operands::Number;
use amdgpu_regs::{Reg, RegClass, RegSet};
use amdgpu_targets::{Target, TargetId};

/// What parses must print as text that parses to the same value.
fn round_trip<T: FromStr<Err: Display> + Display + Debug + PartialEq>(text: &str) {
    match text.parse::<T>() {
        Ok(value) => assert_eq!(value.to_string().parse().ok(), Some(value)),
        Err(error) => assert!(!error.to_string().contains(char::is_control)),
    }
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    round_trip::<Reg>(text);
    round_trip::<RegSet>(text);
    round_trip::<RegClass>(text);
    round_trip::<TargetId>(text);
    round_trip::<Target>(text);
    round_trip::<Needs>(text);
    round_trip::<Location>(text);
    let _ = text.parse::<Number>();
});
