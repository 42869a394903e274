//! Each mnemonic and alias, with its rows on each set of processors in the order to try them.

use std::collections::BTreeMap;
use std::fmt::Write;

use anyhow::Result;

use super::pool::{Lists, call, table};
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

/// The mnemonic whose rows they are, and how far each is from its first.
type Group<'a> = (&'a str, Vec<usize>);

/// For each mnemonic, its rows on each family.
fn own_rows(entries: &[Entry]) -> BTreeMap<&str, BTreeMap<&str, Group<'_>>> {
    let mut all = BTreeMap::new();
    for rows in entries.chunk_by(|a, b| a.form.mnemonic == b.form.mnemonic) {
        let (name, mut groups) = (rows[0].form.mnemonic.as_str(), BTreeMap::<_, Group>::new());
        let mut order = Vec::from_iter(0..rows.len());
        order.retain(|&row| !rows[row].form.has("not-assembled"));
        order.sort_by_cached_key(|&row| rank(&rows[row].form));
        for row in order {
            for family in &rows[row].families {
                groups
                    .entry(family.as_str())
                    .or_insert((name, Vec::new()))
                    .1
                    .push(row);
            }
        }
        all.insert(name, groups);
    }
    all
}

pub fn source(entries: &[Entry], sets: &mut Sets) -> Result<String> {
    let (text, mut aliases) = (data("opcode-aliases.tsv")?, Vec::new());
    let mut rows = own_rows(entries);
    for row in files::rows(&text) {
        let (alias, name, families) = (row[0], row[1], Vec::from_iter(words(row[2])));
        let set = sets.name(&families)?;
        aliases.push((
            name,
            format!("alias(MnemonicName::{alias}, SetName::{set}, MnemonicName::{name})"),
        ));
        // An alias repeats the rows of what it stands for, so that finding either costs the same.
        for family in families {
            let own = rows[name][family].clone();
            rows.entry(alias).or_default().insert(family, own);
        }
    }

    // `Instruction::former_name` searches them by what they stand for.
    aliases.sort_by_key(|&(name, _)| name);
    let aliases = Vec::from_iter(aliases.into_iter().map(|(_, line)| line));

    let (mut lines, mut orders) = (Vec::new(), Lists::default());
    for (name, by_family) in rows {
        let mut groups: BTreeMap<Group, Vec<&str>> = BTreeMap::new();
        for (family, group) in by_family {
            groups.entry(group).or_default().push(family);
        }
        let mut line = name.to_owned();
        for ((owner, distances), families) in groups {
            let distances = Vec::from_iter(distances.iter().map(usize::to_string));
            let order = orders.name_as_written("order", &distances);
            write!(line, " ({} {owner} {order})", sets.name(&families)?)?;
        }
        lines.push(line);
    }
    let imports = "use super::processors::SetName;
        use crate::table::instruction::mnemonics::{Alias, Forms, Mnemonics, alias, located, mnemonics, starts};
        use crate::table::rows::named_lists;

        // On each set of processors: whose opcodes it has, and which of them, in the order to try them.\n";
    Ok([
        imports.to_owned(),
        call("mnemonics", "MNEMONICS", lines),
        orders.source("DISTANCES", "u8", "Order"),
        table("ALIASES", "Alias", &aliases),
    ]
    .concat())
}
