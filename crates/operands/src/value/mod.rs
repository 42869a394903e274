//! Constants, offsets and their types: what needs no knowledge of an instruction.

pub(crate) mod constant;
pub(crate) mod offset;
pub(crate) mod operand_type;
pub(crate) mod source;
pub(crate) mod source_modifiers;
pub(crate) mod value_type;
