//! The one opcode table, on which the checker, the codec and the effects all run.

mod behaviour;
mod sizes;

use core::fmt;

use amdgpu_targets::{Processor, Target};

pub(crate) use behaviour::{Behaviour, Implicit, Quirks};
pub use behaviour::{Flow, Properties};

use crate::table::generated::behaviours::BEHAVIOURS;
use crate::table::generated::instructions::MNEMONICS;
use crate::table::generated::layouts::{LAYOUTS, MODIFIER_FIELDS, OPERAND_FIELDS};
use crate::table::generated::opcodes::OPCODES;
use crate::table::generated::processors::PROCESSOR_SETS;
use crate::table::generated::signatures::SIGNATURES;
use crate::table::instruction::LONGEST_SPELLING;
use crate::table::instruction::Suffix;
use crate::table::layout::{Bytes, ModifierField, OperandField};
use crate::table::rows::{Span, slice};
use crate::{Instruction, InstructionEncoding, InstructionSignature, Operation};

/// The low 64 bits of the instruction; the numbers of its mnemonic, signature, layout, behaviour
/// and set of processors; and whether it is only a shorter spelling of the row before it.
pub(crate) struct Row(
    pub u64,
    pub u16,
    pub u16,
    pub u16,
    pub u16,
    pub u16,
    pub bool,
);

/// The table of [`Row`]s, from lines that name what a row numbers. `short` marks a shorter spelling.
macro_rules! opcodes {
    ($table:ident: [Row; $len:literal]; $($mnemonic:ident $bits:literal $signature:ident $layout:ident $behaviour:ident $processors:ident $($short:ident)?;)+) => {
        pub(crate) static $table: [Row; $len] = [$(Row(
            $bits,
            MnemonicName::$mnemonic as u16,
            SignatureName::$signature as u16,
            LayoutName::$layout as u16,
            BehaviourName::$behaviour as u16,
            SetName::$processors as u16,
            false $(| !stringify!($short).is_empty())?,
        ),)+];
    };
}
pub(crate) use opcodes;

/// The low and high 64 bits of the mask, the high bits of the instruction, its size in bytes, the
/// suffix that LLVM prints, and the fields of its operands and modifiers.
pub(crate) struct Layout(
    pub u64,
    pub u64,
    pub u64,
    pub u8,
    pub Suffix,
    pub Span,
    pub Span,
);

/// One real opcode: an operation in one encoding, with its bits, operands and effects.
///
/// A mnemonic has several, and processors that encode it alike share them. Each half of a
/// dual-issue instruction is an opcode.
///
/// ```
/// use amdgpu_operands::{Flow, Opcode, Processor, Properties};
///
/// let mut opcodes = Opcode::iter_on(Processor::Gfx942);
/// let load = opcodes.find(|opcode| opcode.mnemonic() == "ds_read_b32").unwrap();
/// assert!(load.properties().contains(Properties::LOADS | Properties::LGKM_COUNTER));
/// assert_eq!((load.flow(), load.size_bytes()), (Flow::Next, 8));
/// assert_eq!(load.fixed_bits(), 0xd86c_0000);
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[doc(alias = "MCInstrDesc")]
pub struct Opcode(pub(crate) u16);

impl Opcode {
    #[inline]
    const fn row(self) -> &'static Row {
        &OPCODES[self.0 as usize]
    }

    #[inline]
    fn layout(self) -> &'static Layout {
        &LAYOUTS[usize::from(self.row().3)]
    }

    #[inline]
    pub(crate) fn behaviour(self) -> &'static Behaviour {
        &BEHAVIOURS[usize::from(self.row().4)]
    }

    #[inline]
    pub(crate) fn has(self, quirks: Quirks) -> bool {
        self.behaviour().quirks.contains(quirks)
    }

    /// This opcode with all its operands, if assembly has left some out.
    #[inline]
    pub(crate) fn in_full(self) -> Self {
        Self(self.0 - u16::from(self.row().6))
    }

    /// Every opcode of `processor`, in either wave size, in order of mnemonic. There is none where
    /// its [instructions are not modelled](Processor::instructions_are_modelled).
    pub fn iter_on(processor: Processor) -> impl Iterator<Item = Self> + Clone {
        let all = (0..OPCODES.len() as u16).map(Self);
        all.filter(move |opcode| opcode.is_on(processor) && !opcode.row().6)
    }

    #[inline]
    fn is_on(self, processor: Processor) -> bool {
        PROCESSOR_SETS[usize::from(self.row().5)].contains(processor)
    }

    /// Whether `target` has it, in its wave size.
    #[inline]
    pub fn exists_on(self, target: Target) -> bool {
        self.is_on(target.processor()) && self.signature().runs_in(target.wave_size())
    }

    /// Whether a decoder ever gives it. Some differ from another only in their text, as one that
    /// names a whole VGPR does from one that names its low half.
    #[inline]
    pub fn is_decoded(self) -> bool {
        !self.has(Quirks::NOT_DECODED)
    }

    /// Its mnemonic, with the suffix that LLVM prints.
    #[inline]
    pub fn instruction(self) -> Instruction {
        Instruction::numbered(self.row().1, self.layout().4)
    }

    /// Its mnemonic, without a suffix.
    #[inline]
    pub fn mnemonic(self) -> &'static str {
        Instruction::numbered(self.row().1, Suffix::None).mnemonic()
    }

    /// Its operands and modifiers.
    #[inline]
    pub const fn signature(self) -> &'static InstructionSignature {
        &SIGNATURES[self.row().2 as usize]
    }

    /// Its binary format.
    #[inline]
    pub fn encoding(self) -> InstructionEncoding {
        self.signature().encoding()
    }

    /// Its length without a literal.
    #[doc(alias = "getSize")]
    #[inline]
    pub fn size_bytes(self) -> usize {
        self.layout().3.into()
    }

    /// The bits that tell it from other opcodes, with the first byte lowest.
    #[inline]
    pub fn fixed_mask(self) -> u128 {
        u128::from(self.layout().1) << 64 | u128::from(self.layout().0)
    }

    /// The values of those bits.
    #[inline]
    pub fn fixed_bits(self) -> u128 {
        self.default_bits() & self.fixed_mask()
    }

    #[inline]
    fn default_bits(self) -> u128 {
        u128::from(self.layout().2) << 64 | u128::from(self.row().0)
    }

    /// Where execution goes next.
    #[doc(alias("isBranch", "isCall", "isReturn"))]
    #[inline]
    pub fn flow(self) -> Flow {
        self.behaviour().flow
    }

    /// What kind of work it does.
    #[doc(alias("mayLoad", "mayStore", "TSFlags"))]
    #[inline]
    pub fn properties(self) -> Properties {
        self.behaviour().properties
    }

    /// What it is, if it is one of those that rules single out.
    #[inline]
    pub fn operation(self) -> Option<Operation> {
        self.behaviour().operation
    }

    /// How many passes a CDNA matrix instruction takes on `processor`. `None` for any other
    /// opcode, and if the processor lacks this one.
    #[inline]
    pub fn passes(self, processor: Processor) -> Option<u32> {
        Some(self.behaviour().passes.into()).filter(|&passes| passes != 0 && self.is_on(processor))
    }

    /// Writes its [`instruction`](Self::instruction) at the start of `text`, and gives the length.
    /// Copies of a fixed length are several times faster than those of the text's own.
    #[inline(always)]
    pub fn spell(self, text: &mut [u8; LONGEST_SPELLING + 8]) -> usize {
        let ((name, len), (suffix, suffix_len)) =
            (MNEMONICS.padded(self.row().1), self.layout().4.padded());
        text[..LONGEST_SPELLING].copy_from_slice(name);
        text[len % LONGEST_SPELLING..][..8].copy_from_slice(&suffix);
        len + suffix_len
    }

    /// The instruction with zero in each operand, and the default in each modifier.
    #[inline]
    pub fn template(self) -> Bytes {
        let mut bytes = Bytes::default();
        bytes[..16].copy_from_slice(&self.default_bits().to_le_bytes());
        bytes
    }

    /// The field of each operand of its signature.
    #[inline]
    pub fn operand_fields(self) -> &'static [OperandField] {
        slice(&OPERAND_FIELDS, self.layout().5)
    }

    /// The fields of its modifiers, in the order that LLVM prints them.
    #[inline]
    pub fn modifier_fields(self) -> &'static [ModifierField] {
        slice(&MODIFIER_FIELDS, self.layout().6)
    }

    /// Whether `m0` is always added to the number of one of its registers, as in `v_movrels_b32`.
    #[inline]
    pub fn indexes_registers(self) -> bool {
        self.has(Quirks::RELATIVE_SOURCE) || self.has(Quirks::RELATIVE_RESULT)
    }

    /// Whether its result may be a tuple at an odd register, even where tuples are even.
    #[inline]
    pub fn result_may_be_odd(self) -> bool {
        self.has(Quirks::MAY_BE_ODD)
    }
}

/// Its mnemonic and signature.
impl fmt::Debug for Opcode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.mnemonic(), self.signature())
    }
}
