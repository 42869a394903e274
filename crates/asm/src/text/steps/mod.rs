//! The lines of macros and repeats, parsed once.
//!
//! Hand-written kernels run a few hundred lines many thousand times. The second time that a line
//! is reached, it is turned into a [`Step`], which holds its expressions as formulas over symbols.
//! A step only does what is usual: where a symbol is no number, or anything would be reported, it
//! does nothing, and the line is read as text again.

mod compile;
mod formula;
mod pattern;
mod run;
mod script;

use std::ops::Range;
use std::rc::{Rc, Weak};

use super::reader::Passage;
use super::symbols::SymbolId;
use super::template::Template;
use formula::Formula;
use pattern::Pattern;
pub(super) use script::{Outline, Script};

enum Step {
    /// It is always read as text.
    Text,
    Blank,
    If(Formula, fn(i64) -> bool, Range<usize>),
    ElseIf(Formula),
    Else,
    EndIf,
    Assign(SymbolId, Formula),
    Call(Call),
    Repeat(Repeat),
    Instruction(Pattern),
}

/// Both are weak, since a macro may call itself.
struct Call {
    template: Weak<Template>,
    expansion: Weak<Passage>,
    arguments: Vec<String>,
    is_alternate: bool,
    name: Range<usize>,
}

/// A `.rept`, `.irp` or `.irpc`, with all its lines up to the `.endr`.
struct Repeat {
    template: Rc<Template>,
    /// That of a `.rept`.
    count: Option<Formula>,
    values: Rc<[String]>,
    is_alternate: bool,
    opener: Range<usize>,
    len: usize,
    lines: u64,
}
