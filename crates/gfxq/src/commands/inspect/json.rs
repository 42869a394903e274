//! One JSON object for each kernel.

use amdgpu_object::{EntryLayout, Kernel, Metadata};
use serde::Serialize;

use super::resources::Resources;
use crate::map;
use crate::output::write_json_line;

#[derive(Serialize)]
struct Json<'a> {
    file: &'a str,
    target: String,
    code_object_version: u32,
    name: &'a str,
    wave_size: u32,
    vgprs: u32,
    agprs: u32,
    sgprs: Option<u32>,
    descriptor_vgprs: Option<u32>,
    descriptor_sgprs: Option<u32>,
    accum_offset: Option<u32>,
    lds: u32,
    scratch: u32,
    dynamic_stack: bool,
    vgpr_spills: u32,
    sgpr_spills: u32,
    workgroup: Option<u32>,
    occupancy: Option<u32>,
    limited_by: Vec<&'static str>,
    user_sgpr_count: Option<u32>,
    inputs: Option<map::Inputs<'a>>,
    preload: Option<map::Preloaded>,
    kernarg_size: Option<u32>,
    kernarg_align: Option<u32>,
    args: map::Args<'a>,
}

/// Appends the kernel's line to `lines`.
pub fn append(lines: &mut Vec<u8>, file: &str, kernel: &Kernel<'_>) {
    let (target, resources, entry) = (
        kernel.target(),
        Resources::of(kernel),
        kernel.entry_layout().ok(),
    );
    let descriptor = kernel.descriptor();
    let json = Json {
        file,
        target: target.id().to_string(),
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
        preload: entry
            .as_ref()
            .and_then(EntryLayout::preload)
            .map(Into::into),
        kernarg_size: kernel.kernarg_bytes(),
        kernarg_align: kernel.metadata().and_then(Metadata::kernarg_align_bytes),
        args: map::Args(kernel.args()),
    };
    write_json_line(lines, &json).expect("every key is a string, and memory takes every write");
}
