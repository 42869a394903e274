//! How the time of `Body::allocate` grows with the length of a kernel, with registers to spare and
//! with so few that it spills.

use std::time::Instant;

use amdgpu_asm::Assembler;
use amdgpu_asm::lift::Module;
use amdgpu_body::{Body, Limits, Request};
use amdgpu_object::CodeObject;
use anyhow::{Context, Result};

use super::timing::median;

const PROCESSOR: &str = "gfx942";
const TIGHT_VGPRS: u32 = 20;

/// 25 instructions: loads, a loop with a divergent branch in it, and a store. The accumulators in
/// `v[16:31]` live through all of the kernel.
const STRETCH: &str = r"
.macro stretch
    s_load_dwordx4 s[4:7], s[0:1], 0
    v_lshlrev_b32 v1, 4, v0
    global_load_dwordx4 v[4:7], v1, s[4:5]
    global_load_dwordx4 v[8:11], v1, s[4:5] offset:64
    s_mov_b32 s8, 4
.Lturn\@:
    ds_read_b64 v[2:3], v1
    v_cmp_lt_f32 vcc, v2, v4
    s_and_saveexec_b64 s[10:11], vcc
    s_cbranch_execz .Ljoin\@
    v_mul_f32 v12, v2, v5
    v_add_f32 v13, v3, v6
    v_mov_b32 v14, v13
    v_pk_fma_f32 v[2:3], v[12:13], v[8:9], v[10:11]
    v_add_f32 v7, v7, v14
.Ljoin\@:
    s_or_b64 exec, exec, s[10:11]
    v_pk_fma_f32 v[16:17], v[2:3], v[4:5], v[16:17]
    v_pk_fma_f32 v[18:19], v[2:3], v[6:7], v[18:19]
    s_sub_u32 s8, s8, 1
    s_cmp_lg_u32 s8, 0
    s_cbranch_scc1 .Lturn\@
    v_pk_add_f32 v[20:21], v[24:25], v[16:17]
    v_pk_add_f32 v[22:23], v[26:27], v[18:19]
    v_pk_add_f32 v[24:25], v[28:29], v[30:31]
    v_pk_add_f32 v[28:29], v[20:21], v[22:23]
    global_store_dwordx4 v1, v[20:23], s[6:7]
.endm
";

fn kernel(instructions: usize) -> Result<Body> {
    let source = format!(
        "{STRETCH}.globl k\n.type k,@function\n.p2align 8\nk:\n\
         .irp n, 16, 18, 24, 26, 28, 30\nv_lshl_add_u64 v[\\n:\\n+1], s[0:1], 0, 0\n.endr\n\
         .rept {}\nstretch\n.endr\ns_endpgm\n.size k, .-k\n.rodata\n.p2align 6\n.amdhsa_kernel k\n\
         .amdhsa_user_sgpr_kernarg_segment_ptr 1\n.amdhsa_next_free_vgpr 32\n.amdhsa_next_free_sgpr 12\n\
         .amdhsa_accum_offset 32\n.end_amdhsa_kernel\n",
        instructions / 25
    );
    let assembly = Assembler::new()
        .with_target(PROCESSOR.parse()?)
        .assemble("k.s", source.as_bytes())?;
    let mut module = Module::lift(&CodeObject::parse(assembly.object())?)?;
    let mut body = module
        .kernel_mut("k")
        .context("the kernel was not lifted")?
        .0
        .clone();
    body.make_virtual().remove(0)?;
    Ok(body)
}

pub fn run() -> Result<()> {
    const SIZES: [usize; 4] = [100, 1_000, 10_000, 100_000];
    const ROUNDS: usize = 9;
    let target = PROCESSOR.parse()?;
    let bodies = SIZES.into_iter().map(kernel).collect::<Result<Vec<_>>>()?;
    let tight = Limits::of(target).with_combined_vgprs(TIGHT_VGPRS);
    for limits in [Limits::of(target), tight] {
        let request = Request::new(target).with_limits(limits);
        let (mut samples, mut reports) = (SIZES.map(|_| Vec::new()), Vec::new());
        // The sizes take turns, so that all meet the same machine.
        for _ in 0..ROUNDS {
            reports.clear();
            for (body, samples) in bodies.iter().zip(&mut samples) {
                let (mut body, start) = (body.clone(), Instant::now());
                let report = body.allocate(&request)?;
                samples.push(start.elapsed().as_secs_f64());
                reports.push(report);
            }
        }
        println!(
            "{PROCESSOR} with up to {} VGPRs, medians of {ROUNDS}",
            limits.vgprs
        );
        let mut before = None;
        for ((size, seconds), report) in SIZES.into_iter().zip(samples.map(median)).zip(reports) {
            let growth = before
                .replace(seconds)
                .map_or(String::new(), |it| format!("{:.1}x", seconds / it));
            println!(
                "{size:>7} instructions {:>9.3} ms {growth:>6}  {report}",
                seconds * 1e3
            );
        }
    }
    Ok(())
}
