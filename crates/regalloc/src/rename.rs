//! From named registers to virtual ones.

use alloc::vec;
use alloc::vec::Vec;

use amdgpu_regs::{Reg, RegSet};

use crate::groups::Groups;
use crate::import::import;
use crate::liveness::{Liveness, Paths};
use crate::{AllocationError, Function, Tuple};

/// Virtual registers to stand in place of named ones.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Renaming {
    registers: Vec<Tuple>,
    operands: Vec<Option<Tuple>>,
    starts: Vec<u32>,
}

impl Renaming {
    /// The new virtual registers, whole. They are numbered after the function's own, in the order
    /// of their first use, which says nothing of the old numbers.
    pub fn registers(&self) -> &[Tuple] {
        &self.registers
    }

    /// For each operand of an instruction, what takes its place, if anything does.
    pub fn operands(&self, instruction: usize) -> &[Option<Tuple>] {
        match self.starts.get(instruction..instruction.saturating_add(2)) {
            Some(&[start, end]) => &self.operands[start as usize..end as usize],
            _ => &[],
        }
    }
}

/// Gives each value in a named SGPR, VGPR or AGPR a virtual register of its own, shared only with
/// those that it forms tuples with.
///
/// Values from the [entry](Function::entry) and values in `kept` stay where they are, and so do
/// the rest of their tuples, and any that would be wider than `most_dwords`.
///
/// # Errors
///
/// The description of the code is flawed.
pub fn rename(
    function: &impl Function,
    kept: &RegSet,
    most_dwords: u16,
) -> Result<Renaming, AllocationError> {
    let program = import(function)?;
    let liveness = Liveness::new(&program, &mut Paths::new(&program));
    let groups = Groups::of_tuples(&program, &liveness, true);
    let mut stays = vec![false; liveness.webs.len()];
    for (number, web) in (0..).zip(&liveness.webs) {
        let reg = Reg::new(web.file.bank(), web.offset.into(), 1);
        let mut steps = liveness
            .touches(number)
            .iter()
            .map(|it| &program.steps[it.step as usize]);
        stays[groups.root(number) as usize] |= !web.is_named()
            || web.is_from_entry
            || !reg.is_ok_and(|reg| !kept.overlaps(reg))
            || groups.of(number).width() > most_dwords.into()
            // A step that was put in has a fixed register at its other end.
            || steps.any(|step| step.side.is_some());
    }
    let mut renaming = Renaming {
        registers: Vec::new(),
        operands: Vec::with_capacity(program.ops.len()),
        starts: vec![0],
    };
    let mut tuples = vec![None; liveness.webs.len()];
    for step in program.steps.iter().filter(|step| step.side.is_none()) {
        for op in &program.ops[step.ops()] {
            let web = liveness.web_of[op.touches()].first().copied();
            let web = web.filter(|&web| !stays[groups.root(web) as usize]);
            renaming.operands.push(web.map(|web| {
                let group = groups.of(web);
                let whole = tuples[groups.root(web) as usize].get_or_insert_with(|| {
                    let number = (function.register_count() + renaming.registers.len()) as u32;
                    let whole =
                        Tuple::new(number, program.file_of(op).bank(), group.width() as u16);
                    renaming.registers.push(whole);
                    whole
                });
                whole.part((groups.shift(web) - group.low) as u16, op.dwords)
            }));
        }
        renaming.starts.push(renaming.operands.len() as u32);
    }
    Ok(renaming)
}
