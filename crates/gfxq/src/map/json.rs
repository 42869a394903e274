//! The `inputs` and `args` keys. They stream, since `inspect` prints them for every kernel.

use amdgpu_abi::{ArgumentInfo, KernelArg, Location, Preload};
use serde::ser::{Serialize, SerializeMap, Serializer};

/// `{"workItemIDY": {"reg": "v0", "mask": 1047552}}`, keyed as in MIR's `argumentInfo`.
pub struct Inputs<'a>(pub &'a ArgumentInfo);

impl Serialize for Inputs<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(
            self.0
                .iter()
                .map(|(input, location)| (input.name(), Place(location))),
        )
    }
}

/// `{"reg": "v2"}` or `{"stack": 4}`, with a `mask` if the value is only a part of it.
pub struct Place(pub Location);

impl Serialize for Place {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        if let Some(reg) = self.0.as_reg() {
            map.serialize_entry("reg", &format_args!("{reg}"))?;
        }
        if let Some(offset) = self.0.stack_offset_bytes() {
            map.serialize_entry("stack", &offset)?;
        }
        if let Some(mask) = self.0.mask() {
            map.serialize_entry("mask", &mask)?;
        }
        map.end()
    }
}

/// `[{"kind": "global_buffer", "offset": 0, "size": 8}]`.
pub struct Args<'a>(pub &'a [KernelArg]);

#[derive(serde::Serialize)]
struct Arg<'a> {
    #[serde(serialize_with = "kind_name")]
    kind: &'a KernelArg,
    offset: u32,
    size: u32,
}

fn kind_name<S: Serializer>(arg: &KernelArg, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(arg.kind().name())
}

impl Serialize for Args<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.iter().map(|arg| Arg {
            kind: arg,
            offset: arg.offset_bytes(),
            size: arg.size_bytes(),
        }))
    }
}

/// `{"reg": "s2", "offset": 0, "size": 16}`: the first SGPR, and the kernarg bytes copied from there on.
#[derive(serde::Serialize)]
pub struct Preloaded {
    reg: Option<String>,
    offset: u32,
    size: u32,
}

impl From<Preload> for Preloaded {
    fn from(preload: Preload) -> Self {
        let reg = preload.sgprs().next().map(|(reg, _)| reg.to_string());
        Self {
            reg,
            offset: preload.offset_bytes(),
            size: preload.size_bytes(),
        }
    }
}
