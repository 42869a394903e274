//! Reading the caller's code, refusing what is flawed, and turning ties and fixed registers into copies.

use alloc::vec;
use alloc::vec::Vec;

use amdgpu_regs::{Reg, Special};

use crate::program::{
    BOTH_HALVES, FIRST_VIRTUAL, File, Insertion, Jump, Link, Op, Program, Segment, Step, StepKind,
    Variable, aligned_starts, named_place,
};
use crate::{
    Access, AllocationError, Flaw, Function, Instruction, Kind, MaskEffect, Operand, Rule, Tuple,
    Value,
};

/// Twice as many points, and the dwords of their operands, must fit 32 bits.
const MOST_ITEMS: usize = 1 << 24;
const MOST_DWORDS: u32 = 1024;

/// A place that operands must be moved to: a named register, or else a new variable.
struct Redirection {
    step: u32,
    ops: [u32; 2],
    to: Option<Reg>,
}

struct Importer {
    program: Program,
    redirections: Vec<Redirection>,
}

pub fn import(function: &impl Function) -> Result<Program, AllocationError> {
    let blocks = function.block_count();
    let count = blocks
        .checked_sub(1)
        .map_or(0, |last| function.instructions(last).end);
    let largest = count.max(function.register_count()).max(blocks);
    if largest > MOST_ITEMS {
        return Err(AllocationError::TooLarge {
            count: largest,
            most: MOST_ITEMS,
        });
    }
    let mut importer = Importer {
        program: empty_program(function, count),
        redirections: Vec::new(),
    };
    let (mut instruction, mut starts) = (Instruction::default(), Vec::with_capacity(blocks));
    for block in 0..blocks {
        let range = function.instructions(block);
        if range.is_empty() || range.start != importer.program.steps.len() || range.end > count {
            return Err(AllocationError::FlawedBlock { block });
        }
        starts.push(importer.start_segment());
        for index in range {
            instruction.read(function, index);
            importer
                .add(&instruction, function.register_count())
                .map_err(|flaw| AllocationError::Flawed {
                    instruction: index,
                    flaw,
                    processor: function.target().processor(),
                })?;
        }
    }
    starts.push(importer.start_segment());
    importer.program.jumps = jumps(function, &starts)?;
    Ok(importer.finish())
}

fn empty_program(function: &impl Function, count: usize) -> Program {
    let unused = |variable: usize| Variable {
        file: File::REGISTERS[variable % 3],
        dwords: 0,
        stands_for: Some((variable as u32, 0)),
    };
    let variables = FIRST_VIRTUAL as usize + function.register_count();
    Program {
        target: function.target(),
        entry: function.entry(),
        variables: Vec::from_iter((0..variables).map(unused)),
        ops: Vec::with_capacity(3 * count),
        touch_count: 0,
        steps: Vec::with_capacity(count),
        segments: vec![Segment {
            first_step: 0,
            sets_exec: false,
        }],
        jumps: Vec::new(),
        links: Vec::new(),
        masks: Vec::new(),
        clobbers: Vec::new(),
        step_of: Vec::from_iter(0..count as u32),
        unfollowed: Vec::new(),
        mergeable_ops: 0,
        mergeable_variables: 0,
        has_far_scratch: false,
    }
}

/// `starts` has the first segment of each block, and then the number of segments.
fn jumps(function: &impl Function, starts: &[u32]) -> Result<Vec<Jump>, AllocationError> {
    let onward = |from| Jump {
        from,
        to: from + 1,
        is_idle: false,
    };
    let blocks = starts.len() - 1;
    let mut jumps = Vec::with_capacity(starts[blocks] as usize + blocks);
    jumps.extend((blocks > 0).then(|| onward(0)));
    for block in 0..blocks {
        let last = starts[block + 1] - 1;
        jumps.extend((starts[block]..last).map(onward));
        for edge in function.successors(block) {
            let to = starts[..blocks].get(edge.to);
            jumps.push(Jump {
                from: last,
                to: *to.ok_or(AllocationError::FlawedBlock { block })?,
                is_idle: edge.is_idle,
            });
        }
    }
    Ok(jumps)
}

impl Importer {
    fn start_segment(&mut self) -> u32 {
        self.program.segments.push(Segment {
            first_step: self.program.steps.len() as u32,
            sets_exec: false,
        });
        self.program.segments.len() as u32 - 1
    }

    fn add(&mut self, instruction: &Instruction, registers: usize) -> Result<(), Flaw> {
        let (index, first_op) = (
            self.program.steps.len() as u32,
            self.program.ops.len() as u32,
        );
        let op_count = u8::try_from(instruction.operands.len()).or(Err(Flaw::TooManyOperands))?;
        let sets_exec = instruction.masks.exec.is_some();
        for (place, operand) in (first_op..).zip(&instruction.operands) {
            let op = match operand.value {
                Value::Virtual(tuple) => self.virtual_op(operand, tuple, registers)?,
                Value::Named(reg) => self.named_op(operand, reg, sets_exec)?,
            };
            let has_lanes = self.program.file_of(&op).has_lanes();
            let is_last = instruction.kind == Kind::Branch || sets_exec && has_lanes;
            if is_last && op.access != Access::Read && !op.is_named() {
                return Err(Flaw::NothingMayFollow(operand.value));
            }
            self.program.add_op(Op {
                halves: operand.halves as u8,
                all_lanes: operand.ignores_exec && has_lanes,
                is_early: operand.is_early && op.access == Access::Write,
                held_until: match operand.held_for {
                    0 => 0,
                    held => index.saturating_add(held),
                },
                ..op
            });
            if operand.fixed.is_some() && !op.is_named() {
                self.redirect([place; 2], operand.fixed);
            }
        }
        self.add_relations(instruction, first_op)?;
        self.add_masks(instruction)?;
        if let Some(clobbers) = &instruction.clobbers {
            self.program.clobbers.push((index, **clobbers));
        }
        let kind = self.kind(instruction, &self.program.ops[first_op as usize..])?;
        self.program.steps.push(Step {
            first_op,
            op_count,
            kind,
            instruction: index,
            side: None,
        });
        if sets_exec {
            let next = self.start_segment();
            self.program.segments[next as usize - 1].sets_exec = true;
        }
        Ok(())
    }

    fn redirect(&mut self, ops: [u32; 2], to: Option<Reg>) {
        let step = self.program.steps.len() as u32;
        self.redirections.push(Redirection { step, ops, to });
    }

    #[inline]
    fn virtual_op(
        &mut self,
        operand: &Operand,
        tuple: Tuple,
        registers: usize,
    ) -> Result<Op, Flaw> {
        let (target, bank, dwords) = (self.program.target, tuple.bank, u32::from(tuple.dwords));
        let (end, capacity) = (u32::from(tuple.first) + dwords, bank.register_count(target));
        let exists = (tuple.register as usize) < registers
            && (1..=capacity).contains(&dwords)
            && end <= MOST_DWORDS;
        let file = File::of(bank).filter(|_| exists);
        let file = file.ok_or(Flaw::NoSuchRegister(operand.value))?;
        let number = FIRST_VIRTUAL + tuple.register;
        let variable = &mut self.program.variables[number as usize];
        if variable.dwords != 0 && variable.file != file {
            return Err(Flaw::TwoBanks(operand.value));
        }
        (variable.file, variable.dwords) = (file, variable.dwords.max(end as u16));

        let mut op = Op::new(number, tuple.first, tuple.dwords, operand.access);
        op.starts = operand.starts & aligned_starts(bank.alignment(dwords, target));
        let unsatisfiable = Flaw::Unsatisfiable(operand.value);
        if let Some(class) = operand.class {
            let (first, last) = class.bounds(bank).ok_or(unsatisfiable)?;
            let index = |reg: Reg| reg.index().unwrap_or_default() as u16;
            (op.lowest, op.highest) = (index(first), index(last));
            op.starts &= aligned_starts(class.alignment(bank).unwrap_or(1));
            if first.dwords() != dwords {
                return Err(unsatisfiable);
            }
        }
        op.highest = op.highest.min(operand.highest);
        let is_right_place = |reg: Reg| {
            reg.bank() == bank && reg.bit_width() == 32 * dwords && reg.check(target).is_ok()
        };
        match op.starts != 0 && operand.fixed.is_none_or(is_right_place) {
            true => Ok(op),
            false => Err(unsatisfiable),
        }
    }

    fn named_op(&mut self, operand: &Operand, reg: Reg, sets_exec: bool) -> Result<Op, Flaw> {
        if operand.access != Access::Read && reg.overlaps(Special::Exec.reg()) && !sets_exec {
            return Err(Flaw::UnsaidExec);
        }
        let Some((file, offset)) = named_place(reg.whole()) else {
            let place = self.program.ops.len() as u32;
            self.program.unfollowed.push((place, reg));
            return Ok(Op::new(0, 0, 0, operand.access));
        };
        if !reg.whole().exists_on(self.program.target) {
            return Err(Flaw::NoSuchRegister(operand.value));
        }
        self.name(file, offset + reg.dwords() as u16);
        Ok(Op::new(
            file as u32,
            offset,
            reg.dwords() as u16,
            operand.access,
        ))
    }

    fn name(&mut self, file: File, end: u16) {
        let named = &mut self.program.variables[file as usize];
        named.dwords = named.dwords.max(end);
    }

    fn add_relations(&mut self, instruction: &Instruction, first_op: u32) -> Result<(), Flaw> {
        let operands = &instruction.operands;
        let mut tied = Vec::new();
        for relation in &instruction.relations {
            let [Some(a), Some(b)] = relation.operands.map(|it| operands.get(usize::from(it)))
            else {
                return Err(Flaw::WrongOperand);
            };
            let ops = relation.operands.map(|place| first_op + u32::from(place));
            let [x, y] = ops.map(|op| self.program.ops[op as usize]);
            match relation.rule {
                _ if ops[0] == ops[1] => return Err(Flaw::WrongOperand),
                Rule::OtherBank { banks, .. } if banks != 2 && banks != 4 => {
                    return Err(Flaw::WrongOperand);
                }
                Rule::Tied => {
                    let can_be_tied = (x.access, y.access) == (Access::Write, Access::Read)
                        && (x.dwords, x.halves, x.is_early) == (y.dwords, BOTH_HALVES, false)
                        && self.program.file_of(&x) == self.program.file_of(&y)
                        && !(x.is_named() || y.is_named() || a.fixed.or(b.fixed).is_some())
                        && !ops.iter().any(|op| tied.contains(op));
                    if !can_be_tied {
                        return Err(Flaw::WrongOperand);
                    }
                    tied.extend(ops);
                    self.redirect([ops[1], ops[0]], None);
                }
                rule => self.link(ops, rule),
            }
        }
        for (early, result) in (first_op..).zip(operands) {
            if result.is_early && result.access != Access::Read {
                for (source, operand) in (first_op..).zip(operands) {
                    if operand.access != Access::Write && source != early {
                        self.link([early, source], Rule::Apart);
                    }
                }
            }
        }
        Ok(())
    }

    fn link(&mut self, ops: [u32; 2], rule: Rule) {
        let program = &mut self.program;
        let [x, y] = ops.map(|op| program.ops[op as usize]);
        if program.file_of(&x) == program.file_of(&y) && x.dwords != 0 && y.dwords != 0 {
            let instruction = program.steps.len() as u32;
            program.links.push(Link {
                instruction,
                ops,
                rule,
            });
        }
    }

    fn add_masks(&mut self, instruction: &Instruction) -> Result<(), Flaw> {
        let masks = instruction.masks;
        if masks == MaskEffect::default() {
            return Ok(());
        }
        let is_not = |place: u8, access| {
            let operand = instruction.operands.get(usize::from(place));
            operand.is_some_and(|it| it.access != access)
        };
        let mut sources = masks.sources.into_iter().flatten();
        if !sources.all(|place| is_not(place, Access::Write))
            || masks
                .result
                .is_some_and(|(place, _)| !is_not(place, Access::Read))
        {
            return Err(Flaw::WrongOperand);
        }
        let index = self.program.steps.len() as u32;
        self.program.masks.push((index, masks));
        Ok(())
    }

    fn kind(&self, instruction: &Instruction, ops: &[Op]) -> Result<StepKind, Flaw> {
        let is_plain = || {
            let is_plain = |op: &Op| op.dwords != 0 && op.halves == BOTH_HALVES && !op.is_early;
            ops.iter().all(is_plain)
                && instruction.masks.exec.is_none()
                && instruction.clobbers.is_none()
                && instruction.relations.is_empty()
        };
        Ok(match (instruction.kind, ops) {
            (Kind::Other | Kind::Branch, _) => StepKind::Other,
            (Kind::Copy, [to, from])
                if (to.access, from.access) == (Access::Write, Access::Read) =>
            {
                let is_alike = (to.dwords, to.all_lanes) == (from.dwords, from.all_lanes)
                    && self.program.file_of(to) == self.program.file_of(from);
                match is_alike && is_plain() {
                    true => StepKind::Copy,
                    false => StepKind::Other,
                }
            }
            (Kind::Constant(bits), [to]) if to.access == Access::Write && to.dwords <= 2 => {
                match is_plain() {
                    true => StepKind::Constant(bits),
                    false => StepKind::Other,
                }
            }
            _ => return Err(Flaw::WrongKind),
        })
    }

    fn finish(mut self) -> Program {
        let mut insertions = Vec::<Insertion>::new();
        for Redirection { step, ops, to } in core::mem::take(&mut self.redirections) {
            if let Some((file, offset)) = to.and_then(named_place) {
                self.name(file, offset + self.program.ops[ops[0] as usize].dwords);
                let place = (file as u32, offset);
                self.program
                    .redirect(step, &ops[..1], place, &mut insertions);
            } else {
                let place = self.program.stand_in(ops[1]);
                self.program.redirect(step, &ops, place, &mut insertions);
                self.program.ops[ops[1] as usize].access = Access::Modify;
            }
        }
        self.program.insert(insertions);
        self.program.mergeable_ops = self.program.ops.len() as u32;
        self.program.mergeable_variables = self.program.variables.len() as u32;
        self.program
    }
}
