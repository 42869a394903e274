//! A small emulator. It runs a compiled `saxpy` to its end and checks the numbers, and then does
//! the same for the kernels that the `jit` and `matmul` examples build.
//!
//! The crates give it the segments to load, the kernarg buffer, each wave's first registers, and
//! each instruction with its operands. Its own part is what a few dozen opcodes compute.
//!
//! `cargo run --example emulator [CODE_OBJECT...]`, where each object has a kernel
//! `saxpy(float *y, const float *x, float a, unsigned n)`.

#[allow(dead_code, reason = "its `main` is not called")]
#[path = "../jit.rs"]
mod jit;
mod machine;
#[allow(dead_code, reason = "its `main` is not called")]
#[path = "../matmul.rs"]
mod matmul;

use amdgpu_object::{CodeObject, Target};

use machine::{Memory, Result, run};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/fixtures");
const PROCESSORS: [&str; 3] = ["gfx942", "gfx1100", "gfx1200"];
/// It is no multiple of a wave, so some lanes must stay off.
const N: u32 = 1500;
const A: f32 = 2.5;

fn main() -> Result<()> {
    let mut paths: Vec<String> = std::env::args().skip(1).collect();
    if paths.is_empty() {
        paths.extend(PROCESSORS.map(|processor| format!("{FIXTURES}/demo-{processor}.co")));
    }
    for path in paths {
        let result = run_compiled(&path).map_err(|error| format!("{path}: {error}"))?;
        println!("compiled for {result}");
    }
    for processor in PROCESSORS {
        println!("built for {}", run_built(processor.parse()?)?);
        println!("matmul for {}", run_matmul(processor.parse()?)?);
    }
    Ok(())
}

/// The compiled kernel needs a work-item for each element.
fn run_compiled(path: &str) -> Result<String> {
    check_saxpy(&std::fs::read(path)?, N.div_ceil(jit::WORKGROUP_SIZE))
}

/// The built kernel loops over a smaller grid.
fn run_built(target: Target) -> Result<String> {
    check_saxpy(&jit::saxpy(target)?.code_object()?, jit::WORKGROUPS)
}

fn check_saxpy(file: &[u8], workgroups: u32) -> Result<String> {
    let (x, y) = (|i| i as f32, |i| 1000.0 - 0.5 * i as f32);
    let mut memory = Memory::default();
    // The buffers end at element `N`, so a lane that should be off causes a fault.
    let x_address = memory.allocate((0..N).map(x).flat_map(f32::to_le_bytes).collect());
    let y_address = memory.allocate((0..N).map(y).flat_map(f32::to_le_bytes).collect());
    let args = [y_address.into(), x_address.into(), A.into(), N.into()];

    let (object, grid) = (
        CodeObject::parse(file)?,
        [[workgroups, 1, 1], [jit::WORKGROUP_SIZE, 1, 1]],
    );
    let steps = run(&object, "saxpy", grid, &args, &mut memory)?;
    for i in 0..N {
        let found = f32::from_bits(memory.load(y_address + 4 * u64::from(i))?);
        if found != A * x(i) + y(i) {
            return Err(format!("y[{i}] is {found}, not {}", A * x(i) + y(i)).into());
        }
    }
    Ok(format!(
        "{}: {N} right results from {steps} instructions",
        object.target_id()
    ))
}

/// Multiplies two matrices of 2 by 2 tiles. Their small integers make every sum exact.
fn run_matmul(target: Target) -> Result<String> {
    let (tile, n) = (matmul::TILE, 2 * matmul::TILE);
    let (a, b) = (|i: u32| (i % 13) as f32, |i: u32| (i % 7) as f32 - 3.0);
    let mut memory = Memory::default();
    let [c_address, a_address, b_address] = [|_| f32::NAN, a, b].map(|element: fn(u32) -> f32| {
        memory.allocate((0..n * n).map(element).flat_map(f32::to_le_bytes).collect())
    });
    let args = [
        c_address.into(),
        a_address.into(),
        b_address.into(),
        n.into(),
    ];
    let (file, grid) = (
        matmul::matmul(target)?.code_object()?,
        [[2, 2, 1], [tile, tile, 1]],
    );
    let steps = run(
        &CodeObject::parse(&file)?,
        "matmul",
        grid,
        &args,
        &mut memory,
    )?;
    for (i, row, column) in (0..n * n).map(|i| (i, i / n, i % n)) {
        let wanted: f32 = (0..n).map(|k| a(row * n + k) * b(k * n + column)).sum();
        let found = f32::from_bits(memory.load(c_address + 4 * u64::from(i))?);
        if found != wanted {
            return Err(format!("c[{row}][{column}] is {found}, not {wanted}").into());
        }
    }
    Ok(format!(
        "{target}: {} right results from {steps} instructions",
        n * n
    ))
}

#[test]
fn the_compiled_kernels_compute_saxpy() -> Result<()> {
    for processor in PROCESSORS {
        run_compiled(&format!("{FIXTURES}/demo-{processor}.co"))?;
    }
    Ok(())
}

#[test]
fn the_built_kernels_are_right_in_each_generation_and_wave_size() -> Result<()> {
    let processors = [
        "gfx900", "gfx90a", "gfx950", "gfx1010", "gfx1030", "gfx1100", "gfx1200", "gfx1250",
    ];
    let mut targets = Target::all().filter(|it| processors.contains(&it.processor().name()));
    targets.try_for_each(|it| run_built(it).and_then(|_| run_matmul(it)).map(drop))
}
