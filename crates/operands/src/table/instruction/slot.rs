//! One operand of a signature: its name, and what may stand there.

use amdgpu_regs::{Reg, RegClass, Special};
use amdgpu_targets::WaveSize;

use super::OperandRole;
use crate::{Control, OperandKind, OperandType, SourceModifiers, ValueType};

/// What stands in an operand, besides the constants of its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holds {
    /// A register of this class.
    Class(RegClass),
    /// An image's data or address: the narrowest class, and a bit for each width, from one dword.
    Tuples(RegClass, u16),
    /// An export's source: a register of this class, or `off`.
    ClassOrOff(RegClass),
    /// Scalar registers with a bit for each lane.
    LaneMask,
    /// `vcc`, or `vcc_lo` in wave32: the encoding has no field for it.
    Vcc,
    /// This register and no other.
    Only(Special),
    /// `off`: an address that this signature does without.
    Off,
    /// No register.
    Constant,
    /// An integer in a field of the instruction.
    Field {
        /// The width of the field.
        bits: u8,
        /// Whether a negative number may stand for its low bits.
        may_be_negative: bool,
        /// The named fields that assembly may write in place of the number.
        control: Option<Control>,
    },
    /// A signed count of dwords from the next instruction.
    Branch,
    /// The offset of a scalar memory instruction.
    Offset,
}

/// Whether a result's old value is a source too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tie {
    None,
    Read,
    /// Only the lanes that DPP leaves alone come from it.
    Kept,
}

/// One written operand of a [`InstructionSignature`](crate::InstructionSignature).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(alias = "MCOperandInfo")]
pub struct OperandSlot {
    pub(crate) role: OperandRole,
    pub(crate) holds: Holds,
    constants: Option<OperandType>,
    modifiers: SourceModifiers,
    is_output: bool,
    pub(crate) tie: Tie,
}

impl OperandSlot {
    /// What it is for.
    #[inline]
    pub const fn role(&self) -> OperandRole {
        self.role
    }

    /// LLVM's name for the operand, such as `vdst`, `src0` or `saddr`.
    #[doc(alias = "getOperandIdxName")]
    pub fn name(&self) -> &'static str {
        self.role.name()
    }

    /// The class of the registers that it takes, without the processor's alignment rule. `None`
    /// if it takes no register, or only a [fixed one](Self::fixed_register). An image's data and
    /// address may be wider than their class, as its modifiers say.
    #[doc(alias = "getOpRegClassID")]
    #[inline]
    pub const fn class(&self, wave_size: WaveSize) -> Option<RegClass> {
        match (self.holds, wave_size) {
            (Holds::Class(class) | Holds::Tuples(class, _) | Holds::ClassOrOff(class), _) => {
                Some(class)
            }
            (Holds::LaneMask, WaveSize::Wave32) => Some(RegClass::SReg32),
            (Holds::LaneMask, WaveSize::Wave64) => Some(RegClass::SReg64),
            _ => None,
        }
    }

    /// The register that assembly must write here, where the encoding leaves no choice.
    #[inline]
    pub const fn fixed_register(&self, wave_size: WaveSize) -> Option<Reg> {
        match self.holds {
            Holds::Vcc => Some(Reg::vcc(wave_size)),
            Holds::Only(special) => Some(special.reg()),
            _ => None,
        }
    }

    /// The type of the constants that it takes. `None` for a register, or a plain integer field.
    #[inline]
    pub const fn operand_type(&self) -> Option<OperandType> {
        self.constants
    }

    /// The source modifiers that the encoding has bits for.
    #[inline]
    pub const fn source_modifiers(&self) -> SourceModifiers {
        self.modifiers
    }

    /// Whether the instruction writes it.
    #[inline]
    pub const fn is_output(&self) -> bool {
        self.is_output
    }

    /// Whether it has a bit for each lane, and so is as wide as the wave.
    #[inline]
    pub const fn is_lane_mask(&self) -> bool {
        matches!(self.holds, Holds::LaneMask | Holds::Vcc)
    }

    /// Whether it is `off`: an address that this signature does without.
    #[inline]
    pub const fn is_off(&self) -> bool {
        matches!(self.holds, Holds::Off)
    }

    /// Whether it is a result whose old value is read too, as in `v_fmac_f32`.
    #[doc(alias = "TIED_TO")]
    #[inline]
    pub const fn is_tied(&self) -> bool {
        !matches!(self.tie, Tie::None)
    }

    /// What stands in it.
    ///
    /// ```
    /// use amdgpu_operands::{Holds, Processor, instruction};
    ///
    /// let signature = instruction!(s_branch).signatures(Processor::Gfx942.target()).next().unwrap();
    /// assert_eq!(signature.slots()[0].holds(), Holds::Branch);
    /// ```
    #[inline]
    pub const fn holds(&self) -> Holds {
        self.holds
    }

    /// Whether it is an image's data or address, and has the bank and width of `reg`.
    #[inline]
    pub fn takes_tuple(&self, reg: Reg) -> bool {
        matches!(self.holds, Holds::Tuples(class, widths)
            if reg.is_vector() && !reg.is_16_bit() && class.has_bank(reg.bank()) && u32::from(widths) >> (reg.dwords() - 1) & 1 == 1)
    }

    pub(crate) const fn tied(self, tie: Tie) -> Self {
        Self { tie, ..self }
    }

    pub(crate) const fn new(role: OperandRole, holds: Holds) -> Self {
        Self {
            role,
            holds,
            constants: None,
            modifiers: SourceModifiers::empty(),
            is_output: false,
            tie: Tie::None,
        }
    }

    pub(crate) const fn typed(self, kind: OperandKind, value_type: ValueType) -> Self {
        Self {
            constants: Some(OperandType::new(kind, value_type)),
            ..self
        }
    }

    pub(crate) const fn takes(self, modifier: SourceModifiers) -> Self {
        Self {
            modifiers: self.modifiers.union(modifier),
            ..self
        }
    }

    pub(crate) const fn output(self) -> Self {
        Self {
            is_output: true,
            ..self
        }
    }
}
