//! A random kernel's inputs and resources, given to us and, in its own words, to the assembler.

use std::fmt::Write;

use amdgpu_abi::{DescriptorField, EntryLayout, Input, KernelDescriptor, Resources, UserSgprs};
use amdgpu_regs::Bank;
use amdgpu_regs::budget::{Budget, ExtraSgprs};
use amdgpu_targets::{Features, Generation, Target};
use anyhow::Result;
use fastrand::Rng;

pub const COLUMNS: &str = "target, user inputs, preload offset, preload dwords, system inputs, kernarg bytes, \
    VGPRs, AGPRs, SGPRs, vcc, flat_scratch, LDS, scratch, dynamic stack, llvm-mc's bytes";

const USER: [(Input, &str); 7] = [
    (Input::PrivateSegmentBuffer, "private_segment_buffer"),
    (Input::DispatchPtr, "dispatch_ptr"),
    (Input::QueuePtr, "queue_ptr"),
    (Input::KernargSegmentPtr, "kernarg_segment_ptr"),
    (Input::DispatchId, "dispatch_id"),
    (Input::FlatScratchInit, "flat_scratch_init"),
    (Input::PrivateSegmentSize, "private_segment_size"),
];

const SYSTEM: [(Input, &str); 7] = [
    (Input::WorkgroupIdX, "sgpr_workgroup_id_x 1"),
    (Input::WorkgroupIdY, "sgpr_workgroup_id_y 1"),
    (Input::WorkgroupIdZ, "sgpr_workgroup_id_z 1"),
    (Input::WorkgroupInfo, "sgpr_workgroup_info 1"),
    (
        Input::PrivateSegmentWaveByteOffset,
        "sgpr_private_segment_wavefront_offset 1",
    ),
    (Input::WorkitemIdY, "vgpr_workitem_id 1"),
    (Input::WorkitemIdZ, "vgpr_workitem_id 2"),
];

pub struct Case {
    entry: EntryLayout,
    user: Vec<(Input, &'static str)>,
    /// Offset and length, in dwords.
    preload: (u32, u32),
    system: Vec<(Input, &'static str)>,
    kernarg_bytes: u32,
    vgprs: u32,
    agprs: u32,
    sgprs: u32,
    vcc: bool,
    flat_scratch: bool,
    lds_bytes: u32,
    scratch_bytes: u32,
    dynamic_stack: bool,
}

impl Case {
    pub fn random(target: Target, rng: &mut Rng) -> Result<Self> {
        let is_architected = target.has(Features::ARCHITECTED_FLAT_SCRATCH);
        let has_scratch = rng.bool();
        let mut sgprs = UserSgprs::new(target);
        let user: Vec<_> = USER
            .into_iter()
            .filter(|&(input, _)| rng.bool() && sgprs.add(input).is_ok())
            .collect();
        let wanted = (rng.u32(..512), rng.u32(..=sgprs.free()));
        let preload = sgprs.preload(wanted.0, wanted.1).map_or((0, 0), |_| wanted);

        let last_workitem_id =
            rng.choice([Input::WorkitemIdX, Input::WorkitemIdY, Input::WorkitemIdZ]);
        let is_wanted = |&(input, _): &(Input, &str)| match input {
            Input::PrivateSegmentWaveByteOffset => has_scratch && !is_architected,
            Input::WorkitemIdY | Input::WorkitemIdZ => Some(input) == last_workitem_id,
            _ => rng.bool(),
        };
        let system: Vec<_> = SYSTEM.into_iter().filter(is_wanted).collect();
        let entry = sgprs.finish(system.iter().map(|&(input, _)| input))?;

        let budget = Budget::new(target);
        let most_sgprs = budget
            .addressable_sgprs()
            .min(budget.sgprs_per_wave() - budget.extra_sgprs(ExtraSgprs::all()));
        Ok(Self {
            kernarg_bytes: (preload.0 + preload.1) * 4 + rng.u32(..4096),
            vgprs: rng.u32(entry.vgpr_count()..=Bank::Vgpr.register_count(target)),
            agprs: if rng.bool() {
                rng.u32(..=Bank::Agpr.register_count(target))
            } else {
                0
            },
            sgprs: rng.u32(entry.sgpr_count()..=most_sgprs),
            vcc: rng.bool(),
            flat_scratch: !can_give_up_flat_scratch(target) || rng.bool(),
            lds_bytes: rng.u32(..=target.max_lds_bytes()),
            scratch_bytes: if has_scratch { rng.u32(1..1 << 16) } else { 0 },
            dynamic_stack: has_scratch && rng.bool(),
            entry,
            user,
            preload,
            system,
        })
    }

    pub fn build(&self) -> Result<KernelDescriptor> {
        let mut extra = ExtraSgprs::empty();
        extra.set(ExtraSgprs::VCC, self.vcc);
        extra.set(ExtraSgprs::FLAT_SCRATCH, self.flat_scratch);
        let resources = Resources::new()
            .with_vgprs(self.vgprs)
            .with_agprs(self.agprs)
            .with_numbered_sgprs(self.sgprs)
            .with_extra_sgprs(extra)
            .with_lds_bytes(self.lds_bytes)
            .with_scratch_bytes(self.scratch_bytes)
            .with_dynamic_stack(self.dynamic_stack);
        Ok(KernelDescriptor::build(
            &self.entry,
            self.kernarg_bytes,
            &resources,
        )?)
    }

    /// What an author would write, leaving every sum and default to the assembler.
    pub fn directives(&self) -> String {
        let target = self.entry.target();
        let mut lines = vec![
            format!("kernarg_size {}", self.kernarg_bytes),
            // The assembler's default flushes them, and the compiler's does not.
            "float_denorm_mode_32 3".to_owned(),
            format!("group_segment_fixed_size {}", self.lds_bytes),
            format!("private_segment_fixed_size {}", self.scratch_bytes),
            format!("uses_dynamic_stack {}", u8::from(self.dynamic_stack)),
            format!("next_free_sgpr {}", self.sgprs),
            format!("reserve_vcc {}", u8::from(self.vcc)),
        ];
        lines.extend(
            self.user
                .iter()
                .map(|(_, name)| format!("user_sgpr_{name} 1")),
        );
        lines.extend(self.system.iter().map(|(_, name)| format!("system_{name}")));
        if self.entry.inputs().get(Input::WorkgroupIdX).is_none() {
            lines.push("system_sgpr_workgroup_id_x 0".to_owned());
        }
        if self.preload.1 != 0 {
            lines.push(format!(
                "user_sgpr_kernarg_preload_offset {}",
                self.preload.0
            ));
            lines.push(format!(
                "user_sgpr_kernarg_preload_length {}",
                self.preload.1
            ));
        }
        // The assembler does not pad; the kernels area holds the padded count against llc.
        if target.has(Features::USER_SGPR_INIT16_BUG) && target.wave_size().lanes() == 32 {
            lines.push(format!("user_sgpr_count {}", self.entry.user_sgpr_count()));
        }
        if !self.flat_scratch {
            lines.push("reserve_flat_scratch 0".to_owned());
        }
        if self.scratch_bytes != 0 && target.has(Features::ARCHITECTED_FLAT_SCRATCH) {
            lines.push("enable_private_segment 1".to_owned());
        }
        if target.has(Features::GFX90A_INSTS) {
            let offset = self.vgprs.next_multiple_of(4);
            lines.extend([
                format!("accum_offset {offset}"),
                format!("next_free_vgpr {}", offset + self.agprs),
            ]);
        } else {
            lines.push(format!("next_free_vgpr {}", self.vgprs.max(self.agprs)));
        }
        lines
            .iter()
            .map(|line| format!(".amdhsa_{line}\n"))
            .collect()
    }

    pub fn row(&self, llvm_bytes: &str) -> String {
        let names = |inputs: &[(Input, &str)]| {
            inputs
                .iter()
                .map(|(input, _)| input.to_string())
                .collect::<Vec<_>>()
                .join(",")
        };
        let (offset, dwords) = self.preload;
        let mut row = format!(
            "{}\t{}\t{offset}\t{dwords}\t{}",
            self.entry.target(),
            names(&self.user),
            names(&self.system)
        );
        let registers = [
            self.vgprs,
            self.agprs,
            self.sgprs,
            self.vcc.into(),
            self.flat_scratch.into(),
        ];
        let memory = [
            self.lds_bytes,
            self.scratch_bytes,
            self.dynamic_stack.into(),
        ];
        for number in [self.kernarg_bytes].iter().chain(&registers).chain(&memory) {
            let _ = write!(row, "\t{number}");
        }
        format!("{row}\t{llvm_bytes}\n")
    }
}

/// Whether the assembler takes `.amdhsa_reserve_flat_scratch`.
fn can_give_up_flat_scratch(target: Target) -> bool {
    target.generation() >= Generation::Gfx7 && !target.has(Features::ARCHITECTED_FLAT_SCRATCH)
}

/// Gives each field a random value, wherever the descriptor can still be printed with it.
pub fn scramble(descriptor: KernelDescriptor, target: Target, rng: &mut Rng) -> KernelDescriptor {
    DescriptorField::ALL
        .iter()
        .fold(descriptor, |descriptor, &field| {
            let value = rng.u32(..512);
            let changed =
                (0..10).find_map(|shift| descriptor.with(field, value >> shift, target).ok());
            changed
                .filter(|changed| changed.directives("k", target).is_ok())
                .unwrap_or(descriptor)
        })
}
