//! The ways in which a processor can run a kernel.

use core::fmt;
use core::str::FromStr;

use crate::{Excerpt, TargetError};

/// How many lanes a wave has. Prints as `wave32` or `wave64`, and parses with or without the word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum WaveSize {
    /// 32 lanes.
    Wave32 = 32,
    /// 64 lanes.
    Wave64 = 64,
}

impl WaveSize {
    /// 32 or 64.
    #[doc(alias = "getWavefrontSize")]
    #[inline]
    pub const fn lanes(self) -> u32 {
        self as u32
    }

    /// The wave size of so many lanes, if there is one.
    pub const fn from_lanes(lanes: u32) -> Option<Self> {
        match lanes {
            32 => Some(Self::Wave32),
            64 => Some(Self::Wave64),
            _ => None,
        }
    }
}

impl fmt::Display for WaveSize {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "wave{}", self.lanes())
    }
}

impl FromStr for WaveSize {
    type Err = TargetError;

    fn from_str(text: &str) -> Result<Self, TargetError> {
        let text = text.trim();
        let lanes = match text.split_at_checked(4) {
            Some((word, lanes)) if word.eq_ignore_ascii_case("wave") => lanes,
            _ => text,
        };
        let size = lanes.parse().ok().and_then(Self::from_lanes);
        size.ok_or_else(|| TargetError::UnknownWaveSize {
            text: Excerpt::new(text),
        })
    }
}

/// Where the waves of one workgroup run, and so what they share.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display, strum::EnumString,
)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
#[strum(parse_err_ty = TargetError, parse_err_fn = unknown_mode)]
#[non_exhaustive]
pub enum WorkgroupMode {
    /// On one compute unit.
    Cu,
    /// On a workgroup processor: two compute units, with the SIMDs and LDS of both.
    Wgp,
}

pub(crate) fn unknown_mode(text: &str) -> TargetError {
    TargetError::UnknownMode {
        text: Excerpt::new(text),
    }
}
