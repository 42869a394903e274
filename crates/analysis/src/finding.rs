//! What the rules find.

use alloc::boxed::Box;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt;

use amdgpu_codec::{DecodeError, Inst};
use amdgpu_regs::{Bank, Reg, Special};

use crate::hazards::{self, Hazard};
use crate::rule::{Rule, Severity};
use crate::step::Step;
use crate::waits::Early;

/// One fault in the code, or one place that could not be judged. It prints as its message.
#[derive(Clone, Debug)]
pub struct Finding {
    address: u64,
    inst: Option<Inst>,
    problem: Problem,
    cause: Option<Step>,
    fix: Vec<Inst>,
}

#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum Problem {
    #[error(transparent)]
    Undecodable(DecodeError),
    #[error("this leads to {target:#x}, which is not the start of an instruction")]
    InsideInstruction { target: u64 },
    #[error("a wave runs on past the end of the code; end this path with `s_endpgm`")]
    RunsOn,
    #[error("this leads to {target:#x}, where there is no code")]
    Outside { target: u64 },
    #[error("the target is only known when the code runs, so what lies there is not judged")]
    UnknownTarget,
    #[error("a register's number is only known when the code runs, so its use is not judged")]
    UnknownRegister,
    #[error(
        "{reg} lies past the {room} {bank}s that the descriptor provides; the code needs {needed}"
    )]
    Unallocated {
        reg: Reg,
        bank: Bank,
        room: u32,
        needed: u32,
    },
    #[error("{reg} lies past accum_offset {accum_offset}, where the AGPRs are")]
    Aliased { reg: Reg, accum_offset: u32 },
    #[error("{} is read, but is set neither at entry nor on any path to here", spelled(*reg))]
    Unset { reg: Reg },
    #[error(
        "{reg} is read, but is never set; where older processors put a workgroup ID there, gfx12 keeps it in {place}"
    )]
    WorkgroupIdMoved { reg: Reg, place: &'static str },
    #[error(transparent)]
    Early(Early),
    #[error("this accesses LDS, but the kernel has 0 bytes of it and declares no dynamic LDS")]
    NoLds,
    #[error("this accesses scratch memory, but the kernel has 0 bytes of it and no dynamic stack")]
    NoScratch,
    #[error("this accesses scratch memory, but some path to it has not set `flat_scratch`")]
    FlatScratchUnset,
    #[error("this loads from past the kernel's {bytes} bytes of arguments")]
    PastKernarg { bytes: u32 },
    #[error(
        "the function returns through {reg}, which on some path no longer holds its return address"
    )]
    ReturnAddressLost { reg: Reg },
    #[error("{reg} is read after a call of a function that changes it")]
    Clobbered { reg: Reg },
    #[error("{0}")]
    Hazard(Box<hazards::Report>),
}

/// Assembly has no name for the bit `scc`, and MIR's `$scc` would puzzle a reader.
fn spelled(reg: Reg) -> String {
    if reg == Special::Scc.reg() {
        "scc".into()
    } else {
        reg.to_string()
    }
}

impl Problem {
    fn rule(&self) -> Rule {
        match *self {
            Self::Undecodable(_) | Self::InsideInstruction { .. } => Rule::Undecodable,
            Self::RunsOn | Self::Outside { .. } => Rule::FallsOffEnd,
            Self::UnknownTarget => Rule::UnknownTarget,
            Self::UnknownRegister => Rule::UnknownRegister,
            Self::Unallocated { .. } => Rule::RegisterUnallocated,
            Self::Aliased { .. } => Rule::RegisterAliased,
            Self::Unset { .. } | Self::WorkgroupIdMoved { .. } => Rule::RegisterUnset,
            Self::Early(early) => early.rule(),
            Self::NoLds => Rule::LdsUnallocated,
            Self::NoScratch => Rule::ScratchUnallocated,
            Self::FlatScratchUnset => Rule::FlatScratchUnset,
            Self::PastKernarg { .. } => Rule::KernargOverrun,
            Self::ReturnAddressLost { .. } => Rule::ReturnAddressLost,
            Self::Clobbered { .. } => Rule::RegisterClobbered,
            Self::Hazard(ref report) => report.rule,
        }
    }
}

impl Finding {
    pub(crate) fn new(step: &Step, problem: Problem) -> Self {
        Self {
            inst: Some(step.inst),
            ..Self::at(step.address, problem)
        }
    }

    /// A finding at an address that holds no instruction.
    pub(crate) fn at(address: u64, problem: Problem) -> Self {
        Self {
            address,
            inst: None,
            problem,
            cause: None,
            fix: Vec::new(),
        }
    }

    pub(crate) fn caused_by(self, cause: &Step) -> Self {
        Self {
            cause: Some(*cause),
            ..self
        }
    }

    pub(crate) fn fixed_by(self, fix: impl IntoIterator<Item = Inst>) -> Self {
        Self {
            fix: fix.into_iter().collect(),
            ..self
        }
    }

    /// The rule that it breaks.
    pub fn rule(&self) -> Rule {
        self.problem.rule()
    }

    /// The hazard that it is a case of, if it is one.
    pub fn hazard(&self) -> Option<Hazard> {
        match &self.problem {
            Problem::Hazard(report) => report.hazard,
            _ => hazards::behind_wait(&self.fix),
        }
    }

    /// How much it matters.
    pub fn severity(&self) -> Severity {
        self.rule().severity()
    }

    /// The address of the instruction at fault. For a missing wait, that is the first to touch the
    /// register too early.
    pub fn address(&self) -> u64 {
        self.address
    }

    /// The instruction at fault, unless the address holds none.
    pub fn inst(&self) -> Option<&Inst> {
        self.inst.as_ref()
    }

    /// The earlier instruction that makes it a fault, such as the load that is still outstanding.
    pub fn cause(&self) -> Option<&Step> {
        self.cause.as_ref()
    }

    /// The instructions that mend the fault if they are put directly before it, after any label.
    pub fn fix(&self) -> &[Inst] {
        &self.fix
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.problem)?;
        for (index, inst) in self.fix.iter().enumerate() {
            write!(
                f,
                "{} `{inst}`",
                if index == 0 { "; insert" } else { " and" }
            )?;
        }
        f.write_str(if self.fix.is_empty() {
            ""
        } else {
            " before this"
        })
    }
}
