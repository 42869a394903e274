//! Scratch for a wave, and its limit.
//!
//! With no operating system in the triple, `llc` writes `COMPUTE_TMPRING_SIZE` itself, as a
//! bare-metal runtime must.

use amdgpu_abi::{DescriptorField, Dispatch, DispatchMemory, KernelDescriptor, Target, WaveSize};
use anyhow::{Context, Result};

use super::listing::{llc, number_after};
use crate::conform::{Args, Report};

/// The last is over every limit, so that `llc` names the limit.
const ARRAY_BYTES: [u32; 6] = [4, 28, 100, 4092, 100_000, 1 << 24];
const TMPRING_SIZE: &str = ".long\t47200\n\t.long\t";
const WAVESIZE_SHIFT: u32 = 12;

pub fn compare(args: &Args) -> Result<Report> {
    let (report, rows) = super::on_each_target(compare_target)?;
    args.record(
        "scratch.tsv",
        "target\tmost bytes for a lane\tthen bytes for a lane:blocks for a wave",
        &rows,
    )?;
    Ok(report)
}

fn compare_target(target: Target) -> Result<(Report, String)> {
    let answer = llc(
        target,
        &["-mtriple=amdgcn--"],
        &ARRAY_BYTES.map(kernel).concat(),
    )?;
    let limit = number_after(&answer.stderr, "exceeds limit (")
        .with_context(|| format!("no limit: {}", answer.stderr))?;
    let (text, mut report, mut row) = (
        answer.text(),
        Report::default(),
        format!("{target}\t{limit}"),
    );
    report.compare(
        DispatchMemory::max_scratch_bytes_per_lane(target),
        limit,
        || format!("scratch limit of {target}"),
    );
    let mut kernels = text.split(TMPRING_SIZE).skip(1);
    for _ in 1..ARRAY_BYTES.len() {
        let kernel = kernels.next().context("llc left out a kernel")?;
        let blocks = number_after(kernel, "").context("no COMPUTE_TMPRING_SIZE")? >> WAVESIZE_SHIFT;
        let bytes = number_after(kernel, "; ScratchSize: ").context("no scratch size")?;
        report.compare(our_blocks(bytes, target)?, blocks, || {
            format!("{bytes} bytes of scratch on {target}")
        });
        row += &format!("\t{bytes}:{blocks}");
    }
    Ok((report, row + "\n"))
}

fn kernel(bytes: u32) -> String {
    format!(
        "define amdgpu_kernel void @k{bytes}() {{
  %a = alloca [{bytes} x i8], addrspace(5)
  call void asm sideeffect \"\", \"v\"(ptr addrspace(5) %a)
  ret void
}}
"
    )
}

fn our_blocks(bytes: u32, target: Target) -> Result<u32> {
    let mut descriptor = KernelDescriptor::from_bytes([0; 64]);
    if target.wave_size() == WaveSize::Wave32 {
        descriptor = descriptor.with(DescriptorField::Wave32, 1, target)?;
    }
    let dispatch = Dispatch::new(target, [1; 3], [1; 3])?.with_dynamic_stack_bytes(bytes);
    Ok(DispatchMemory::new(&descriptor, &dispatch)?.encoded_scratch_blocks())
}
