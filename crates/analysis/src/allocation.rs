//! The registers that the code names, against those that the descriptor asks for.
//!
//! A register past the allocation reads as zero or as another one, and a write to it is lost.

use alloc::vec::Vec;

use amdgpu_abi::{DescriptorField, KernelDescriptor};
use amdgpu_regs::budget::{Budget, ExtraSgprs};
use amdgpu_regs::{Bank, Reg, Special};
use amdgpu_targets::{Features, Processor, Setting, Target, WaveSize};

use crate::explanation::{Example, Explanation};
use crate::finding::{Finding, Problem};
use crate::program::Program;
use crate::step::Touch;

pub(crate) const REGISTER_UNALLOCATED: Explanation = Explanation {
    summary: "the code names a register past those that the descriptor asks for",
    details: "Raise `.amdhsa_next_free_vgpr` or `.amdhsa_next_free_sgpr`, or use a lower register. The \
        registers of the functions that the kernel calls count too.",
    evidence: "The manuals, \"Out-of-range behavior\": a source past the allocation reads as another \
        register or as zero, and a result is not written.",
    example: Example::new(Processor::Gfx942, "{}; s_endpgm")
        .with_twins("v_mov_b32 v64, 0", "v_mov_b32 v63, 0"),
};

pub(crate) const REGISTER_ALIASED: Explanation = Explanation {
    summary: "a VGPR lies past `accum_offset` but inside the allocation, where the AGPRs are",
    details: "From gfx90a on, VGPRs and AGPRs share one file, and `a0` is the register at `accum_offset`. \
        A VGPR from there on is an AGPR under another name, which does harm only if that is used too.",
    evidence: "CDNA2 to CDNA4, \"VGPR allocation and alignment\", and the descriptor's ACCUM_OFFSET.",
    example: Example::new(Processor::Gfx942, "v_accvgpr_write_b32 a0, 1; {}; s_endpgm")
        .with_directives(&["accum_offset 32"])
        .with_twins("v_mov_b32 v32, 0", "v_mov_b32 v31, 0"),
};

/// The unit of [`DescriptorField::SharedVgprBlocks`].
const SHARED_VGPR_GRANULE: u32 = 8;

/// More than there are.
const BANKS: usize = 8;

/// One past the highest register that the code names, in each bank that is allocated.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Named {
    ends: [u32; BANKS],
    pub extra_sgprs: ExtraSgprs,
}

impl Named {
    pub fn of(touches: &[Touch], target: Target) -> Self {
        let mut named = Self::default();
        let mut names_vcc = false;
        // Without a branch on the bank, which could not be predicted. The ends soon stop growing.
        for reg in touches.iter().map(|touch| touch.reg) {
            if end(reg) > named.ends[reg.bank() as usize % BANKS] {
                named.grow(reg);
            }
            names_vcc |= reg.overlaps(Special::Vcc.reg());
        }
        named.extra_sgprs.set(ExtraSgprs::VCC, names_vcc);
        if target.id().xnack() == Setting::On {
            named.extra_sgprs |= ExtraSgprs::XNACK_MASK;
        }
        named
    }

    #[cold]
    fn grow(&mut self, reg: Reg) {
        self.ends[reg.bank() as usize % BANKS] = end(reg);
    }

    pub fn count(&self, bank: Bank) -> u32 {
        match bank {
            Bank::Sgpr | Bank::Vgpr | Bank::Agpr => self.ends[bank as usize],
            _ => 0,
        }
    }
}

/// One past the number of the last register in `reg`.
#[inline]
fn end(reg: Reg) -> u32 {
    reg.index().map_or(0, |index| index + reg.dwords())
}

/// How many registers of `bank` the code may name, unless the wave can ask for more as it runs.
pub(crate) fn room(
    bank: Bank,
    descriptor: &KernelDescriptor,
    named: &Named,
    target: Target,
) -> Option<u32> {
    let field = |field| descriptor.get(field, target).unwrap_or(0);
    let vectors = descriptor.vgprs(target);
    match bank {
        Bank::Sgpr => Some(sgpr_room(descriptor, named, target)),
        Bank::Vgpr if field(DescriptorField::DynamicVgprs) != 0 => None,
        Bank::Vgpr if target.wave_size() == WaveSize::Wave64 => {
            Some(vectors + field(DescriptorField::SharedVgprBlocks) * SHARED_VGPR_GRANULE)
        }
        Bank::Vgpr => Some(vectors),
        Bank::Agpr if target.has(Features::MAI_INSTS) => {
            Some(vectors.saturating_sub(descriptor.accum_offset(target).unwrap_or(0)))
        }
        _ => Some(0),
    }
}

/// Where SGPRs are allocated, `vcc` and its like take the last of them.
fn sgpr_room(descriptor: &KernelDescriptor, named: &Named, target: Target) -> u32 {
    let budget = Budget::new(target);
    let allocated = descriptor
        .sgprs(target)
        .and_then(|asked| budget.allocated_sgprs(asked).ok());
    let numbered = allocated.map(|all| all.saturating_sub(budget.extra_sgprs(named.extra_sgprs)));
    numbered.unwrap_or(u32::MAX).min(budget.addressable_sgprs())
}

/// Reports the first instruction that passes each limit.
pub(crate) fn check(program: &Program, findings: &mut Vec<Finding>) {
    let Some(descriptor) = &program.descriptor else {
        return;
    };
    let (named, target) = (program.named, program.target);
    let first_past = |bank, limit| {
        let mut steps = (0..program.steps.len()).take_while(|_| named.count(bank) > limit);
        steps.find_map(|step| {
            let mut regs = program.touches(step).iter().map(|touch| touch.reg);
            let reg = regs.find(|&reg| reg.bank() == bank && end(reg) > limit)?;
            Some((&program.steps[step], reg))
        })
    };
    for bank in [Bank::Sgpr, Bank::Vgpr, Bank::Agpr] {
        let (Some(room), needed) = (room(bank, descriptor, &named, target), named.count(bank))
        else {
            continue;
        };
        if let Some((step, reg)) = first_past(bank, room) {
            findings.push(Finding::new(
                step,
                Problem::Unallocated {
                    reg,
                    bank,
                    room,
                    needed,
                },
            ));
        } else if let (Bank::Vgpr, Some(accum_offset)) = (bank, descriptor.accum_offset(target))
            && let Some((step, reg)) = first_past(bank, accum_offset)
        {
            findings.push(Finding::new(step, Problem::Aliased { reg, accum_offset }));
        }
    }
}
