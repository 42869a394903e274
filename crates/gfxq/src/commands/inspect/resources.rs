//! A kernel's figures, as every view shows and sorts them.

use std::cmp::Reverse;

use amdgpu_object::{Kernel, Metadata, Occupancy, Usage};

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

pub struct Resources {
    pub usage: Usage,
    /// `None` if the usage does not fit the processor.
    occupancy: Option<Occupancy>,
    pub scratch_bytes: u32,
    pub has_dynamic_stack: bool,
    pub sgpr_spills: u32,
    pub vgpr_spills: u32,
}

impl Resources {
    pub fn of(kernel: &Kernel<'_>) -> Self {
        let (metadata, occupancy) = (kernel.metadata(), kernel.occupancy().ok());
        Self {
            usage: occupancy.map_or_else(|| kernel.usage(), |occupancy| occupancy.usage()),
            occupancy,
            scratch_bytes: kernel.scratch_bytes().unwrap_or(0),
            has_dynamic_stack: kernel
                .descriptor()
                .is_some_and(|descriptor| descriptor.uses_dynamic_stack())
                || metadata.and_then(Metadata::uses_dynamic_stack) == Some(true),
            sgpr_spills: metadata.and_then(Metadata::sgpr_spills).unwrap_or(0),
            vgpr_spills: metadata.and_then(Metadata::vgpr_spills).unwrap_or(0),
        }
    }

    pub fn waves_per_simd(&self) -> Option<u32> {
        self.occupancy.as_ref().map(Occupancy::waves_per_simd)
    }

    pub fn limited_by(&self) -> Vec<&'static str> {
        self.occupancy
            .iter()
            .flat_map(Occupancy::limited_by)
            .map(key)
            .collect()
    }

    pub fn spills(&self) -> u32 {
        self.sgpr_spills.saturating_add(self.vgpr_spills)
    }

    /// The scratch size, with a `+` if the stack can grow past it.
    pub fn scratch_text(&self) -> String {
        format!(
            "{}{}",
            self.scratch_bytes,
            if self.has_dynamic_stack { "+" } else { "" }
        )
    }
}

/// A figure, or a dash where it is not known.
pub fn or_dash(figure: Option<u32>) -> String {
    figure.map_or_else(|| "-".to_owned(), |figure| figure.to_string())
}
