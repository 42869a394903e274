//! The rule about registers that are read before anything has set them.
//!
//! Compilers do this on purpose where the value does not matter: in the unused half of a pair, in a
//! lane mask whose lanes are all replaced, and in a register that is only saved. Those are left out.

use alloc::borrow::Cow;
use alloc::vec;
use alloc::vec::Vec;
use core::cell::Cell;

use amdgpu_abi::{EntryLayout, Input};
use amdgpu_codec::Inst;
use amdgpu_operands::{InstructionEncoding, ModifierKind, OperandRole, Operation, Properties};
use amdgpu_regs::{Bank, Reg, RegSet, Special};
use amdgpu_targets::{Features, Generation, Processor};

use crate::convention;
use crate::explanation::{Example, Explanation};
use crate::finding::{Finding, Problem};
use crate::program::{Exit, Program};
use crate::solver::{self, Analysis, Edge, EdgeKind};
use crate::step::{Step, Touch};
use crate::written::{self, Written};

pub(crate) const REGISTER_UNSET: Explanation = Explanation {
    summary: "a register is read that is set neither at entry nor on any path to the read",
    details: "Most often the descriptor does not ask for an input that the code expects, or the input is \
        elsewhere on this processor.",
    evidence: "LLVM's AMDGPU user guide, \"Initial kernel execution state\": only the inputs that the \
        descriptor enables are set. Any other register holds what an earlier wave left.",
    example: Example::new(
        Processor::Gfx1201,
        "{}; global_store_b32 v0, v1, s[0:1]; s_endpgm",
    )
    .with_twins("v_mov_b32 v1, s2", "v_mov_b32 v1, ttmp9"),
};

impl Program {
    /// The same kernel, which may copy and spill registers that hold nothing. A compiler does so with
    /// the values that it knows to be undefined, but in hand-written code such a copy is a fault.
    #[must_use]
    pub fn with_undefined_copies(self, has_undefined_copies: bool) -> Self {
        Self {
            has_undefined_copies,
            ..self
        }
    }
}

pub(crate) fn check(program: &Program, findings: &mut Vec<Finding>) {
    let entry = program
        .descriptor
        .and_then(|it| written::at_entry(&it, program.target));
    // A jump that cannot be followed may come back anywhere, with anything set.
    let is_whole = program
        .blocks
        .iter()
        .all(|block| block.exit != Exit::Unknown);
    let Some(entry) = entry.filter(|_| is_whole) else {
        return;
    };
    let search = Search {
        written: Written { program },
        has_finding: vec![Cell::new(false); program.blocks.len()],
    };
    let mut reported = RegSet::new();
    for (block, state) in solver::forward(program, &search, entry)
        .iter_mut()
        .enumerate()
    {
        if let Some(written) = state.as_mut().filter(|_| search.has_finding[block].get()) {
            search.scan(block, written, |step, reg| {
                if !reported.overlaps(reg) {
                    let problem = match moved_workgroup_id(program, reg) {
                        Some(place) => Problem::WorkgroupIdMoved { reg, place },
                        None => Problem::Unset { reg },
                    };
                    findings.push(Finding::new(&program.steps[step], problem));
                }
                reported.insert(reg);
            });
        }
    }
}

/// Follows what is written, and marks the blocks that are worth a second look.
struct Search<'p> {
    written: Written<'p>,
    has_finding: Vec<Cell<bool>>,
}

impl Search<'_> {
    fn scan(&self, block: usize, written: &mut RegSet, mut report: impl FnMut(usize, Reg)) {
        let program = self.written.program;
        self.written.scan(block, written, |step, written| {
            for read in program.reads(step) {
                if !written.contains(read.reg)
                    && written::is_tracked(read.reg)
                    && let Some(reg) = unset_part(program, step, read, written)
                {
                    report(step, reg);
                }
            }
        });
    }
}

impl Analysis for Search<'_> {
    type State = RegSet;

    fn join(&self, written: &mut RegSet, other: &RegSet) -> bool {
        self.written.join(written, other)
    }

    fn transfer(&self, block: usize, written: &mut RegSet) {
        self.has_finding[block].set(false);
        self.scan(block, written, |_, _| self.has_finding[block].set(true));
    }

    /// A function saves registers that its caller may never have set.
    fn along<'s>(&self, edge: Edge, written: &'s RegSet) -> Option<Cow<'s, RegSet>> {
        self.written
            .along(edge, written)
            .filter(|_| edge.kind == EdgeKind::Next)
    }
}

/// Whether the value that `step` finds in `read` can change its result.
pub(crate) fn value_matters(program: &Program, step: usize, read: &Touch) -> bool {
    let inst = &program.steps[step].inst;
    let is_spare_m0 = read.operand.is_none() && read.reg == Special::M0.reg() && !needs_m0(inst);
    let replaces_lanes = inst.opcode().operation() == Some(Operation::ScalarAndNot)
        && program
            .reads(step)
            .iter()
            .any(|it| it.reg.overlaps(Special::Exec.reg()));
    !(read.is_partial || read.is_indexed || replaces_lanes || is_spare_m0)
}

/// Where a processor that keeps it in trap temporaries has the workgroup ID that others put in `reg`.
fn moved_workgroup_id(program: &Program, reg: Reg) -> Option<&'static str> {
    let descriptor = program
        .descriptor
        .filter(|_| program.target.has(Features::ARCHITECTED_SGPRS))?;
    let index = reg
        .index()
        .filter(|_| reg.bank() == Bank::Sgpr && reg.dwords() == 1)?;
    let places = [
        "ttmp9",
        "the low half of ttmp7, and X in ttmp9",
        "the high half of ttmp7, and X in ttmp9",
    ];
    places
        .get(index.checked_sub(descriptor.user_sgpr_count(program.target))? as usize)
        .copied()
}

/// The part of `read` that holds nothing, if its value matters.
fn unset_part(program: &Program, step: usize, read: &Touch, written: &RegSet) -> Option<Reg> {
    let inst = &program.steps[step].inst;
    let opcode = inst.opcode();
    let is_memory = opcode
        .properties()
        .intersects(Properties::LOADS | Properties::STORES);
    if !value_matters(program, step, read)
        || adds_absent_wave_offset(program, step, read.reg)
        || is_undefined_copy(program, step, read)
    {
        return None;
    }
    if !written.overlaps(read.reg) {
        return Some(read.reg);
    }
    // Every dword of a pointer or a resource counts. An image's address may be padded.
    let is_pointer = matches!(
        opcode.encoding(),
        InstructionEncoding::Flat | InstructionEncoding::Global
    ) && read
        .operand
        .and_then(|it| inst.slot(it.into()))
        .is_some_and(|slot| slot.role().is_vector_address());
    let mut dwords = (0..read.reg.dwords()).filter_map(|lane| read.reg.subreg(lane, 1));
    dwords.find(|&dword| (is_pointer || is_memory && dword.is_scalar()) && !written.contains(dword))
}

/// Whether `step` only moves or spills `read`, in code that may do so with an undefined value.
fn is_undefined_copy(program: &Program, step: usize, read: &Touch) -> bool {
    let Step { inst, encoding, .. } = &program.steps[step];
    program.has_undefined_copies
        && convention::copies(program, step)
        && (encoding.is_alu() || read.role(inst) == Some(OperandRole::Vdata))
}

/// LLVM sets up scratch memory in a kernel that makes calls, even if it then needs none and so is not
/// given the wave's offset. That would have followed the other inputs.
fn adds_absent_wave_offset(program: &Program, step: usize, reg: Reg) -> bool {
    let layout = program
        .descriptor
        .and_then(|it| EntryLayout::from_descriptor(&it, program.target).ok());
    layout.is_some_and(|layout| {
        let bases = [Input::PrivateSegmentBuffer, Input::FlatScratchInit]
            .map(|it| layout.inputs().get(it)?.as_reg());
        let is_base = |read: &Touch| bases.iter().flatten().any(|base| base.contains(read.reg));
        Reg::sgpr(layout.sgpr_count()) == Ok(reg)
            && program.descriptor.is_some_and(|it| it.scratch_bytes() == 0)
            && matches!(
                program.steps[step].inst.opcode().operation(),
                Some(Operation::ScalarAdd | Operation::ScalarAddWithoutCarry)
            )
            && program.reads(step).iter().any(is_base)
    })
}

/// Many instructions list `m0`, but use it only in some modes.
fn needs_m0(inst: &Inst) -> bool {
    let (opcode, accesses) = (inst.opcode(), Properties::LOADS | Properties::STORES);
    // Before gfx9 it bounds every access to LDS. Later it bounds GDS, and is the address where no operand is.
    opcode.properties().contains(Properties::LDS_DMA)
        || opcode.encoding() == InstructionEncoding::Ds
            && opcode.properties().intersects(accesses)
            && (inst.target().generation() < Generation::Gfx9
                || inst.modifier(ModifierKind::Gds) == Some(1)
                || opcode.signature().position_of(OperandRole::Addr).is_none())
}
