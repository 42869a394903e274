//! The processor table of `amdgpu-targets`.

use std::collections::BTreeMap;
use std::fmt::Write;

use amdgpu_targets::Features;
use anyhow::{Context, Result, bail, ensure};
use xtask_tables::names::processor_variant as variant;

use super::{Area, Emitter, data};
use crate::{files, llvm};

pub const AREA: Area = Area {
    name: "targets",
    extract,
    generate,
};

const LIMITS: [&str; 6] = [
    "max-user-sgprs",
    "max-waves-per-simd",
    "max-workgroup-size",
    "max-lds-bytes",
    "lds-encoding-granule",
    "lds-allocation-granule",
];

fn extract(emitter: &mut Emitter) -> Result<()> {
    let mut rows = llvm::ask("targets", &["facts"], "")?;
    let mut names: Vec<String> = files::rows(&rows).map(|row| row[0].to_owned()).collect();
    names.dedup();
    for name in names {
        let header =
            llvm::ElfHeader::assembled(&llvm::tool("llvm-mc"), &[&format!("-mcpu={name}")])?;
        writeln!(rows, "{name}\telf-machine\t{:#04x}", header.flags as u8)?;
    }
    emitter.data("processors.tsv", &rows)
}

/// One processor's values by key.
#[derive(Clone, Default)]
struct Facts<'a> {
    name: &'a str,
    values: BTreeMap<&'a str, Vec<&'a str>>,
}

impl<'a> Facts<'a> {
    fn all(&self, key: &str) -> &[&'a str] {
        self.values.get(key).map_or(&[], Vec::as_slice)
    }

    fn one(&self, key: &str) -> Result<&'a str> {
        self.all(key)
            .first()
            .copied()
            .with_context(|| format!("{} has no {key}", self.name))
    }

    fn order(&self) -> (bool, [Option<u32>; 3]) {
        let number = |key| self.one(key).ok()?.parse().ok();
        (
            self.name.ends_with("generic"),
            ["major", "minor", "stepping"].map(number),
        )
    }
}

fn corrected_facts<'a>(extracted: &'a str, corrections: &'a str) -> Result<Vec<Facts<'a>>> {
    let mut by_name: BTreeMap<&str, Facts> = BTreeMap::new();
    for row in files::rows(extracted) {
        let [name, key, value] = row[..] else {
            bail!("not a fact: {row:?}")
        };
        let facts = by_name.entry(name).or_insert_with(|| Facts {
            name,
            ..Facts::default()
        });
        facts.values.entry(key).or_default().push(value);
    }
    for row in files::rows(corrections) {
        let [names, key, value, _reason] = row[..] else {
            bail!("not a correction with a reason: {row:?}")
        };
        for name in names.split(',') {
            if key == "successor" {
                let successor = by_name
                    .get(value)
                    .with_context(|| format!("unknown processor {value}"))?;
                by_name.insert(
                    name,
                    Facts {
                        name,
                        ..successor.clone()
                    },
                );
            }
            let facts = by_name
                .get_mut(name)
                .with_context(|| format!("unknown processor {name}"))?;
            let values: Vec<&str> = value.split(',').collect();
            ensure!(
                facts.all(key) != values,
                "LLVM has this right; drop the correction: {row:?}"
            );
            facts.values.insert(key, values);
        }
    }
    let mut processors: Vec<Facts> = by_name.into_values().collect();
    processors.sort_by_key(Facts::order);
    Ok(processors)
}

fn generate(emitter: &mut Emitter) -> Result<()> {
    let (extracted, corrections) = (
        data("processors.tsv")? + &data(super::newer::FILE)?,
        data("corrections.tsv")?,
    );
    let processors = corrected_facts(&extracted, &corrections)?;
    let (mut variants, mut rows) = (String::new(), String::new());
    for facts in &processors {
        writeln!(variants, "/// `{}`\n{},", facts.name, variant(facts.name))?;
        write_row(&mut rows, facts)?;
    }
    let source = format!(
        "use crate::processor::Facts;
        use crate::{{Features, Generation, IsaVersion}};

        /// An AMD GPU, or a generic processor that stands for a family of them.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::VariantArray)]
        #[doc(alias = \"GPUKind\")]
        #[non_exhaustive]
        pub enum Processor {{ {variants} }}

        #[rustfmt::skip]\npub(crate) static FACTS: [Facts; {}] = [\n{rows}];",
        processors.len()
    );
    emitter.rust("crates/targets/src/generated/processors.rs", &source)
}

fn write_row(out: &mut String, facts: &Facts) -> Result<()> {
    let path = |name: &&str| format!("Processor::{}", variant(name));
    let members: Vec<String> = facts.all("members").iter().map(path).collect();
    let successor = facts.all("successor").first().map(path);
    let mut fields = vec![
        format!("name: {:?}", facts.name),
        format!("aliases: &{:?}", facts.all("alias")),
        format!(
            "isa_version: IsaVersion {{ generation: Generation::Gfx{}, minor: {}, stepping: {} }}",
            facts.one("major")?,
            facts.one("minor")?,
            facts.one("stepping")?
        ),
        format!("elf_machine: {}", facts.one("elf-machine")?),
        format!(
            "successor: {}",
            successor.map_or("None".to_owned(), |path| format!("Some({path})"))
        ),
        format!("members: &[{}]", members.join(", ")),
        format!(
            "instructions_are_modelled: {}",
            facts.all("instructions") != ["not-modelled"]
        ),
    ];
    for key in LIMITS {
        fields.push(format!("{}: {}", key.replace('-', "_"), facts.one(key)?));
    }
    writeln!(
        out,
        "    Facts {{\n        {},\n        features: Features::of(&[",
        fields.join(",\n        ")
    )?;
    for (constant, flag) in Features::all().iter_names() {
        if flag
            .names()
            .all(|name| facts.all("feature").contains(&name))
        {
            writeln!(out, "            Features::{constant},")?;
        }
    }
    Ok(writeln!(out, "        ]),\n    }},")?)
}
