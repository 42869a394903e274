//! A kernel's figures, as every view shows and sorts them.

use std::cmp::Reverse;

use amdgpu_object::{Kernel, Occupancy};
pub use amdgpu_survey::Resources;

use crate::commands::occupancy::key;
use crate::scan::demangled;

/// What to sort by. The most costly come first: the largest figure, or the lowest occupancy.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum SortBy {
    Vgprs,
    Agprs,
    Sgprs,
    Lds,
    Scratch,
    Spills,
    Kernarg,
    Workgroup,
    Occupancy,
    Name,
}

/// Kernels with equal keys keep the order of their files.
pub type SortKey = (Reverse<u64>, String);

impl SortBy {
    pub fn key(self, kernel: &Kernel<'_>) -> SortKey {
        let resources = Resources::of(kernel);
        let figure = match self {
            Self::Vgprs => resources.usage.vgprs(),
            Self::Agprs => resources.usage.agprs(),
            Self::Sgprs => resources.usage.sgprs().unwrap_or(0),
            Self::Lds => resources.usage.lds_bytes(),
            Self::Scratch => resources.scratch_bytes,
            Self::Spills => resources.spills(),
            Self::Kernarg => kernel.kernarg_bytes().unwrap_or(0),
            Self::Workgroup => resources.usage.workgroup_size().unwrap_or(0),
            Self::Occupancy => u32::MAX - resources.waves_per_simd().unwrap_or(0),
            Self::Name => return (Reverse(0), demangled(kernel.name()).into_owned()),
        };
        (Reverse(figure.into()), String::new())
    }
}

pub fn limited_by(resources: &Resources) -> Vec<&'static str> {
    let limits = resources.occupancy.iter().flat_map(Occupancy::limited_by);
    limits.map(key).collect()
}

/// The scratch size, with a `+` if the stack can grow past it.
pub fn scratch_text(resources: &Resources) -> String {
    let mark = if resources.has_dynamic_stack { "+" } else { "" };
    format!("{}{mark}", resources.scratch_bytes)
}

/// A figure, or a dash where it is not known.
pub fn or_dash(figure: Option<u32>) -> String {
    figure.map_or_else(|| "-".to_owned(), |figure| figure.to_string())
}
