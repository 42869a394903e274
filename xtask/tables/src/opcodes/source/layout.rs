//! Where an opcode keeps its operands and modifiers.

use std::fmt::Write;

use anyhow::{Result, ensure};

use super::pool::{Lists, Pool};
use crate::names::camel_case;
use crate::opcodes::row::{Form, Part};

/// As many as a `Bits` of `amdgpu-operands` holds.
const MOST_RUNS: usize = 3;

fn runs(part: &Part) -> Result<String> {
    let runs = part.field().runs();
    ensure!(runs.len() <= MOST_RUNS, "{part} is in too many pieces");
    Ok(format!("&{runs:?}"))
}

/// The stem of its name, and its text.
fn operand(part: &Part) -> Result<(String, String)> {
    let mut text = format!("OperandField::new({})", runs(part)?);
    if part.has("flip") {
        text += ".flipped()";
    }
    for name in ["neg", "abs", "sext", "agpr", "high", "given"] {
        if let Some(position) = part.get(&format!("{name}-bit")) {
            write!(text, ".with(Flag::{}, {position})", camel_case(name))?;
        }
    }
    if let Some(style) = part.get("style") {
        let is_omitted = part.has("optional") && part.holds == "16";
        write!(
            text,
            ".printed(Style::{})",
            if is_omitted {
                "UnlessZero".to_owned()
            } else {
                camel_case(style)
            }
        )?;
    }
    let lowest = part
        .field()
        .runs()
        .first()
        .map(|run| format!("bit{}", run[1]));
    Ok((lowest.unwrap_or("no_bits".to_owned()), text))
}

fn modifier(part: &Part) -> Result<(String, String)> {
    let mut text = format!("ModifierField::new(Kind::{}, {})", part.name, runs(part)?);
    for (detail, method) in [
        ("default", "by_default"),
        ("len", "listing"),
        ("set", "setting_lowest"),
        ("always", "always_printed"),
    ] {
        if let Some(value) = part.get(detail) {
            write!(text, ".{method}({value})")?;
        }
    }
    Ok((part.name.clone(), text))
}

#[derive(Default)]
pub struct Layouts {
    operands: Lists,
    modifiers: Lists,
    layouts: Pool,
}

impl Layouts {
    pub fn name(&mut self, form: &Form) -> Result<String> {
        let operands = self
            .operands
            .name(form.operands.iter().map(operand).collect::<Result<_>>()?);
        let encoded = form
            .modifiers
            .iter()
            .filter(|part| part.has("at") || part.has("set"));
        let modifiers = self
            .modifiers
            .name(encoded.map(modifier).collect::<Result<_>>()?);
        let suffix = camel_case(form.value("prints").unwrap_or("none"));
        let (mask, high_mask, high_bits) = (form.mask as u64, form.mask >> 64, form.bits >> 64);
        Ok(self.layouts.name(&form.encoding, format!(
            "Layout({mask:#x}, {high_mask:#x}, {high_bits:#x}, {}, Suffix::{suffix}, OperandList::{operands}.span(), ModifierList::{modifiers}.span())",
            form.size
        )))
    }

    pub fn source(&self) -> String {
        let imports = "use crate::ModifierKind as Kind;
            use crate::table::instruction::Suffix;
            use crate::table::layout::{Flag, ModifierField, OperandField, Style};
            use crate::table::opcode::Layout;
            use crate::table::rows::{named_items, named_lists, named_rows};\n\n";
        [
            imports.to_owned(),
            self.operands
                .source("OPERAND_FIELDS", "OperandField", "OperandList"),
            self.modifiers
                .source("MODIFIER_FIELDS", "ModifierField", "ModifierList"),
            self.layouts.table("LAYOUTS", "Layout", "LayoutName"),
        ]
        .concat()
    }
}
