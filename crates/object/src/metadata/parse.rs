//! From a note's MessagePack to each kernel's metadata.
//!
//! A note is a map whose `amdhsa.kernels` is an array of maps. Anyone may add keys, so those that
//! are not known are passed over.

use amdgpu_abi::{ArgKind, KernelArg};

use super::msgpack::{Entry, Reader, Token, damaged};
use super::{ArgLabel, Metadata};
use crate::error::{Result, within};
use crate::limits;

const NOTE_DEPTH: u64 = 1;
const KERNEL_DEPTH: u64 = 3;
const ARG_DEPTH: u64 = 5;
/// Room is made ahead for at most so many arguments, whatever the note declares.
const RESERVED_ARGS: u64 = 64;

/// Adds the kernels of one note to `kernels`, which may grow to `limit`.
pub(crate) fn read_note<'a>(
    note: &'a [u8],
    kernels: &mut Vec<Metadata<'a>>,
    limit: u64,
) -> Result<()> {
    let mut reader = Reader::new(note);
    for _ in 0..reader.element("the note")?.map_length()? {
        let entry = reader.entry(NOTE_DEPTH)?;
        if entry.key != b"amdhsa.kernels" {
            reader.skip(entry.value, NOTE_DEPTH)?;
            continue;
        }
        let count = entry.array_length()?;
        within(
            "kernels in a code object",
            kernels.len() as u64 + count,
            limit,
        )?;
        for _ in 0..count {
            kernels.push(read_kernel(&mut reader)?);
        }
    }
    Ok(())
}

fn read_kernel<'a>(reader: &mut Reader<'a>) -> Result<Metadata<'a>> {
    let mut kernel = Metadata::empty();
    for _ in 0..reader.element("a kernel")?.map_length()? {
        let entry = reader.entry(KERNEL_DEPTH)?;
        let number = || entry.number().map(Some);
        match entry.key {
            b".name" => kernel.name = Some(entry.text()?),
            b".symbol" => kernel.symbol = Some(entry.text()?),
            b".args" => read_args(reader, entry.array_length()?, &mut kernel)?,
            b".kernarg_segment_size" => kernel.kernarg_bytes = number()?,
            b".kernarg_segment_align" => kernel.kernarg_align_bytes = number()?,
            b".group_segment_fixed_size" => kernel.lds_bytes = number()?,
            b".private_segment_fixed_size" => kernel.scratch_bytes = number()?,
            b".wavefront_size" => kernel.wave_lanes = number()?,
            b".sgpr_count" => kernel.sgprs = number()?,
            b".vgpr_count" => kernel.vgprs = number()?,
            b".agpr_count" => kernel.agprs = number()?,
            b".sgpr_spill_count" => kernel.sgpr_spills = number()?,
            b".vgpr_spill_count" => kernel.vgpr_spills = number()?,
            b".max_flat_workgroup_size" => kernel.max_workgroup_size = number()?,
            b".reqd_workgroup_size" => kernel.required_workgroup_size = read_size(reader, entry)?,
            b".uses_dynamic_stack" => kernel.uses_dynamic_stack = Some(entry.flag()?),
            b".workgroup_processor_mode" => kernel.wgp_mode = Some(entry.flag()?),
            _ => reader.skip(entry.value, KERNEL_DEPTH)?,
        }
    }
    if kernel.name.is_none() && kernel.symbol.is_none() {
        return Err(damaged("a kernel has neither .name nor .symbol"));
    }
    Ok(kernel)
}

/// Three dimensions, where all zeros means that none is required.
fn read_size<'a>(reader: &mut Reader<'a>, entry: Entry<'a>) -> Result<Option<[u32; 3]>> {
    let mut size = [0; 3];
    if entry.array_length()? != size.len() as u64 {
        return Err(entry.is_not("an array of 3"));
    }
    for dimension in &mut size {
        *dimension = reader.element("a workgroup dimension")?.number()?;
    }
    Ok((size != [0; 3]).then_some(size))
}

fn read_args<'a>(reader: &mut Reader<'a>, count: u64, kernel: &mut Metadata<'a>) -> Result<()> {
    within(
        "arguments of a kernel",
        kernel.args.len() as u64 + count,
        limits::ARGUMENTS,
    )?;
    kernel.args.reserve(count.min(RESERVED_ARGS) as usize);
    for _ in 0..count {
        let (arg, label) = read_arg(reader)?;
        if label != ArgLabel::default() {
            kernel.labels.resize(kernel.args.len(), ArgLabel::default());
            kernel.labels.push(label);
        }
        kernel.args.push(arg);
    }
    Ok(())
}

#[inline]
fn read_arg<'a>(reader: &mut Reader<'a>) -> Result<(KernelArg, ArgLabel<'a>)> {
    let (mut kind, mut offset, mut size, mut label) = (None, None, None, ArgLabel::default());
    for _ in 0..reader.element("an argument")?.map_length()? {
        let entry = reader.entry(ARG_DEPTH)?;
        match entry.key {
            b".value_kind" => kind = Some(read_kind(entry)?),
            b".offset" => offset = Some(entry.number()?),
            b".size" => size = Some(entry.number()?),
            // Nothing depends on these, and YAML makes a boolean of an argument named `n` or `y`.
            b".name" => label.name = entry.text().ok(),
            b".type_name" => label.type_name = entry.text().ok(),
            _ => {}
        }
        reader.skip(entry.value, ARG_DEPTH)?;
    }
    let lacks = |key: &str| damaged(format_args!("an argument has no {key}"));
    let kind = kind.ok_or_else(|| lacks(".value_kind"))?;
    let (offset, size) = (
        offset.ok_or_else(|| lacks(".offset"))?,
        size.ok_or_else(|| lacks(".size"))?,
    );
    Ok((KernelArg::new(kind, offset, size), label))
}

/// Two kinds make up most arguments, and are known without a look at their encoding.
#[inline(always)]
fn read_kind(entry: Entry<'_>) -> Result<ArgKind> {
    Ok(match entry.value {
        Token::Text(b"by_value") => ArgKind::ByValue,
        Token::Text(b"global_buffer") => ArgKind::GlobalBuffer,
        _ => ArgKind::from_name(entry.text()?),
    })
}
