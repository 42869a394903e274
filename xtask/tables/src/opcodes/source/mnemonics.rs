//! Each mnemonic and alias, with its rows on each set of processors in the order to try them.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use anyhow::Result;

use super::pool::{numbers, table};
use super::{Entry, Sets};
use crate::opcodes::row::{Form, words};
use crate::{data, files};

/// The encodings in the order that the assembler prefers them.
const PREFERENCE: [&str; 12] = [
    "Vop1", "Vop2", "Vopc", "Vop3", "Vop3p", "Sdwa", "Dpp", "Dpp8", "Vop3Dpp", "Vop3Dpp8", "Vopd",
    "Vopd3",
];

/// The shortest first, then the one that needs the fewest modifiers, then the fullest spelling.
fn rank(form: &Form) -> impl Ord + use<> {
    let encoding = PREFERENCE.iter().position(|it| *it == form.encoding);
    let required = form
        .modifiers
        .iter()
        .filter(|part| part.has("required"))
        .count();
    let operands: Vec<_> = form
        .operands
        .iter()
        .map(|part| (part.name.clone(), part.holds.clone()))
        .collect();
    (
        encoding,
        required,
        form.size,
        usize::MAX - operands.len(),
        operands,
    )
}

pub struct Mnemonics {
    /// In alphabetical order, which gives their numbers.
    names: Vec<String>,
    /// Each is an alias, what it stands for, and where.
    aliases: Vec<(String, String, Vec<String>)>,
}

impl Mnemonics {
    pub fn new(entries: &[Entry]) -> Result<Self> {
        let alias = |row: Vec<&str>| {
            (
                row[0].to_owned(),
                row[1].to_owned(),
                words(row[2]).map(str::to_owned).collect(),
            )
        };
        let aliases: Vec<_> = files::rows(&data("opcode-aliases.tsv")?)
            .map(alias)
            .collect();
        let own = entries.iter().map(|entry| &entry.form.mnemonic);
        let names: BTreeSet<_> = own.chain(aliases.iter().map(|it| &it.0)).cloned().collect();
        Ok(Self {
            names: Vec::from_iter(names),
            aliases,
        })
    }

    pub fn number(&self, name: &str) -> usize {
        self.names.partition_point(|other| other.as_str() < name)
    }

    pub fn source(&self, entries: &[Entry], sets: &mut Sets) -> Result<String> {
        let mut rows: BTreeMap<&str, BTreeMap<&str, Vec<usize>>> = BTreeMap::new();
        for (number, entry) in entries
            .iter()
            .enumerate()
            .filter(|(_, it)| !it.form.has("not-assembled"))
        {
            for family in &entry.families {
                rows.entry(&entry.form.mnemonic)
                    .or_default()
                    .entry(family)
                    .or_default()
                    .push(number);
            }
        }
        let mut aliases = Vec::new();
        for (alias, name, families) in &self.aliases {
            aliases.push(format!(
                "alias({alias:?}, {}, {name:?})",
                sets.number(families)?
            ));
            // An alias repeats the rows of what it stands for, so that finding either costs the same.
            for family in families {
                let own = rows[name.as_str()][family.as_str()].clone();
                rows.entry(alias).or_default().insert(family, own);
            }
        }

        let (mut lines, mut forms, mut starts) = (String::new(), Vec::new(), BTreeMap::new());
        for name in &self.names {
            let mut groups: BTreeMap<Vec<usize>, Vec<&str>> = BTreeMap::new();
            for (family, mut list) in rows.remove(name.as_str()).unwrap_or_default() {
                list.sort_by_cached_key(|&number| rank(&entries[number].form));
                groups.entry(list).or_default().push(family);
            }
            write!(lines, "    {name:?}")?;
            for (list, families) in groups {
                let len = list.len();
                let start = *starts.entry(list).or_insert_with_key(|list: &Vec<usize>| {
                    forms.extend(list);
                    forms.len() - len
                });
                write!(lines, " ({}, {start}, {len})", sets.number(&families)?)?;
            }
            lines += ";\n";
        }
        Ok(format!(
            "use crate::table::instruction::mnemonics::{{Alias, Forms, Mnemonics, alias, mnemonics, starts}};\n\n\
            #[rustfmt::skip]\npub(crate) static MNEMONICS: Mnemonics = mnemonics! {{\n{lines}}};\n\n{}{}",
            table("ALIASES", "Alias", &aliases),
            numbers("FORMS", "u16", &forms),
        ))
    }
}
