//! What is settled before a file is read.

use std::path::PathBuf;

use amdgpu_targets::{CodeObjectVersion, TargetId, WaveSize, WorkgroupMode};

#[derive(Clone, Debug, Default)]
pub(super) struct Options {
    pub target: Option<TargetId>,
    pub wave_size: Option<WaveSize>,
    pub workgroup_mode: Option<WorkgroupMode>,
    pub version: Option<CodeObjectVersion>,
    pub folders: Vec<PathBuf>,
    pub symbols: Vec<(String, i64)>,
    pub forbids_files: bool,
    pub wants_source_map: bool,
    pub legalizes: bool,
    /// The least severity that is mended.
    pub fixes: Option<amdgpu_targets::Severity>,
}

/// What a pass over the text is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Goal {
    /// To reach `.amdgcn_target`.
    FindTarget,
    Check,
    Assemble,
}
