//! How many registers of each file to aim for.

use alloc::vec;
use alloc::vec::Vec;

use amdgpu_regs::Target;
use amdgpu_regs::budget::Budget;

use crate::Limits;
use crate::program::{File, Program};

/// Where a unified file's AGPRs can start.
pub const ACCUM_GRANULE: u32 = 4;

pub const fn vgprs_beside(agprs: u32, limits: Limits) -> u32 {
    limits.combined_vgprs.saturating_sub(agprs) / ACCUM_GRANULE * ACCUM_GRANULE
}

/// The most SGPRs that allow as many waves as `least` do.
pub fn enough_sgprs(least: u32, target: Target) -> u32 {
    if Budget::new(target).sgprs_per_simd().is_none() {
        return u32::MAX;
    }
    let limits = (1..=target.max_waves_per_simd())
        .rev()
        .filter_map(|waves| Limits::for_waves(target, waves).ok());
    limits
        .map(|it| it.sgprs)
        .find(|&sgprs| sgprs >= least)
        .unwrap_or(least)
}

/// The ways to share out a unified file, the best first. The code's own AGPRs keep their registers
/// while that leaves the VGPRs a fair part, and VGPRs spill to what neither needs.
pub fn shares(program: &Program, limits: Limits, [_, vgprs, agprs]: [u32; 3]) -> Vec<Limits> {
    if !Budget::new(program.target).has_unified_vgpr_file() {
        return vec![limits];
    }
    let least = |file: File| {
        let steps = program.steps.iter().map(|step| {
            let ops = program.ops[step.ops()]
                .iter()
                .filter(|op| program.file_of(op) == file);
            ops.map(|op| u32::from(op.dwords).next_multiple_of(2))
                .sum::<u32>()
        });
        steps
            .max()
            .unwrap_or(0)
            .max(program.variables[file as usize].dwords.into())
    };
    let with_vgprs = |vgprs: u32| {
        let vgprs = vgprs.min(limits.vgprs);
        let rest = limits
            .combined_vgprs
            .saturating_sub(vgprs.max(1).next_multiple_of(ACCUM_GRANULE));
        limits.with_vgprs(vgprs).with_agprs(rest)
    };
    if least(File::Agpr) == 0 {
        return vec![with_vgprs(limits.vgprs)];
    }
    let fair = vgprs.min(limits.combined_vgprs / 4).max(least(File::Vgpr));
    let most = vgprs_beside(least(File::Agpr), limits);
    let best = vgprs_beside(agprs, limits)
        .max(fair.next_multiple_of(ACCUM_GRANULE))
        .min(most);
    let fewest = least(File::Vgpr).next_multiple_of(ACCUM_GRANULE);
    let mut shares = Vec::from([best, most, fewest].map(with_vgprs));
    shares.dedup();
    shares
}
