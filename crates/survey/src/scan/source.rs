//! Assembly source among the files.
//!
//! A file that is named is assembled, whatever it holds. One in a folder may be a part of another
//! file, need flags of its own or be for another machine, so it counts only if it holds a kernel
//! and names its target.

use amdgpu_asm::{Assembler, Assembly, AssemblyError, InputError};
use amdgpu_targets::TargetId;
use bstr::ByteSlice;

use super::files::File;
use super::outcome::Silence;

/// Why a source file gave no code object.
pub enum Unassembled {
    Unwanted(Silence),
    PassedOver(&'static str),
    Failed(AssemblyError),
}

pub fn assemble(
    assembler: &Assembler,
    file: &File,
    text: &[u8],
    device: Option<TargetId>,
) -> Result<Assembly, Unassembled> {
    let mut assembler = assembler.clone().with_source_map();
    if !file.is_walked {
        assembler = device.into_iter().fold(assembler, Assembler::with_target);
        return (assembler.assemble(&file.name, text)).map_err(Unassembled::Failed);
    }
    let holds_kernel = operand_of(".amdhsa_kernel", text).is_some();
    let stated = operand_of(".amdgcn_target", text);
    if !holds_kernel && stated.is_none() && operand_of(".include", text).is_none() {
        return Err(Unassembled::Unwanted(Silence::NoKernel));
    }
    let assembly = assembler.assemble(&file.name, text);
    let id = match &assembly {
        Ok(assembly) => Some(assembly.target().id()),
        Err(_) => stated.and_then(|it| it.split_str("\"").nth(1)?.to_str().ok()?.parse().ok()),
    };
    if id.zip(device).is_some_and(|(id, it)| !id.may_run_on(it)) {
        return Err(Unassembled::Unwanted(Silence::OtherTargets));
    }
    assembly.map_err(|error| match error {
        AssemblyError::Input(InputError::NoTarget) if holds_kernel => Unassembled::PassedOver(
            "not read: source in a folder needs .amdgcn_target; or name the file, and give a target",
        ),
        AssemblyError::Input(InputError::NoTarget) => Unassembled::Unwanted(Silence::NoKernel),
        // A header of macros may need what the file that includes it defines.
        _ if !holds_kernel && operand_of(".include", text).is_none() => {
            Unassembled::Unwanted(Silence::NoKernel)
        }
        error => Unassembled::Failed(error),
    })
}

/// The rest of the first line that starts with `directive`.
fn operand_of<'a>(directive: &str, text: &'a [u8]) -> Option<&'a [u8]> {
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
    text.lines().find_map(|line| {
        let (word, rest) = line.trim_ascii().split_at_checked(directive.len())?;
        let is_whole = rest.first().is_some_and(|it| b" \t\"".contains(it));
        (is_whole && word.eq_ignore_ascii_case(directive.as_bytes())).then_some(rest)
    })
}
