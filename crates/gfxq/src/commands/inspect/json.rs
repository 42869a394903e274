//! One JSON object for each kernel.
//!
//! A large library gives a hundred megabytes of these, mostly keys and values that repeat. So keys
//! are written as they are, and what a kernel shares with the one before is copied from there.

use std::ops::Range;

use amdgpu_object::{ArgKind, EntryLayout, Kernel, KernelArg, Metadata};
use serde::Serialize;

use super::resources::{Resources, limited_by};
use crate::map;
use crate::output::{append_json_text, write_json};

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

/// The lines of `gfxq inspect`: one for each kernel.
pub fn lines(file: &str, kernels: &[Kernel<'_>]) -> Box<[u8]> {
    let likely_bytes = |kernel: &Kernel<'_>| {
        LINE_BYTES + file.len() + kernel.name().len() + kernel.args().len() * ARG_BYTES
    };
    let mut lines = Vec::with_capacity(kernels.iter().map(likely_bytes).sum());
    let (mut origin, mut entry) = (Repeated(None), Repeated(None));
    for kernel in kernels {
        origin.append(&mut lines, (kernel.target().id(), (!kernel.is_shader()).then(|| kernel.version())), |line, (id, version)| {
            line.push(b'{');
            fields! { line, file: file, target: format_args!("{id}"), code_object_version: version.map(|it| it.number()), }
        });
        append_figures(&mut lines, kernel);
        entry.append(&mut lines, kernel.entry_layout().ok(), |line, entry| {
            fields! {
                line,
                inputs: entry.as_ref().map(|entry| map::Inputs(entry.inputs())),
                preload: entry.as_ref().and_then(EntryLayout::preload).map(map::Preloaded::from),
            }
        });
        append_kernarg(&mut lines, kernel);
    }
    lines.into()
}

/// The last value of a part of a line, and where its text is.
struct Repeated<T>(Option<(T, Range<usize>)>);

impl<T: PartialEq> Repeated<T> {
    fn append(&mut self, lines: &mut Vec<u8>, value: T, write: impl FnOnce(&mut Vec<u8>, &T)) {
        match &self.0 {
            Some((last, text)) if *last == value => lines.extend_from_within(text.clone()),
            _ => {
                let start = lines.len();
                write(lines, &value);
                self.0 = Some((value, start..lines.len()));
            }
        }
    }
}

fn append_figures(line: &mut Vec<u8>, kernel: &Kernel<'_>) {
    let (target, descriptor, resources) =
        (kernel.target(), kernel.descriptor(), Resources::of(kernel));
    line.extend_from_slice(br#""name":"#);
    append_json_text(line, kernel.name());
    line.push(b',');
    fields! {
        line,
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
        limited_by: limited_by(&resources),
        user_sgpr_count: descriptor.map(|descriptor| descriptor.user_sgpr_count(target)),
    }
}

fn append_kernarg(lines: &mut Vec<u8>, kernel: &Kernel<'_>) {
    fields! {
        lines,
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
    // Two kinds make up most arguments, and text of a known length is copied without a call.
    match arg.kind() {
        ArgKind::ByValue => line.extend_from_slice(br#"{"kind":"by_value""#),
        ArgKind::GlobalBuffer => line.extend_from_slice(br#"{"kind":"global_buffer""#),
        kind => {
            line.extend_from_slice(br#"{"kind":"#);
            append_json_text(line, kind.name());
        }
    }
    line.extend_from_slice(br#","offset":"#);
    append_number(line, arg.offset_bytes());
    line.extend_from_slice(br#","size":"#);
    append_number(line, arg.size_bytes());
    line.push(b'}');
}

/// Most sizes and offsets have one or two digits.
#[inline]
fn append_number(line: &mut Vec<u8>, number: u32) {
    let digit = |value: u32| b'0' + value as u8;
    match number {
        0..10 => line.push(digit(number)),
        10..100 => line.extend_from_slice(&[digit(number / 10), digit(number % 10)]),
        _ => append_value(line, &number),
    }
}

#[inline]
fn append_value(line: &mut Vec<u8>, value: &impl Serialize) {
    write_json(line, value).expect("every key is a string, and memory takes every write");
}
