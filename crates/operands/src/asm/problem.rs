//! Why a line cannot be handed to the checker: it is malformed, or its meaning is not known.

use core::fmt;

use amdgpu_regs::{Reg, RegError};
use amdgpu_targets::{Excerpt, Processor};

use super::MAX_NESTING;
use super::letter_case::CaseHint;
use super::rule::LineRule;
use super::tuples::BadIndex;
use crate::argument::modifier::write_choices;
use crate::{ConstantError, ModifierError, ModifierKind, Rule, Verdict};

#[derive(Clone, Copy, Debug)]
pub(super) enum Problem {
    Missing {
        wanted: u8,
        found: Excerpt,
    },
    Expected {
        what: &'static str,
        found: Excerpt,
    },
    NotAChoice {
        what: &'static str,
        names: &'static [&'static str],
        found: Excerpt,
    },
    UnknownName {
        what: &'static str,
        name: Excerpt,
    },
    UnknownFunction {
        name: Excerpt,
    },
    UnknownMnemonic,
    Repeated {
        name: Excerpt,
    },
    NoValue {
        kind: ModifierKind,
    },
    Malformed(&'static str),
    Number(ConstantError),
    Modifier(ModifierError),
    Register(RegError),
    OutOfRange {
        what: &'static str,
        value: i64,
        least: i64,
        greatest: i64,
        processor: Processor,
    },
    Index(BadIndex),
    NotOnProcessor {
        name: Excerpt,
        processor: Processor,
    },
    TooDeep,
    Symbol {
        name: Excerpt,
    },
    NotYetKnown {
        text: Excerpt,
    },
    Occupancy,
    FloatInExpression,
    Macro(&'static str),
    Conditional,
    SplitByComment,
    ProcessorNotModelled(Processor),
}

impl Problem {
    pub fn verdict(&self) -> Verdict {
        match self {
            Self::Symbol { .. }
            | Self::NotYetKnown { .. }
            | Self::Occupancy
            | Self::Register(RegError::UnknownIndex { .. })
            | Self::Macro(_)
            | Self::Conditional
            | Self::FloatInExpression
            | Self::ProcessorNotModelled(_)
            | Self::SplitByComment => Verdict::Unchecked,
            _ => Verdict::Error,
        }
    }

    pub fn rule(&self) -> LineRule {
        use RegError::{BeyondEveryProcessor, MisalignedScalar, NoSuchWidth, UnknownIndex};

        match self {
            Self::Symbol { .. }
            | Self::NotYetKnown { .. }
            | Self::Register(UnknownIndex { .. }) => LineRule::Symbol,
            Self::Macro(_) => LineRule::Macro,
            Self::Conditional => LineRule::Conditional,
            Self::Occupancy
            | Self::FloatInExpression
            | Self::SplitByComment
            | Self::ProcessorNotModelled(_) => LineRule::Checker(Rule::NotModelled),
            Self::UnknownMnemonic => LineRule::UnknownMnemonic,
            Self::Register(MisalignedScalar { .. }) => LineRule::Checker(Rule::Alignment),
            Self::Register(BeyondEveryProcessor { .. } | NoSuchWidth { .. }) => {
                LineRule::Checker(Rule::Register)
            }
            Self::OutOfRange { .. } | Self::NotOnProcessor { .. } => LineRule::Field,
            Self::Index(_) => LineRule::Checker(Rule::Register),
            Self::TooDeep => LineRule::Nesting,
            _ => LineRule::Syntax,
        }
    }

    /// A misaligned scalar tuple is no register, so the parser finds it and not the checker.
    pub fn neighbour(&self) -> Option<Reg> {
        let Self::Register(RegError::MisalignedScalar {
            bank,
            index,
            dwords,
            ..
        }) = *self
        else {
            return None;
        };
        (index.saturating_sub(3)..index)
            .rev()
            .find_map(|start| Reg::new(bank, start, dwords).ok())
    }

    /// `text` is what the problem's span covers.
    pub fn describe(&self, text: &str, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Missing { wanted, found } => write!(
                f,
                "expected `{}`, found {}",
                char::from(wanted),
                Found(found)
            ),
            Self::Expected { what, found } => write!(f, "expected {what}, found {}", Found(found)),
            Self::NotAChoice { what, names, found } => {
                write!(f, "{what} is ")?;
                write_choices(f, names.iter().filter(|name| !name.is_empty()))?;
                write!(f, ", not {}", Found(found))
            }
            Self::UnknownName { what, name } => {
                write!(f, "`{name}` is not a {what}{}", CaseHint(text))
            }
            Self::UnknownFunction { name } => describe_unknown_function(name, f),
            Self::UnknownMnemonic => describe_unknown_mnemonic(text, f),
            Self::Repeated { name } => write!(f, "`{name}` sets a field that is already set"),
            Self::NoValue { kind } => {
                write!(f, "{kind} needs a colon and a value: {}", kind.values())
            }
            Self::Malformed(message) | Self::Macro(message) => f.write_str(message),
            Self::Modifier(error) => write!(f, "{error}"),
            Self::Number(error) => write!(f, "{error}"),
            Self::Register(error) => write!(f, "{error}"),
            Self::OutOfRange {
                what,
                value,
                least,
                greatest,
                processor,
            } => {
                write!(
                    f,
                    "{what} goes from {least} to {greatest} on {processor}, not to {value}"
                )
            }
            Self::Index(index) => write!(f, "{index}"),
            Self::NotOnProcessor { name, processor } => {
                write!(f, "`{name}` does not exist on {processor}")
            }
            Self::TooDeep => write!(f, "this expression nests more than {MAX_NESTING} deep"),
            Self::Symbol { name } => write!(
                f,
                "`{name}` is a symbol, whose value is not known{}",
                CaseHint(text)
            ),
            Self::NotYetKnown { text: shown } => write!(
                f,
                "the value of `{shown}` is needed here, and is not known{}",
                CaseHint(text)
            ),
            Self::Occupancy => f.write_str("the function occupancy() is not modelled"),
            Self::FloatInExpression => {
                f.write_str("inside an expression, a float stands for the 64 bits of its f64")
            }
            Self::Conditional => {
                f.write_str("this line is illegal here, but a condition may leave it out")
            }
            Self::ProcessorNotModelled(processor) => {
                write!(f, "the instructions of {processor} are not modelled")
            }
            Self::SplitByComment => {
                f.write_str("the instruction goes on after a comment that spans lines")
            }
        }
    }
}

fn describe_unknown_mnemonic(text: &str, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    match text.parse::<crate::Instruction>() {
        Err(error) => write!(f, "{error}"),
        Ok(_) => write!(f, "`{}` is not an instruction", Excerpt::new(text)),
    }
}

fn describe_unknown_function(name: Excerpt, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    write!(f, "`{name}` is not a function or counter")?;
    if name.as_str().bytes().any(|it| it.is_ascii_uppercase()) {
        f.write_str("; those are written in lower case")?;
    }
    Ok(())
}

struct Found(Excerpt);

impl fmt::Display for Found {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.as_str().chars().next() {
            None => f.write_str("the end of the line"),
            // Such a character often looks like the ASCII one that was meant.
            Some(character) if !character.is_ascii() => {
                write!(f, "the character U+{:04X}", u32::from(character))
            }
            Some(_) => write!(f, "`{}`", self.0),
        }
    }
}
