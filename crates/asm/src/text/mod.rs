//! Assembly text, in the language of `llvm-mc`.
//!
//! One pass reads statements from a stack of buffers: the file, what it includes, and the
//! expansions of macros. No instruction changes size later, so every label has its offset at once.
//! What cannot be worked out where it is written becomes a fix-up, settled at the end.

mod arguments;
mod assembler;
mod assembly;
mod conditions;
mod deferred;
mod descriptor;
mod diagnostic;
mod directives;
mod error;
mod escapes;
mod expansion;
mod expressions;
mod fault;
mod fixups;
mod input;
mod instruction;
pub mod limits;
mod link;
mod listing;
mod log;
mod options;
mod place;
mod reader;
mod scanner;
mod scope;
mod sections;
mod session;
mod statement;
mod symbols;
mod template;

pub use assembler::Assembler;
pub use assembly::Assembly;
pub use diagnostic::{CheckedStatement, Diagnostic};
pub use error::{AssemblyError, InputError};
pub use place::{SourcePlace, Via};
