//! Rust expressions, each kept once and known by a name that depends on nothing but itself.
//!
//! A number would move with every row before it. The compiler works the numbers out from the names,
//! so a changed fact changes only the lines that state it.

use std::collections::BTreeMap;

/// How many hex digits of a digest end a name, unless another text has the same.
const DIGITS: usize = 5;

/// A call of one of the macros in `crates/operands/src/table/rows.rs`.
pub fn call(name: &str, head: &str, lines: impl IntoIterator<Item = String>) -> String {
    let lines = String::from_iter(lines.into_iter().map(|line| format!("    {line};\n")));
    format!("#[rustfmt::skip]\n{name}! {{\n    {head};\n{lines}}}\n\n")
}

/// A static array with an element on each line.
pub fn table(name: &str, element: &str, lines: &[String]) -> String {
    let rows = String::from_iter(lines.iter().map(|line| format!("    {line},\n")));
    format!("#[rustfmt::skip]\npub(crate) static {name}: &[{element}] = &[\n{rows}];\n\n")
}

#[derive(Default)]
pub struct Pool(BTreeMap<String, String>);

impl Pool {
    /// `stem` says what kind of row `text` is.
    pub fn name(&mut self, stem: &str, text: String) -> String {
        let stem = stem.to_lowercase().replace('-', "_");
        let digest = format!("{:x}", md5::compute(&text));
        let mut names = (DIGITS..=digest.len()).map(|len| format!("{stem}_{}", &digest[..len]));
        let name = names.find(|name| self.0.get(name).is_none_or(|other| *other == text));
        let name = name.expect("no two rows have one digest");
        self.0.insert(name.clone(), text);
        name
    }

    fn lines(&self) -> impl Iterator<Item = String> {
        self.0.iter().map(|(name, text)| format!("{name} = {text}"))
    }

    /// The array `name`, and the enum `names` of its indices.
    pub fn table(&self, name: &str, element: &str, names: &str) -> String {
        call(
            "named_rows",
            &format!("{name}: [{element}; {}], {names}", self.0.len()),
            self.lines(),
        )
    }
}

/// Lists of expressions, end to end in one array, so that no row needs a pointer.
#[derive(Default)]
pub struct Lists {
    items: Pool,
    lists: Pool,
    len: usize,
}

impl Lists {
    /// Each item is a stem and a text. The list is named after the first.
    pub fn name(&mut self, items: Vec<(String, String)>) -> String {
        let stem = format!("from_{}", items.first().map_or("none", |it| &it.0));
        let names = items
            .into_iter()
            .map(|(stem, text)| self.items.name(&stem, text));
        let names = Vec::from_iter(names);
        self.name_as_written(&stem, &names)
    }

    /// For items that are one token each, and so need no names.
    pub fn name_as_written(&mut self, stem: &str, items: &[String]) -> String {
        let known = self.lists.0.len();
        let name = self
            .lists
            .name(stem, format!("{} [{}]", items.len(), items.join(" ")));
        self.len += items.len() * (self.lists.0.len() - known);
        name
    }

    /// A constant for each distinct item, the array `name`, and the enum `names` of its lists.
    pub fn source(&self, name: &str, element: &str, names: &str) -> String {
        let head = format!("{name}: [{element}; {}], {names}", self.len);
        let items =
            (!self.items.0.is_empty()).then(|| call("named_items", element, self.items.lines()));
        items.unwrap_or_default() + &call("named_lists", &head, self.lists.lines())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_does_not_depend_on_the_other_rows() {
        let (mut alone, mut crowded) = (Pool::default(), Pool::default());
        let others = Vec::from_iter((0..100).map(|it| crowded.name("Vop2", it.to_string())));
        let name = crowded.name("Vop2", "row".to_owned());
        assert_eq!(name, alone.name("Vop2", "row".to_owned()));
        assert!(!others.contains(&name));
    }

    #[test]
    fn rows_whose_digests_start_alike_keep_apart() {
        let mut pool = Pool::default();
        let names = Vec::from_iter((0..5000).map(|it| pool.name("a", it.to_string())));
        assert!(names.iter().any(|name| name.len() > "a_".len() + DIGITS));
        assert_eq!(pool.0.len(), names.len());
    }
}
