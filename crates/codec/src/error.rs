//! Why bytes are no instruction, a statement has no bytes, or an instruction cannot be changed.

use amdgpu_operands::{
    Control, Modifier, ModifierKind, Opcode, Operand, Processor, Reg, Violation,
};

/// The processor is known, but its instructions are not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the instructions of {0} are not modelled")]
pub struct NotModelled(pub(crate) Processor);

impl NotModelled {
    /// The processor.
    pub const fn processor(self) -> Processor {
        self.0
    }
}

/// Bytes that are no instruction of a processor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are what each message names")]
pub enum DecodeError {
    /// The bytes end within the instruction.
    #[error("the instruction needs {needed_bytes} bytes, and the code ends after {found_bytes}")]
    #[non_exhaustive]
    Truncated {
        needed_bytes: usize,
        found_bytes: usize,
    },
    /// No opcode has these bits.
    #[error("{word:#010x} starts no instruction of {processor}")]
    #[non_exhaustive]
    UnknownOpcode { word: u32, processor: Processor },
    /// An operand's field names nothing that may stand there.
    #[error("{name} of {} cannot have code {code} on {processor}", opcode.mnemonic())]
    #[non_exhaustive]
    Operand {
        opcode: Opcode,
        name: &'static str,
        code: u32,
        processor: Processor,
    },
    /// A vector tuple starts where the processor has none.
    #[error("{reg} of {} must start at an even register on {processor}", opcode.mnemonic())]
    #[non_exhaustive]
    Misaligned {
        opcode: Opcode,
        reg: Reg,
        processor: Processor,
    },
    /// A modifier's field has a reserved value.
    #[error("the field of {kind} in {} cannot be {value} on {processor}", opcode.mnemonic())]
    #[non_exhaustive]
    Modifier {
        opcode: Opcode,
        kind: ModifierKind,
        value: u32,
        processor: Processor,
    },
    /// An image's modifiers ask for data or an address of a width that its encoding cannot hold.
    #[error("this encoding of {} has no room for the {dwords} dwords that its modifiers ask for on {processor}", opcode.mnemonic())]
    #[non_exhaustive]
    ImageSize {
        opcode: Opcode,
        dwords: u32,
        processor: Processor,
    },
}

/// A statement that has no encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum EncodeError {
    /// It breaks a rule. This is the first violation; [`Statement::check`](crate::Statement::check) gives all.
    #[error(transparent)]
    Illegal(#[from] Violation),
    /// The processor's instructions are not modelled.
    #[error(transparent)]
    NotModelled(#[from] NotModelled),
    /// A control was given by its kind alone.
    #[error("the operand for {0} has no value; make it from one of the types in `control`")]
    NoValue(Control),
}

/// A change that an instruction's encoding cannot hold. Another encoding may: [`Inst::new`](crate::Inst::new) chooses one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are what each message names")]
pub enum EditError {
    /// There is no such operand, or it is not of the kind that is to be changed.
    #[error("{} has no {wanted} as operand {index}", opcode.instruction())]
    #[non_exhaustive]
    NoSuchOperand {
        opcode: Opcode,
        index: usize,
        wanted: &'static str,
    },
    /// The operand's class or field has no room for the register or number.
    #[error("{name} of {} cannot be {operand} on {processor}", opcode.instruction())]
    #[non_exhaustive]
    Operand {
        opcode: Opcode,
        name: &'static str,
        operand: Operand,
        processor: Processor,
    },
    /// Another operand shares bits with what is changed, and would change too.
    #[error("that would also change {name} of {} on {processor}; change both at once", opcode.instruction())]
    #[non_exhaustive]
    SharedBits {
        opcode: Opcode,
        name: &'static str,
        processor: Processor,
    },
    /// The instruction has no literal, or a narrower one.
    #[error("{} has {bit_width} bits of literal, which cannot hold {bits:#x}", opcode.instruction())]
    #[non_exhaustive]
    Literal {
        opcode: Opcode,
        bits: u64,
        bit_width: u32,
    },
    /// The opcode has no field for the modifier, or the field has no room for its value.
    #[error("this encoding of {} cannot have {modifier} on {processor}", opcode.instruction())]
    #[non_exhaustive]
    Modifier {
        opcode: Opcode,
        modifier: Modifier,
        processor: Processor,
    },
}
