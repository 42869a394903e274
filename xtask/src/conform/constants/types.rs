//! The tests on operand types, against LLVM's functions.

use amdgpu_operands::{OperandType, ValueType};
use anyhow::{Context, Result};

use crate::conform::Report;
use crate::{files, llvm};

/// LLVM's operand types in the order of their numbers, which its libraries do not name.
const NAMES: &str = "REG_IMM_INT32 REG_IMM_INT64 REG_IMM_INT16 REG_IMM_FP32 REG_IMM_FP64 \
    REG_IMM_BF16 REG_IMM_FP16 REG_IMM_V2BF16 REG_IMM_V2FP16 REG_IMM_V2FP16_SPLAT REG_IMM_V2INT16 \
    REG_IMM_NOINLINE_V2FP16 REG_IMM_V2INT32 REG_IMM_V2FP32 REG_INLINE_C_INT16 REG_INLINE_C_INT32 \
    REG_INLINE_C_INT64 REG_INLINE_C_BF16 REG_INLINE_C_FP16 REG_INLINE_C_FP32 REG_INLINE_C_FP64 \
    REG_INLINE_C_V2INT16 REG_INLINE_C_V2BF16 REG_INLINE_C_V2FP16 INLINE_SPLIT_BARRIER_INT32 \
    KIMM32 KIMM16 KIMM64 REG_INLINE_AC_INT32 REG_INLINE_AC_FP32 REG_INLINE_AC_FP64 \
    INLINE_C_AV64_PSEUDO";

pub fn compare() -> Result<Report> {
    let mut report = Report::default();
    let answers = llvm::ask("constants", &["types"], "")?;
    for (name, row) in NAMES.split(' ').zip(files::rows(&answers)) {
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
