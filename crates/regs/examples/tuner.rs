//! The registers and LDS that a kernel may use and still reach an occupancy, on each processor.
//!
//! `cargo run --example tuner -- [WAVES_PER_SIMD [WORKGROUP_SIZE]]`

use std::error::Error;

use amdgpu_regs::Processor;
use amdgpu_regs::budget::{Budget, BudgetError};

fn main() -> Result<(), Box<dyn Error>> {
    let mut numbers = std::env::args().skip(1).map(|argument| argument.parse());
    let waves: u32 = numbers.next().unwrap_or(Ok(10))?;
    let workgroup_size: u32 = numbers.next().unwrap_or(Ok(256))?;

    println!("for {waves} waves per SIMD in workgroups of {workgroup_size}, use at most:");
    for processor in Processor::iter().filter(|processor| !processor.is_generic()) {
        match allowance(Budget::new(processor.target()), waves, workgroup_size) {
            Ok(allowance) => println!("{processor:8} {allowance}"),
            Err(reason) => println!("{processor:8} {reason}"),
        }
    }
    Ok(())
}

fn allowance(budget: Budget, waves: u32, workgroup_size: u32) -> Result<String, BudgetError> {
    let vgprs = budget.max_vgprs(waves)?;
    let sgprs = budget.max_sgprs(waves)?;
    let lds_bytes = budget.max_lds_bytes(waves, workgroup_size)?;
    Ok(format!(
        "{vgprs:4} VGPRs {sgprs:4} SGPRs {lds_bytes:7} bytes of LDS"
    ))
}
