//! Options that several subcommands share.

use amdgpu_targets::{Target, TargetError, TargetId, WaveSize};

/// The processor that a question is about.
#[derive(clap::Args)]
pub struct TargetOptions {
    /// Target ID, such as gfx1100 or gfx90a:xnack-
    #[arg(short, long, value_name = "ID")]
    target: TargetId,
    /// Wave size [default: the processor's own]
    #[arg(long, value_name = "32|64")]
    wave: Option<WaveSize>,
}

impl TargetOptions {
    pub fn target(&self) -> Result<Target, TargetError> {
        let target = Target::from(self.target);
        self.wave
            .map_or(Ok(target), |wave| target.with_wave_size(wave))
    }
}
