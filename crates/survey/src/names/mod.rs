//! Demangling kernel names for people, and matching them.

mod pattern;
mod spelling;

use std::borrow::Cow;
use std::fmt;

use cpp_demangle::{BorrowedSymbol, DemangleOptions, DemangleWrite};

pub use pattern::Pattern;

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
    demangled_with(name, DemangleOptions::new().no_return_type())
}

/// As other tools print it, with each function's return type.
fn demangled_in_full(name: &str) -> Cow<'_, str> {
    demangled_with(name, DemangleOptions::new())
}

fn demangled_with(name: &str, options: DemangleOptions) -> Cow<'_, str> {
    let demangle = || {
        let (mut text, symbol) = (
            Bounded(String::new()),
            BorrowedSymbol::new(name.as_bytes()).ok()?,
        );
        symbol.structured_demangle(&mut text, &options).ok()?;
        // A pack starts with `J`, or before version 4 of the ABI with `I`.
        let may_be_empty = name.contains("JE") || name.contains("IE");
        Some(if may_be_empty {
            without_empty_packs(text.0)
        } else {
            text.0
        })
    };
    // Without the prefix, a kernel named `f` would be read as the type `float`.
    name.starts_with("_Z")
        .then(demangle)
        .flatten()
        .map_or(Cow::Borrowed(name), Cow::Owned)
}

/// The demangler prints an empty template pack as an empty item of its list, with any qualifiers
/// that its expansion has: `f<int, >(long,  const&)`.
fn without_empty_packs(name: String) -> String {
    let is_empty = |item: &str| {
        let mut words = item.split([' ', '*', '&']);
        words.all(|word| matches!(word, "" | "const" | "volatile" | "restrict"))
    };
    let mut tidy = String::with_capacity(name.len());
    let mut opener = None;
    for piece in name.split_inclusive(['<', '>', '(', ')', ',']) {
        let (item, closer) =
            piece.split_at(piece.trim_end_matches(['<', '>', '(', ')', ',']).len());
        let closer = closer.chars().next();
        match (opener, closer) {
            (Some(','), Some(',' | '>' | ')')) if is_empty(item) => {
                tidy.pop();
                // As the demangler does for any other list that ends with a template.
                if tidy.ends_with('>') && closer == Some('>') {
                    tidy.push(' ');
                }
                tidy.extend(closer);
            }
            (Some('<' | '('), Some(',')) if is_empty(item) => continue,
            // `(*)` is a part of a pointer to a function, unless it ends the name.
            (Some('<'), Some('>')) if is_empty(item) => tidy.extend(closer),
            (Some('<' | '('), _) => tidy.push_str(piece.trim_start()),
            _ => tidy.push_str(piece),
        }
        opener = closer;
    }
    match tidy.strip_suffix(')').and_then(|it| it.rsplit_once('(')) {
        Some((head, parameters)) if is_empty(parameters) => format!("{head}()"),
        _ => tidy,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_empty_pack_leaves_no_trace() {
        let rows = include_str!("demangled.tsv")
            .lines()
            .filter(|it| it.contains("JEE") && !it.contains("Dp5state"));
        let rows = Vec::from_iter(rows.map(|line| Vec::from_iter(line.split('\t'))));
        assert!(rows.len() > 5);
        for row in rows {
            // Demanglers differ in the blank between two closing brackets.
            assert_eq!(demangled_in_full(row[0]).replace("> >", ">>"), row[1]);
        }
    }
}
