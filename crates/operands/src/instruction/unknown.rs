//! A word that is no mnemonic, and the mnemonic that it was probably meant to be.

use core::fmt;

use amdgpu_targets::Excerpt;

use super::{Instruction, Suffix};

/// More edits than this make a different word, not a slip.
const MOST_EDITS: usize = 2;

/// No processor has an instruction of this name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub struct UnknownMnemonic {
    text: Excerpt,
    suggestion: Option<Instruction>,
}

impl UnknownMnemonic {
    pub(super) fn new(text: &str, lower: Option<&str>) -> Self {
        Self {
            text: Excerpt::new(text),
            suggestion: lower.and_then(nearest),
        }
    }

    /// The instruction whose name is nearest, if one is near.
    pub fn suggestion(self) -> Option<Instruction> {
        self.suggestion
    }
}

impl fmt::Display for UnknownMnemonic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` is not an instruction of any processor", self.text)?;
        self.suggestion
            .map_or(Ok(()), |nearest| write!(f, "; did you mean {nearest}?"))
    }
}

/// `None` if `text` is too long to be a mnemonic.
pub(crate) fn lower_case<'a>(text: &str, buffer: &'a mut [u8]) -> Option<&'a str> {
    let buffer = buffer.get_mut(..text.len())?;
    buffer.copy_from_slice(text.as_bytes());
    buffer.make_ascii_lowercase();
    str::from_utf8(buffer).ok()
}

fn nearest(typed: &str) -> Option<Instruction> {
    let (stem, suffix) = Suffix::split(typed);
    let similar =
        Instruction::iter().filter(|it| it.mnemonic().len().abs_diff(stem.len()) <= MOST_EDITS);
    let edits = |it: Instruction| {
        Some((
            edits(stem.as_bytes(), it.mnemonic().as_bytes(), MOST_EDITS)?,
            it,
        ))
    };
    let (_, found) = similar.filter_map(edits).min_by_key(|(edits, _)| *edits)?;
    (stem.len() > 2 * MOST_EDITS).then_some(Instruction { suffix, ..found })
}

/// How many letters to add, drop, change or swap, if no more than `limit`.
fn edits(typed: &[u8], name: &[u8], limit: usize) -> Option<usize> {
    let shared = typed.iter().zip(name).take_while(|(a, b)| a == b).count();
    let (typed, name) = (&typed[shared..], &name[shared..]);
    if typed.is_empty() && name.is_empty() {
        return Some(0);
    }
    let limit = limit.checked_sub(1)?;
    let is_swap = matches!((typed, name), ([a, b, ..], [c, d, ..]) if a == d && b == c);
    let skips = [(1, 1), (1, 0), (0, 1), (2, 2)]
        .into_iter()
        .take(3 + usize::from(is_swap));
    skips
        .filter_map(|(a, b)| edits(typed.get(a..)?, name.get(b..)?, limit))
        .min()
        .map(|edits| edits + 1)
}
