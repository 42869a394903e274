//! Assembly text in; verdicts, and findings with their places, out.
//!
//! ```
//! use amdgpu_operands::asm::LineChecker;
//! use amdgpu_operands::{Processor, Verdict};
//!
//! let mut checker = LineChecker::new(Processor::Gfx90a.target());
//! assert!(checker.check("loop: ; no instruction here").is_none());
//!
//! let text = "v_mul_f64 v[2:3], v[4:5], v[7:8]";
//! let line = checker.check(text).unwrap();
//! assert_eq!(line.verdict(), Verdict::Error);
//! let finding = line.findings().next().unwrap();
//! assert_eq!((finding.rule(), &text[finding.span()]), ("alignment", "v[7:8]"));
//! ```
//!
//! The syntax is that of `llvm-mc`, with the headings of `llvm-objdump -d`. Symbols and macros are
//! not resolved: a line that depends on one is [`Unchecked`](crate::Verdict::Unchecked). Nothing
//! here allocates, and no text makes it panic.

mod arguments;
pub mod assembler;
mod checked;
mod counters;
mod cursor;
mod expression;
mod file;
mod format;
mod graphics;
mod hardware;
mod letter_case;
mod line;
mod macros;
mod modifier;
mod operand;
mod parsed;
mod plain;
mod primary;
mod problem;
mod rule;
mod scanner;
mod swizzle;
mod symbols;
mod tuples;
mod values;

pub use checked::{CheckedLine, Finding};
pub use file::UnclosedBlock;
pub use line::LineChecker;
pub use rule::LineRule;
pub use values::SyntaxError;

/// How deep the parentheses and unary operators of an expression may nest.
pub const MAX_NESTING: usize = 64;
