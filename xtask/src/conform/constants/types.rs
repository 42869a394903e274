//! The tests on operand types, against LLVM's functions.

use amdgpu_operands::{OperandType, ValueType};
use anyhow::{Context, Result};

use crate::conform::Report;
use crate::{files, llvm};

pub fn compare() -> Result<Report> {
    let mut report = Report::default();
    let answers = llvm::ask("constants", &["types"], "")?;
    for (name, row) in llvm::OPERAND_TYPES.split(' ').zip(files::rows(&answers)) {
        let ty = OperandType::from_llvm_name(name).with_context(|| format!("{name} is unknown"))?;
        let [is_kimm, is_floating, is_inline_only] = [1, 2, 3].map(|column| row[column] == "1");
        report.compare(ty.is_kimm(), is_kimm, || format!("{name} is KIMM"));
        if is_kimm && is_inline_only {
            report.exception("kimm-is-not-inline");
        } else {
            report.compare(ty.is_inline_only(), is_inline_only, || {
                format!("{name} is inline-only")
            });
        }
        if matches!(ty.value_type(), ValueType::Bf16 | ValueType::V2Bf16) && !is_floating {
            report.exception("bf16-is-floating");
        } else {
            report.compare(ty.is_floating(), is_floating, || {
                format!("{name} is floating")
            });
        }
    }
    Ok(report)
}
