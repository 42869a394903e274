//! The 9-bit source field of an ALU instruction. A scalar instruction has the low 8 bits.
//!
//! | Codes | Meaning |
//! |---|---|
//! | 0 to 127 | SGPRs, trap temporaries and special registers |
//! | 128 to 208, 240 to 248 | inline constants |
//! | 233, 234, 249, 250 | a DPP8, SDWA or DPP dword follows, and holds the source |
//! | 230, 231, 235 to 239, 251 to 254 | read-only values such as `src_shared_base` and `src_scc` |
//! | 254 on gfx1250, 255 | a 64-bit or 32-bit literal follows |
//! | 256 to 511 | VGPRs |

use core::fmt;

use amdgpu_regs::{Encoding, Reg, RegError};
use amdgpu_targets::{Features, Processor, Target};

use crate::{Constant, InlineConstant, LiteralWidth, ValueType};

/// What a source field names.
///
/// ```
/// use amdgpu_operands::{Processor, Source, ValueType, reg};
///
/// let target = Processor::Gfx942.target();
/// assert_eq!(Source::decode(260, ValueType::F64, target), Ok(Source::Reg(reg!(v[4:5]))));
/// assert_eq!(Source::Sdwa.encode(ValueType::F32, target), Ok(249));
/// assert!(Source::decode(209, ValueType::F32, target).is_err());
/// ```
///
/// | Source codes | Meaning |
/// |---|---|
/// | 0 to 127 | SGPRs, trap temporaries, `vcc`, `m0`, `null`, `exec` and the like |
/// | 128 to 192 | the integers 0 to 64 |
/// | 193 to 208 | the integers -1 to -16 |
/// | 240 to 247 | 0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0 |
/// | 248 | 1/(2π), from gfx8 on |
/// | 233, 234, 249, 250 | a DPP8, SDWA or DPP dword follows |
/// | 230, 231, 235 to 239, 251 to 254 | read-only values such as `src_shared_base` |
/// | 254 on gfx1250 and gfx1251 | a 64-bit literal follows |
/// | 255 | a 32-bit literal follows |
/// | 256 to 511 | VGPRs |
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Source {
    /// A register as wide as the operand.
    ///
    /// The field does not say whether a vector register is an AGPR, which half is meant, or the
    /// high bits of its number; [`Encoding`] has those.
    Reg(Reg),
    /// An inline constant.
    Inline(InlineConstant),
    /// A literal follows the instruction.
    Literal(LiteralWidth),
    /// An SDWA dword follows.
    Sdwa,
    /// A DPP dword follows.
    Dpp,
    /// A DPP8 dword follows.
    Dpp8,
    /// A DPP8 dword follows, and inactive lanes are fetched too.
    Dpp8FetchInactive,
}

/// The sources that say what follows the instruction, with their codes and what each needs.
const ESCAPES: [(Source, u16, Features); 6] = [
    (Source::Dpp8, 233, Features::DPP8),
    (Source::Dpp8FetchInactive, 234, Features::DPP8),
    (Source::Sdwa, 249, Features::SDWA),
    (Source::Dpp, 250, Features::DPP),
    (
        Source::Literal(LiteralWidth::Bits64),
        LiteralWidth::Bits64.code(),
        Features::LITERALS_64_BIT,
    ),
    (
        Source::Literal(LiteralWidth::Bits32),
        LiteralWidth::Bits32.code(),
        Features::empty(),
    ),
];

impl Source {
    /// What `code` names in an operand of type `ty`.
    ///
    /// A VGPR tuple is given even where it is misaligned; [`Reg::check`] says so.
    ///
    /// # Errors
    ///
    /// The code is over 511, is reserved on `target`, or starts no register of that width.
    #[doc(alias = "decodeSrcOp")]
    #[inline]
    pub fn decode(code: u16, ty: ValueType, target: Target) -> Result<Self, SourceError> {
        let encoding = Encoding::from_source_code(code).ok_or(SourceError::TooWide { code })?;
        if let Some(inline) = InlineConstant::from_code(code, target) {
            return Ok(Self::Inline(inline));
        }
        let escape = ESCAPES
            .iter()
            .find(|&&(_, escape, needs)| escape == code && target.has(needs));
        if let Some(&(source, ..)) = escape {
            return Ok(source);
        }
        encoding
            .decode(ty.bit_width(), target)
            .map(Self::Reg)
            .map_err(|error| match encoding.decode(32, target) {
                Ok(_) => error.into(),
                Err(_) => SourceError::Reserved {
                    code,
                    processor: target.processor(),
                },
            })
    }

    /// The code that names this source in an operand of type `ty`.
    ///
    /// # Errors
    ///
    /// `target` lacks the source, or it is a register that is misaligned or of another width.
    #[inline]
    pub fn encode(self, ty: ValueType, target: Target) -> Result<u16, SourceError> {
        let code = match self {
            Self::Reg(reg) => {
                reg.check(target)?;
                let is_as_wide = |encoding: &Encoding| {
                    encoding
                        .decode(ty.bit_width(), target)
                        .is_ok_and(|read| read.overlaps(reg))
                        && (!reg.is_16_bit() || ty.bit_width() == 16)
                        && (reg.dwords() == ty.bit_width().div_ceil(32)
                            || !reg.is_vector() && adapts(reg))
                };
                let encoding = reg.encoding(target).filter(is_as_wide);
                Some(
                    encoding
                        .ok_or(SourceError::WrongWidth { reg, ty })?
                        .source_code(),
                )
            }
            Self::Inline(inline) => {
                InlineConstant::from_code(inline.code(), target).map(InlineConstant::code)
            }
            _ => ESCAPES
                .iter()
                .find(|&&(source, _, needs)| source == self && target.has(needs))
                .map(|&(_, code, _)| code),
        };
        code.ok_or(SourceError::NotOnProcessor {
            what: self,
            processor: target.processor(),
        })
    }
}

/// Whether one code stands for the register in operands of several widths, as that of `null` does.
fn adapts(reg: Reg) -> bool {
    reg.is_inline_value() || reg.at_bit_width(32).is_some() && reg.at_bit_width(64).is_some()
}

impl From<Constant> for Source {
    #[inline]
    fn from(constant: Constant) -> Self {
        match constant {
            Constant::Inline(inline) => Self::Inline(inline),
            Constant::Literal32(_) => Self::Literal(LiteralWidth::Bits32),
            Constant::Literal64(_) => Self::Literal(LiteralWidth::Bits64),
        }
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Reg(reg) => reg.fmt(f),
            Self::Inline(inline) => inline.fmt(f),
            Self::Literal(LiteralWidth::Bits32) => f.pad("a 32-bit literal"),
            Self::Literal(LiteralWidth::Bits64) => f.pad("a 64-bit literal"),
            Self::Sdwa => f.pad("SDWA"),
            Self::Dpp => f.pad("DPP"),
            Self::Dpp8 => f.pad("DPP8"),
            Self::Dpp8FetchInactive => f.pad("DPP8 with fi:1"),
        }
    }
}

/// A source code that names nothing, or a source that has no code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are what each message names")]
pub enum SourceError {
    /// The code has more than nine bits.
    #[error("source codes go from 0 to 511, not to {code}")]
    #[non_exhaustive]
    TooWide { code: u16 },
    /// The code means nothing on the processor.
    #[error("source code {code} is reserved on {processor}")]
    #[non_exhaustive]
    Reserved { code: u16, processor: Processor },
    /// The processor lacks the source.
    #[error("{what} is not a source on {processor}")]
    #[non_exhaustive]
    NotOnProcessor { what: Source, processor: Processor },
    /// The register cannot be a source of this width.
    #[error("{reg} cannot be the {}-bit source that type {ty} needs", ty.bit_width())]
    #[non_exhaustive]
    WrongWidth { reg: Reg, ty: ValueType },
    /// The register does not exist or is misaligned.
    #[error(transparent)]
    Register(#[from] RegError),
}
