//! Text from a file or an argument, made safe to print and quoted without allocating.

use core::fmt::{self, Write};

const CAPACITY: usize = 30;

/// Text that prints with each character spelled out that a terminal would act on or hide.
///
/// ```
/// use amdgpu_targets::Escaped;
///
/// assert_eq!(Escaped("é\t\u{202e}").to_string(), r"é\t\u{202e}");
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Escaped<'a>(pub &'a str);

impl Escaped<'_> {
    /// Whether `character` is spelled out: a control code, a line or paragraph separator, a mark
    /// that changes the direction of text, or one that takes no room.
    pub fn applies_to(character: char) -> bool {
        character.is_control()
            || matches!(
                character,
                '\u{ad}' | '\u{61c}' | '\u{180e}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{feff}' | '\u{fff9}'..='\u{fffb}' | '\u{e0000}'..='\u{e007f}'
            )
    }
}

impl fmt::Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut rest = self.0;
        // Without a branch for each byte, this is checked many bytes at a time.
        if rest
            .bytes()
            .fold(true, |all, byte| all & matches!(byte, b' '..=b'~'))
        {
            return f.write_str(rest);
        }
        while let Some((at, character)) = rest.char_indices().find(|&(_, it)| Self::applies_to(it))
        {
            write!(f, "{}{}", &rest[..at], character.escape_default())?;
            rest = &rest[at + character.len_utf8()..];
        }
        f.write_str(rest)
    }
}

/// The start of a piece of input, kept by an error that names it.
///
/// It prints with control codes and other unseen characters spelled out, and with `...` if it was cut.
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
                '\'' | '"' | '\\' => f.write_char(character)?,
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
