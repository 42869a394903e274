//! From `xtask/data` to Rust. What several rows have in common is written once, and numbered.

mod behaviour;
mod index;
mod layout;
mod mnemonics;
mod pool;
mod signature;

use std::collections::BTreeMap;

use anyhow::{Context, Result};

use super::row::{Form, Row, words};
use crate::names::processor_variant;
use crate::{Emitter, data, files};
use pool::{Pool, table};

const FOLDER: &str = "crates/operands/src/table/generated";

/// A row of the Rust table. A spelling that leaves operands out follows the row that it is short for.
struct Entry {
    form: Form,
    families: Vec<String>,
    is_short: bool,
}

fn entries() -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    for Row { form, families, .. } in Row::all()? {
        let mut short = form.clone();
        short.operands.retain(|part| !part.has("optional"));
        let short = (short != form).then(|| Entry {
            form: short,
            families: families.clone(),
            is_short: true,
        });
        entries.push(Entry {
            form,
            families,
            is_short: false,
        });
        entries.extend(short);
    }
    Ok(entries)
}

/// The sets of processors that rows name by their families.
struct Sets {
    members: BTreeMap<String, Vec<String>>,
    pool: Pool,
}

impl Sets {
    fn new() -> Result<Self> {
        let text = data("opcode-families.tsv")?;
        let family = |row: Vec<&str>| {
            (
                row[0].to_owned(),
                words(row[1]).map(processor_variant).collect(),
            )
        };
        Ok(Self {
            members: files::rows(&text).map(family).collect(),
            pool: Pool::default(),
        })
    }

    fn number(&mut self, families: &[impl AsRef<str>]) -> Result<usize> {
        let mut processors: Vec<&str> = Vec::new();
        for family in families.iter().map(AsRef::as_ref) {
            let members = self
                .members
                .get(family)
                .with_context(|| format!("no family is called {family}"))?;
            processors.extend(members.iter().map(String::as_str));
        }
        processors.sort_unstable();
        Ok(self
            .pool
            .number(format!("ProcessorSet::of(&[{}])", processors.join(", "))))
    }
}

pub fn generate(emitter: &mut Emitter) -> Result<()> {
    let (entries, mut sets) = (entries()?, Sets::new()?);
    let mnemonics = mnemonics::Mnemonics::new(&entries)?;
    let mut signatures = signature::Signatures::default();
    let mut layouts = layout::Layouts::default();
    let mut behaviours = behaviour::Behaviours::new(&entries)?;
    let mut rows = Vec::new();
    for Entry {
        form,
        families,
        is_short,
    } in &entries
    {
        rows.push(format!(
            "Row({:#x}, {}, {}, {}, {}, {}, {is_short})",
            form.bits as u64,
            mnemonics.number(&form.mnemonic),
            signatures.number(form)?,
            layouts.number(form)?,
            behaviours.number(form),
            sets.number(families)?,
        ));
    }
    let mut emit =
        |name: &str, source: String| emitter.rust(&format!("{FOLDER}/{name}.rs"), &source);
    emit(
        "opcodes",
        format!(
            "use crate::table::opcode::Row;\n\n{}",
            table("OPCODES", "Row", &rows)
        ),
    )?;
    emit("signatures", signatures.source())?;
    emit("layouts", layouts.source())?;
    emit("operations", behaviours.operations())?;
    emit("behaviours", behaviours.source()?)?;
    emit("index", index::source(&entries))?;
    emit("instructions", mnemonics.source(&entries, &mut sets)?)?;
    let imports = "use amdgpu_targets::Processor::*;\nuse amdgpu_targets::ProcessorSet;\n\n";
    emit(
        "processors",
        format!(
            "{imports}{}",
            sets.pool.table("PROCESSOR_SETS", "ProcessorSet")
        ),
    )
}
