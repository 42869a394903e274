//! The result: a register for each operand, the edits to insert, and what it all takes.

use alloc::vec;
use alloc::vec::Vec;
use core::fmt;

use amdgpu_regs::{Bank, Reg, RegSet, Special};

use crate::Access;
use crate::liveness::Liveness;
use crate::program::{FIRST_VIRTUAL, File, Op, Program, Step, StepKind, VCC_OFFSET};

/// One instruction moves at most so many dwords to or from scratch.
const MOST_SCRATCH_DWORDS: u32 = 4;

/// Where a value is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Location {
    /// One register, or an aligned tuple of up to four if the other end of an edit is in scratch.
    Register(Reg),
    /// One lane of a VGPR, which holds an SGPR.
    Lane {
        /// The VGPR.
        vgpr: Reg,
        /// The lane.
        lane: u8,
    },
    /// Each lane's own scratch, from so many dwords into the room for spills.
    Scratch(u32),
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Register(reg) => reg.fmt(f),
            Self::Lane { vgpr, lane } => write!(f, "lane {lane} of {vgpr}"),
            Self::Scratch(dword) => write!(f, "scratch byte {}", 4 * u64::from(*dword)),
        }
    }
}

/// What an edit moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    /// What is there.
    Location(Location),
    /// These bits, which a [constant](crate::Kind::Constant) gave a register of the same bank.
    Constant(u32),
}

/// The side of an instruction on which an edit stands. It is inside the instruction's block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Side {
    /// Before it, and after any label.
    Before,
    /// After it, and before any label.
    After,
}

/// A move to insert. Its code must change nothing but `to` and the registers that it is lent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Edit {
    /// The instruction that it stands beside.
    pub instruction: usize,
    /// On which side.
    pub side: Side,
    /// Where the value goes.
    pub to: Location,
    /// Where it comes from.
    pub from: Source,
    /// If a vector value is to be moved in every lane, SGPRs to keep `exec` in meanwhile.
    /// Otherwise only its active lanes may be moved.
    pub exec_sgprs: Option<Reg>,
    /// Two SGPRs to work out an address in, if scratch is [not near](crate::Options::near_scratch_dwords).
    pub address_sgprs: Option<Reg>,
    /// A VGPR to pass through, where gfx908 cannot move an AGPR directly.
    pub vgpr: Option<Reg>,
}

impl Edit {
    /// A move that is lent no register.
    pub const fn new(instruction: usize, side: Side, to: Location, from: Source) -> Self {
        Self {
            instruction,
            side,
            to,
            from,
            exec_sgprs: None,
            address_sgprs: None,
            vgpr: None,
        }
    }
}

/// The registers of a [`Function`](crate::Function), and the edits that go with them.
///
/// It can be changed, or built from nothing, so that [`check`](crate::check) can judge the work of
/// other allocators too.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Allocation {
    registers: Vec<Reg>,
    ends: Vec<u32>,
    places: Vec<(u32, u16, Location)>,
    /// The moves to insert, in the order in which they run.
    pub edits: Vec<Edit>,
    /// One more than the highest SGPR, named or chosen.
    pub sgprs: u32,
    /// One more than the highest VGPR.
    pub vgprs: u32,
    /// One more than the highest AGPR.
    pub agprs: u32,
    /// How much scratch each lane needs for spills.
    pub scratch_dwords: u32,
    /// How many SGPR values were spilled, in dwords.
    pub spilled_sgprs: u32,
    /// How many VGPR and AGPR values were spilled, in dwords.
    pub spilled_vgprs: u32,
    /// The registers that its operands and edits write: a function saves the callee-saved ones.
    pub written: RegSet,
    /// The vector registers among those that are also written in inactive lanes.
    pub written_in_all_lanes: RegSet,
    /// Whether registers were too few for the operands that asked to be [held](crate::Operand::held_for).
    /// None is then held, and the code needs new waits, as it does after any edit.
    pub ignores_holds: bool,
}

impl Allocation {
    /// The register of each operand of an instruction, whole even if only a half is used. For an
    /// operand of a width that no tuple has, it is the first. Empty for an instruction that goes.
    #[inline]
    pub fn registers(&self, instruction: usize) -> &[Reg] {
        &self.registers[self.range(instruction)]
    }

    /// The same, to change.
    pub fn registers_mut(&mut self, instruction: usize) -> &mut [Reg] {
        let range = self.range(instruction);
        &mut self.registers[range]
    }

    /// Adds the registers of the next instruction.
    #[inline]
    pub fn push(&mut self, registers: impl IntoIterator<Item = Reg>) {
        self.registers.extend(registers);
        self.ends.push(self.registers.len() as u32);
    }

    #[inline]
    fn range(&self, instruction: usize) -> core::ops::Range<usize> {
        let Some(&end) = self.ends.get(instruction) else {
            return 0..0;
        };
        instruction
            .checked_sub(1)
            .map_or(0, |it| self.ends[it] as usize)..end as usize
    }

    /// Every place that a dword of a virtual register is ever in, in order. One that holds
    /// unrelated values at different times, or is split or spilled, may have several.
    pub fn places(&self, register: u32, dword: u16) -> impl Iterator<Item = Location> + Clone {
        let first = self
            .places
            .partition_point(|it| (it.0, it.1) < (register, dword));
        let own = self.places[first..]
            .iter()
            .take_while(move |it| (it.0, it.1) == (register, dword));
        own.map(|it| it.2)
    }

    pub(crate) fn without_holds(mut self) -> Self {
        self.ignores_holds = true;
        self
    }

    pub(crate) fn with_spills(mut self, [sgprs, vgprs, agprs]: [u32; 3]) -> Self {
        (self.spilled_sgprs, self.spilled_vgprs) = (sgprs, vgprs + agprs);
        self
    }
}

/// A program whose webs all have their places.
pub(crate) struct Placement<'a> {
    pub program: &'a Program,
    pub liveness: &'a Liveness,
    pub places: Vec<u32>,
    pub lane_vgprs: Vec<u32>,
}

impl Placement<'_> {
    pub fn finish(
        &self,
        [sgprs, vgprs, agprs, _, scratch_dwords]: [u32; File::COUNT],
    ) -> Allocation {
        let program = self.program;
        let mut allocation = Allocation {
            registers: Vec::with_capacity(program.ops.len()),
            ends: Vec::with_capacity(program.step_of.len()),
            places: self.virtual_places(),
            sgprs,
            vgprs,
            agprs,
            scratch_dwords,
            ..Allocation::default()
        };
        let mut unfollowed = program.unfollowed.iter().map(|it| it.1);
        for step in &program.steps {
            let ops = &program.ops[step.ops()];
            if step.kind == StepKind::Copy && self.place(&ops[0]) == self.place(&ops[1]) {
                if step.side.is_none() {
                    allocation.push([]);
                }
                continue;
            }
            match step.side {
                Some(side) => self.add_edits(step, side, &mut allocation.edits),
                None => allocation.push(ops.iter().filter_map(|op| match op.dwords {
                    0 => unfollowed.next(),
                    _ => Some(self.register(op)),
                })),
            }
            for op in ops
                .iter()
                .filter(|op| op.access != Access::Read && op.dwords != 0)
            {
                self.note_write(op, &mut allocation);
            }
        }
        allocation
    }

    #[inline]
    fn note_write(&self, op: &Op, allocation: &mut Allocation) {
        let (file, first) = self.place(op);
        for number in first..first + u32::from(op.dwords) {
            let (reg, all_lanes) = match self.location(file, number, 1) {
                Location::Register(reg) => (reg, op.all_lanes),
                Location::Lane { vgpr, .. } => (vgpr, true),
                Location::Scratch(_) => return,
            };
            allocation.written.insert(reg);
            if all_lanes {
                allocation.written_in_all_lanes.insert(reg);
            }
        }
    }

    #[inline]
    fn place(&self, op: &Op) -> (File, u32) {
        let place = match op.is_named() {
            true => op.offset.into(),
            false => self.places[self.liveness.web_of[op.first_touch as usize] as usize],
        };
        (self.program.file_of(op), place)
    }

    #[inline]
    fn register(&self, op: &Op) -> Reg {
        let (file, number) = self.place(op);
        register(file.bank(), number, op.dwords.into())
    }

    #[inline]
    fn location(&self, file: File, number: u32, dwords: u32) -> Location {
        let lanes = self.program.target.wave_size().lanes();
        match file {
            File::Scratch => Location::Scratch(number),
            File::Lane => Location::Lane {
                vgpr: register(Bank::Vgpr, self.lane_vgprs[(number / lanes) as usize], 1),
                lane: (number % lanes) as u8,
            },
            _ => Location::Register(register(file.bank(), number, dwords)),
        }
    }

    fn add_edits(&self, step: &Step, side: Side, edits: &mut Vec<Edit>) {
        let (ops, target) = (&self.program.ops[step.ops()], self.program.target);
        let (to, dwords) = (self.place(&ops[0]), u32::from(ops[0].dwords));
        let from = (step.kind == StepKind::Copy).then(|| self.place(&ops[1]));
        let mut lent = vec![];
        lent.extend(
            ops[1 + usize::from(from.is_some())..]
                .iter()
                .map(|op| self.register(op)),
        );
        let exec_sgprs = lent.pop_if(|_| ops[0].all_lanes);
        let address_sgprs = lent.pop_if(|reg| reg.bank() == Bank::Sgpr);
        let vgpr = lent.pop();

        let in_register = match from {
            Some(from) if to.0 == File::Scratch => Some(from),
            Some((File::Scratch, _)) => Some(to),
            _ => None,
        };
        let (first_edit, mut done) = (edits.len(), 0);
        while done < dwords {
            let width = match in_register.filter(|_| vgpr.is_none()) {
                Some((file, first)) if (first + done) % file.bank().alignment(2, target) == 0 => {
                    (dwords - done).min(MOST_SCRATCH_DWORDS)
                }
                _ => 1,
            };
            let at = |(file, first): (File, u32)| self.location(file, first + done, width);
            let from = match step.kind {
                StepKind::Constant(bits) => Source::Constant(bits as u32),
                _ => Source::Location(at(from.unwrap_or(to))),
            };
            edits.push(Edit {
                exec_sgprs,
                address_sgprs,
                vgpr,
                ..Edit::new(step.instruction as usize, side, at(to), from)
            });
            done += width;
        }
        // A tuple that moves up over itself starts with its last dword.
        if from.is_some_and(|from| from.0 == to.0 && from.1 < to.1) {
            edits[first_edit..].reverse();
        }
    }

    fn virtual_places(&self) -> Vec<(u32, u16, Location)> {
        let webs = self.liveness.webs.iter().zip(&self.places);
        let mut places = Vec::with_capacity(self.places.len());
        places.extend(webs.filter_map(|(web, &place)| {
            let (variable, first) = self.program.variables[web.variable as usize].stands_for?;
            let register = variable.checked_sub(FIRST_VIRTUAL)?;
            Some((
                register,
                first + web.offset,
                self.location(web.file, place, 1),
            ))
        }));
        // They come as a few sorted runs, which this sort merges.
        places.sort();
        places.dedup();
        places
    }
}

/// A tuple if there is one of that width, and otherwise its first register.
#[inline]
fn register(bank: Bank, number: u32, dwords: u32) -> Reg {
    let vcc = Special::Vcc.reg();
    Reg::new(bank, number, dwords)
        .or_else(|_| Reg::new(bank, number, 1))
        .unwrap_or_else(|_| {
            vcc.subreg(number.saturating_sub(VCC_OFFSET.into()), dwords)
                .unwrap_or(vcc)
        })
}
