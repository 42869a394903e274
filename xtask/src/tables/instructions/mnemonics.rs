//! The mnemonics that no sample shows: aliases, and instructions whose operands are not modelled.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::reference::{self, Family, Opcode, without_suffix};
use super::signatures::Signature;

/// Parts of LLVM's own names for opcodes. It takes them as mnemonics, by accident.
const INTERNAL: [&str; 5] = ["_fake16", "_t16", "_gfx", "_pseudo", "_op_sel"];

/// `v_mfma_f32_16x16x32_f16` as `v_mfma_f32_16x16x32f16`.
fn squashed(mnemonic: &str) -> Option<String> {
    let mut parts: Vec<_> = mnemonic.splitn(4, '_').map(str::to_owned).collect();
    parts.get_mut(3)?.retain(|letter| letter != '_');
    mnemonic.contains("mfma").then(|| parts.join("_"))
}

/// Every word that might be an alias, one a line.
pub fn alias_candidates(opcodes: &[Opcode]) -> String {
    let mut words = BTreeSet::new();
    for opcode in opcodes {
        let name = opcode.name.to_lowercase();
        let ends = name
            .match_indices('_')
            .map(|(end, _)| end)
            .chain([name.len()]);
        words.extend(ends.map(|end| name[..end].to_owned()));
        words.extend(squashed(&opcode.mnemonic));
        words.insert(opcode.mnemonic.clone());
        words.extend(
            opcode
                .mnemonic
                .strip_prefix("v_")
                .map(|rest| format!("v_dual_{rest}")),
        );
    }
    words.retain(|word| {
        !word.is_empty()
            && without_suffix(word) == word
            && !INTERNAL.iter().any(|part| word.contains(part))
    });
    words.iter().flat_map(|word| [word, "\n"]).collect()
}

/// Each alias of the family, and the mnemonic in `signatures` that it stands for.
pub fn aliases(
    family: &Family,
    opcodes: &[Opcode],
    candidates: &str,
    signatures: &BTreeMap<String, Vec<Signature>>,
) -> Result<BTreeMap<String, String>> {
    let renames = reference::aliases(family.processors[0], candidates)?;
    // The assembler renames twice: when it parses, and when it matches.
    let last = |name: &String| renames.get(name).unwrap_or(name).clone();
    let mut aliases: BTreeMap<_, _> = renames
        .iter()
        .map(|(alias, name)| (alias.clone(), last(name)))
        .collect();

    // Some matrix instructions have a second spelling that is no renaming.
    let (mode, samples) = &family.samples[0];
    let (mut tried, mut lines) = (Vec::new(), Vec::new());
    for sample in samples {
        let (written, operands) = sample.line.split_once(' ').unwrap_or_default();
        let name = without_suffix(written);
        let own = opcodes[sample.opcode].name.to_lowercase();
        let older = own
            .split_once("_gfx940")
            .map(|(stem, _)| stem.to_owned())
            .filter(|_| name.contains("mfma"));
        for alias in squashed(name).into_iter().chain(older) {
            lines.push(format!("{alias} {operands}"));
            tried.push((alias, name.to_owned(), sample.opcode));
        }
    }
    for ((alias, name, opcode), answer) in tried.into_iter().zip(mode.assemble(&lines)?) {
        if answer == Ok(opcode) {
            aliases.insert(alias, name);
        }
    }
    aliases.retain(|alias, name| alias != name && signatures.contains_key(name));
    Ok(aliases)
}

/// The family's image, export and interpolation instructions.
pub fn unmodelled(family: &Family, opcodes: &[Opcode]) -> Result<BTreeMap<String, Vec<Signature>>> {
    let encodings: BTreeMap<_, _> = opcodes
        .iter()
        .filter(|it| {
            !it.mnemonic.is_empty() && matches!(it.encoding(), "Image" | "Export" | "Interpolation")
        })
        .map(|opcode| (opcode.mnemonic.clone(), opcode.encoding()))
        .collect();
    let names: Vec<_> = encodings.keys().cloned().collect();
    let answers = family.samples[0].0.assemble(&names)?;
    let exists = |answer: &Result<usize, String>| {
        !answer
            .as_ref()
            .is_err_and(|why| why.contains("instruction not supported"))
    };
    let present = encodings
        .into_iter()
        .zip(answers)
        .filter(|(_, answer)| exists(answer));
    Ok(present
        .map(|((name, encoding), _)| (name, vec![Signature::bare(encoding)]))
        .collect())
}
