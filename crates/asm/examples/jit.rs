//! Builds a `saxpy` with a loop on virtual registers, writes it as a loadable code object and
//! reads that back, without LLVM.
//!
//! `cargo run --example jit -- [TARGET [OUTPUT]]`, for gfx9 or later.

use std::error::Error;

use amdgpu_asm::builder::{
    BuiltKernel, Input, KernelBuilder, KernelLayout, KernelOptions, Needs, Severity, Target, emit,
};
use amdgpu_object::CodeObject;

pub(crate) const WORKGROUP_SIZE: u32 = 256;
pub(crate) const WORKGROUPS: u32 = 2;

/// `saxpy(y, x, a, n)`: `y[i] += a * x[i]` for each `i` below `n`, in steps of the whole grid.
pub(crate) fn saxpy(target: Target) -> Result<BuiltKernel, Box<dyn Error>> {
    let signature = "ptr addrspace(1), ptr addrspace(1), float, i32".parse()?;
    let options = KernelOptions::new().with_needs(Needs::empty());
    let layout = KernelLayout::new(target, &signature, options.with_scratch(false))?;
    let mut k = KernelBuilder::new("saxpy", layout)
        .with_required_workgroup_size([WORKGROUP_SIZE, 1, 1])
        .with_legal_operands();

    let (kernarg, group) = (
        k.input(Input::KernargSegmentPtr)?,
        k.input(Input::WorkgroupIdX)?,
    );
    let item = k.input(Input::WorkitemIdX)?;
    let (pointers, scalars) = (k.virtual_sgprs(4)?, k.virtual_sgprs(2)?);
    let (y, x, a, n) = (
        pointers.slice(0..2),
        pointers.slice(2..4),
        scalars.at(0),
        scalars.at(1),
    );
    let (i, offset) = (k.virtual_vgprs(1)?, k.virtual_vgprs(1)?);
    let (x_i, y_i) = (k.virtual_vgprs(1)?, k.virtual_vgprs(1)?);
    let (vcc, exec, again, done) = (k.vcc(), k.exec(), k.label(), k.label());
    emit!(k,
        s_load_b128 pointers, kernarg, k.layout().args()[0].offset_bytes();
        s_load_b64 scalars, kernarg, k.layout().args()[2].offset_bytes();
        v_lshl_add_u32 i, group, WORKGROUP_SIZE.ilog2(), item;
    @again:
        v_cmp_gt_u32 vcc, n, i;
        s_and_mask exec, exec, vcc; // A lane that has passed the end stays off.
        s_cbranch_execz done;
        v_lshlrev_b32 offset, 2, i;
        global_load_b32 x_i, offset, x;
        global_load_b32 y_i, offset, y;
        v_add_nc_u32 i, WORKGROUPS * WORKGROUP_SIZE, i;
        v_fma_f32 y_i, a, x_i, y_i;
        global_store_b32 offset, y_i, y;
        s_branch again;
    @done:
        s_endpgm;
    )?;
    Ok(k.finish()?)
}

fn main() -> Result<(), String> {
    run().map_err(|error| error.to_string())
}

fn run() -> Result<(), Box<dyn Error>> {
    let mut args = std::env::args().skip(1);
    let built = saxpy(args.next().as_deref().unwrap_or("gfx942").parse()?)?;
    let file = built.code_object()?;
    if let Some(path) = args.next() {
        std::fs::write(path, &file)?;
    }

    let kernel = CodeObject::parse(&file)?.kernel("saxpy")?;
    let program = kernel.program()?;
    for step in program.steps() {
        println!("{:#06x}  {}", step.address(), step.inst());
    }
    if let Some(finding) = kernel.lint().first() {
        return Err(finding.to_string().into());
    }
    if let Some(finding) = program
        .lint()
        .iter()
        .find(|it| it.severity() > Severity::Note)
    {
        return Err(finding.to_string().into());
    }
    let (target, bytes, usage) = (kernel.target(), file.len(), kernel.usage());
    let (vgprs, agprs) = (usage.vgprs(), usage.agprs());
    println!("{target}: {bytes} bytes, {vgprs} VGPRs, {agprs} AGPRs, no faults");
    Ok(())
}
