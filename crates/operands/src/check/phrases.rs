//! The parts of messages that take some working out.

use core::fmt::{self, Display, Formatter};

use amdgpu_regs::{Bank, RegClass};
use amdgpu_targets::{Processor, WaveSize};

use super::problem::Scalar;
use crate::argument::modifier::write_choices;
use crate::table::instruction::Holds;
use crate::{Control, Instruction, OperandSlot};

impl Display for Scalar {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Reg(reg) => reg.fmt(f),
            Self::Implicit(reg) => write!(f, "the implicit {reg}"),
            Self::Literal(literal) => write!(f, "the literal {literal}"),
        }
    }
}

/// What to use in place of an instruction that the processor lacks, or where to find it.
pub(super) struct Elsewhere(pub Instruction, pub Processor);

impl Display for Elsewhere {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self(instruction, processor) = *self;
        if let Some(former) = instruction.former_name(processor) {
            return write!(f, "it is called {} there", former.mnemonic());
        }
        let owners = Processor::iter().filter(|it| !it.is_generic() && instruction.exists_on(*it));
        match (
            owners.clone().find(|&owner| owner > processor),
            owners.last(),
        ) {
            (Some(next), _) => write!(f, "the next processor that has it is {next}"),
            (_, Some(last)) => write!(f, "the last processor that has it is {last}"),
            _ => f.write_str("only generic processors have it"),
        }
    }
}

/// What a slot takes, in words.
pub(super) struct Wanted(pub &'static OperandSlot, pub WaveSize);

impl Display for Wanted {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self(slot, wave_size) = *self;
        if let Some(reg) = slot.fixed_register(wave_size) {
            return reg.fmt(f);
        }
        match (slot.class(wave_size), slot.holds) {
            (Some(class), Holds::Tuples(_, widths)) => {
                write_choices(f, (1..=16).filter(|dwords| widths >> (dwords - 1) & 1 == 1))?;
                f.write_str(if class.has_bank(Bank::Agpr) {
                    " VGPRs or AGPRs"
                } else {
                    " VGPRs"
                })
            }
            (Some(_), Holds::ClassOrOff(_)) => f.write_str("a VGPR or off"),
            (
                _,
                Holds::Field {
                    control:
                        Some(
                            control @ (Control::ExportTarget
                            | Control::Attribute
                            | Control::Parameter),
                        ),
                    ..
                },
            ) => control.fmt(f),
            (Some(class), _) => write_class(f, class, slot.operand_type().is_some()),
            (_, Holds::Off) => f.write_str("off"),
            (
                _,
                Holds::Field {
                    control: Some(control),
                    ..
                },
            ) => write!(f, "an integer or {control}"),
            (_, Holds::Constant) => f.write_str("a constant"),
            _ => f.write_str("an integer"),
        }
    }
}

fn write_class(f: &mut Formatter<'_>, class: RegClass, takes_constants: bool) -> fmt::Result {
    let banks = [Bank::Vgpr, Bank::Agpr, Bank::Sgpr]
        .into_iter()
        .filter(|&bank| class.has_bank(bank));
    write!(f, "a {}-bit ", class.bit_width())?;
    write_choices(f, banks)?;
    let limits = [
        ("Lo128", " below v128"),
        ("XM0", " other than m0"),
        ("XEXEC", " other than exec"),
        ("XNULL", " other than null"),
    ];
    let mut limits = limits
        .iter()
        .filter(|(mark, _)| class.name().contains(mark));
    if let Some((_, first)) = limits.next() {
        f.write_str(first)?;
        limits
            .try_for_each(|(_, next)| write!(f, " or{}", next.trim_start_matches(" other than")))?;
    }
    f.write_str(if takes_constants {
        " or a constant"
    } else {
        ""
    })
}
