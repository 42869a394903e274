//! The section `.AMDGPU.config`, which LLVM writes for Mesa and where there is no OS.
//!
//! It is a list of 32-bit pairs, a register's address and its value. Each function has a run of
//! them that starts with its stage's `PGM_RSRC1`. Only their order says whose they are.

use super::Stated;
use super::registers::{COMPUTE_RSRC1, STAGES};
use crate::Metadata;
use crate::elf::Image;
use crate::error::Result;

const COMPUTE_SCRATCH_RING: u32 = 0xb860;
const GRAPHICS_SCRATCH_RING: u32 = 0x286e8;
/// Two addresses that no register has.
const SPILLED_SGPRS: u32 = 4;
const SPILLED_VGPRS: u32 = 8;

/// What is stated of each of `count` functions. That is nothing if there are more or fewer runs.
pub(super) fn read<'a>(image: &Image<'a>, count: usize) -> Result<Vec<Stated<'a>>> {
    let bytes = image.section_named(".AMDGPU.config")?.unwrap_or_default();
    let mut runs: Vec<Stated<'_>> = Vec::new();
    for pair in bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes) {
        let (address, value) = (pair as u32, (pair >> 32) as u32);
        if STAGES.iter().any(|stage| stage.1 == address) {
            if runs.len() == count {
                return Ok(vec![Stated::default(); count]);
            }
            runs.push(Stated::default());
            let registers = &mut runs.last_mut().expect("one was just added").registers;
            // A function that is only called gets a compute shader's register, which may be left empty.
            (registers.stage, registers.rsrc1) = (
                address,
                (address != COMPUTE_RSRC1 || value != 0).then_some(value),
            );
        }
        let Some(run) = runs.last_mut() else { continue };
        let exact = || run.exact.clone().unwrap_or_else(Metadata::empty);
        match address {
            COMPUTE_SCRATCH_RING | GRAPHICS_SCRATCH_RING => {
                run.registers.scratch_ring = Some(value)
            }
            SPILLED_SGPRS => run.exact = Some(exact().with_sgpr_spills(value)),
            SPILLED_VGPRS => run.exact = Some(exact().with_vgpr_spills(value)),
            _ if address == run.registers.stage + 4 => run.registers.rsrc2 = Some(value),
            _ => {}
        }
    }
    if runs.len() != count {
        runs = vec![Stated::default(); count];
    }
    Ok(runs)
}
