//! The sentences that violations print as: what is wrong, then what would do.

use core::fmt::{self, Display, Formatter};

use amdgpu_targets::WaveSize;

use super::Problem::*;
use super::phrases::{Elsewhere, Wanted};
use super::problem::Misfit;
use super::{Rule, Violation};
use crate::argument::modifier::write_choices;
use crate::{Instruction, InstructionEncoding, SourceModifiers, ValueType};

impl Display for Violation {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.rule() {
            Rule::Availability | Rule::NotModelled | Rule::OperandCount | Rule::VopdSlot => {
                self.instruction_sentence(f)
            }
            Rule::Register
            | Rule::OperandClass
            | Rule::OperandWidth
            | Rule::LaneMask
            | Rule::Alignment
            | Rule::SourceModifier
            | Rule::AgprPlacement
            | Rule::LdsDirect => self.register_sentence(f),
            Rule::MatrixFormat | Rule::MatrixOverlap | Rule::VopdBank | Rule::VopdParity => {
                self.matrix_or_dual_sentence(f)
            }
            Rule::Constant
            | Rule::ValueChanged
            | Rule::LiteralPlacement
            | Rule::OneLiteral
            | Rule::ConstantBus
            | Rule::Offset => self.constant_sentence(f),
            Rule::Modifier | Rule::CachePolicy => self.modifier_sentence(f),
        }?;
        match (self.legal_encoding, self.problem, self.neighbour()) {
            (Some(encoding), ..) => write!(f, "; use {}", self.instruction.with_encoding(encoding)),
            // These have named their neighbours or their range.
            (_, NoSuchRegister { .. } | Misaligned { .. } | Offset(_) | FieldRange { .. }, _)
            | (_, _, None) => Ok(()),
            (_, _, Some(neighbour)) => write!(f, "; use {neighbour}"),
        }
    }
}

impl Violation {
    /// The mnemonic, with the suffix of the encoding that was tried if it has others.
    fn subject(&self) -> Instruction {
        let mut signatures = self.instruction.signatures(self.target);
        let other = |tried: InstructionEncoding| {
            signatures
                .any(|signature| signature.encoding() != tried)
                .then_some(tried)
        };
        let tried = self
            .signature
            .map(|signature| signature.encoding())
            .and_then(other);
        tried.map_or(self.instruction, |encoding| {
            self.instruction.with_encoding(encoding)
        })
    }

    fn encoding(&self) -> InstructionEncoding {
        self.signature
            .map_or(InstructionEncoding::Vop3, |signature| signature.encoding())
    }

    fn instruction_sentence(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (instruction, processor) = (self.instruction, self.target.processor());
        let mnemonic = instruction.mnemonic();
        match self.problem {
            NotOnProcessor => write!(
                f,
                "{mnemonic} does not exist on {processor}; {}",
                Elsewhere(instruction, processor)
            ),
            OtherWaveSize => {
                let other = if self.target.wave_size() == WaveSize::Wave32 {
                    WaveSize::Wave64
                } else {
                    WaveSize::Wave32
                };
                write!(f, "{mnemonic} needs {other} on {processor}")
            }
            NoSuchEncoding => write!(
                f,
                "{instruction} does not exist on {processor}, where {mnemonic} has other encodings"
            ),
            ProcessorNotModelled => write!(f, "the instructions of {processor} are not modelled"),
            OperandCount { found, wanted } => {
                write!(
                    f,
                    "{instruction} takes {wanted} operand{}",
                    if wanted == 1 { "" } else { "s" }
                )?;
                for (index, slot) in self
                    .signature
                    .iter()
                    .flat_map(|it| it.operands())
                    .enumerate()
                {
                    let close = if index + 1 == wanted { ")" } else { "" };
                    write!(
                        f,
                        "{}{}{close}",
                        if index == 0 { " (" } else { ", " },
                        slot.name()
                    )?;
                }
                write!(f, " on {processor}, not {found}")
            }
            LoneHalf => write!(
                f,
                "{mnemonic} is half of a dual-issue instruction; join two with `::`"
            ),
            NotThisHalf => {
                let half = if self.component == 0 {
                    "first"
                } else {
                    "second"
                };
                write!(
                    f,
                    "{mnemonic} cannot be the {half} half of a dual-issue instruction on {processor}"
                )
            }
            NoSharedEncoding(first) => write!(
                f,
                "{mnemonic} cannot follow {first}: one exists only as VOPD, the other only as VOPD3"
            ),
            _ => Ok(()),
        }
    }

    fn register_sentence(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (subject, processor, wave_size) = (
            self.subject(),
            self.target.processor(),
            self.target.wave_size(),
        );
        match self.problem {
            NoSuchRegister { error, .. } | Misaligned { error, .. } => error.fmt(f),
            OutOfReach { reg, .. } => write!(
                f,
                "{reg} is beyond v255, so s_set_vgpr_msb must give its high bits"
            ),
            Class(Misfit { slot, found, .. })
            | Width(Misfit { slot, found, .. })
            | Agpr(Misfit { slot, found, .. }) => {
                write!(
                    f,
                    "{} of {subject} must be {} on {processor}, not {found}",
                    slot.name(),
                    Wanted(slot, wave_size)
                )
            }
            LaneMask(Misfit { found, .. }) => {
                write!(
                    f,
                    "{found} is not a lane mask in {wave_size}, where a mask has {} bits",
                    wave_size.lanes()
                )
            }
            OddGwsData { reg, .. } => write!(
                f,
                "{reg} must be an even register in {subject} on {processor}"
            ),
            Restricted { found, must_be } => write!(
                f,
                "{found} cannot stand here in {subject} on {processor}: it must be {must_be}"
            ),
            SourceModifier { slot, modifiers } => {
                write!(f, "{} of {subject} takes no ", slot.name())?;
                let names = [
                    (SourceModifiers::NEG, "neg"),
                    (SourceModifiers::ABS, "abs"),
                    (SourceModifiers::SEXT, "sext"),
                ];
                write_choices(
                    f,
                    names
                        .iter()
                        .filter(|(flag, _)| modifiers.contains(*flag))
                        .map(|(_, name)| name),
                )?;
                write!(f, " on {processor}")
            }
            MixedBanks { first, second, .. } => {
                write!(
                    f,
                    "{second} and {first} must both be VGPRs or both be AGPRs in {subject}"
                )
            }
            ForeignControl(other) => write!(
                f,
                "this operand of {subject} has the bits of {other}, and not of {processor}"
            ),
            LdsDirect(why) => write!(f, "lds_direct {why}"),
            _ => self.image_sentence(f),
        }
    }

    fn image_sentence(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.problem {
            ImageWidth {
                found, dwords, why, ..
            } => write!(
                f,
                "{found} has {} registers, and {why} ask for {dwords}",
                found.dwords()
            ),
            ImageAddresses { found, wanted } => write!(
                f,
                "the list has {found} addresses, and dim and a16 ask for {wanted}"
            ),
            _ => Ok(()),
        }
    }

    fn matrix_or_dual_sentence(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.problem {
            MatrixFormat {
                found,
                format,
                dwords,
                ..
            } => {
                write!(
                    f,
                    "{found} has {} registers, and a matrix of {format} has {dwords}",
                    found.dwords()
                )
            }
            MatrixOverlap { addend, result } => {
                write!(f, "{addend} must be the result {result}, or not overlap it")
            }
            VopdBank { x, y, banks, .. } => {
                write!(
                    f,
                    "{y} is in the bank of {x} in the first half: their numbers must differ modulo {banks}"
                )
            }
            VopdDestinations { x, y, .. } if self.encoding() == InstructionEncoding::Vopd3 => {
                write!(f, "{y} overlaps {x}, which the first half writes")
            }
            VopdDestinations { x, y, .. } => write!(
                f,
                "one destination must be even and the other odd, unlike {x} and {y}"
            ),
            _ => Ok(()),
        }
    }

    fn constant_sentence(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (subject, processor) = (self.subject(), self.target.processor());
        match self.problem {
            Constant(error) => error.fmt(f),
            Offset(error) => error.fmt(f),
            FieldRange {
                found,
                least,
                greatest,
            } => {
                write!(
                    f,
                    "{subject} takes an integer from {least} to {greatest} here, not {found}"
                )
            }
            ValueChanged {
                written,
                encoded,
                ty,
            } => {
                match (encoded.value_read(), ty) {
                    (bits, ValueType::F64) => {
                        write!(f, "{written} is read as {:?}", f64::from_bits(bits))
                    }
                    (bits, ValueType::I64) => write!(f, "{written} is read as {}", bits as i64),
                    (bits, _) => write!(f, "{written} is read as {bits:#x}"),
                }?;
                encoded.loss().map_or(Ok(()), |loss| write!(f, ": {loss}"))
            }
            NoLiteralHere { written, hint } => {
                write!(
                    f,
                    "{written} is not an inline constant, and {subject} takes no literal here on {processor}; "
                )?;
                match hint {
                    Some(hint) => write!(f, "use {hint}"),
                    None => f.write_str("move it to a register first"),
                }
            }
            SecondLiteral { first, second } => {
                write!(
                    f,
                    "{second} would be a second literal after {first}; move one to a register"
                )
            }
            ConstantBus {
                used: [Some(first), None],
                extra,
            } => write!(
                f,
                "{subject} can read one scalar value on {processor}, and {extra} is a second after {first}; move one to a VGPR"
            ),
            ConstantBus {
                used: [Some(first), Some(second)],
                extra,
            } => write!(
                f,
                "an instruction can read two scalar values on {processor}, and {extra} is a third after {first} and {second}; move one to a VGPR"
            ),
            _ => Ok(()),
        }
    }

    fn modifier_sentence(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (subject, processor) = (self.subject(), self.target.processor());
        let controls = self
            .signature
            .iter()
            .flat_map(|it| it.modifiers())
            .filter(|kind| kind.is_dpp_control());
        match self.problem {
            BadModifier(error) => error.fmt(f),
            ModifierNotTaken(modifier)
                if modifier.kind().is_dpp_control() && controls.clone().next().is_some() =>
            {
                write!(
                    f,
                    "{subject} takes no {} on {processor}, only ",
                    modifier.kind()
                )?;
                write_choices(f, controls)
            }
            ModifierNotTaken(modifier) => write!(
                f,
                "{subject} takes no {} with these operands on {processor}",
                modifier.kind()
            ),
            HighLaneOfScalar { reg, source } => write!(
                f,
                "{processor} reads only the low dword of {reg} here; clear element {source} of op_sel and op_sel_hi"
            ),
            ModifierCount { found, most } => write!(
                f,
                "no instruction has more than {most} modifiers, and this has {found}"
            ),
            ModifierMissing(kind) => write!(f, "{subject} needs {kind} with these operands"),
            DppControlMissing => {
                write!(f, "{subject} needs ").and_then(|()| write_choices(f, controls))
            }
            ModifierRepeated { first, second } => {
                write!(f, "{second} sets the field that {first} has set")
            }
            ModifierOrder { first, second } => write!(f, "{second} must come before {first}"),
            ListElement { list, element } => write!(
                f,
                "element {element} of {list} must be 0 in {subject} on {processor}"
            ),
            ModifierValue(modifier, why) | CachePolicy(modifier, why) => {
                write!(f, "{modifier} {why}")
            }
            ReturnMissing(modifier) => write!(
                f,
                "{subject} needs {modifier} to return the old value to its destination"
            ),
            _ => Ok(()),
        }
    }
}
