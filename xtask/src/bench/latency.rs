//! How long one answer takes: a run of `gfxq`, and a kernel's layout.

use std::hint::black_box;
use std::process::Command;

use amdgpu_abi::{KernelLayout, KernelOptions, Processor, Signature};
use anyhow::Result;

use super::timing::{medians, run_silently};
use crate::files;

const SIGNATURE: &str = "ptr addrspace(1), ptr addrspace(1), i32, <4 x float>, {i8, double}, i64";
const LAYOUTS: u32 = 100_000;

pub fn run() -> Result<()> {
    let gfxq = super::gfxq()?;
    let line = files::scratch("bench")?.join("line.s");
    files::write(&line, "v_fma_f32 v0, s4, 4.0, v1\n")?;
    let queries: [&[&str]; 6] = [
        &["target", "gfx90a"],
        &["reg", "-t", "gfx90a", "v[4:7]"],
        &["imm", "-t", "gfx90a", "--type", "f16", "0.5"],
        &["occupancy", "-t", "gfx90a", "--vgprs", "100"],
        &["kernel", "-t", "gfx90a", SIGNATURE],
        &["check", "-t", "gfx90a", &line.to_string_lossy()],
    ];
    for args in queries {
        let [seconds] = medians(101, [&mut || run_silently(Command::new(&gfxq).args(args))])?;
        println!("gfxq {:<10} {:.2} ms", args[0], seconds * 1e3);
    }

    let (target, signature): (_, Signature) = (Processor::Gfx942.target(), SIGNATURE.parse()?);
    let [seconds] = medians(
        11,
        [&mut || {
            for _ in 0..LAYOUTS {
                black_box(KernelLayout::new(
                    black_box(target),
                    &signature,
                    KernelOptions::new(),
                )?);
            }
            Ok(())
        }],
    )?;
    println!(
        "layout of six arguments and all hidden ones: {:.0} ns",
        seconds * 1e9 / f64::from(LAYOUTS)
    );
    Ok(())
}
