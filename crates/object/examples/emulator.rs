//! An emulator's work before the first instruction: from a code object to a wave's initial state.
//!
//! `cargo run --example emulator [CODE_OBJECT [KERNEL]]`

use std::error::Error;

use amdgpu_abi::{Dispatch, Launch, RuntimeValues};
use amdgpu_object::CodeObject;

const DEMO: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../../tests/fixtures/demo-gfx1200.co"
);

fn main() -> Result<(), Box<dyn Error>> {
    let mut args = std::env::args().skip(1);
    let file = std::fs::read(args.next().as_deref().unwrap_or(DEMO))?;
    let kernel = CodeObject::parse(&file)?.kernel(args.next().as_deref().unwrap_or("transpose"))?;
    let descriptor = kernel.descriptor().ok_or("the kernel has no descriptor")?;

    // Where the emulated runtime keeps things. The descriptor picks those that reach registers.
    let kernarg = vec![0; kernel.kernarg_bytes().unwrap_or(0) as usize];
    let runtime = RuntimeValues::new()
        .with_kernarg(0x7f00_1000, &kernarg)
        .with_dispatch_ptr(0x7f00_2000)
        .with_queue_ptr(0x7f00_3000)
        .with_dispatch_id(0)
        .with_flat_scratch_init(0x7f10_0000)
        .with_private_segment_buffer([0x7f10_0000, 0, u32::MAX, 0]);

    // A grid of 100 by 30, in workgroups of 8 by 8. Those at its edges are partial.
    let dispatch = Dispatch::new(kernel.target(), [100, 30, 1], [8, 8, 1])?;
    let launch = Launch::new(descriptor, &dispatch, &runtime)?;
    let workgroup = [12, 3, 0];
    let wave = launch.wave(workgroup, 0, 0)?;

    println!("{}: wave 0 of workgroup {workgroup:?}", kernel.target());
    let entry = kernel.entry_address().ok_or("link the object first")?;
    println!("pc = load address + {entry:#x}");
    println!("exec = {:#x}", wave.exec());
    for (reg, value) in wave.scalars() {
        println!("{reg} = {value:#x}");
    }
    for lane in [0, wave.active_lanes() - 1] {
        for (reg, value) in wave.vectors(lane) {
            println!("{reg} = {value:#x} in lane {lane}");
        }
    }
    println!();
    for (input, location) in launch.entry().inputs().iter() {
        println!("{input} is in {location}");
    }
    Ok(())
}
