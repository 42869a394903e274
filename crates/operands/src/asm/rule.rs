//! The rules that a line of text can break.

use crate::Rule;

/// The rule of a [`Finding`](super::Finding).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum LineRule {
    /// One of the checker's.
    Checker(Rule),
    /// The text is malformed.
    Syntax,
    /// No processor has an instruction of this name.
    UnknownMnemonic,
    /// A value in a named field is out of range, or the processor lacks the name.
    Field,
    /// An expression nests too deep.
    Nesting,
    /// The value of a symbol is not known.
    Symbol,
    /// The line is part of a macro, or calls one.
    Macro,
    /// The line is illegal, but a condition may leave it out.
    Conditional,
}

impl LineRule {
    /// As findings print it, such as `unknown-mnemonic`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Checker(rule) => rule.name(),
            Self::Syntax => "syntax",
            Self::UnknownMnemonic => "unknown-mnemonic",
            Self::Field => "field",
            Self::Nesting => "nesting",
            Self::Symbol => "symbol",
            Self::Macro => "macro",
            Self::Conditional => "conditional",
        }
    }
}
