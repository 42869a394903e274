//! PAL's metadata: a MessagePack note with a list of pipelines.
//!
//! A pipeline has a shader for each of some hardware stages, and functions that are only called.
//! Version 2 gives many figures as registers, by their address in dwords, and version 3 by name.

use std::collections::HashMap;

use amdgpu_targets::{WaveSize, WorkgroupMode};

use super::Stated;
use super::registers::{Registers, STAGES};
use crate::elf::Image;
use crate::error::Result;
use crate::{Metadata, MetadataValue as Value};

/// The register and the bit that put a stage in wave32.
const WAVE32_BITS: [(&str, u32, u32); 5] = [
    (".cs", 0xb800, 15),
    (".ps", 0x286d8, 15),
    (".hs", 0x28b54, 21),
    (".gs", 0x28b54, 22),
    (".vs", 0x28b54, 23),
];

/// What is stated of each function, by its symbol.
pub(super) fn read<'a>(image: &Image<'a>) -> Result<HashMap<String, Stated<'a>>> {
    let mut found = HashMap::new();
    for note in image.metadata_notes()? {
        let note = Value::parse(note)?;
        let pipelines = note.get("amdpal.pipelines").and_then(Value::as_array);
        for pipeline in pipelines.unwrap_or_default() {
            let functions = pipeline.get(".shader_functions").and_then(Value::as_map);
            found.extend(
                functions
                    .unwrap_or_default()
                    .iter()
                    .filter_map(|(name, it)| Some((name.as_str()?.to_owned(), stated(it)))),
            );
            found.extend(STAGES.into_iter().filter_map(|it| shader(pipeline, it)));
        }
    }
    Ok(found)
}

fn number(value: &Value<'_>) -> Option<u32> {
    value.as_u64()?.try_into().ok()
}

fn shader(pipeline: &Value<'_>, (key, stage): (&str, u32)) -> Option<(String, Stated<'static>)> {
    let entry = pipeline.get(".hardware_stages")?.get(key)?;
    let name = entry
        .get(".entry_point_symbol")
        .or(entry.get(".entry_point"));
    let name = (name.and_then(Value::as_str))
        .map_or_else(|| format!("_amdgpu_{}_main", &key[1..]), str::to_owned);
    let list = pipeline.get(".registers").and_then(Value::as_map);
    let register = |address: u32| {
        let (_, value) = list?.iter().find(|it| number(&it.0) == Some(address / 4))?;
        number(value)
    };
    let is_wave32 = WAVE32_BITS.iter().any(|&(own, address, bit)| {
        own == key && register(address).is_some_and(|it| it >> bit & 1 == 1)
    });
    let mut stated = stated(entry);
    stated.registers = Registers {
        stage,
        rsrc1: register(stage),
        rsrc2: register(stage + 4),
        scratch_ring: None,
    };
    stated.wave_size = stated.wave_size.or(is_wave32.then_some(WaveSize::Wave32));
    stated.likely_wave_size = stated.registers.rsrc1.map(|_| WaveSize::Wave64);
    Some((name, stated))
}

fn stated(entry: &Value<'_>) -> Stated<'static> {
    type Setter = fn(Metadata<'static>, u32) -> Metadata<'static>;
    let figures: [(_, Setter); 6] = [
        (".vgpr_count", Metadata::with_vgprs),
        (".agpr_count", Metadata::with_agprs),
        (".sgpr_count", Metadata::with_sgprs),
        (".lds_size", Metadata::with_lds_bytes),
        (".scratch_memory_size", Metadata::with_scratch_bytes),
        (".stack_frame_size_in_bytes", Metadata::with_scratch_bytes),
    ];
    let figure = |key| entry.get(key).and_then(number);
    let mut exact = (figures.into_iter()).fold(Metadata::empty(), |it, (key, set)| {
        figure(key).into_iter().fold(it, set)
    });
    if let Some([x, y, z]) = entry
        .get(".threadgroup_dimensions")
        .and_then(Value::as_array)
        && let [Some(x @ 1..), Some(y @ 1..), Some(z @ 1..)] = [x, y, z].map(number)
    {
        exact = exact.with_required_workgroup_size([x, y, z]);
    }
    if let Some(&Value::Bool(is_wgp)) = entry.get(".wgp_mode") {
        exact = exact.with_workgroup_mode(if is_wgp {
            WorkgroupMode::Wgp
        } else {
            WorkgroupMode::Cu
        });
    }
    Stated {
        exact: Some(exact),
        wave_size: figure(".wavefront_size").and_then(WaveSize::from_lanes),
        ..Stated::default()
    }
}
