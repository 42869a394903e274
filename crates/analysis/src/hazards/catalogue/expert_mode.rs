//! With `SCHED_MODE` 2, gfx12 leaves it to the code to keep the vector ALU and memory instructions in
//! step. Each of the two counters serves several queues, which keep no order with one another.

use amdgpu_codec::Inst;
use amdgpu_operands::{InstructionEncoding, OperandRole, Operation};
use amdgpu_regs::Reg;

use super::outstanding::counted_on;
use super::words::*;
use crate::hazards::controls::{hardware_field, simm16};
use crate::hazards::queue::Queue;
use crate::step::Touch;

pub(super) const ENTRIES: &[&Entry] = &[&VALU_TO_MEMORY, &MEMORY_TO_VALU];

static VALU_TO_MEMORY: Entry = Entry {
    name: "expert-mode-valu-to-memory",
    on: F::GFX12,
    trigger: "With `SCHED_MODE` 2, a memory instruction reads or overwrites a vector result",
    ended_by: "`va_vdst(n)`, with at least n vector instructions of the same sort between",
    remedy: "`s_wait_alu`",
    evidence: "LLVM 22 with `-amdgpu-expert-scheduling-mode`; ROCm/aiter pull request 5402",
    example: example(
        Gfx1201,
        "s_setreg_imm32_b32 hwreg(HW_REG_WAVE_SCHED_MODE, 0, 2), 2; v_lshlrev_b32 v1, 2, v0; {}; global_load_b32 v2, v1, s[0:1]",
        "",
        "s_wait_alu depctr_va_vdst(0)",
    ),
    search: By(|scan| {
        if scan.has(K::SET_SCHEDULING) {
            follow::<Queues>(scan);
        }
    }),
    ..Entry::USUAL
};

static MEMORY_TO_VALU: Entry = Entry {
    name: "expert-mode-memory-to-valu",
    on: F::GFX12,
    trigger: "With `SCHED_MODE` 2, a source of a memory instruction is overwritten",
    ended_by: "`vm_vsrc(n)`, with at least n memory instructions of the same sort between, or the end of the access",
    remedy: "`s_wait_alu`",
    evidence: "As for `expert-mode-valu-to-memory`. It is a warning after a wait for some other access, which \
        LLVM takes to be enough, and a note if an access of the same sort overwrites it",
    example: example(
        Gfx1201,
        "s_setreg_imm32_b32 hwreg(HW_REG_WAVE_SCHED_MODE, 0, 2), 2; ds_store_b32 v0, v0; {}; v_mov_b32 v0, 0",
        "",
        "s_wait_alu depctr_vm_vsrc(0)",
    ),
    ..Entry::USUAL
};

/// The bit of `SCHED_MODE` that turns the mode on.
const EXPERT_BIT: u32 = 1;

/// The counters that show the end of an access. The last stands for any other.
const COUNTERS: [K; 6] = [
    K::NO_LOADS,
    K::NO_STORES,
    K::NO_SAMPLES,
    K::NO_BVH,
    K::NO_LDS,
    K::empty(),
];

#[derive(Clone, Default)]
struct Queues {
    is_on: bool,
    /// Results of matrix, transcendental, double and other instructions.
    results: [Queue; 4],
    /// Sources of LDS, flat and other memory instructions.
    sources: [Queue; 3],
    /// The same sources, by [`COUNTERS`].
    accesses: [Queue; 6],
}

impl Tracker for Queues {
    fn join(&mut self, other: &Self) -> bool {
        let ours = self
            .results
            .iter_mut()
            .chain(&mut self.sources)
            .chain(&mut self.accesses);
        let theirs = other
            .results
            .iter()
            .chain(&other.sources)
            .chain(&other.accesses);
        ours.zip(theirs).fold(
            raise(&mut self.is_on, other.is_on),
            |grows, (ours, theirs)| grows | ours.join(theirs),
        )
    }

    #[inline]
    fn heeds(&self, kinds: K) -> bool {
        self.is_on || kinds.contains(K::SET_SCHEDULING)
    }

    fn step(&mut self, at: &mut At<'_>) {
        if at.is(K::SET_SCHEDULING) {
            self.set_mode(at);
        } else if at.is(K::WAIT) {
            self.wait(at);
        } else if at.is(K::VALU) {
            self.judge_writes(at);
            self.results[result_queue(at)].issue(at.writes());
        } else if at.is(K::MEMORY | K::LDS_DIRECT) || at.must_settle {
            self.judge_uses(at);
            self.judge_writes(at);
            if at.is(K::VMEM_OR_LDS) {
                self.issue_access(at);
            }
        }
    }
}

impl Queues {
    fn set_mode(&mut self, at: &At<'_>) {
        let (inst, field) = (at.inst(), hardware_field(at.inst()));
        let Some(bit) = EXPERT_BIT
            .checked_sub(field.first_bit())
            .filter(|&bit| bit < field.bit_count())
        else {
            return;
        };
        let position = inst.opcode().signature().position_of(OperandRole::Imm);
        let value = position.and_then(|position| inst.constant_bits(position));
        if value.map_or(at.scan.purpose.is_cautious(), |value| value >> bit & 1 != 0) {
            self.is_on = true;
        } else {
            *self = Self::default();
        }
    }

    fn wait(&mut self, at: &At<'_>) {
        let (inst, bits) = (at.inst(), simm16(at.inst()));
        for (counter, emptied, queues) in [
            (AluCounter::VA_VDST, K::VA_VDST, &mut self.results[..]),
            (AluCounter::VM_VSRC, K::VM_VSRC, &mut self.sources[..]),
        ] {
            let stated = Some(counter.count(bits))
                .filter(|&count| at.is(K::ALU_WAIT) && count < counter.greatest());
            if let Some(count) = at.is(emptied).then_some(0).or(stated) {
                queues.iter_mut().for_each(|queue| queue.wait(count.into()));
            }
        }
        for (queue, count) in self.accesses.iter_mut().zip(counts(inst)) {
            count.into_iter().for_each(|count| queue.wait(count.into()));
        }
    }

    fn issue_access(&mut self, at: &At<'_>) {
        if self.sources.iter().all(Queue::is_empty) {
            self.accesses.iter_mut().for_each(|queue| queue.wait(0));
        }
        let is_flat = at.inst().opcode().encoding() == InstructionEncoding::Flat;
        let counters = counted_on(at.inst(), at.digest) | K::NO_LDS.when(is_flat);
        self.sources[source_queue(at)].issue(at.reads());
        for (queue, counter) in self.accesses.iter_mut().zip(COUNTERS) {
            if counters.intersects(counter) || counters == counter {
                queue.issue(at.reads());
            }
        }
    }

    fn judge_uses(&mut self, at: &mut At<'_>) {
        let age = |reg| self.results.iter().filter_map(|queue| queue.age(reg)).min();
        let is_open = at.must_settle && self.results.iter().any(|queue| !queue.is_empty());
        let youngest = youngest(at.reads().iter().chain(at.writes()), age);
        if let Some((age, reg)) = is_open.then_some((0, None)).or(youngest) {
            let count = count_for(age, AluCounter::VA_VDST, &self.results);
            at.report(&VALU_TO_MEMORY, |at, fault| {
                let writes = |step| holds(at.scan.program.writes(step), reg);
                fault
                    .saying_of(reg, "in expert mode, {} is used while a vector instruction may have yet to write it")
                    .caused_by(at.scan.cause(at.step, |step, it| it.is(K::VALU) && writes(step)))
                    .preceding_with(remedy::alu_wait([(AluCounter::VA_VDST, count)], at.scan.target))
            });
            self.results
                .iter_mut()
                .for_each(|queue| queue.wait(count.into()));
        }
    }

    /// An access cannot overtake one of its own queue, though LLVM waits for that too.
    fn judge_writes(&mut self, at: &mut At<'_>) {
        let own = at.is(K::VMEM_OR_LDS).then(|| source_queue(at));
        let age = |reg, skipped: Option<usize>| {
            let is_under_way = self.accesses.iter().any(|queue| queue.age(reg).is_some());
            let queues = self
                .sources
                .iter()
                .enumerate()
                .filter(|&(index, _)| is_under_way && Some(index) != skipped);
            queues.filter_map(|(_, queue)| queue.age(reg)).min()
        };
        let is_open = at.must_settle && self.sources.iter().any(|queue| !queue.is_empty());
        let youngest_but = |skipped| youngest(at.writes().iter(), |reg| age(reg, skipped));
        let Some((age, reg)) = is_open.then_some((0, None)).or(youngest_but(None)) else {
            return;
        };
        let follows_wait = || {
            let mut earlier = at
                .scan
                .kinds_before(at.step)
                .take_while(|it| it.intersects(K::WAIT | K::DELAY | K::VECTOR_NOP));
            earlier.any(|kinds| kinds.contains(K::COUNTER_WAIT))
        };
        let severity = match youngest_but(own) {
            None => Note,
            Some(_) if follows_wait() => Warning,
            Some(_) => Error,
        };
        let count = count_for(age, AluCounter::VM_VSRC, &self.sources);
        let is_mended = at.report_as(&MEMORY_TO_VALU, severity, |at, fault| {
            let reads = |step| holds(at.scan.program.reads(step), reg);
            fault
                .saying_of(reg, "in expert mode, {} is written while a memory instruction may have yet to read it")
                .caused_by(at.scan.cause(at.step, |step, it| it.is(K::VMEM_OR_LDS) && reads(step)))
                .preceding_with(remedy::alu_wait([(AluCounter::VM_VSRC, count)], at.scan.target))
        });
        if is_mended {
            self.sources
                .iter_mut()
                .for_each(|queue| queue.wait(count.into()));
        }
    }
}

/// The count that waits for an instruction of this age. Like LLVM, it relies on no order while
/// several queues are busy.
fn count_for(age: u32, counter: AluCounter, queues: &[Queue]) -> u16 {
    let is_mixed = queues.iter().filter(|queue| !queue.is_empty()).count() > 1;
    if is_mixed {
        0
    } else {
        (age as u16).min(counter.greatest() - 1)
    }
}

fn youngest<'t>(
    touches: impl Iterator<Item = &'t Touch>,
    age: impl Fn(Reg) -> Option<u32>,
) -> Option<(u32, Option<Reg>)> {
    touches
        .filter_map(|touch| Some((age(touch.reg)?, Some(touch.reg))))
        .min()
}

fn holds(touches: &[Touch], reg: Option<Reg>) -> bool {
    touches
        .iter()
        .any(|touch| reg.is_some_and(|reg| reg.overlaps(touch.reg)))
}

fn result_queue(at: &At<'_>) -> usize {
    match () {
        () if at.is(K::XDL_WMMA | K::OTHER_WMMA.when(at.scan.families.contains(F::GFX120X))) => 0,
        () if at.is(K::TRANSCENDENTAL) => 1,
        () if at.inst().opcode().mnemonic().contains("f64") => 2,
        () => 3,
    }
}

fn source_queue(at: &At<'_>) -> usize {
    match at.inst().opcode().encoding() {
        InstructionEncoding::Ds => 0,
        InstructionEncoding::Flat | InstructionEncoding::Global | InstructionEncoding::Scratch => 1,
        _ => 2,
    }
}

/// What a wait leaves outstanding on each of [`COUNTERS`].
fn counts(wait: &Inst) -> [Option<u16>; 6] {
    let bits = simm16(wait);
    let [all, high, low] = [bits, bits >> 8 & 0x3f, bits & 0x3f].map(Some);
    match wait.opcode().operation() {
        Some(Operation::WaitLoads) => [all, None, None, None, None, None],
        Some(Operation::WaitStores) => [None, all, None, None, None, None],
        Some(Operation::WaitSamples) => [None, None, all, None, None, None],
        Some(Operation::WaitBvh) => [None, None, None, all, None, None],
        Some(Operation::WaitLds) => [None, None, None, None, all, None],
        Some(Operation::WaitLoadsAndLds) => [high, None, None, None, low, None],
        Some(Operation::WaitStoresAndLds) => [None, high, None, None, low, None],
        Some(Operation::WaitAsync) => [None, None, None, None, None, all],
        _ => [None; 6],
    }
}
