//! Follows a function's values back to where they arrived.
//!
//! The function stores each value at an address of its own. Whatever registers and stack slots
//! flow into those stores are where LLVM takes the value from.

use std::collections::HashMap;

use amdgpu_abi::{Location, Reg};

use super::listing::{Instruction, Listing, number_after};

/// More than any value takes.
const SINK_BYTES: u32 = 1 << 16;

/// The IR that stores `value`, which is given with its type, in sink number `sink`.
pub fn store(value: &str, sink: usize) -> String {
    let address = (sink as u32 + 1) * SINK_BYTES;
    format!(
        "  store volatile {value}, ptr addrspace(1) inttoptr (i64 {address} to ptr addrspace(1))\n"
    )
}

/// What flows into each sink: SGPRs, then VGPRs, then stack slots, each in order.
pub fn sources(listing: &Listing<'_>) -> HashMap<usize, Vec<Location>> {
    let (mut values, mut sinks) = (
        HashMap::<&str, Vec<Location>>::new(),
        HashMap::<usize, Vec<Location>>::new(),
    );
    for instruction in listing.instructions() {
        let mut sources = Vec::new();
        for operand in &instruction.operands {
            sources.extend(
                values
                    .get(operand.split('.').next().unwrap_or(operand))
                    .into_iter()
                    .flatten(),
            );
            sources.extend(arrival(operand, &instruction, listing));
        }
        if let Some(address) =
            number_after(instruction.memory, "into `ptr addrspace(1) inttoptr (i64 ")
        {
            let sink = sinks
                .entry((address / SINK_BYTES - 1) as usize)
                .or_default();
            sink.extend(&sources);
            tidy(sink);
        }
        tidy(&mut sources);
        let results = instruction
            .results
            .iter()
            .filter(|result| result.starts_with('%'));
        values.extend(results.map(|&result| (result, sources.clone())));
    }
    sinks
}

/// The incoming register or stack slots that `operand` names.
fn arrival(operand: &str, instruction: &Instruction<'_>, listing: &Listing<'_>) -> Vec<Location> {
    if let Some((offset, size)) = operand
        .strip_prefix("%fixed-stack.")
        .and_then(|id| listing.fixed_stack(id))
    {
        return (offset..offset + size)
            .step_by(4)
            .map(Location::stack)
            .collect();
    }
    let is_read =
        operand.starts_with('$') && instruction.opcode == "COPY" || operand.starts_with("$ttmp");
    let reg = is_read
        .then(|| operand.parse::<Reg>().ok())
        .flatten()
        .filter(|reg| reg.index().is_some());
    reg.map(|reg| reg.whole().into()).into_iter().collect()
}

pub fn tidy(locations: &mut Vec<Location>) {
    locations.sort_by_key(|location| (location.stack_offset_bytes(), location.as_reg()));
    locations.dedup();
}
