//! Finding the reachable instructions.
//!
//! The walk decodes a run of instructions until it ends or meets an earlier run, and then takes the
//! lowest address that is still to visit. Compiled code therefore comes out in order.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use core::ops::Range;

use amdgpu_abi::CallingConvention;
use amdgpu_codec::Decoder;
use amdgpu_operands::{Flow, Operation};
use amdgpu_regs::Reg;

use super::context::Context;
use super::touches;
use crate::code::Code;
use crate::program::{DeadEnd, Exit, Reason};
use crate::step::{Step, Touch};

/// The trap that aborts the dispatch. The handler may return from any other.
const ABORT_TRAP: i64 = 2;
/// Enough for most kernels, so that their lists are allocated once.
const MOST_RESERVED_STEPS: u64 = 1 << 16;

/// An instruction after which a wave need not go on to the next.
pub(super) struct Transfer {
    pub from: u64,
    pub to: Option<u64>,
    pub goes_on: bool,
    pub exit: Exit,
}

#[derive(Default)]
pub(super) struct Found {
    pub steps: Vec<Step>,
    pub touches: Vec<Touch>,
    pub transfers: Vec<Transfer>,
    pub dead_ends: Vec<DeadEnd>,
    /// Some instruction was read in a context that other paths to it may not share.
    pub has_context: bool,
}

/// Where the walk starts.
pub(super) struct Roots<'a> {
    pub entries: &'a [u64],
    /// If they are a function's, the register that holds its return address.
    pub link: Option<Reg>,
    /// Functions that only a later path to a call leads to, each with that register.
    pub functions: BTreeMap<u64, Option<Reg>>,
}

impl Roots<'_> {
    pub fn addresses(&self) -> impl Iterator<Item = u64> {
        self.entries.iter().chain(self.functions.keys()).copied()
    }
}

#[derive(Clone, Default)]
struct Path {
    context: Context,
    /// Inside a function, the register that holds the return address.
    link: Option<Reg>,
}

struct Walk<'a> {
    code: &'a Code<'a>,
    decoder: &'a Decoder,
    found: Found,
    /// The start and end of each run that has been decoded.
    runs: BTreeMap<u64, u64>,
    unvisited: BTreeMap<u64, Path>,
}

pub(super) fn from(roots: &Roots<'_>, code: &Code<'_>, decoder: &Decoder) -> Found {
    let mut walk = Walk {
        code,
        decoder,
        found: Found::default(),
        runs: BTreeMap::new(),
        unvisited: BTreeMap::new(),
    };
    let entries = roots.entries.iter().map(|entry| (entry, &roots.link));
    for (&entry, &link) in entries.chain(&roots.functions) {
        if code.bytes_from(entry).is_empty() {
            walk.dead_end(code.entry(), Reason::Outside { target: entry });
        } else {
            let context = Context::default();
            walk.unvisited.insert(entry, Path { context, link });
        }
    }
    while let Some((start, path)) = walk.unvisited.pop_first() {
        if walk
            .runs
            .range(..=start)
            .next_back()
            .is_none_or(|(_, &end)| end <= start)
        {
            let end = walk.run(start, path);
            walk.runs.insert(start, end);
        }
    }
    walk.found
}

impl Walk<'_> {
    /// Decodes from `start`, and gives the end of what it has dealt with.
    #[inline(never)]
    fn run(&mut self, start: u64, mut path: Path) -> u64 {
        let next_run = self
            .runs
            .range(start..)
            .next()
            .map_or(u64::MAX, |(&start, _)| start);
        let (end, bytes) = (self.code.end_after(start), self.code.bytes_from(start));
        self.reserve(start..end);
        let (mut address, mut last, decoder) = (start, start, *self.decoder);
        let mut given = self.code.instructions_from(start).iter().peekable();
        let mut stream = None;
        loop {
            let decoded = match given.next_if(|&&(at, _)| at == address) {
                Some(&(_, inst)) => {
                    stream = None;
                    Ok(inst)
                }
                None => {
                    let rest = &bytes[(address - start) as usize..];
                    let next = stream.get_or_insert_with(|| decoder.iter(rest)).next();
                    next.map_or_else(|| decoder.decode(rest), |(_, decoded)| decoded)
                }
            };
            let inst = match &decoded {
                Ok(inst) => inst,
                Err(error) => {
                    self.dead_end(address, Reason::Undecodable(*error));
                    return address + 1;
                }
            };
            let (operation, after) = (
                inst.opcode().operation(),
                address + inst.size_bytes() as u64,
            );
            if operation == Some(Operation::CodeEnd) {
                self.dead_end(last, Reason::RunsOn);
                return address + 1;
            }
            if after > next_run {
                self.dead_end(address, Reason::Inside { target: next_run });
                return next_run;
            }
            let Found { steps, touches, .. } = &mut self.found;
            steps.push(touches::record(
                address,
                inst,
                path.context.vgpr_mode,
                touches,
            ));
            let goes_on = path.context.passes_over(inst) || {
                let step = steps[steps.len() - 1];
                self.follow(&step, &mut path, end)
            };
            (last, address) = (address, after);
            if goes_on && address >= end {
                if operation != Some(Operation::Trap) {
                    self.dead_end(last, Reason::RunsOn);
                }
                self.stop_at(last);
            }
            if !goes_on || address >= end.min(next_run) {
                return address;
            }
        }
    }

    /// Makes room for a kernel or function that starts with these addresses.
    fn reserve(&mut self, Range { start, end }: Range<u64>) {
        if self.found.steps.is_empty() || self.code.starts_function(start) {
            let given = self.code.instructions_from(start);
            let expected = match given.partition_point(|it| it.0 < end) {
                0 => ((end - start) / 4).min(MOST_RESERVED_STEPS) as usize,
                given => given,
            };
            self.found.steps.reserve(expected);
            self.found.touches.reserve(4 * expected);
        }
    }

    /// Notes where `step` can lead, and says whether that includes the next instruction.
    #[inline(never)]
    fn follow(&mut self, step: &Step, path: &mut Path, end: u64) -> bool {
        let opcode = step.inst.opcode();
        let flow = match opcode.operation() {
            Some(Operation::Trap)
                if step.inst.operands().next().and_then(|it| it.integer()) == Some(ABORT_TRAP) =>
            {
                Flow::End
            }
            _ => opcode.flow(),
        };
        let target = (!matches!(flow, Flow::Next | Flow::End | Flow::Return)).then(|| {
            path.context
                .target_of(step, &self.found.touches[step.reads()], self.code)
        });
        self.found.has_context |= path.context.decides(flow);
        path.context
            .apply(step, &self.found.touches[step.writes()], self.code);
        self.found.has_context |= path.context.decides(Flow::Next);
        if flow == Flow::Next {
            return true;
        }
        let goes_on = matches!(flow, Flow::ConditionalBranch | Flow::Call);
        let (to, exit) = match target {
            None => (None, Exit::Direct),
            Some(target) if flow == Flow::Call => (self.call(step, target), Exit::Call),
            Some(target) => self.jump(step, target, path, end),
        };
        self.found.transfers.push(Transfer {
            from: step.address,
            to,
            goes_on,
            exit,
        });
        goes_on
    }

    fn call(&mut self, step: &Step, target: Option<u64>) -> Option<u64> {
        let Some(target) = target else {
            self.dead_end(step.address, Reason::UnknownTarget);
            return None;
        };
        let link = self.found.touches[step.writes()]
            .first()
            .map(|write| write.reg);
        self.visit(
            step,
            target,
            Path {
                context: Context::default(),
                link,
            },
        )
    }

    fn jump(
        &mut self,
        step: &Step,
        target: Option<u64>,
        path: &Path,
        end: u64,
    ) -> (Option<u64>, Exit) {
        let reads = &self.found.touches[step.reads()];
        let through = |reg| reads.iter().any(|read| read.reg == reg);
        match target {
            None if path.link.is_some_and(|link| {
                through(link) || through(CallingConvention::RETURN_ADDRESS)
            }) =>
            {
                (None, Exit::Return)
            }
            None => {
                self.dead_end(step.address, Reason::UnknownTarget);
                (None, Exit::Unknown)
            }
            Some(target) if target == end && !self.code.starts_function(end) => {
                self.dead_end(step.address, Reason::Outside { target });
                (None, Exit::Direct)
            }
            Some(target) => (self.visit(step, target, path.clone()), Exit::Direct),
        }
    }

    /// Puts `target` on the list, if an instruction can start there.
    fn visit(&mut self, step: &Step, target: u64, path: Path) -> Option<u64> {
        let reason = if self.code.bytes_from(target).is_empty() {
            Reason::Outside { target }
        } else if !target.abs_diff(step.address).is_multiple_of(4) {
            Reason::Inside { target }
        } else {
            self.unvisited.entry(target).or_insert(path);
            return Some(target);
        };
        self.dead_end(step.address, reason);
        None
    }

    /// Keeps the instruction at `last` from leading into the function that follows it.
    fn stop_at(&mut self, last: u64) {
        let transfers = &mut self.found.transfers;
        match transfers
            .last_mut()
            .filter(|transfer| transfer.from == last)
        {
            Some(transfer) => transfer.goes_on = false,
            None => transfers.push(Transfer {
                from: last,
                to: None,
                goes_on: false,
                exit: Exit::Direct,
            }),
        }
    }

    fn dead_end(&mut self, address: u64, reason: Reason) {
        self.found.dead_ends.push(DeadEnd { address, reason });
    }
}
