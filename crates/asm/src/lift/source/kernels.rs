//! Descriptors and metadata: as directives where those give the same bytes, and otherwise as data.

use std::fmt::{self, Write};

use amdgpu_abi::{DescriptorField, KernelDescriptor};
use amdgpu_object::write::{Visibility, elf_note};
use amdgpu_object::{CodeObject, MetadataNote, SymbolKind};
use amdgpu_targets::Escaped;
use foldhash::{HashMap, HashSet};

use super::Printer;
use super::data::write_data;
use super::virtuals::{COUNT_DIRECTIVES, without_counts};
use crate::Assembler;
use crate::lift::{Kernel, Meaning, Module, Spot};

/// A kernel whose descriptor an `.amdhsa_kernel` block makes, with the symbols that it defines and sets.
#[derive(Clone, Copy)]
pub(super) struct Block {
    pub code_symbol: usize,
    pub descriptor_symbol: usize,
}

/// Which descriptors come back whole from their directives. Few differ in a file.
#[derive(Default)]
pub(super) struct Statable(HashMap<KernelDescriptor, bool>);

impl Statable {
    fn includes(&mut self, descriptor: KernelDescriptor, module: &Module) -> bool {
        let assembled = || {
            let target = descriptor.target(module.target_id);
            let text = format!("k:\n.rodata\n{}", descriptor.directives("k", target).ok()?);
            let assembler = Assembler::new()
                .with_target(module.target_id)
                .with_wave_size(target.wave_size());
            let assembly = assembler
                .with_code_object_version(module.version)
                .assemble("k", text.as_bytes())
                .ok()?;
            let kernel = CodeObject::parse(assembly.object())
                .ok()?
                .kernel("k")
                .ok()?;
            Some(kernel.descriptor()?.with_entry_offset_bytes(0))
        };
        *self
            .0
            .entry(descriptor)
            .or_insert_with(|| assembled() == Some(descriptor))
    }
}

impl Printer<'_> {
    /// The block gives `NAME.kd` the binding and visibility that `NAME` has, and then makes `NAME`
    /// protected if it was of default visibility.
    pub(super) fn block_for(&self, kernel: &Kernel, statable: &mut Statable) -> Option<Block> {
        let module = self.module;
        let named = |spot: Spot, name: &str| {
            let mut here = self
                .names
                .at_label
                .get(&(spot.section, spot.label))?
                .iter()
                .copied();
            here.find(|&it| {
                module.symbols[it].meaning == Meaning::At(spot)
                    && self.names.symbols[it].trim_matches('"') == name
            })
        };
        let block = Block {
            code_symbol: named(module.entry_spot(kernel).ok()?, &kernel.name)?,
            descriptor_symbol: named(kernel.descriptor, &format!("{}.kd", kernel.name))?,
        };
        let [code, data] =
            [block.code_symbol, block.descriptor_symbol].map(|it| &module.symbols[it].attributes);
        let visibility = match data.visibility {
            Visibility::Default => Visibility::Protected,
            other => other,
        };
        let size_bytes = KernelDescriptor::SIZE_BYTES as u64;
        ((code.binding, code.visibility) == (data.binding, visibility)
            && (data.kind, data.size_bytes) == (SymbolKind::Data, size_bytes)
            && statable.includes(module.descriptor(kernel, self.layouts), module))
        .then_some(block)
    }

    pub(super) fn write_descriptor(
        &self,
        text: &mut String,
        kernel: &Kernel,
        is_block: bool,
    ) -> fmt::Result {
        let descriptor = self.module.descriptor(kernel, self.layouts);
        let target = descriptor.target(self.module.target_id);
        let directives = descriptor
            .directives(&kernel.name, target)
            .map(|it| it.to_string());
        let entry = self.module.sections[kernel.section].body.entries()[kernel.entry];
        let start = self.names.label(kernel.section, entry.start);
        match directives {
            Ok(directives) if is_block => {
                const PREFETCH: &str = "  .amdhsa_inst_pref_size ";
                let most = descriptor
                    .with_prefetch_for(u64::MAX, target)
                    .get(DescriptorField::InstPrefetchBlocks, target);
                let is_left_out = |line: &&str| {
                    self.is_virtual(kernel)
                        && COUNT_DIRECTIVES
                            .iter()
                            .any(|it| line.trim_start().starts_with(it))
                };
                for line in directives.lines().filter(|line| !is_left_out(line)) {
                    match (
                        line.starts_with(PREFETCH) && kernel.prefetches_code,
                        entry.end,
                        most,
                    ) {
                        (true, Some(end), Some(most)) => {
                            let blocks = format!(
                                "({} - {start} + 127) / 128",
                                self.names.label(kernel.section, end)
                            );
                            writeln!(text, "{PREFETCH}{blocks} + {most} - max({blocks}, {most})")?;
                        }
                        _ => writeln!(text, "{line}")?,
                    }
                }
                return Ok(());
            }
            Ok(directives) => {
                writeln!(
                    text,
                    "// These directives would not give the same descriptor and symbols:"
                )?;
                write_comment(text, &directives)?;
            }
            Err(error) => {
                writeln!(
                    text,
                    "// No directives give this descriptor: {}",
                    Escaped(&error.to_string())
                )?;
                for &field in DescriptorField::ALL {
                    let value = descriptor.get(field, target).filter(|&it| it != 0);
                    value.map_or(Ok(()), |value| writeln!(text, "//   {field} {value}"))?;
                }
            }
        }
        let (bytes, field) = (
            descriptor.to_bytes(),
            KernelDescriptor::ENTRY_FIELD_OFFSET_BYTES as usize,
        );
        write_data(text, &bytes[..field])?;
        writeln!(text, "\t.quad {start}@rel64+{field}")?;
        write_data(text, &bytes[field + size_of::<u64>()..])
    }
}

fn write_comment(text: &mut String, comment: &str) -> fmt::Result {
    comment
        .lines()
        .try_for_each(|line| writeln!(text, "// {}", Escaped(line)))
}

/// The note as YAML, if that gives the same bytes again.
pub(super) fn exact_yaml(note: &MetadataNote<'_>) -> Option<String> {
    let is_exact =
        |yaml: &String| MetadataNote::from_yaml(yaml).is_ok_and(|it| it.bytes() == note.bytes());
    note.to_yaml().ok().filter(is_exact)
}

/// `uncounted` has the descriptors of the kernels that are on virtual registers.
pub(super) fn write_note(
    text: &mut String,
    note: &MetadataNote<'_>,
    uncounted: &HashSet<String>,
) -> fmt::Result {
    let yaml = match uncounted.is_empty() {
        true => exact_yaml(note),
        false => without_counts(note, uncounted).and_then(|it| it.to_yaml().ok()),
    };
    if let Some(yaml) = yaml {
        return writeln!(text, "\n.amdgpu_metadata\n{yaml}.end_amdgpu_metadata");
    }
    writeln!(text, "\n// This YAML would not give the same note:")?;
    write_comment(text, &note.to_yaml().unwrap_or_default())?;
    writeln!(text, ".section .note,\"a\",@note\n\t.p2align 2")?;
    write_data(text, &elf_note(note))
}
