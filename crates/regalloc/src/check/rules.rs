//! What must hold of each register and edit, whatever the values are.

use alloc::vec::Vec;
use core::ops::Range;

use amdgpu_regs::budget::Budget;
use amdgpu_regs::{Bank, Features, Reg, Target};

use super::Fault;
use super::claims::{is_transparent, shape};
use crate::{
    Access, Allocation, Edit, Halves, Instruction, Kind, Location, Operand, Options, Rule, Side,
    Source, Spilling, Value,
};

struct Judge<'a> {
    target: Target,
    instructions: &'a [Instruction],
    options: &'a Options,
    allocation: &'a Allocation,
}

pub fn check(
    target: Target,
    instructions: &[Instruction],
    options: &Options,
    allocation: &Allocation,
) -> Vec<Fault> {
    let judge = Judge {
        target,
        instructions,
        options,
        allocation,
    };
    let mut faults = Vec::from_iter((!judge.is_within_limits()).then_some(Fault::PastLimits));
    for (instruction, it) in instructions.iter().enumerate() {
        let registers = allocation.registers(instruction);
        if registers.len() != it.operands.len() {
            let may_go = registers.is_empty() && is_transparent(it) && it.masks.exec.is_none();
            faults.extend((!may_go).then_some(Fault::Missing { instruction }));
            continue;
        }
        for (operand, (&reg, facts)) in registers.iter().zip(&it.operands).enumerate() {
            let why = judge.operand(facts, reg).err();
            let why = why.or_else(|| judge.relations(it, registers, operand).err());
            let why = why.or_else(|| judge.hold(instruction, facts, reg).err());
            faults.extend(why.map(|why| Fault::WrongRegister {
                instruction,
                operand,
                why,
            }));
        }
    }
    let mut last = (0, Side::Before);
    for (edit, it) in allocation.edits.iter().enumerate() {
        let order = require(last <= (it.instruction, it.side), "is out of order");
        faults.extend(
            order
                .and(judge.edit(it))
                .err()
                .map(|why| Fault::WrongEdit { edit, why }),
        );
        last = (it.instruction, it.side);
    }
    faults
}

type Verdict = Result<(), &'static str>;

fn require(holds: bool, why: &'static str) -> Verdict {
    if holds { Ok(()) } else { Err(why) }
}

/// The numbers of an operand that starts at `reg`.
fn numbers(operand: &Operand, reg: Reg) -> Range<u32> {
    reg.index()
        .map_or(0..0, |first| first..first + shape(operand).1)
}

fn overlap(a: &Range<u32>, b: &Range<u32>) -> bool {
    a.start < b.end && b.start < a.end
}

/// Whether the caller chose its register.
fn is_given(operand: &Operand) -> bool {
    matches!(operand.value, Value::Named(_)) || operand.fixed.is_some()
}

impl Judge<'_> {
    fn is_within_limits(&self) -> bool {
        let (it, limits) = (self.allocation, self.options.limits);
        let combined = Budget::new(self.target).combined_vgprs(it.vgprs, it.agprs);
        it.sgprs <= limits.sgprs
            && it.vgprs <= limits.vgprs
            && it.agprs <= limits.agprs
            && combined.is_ok_and(|combined| combined <= limits.combined_vgprs)
    }

    /// What holds of every numbered register that is used.
    fn counted(
        &self,
        bank: Bank,
        numbers: Range<u32>,
        is_chosen: bool,
        is_written: bool,
    ) -> Verdict {
        let count = match bank {
            Bank::Sgpr => self.allocation.sgprs,
            Bank::Vgpr => self.allocation.vgprs,
            Bank::Agpr => self.allocation.agprs,
            _ => return Ok(()),
        };
        require(numbers.end <= count, "is past the count")?;
        numbers
            .filter_map(|it| Reg::new(bank, it, 1).ok())
            .try_for_each(|reg| {
                require(
                    !is_chosen || !self.options.reserved.overlaps(reg),
                    "is reserved",
                )?;
                require(
                    !is_written || self.allocation.written.contains(reg),
                    "is not listed as written",
                )
            })
    }

    fn operand(&self, operand: &Operand, reg: Reg) -> Verdict {
        let ((bank, dwords), numbers) = (shape(operand), numbers(operand, reg));
        self.counted(
            reg.bank(),
            numbers.clone(),
            !is_given(operand),
            operand.access != Access::Read,
        )?;
        match (operand.value, operand.fixed) {
            (Value::Named(named), _) => return require(reg == named, "is not the one named"),
            (_, Some(fixed)) => return require(reg == fixed, "is not the fixed one"),
            _ => {}
        }
        let is_tuple = Reg::new(bank, 0, dwords).is_ok();
        let has_shape =
            reg.bank() == bank && reg.bit_width() == if is_tuple { 32 * dwords } else { 32 };
        require(has_shape, "has the wrong bank or width")?;
        require(
            numbers
                .start
                .is_multiple_of(bank.alignment(dwords, self.target)),
            "is misaligned",
        )?;
        require(
            operand.starts >> (numbers.start % 8) & 1 == 1
                && numbers.start <= operand.highest.into(),
            "starts where it may not",
        )?;
        let members = [Some(reg), reg.lo16(), reg.hi16()].into_iter().flatten();
        let mut members = members.take(if operand.halves == Halves::Both { 1 } else { 3 });
        require(
            operand
                .class
                .is_none_or(|class| members.any(|it| class.contains(it))),
            "is not in its class",
        )
    }

    /// The rules in which the operand at `place` comes first.
    fn relations(&self, instruction: &Instruction, registers: &[Reg], place: usize) -> Verdict {
        let own = &instruction.operands[place];
        let stated = instruction
            .relations
            .iter()
            .filter(|it| usize::from(it.operands[0]) == place);
        let is_early = own.is_early && own.access != Access::Read;
        let sources = (0..)
            .zip(&instruction.operands)
            .filter(|it| is_early && it.0 != place && it.1.access != Access::Write);
        let rules = stated.map(|it| (usize::from(it.operands[1]), it.rule));
        for (other, rule) in rules.chain(sources.map(|it| (it.0, Rule::Apart))) {
            let (operand, &reg) = instruction
                .operands
                .get(other)
                .zip(registers.get(other))
                .ok_or("has a rule with no operand")?;
            if reg.bank() != registers[place].bank() || is_given(own) && is_given(operand) {
                continue;
            }
            let (a, b) = (numbers(own, registers[place]), numbers(operand, reg));
            match rule {
                Rule::Tied => require(a == b, "is not that of its tied source"),
                Rule::Apart => require(!overlap(&a, &b), "overlaps another"),
                Rule::SameOrApart => require(a == b || !overlap(&a, &b), "partly overlaps another"),
                Rule::OtherBank { banks, may_be_same } => {
                    let bank = |number: u32| number.checked_rem(banks.into());
                    let meets = a.clone().any(|x| b.clone().any(|y| bank(x) == bank(y)));
                    require(!meets || may_be_same && a == b, "is in the bank of another")
                }
                Rule::SamePage => require(
                    a.start >> 8 == b.start >> 8,
                    "is in another page than its partner",
                ),
            }?;
        }
        Ok(())
    }

    /// No other variable is written to a register that is held.
    fn hold(&self, index: usize, held: &Operand, reg: Reg) -> Verdict {
        let count = if self.allocation.ignores_holds {
            0
        } else {
            held.held_for as usize
        };
        for (later, instruction) in self
            .instructions
            .iter()
            .enumerate()
            .skip(index + 1)
            .take(count)
        {
            for (operand, &other) in instruction
                .operands
                .iter()
                .zip(self.allocation.registers(later))
            {
                let is_own = match (held.value, operand.value) {
                    (Value::Virtual(a), Value::Virtual(b)) if a.register == b.register => true,
                    _ => is_given(held) && is_given(operand),
                };
                let meets = reg.bank() == other.bank()
                    && overlap(&numbers(held, reg), &numbers(operand, other));
                require(
                    is_own || !meets || operand.access == Access::Read,
                    "is written while it is held",
                )?;
            }
        }
        Ok(())
    }

    /// A register that an edit moves, and the spilling that allows such a move.
    fn kind_of(
        &self,
        edit: &Edit,
        from: Option<Location>,
    ) -> Result<(Reg, Spilling), &'static str> {
        use Location::{Lane, Register, Scratch};
        Ok(match (edit.to, from) {
            (Register(reg), None) if reg.dwords() == 1 => (reg, Spilling::Forbidden),
            (Register(a), Some(Register(b)))
                if a.is_vector() == b.is_vector() && a.dwords() + b.dwords() == 2 =>
            {
                (
                    a,
                    if a.bank() == b.bank() {
                        Spilling::Forbidden
                    } else {
                        Spilling::ToRegisters
                    },
                )
            }
            (Register(reg), Some(Lane { lane, vgpr }))
            | (Lane { lane, vgpr }, Some(Register(reg))) => {
                let is_lane =
                    u32::from(lane) < self.target.wave_size().lanes() && vgpr.bank() == Bank::Vgpr;
                require(
                    is_lane && !reg.is_vector() && reg.dwords() + vgpr.dwords() == 2,
                    "has no such lane",
                )?;
                (reg, Spilling::ToRegisters)
            }
            (Register(reg), Some(Scratch(first))) | (Scratch(first), Some(Register(reg)))
                if reg.is_vector() =>
            {
                let end = first.saturating_add(reg.dwords());
                require(
                    end <= self.allocation.scratch_dwords,
                    "is past the scratch size",
                )?;
                require(
                    end <= self.options.near_scratch_dwords || edit.address_sgprs.is_some(),
                    "cannot reach its scratch",
                )?;
                (reg, Spilling::ToScratch)
            }
            _ => return Err("is no move that the hardware has"),
        })
    }

    fn edit(&self, edit: &Edit) -> Verdict {
        use Location::Register;
        let beside = self
            .instructions
            .get(edit.instruction)
            .ok_or("stands beside no instruction")?;
        require(
            edit.side == Side::Before || beside.kind != Kind::Branch,
            "follows a branch",
        )?;
        let from = match edit.from {
            Source::Location(from) => Some(from),
            Source::Constant(_) => None,
        };
        let (reg, least) = self.kind_of(edit, from)?;
        require(
            least <= self.options.spilling,
            "is a kind of spill that is not allowed",
        )?;
        let is_in = |bank| {
            [Some(edit.to), from]
                .iter()
                .any(|it| matches!(it, Some(Register(reg)) if reg.bank() == bank))
        };
        let is_indirect = is_in(Bank::Agpr) && !is_in(Bank::Vgpr) && from.is_some();
        require(
            !is_indirect || edit.vgpr.is_some() || self.target.has(Features::GFX90A_INSTS),
            "needs a VGPR to pass through",
        )?;
        let mask_bits = self.target.wave_size().lanes();
        require(
            edit.exec_sgprs
                .is_none_or(|it| reg.is_vector() && it.bit_width() == mask_bits),
            "cannot keep `exec` there",
        )?;
        let lent = [edit.exec_sgprs, edit.address_sgprs, edit.vgpr];
        self.edit_registers([Some(edit.to), from], lent)
    }

    fn edit_registers(&self, ends: [Option<Location>; 2], lent: [Option<Reg>; 3]) -> Verdict {
        let [to, from] = ends.map(|end| match end? {
            Location::Register(reg) | Location::Lane { vgpr: reg, .. } => Some(reg),
            Location::Scratch(_) => None,
        });
        let all = [to, from, lent[0], lent[1], lent[2]];
        for (place, reg) in all
            .into_iter()
            .enumerate()
            .filter_map(|it| Some((it.0, it.1?)))
        {
            require(
                reg.check(self.target).is_ok(),
                "has a register that is absent or misaligned",
            )?;
            let numbers = reg
                .index()
                .map_or(0..0, |first| first..first + reg.dwords());
            // A copy for a fixed operand may name a reserved register.
            self.counted(reg.bank(), numbers, place > 1, place != 1)?;
            let mut others = all[..place].iter().flatten();
            require(
                place < 2 || !others.any(|it| it.overlaps(reg)),
                "is lent a register that it uses",
            )?;
        }
        Ok(())
    }
}
