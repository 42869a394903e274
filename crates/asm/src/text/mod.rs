//! Assembly text, in the language of `llvm-mc`.
//!
//! One pass reads statements from a stack of buffers: the file, what it includes, and the
//! expansions of macros. Bytes go straight into their sections, and what cannot be worked out where
//! it is written becomes a fix-up. `finish` then gives the pieces of each section their final
//! places, through a body if code must change, settles the fix-ups, and links.

mod allocation;
mod arguments;
mod assembler;
mod assembly;
mod conditions;
mod deferred;
mod diagnostic;
mod directives;
mod error;
mod escapes;
mod expansion;
mod expressions;
mod fault;
mod finish;
mod flow;
mod input;
mod instruction;
pub mod limits;
mod listing;
mod log;
mod options;
mod pieces;
mod place;
mod reader;
mod sections;
mod session;
mod statement;
mod steps;
mod symbols;
mod template;
mod tokens;
mod unit;
mod virtuals;
mod waves;

pub use allocation::Allocation;
pub use assembler::Assembler;
pub use assembly::Assembly;
pub use diagnostic::{CheckedStatement, Diagnostic};
pub use error::{AssemblyError, InputError};
pub use place::{SourcePlace, Via};
