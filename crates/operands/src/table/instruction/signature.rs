//! One form of an instruction: its encoding, operands and modifiers. Equal forms are stored once.

use core::fmt;

use amdgpu_regs::RegClass;
use amdgpu_targets::{Features, Generation, Target, WaveSize};

use super::{Holds, InstructionEncoding, OperandRole, OperandSlot};
use crate::ModifierKind;
use crate::table::generated::signatures::{MODIFIERS, SLOTS};
use crate::table::rows::{Span, slice};

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct Traits: u16 {
        const READS_VCC = 1;
        const READS_M0 = 1 << 1;
        const MAC = 1 << 2;
        const PERMLANE16 = 1 << 3;
        const FP8_CONVERT = 1 << 4;
        const DUAL_X = 1 << 5;
        const DUAL_Y = 1 << 6;
        const WAVE32_ONLY = 1 << 7;
        const WAVE64_ONLY = 1 << 8;
        /// The suffix `_e64` asks for it.
        const LONG = 1 << 9;
        /// Its addresses stand in brackets.
        const ADDRESS_LIST = 1 << 10;
    }
}

/// A set of modifier kinds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Kinds(u128);

impl Kinds {
    pub const fn of(mut kinds: &[ModifierKind]) -> Self {
        let mut set = Self(0);
        while let [kind, rest @ ..] = kinds {
            set = set.with(*kind);
            kinds = rest;
        }
        set
    }

    #[inline]
    pub const fn with(self, kind: ModifierKind) -> Self {
        Self(self.0 | 1 << kind as u32)
    }

    #[inline]
    pub const fn contains(self, kind: ModifierKind) -> bool {
        self.0 >> kind as u32 & 1 == 1
    }

    #[inline]
    pub const fn is_within(self, other: Self) -> bool {
        self.0 & !other.0 == 0
    }

    pub fn iter(self) -> impl Iterator<Item = ModifierKind> + Clone {
        ModifierKind::iter().filter(move |kind| self.contains(*kind))
    }
}

/// The trailing modifiers of a signature.
#[derive(Debug)]
pub(crate) struct Modifiers {
    pub taken: Kinds,
    pub required: Kinds,
    /// The bits of `op_sel`, `neg_lo`, `neg_hi` and `index_key` that may be set, four for each.
    pub list_bits: u16,
}

impl Modifiers {
    pub const fn new(taken: &[ModifierKind], required: &[ModifierKind], list_bits: u16) -> Self {
        Self {
            taken: Kinds::of(taken),
            required: Kinds::of(required),
            list_bits,
        }
    }
}

/// One way to write an instruction: an encoding, its operands in order, and its modifiers.
///
/// Prints as its encoding and operand names, such as `VOP2 vdst, src0, src1`.
#[derive(PartialEq, Eq)]
#[doc(alias = "MCInstrDesc")]
pub struct InstructionSignature {
    encoding: InstructionEncoding,
    slots: Span,
    traits: Traits,
    modifiers: u16,
}

impl InstructionSignature {
    /// The binary format.
    #[inline]
    pub const fn encoding(&self) -> InstructionEncoding {
        self.encoding
    }

    /// The operands, in the order that assembly writes them.
    #[inline]
    pub fn operands(&self) -> impl ExactSizeIterator<Item = &'static OperandSlot> + Clone {
        self.slots().iter()
    }

    /// The [operands](Self::operands) as a slice.
    #[inline]
    pub fn slots(&self) -> &'static [OperandSlot] {
        slice(&SLOTS, self.slots)
    }

    /// Whether it is an image whose addresses assembly lists in brackets, as in `[v0, v7, v9]`.
    /// Each is an operand.
    #[inline]
    pub const fn has_address_list(&self) -> bool {
        self.has(Traits::ADDRESS_LIST)
    }

    #[inline]
    pub(crate) const fn is_long(&self) -> bool {
        self.has(Traits::LONG)
    }

    /// The place of the operand with this [name](OperandSlot::name).
    #[doc(alias("getNamedOperandIdx", "hasNamedOperand"))]
    pub fn position(&self, name: &str) -> Option<usize> {
        self.position_of(OperandRole::named(name)?)
    }

    /// The place of the operand with this role.
    #[inline]
    pub fn position_of(&self, role: OperandRole) -> Option<usize> {
        self.operands().position(|slot| slot.role == role)
    }

    /// The trailing modifiers that it takes.
    pub fn modifiers(&self) -> impl Iterator<Item = ModifierKind> + Clone + use<> {
        self.modifier_facts().taken.iter()
    }

    /// Whether it takes this trailing modifier.
    #[inline]
    pub fn takes(&self, kind: ModifierKind) -> bool {
        self.modifier_facts().taken.contains(kind)
    }

    /// The modifiers that select this signature, such as `offen`. A 16-lane DPP signature also
    /// needs one [control](ModifierKind::is_dpp_control).
    pub fn required_modifiers(&self) -> impl Iterator<Item = ModifierKind> + Clone + use<> {
        self.modifier_facts().required.iter()
    }

    /// Whether it reads VCC without a field that says so.
    #[inline]
    pub const fn reads_vcc(&self) -> bool {
        self.has(Traits::READS_VCC)
    }

    /// Whether it reads M0 without a field that says so.
    #[inline]
    pub const fn reads_m0(&self) -> bool {
        self.has(Traits::READS_M0)
    }

    /// Whether this is the VOP3 form of a multiply that adds into its destination.
    #[doc(alias = "isMAC")]
    #[inline]
    pub const fn is_mac(&self) -> bool {
        self.has(Traits::MAC)
    }

    /// Whether this is `v_permlane16` or `v_permlanex16`, whose `op_sel` holds DPP controls.
    #[doc(alias = "isPermlane16")]
    #[inline]
    pub const fn is_permlane16(&self) -> bool {
        self.has(Traits::PERMLANE16)
    }

    /// Whether this is one of gfx12's VOP3 conversions from FP8 or BF8 to `f32`.
    #[doc(alias = "isCvt_F32_Fp8_Bf8_e64")]
    #[inline]
    pub const fn is_fp8_convert(&self) -> bool {
        self.has(Traits::FP8_CONVERT)
    }

    /// Whether this is half of a dual-issue instruction.
    #[doc(alias = "isVOPD")]
    #[inline]
    pub const fn is_vopd(&self) -> bool {
        self.is_vopd_x() || self.is_vopd_y()
    }

    /// Whether this is the first half of a dual-issue instruction. It goes with any second half
    /// of the same encoding.
    #[doc(alias("getCanBeVOPD", "getVOPDComponents"))]
    #[inline]
    pub const fn is_vopd_x(&self) -> bool {
        self.has(Traits::DUAL_X)
    }

    /// Whether this is the second half of a dual-issue instruction.
    #[inline]
    pub const fn is_vopd_y(&self) -> bool {
        self.has(Traits::DUAL_Y)
    }

    /// Whether one operand is always a literal, as in `v_fmaak_f32`.
    #[doc(alias = "hasMandatoryLiteral")]
    pub fn has_mandatory_literal(&self) -> bool {
        self.operands()
            .any(|slot| slot.operand_type().is_some_and(|ty| ty.is_kimm()))
    }

    /// Whether `vdst`, `src0`, `src1` or `src2` takes a pair of VGPRs and no other registers, which
    /// marks the 64-bit DPP instructions. As in LLVM, it holds for no half of a dual-issue instruction.
    #[doc(alias = "hasAny64BitVGPROperands")]
    pub fn has_64_bit_vgpr_operands(&self) -> bool {
        let is_pair = |slot: &OperandSlot| {
            (slot.role == OperandRole::Vdst || slot.role.is_source())
                && slot.holds == Holds::Class(RegClass::VReg64)
        };
        !self.is_vopd() && self.operands().any(is_pair)
    }

    pub(crate) const fn new(
        encoding: InstructionEncoding,
        slots: Span,
        traits: &[Traits],
        modifiers: u16,
    ) -> Self {
        let (mut all, mut rest) = (Traits::empty(), traits);
        while let [first, others @ ..] = rest {
            (all, rest) = (all.union(*first), others);
        }
        Self {
            encoding,
            slots,
            traits: all,
            modifiers,
        }
    }

    #[inline]
    pub(crate) fn modifier_facts(&self) -> &'static Modifiers {
        &MODIFIERS[usize::from(self.modifiers)]
    }

    #[inline]
    pub(crate) const fn runs_in(&self, wave_size: WaveSize) -> bool {
        !self.has(match wave_size {
            WaveSize::Wave32 => Traits::WAVE64_ONLY,
            WaveSize::Wave64 => Traits::WAVE32_ONLY,
        })
    }

    #[inline]
    const fn has(&self, traits: Traits) -> bool {
        self.traits.contains(traits)
    }
}

impl fmt::Display for InstructionSignature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.encoding)?;
        for (place, slot) in self.operands().enumerate() {
            let name = if slot.is_off() { "off" } else { slot.name() };
            write!(f, "{}{name}", if place == 0 { " " } else { ", " })?;
        }
        self.required_modifiers()
            .try_for_each(|kind| write!(f, " {kind}"))
    }
}

impl fmt::Debug for InstructionSignature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Which set of dual-issue opcodes and bank rules a processor has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum VopdFamily {
    /// The halves never share a VGPR bank.
    Gfx11,
    /// The halves may read the very same VGPR, and two moves may share a bank.
    Gfx12,
    /// As gfx12, with more operations and the 96-bit VOPD3 encoding.
    Gfx1250,
}

impl VopdFamily {
    /// `None` if the processor has no dual-issue instructions.
    #[doc(alias = "getVOPDEncodingFamily")]
    #[inline]
    pub const fn of(target: Target) -> Option<Self> {
        match target.generation() {
            _ if !target.has(Features::VOPD) => None,
            _ if target.has(Features::GFX1250_INSTS) => Some(Self::Gfx1250),
            Generation::Gfx11 => Some(Self::Gfx11),
            _ => Some(Self::Gfx12),
        }
    }
}
