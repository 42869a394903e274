//! A matrix product whose workgroups share tiles in LDS. One source builds for gfx9 and later.
//!
//! `cargo run --example matmul -- [TARGET [OUTPUT]]`

use std::error::Error;

use amdgpu_asm::builder::{
    BuiltKernel, Input, KernelBuilder, KernelLayout, KernelOptions, Needs, Target, emit,
};

/// A workgroup has a work-item for each element of a tile with so many rows and columns.
pub(crate) const TILE: u32 = 16;
const ROW_BYTES: u32 = 4 * TILE;
const TILE_BYTES: u32 = TILE * ROW_BYTES;

/// `matmul(c, a, b, n)`: `c = a × b` for square matrices of floats in rows. `n` is a multiple of [`TILE`].
pub(crate) fn matmul(target: Target) -> Result<BuiltKernel, Box<dyn Error>> {
    let signature = "ptr addrspace(1), ptr addrspace(1), ptr addrspace(1), i32".parse()?;
    let options = KernelOptions::new().with_needs(Needs::WORKGROUP_ID_Y | Needs::WORKITEM_ID_Y);
    let layout = KernelLayout::new(target, &signature, options.with_scratch(false))?;
    let mut k = KernelBuilder::new("matmul", layout)
        .with_required_workgroup_size([TILE, TILE, 1])
        .with_lds_bytes(2 * TILE_BYTES)
        .with_legal_operands();

    let kernarg = k.input(Input::KernargSegmentPtr)?;
    let (tile_x, tile_y) = (
        k.virtual_input(Input::WorkgroupIdX)?,
        k.virtual_input(Input::WorkgroupIdY)?,
    );
    let (x, y) = (
        k.virtual_input(Input::WorkitemIdX)?,
        k.virtual_input(Input::WorkitemIdY)?,
    );
    let (pointers, b) = (k.virtual_sgprs(4)?, k.virtual_sgprs(2)?);
    let (c, a) = (pointers.slice(0..2), pointers.slice(2..4));
    let [n, left, step] = [(); 3].map(|()| k.virtual_sgprs(1));
    let (n, left, step) = (n?, left?, step?);
    let mut vgpr = || k.virtual_vgprs(1);
    // Offsets in bytes: in each matrix, and of this work-item's element, row and column of a tile.
    let (in_a, in_b, in_c, own, row, column) =
        (vgpr()?, vgpr()?, vgpr()?, vgpr()?, vgpr()?, vgpr()?);
    let (from_a, from_b, sum) = (vgpr()?, vgpr()?, vgpr()?);
    let next_tile = k.label();

    emit!(k,
        s_load_b128 pointers, kernarg, 0;
        s_load_b64 b, kernarg, 16;
        s_load_b32 n, kernarg, 24;
        v_lshl_add_u32 in_a, tile_y, TILE.ilog2(), y;
        v_mul_lo_u32 in_a, in_a, n;
        v_lshl_add_u32 in_c, tile_x, TILE.ilog2(), x;
        v_mul_lo_u32 in_b, y, n;
        v_add_lshl_u32 in_b, in_b, in_c, 2;
        v_add_lshl_u32 in_c, in_a, in_c, 2;
        v_add_lshl_u32 in_a, in_a, x, 2;
        v_lshlrev_b32 row, ROW_BYTES.ilog2(), y;
        v_lshlrev_b32 column, 2, x;
        v_add_nc_u32 own, row, column;
        v_mov_b32 sum, 0;
        s_mul_i32 step, n, ROW_BYTES;
        s_mov_b32 left, n;
    @next_tile:
        global_load_b32 from_a, in_a, a;
        global_load_b32 from_b, in_b, b;
        ds_store_b32 own, from_a;
        ds_store_b32 own, from_b => Offset(TILE_BYTES);
        s_barrier;
    )?;
    // Each turn takes new registers, and the allocator gives the old ones out again.
    for first in (0..TILE).step_by(4) {
        let (of_a, of_b) = (k.virtual_vgprs(4)?, k.virtual_vgprs(4)?);
        emit!(k, ds_load_b128 of_a, row => Offset(4 * first);)?;
        for i in 0..4 {
            emit!(k, ds_load_b32 of_b.at(i), column => Offset(TILE_BYTES + (first + i) * ROW_BYTES);)?;
        }
        for i in 0..4 {
            emit!(k, v_fma_f32 sum, of_a.at(i), of_b.at(i), sum;)?;
        }
    }
    emit!(k,
        s_barrier;
        v_add_nc_u32 in_a, in_a, ROW_BYTES;
        v_add_nc_u32 in_b, in_b, step;
        s_sub_u32 left, left, TILE;
        s_cmp_lg_u32 left, 0;
        s_cbranch_scc1 next_tile;
        global_store_b32 in_c, sum, c;
        s_endpgm;
    )?;
    Ok(k.finish()?)
}

fn main() -> Result<(), String> {
    run().map_err(|error| error.to_string())
}

fn run() -> Result<(), Box<dyn Error>> {
    let mut args = std::env::args().skip(1);
    let target = args.next().as_deref().unwrap_or("gfx942").parse()?;
    let kernel = matmul(target)?;
    if let Some(path) = args.next() {
        std::fs::write(path, kernel.code_object()?)?;
    }
    for step in kernel.program()?.steps() {
        println!("{:#06x}  {}", step.address(), step.inst());
    }
    println!(
        "{target}: {}",
        kernel.report().ok_or("nothing was allocated")?
    );
    Ok(())
}
