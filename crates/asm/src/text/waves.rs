//! The wave size that each part of a file's code is read in.
//!
//! A kernel states its wave size below its code, so a pass starts from a guess, and the file is
//! read again if its kernels say otherwise.

use amdgpu_targets::WaveSize;
use foldhash::HashMap;

#[derive(Clone, PartialEq, Eq)]
pub(super) enum Waves {
    Same(WaveSize),
    /// By the label at which each kernel starts. Any other function may be of either size.
    Mixed(HashMap<Box<str>, WaveSize>),
}

impl Waves {
    /// A guess that saves a second pass over most files for wave64.
    pub fn guess(text: &str, default: WaveSize) -> Self {
        const SETTING: &str = ".amdhsa_wavefront_size32";
        let first = memchr::memmem::find(text.as_bytes(), SETTING.as_bytes());
        match first.map(|start| text[start + SETTING.len()..].trim_ascii_start()) {
            Some(value) if value.starts_with('0') => Self::Same(WaveSize::Wave64),
            _ => Self::Same(default),
        }
    }

    pub fn of_kernels(kernels: Vec<(Box<str>, WaveSize)>, default: WaveSize) -> Self {
        let first = kernels.first().map_or(default, |kernel| kernel.1);
        if kernels.iter().all(|kernel| kernel.1 == first) {
            return Self::Same(first);
        }
        Self::Mixed(kernels.into_iter().collect())
    }
}
