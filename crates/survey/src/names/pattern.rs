//! Matching kernel names against a pattern.

use super::{demangled, demangled_in_full, spelling};

/// Text that a name must contain; `^` ties it to the start and `$` to the end.
///
/// It may be pasted from a profiler, `llvm-cxxfilt` or `c++filt`.
///
/// The return type, a `.kd` suffix, spaces, the types of literals (`256u`) and the spelling of
/// lambdas make no difference. Demanglers disagree on the parameters of a template whose name
/// holds a nested or local type, or a pack with qualifiers, so for such a name only the
/// template's arguments must match.
#[derive(Clone, Debug)]
pub struct Pattern {
    typed: Needle,
    /// The text in the common spelling, if it may be what another tool printed.
    pasted: Option<Needle>,
    has_inner_types: bool,
}

#[derive(Clone, Debug)]
struct Needle {
    text: String,
    is_start: bool,
    is_end: bool,
}

impl Pattern {
    /// Whether `name` matches as it is, demangled, or as another tool would demangle it.
    pub fn matches(&self, name: &str) -> bool {
        if self.typed.is_in(name) {
            return true;
        }
        let shown = demangled(name);
        self.typed.is_in(&shown)
            || self.pasted.as_ref().is_some_and(|pasted| {
                pasted.is_in(name)
                    || pasted.is_in(&spelling::common(&shown))
                    || ((self.has_inner_types || expands_pack(name)) && pasted.names_instance(name))
            })
    }
}

/// Whether a parameter may be a pack with qualifiers, which our demangler gives only to its last type.
fn expands_pack(mangled: &str) -> bool {
    let mut expansions = mangled.split("Dp").skip(1);
    expansions.any(|pattern| {
        pattern.starts_with(['P', 'R', 'O', 'K', 'N']) || pattern.starts_with(char::is_numeric)
    })
}

impl Needle {
    fn is_in(&self, name: &str) -> bool {
        match (self.is_start, self.is_end) {
            (true, true) => name == self.text,
            (true, false) => name.starts_with(&self.text),
            (false, true) => name.ends_with(&self.text),
            (false, false) => name.contains(&self.text),
        }
    }

    /// Compares with the return types that we leave out, and if need be without the parameters.
    fn names_instance(&self, name: &str) -> bool {
        let full = demangled_in_full(name);
        let full = spelling::common(full.strip_prefix(spelling::RETURN_TYPE).unwrap_or(&full));
        let heads =
            spelling::without_parameters(&self.text).zip(spelling::without_parameters(&full));
        self.is_in(&full) || heads.is_some_and(|(wanted, head)| wanted == head)
    }

    /// Without what a profiler puts around a name. That shows where the name starts and ends.
    fn as_pasted(&self) -> Option<Self> {
        let text = self.text.trim().trim_matches('"');
        let after_type = text.strip_prefix(spelling::RETURN_TYPE);
        let text = after_type.unwrap_or(text);
        let stem = spelling::DESCRIPTOR_SUFFIXES
            .iter()
            .find_map(|suffix| text.strip_suffix(suffix));
        let text = stem.unwrap_or(text);
        let is_pasted = text != self.text || text.contains(['<', '(', ',']);
        (is_pasted && !text.is_empty()).then(|| Self {
            text: spelling::common(text),
            is_start: self.is_start || after_type.is_some(),
            is_end: self.is_end || stem.is_some(),
        })
    }
}

impl From<&str> for Pattern {
    fn from(pattern: &str) -> Self {
        let from_start = pattern.strip_prefix('^');
        let rest = from_start.unwrap_or(pattern);
        let to_end = rest.strip_suffix('$');
        let typed = Needle {
            text: to_end.unwrap_or(rest).to_owned(),
            is_start: from_start.is_some(),
            is_end: to_end.is_some(),
        };
        let pasted = typed.as_pasted();
        let has_inner_types = pasted
            .as_ref()
            .is_some_and(|it| spelling::has_inner_types(&it.text));
        Self {
            typed,
            pasted,
            has_inner_types,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Mangled names, and what `llvm-cxxfilt` and GNU's `c++filt` make of each.
    const NAMES: &str = include_str!("demangled.tsv");

    fn matches(pattern: &str, name: &str) -> bool {
        Pattern::from(pattern).matches(name)
    }

    #[test]
    fn what_a_demangler_prints_finds_that_kernel_and_no_other() {
        let rows = Vec::from_iter(
            NAMES
                .lines()
                .skip(1)
                .map(|line| Vec::from_iter(line.split('\t'))),
        );
        for row in &rows {
            for shown in row {
                for pattern in [
                    format!("^{shown}$"),
                    format!("\"{shown} [clone .kd]\"\r"),
                    format!("{shown}.kd"),
                ] {
                    let found = rows
                        .iter()
                        .map(|row| row[0])
                        .filter(|name| matches(&pattern, name));
                    assert_eq!(Vec::from_iter(found), [row[0]], "{pattern}");
                }
            }
        }
    }

    #[test]
    fn a_part_of_a_name_finds_no_more_than_it_says() {
        let name = "_Z9histogramILi6144EEvPjPKj";
        for pattern in [
            "void histogram",
            "histogram<6144u>",
            "(unsigned  int *,unsigned",
        ] {
            assert!(matches(pattern, name), "{pattern}");
        }
        for pattern in [
            "void const*",
            "4u",
            "void histogram<6144>(float*)",
            "histogram<614>",
            ".kd",
            "void ",
        ] {
            assert!(!matches(pattern, name), "{pattern}");
        }
    }
}
