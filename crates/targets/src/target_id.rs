//! Target IDs: a processor and the settings that code and device must agree on.
//!
//! XNACK and SRAMECC are chosen when a device is set up. Code is built for one setting of each, or
//! for any, and a loader takes only code whose settings fit.

use core::fmt;
use core::str::FromStr;

use crate::{Excerpt, Features, Processor, TargetError, triple};

/// A feature that a target ID can set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
#[strum(parse_err_ty = TargetError, parse_err_fn = unknown_feature)]
#[non_exhaustive]
pub enum TargetFeature {
    /// ECC on the on-chip memories.
    Sramecc,
    /// Replay of memory accesses after a page fault.
    Xnack,
}

impl TargetFeature {
    /// In canonical, alphabetical order.
    pub(crate) const ALL: [Self; 2] = [Self::Sramecc, Self::Xnack];

    const fn default_setting(self, processor: Processor) -> Setting {
        let feature = match self {
            Self::Sramecc => Features::SRAMECC,
            Self::Xnack => Features::XNACK,
        };
        if processor.has(feature) {
            Setting::Any
        } else {
            Setting::Unsupported
        }
    }
}

fn unknown_feature(name: &str) -> TargetError {
    TargetError::UnknownFeature {
        name: Excerpt::new(name),
    }
}

/// How a [`TargetFeature`] is set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display)]
#[strum(serialize_all = "lowercase")]
#[doc(alias = "TargetIDSetting")]
pub enum Setting {
    /// The processor does not have the feature.
    Unsupported,
    /// The code works either way.
    Any,
    /// Off, written `xnack-`.
    Off,
    /// On, written `xnack+`.
    On,
}

impl Setting {
    pub(crate) const fn is_fixed(self) -> bool {
        matches!(self, Self::Off | Self::On)
    }
}

/// A processor with its XNACK and SRAMECC settings, such as `gfx90a:sramecc+:xnack-`.
///
/// It parses with or without a triple (`amdgcn-amd-amdhsa--`, or LLVM 23's
/// `amdgpu9.42-amd-amdhsa-unknown-`), in any letter case and with the features in any order.
/// It prints in the canonical form, without the triple.
///
/// A version in the triple's architecture must be that of the processor or of its family. The
/// triples of PAL and Mesa are refused. A stepping is one hex digit: gfx90a, never gfx9010.
///
/// Every generic processor is at version 1, so the version in a code object's header plays no
/// part in where it runs. In the header's flags, "unsupported" and "any" are read as whichever
/// suits the processor, since neither asks anything of the device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[doc(alias = "AMDGPUTargetID")]
pub struct TargetId {
    processor: Processor,
    settings: [Setting; 2],
}

impl TargetId {
    /// The ID that sets nothing.
    #[inline]
    pub const fn new(processor: Processor) -> Self {
        let [first, second] = TargetFeature::ALL;
        Self {
            processor,
            settings: [
                first.default_setting(processor),
                second.default_setting(processor),
            ],
        }
    }

    /// The processor.
    #[inline]
    pub const fn processor(self) -> Processor {
        self.processor
    }

    /// How `feature` is set.
    #[inline]
    pub const fn setting(self, feature: TargetFeature) -> Setting {
        self.settings[feature as usize]
    }

    /// How XNACK is set.
    #[inline]
    pub const fn xnack(self) -> Setting {
        self.setting(TargetFeature::Xnack)
    }

    /// How SRAMECC is set.
    #[inline]
    pub const fn sramecc(self) -> Setting {
        self.setting(TargetFeature::Sramecc)
    }

    /// This ID with `feature` set anew.
    ///
    /// # Errors
    ///
    /// The setting must be [`Setting::Unsupported`] exactly when the processor lacks the feature.
    pub const fn with_setting(
        mut self,
        feature: TargetFeature,
        setting: Setting,
    ) -> Result<Self, TargetError> {
        let processor = self.processor;
        match (self.setting(feature), setting) {
            (Setting::Unsupported, Setting::Unsupported) => {}
            (Setting::Unsupported, _) => {
                return Err(TargetError::UnsupportedFeature { feature, processor });
            }
            (_, Setting::Unsupported) => {
                return Err(TargetError::SupportedFeature { feature, processor });
            }
            _ => self.settings[feature as usize] = setting,
        }
        Ok(self)
    }

    /// Whether code built for this ID is sure to run on `device`.
    ///
    /// Generic code runs on each of its [members](Processor::members). A setting that the code
    /// fixes must be fixed the same way in `device`.
    #[doc(alias = "isCompatibleTargetID")]
    pub fn runs_on(self, device: Self) -> bool {
        self.fits(device, |code, device| !code.is_fixed() || code == device)
    }

    /// Whether code built for this ID runs on `device` for some choice of the settings that
    /// `device` leaves out: `gfx90a:xnack-` may run on `gfx90a`.
    pub fn may_run_on(self, device: Self) -> bool {
        self.fits(device, |code, device| {
            !code.is_fixed() || code == device || device == Setting::Any
        })
    }

    fn fits(self, device: Self, setting_fits: impl Fn(Setting, Setting) -> bool) -> bool {
        let covers = self.processor == device.processor
            || self.processor.members().contains(&device.processor);
        covers
            && self
                .settings
                .into_iter()
                .zip(device.settings)
                .all(|(code, device)| setting_fits(code, device))
    }

    fn with_spelled_setting(self, text: &str) -> Result<Self, TargetError> {
        let name = text.strip_suffix(['+', '-']).unwrap_or(text);
        let feature = name.parse()?;
        let setting = match &text[name.len()..] {
            "+" => Setting::On,
            "-" => Setting::Off,
            _ => return Err(TargetError::MissingSign { feature }),
        };
        if self.setting(feature).is_fixed() {
            return Err(TargetError::RepeatedFeature { feature });
        }
        self.with_setting(feature, setting)
    }
}

impl From<Processor> for TargetId {
    fn from(processor: Processor) -> Self {
        Self::new(processor)
    }
}

impl FromStr for TargetId {
    type Err = TargetError;

    fn from_str(text: &str) -> Result<Self, TargetError> {
        let mut parts = text.split(':').map(str::trim);
        let processor = triple::processor(parts.next().unwrap_or_default())?;
        parts.try_fold(Self::new(processor), Self::with_spelled_setting)
    }
}

impl fmt::Display for TargetId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.processor.name())?;
        TargetFeature::ALL
            .into_iter()
            .try_for_each(|feature| match self.setting(feature) {
                Setting::On => write!(f, ":{feature}+"),
                Setting::Off => write!(f, ":{feature}-"),
                Setting::Any | Setting::Unsupported => Ok(()),
            })
    }
}
