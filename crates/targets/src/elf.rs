//! How a code object's ELF header names its target and its version.
//!
//! From version 4, `e_flags` holds the processor in bits 0 to 7, XNACK in 8 and 9 and SRAMECC in 10
//! and 11. From version 6, bits 24 to 31 hold the version of a generic processor.

use core::fmt;
use core::str::FromStr;

use crate::{Excerpt, Processor, Setting, TargetError, TargetFeature, TargetId};

/// Each setting at the index that encodes it.
const SETTINGS: [Setting; 4] = [
    Setting::Unsupported,
    Setting::Any,
    Setting::Off,
    Setting::On,
];
const SETTING_SHIFTS: [(TargetFeature, u32); 2] =
    [(TargetFeature::Xnack, 8), (TargetFeature::Sramecc, 10)];
/// Every generic processor is at its first version.
const GENERIC_VERSION_1: u32 = 1 << 24;
/// `EI_ABIVERSION` counts from code object version 2.
const ABI_VERSION_BIAS: u32 = 2;

impl Processor {
    /// The `EF_AMDGPU_MACH` number.
    #[doc(alias = "getElfMach")]
    pub const fn elf_machine(self) -> u8 {
        self.facts().elf_machine
    }

    /// The processor with this `EF_AMDGPU_MACH` number.
    ///
    /// # Errors
    ///
    /// The number is reserved, or names an R600 or a newer processor.
    #[doc(alias = "getArchNameFromElfMach")]
    pub fn from_elf_machine(machine: u8) -> Result<Self, TargetError> {
        let found = Self::iter().find(|processor| processor.elf_machine() == machine);
        found.ok_or(TargetError::UnknownElfMachine { machine })
    }
}

impl TargetId {
    /// The `e_flags` of a code object of version 4 or later for this ID.
    #[doc(alias = "getEFlags")]
    pub fn elf_flags(self) -> u32 {
        let processor = self.processor();
        let version = if processor.is_generic() {
            GENERIC_VERSION_1
        } else {
            0
        };
        let settings =
            SETTING_SHIFTS.map(|(feature, shift)| (self.setting(feature) as u32) << shift);
        u32::from(processor.elf_machine()) | version | settings.iter().sum::<u32>()
    }

    /// The ID in the `e_flags` of a code object of version 4 or later.
    ///
    /// "Unsupported" and "any" both ask nothing of the device, so either is read as the one that
    /// suits the processor. A generic processor's version is not part of the ID.
    ///
    /// # Errors
    ///
    /// The processor is unknown, or lacks a feature that the flags turn on or off.
    pub fn from_elf_flags(flags: u32) -> Result<Self, TargetError> {
        let id = Self::new(Processor::from_elf_machine(flags as u8)?);
        SETTING_SHIFTS
            .into_iter()
            .try_fold(id, |id, (feature, shift)| {
                let setting = SETTINGS[(flags >> shift & 0b11) as usize];
                if setting.is_fixed() {
                    id.with_setting(feature, setting)
                } else {
                    Ok(id)
                }
            })
    }
}

/// The version of the code object format, which decides the hidden kernel arguments.
///
/// Prints as its number, and parses with or without a `v`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum CodeObjectVersion {
    /// Version 4.
    V4 = 4,
    /// Version 5, with a new block of hidden arguments.
    V5,
    /// Version 6, which adds generic processors.
    V6,
}

impl CodeObjectVersion {
    /// Every supported version, oldest first.
    pub const ALL: &[Self] = &[Self::V4, Self::V5, Self::V6];

    /// The version with this number.
    ///
    /// # Errors
    ///
    /// The number is not 4, 5 or 6.
    pub const fn new(version: u32) -> Result<Self, TargetError> {
        match version {
            4 => Ok(Self::V4),
            5 => Ok(Self::V5),
            6 => Ok(Self::V6),
            _ => Err(TargetError::UnsupportedCodeObjectVersion { version }),
        }
    }

    /// 4, 5 or 6.
    pub const fn number(self) -> u32 {
        self as u32
    }

    /// The version that an amdhsa object's `EI_ABIVERSION` byte names.
    ///
    /// # Errors
    ///
    /// It names an older or a newer version.
    #[doc(alias = "getAMDHSACodeObjectVersion")]
    pub const fn from_elf_abi_version(abi_version: u8) -> Result<Self, TargetError> {
        Self::new(abi_version as u32 + ABI_VERSION_BIAS)
    }

    /// The `EI_ABIVERSION` byte of an amdhsa object of this version.
    #[doc(alias = "getELFABIVersion")]
    pub const fn elf_abi_version(self) -> u8 {
        (self.number() - ABI_VERSION_BIAS) as u8
    }
}

impl fmt::Display for CodeObjectVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.number().fmt(f)
    }
}

impl FromStr for CodeObjectVersion {
    type Err = TargetError;

    fn from_str(text: &str) -> Result<Self, TargetError> {
        let text = text.trim();
        let number = text.strip_prefix(['v', 'V']).unwrap_or(text).parse();
        Self::new(number.map_err(|_| TargetError::UnknownCodeObjectVersion {
            text: Excerpt::new(text),
        })?)
    }
}
