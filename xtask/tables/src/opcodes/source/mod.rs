//! From `xtask/data` to Rust. What several rows have in common is written once, and named.

mod behaviour;
mod layout;
mod mnemonics;
mod pool;
mod signature;

use anyhow::{Result, ensure};

use super::row::{Form, Row, words};
use crate::names::processor_variant;
use crate::{Emitter, data, files};
use pool::{Pool, call};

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
    ensure!(
        entries.is_sorted_by_key(|entry| &entry.form.mnemonic),
        "the opcodes must be in order of mnemonic"
    );
    Ok(entries)
}

/// The sets of processors that rows name by their families.
struct Sets {
    /// Each family and its processors, the oldest first.
    families: Vec<(String, Vec<String>)>,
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
            families: files::rows(&text).map(family).collect(),
            pool: Pool::default(),
        })
    }

    /// A set lists families, so that a new processor of one changes a single line.
    fn name(&mut self, families: &[impl AsRef<str>]) -> Result<String> {
        let all = self.families.iter().map(|family| family.0.as_str());
        let known =
            Vec::from_iter(all.filter(|name| families.iter().any(|it| it.as_ref() == *name)));
        let asked = || Vec::from_iter(families.iter().map(AsRef::as_ref));
        ensure!(
            known.len() == families.len(),
            "one of {:?} is no family",
            asked()
        );
        let stem = match known.iter().rfind(|name| !name.ends_with("generic")) {
            Some(last) if *last != known[0] => format!("{}_{last}", known[0]),
            _ => known[0].to_owned(),
        };
        let text = format!("union(&[{}])", known.join(", ").replace('-', "_"));
        Ok(self.pool.name(&stem, text))
    }

    fn source(&self) -> String {
        let imports = "use amdgpu_targets::Processor::{self, *};
            use amdgpu_targets::ProcessorSet;

            use crate::table::rows::{named_items, named_rows, union};\n\n";
        let family = |(name, members): &(String, Vec<String>)| {
            format!("{} = &[{}]", name.replace('-', "_"), members.join(", "))
        };
        [
            imports.to_owned(),
            call(
                "named_items",
                "&[Processor]",
                self.families.iter().map(family),
            ),
            self.pool.table("PROCESSOR_SETS", "ProcessorSet", "SetName"),
        ]
        .concat()
    }
}

pub fn generate(emitter: &mut Emitter) -> Result<()> {
    let (entries, mut sets) = (entries()?, Sets::new()?);
    let mut signatures = signature::Signatures::default();
    let mut layouts = layout::Layouts::default();
    let mut behaviours = behaviour::Behaviours::new(&entries)?;
    let mut rows = Vec::new();
    for entry in &entries {
        let form = &entry.form;
        rows.push(format!(
            "{} {:#x} {} {} {} {}{}",
            form.mnemonic,
            form.bits as u64,
            signatures.name(form)?,
            layouts.name(form)?,
            behaviours.name(form),
            sets.name(&entry.families)?,
            if entry.is_short { " short" } else { "" },
        ));
    }
    let imports = "use super::behaviours::BehaviourName;
        use super::instructions::MnemonicName;
        use super::layouts::LayoutName;
        use super::processors::SetName;
        use super::signatures::SignatureName;
        use crate::table::opcode::{Row, opcodes};

        // mnemonic, bits, signature, layout, behaviour, processors\n";
    let mut emit =
        |name: &str, source: String| emitter.rust(&format!("{FOLDER}/{name}.rs"), &source);
    emit(
        "opcodes",
        imports.to_owned() + &call("opcodes", &format!("OPCODES: [Row; {}]", rows.len()), rows),
    )?;
    emit("signatures", signatures.source())?;
    emit("layouts", layouts.source())?;
    emit("operations", behaviours.operations())?;
    emit("behaviours", behaviours.source())?;
    emit("instructions", mnemonics::source(&entries, &mut sets)?)?;
    emit("processors", sets.source())
}
