//! A set prints as its runs of consecutive registers, `s[1:20], v0, vcc`, which need not be tuples.

use core::fmt::{self, Debug, Display};
use core::str::FromStr;

use crate::text::Tuple;
use crate::{RegError, RegSet, Special};

const EMPTY: &str = "none";

impl Display for RegSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut regs = self.iter().peekable();
        if regs.peek().is_none() {
            return f.write_str(EMPTY);
        }
        while let Some(first) = regs.next() {
            if first.is_16_bit() {
                first.write_exact(f)?;
            } else if first.is_special() {
                let pair = Special::in_slot(first.slot(), 2)
                    .map(Special::reg)
                    .filter(|&pair| self.contains(pair));
                let widest = pair.unwrap_or(first);
                regs.next_if(|&next| widest.contains(next));
                widest.write_exact(f)?;
            } else {
                let mut last = first;
                while let Some(next) =
                    regs.next_if(|&next| last.is_followed_by(next) && !next.is_16_bit())
                {
                    last = next;
                }
                Tuple(first.bank(), first.slot(), last.slot() + 1 - first.slot()).fmt(f)?;
            }
            f.write_str(if regs.peek().is_some() { ", " } else { "" })?;
        }
        Ok(())
    }
}

impl Debug for RegSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "RegSet({self})")
    }
}

/// Reads registers and runs with commas between them, or `none`.
impl FromStr for RegSet {
    type Err = RegError;

    fn from_str(text: &str) -> Result<Self, RegError> {
        if text.trim() == EMPTY {
            return Ok(Self::new());
        }
        let mut depth = 0_isize;
        let mut items = text.split(|character| {
            depth += isize::from(character == '[') - isize::from(character == ']');
            character == ',' && depth == 0
        });
        items.try_fold(Self::new(), |set, item| Ok(set | run(item)?))
    }
}

fn run(text: &str) -> Result<RegSet, RegError> {
    match text.parse() {
        Ok(reg) => Ok(RegSet::new().with(reg)),
        // These two only say that the run is no tuple.
        Err(
            RegError::NoSuchWidth {
                bank,
                index,
                dwords,
            }
            | RegError::MisalignedScalar {
                bank,
                index,
                dwords,
            },
        ) if ends_at_its_bracket(text) => {
            RegSet::from_range(bank, index..index.saturating_add(dwords))
        }
        Err(error) => Err(error),
    }
}

/// Parsing stops at the first fault, so nothing has looked past the run.
fn ends_at_its_bracket(text: &str) -> bool {
    text.split_once(']')
        .is_some_and(|(_, rest)| rest.trim().is_empty())
}
