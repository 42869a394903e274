//! A runtime's work before a launch: from a code object and a grid to the filled kernarg buffer.
//!
//! `cargo run --example runtime [CODE_OBJECT]`, where the object has a kernel
//! `saxpy(float *y, const float *x, float a, unsigned n)`.

use std::error::Error;

use amdgpu_abi::{Dispatch, DispatchMemory, KernargWriter};
use amdgpu_object::CodeObject;

const DEMO: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../../tests/fixtures/demo-gfx942.co"
);

fn main() -> Result<(), Box<dyn Error>> {
    let file = std::fs::read(std::env::args_os().nth(1).unwrap_or(DEMO.into()))?;
    let kernel = CodeObject::parse(&file)?.kernel("saxpy")?;
    let descriptor = kernel.descriptor().ok_or("saxpy has no descriptor")?;
    let size = kernel.kernarg_bytes().ok_or("saxpy has no kernarg size")?;

    let (y, x, a, n) = (0x7f00_1000_u64, 0x7f00_2000_u64, 2.5_f32, 1000_u32);
    let dispatch = Dispatch::new(kernel.target(), [n, 1, 1], [256, 1, 1])?;

    let writer = KernargWriter::new(kernel.args(), size)?;
    let mut kernarg = vec![0; size as usize];
    let values = [y.into(), x.into(), a.into(), n.into()];
    writer.fill(&mut kernarg, &values, &dispatch)?;

    println!("saxpy on {}: {size} bytes of arguments", kernel.target());
    for arg in kernel.args() {
        let bytes = &kernarg[arg.offset_bytes() as usize..arg.end_bytes() as usize];
        let (offset, kind) = (arg.offset_bytes(), arg.kind());
        println!("{offset:>4}  {kind:<24}{bytes:02x?}");
    }
    for arg in writer.missing_services() {
        println!("{} is left 0; `with_service` would supply it", arg.kind());
    }

    // The rest of the dispatch packet.
    let memory = DispatchMemory::new(descriptor, &dispatch)?;
    let address = kernel.descriptor_address().ok_or("link the object first")?;
    println!("kernel_object         load address + {address:#x}");
    println!("group_segment_size    {}", memory.lds_bytes());
    println!("private_segment_size  {}", memory.scratch_bytes_per_lane());
    Ok(())
}
