//! The rules about the memory that a dispatch gives a kernel: LDS, scratch and its arguments.

use alloc::borrow::Cow;
use alloc::vec::Vec;

use amdgpu_abi::{EntryLayout, Input, KernelDescriptor};
use amdgpu_codec::Inst;
use amdgpu_operands::{InstructionEncoding, OperandRole, Operation, Properties};
use amdgpu_regs::{Bank, Reg, Special};
use amdgpu_targets::{Features, Generation, Processor};

use crate::explanation::{Example, Explanation};
use crate::finding::{Finding, Problem};
use crate::operands::hardware_field;
use crate::program::{Exit, Program};
use crate::solver::{self, Analysis, Edge, EdgeKind};
use crate::waits::is_lds_access;

pub(crate) const LDS_UNALLOCATED: Explanation = Explanation {
    summary: "LDS is accessed in a kernel that has none",
    details: "Raise `.amdhsa_group_segment_fixed_size`. If the launch is to give the LDS, say so in the metadata, \
        with an argument of the kind `hidden_dynamic_lds_size` or `dynamic_shared_pointer`. A compiler may leave \
        those out, so its kernels are judged only where it is known not to.",
    evidence: "The manuals, \"Out-of-range behavior\": a read past a workgroup's LDS gives zero, and a write is dropped.",
    example: Example::new(Processor::Gfx942, "v_lshlrev_b32 v1, 2, v0; {}; s_endpgm")
        .with_directives(&["group_segment_fixed_size 0"])
        .with_twins(
            "ds_write_b32 v1, v0; ds_read_b32 v2, v1 offset:4",
            "ds_bpermute_b32 v2, v1, v0 offset:4",
        ),
};

pub(crate) const SCRATCH_UNALLOCATED: Explanation = Explanation {
    summary: "scratch memory is accessed in a kernel that has none",
    details: "Raise `.amdhsa_private_segment_fixed_size`, or set `.amdhsa_uses_dynamic_stack`.",
    evidence: "LLVM's AMDGPU user guide, \"Kernel descriptor\": a dispatch has only the scratch memory that these ask for.",
    example: Example::new(Processor::Gfx942, "s_mov_b32 s4, 0; {}; s_endpgm")
        .with_twins(
            "scratch_store_dword off, v0, s4",
            "v_accvgpr_write_b32 a0, v0",
        )
        .with_directives(&["private_segment_fixed_size 0", "accum_offset 32"]),
};

pub(crate) const FLAT_SCRATCH_UNSET: Explanation = Explanation {
    summary: "a `scratch_*` instruction runs before `flat_scratch` is set",
    details: "Where the hardware does not set it, as on gfx900, gfx90a and gfx10, the kernel must add the wave's \
        offset to the `flat_scratch_init` that it is given. gfx10 writes the sum with `s_setreg_b32`.",
    evidence: "LLVM's AMDGPU user guide, \"Kernel prolog: flat scratch\".",
    example: Example::new(
        Processor::Gfx90a,
        "{}; s_mov_b32 s8, 0; scratch_store_dword off, v0, s8; s_endpgm",
    )
    .with_directives(&[
        "private_segment_fixed_size 4",
        "user_sgpr_flat_scratch_init 1",
        "system_sgpr_private_segment_wavefront_offset 1",
    ])
    .with_twins(
        "",
        "s_add_u32 flat_scratch_lo, s2, s5; s_addc_u32 flat_scratch_hi, s3, 0",
    ),
};

pub(crate) const KERNARG_OVERRUN: Explanation = Explanation {
    summary: "a load at a constant offset lies wholly past the kernel's arguments",
    details: "The size is the greater of the descriptor's and the metadata's. A load that only ends past it is \
        left alone, since compilers widen the last one.",
    evidence: "LLVM's AMDGPU user guide, \"Kernel dispatch\": a runtime allocates and fills only that many bytes.",
    example: Example::new(Processor::Gfx942, "{}; s_endpgm")
        .with_directives(&["kernarg_size 16"])
        .with_twins("s_load_dword s4, s[0:1], 16", "s_load_dword s4, s[0:1], 12"),
};

/// The hardware registers that hold the halves of `flat_scratch` on gfx10.
const FLAT_SCRATCH_IDS: [u32; 2] = [20, 21];

/// What is known of a kernel's memory besides its descriptor.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Segments {
    lacks_dynamic_lds: bool,
    has_dynamic_stack: bool,
    kernarg_bytes: Option<u32>,
}

impl Program {
    /// The same kernel, of which it is known whether a launch may add LDS. A descriptor does not
    /// say, so without this an access to LDS is never a fault.
    #[must_use]
    pub fn with_dynamic_lds(mut self, has_dynamic_lds: bool) -> Self {
        self.segments.lacks_dynamic_lds = !has_dynamic_lds;
        self
    }

    /// The same kernel, with a stack that may grow even if the descriptor does not say so, as it
    /// cannot before code object version 5.
    #[must_use]
    pub fn with_dynamic_stack(mut self, has_dynamic_stack: bool) -> Self {
        self.segments.has_dynamic_stack = has_dynamic_stack;
        self
    }

    /// The same kernel, with the size of its arguments. In a descriptor, 0 means that it is not stated.
    #[must_use]
    pub fn with_kernarg_bytes(mut self, bytes: u32) -> Self {
        self.segments.kernarg_bytes = Some(bytes);
        self
    }

    pub(crate) fn may_have_lds(&self) -> bool {
        !self.segments.lacks_dynamic_lds || self.descriptor.is_none_or(|it| it.lds_bytes() > 0)
    }
}

/// Reports the first instruction that breaks each rule.
pub(crate) fn check(program: &Program, findings: &mut Vec<Finding>) {
    let Some(descriptor) = &program.descriptor else {
        return;
    };
    let has_lds = program.may_have_lds();
    let has_scratch = descriptor.scratch_bytes() > 0
        || descriptor.uses_dynamic_stack()
        || program.segments.has_dynamic_stack;
    let sets_flat_scratch = !program.target.has(Features::ARCHITECTED_FLAT_SCRATCH);
    let stated = Some(descriptor.kernarg_bytes()).filter(|&bytes| bytes > 0);
    let kernarg_bytes = stated.max(program.segments.kernarg_bytes);

    let (mut lds, mut scratch) = (None, None);
    let (mut buffers, mut far_loads) = (Vec::new(), Vec::new());
    for (index, step) in program.steps.iter().enumerate() {
        match step.encoding {
            encoding if encoding.is_alu() => continue,
            InstructionEncoding::Scratch => scratch = scratch.or(Some(index)),
            InstructionEncoding::Buffer if !has_scratch && sets_flat_scratch => buffers.push(index),
            InstructionEncoding::Smem if is_past(&step.inst, kernarg_bytes) => {
                far_loads.push(index)
            }
            _ => {}
        }
        if !has_lds && lds.is_none() && is_lds_access(&step.inst) {
            lds = Some(index);
        }
    }
    let mut report = |step: Option<usize>, problem| {
        findings.extend(step.map(|step| Finding::new(&program.steps[step], problem)));
    };
    report(lds, Problem::NoLds);
    if !has_scratch {
        let through_buffer =
            first_through(program, descriptor, Input::PrivateSegmentBuffer, &buffers);
        report(
            scratch.into_iter().chain(through_buffer).min(),
            Problem::NoScratch,
        );
    }
    if scratch.is_some() && sets_flat_scratch {
        report(
            first_without_flat_scratch(program),
            Problem::FlatScratchUnset,
        );
    }
    if let Some(bytes) = kernarg_bytes {
        let load = first_through(program, descriptor, Input::KernargSegmentPtr, &far_loads);
        report(load, Problem::PastKernarg { bytes });
    }
}

/// Whether `inst` is a scalar load from a pointer, at a constant offset of at least `size_bytes`.
fn is_past(inst: &Inst, size_bytes: Option<u32>) -> bool {
    let unit = if inst.target().generation() < Generation::Gfx8 {
        4
    } else {
        1
    };
    let offset = || Some(inst.operand_for(OperandRole::Offset)?.integer()? * unit);
    let gives_result = inst.slot(0).is_some_and(|slot| slot.is_output());
    gives_result
        && inst.opcode().properties().contains(Properties::LOADS)
        && size_bytes.is_some_and(|size| offset().is_some_and(|it| it >= size.into()))
}

/// The first of `accesses` whose pointer or resource is `input` on every path.
fn first_through(
    program: &Program,
    descriptor: &KernelDescriptor,
    input: Input,
    accesses: &[usize],
) -> Option<usize> {
    accesses.first()?;
    let layout = EntryLayout::from_descriptor(descriptor, program.target).ok()?;
    let given = layout.inputs().get(input)?.as_reg()?;
    // Code adds the wave's offset to the first half of a resource.
    let last_pair = |reg: Reg| reg.subreg(reg.dwords().checked_sub(2)?, 2);
    let is_through = |step: usize, holders: u128| {
        if holders == 0 || accesses.binary_search(&step).is_err() {
            return false;
        }
        let inst = &program.steps[step].inst;
        let mut reads = program.reads(step).iter();
        let base =
            reads.find(|it| matches!(it.role(inst), Some(OperandRole::Sbase | OperandRole::Srsrc)));
        let pair = base
            .filter(|it| it.reg.dwords() == given.dwords())
            .and_then(|it| last_pair(it.reg));
        pair.is_some_and(|pair| holds(holders, pair))
    };
    let change = |step: usize, holders: u128| {
        if holders == 0 {
            return 0;
        }
        let is_copy = program.steps[step].inst.opcode().operation() == Some(Operation::ScalarMove)
            && program.reads(step).iter().any(|it| holds(holders, it.reg));
        program
            .writes(step)
            .iter()
            .fold(holders, |holders, write| match sgprs(write.reg) {
                1.. if write.is_indexed => 0,
                written if is_copy => holders | written,
                written => holders & !written,
            })
    };
    first_where(program, sgprs(last_pair(given)?), false, change, is_through)
}

fn holds(holders: u128, pair: Reg) -> bool {
    pair.dwords() == 2 && (holders & sgprs(pair)).count_ones() == 2
}

/// A bit for each SGPR in `reg`.
fn sgprs(reg: Reg) -> u128 {
    let first = reg.index().filter(|_| reg.bank() == Bank::Sgpr);
    first.map_or(0, |first| ((1 << reg.dwords()) - 1) << first)
}

/// The first `scratch_*` instruction that some path reaches without having set both halves.
fn first_without_flat_scratch(program: &Program) -> Option<usize> {
    let change = |step: usize, set: u128| {
        let inst = &program.steps[step].inst;
        let field =
            (inst.opcode().operation() == Some(Operation::SetReg)).then(|| hardware_field(inst));
        (0..2).fold(set, |set, half| {
            let reg = Special::FlatScratch.reg().subreg(half, 1);
            let is_set = field.is_some_and(|it| it.id() == FLAT_SCRATCH_IDS[half as usize])
                || program
                    .writes(step)
                    .iter()
                    .any(|it| reg.is_some_and(|reg| it.reg.overlaps(reg)));
            set | u128::from(is_set) << half
        })
    };
    let is_early = |step: usize, set| {
        set != 0b11 && program.steps[step].inst.opcode().encoding() == InstructionEncoding::Scratch
    };
    first_where(program, 0, true, change, is_early)
}

/// The first step that `is_found`, given the bits that hold before it on every path. `change`
/// carries them over a step, and unless they `survive_calls`, none holds in a function or after it.
fn first_where(
    program: &Program,
    entry: u128,
    survive_calls: bool,
    change: impl Fn(usize, u128) -> u128,
    is_found: impl Fn(usize, u128) -> bool,
) -> Option<usize> {
    let analysis = Certain {
        program,
        survive_calls,
        change,
    };
    let mut starts = solver::forward(program, &analysis, entry)
        .into_iter()
        .zip(&program.blocks);
    starts.find_map(|(start, block)| {
        let mut bits = start?;
        block.steps.clone().find(|&step| {
            let before = bits;
            bits = (analysis.change)(step, before);
            is_found(step, before)
        })
    })
}

struct Certain<'p, F> {
    program: &'p Program,
    survive_calls: bool,
    change: F,
}

impl<F: Fn(usize, u128) -> u128> Analysis for Certain<'_, F> {
    type State = u128;

    fn join(&self, bits: &mut u128, other: &u128) -> bool {
        core::mem::replace(bits, *bits & other) != *bits
    }

    fn transfer(&self, block: usize, bits: &mut u128) {
        let steps = self.program.blocks[block].steps.clone();
        *bits = steps.fold(*bits, |bits, step| (self.change)(step, bits));
    }

    fn along<'s>(&self, edge: Edge, bits: &'s u128) -> Option<Cow<'s, u128>> {
        let is_direct =
            edge.kind == EdgeKind::Next && self.program.blocks[edge.from].exit != Exit::Call;
        Some(Cow::Owned(if is_direct || self.survive_calls {
            *bits
        } else {
            0
        }))
    }
}
