//! Telling that an unknown name is a known one in the wrong letter case.

use core::fmt::{self, Write};

use amdgpu_regs::Reg;

use super::symbols::PREDEFINED;
use crate::ModifierKind;
use crate::control::graphics::{EXPORT_TARGETS, PARAMETERS};
use crate::control::hardware::{GS_OPERATIONS, MESSAGES, Names, REGISTERS, SYSTEM_OPERATIONS};
use crate::table::instruction::LONGEST_SPELLING;
use crate::table::instruction::unknown::lower_case;

/// Prints the end of a message if the name is known in the other letter case, and else nothing.
pub(super) struct CaseHint<'a>(pub &'a str);

impl fmt::Display for CaseHint<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut buffer = [0; LONGEST_SPELLING];
        let Some(lower) = lower_case(self.0, &mut buffer) else {
            return Ok(());
        };
        if lower != self.0 && is_register_or_modifier(lower) {
            write!(
                f,
                "; registers and modifiers are written in lower case: {lower}"
            )
        } else if lower != self.0 && is_graphics_operand(lower) {
            write!(f, "; it is written in lower case: {lower}")
        } else if self.0.contains(|it: char| it.is_ascii_lowercase()) && is_constant(lower) {
            f.write_str("; it is written in upper case: ")?;
            lower
                .chars()
                .try_for_each(|letter| f.write_char(letter.to_ascii_uppercase()))
        } else {
            Ok(())
        }
    }
}

fn is_register_or_modifier(lower: &str) -> bool {
    lower.parse::<Reg>().is_ok()
        || matches!(lower, "v" | "s" | "off")
        || ModifierKind::named(lower).is_some()
}

fn is_graphics_operand(lower: &str) -> bool {
    let (name, channel) = lower.split_once('.').unwrap_or((lower, ""));
    let stem = name.trim_end_matches(|it: char| it.is_ascii_digit());
    let is_export_target = |stem: &str, is_numbered: bool| {
        let mut targets = EXPORT_TARGETS.iter();
        targets.any(|&(name, _, count, _)| name == stem && count.is_some() == is_numbered)
    };
    match channel {
        "" => PARAMETERS.contains(&name) || is_export_target(stem, stem != name),
        _ => stem == "attr",
    }
}

/// Whether this names a number in upper case, as `HW_REG_MODE` does.
fn is_constant(lower: &str) -> bool {
    let is_in = |table: &Names, prefix: &str| {
        let mut names = table.iter().flat_map(|(names, _)| *names);
        let rest = lower.strip_prefix(prefix);
        rest.is_some_and(|rest| names.any(|(_, name)| name.eq_ignore_ascii_case(rest)))
    };
    let mut others = (GS_OPERATIONS.iter().chain(SYSTEM_OPERATIONS))
        .chain(PREDEFINED.iter().map(|(name, _)| name));
    let formats = ["buf_fmt_", "buf_data_format_", "buf_num_format_"];
    is_in(REGISTERS, "hw_reg_")
        || is_in(MESSAGES, "msg_")
        || others.any(|name| name.eq_ignore_ascii_case(lower))
        || formats.iter().any(|prefix| lower.starts_with(prefix))
}
