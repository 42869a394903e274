//! Why an attempt failed, in the caller's terms.

use alloc::vec::Vec;

use amdgpu_regs::Reg;

use super::{Misses, Outcome};
use crate::groups::Misfit;
use crate::liveness::Liveness;
use crate::program::{FIRST_VIRTUAL, File, Program};
use crate::{AllocationError, Flaw, Tuple, Value};

pub(super) fn misses(
    program: &Program,
    liveness: &Liveness,
    outcomes: &[Outcome; File::COUNT],
    misfit: Option<&Misfit>,
) -> Misses {
    let processor = program.target.processor();
    let mut excess = [0, 1, 2].map(|file| {
        outcomes[file]
            .found
            .count
            .saturating_sub(outcomes[file].limit)
    });
    let over = File::REGISTERS
        .into_iter()
        .rev()
        .find(|&file| excess[file as usize] != 0);
    let error = match (over, misfit) {
        (None, Some(&Misfit { step, op })) => {
            let op = &program.ops[op as usize];
            excess[program.file_of(op) as usize % 3] = 1;
            let value = value_of(program, op.variable, op.offset, op.dwords);
            AllocationError::Flawed {
                instruction: program.steps[step as usize].instruction as usize,
                flaw: value.map_or(Flaw::WrongOperand, Flaw::Unsatisfiable),
                processor,
            }
        }
        _ => {
            let file = over.unwrap_or(File::Vgpr);
            let outcome = &outcomes[file as usize];
            AllocationError::OutOfRegisters {
                instruction: program.steps[outcome.peak_point as usize / 2].instruction as usize,
                bank: file.bank(),
                needed: if outcome.peak > outcome.limit {
                    outcome.peak
                } else {
                    outcome.found.count
                },
                limit: outcome.limit,
                live: live_at(program, liveness, file, outcome.peak_point),
                processor,
            }
        }
    };
    Misses {
        counts: [0, 1, 2].map(|file| outcomes[file].found.count),
        excess,
        error,
    }
}

/// What the caller knows these dwords as.
fn value_of(program: &Program, variable: u32, offset: u16, dwords: u16) -> Option<Value> {
    let (variable, first) = program.variables[variable as usize].stands_for?;
    let (bank, first) = (
        program.variables[variable as usize].file.bank(),
        first + offset,
    );
    match variable.checked_sub(FIRST_VIRTUAL) {
        Some(register) => Some(
            Tuple {
                register,
                bank,
                first,
                dwords,
            }
            .into(),
        ),
        None => Reg::new(bank, first.into(), dwords.into())
            .ok()
            .map(Value::from),
    }
}

fn live_at(program: &Program, liveness: &Liveness, file: File, point: u32) -> Vec<Value> {
    let webs = liveness
        .webs_in(file)
        .filter(|&web| liveness.is_live(web, point));
    let webs = webs.map(|web| &liveness.webs[web as usize]);
    let mut live =
        Vec::from_iter(webs.filter_map(|web| value_of(program, web.variable, web.offset, 1)));
    live.sort_unstable();
    live.dedup_by(|next, run| match (*next, run) {
        (Value::Virtual(next), Value::Virtual(run)) => {
            let follows = next.register == run.register && next.first <= run.first + run.dwords;
            run.dwords = if follows {
                next.first + 1 - run.first
            } else {
                run.dwords
            };
            follows
        }
        _ => false,
    });
    live
}
