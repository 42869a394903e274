//! What an opcode does, from its row and from the two files beside the table that are not generated.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use anyhow::{Result, ensure};

use super::Entry;
use super::pool::Pool;
use crate::opcodes::row::{Form, words};
use crate::{data, files};

#[rustfmt::skip]
const PROPERTIES: [&str; 13] = [
    "loads", "stores", "atomic", "transcendental", "dot", "xdl", "dgemm", "sparse", "gws", "async",
    "vm-counter", "export-counter", "lgkm-counter",
];

fn matches(pattern: &str, mnemonic: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else {
        return pattern == mnemonic;
    };
    let tail = mnemonic.strip_prefix(start);
    tail.is_some_and(|tail| (0..=tail.len()).any(|skipped| matches(rest, &tail[skipped..])))
}

fn constant(name: &str) -> String {
    name.to_uppercase().replace('-', "_")
}

pub struct Behaviours {
    /// Each variant of `Operation`, and its documentation.
    variants: Vec<(String, String)>,
    operations: BTreeMap<String, String>,
    flags: BTreeMap<String, BTreeSet<String>>,
    pool: Pool,
}

impl Behaviours {
    pub fn new(entries: &[Entry]) -> Result<Self> {
        let mnemonics: BTreeSet<_> = entries
            .iter()
            .map(|entry| entry.form.mnemonic.as_str())
            .collect();
        let matching = |patterns: &str| {
            let mut all = BTreeSet::new();
            for pattern in words(patterns) {
                let found: Vec<_> = mnemonics.iter().filter(|it| matches(pattern, it)).collect();
                ensure!(!found.is_empty(), "no mnemonic is {pattern}");
                all.extend(found.into_iter().map(|it| it.to_string()));
            }
            Ok(all)
        };
        let (mut variants, mut operations, mut flags) = (
            Vec::new(),
            BTreeMap::new(),
            BTreeMap::<_, BTreeSet<_>>::new(),
        );
        for row in files::rows(&data("operations.tsv")?) {
            variants.push((row[0].to_owned(), row[1].to_owned()));
            for mnemonic in matching(row[2])? {
                let other = operations.insert(mnemonic.clone(), row[0].to_owned());
                ensure!(
                    other.is_none(),
                    "{mnemonic} is both {} and {other:?}",
                    row[0]
                );
            }
        }
        for row in files::rows(&data("opcode-quirks.tsv")?) {
            for mnemonic in matching(row[1])? {
                flags.entry(mnemonic).or_default().insert(row[0].to_owned());
            }
        }
        // Where half registers have names, the class of a result shows that it is a half.
        let is_half = |form: &&Form| {
            form.operands
                .iter()
                .any(|it| it.has("out") && it.holds.starts_with("VGPR_16"))
        };
        for form in entries.iter().map(|entry| &entry.form).filter(is_half) {
            flags
                .entry(form.mnemonic.clone())
                .or_default()
                .insert("Quirks::HALF_RESULT".to_owned());
        }
        // gfx12 renamed some of those.
        for row in files::rows(&data("opcode-aliases.tsv")?) {
            let half = flags
                .get(row[1])
                .and_then(|flags| flags.get("Quirks::HALF_RESULT"))
                .cloned();
            flags.entry(row[0].to_owned()).or_default().extend(half);
        }
        Ok(Self {
            variants,
            operations,
            flags,
            pool: Pool::default(),
        })
    }

    pub fn name(&mut self, form: &Form) -> String {
        let operation = self.operations.get(&form.mnemonic).map(String::as_str);
        let image: Vec<_> = form
            .value("image")
            .into_iter()
            .flat_map(|list| list.split(','))
            .collect();
        let mut flags = self.flags.get(&form.mnemonic).cloned().unwrap_or_default();
        let own = PROPERTIES.into_iter().filter(|name| form.has(name));
        let of_image = ["sampler", "bvh"]
            .into_iter()
            .filter(|name| image.contains(name));
        let has_lds = form.modifiers.iter().any(|part| part.name == "Lds");
        flags.extend(
            own.chain(of_image)
                .chain(has_lds.then_some("lds-dma"))
                .map(|name| format!("Properties::{}", constant(name))),
        );
        let parts = image.iter().filter(|name| {
            matches!(
                **name,
                "gather" | "gradients" | "g16" | "coordinates" | "level" | "msaa"
            )
        });
        flags.extend(parts.map(|name| format!("Quirks::IMAGE_{}", constant(name))));
        flags.extend(
            form.has("not-decoded")
                .then(|| "Quirks::NOT_DECODED".to_owned()),
        );

        let mut text = format!("Behaviour::new(Flow::{})", flow(form, operation));
        for flag in flags {
            let method = match flag.split_once("::") {
                Some(("Quirks", _)) => "quirk",
                Some(("Implicit", _)) => "reading",
                _ => "property",
            };
            text += &format!(".{method}({flag})");
        }
        for (method, registers) in [("reading", &form.reads), ("writing", &form.writes)] {
            text.extend(
                registers
                    .iter()
                    .map(|reg| format!(".{method}(Implicit::{})", constant(reg))),
            );
        }
        let extra = image
            .iter()
            .find_map(|it| it.strip_prefix("extra"))
            .filter(|it| *it != "0");
        text.extend(extra.map(|dwords| format!(".with_extra_address_dwords({dwords})")));
        text.extend(
            form.value("passes")
                .map(|passes| format!(".with_passes({passes})")),
        );
        text.extend(operation.map(|name| format!(".doing(Operation::{name})")));
        let property = PROPERTIES.into_iter().find(|name| form.has(name));
        self.pool.name(
            operation.or(property).unwrap_or(flow(form, operation)),
            text,
        )
    }

    pub fn source(&self) -> String {
        let imports = "use super::operations::Operation;\nuse crate::table::opcode::{Behaviour, Flow, Implicit, Properties, Quirks};\nuse crate::table::rows::named_rows;\n\n";
        imports.to_owned() + &self.pool.table("BEHAVIOURS", "Behaviour", "BehaviourName")
    }

    pub fn operations(&self) -> String {
        let variants =
            self.variants
                .iter()
                .fold(String::new(), |mut text, (name, documentation)| {
                    let _ = writeln!(text, "/// {documentation}\n{name},");
                    text
                });
        format!(
            "/// What an opcode does, for those that some rule must know by identity. One operation covers
            /// every encoding, width and renaming of its instruction.
            #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
            #[non_exhaustive]
            pub enum Operation {{ {variants} }}"
        )
    }
}

fn flow(form: &Form, operation: Option<&str>) -> &'static str {
    let has_distance = form.operands.iter().any(|part| part.holds == "branch");
    match operation {
        Some("ReturnFromException") => "Return",
        Some("Fork") => "Jump",
        _ if form.has("call") => "Call",
        _ if form.has("return") => "End",
        _ if has_distance && form.has("barrier") => "Branch",
        _ if has_distance => "ConditionalBranch",
        _ if form.has("branch") => "Jump",
        _ => "Next",
    }
}
