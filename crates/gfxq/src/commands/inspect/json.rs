//! One JSON object for each kernel.
//!
//! A large library gives a hundred megabytes of these, mostly keys. Writing the keys as they are,
//! where a derived serialiser would search each for characters to escape, saves a third of a run.

use amdgpu_object::{ArgKind, EntryLayout, Kernel, KernelArg, Metadata};
use serde::Serialize;

use super::resources::Resources;
use crate::map;
use crate::output::write_json;

/// About the size of a line without its names and arguments, and of an argument.
const LINE_BYTES: usize = 750;
const ARG_BYTES: usize = 56;

/// Appends `"key":value,` for each pair.
macro_rules! fields {
    ($line:ident, $($key:ident: $value:expr,)+) => {$(
        $line.extend_from_slice(concat!("\"", stringify!($key), "\":").as_bytes());
        append_value($line, &$value);
        $line.push(b',');
    )+};
}

/// A line for each kernel.
pub fn lines(file: &str, kernels: &[Kernel<'_>]) -> Box<[u8]> {
    let likely_bytes = |kernel: &Kernel<'_>| {
        LINE_BYTES + file.len() + kernel.name().len() + kernel.args().len() * ARG_BYTES
    };
    let mut lines = Vec::with_capacity(kernels.iter().map(likely_bytes).sum());
    kernels
        .iter()
        .for_each(|kernel| append(&mut lines, file, kernel));
    lines.into()
}

fn append(lines: &mut Vec<u8>, file: &str, kernel: &Kernel<'_>) {
    let (target, descriptor) = (kernel.target(), kernel.descriptor());
    let (resources, entry) = (Resources::of(kernel), kernel.entry_layout().ok());
    lines.push(b'{');
    fields! {
        lines,
        file: file,
        target: format_args!("{}", target.id()),
        code_object_version: kernel.version().number(),
        name: kernel.name(),
        wave_size: target.wave_size().lanes(),
        vgprs: resources.usage.vgprs(),
        agprs: resources.usage.agprs(),
        sgprs: resources.usage.sgprs(),
        descriptor_vgprs: descriptor.map(|descriptor| descriptor.vgprs(target)),
        descriptor_sgprs: descriptor.and_then(|descriptor| descriptor.sgprs(target)),
        accum_offset: descriptor.and_then(|descriptor| descriptor.accum_offset(target)),
        lds: resources.usage.lds_bytes(),
        scratch: resources.scratch_bytes,
        dynamic_stack: resources.has_dynamic_stack,
        vgpr_spills: resources.vgpr_spills,
        sgpr_spills: resources.sgpr_spills,
        workgroup: resources.usage.workgroup_size(),
        occupancy: resources.waves_per_simd(),
        limited_by: resources.limited_by(),
        user_sgpr_count: descriptor.map(|descriptor| descriptor.user_sgpr_count(target)),
        inputs: entry.as_ref().map(|entry| map::Inputs(entry.inputs())),
        preload: entry.as_ref().and_then(EntryLayout::preload).map(map::Preloaded::from),
        kernarg_size: kernel.kernarg_bytes(),
        kernarg_align: kernel.metadata().and_then(Metadata::kernarg_align_bytes),
    }
    lines.extend_from_slice(br#""args":["#);
    for (index, arg) in kernel.args().iter().enumerate() {
        if index > 0 {
            lines.push(b',');
        }
        append_arg(lines, arg);
    }
    lines.extend_from_slice(b"]}\n");
}

/// As [`map::Args`] writes it.
fn append_arg(line: &mut Vec<u8>, arg: &KernelArg) {
    match arg.kind() {
        kind @ ArgKind::Unknown(_) => {
            line.extend_from_slice(br#"{"kind":"#);
            append_value(line, &kind.name());
        }
        kind => {
            line.extend_from_slice(br#"{"kind":""#);
            line.extend_from_slice(kind.name().as_bytes());
            line.push(b'"');
        }
    }
    line.extend_from_slice(br#","offset":"#);
    append_value(line, &arg.offset_bytes());
    line.extend_from_slice(br#","size":"#);
    append_value(line, &arg.size_bytes());
    line.push(b'}');
}

#[inline]
fn append_value(line: &mut Vec<u8>, value: &impl Serialize) {
    write_json(line, value).expect("every key is a string, and memory takes every write");
}
