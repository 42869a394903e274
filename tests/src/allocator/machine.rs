//! Runs code on unlimited registers and on its allocation side by side, with real lanes and masks.
//!
//! Each result is a new random number, so a read of the wrong one is all but sure to be seen.

use std::collections::BTreeMap;

use amdgpu_regalloc::{
    Access, Allocation, Bank, Code, Edit, Instruction, Kind, Location, Logic, Operand, Reg, Side,
    Source, Value,
};

/// What a mask reads as until it is set.
const UNSET_MASK: u64 = 0x4_0000_0009;
const MOST_BLOCKS: usize = 200;
/// The lanes that are followed; in a wave of 32, modulo that.
const LANES: [u32; 4] = [0, 1, 34, 35];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Cell {
    Register(Reg),
    Virtual(u32, u32),
    Lane(Reg, u8),
    Scratch(u32),
}

/// Each lane's halves, where they are known. A scalar has the same in every lane.
type Dword = [[Option<u16>; 2]; LANES.len()];

struct Machine {
    real: BTreeMap<Cell, Dword>,
    ideal: BTreeMap<Cell, Dword>,
    exec: u64,
    lane_count: u32,
    random: u64,
}

fn splat(bits: u32) -> Dword {
    [[Some(bits as u16), Some((bits >> 16) as u16)]; LANES.len()]
}

fn dword_of(reg: Reg, dword: u32) -> Cell {
    Cell::Register(reg.subreg(dword, 1).unwrap())
}

fn ideal_cells(operand: &Operand) -> Vec<Cell> {
    match operand.value {
        Value::Virtual(it) => Vec::from_iter(
            (it.first..it.first + it.dwords).map(|dword| Cell::Virtual(it.register, dword.into())),
        ),
        Value::Named(reg) => Vec::from_iter((0..reg.dwords()).map(|dword| dword_of(reg, dword))),
    }
}

fn is_masked(operand: &Operand) -> bool {
    !operand.ignores_exec
        && match operand.value {
            Value::Virtual(tuple) => tuple.bank != Bank::Sgpr,
            Value::Named(reg) => reg.is_vector(),
        }
}

/// Runs one path, which `seed` chooses.
///
/// # Errors
///
/// The index of an instruction that read another value than it would with unlimited registers.
pub fn run(code: &Code, allocation: &Allocation, seed: u64) -> Result<(), usize> {
    let mut machine = Machine {
        real: BTreeMap::new(),
        ideal: BTreeMap::new(),
        exec: 0,
        lane_count: code.target.wave_size().lanes(),
        random: seed,
    };
    machine.exec = (machine.next() | machine.next()) & machine.followed_lanes();
    for reg in code.entry.iter() {
        let (cell, value) = (Cell::Register(reg), machine.fresh(reg.is_vector()));
        (0..2).for_each(|side| machine.write(side, cell, value, reg.is_vector(), 3));
    }
    let mut block = &code.blocks[0];
    for _ in 0..MOST_BLOCKS {
        for index in block.instructions.clone() {
            let first = allocation
                .edits
                .partition_point(|it| it.instruction < index);
            let edits = allocation.edits[first..]
                .iter()
                .take_while(|it| it.instruction == index);
            edits
                .clone()
                .filter(|it| it.side == Side::Before)
                .for_each(|it| machine.edit(it));
            machine
                .step(&code.instructions[index], allocation.registers(index))
                .ok_or(index)?;
            edits
                .filter(|it| it.side == Side::After)
                .for_each(|it| machine.edit(it));
        }
        let goes_idle = machine.exec == 0 && block.successors.iter().any(|edge| edge.is_idle);
        let open = Vec::from_iter(
            block
                .successors
                .iter()
                .filter(|edge| edge.is_idle == goes_idle),
        );
        let Some(choice) = machine.next().checked_rem(open.len() as u64) else {
            break;
        };
        block = &code.blocks[open[choice as usize].to];
    }
    Ok(())
}

impl Machine {
    fn next(&mut self) -> u64 {
        self.random = self.random.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.random ^ self.random >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        mixed ^ mixed >> 27
    }

    fn followed_lanes(&self) -> u64 {
        LANES
            .iter()
            .fold(0, |mask, lane| mask | 1 << (lane % self.lane_count))
    }

    fn fresh(&mut self, is_vector: bool) -> Dword {
        let scalar = splat(self.next() as u32);
        scalar.map(|same| {
            if is_vector {
                splat(self.next() as u32)[0]
            } else {
                same
            }
        })
    }

    /// The lanes and halves that an access reaches.
    fn reached(&self, is_masked: bool, halves: u8) -> impl Iterator<Item = (usize, usize)> + use<> {
        let (exec, count) = (self.exec, self.lane_count);
        let lanes =
            (0..LANES.len()).filter(move |&it| !is_masked || exec >> (LANES[it] % count) & 1 == 1);
        lanes.flat_map(move |lane| {
            (0..2)
                .filter(move |half| halves >> half & 1 == 1)
                .map(move |half| (lane, half))
        })
    }

    fn read(&self, side: usize, cell: Cell) -> Dword {
        [&self.real, &self.ideal][side]
            .get(&cell)
            .copied()
            .unwrap_or_default()
    }

    fn write(&mut self, side: usize, cell: Cell, value: Dword, is_masked: bool, halves: u8) {
        let reached = self.reached(is_masked, halves);
        let cells = if side == 0 {
            &mut self.real
        } else {
            &mut self.ideal
        };
        let old = cells.entry(cell).or_default();
        reached.for_each(|(lane, half)| old[lane][half] = value[lane][half]);
        // The lanes that hold SGPRs are the same storage.
        match cell {
            Cell::Register(reg) => {
                cells.retain(|it, _| !matches!(it, Cell::Lane(vgpr, _) if *vgpr == reg))
            }
            Cell::Lane(vgpr, _) => drop(cells.remove(&Cell::Register(vgpr))),
            _ => {}
        }
    }

    fn edit(&mut self, edit: &Edit) {
        let cell = |location, dword| match location {
            Location::Register(reg) => dword_of(reg, dword),
            Location::Lane { vgpr, lane } => Cell::Lane(vgpr, lane),
            Location::Scratch(first) => Cell::Scratch(first + dword),
        };
        let ((Location::Register(reg), _) | (_, Source::Location(Location::Register(reg)))) =
            (edit.to, edit.from)
        else {
            panic!("{edit:?} has no register");
        };
        let is_masked = reg.is_vector() && edit.exec_sgprs.is_none();
        for lent in [edit.exec_sgprs, edit.address_sgprs, edit.vgpr]
            .into_iter()
            .flatten()
        {
            (0..lent.dwords()).for_each(|it| {
                self.write(
                    0,
                    dword_of(lent, it),
                    Dword::default(),
                    is_masked && lent.is_vector(),
                    3,
                )
            });
        }
        for dword in 0..reg.dwords() {
            let value = match edit.from {
                Source::Location(from) => self.read(0, cell(from, dword)),
                Source::Constant(bits) => splat(bits),
            };
            self.write(0, cell(edit.to, dword), value, is_masked, 3);
        }
    }

    fn read_both(&self, cells: Pair) -> [Dword; 2] {
        [0, 1].map(|side| cells[side].map_or(Dword::default(), |it| self.read(side, it)))
    }

    fn reads_right(&self, it: &Instruction, registers: &[Reg]) -> bool {
        let mut sources = it
            .operands
            .iter()
            .enumerate()
            .filter(|op| op.1.access != Access::Write);
        sources.all(|(place, operand)| {
            pairs(it, registers, place).into_iter().all(|cells| {
                let [real, ideal] = self.read_both(cells);
                let mut reached = self.reached(is_masked(operand), operand.halves as u8);
                reached.all(|(lane, half)| {
                    ideal[lane][half].is_none_or(|it| real[lane][half] == Some(it))
                })
            })
        })
    }

    /// The two source masks of an instruction, and `exec`.
    fn masks(&mut self, it: &Instruction) -> [u64; 3] {
        let [a, b] = it.masks.sources.map(|source| {
            let Some(place) = source else {
                return self.next();
            };
            let cells = ideal_cells(&it.operands[usize::from(place)]).into_iter();
            let halves = (0..)
                .step_by(16)
                .zip(cells.flat_map(|cell| self.read(1, cell)[0]));
            halves.fold(UNSET_MASK, |mask, (at, bits)| {
                bits.map_or(mask, |bits| mask & !(0xffff << at) | u64::from(bits) << at)
            })
        });
        [a, b, self.exec]
    }

    /// `None` if it reads a wrong value.
    fn step(&mut self, it: &Instruction, registers: &[Reg]) -> Option<()> {
        (it.kind == Kind::Copy || self.reads_right(it, registers)).then_some(())?;
        let (inputs, mut results) = (self.masks(it), Vec::new());
        for (place, operand) in it
            .operands
            .iter()
            .enumerate()
            .filter(|it| it.1.access != Access::Read)
        {
            let mask = it
                .masks
                .result
                .filter(|it| usize::from(it.0) == place)
                .map(|it| apply(it.1, inputs));
            for (dword, to) in pairs(it, registers, place).into_iter().enumerate() {
                let values = match (it.kind, mask) {
                    (Kind::Copy, _) => self.read_both(pairs(it, registers, 1)[dword]),
                    (Kind::Constant(bits), _) | (_, Some(bits)) => {
                        [splat((bits >> (32 * dword)) as u32); 2]
                    }
                    _ => [self.fresh(is_masked(&Operand::read(operand.value))); 2],
                };
                results.push((to, values, operand));
            }
        }
        for reg in it.clobbers.iter().flat_map(|set| set.iter()) {
            (0..2)
                .for_each(|side| self.write(side, Cell::Register(reg), Dword::default(), false, 3));
        }
        for (to, values, operand) in results {
            for (side, cell) in to
                .into_iter()
                .enumerate()
                .filter_map(|it| Some((it.0, it.1?)))
            {
                self.write(
                    side,
                    cell,
                    values[side],
                    is_masked(operand),
                    operand.halves as u8,
                );
            }
        }
        self.exec = it.masks.exec.map_or(self.exec, |it| apply(it, inputs)) & self.followed_lanes();
        Some(())
    }
}

/// One dword on the real machine, unless its instruction is gone, and on the ideal one.
type Pair = [Option<Cell>; 2];

fn pairs(it: &Instruction, registers: &[Reg], place: usize) -> Vec<Pair> {
    let ideal = ideal_cells(&it.operands[place]).into_iter().zip(0..);
    Vec::from_iter(ideal.map(|(ideal, dword)| {
        [
            registers.get(place).map(|&reg| dword_of(reg, dword)),
            Some(ideal),
        ]
    }))
}

fn apply(Logic(table): Logic, inputs: [u64; 3]) -> u64 {
    let input = |row: u8, it: usize| {
        if row >> it & 1 == 1 {
            inputs[it]
        } else {
            !inputs[it]
        }
    };
    let rows = (0..8).filter(|row| table >> row & 1 == 1);
    rows.fold(0, |any, row| {
        any | input(row, 0) & input(row, 1) & input(row, 2)
    })
}
