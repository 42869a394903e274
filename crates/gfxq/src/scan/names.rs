//! Kernel names: demangling them for people, and matching them against `--kernel`.

use std::borrow::Cow;
use std::convert::Infallible;
use std::fmt;
use std::str::FromStr;

use cpp_demangle::{BorrowedSymbol, DemangleOptions, DemangleWrite};

/// A short mangled name can stand for an enormous one.
const LONGEST_DEMANGLED_BYTES: usize = 16 << 10;

struct Bounded(String);

impl DemangleWrite for Bounded {
    fn write_string(&mut self, text: &str) -> fmt::Result {
        self.0.push_str(text);
        if self.0.len() > LONGEST_DEMANGLED_BYTES {
            Err(fmt::Error)
        } else {
            Ok(())
        }
    }
}

/// A C++ name as it is in the source, or any other name as it is.
pub fn demangled(name: &str) -> Cow<'_, str> {
    let demangle = || {
        let (mut text, symbol) = (
            Bounded(String::new()),
            BorrowedSymbol::new(name.as_bytes()).ok()?,
        );
        symbol
            .structured_demangle(&mut text, &DemangleOptions::new().no_return_type())
            .ok()?;
        Some(text.0)
    };
    // Without the prefix, a kernel named `f` would be read as the type `float`.
    name.starts_with("_Z")
        .then(demangle)
        .flatten()
        .map_or(Cow::Borrowed(name), Cow::Owned)
}

/// Text that a name must contain; `^` ties it to the start and `$` to the end.
#[derive(Clone)]
pub struct Pattern(String);

impl Pattern {
    /// Whether `name` matches as it is or demangled.
    pub fn matches(&self, name: &str) -> bool {
        self.matches_text(name) || self.matches_text(&demangled(name))
    }

    fn matches_text(&self, text: &str) -> bool {
        match self.0.strip_prefix('^') {
            Some(start) => start
                .strip_suffix('$')
                .map_or(text.starts_with(start), |whole| text == whole),
            None => self
                .0
                .strip_suffix('$')
                .map_or(text.contains(&self.0), |end| text.ends_with(end)),
        }
    }
}

impl FromStr for Pattern {
    type Err = Infallible;

    fn from_str(text: &str) -> Result<Self, Infallible> {
        Ok(Self(text.to_owned()))
    }
}
