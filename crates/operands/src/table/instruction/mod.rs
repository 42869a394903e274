//! The instructions of every processor, by mnemonic.
//!
//! One mnemonic often has several signatures: one for each encoding, and in memory instructions one
//! for each way to give the address. A suffix such as `_e64` narrows them to one encoding.

mod atomic;
mod encoding;
mod index;
pub(crate) mod mnemonics;
mod role;
mod signature;
mod slot;
pub(crate) mod unknown;

use core::fmt;
use core::str::FromStr;

use amdgpu_targets::{Processor, Target};

pub use atomic::GenericAtomic;
pub use encoding::InstructionEncoding;
pub(crate) use encoding::Suffix;
pub(crate) use mnemonics::LONGEST_SPELLING;
pub use role::OperandRole;
pub use signature::{InstructionSignature, VopdFamily};
pub(crate) use signature::{Kinds, Modifiers, Traits};
pub(crate) use slot::Tie;
pub use slot::{Holds, OperandSlot};
pub use unknown::UnknownMnemonic;

use crate::table::generated::instructions::{ALIASES, MNEMONICS};
use crate::{Opcode, Operation};

/// A mnemonic that some processor has, with the suffix that forces an encoding, if any.
///
/// ```
/// use amdgpu_operands::{Instruction, InstructionEncoding, Processor};
///
/// let add: Instruction = "v_add_f32_e64".parse()?;
/// let signature = add.signatures(Processor::Gfx942.target()).next().unwrap();
/// assert_eq!(signature.encoding(), InstructionEncoding::Vop3);
/// assert!(signature.operands().map(|slot| slot.name()).eq(["vdst", "src0", "src1"]));
///
/// let load: Instruction = "global_load_dword".parse()?;
/// assert_eq!(load.resolve(Processor::Gfx1100).unwrap().mnemonic(), "global_load_b32");
/// assert_eq!(load.resolve(Processor::Gfx803), None);
/// # Ok::<(), amdgpu_operands::UnknownMnemonic>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Instruction {
    number: u16,
    suffix: Suffix,
}

/// The [`Instruction`] with this mnemonic. One that no processor has does not compile.
///
/// ```
/// use amdgpu_operands::{Instruction, instruction};
///
/// const ADD: Instruction = instruction!(v_add_f32_e64);
/// assert_eq!(Ok(ADD), "v_add_f32_e64".parse());
/// ```
///
/// ```compile_fail
/// let add = amdgpu_operands::instruction!(v_add_f33);
/// ```
#[macro_export]
macro_rules! instruction {
    ($mnemonic:ident) => {
        const {
            match $crate::Instruction::from_mnemonic(stringify!($mnemonic)) {
                Some(instruction) => instruction,
                None => panic!(concat!(
                    "`",
                    stringify!($mnemonic),
                    "` is not an instruction of any processor"
                )),
            }
        }
    };
}

impl Instruction {
    /// The instruction with this lower-case mnemonic, for constants. Parsing also takes capitals,
    /// and says what is wrong.
    pub const fn from_mnemonic(mnemonic: &str) -> Option<Self> {
        let (name, mut suffixes) = (mnemonic.as_bytes(), Suffix::ALL.as_slice());
        while let [suffix, others @ ..] = suffixes {
            if index::ends_with(name, suffix.text().as_bytes()) {
                return match index::find_early(name.split_at(name.len() - suffix.text().len()).0) {
                    Some(number) => Some(Self::numbered(number, *suffix)),
                    None => None,
                };
            }
            suffixes = others;
        }
        None
    }

    #[inline]
    pub(crate) const fn numbered(number: u16, suffix: Suffix) -> Self {
        Self { number, suffix }
    }

    /// The suffix that forces an encoding, which may be empty.
    #[inline]
    pub const fn suffix(self) -> &'static str {
        self.suffix.text()
    }

    /// As [`from_mnemonic`](Self::from_mnemonic), but faster.
    #[inline]
    pub(crate) fn named(mnemonic: &str) -> Option<Self> {
        let (stem, suffix) = Suffix::split(mnemonic);
        index::find(stem).map(|number| Self { number, suffix })
    }

    /// Every mnemonic and alias of every processor, in alphabetical order.
    pub fn iter() -> impl ExactSizeIterator<Item = Self> + Clone {
        (0..MNEMONICS.len()).map(|number| Self {
            number,
            suffix: Suffix::None,
        })
    }

    /// The mnemonic, without its suffix.
    #[inline]
    pub fn mnemonic(self) -> &'static str {
        MNEMONICS.name(self.number)
    }

    /// This instruction with the suffix that asks for `encoding`, or with none if it needs none.
    pub fn with_encoding(self, encoding: InstructionEncoding) -> Self {
        // These have one encoding on each processor, and no `_e64` where that is VOP3.
        let is_lane_move = matches!(
            self.any_opcode().and_then(Opcode::operation),
            Some(Operation::ReadLane | Operation::WriteLane)
        );
        let suffix = match Suffix::of(encoding) {
            Suffix::E64 if is_lane_move => Suffix::None,
            suffix => suffix,
        };
        Self { suffix, ..self }
    }

    /// Whether `processor` has the mnemonic, as its own or as an alias, in any encoding.
    #[inline]
    pub fn exists_on(self, processor: Processor) -> bool {
        MNEMONICS.forms(self.number, processor).len() != 0
    }

    /// What `processor` calls this instruction: itself, unless it is an alias there. `None` if the
    /// processor lacks it.
    pub fn resolve(self, processor: Processor) -> Option<Self> {
        let mut aliases = ALIASES.iter().filter(|alias| alias.holds_on(processor));
        match aliases.find(|alias| alias.name == self.number) {
            Some(alias) => Some(Self {
                number: alias.stands_for,
                ..self
            }),
            None => self.exists_on(processor).then_some(self),
        }
    }

    /// The signatures on `target` that the suffix allows, the shortest encoding first.
    ///
    /// Where assembly may leave out `vcc` or a last immediate, that spelling has a signature too.
    #[inline]
    pub fn signatures(
        self,
        target: Target,
    ) -> impl Iterator<Item = &'static InstructionSignature> + Clone {
        // Two opcodes may be written alike, as gfx7's scalar loads with and without a literal are.
        let mut previous = None;
        let signatures = self.opcodes(target).map(Opcode::signature);
        signatures.filter(move |&signature| {
            previous
                .replace(signature)
                .is_none_or(|it| !core::ptr::eq(it, signature))
        })
    }

    /// The opcodes on `target` that the suffix allows, in the order that the checker tries them.
    #[inline]
    pub fn opcodes(self, target: Target) -> impl Iterator<Item = Opcode> + Clone {
        self.all_opcodes(target.processor())
            .filter(move |opcode| self.allows(opcode.signature(), target))
    }

    /// Whether the suffix and the wave size allow one of the processor's signatures.
    #[inline]
    pub(crate) fn allows(self, signature: &InstructionSignature, target: Target) -> bool {
        self.suffix
            .allows(signature.encoding(), signature.is_long())
            && (self.suffix == Suffix::None || !signature.is_vopd_y())
            && signature.runs_in(target.wave_size())
    }

    /// An opcode that stands for all, in what they do and in what syntax they have.
    #[inline]
    pub(crate) fn any_opcode(self) -> Option<Opcode> {
        MNEMONICS.any_form(self.number).map(Opcode)
    }

    /// Whether the last operand is where to branch to.
    #[inline]
    pub(crate) fn is_branch(self) -> bool {
        let last = self
            .any_opcode()
            .and_then(|opcode| opcode.signature().slots().last());
        last.is_some_and(|slot| slot.holds == Holds::Branch)
    }

    /// The opcodes in every encoding and wave size.
    #[inline]
    pub(crate) fn all_opcodes(self, processor: Processor) -> impl Iterator<Item = Opcode> + Clone {
        MNEMONICS.forms(self.number, processor).map(Opcode)
    }

    #[inline]
    pub(crate) fn all_signatures(
        self,
        processor: Processor,
    ) -> impl Iterator<Item = &'static InstructionSignature> + Clone {
        self.all_opcodes(processor).map(Opcode::signature)
    }

    /// The name that `processor` has for this, if later processors take that name as an alias of it.
    pub fn former_name(self, processor: Processor) -> Option<Self> {
        let first = ALIASES.partition_point(|alias| alias.stands_for < self.number);
        ALIASES[first..]
            .iter()
            .take_while(|alias| alias.stands_for == self.number)
            .map(|alias| Self::numbered(alias.name, Suffix::None))
            .find(|former| former.exists_on(processor))
    }

    pub(crate) fn without_suffix(self) -> Self {
        Self {
            suffix: Suffix::None,
            ..self
        }
    }
}

/// As in assembly.
impl fmt::Display for Instruction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.mnemonic(), self.suffix.text())
    }
}

impl fmt::Debug for Instruction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for Instruction {
    type Err = UnknownMnemonic;

    fn from_str(text: &str) -> Result<Self, UnknownMnemonic> {
        let mut buffer = [0; LONGEST_SPELLING];
        let lower = unknown::lower_case(text.trim(), &mut buffer);
        lower
            .and_then(Self::named)
            .ok_or_else(|| UnknownMnemonic::new(text, lower))
    }
}
