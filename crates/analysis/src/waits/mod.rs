//! The rules about waits.
//!
//! A memory instruction only starts its work, and adds one to a counter until that is done. The
//! hardware does not hold back an instruction that uses the result. The code must first wait for
//! the counter to fall far enough, on every path.
//!
//! One pass follows the [`registers`] that such operations hold. Another follows those on [`lds`],
//! and runs only if the first has met something that could go wrong there.

mod calls;
mod comparisons;
mod conflict;
mod counter;
mod event;
mod implied;
mod lds;
mod outstanding;
mod registers;
mod search;
mod shortfall;

use alloc::vec::Vec;

use amdgpu_codec::Inst;
use amdgpu_regs::Reg;
use amdgpu_targets::{Processor, Severity};

use crate::explanation::{Example, Explanation};
use crate::finding::{Finding, Problem};
use crate::program::Program;
use crate::solver;
use calls::Calls;
use event::{Holds, Machine};
pub(crate) use lds::{LDS_RACE, is_lds_access};
use outstanding::Outstanding;
use registers::Registers;
use search::AllPaths;
pub(crate) use shortfall::Early;
use shortfall::{Shortfall, merged};

pub(crate) const MISSING_WAIT: Explanation = Explanation {
    summary: "a register or LDS is touched while a memory operation may still write or read it",
    details: "A memory instruction only starts its work, and adds one to a counter until that is done. \
        A wait for a count of n covers the operations that have at least n later ones of their kind, on \
        every path. Scalar loads end in any order, so only a count of 0 covers them.",
    evidence: "The manuals, \"Data dependency resolution\" (CDNA3 section 4.4, RDNA3 section 5.6): the \
        hardware does not hold back an instruction that uses a load's result.",
    example: Example::new(
        Processor::Gfx942,
        "global_load_dword v1, v0, s[0:1]; global_load_dword v2, v0, s[0:1] offset:4; {}; \
         v_add_u32 v3, v1, v2; s_endpgm",
    )
    .with_twins("s_waitcnt vmcnt(1)", "s_waitcnt vmcnt(0)"),
};

pub(crate) const DISPUTED_WAIT: Explanation = Explanation {
    summary: "a wait is missing that LLVM makes, though the manuals ask for none",
    details: "From gfx11 on, arithmetic on one half of a VGPR needs a wait for a 16-bit load into the other \
        half. On gfx1150 to gfx1152, two samples into one VGPR need a wait between them.",
    evidence: "llvm-project pull requests 157795 and 165587 found the other half disturbed. By pull request \
        127991 a point sample may run as a load, and so overtake another sample.",
    example: Example::new(
        Processor::Gfx1101,
        "global_load_d16_hi_b16 v1, v0, s[0:1]; {}; v_add_nc_u16 v1.l, v0.l, 1; s_endpgm",
    )
    .with_twins("", "s_waitcnt vmcnt(0)"),
};

pub(crate) fn check(program: &Program, findings: &mut Vec<Finding>) {
    let mut found = Setting::new(program, Severity::Warning, true).shortfalls();
    // The wait for a warning must not hide an error after it.
    if found.iter().any(|it| it.early.severity() < Severity::Error) {
        found.retain(|it| it.early.severity() < Severity::Error);
        found.extend(Setting::new(program, Severity::Error, true).shortfalls());
        found = merged(found.into_iter().map(|it| Shortfall {
            earlier: None,
            ..it
        }));
    }
    findings.extend(found.into_iter().map(|it| {
        Finding::new(&program.steps[it.step], Problem::Early(it.early))
            .caused_by(&program.steps[it.cause])
            .fixed_by(it.wait.instructions(program.target))
    }));
}

/// The waits that mend the findings of severity `least` and worse, each with the step that it goes
/// before, in order. With notes, there is also one wherever a fault cannot be ruled out.
///
/// Each is as late and as weak as it can be, where lint asks for one wait that serves several uses.
pub(crate) fn insertions(
    program: &Program,
    least: Severity,
) -> impl Iterator<Item = (usize, Vec<Inst>)> {
    let found = Setting::new(program, least, false).shortfalls().into_iter();
    found.map(|it| (it.step, it.wait.instructions(program.target)))
}

/// Calls `visit` with each step, in order, and each register that a load may still fill there.
pub(crate) fn for_each_load_in_flight(program: &Program, mut visit: impl FnMut(usize, Reg)) {
    let setting = Setting::new(program, Severity::Error, false);
    let pass = Registers::new(&setting, &[]);
    let starts = solver::forward(
        program,
        &AllPaths::new(program, &pass),
        Outstanding::default(),
    );
    for (block, start) in starts.into_iter().enumerate() {
        pass.scan_with(
            block,
            &mut start.unwrap_or_default(),
            &mut Vec::new(),
            |step, outstanding| {
                let results = outstanding
                    .held
                    .iter()
                    .filter(|it| matches!(it.holds, Holds::Results(_)));
                results.for_each(|held| visit(step, held.reg));
            },
        );
    }
}

/// What both passes go by.
struct Setting<'p> {
    program: &'p Program,
    machine: Machine,
    calls: Calls,
    /// What matters less than this is passed over.
    least: Severity,
    /// A wait that is missing is blamed for the later faults that it could mend too.
    merges: bool,
    /// Some path ends by giving up its VGPRs.
    deallocates: bool,
}

impl<'p> Setting<'p> {
    fn new(program: &'p Program, least: Severity, merges: bool) -> Self {
        let machine = Machine::new(program, least == Severity::Note);
        let lasts = program.blocks.iter().filter(|it| it.successor_count == 0);
        let mut endings = lasts.flat_map(|it| program.steps[it.steps.clone()].iter().rev().take(4));
        Self {
            program,
            machine,
            calls: Calls::new(program, &machine),
            least,
            merges,
            deallocates: endings.any(|step| registers::deallocates(&step.inst)),
        }
    }

    fn shortfalls(&self) -> Vec<Shortfall> {
        let of_registers = |made| {
            let pass = Registers::new(self, made);
            let found = search::shortfalls(self.program, &pass, Outstanding::default());
            (merged(found), pass.is_lds_at_risk.get())
        };
        let (found, is_lds_at_risk) = of_registers(&[]);
        if !is_lds_at_risk {
            return found;
        }
        // Lint judges the code as it stands. Waits that are to be inserted serve one another.
        let of_lds = lds::shortfalls(self, if self.merges { &[] } else { &found });
        let found = if self.merges || of_lds.is_empty() {
            found
        } else {
            of_registers(&of_lds).0
        };
        merged(
            found
                .into_iter()
                .chain(of_lds.iter().copied())
                .map(|it| Shortfall {
                    earlier: None,
                    ..it
                }),
        )
    }
}
