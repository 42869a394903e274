//! Text that an error can quote without allocating.

use core::fmt;

const CAPACITY: usize = 30;

/// The start of a piece of input, kept by an error that names it.
///
/// It prints with control codes spelled out, and with `...` if it was cut.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Excerpt {
    bytes: [u8; CAPACITY],
    len: u8,
    cut: bool,
}

impl Excerpt {
    /// Keeps as many whole characters of `text` as fit.
    pub const fn new(text: &str) -> Self {
        let mut len = if text.len() < CAPACITY {
            text.len()
        } else {
            CAPACITY
        };
        while !text.is_char_boundary(len) {
            len -= 1;
        }
        let mut bytes = [0; CAPACITY];
        bytes
            .split_at_mut(len)
            .0
            .copy_from_slice(text.as_bytes().split_at(len).0);
        Self {
            bytes,
            len: len as u8,
            cut: len < text.len(),
        }
    }

    /// The characters that were kept.
    pub fn as_str(&self) -> &str {
        let kept = &self.bytes[..usize::from(self.len)];
        core::str::from_utf8(kept).expect("an excerpt ends at a character boundary")
    }
}

impl fmt::Display for Excerpt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for character in self.as_str().chars() {
            match character {
                '\'' | '"' | '\\' => write!(f, "{character}")?,
                _ => write!(f, "{}", character.escape_debug())?,
            }
        }
        f.write_str(if self.cut { "..." } else { "" })
    }
}

impl fmt::Debug for Excerpt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\"{self}\"")
    }
}
