//! What a statement leaves for later lines, or for the end of the file.

use std::ops::Range;
use std::rc::Rc;

use amdgpu_abi::DescriptorField;
use amdgpu_codec::Inst;
use amdgpu_object::{MetadataNote, RelocationKind};
use amdgpu_operands::asm::assembler::Term;

use super::fault::{Fault, Outcome, Rule};
use super::log::Turn;
use super::pieces::Location;
use super::place::SourcePlace;
use super::symbols::SymbolId;
use super::template::{Counters, Template};

/// An expression, and where to point if it turns out wrong.
pub(super) struct Deferred {
    pub term: Term,
    pub place: SourcePlace,
    pub turn: Turn,
}

/// A field that waits for a value.
pub(super) struct Fixup {
    pub value: Deferred,
    pub location: Location,
    pub slot: Slot,
}

#[derive(Clone, Copy)]
pub(super) enum Slot {
    /// The location is that of the whole instruction.
    Branch(Inst),
    Literal {
        bytes: usize,
    },
    Data {
        bytes: usize,
    },
}

/// The bytes of `number`, if it fits in so many as signed or as unsigned.
pub(super) fn fitted(number: i64, bytes: usize, span: Range<usize>) -> Outcome<[u8; 8]> {
    let bits = 8 * bytes;
    if !(-(1_i128 << (bits - 1))..1 << bits).contains(&number.into()) {
        let message = format!("{number} does not fit in {bits} bits");
        return Err(Fault::new(Rule::Constant, span, message));
    }
    Ok(number.to_le_bytes())
}

/// A `.reloc`.
pub(super) struct Relocation {
    /// A label, or an offset of `section`.
    pub offset: Term,
    pub section: usize,
    pub kind: RelocationKind,
    pub value: Deferred,
}

/// What a line of an `.amdhsa_kernel` block sets.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Key {
    Field(DescriptorField),
    NextFreeVgpr,
    NextFreeSgpr,
    AccumOffset,
    ReserveVcc,
    ReserveFlatScratch,
    ReserveXnackMask,
}

pub(super) struct KernelBlock {
    pub entry: SymbolId,
    pub location: Location,
    pub place: SourcePlace,
    pub turn: Turn,
    pub settings: Vec<(Key, Deferred)>,
    /// A line of it was refused, so what is missing says nothing more.
    pub is_damaged: bool,
}

/// Metadata that may yet get the register counts of kernels on virtual registers.
pub(super) struct Note {
    pub note: MetadataNote<'static>,
    pub place: SourcePlace,
    pub turn: Turn,
    /// What is wrong with it if the file has no such kernel.
    pub refusal: Option<(SourcePlace, Fault)>,
}

/// Lines that are gathered, and not assembled, until a directive closes them.
pub(super) struct Block {
    pub opener: &'static str,
    pub closer: &'static str,
    pub place: SourcePlace,
    pub contents: Contents,
}

pub(super) enum Contents {
    Body {
        template: Box<Template>,
        /// How many blocks of the same kind are open inside it.
        depth: usize,
        purpose: Purpose,
    },
    Kernel(KernelBlock),
    /// YAML, and the place of each of its lines.
    Metadata(String, Vec<SourcePlace>),
    Ignored,
}

pub(super) enum Purpose {
    Macro(String),
    Repeat {
        count: u64,
        values: Rc<[String]>,
        counters: Counters,
    },
    /// A repeat whose count is not known.
    Doubtful,
    /// The first line was refused.
    None,
}
