//! A word that is no mnemonic, and the mnemonic that it was probably meant to be.

use core::fmt;

use amdgpu_targets::{Excerpt, edit_distance};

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
    let with_edits = |it: Instruction| Some((edit_distance(stem, it.mnemonic(), MOST_EDITS)?, it));
    let (_, found) = Instruction::iter()
        .filter_map(with_edits)
        .min_by_key(|(edits, _)| *edits)?;
    (stem.len() > 2 * MOST_EDITS).then_some(Instruction { suffix, ..found })
}
