//! The data files. Whatever instructions share is written once, under the name of its first user.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use amdgpu_targets::Processor;
use anyhow::Result;
use rayon::prelude::*;

use super::mnemonics;
use super::reference::{self, Family};
use super::signatures::{Context, Signature};
use crate::tables::Emitter;

/// Rows of a label and a value, with each value once.
struct Shared {
    labels: BTreeMap<String, String>,
    uses: BTreeMap<String, usize>,
    text: String,
}

impl Shared {
    fn new(columns: &str) -> Self {
        Self {
            labels: BTreeMap::new(),
            uses: BTreeMap::new(),
            text: format!("# label\t{columns}\n"),
        }
    }

    fn label(&mut self, value: String, stem: &str) -> String {
        let new = |value: &String| {
            let uses = self.uses.entry(stem.to_owned()).or_default();
            *uses += 1;
            let label = if *uses == 1 {
                stem.to_owned()
            } else {
                format!("{stem}.{uses}")
            };
            self.text += &format!("{label}\t{value}\n");
            label
        };
        self.labels.entry(value).or_insert_with_key(new).clone()
    }
}

/// The words with a space between, or `-` for none.
fn list<T: ToString>(words: impl IntoIterator<Item = T>) -> String {
    let words: Vec<_> = words.into_iter().map(|word| word.to_string()).collect();
    if words.is_empty() {
        "-".to_owned()
    } else {
        words.join(" ")
    }
}

/// What a mnemonic means on some processors.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Meaning {
    Signatures(Vec<Signature>),
    Alias(String),
}

fn meanings(
    family: &Family,
    context: &Context,
    candidates: &str,
) -> Result<BTreeMap<String, Meaning>> {
    let mut signatures = context.signatures(family)?;
    signatures.extend(mnemonics::unmodelled(family, context.opcodes)?);
    let aliases = mnemonics::aliases(family, context.opcodes, candidates, &signatures)?;
    let signatures = signatures
        .into_iter()
        .map(|(name, list)| (name, Meaning::Signatures(list)));
    Ok(signatures
        .chain(
            aliases
                .into_iter()
                .map(|(alias, name)| (alias, Meaning::Alias(name))),
        )
        .collect())
}

pub fn extract(emitter: &mut Emitter) -> Result<()> {
    let (opcodes, families) = (reference::opcodes()?, reference::families()?);
    let (context, candidates) = (
        Context::new(&opcodes)?,
        mnemonics::alias_candidates(&opcodes),
    );
    let studied = families
        .par_iter()
        .map(|family| meanings(family, &context, &candidates));
    let mut rows: BTreeMap<String, BTreeMap<Meaning, BTreeSet<Processor>>> = BTreeMap::new();
    for (family, meanings) in families.iter().zip(studied.collect::<Result<Vec<_>>>()?) {
        for (name, meaning) in meanings {
            rows.entry(name)
                .or_default()
                .entry(meaning)
                .or_default()
                .extend(&family.processors);
        }
    }

    let mut text =
        "# mnemonic\tprocessors\tforms, or = and the mnemonic that it is an alias of\n".to_owned();
    let mut sets = Shared::new("processors");
    let mut forms = Shared::new("signatures, in the order to try them");
    let mut signatures = Shared::new("encoding\toperands\ttraits\tmodifiers");
    let mut modifiers = Shared::new(
        "taken\trequired\tbits of op_sel, neg_lo, neg_hi and index_key that may be set",
    );
    for (name, meanings) in rows {
        let mut meanings: Vec<_> = meanings
            .into_iter()
            .map(|(meaning, set)| (Vec::from_iter(set), meaning))
            .collect();
        meanings.sort();
        for (set, meaning) in meanings {
            let set = sets.label(list(&set), &format!("{}..{}", set[0], set[set.len() - 1]));
            let mut label = |it: &Signature| {
                let taken = format!(
                    "{}\t{}\t{:03x}",
                    list(&it.modifiers),
                    list(&it.required),
                    it.list_bits
                );
                let taken = modifiers.label(taken, &name);
                signatures.label(
                    format!(
                        "{}\t{}\t{}\t{taken}",
                        it.encoding,
                        list(&it.operands),
                        list(&it.traits)
                    ),
                    &name,
                )
            };
            let meaning = match meaning {
                Meaning::Signatures(all) => forms.label(list(all.iter().map(&mut label)), &name),
                Meaning::Alias(other) => format!("={other}"),
            };
            writeln!(text, "{name}\t{set}\t{meaning}")?;
        }
    }
    emitter.data("instructions.tsv", &text)?;
    emitter.data("instruction-processors.tsv", &sets.text)?;
    emitter.data("instruction-forms.tsv", &forms.text)?;
    emitter.data("instruction-signatures.tsv", &signatures.text)?;
    emitter.data("instruction-modifiers.tsv", &modifiers.text)
}
