//! Instructions that do the same under another name, or with their sources swapped.

use alloc::format;

use amdgpu_codec::Instruction;
use amdgpu_targets::{Generation, Target};

/// gfx9's names and the later ones, where no assembler takes the one for the other. Before gfx9
/// some of these name an addition that also writes `vcc`.
const RENAMED: [[&str; 2]; 12] = [
    ["v_add_u32", "v_add_nc_u32"],
    ["v_sub_u32", "v_sub_nc_u32"],
    ["v_subrev_u32", "v_subrev_nc_u32"],
    ["v_add_i32", "v_add_nc_i32"],
    ["v_sub_i32", "v_sub_nc_i32"],
    ["v_add_u16", "v_add_nc_u16"],
    ["v_sub_u16", "v_sub_nc_u16"],
    ["v_add_i16", "v_add_nc_i16"],
    ["v_sub_i16", "v_sub_nc_i16"],
    ["v_addc_co_u32", "v_add_co_ci_u32"],
    ["v_subb_co_u32", "v_sub_co_ci_u32"],
    ["v_subbrev_co_u32", "v_subrev_co_ci_u32"],
];

/// The word after `v_` in those whose first two sources may change places. Minima and maxima of
/// floats are left out: which of two NaNs or zeros they give depends on the order.
const COMMUTATIVE: [&str; 10] = [
    "add", "addc", "mul", "and", "or", "xor", "xnor", "mac", "fmac", "fma",
];
const REVERSED: [[&str; 2]; 2] = [["sub", "subrev"], ["subb", "subbrev"]];
const SYMMETRIC_TESTS: [&str; 7] = ["eq", "ne", "lg", "neq", "nlg", "o", "u"];
const MIRRORED_TESTS: [[&str; 2]; 4] = [["lt", "gt"], ["le", "ge"], ["nlt", "ngt"], ["nle", "nge"]];

fn partner(pairs: &[[&'static str; 2]], name: &str) -> Option<&'static str> {
    let other = |pair: &[&'static str; 2]| Some(pair[1 - pair.iter().position(|&it| it == name)?]);
    pairs.iter().find_map(other)
}

fn renamed(instruction: Instruction, mnemonic: &str) -> Option<Instruction> {
    match instruction.suffix() {
        "" => mnemonic.parse().ok(),
        suffix => format!("{mnemonic}{suffix}").parse().ok(),
    }
}

/// What `target` calls an instruction that is spelled as another generation does. It is
/// `instruction` itself if the target has that, or nothing like it.
#[inline]
pub fn spelling_on(instruction: Instruction, target: Target) -> Instruction {
    let processor = target.processor();
    if instruction.exists_on(processor) {
        return instruction;
    }
    let has_renamed = target.generation().is_at_least(Generation::Gfx9);
    let other = match partner(&RENAMED, instruction.mnemonic()).filter(|_| has_renamed) {
        Some(mnemonic) => renamed(instruction, mnemonic),
        None if instruction.suffix().is_empty() => instruction.former_name(processor),
        None => {
            (instruction.former_name(processor)).and_then(|it| renamed(instruction, it.mnemonic()))
        }
    };
    other
        .filter(|it| it.exists_on(processor))
        .unwrap_or(instruction)
}

/// The vector instruction that gives the same result with its first two sources swapped.
pub(super) fn commuted(instruction: Instruction) -> Option<Instruction> {
    let (verb, rest) = instruction.mnemonic().strip_prefix("v_")?.split_once('_')?;
    let is_integer = !rest.contains('f');
    let mnemonic = match verb {
        "min" | "max" if is_integer => return Some(instruction),
        // The mixed forms give each source a format of its own.
        _ if COMMUTATIVE.contains(&verb) && !rest.starts_with("mix") => return Some(instruction),
        "cmp" | "cmpx" => match rest.split_once('_')? {
            (test, _) if SYMMETRIC_TESTS.contains(&test) => return Some(instruction),
            (test, ty) => format!("v_{verb}_{}_{ty}", partner(&MIRRORED_TESTS, test)?),
        },
        _ => format!("v_{}_{rest}", partner(&REVERSED, verb)?),
    };
    renamed(instruction, &mnemonic)
}
