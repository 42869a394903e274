//! Operands and modifiers that assembly spells by their fields.
//!
//! Each is a small value that belongs to a processor, since the same fields lie in other bits on
//! another. Each has `decode`, `encode`, `parse` and `Display`, which writes what LLVM does.
//! [`SdwaSelect`] is the same on every processor, and is parsed by `str::parse`.

mod cache;
pub(crate) mod counters;
pub(crate) mod format;
pub(crate) mod graphics;
pub(crate) mod hardware;
mod lanes;
pub(crate) mod swizzle;

use core::fmt;

use amdgpu_targets::{Processor, Target};

pub use cache::{AccessKind, CachePolicy};
pub use counters::{AluDelay, DependencyCounts, GprIndexMode, WaitCounts};
pub use format::BufferFormat;
pub use graphics::{Attribute, ExportTarget, Parameter};
pub use hardware::{HardwareRegister, Message};
pub use lanes::{DppControl, SdwaSelect};
pub use swizzle::Swizzle;

use crate::{Control, Operand};

/// A value that does not fit a field of a control.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{field} goes from {least} to {greatest} on {processor}, not to {value}")]
pub struct ControlError {
    field: &'static str,
    value: u32,
    least: u32,
    greatest: u32,
    processor: Processor,
}

/// A named run of bits in a 16-bit control.
#[derive(Clone, Copy)]
pub(crate) struct Part {
    pub name: &'static str,
    pub shift: u8,
    pub width: u8,
}

impl Part {
    pub const fn new(name: &'static str, shift: u8, width: u8) -> Self {
        Self { name, shift, width }
    }

    pub const fn greatest(self) -> u16 {
        (1 << self.width) - 1
    }

    pub const fn mask(self) -> u16 {
        self.greatest() << self.shift
    }

    pub const fn read(self, bits: u16) -> u16 {
        bits >> self.shift & self.greatest()
    }

    /// `bits` with the low bits of `value` in this part.
    pub const fn write(self, bits: u16, value: u16) -> u16 {
        bits & !self.mask() | (value & self.greatest()) << self.shift
    }

    fn check(self, value: u32, processor: Processor) -> Result<u16, ControlError> {
        in_range(self.name, value, 0, self.greatest().into(), processor)
    }
}

fn in_range(
    field: &'static str,
    value: u32,
    least: u32,
    greatest: u32,
    processor: Processor,
) -> Result<u16, ControlError> {
    let error = ControlError {
        field,
        value,
        least,
        greatest,
        processor,
    };
    (least..=greatest)
        .contains(&value)
        .then_some(value as u16)
        .ok_or(error)
}

/// Declares a control that is 16 bits of one processor.
macro_rules! control {
    ($(#[$doc:meta])+ $name:ident) => {
        $(#[$doc])+
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub struct $name {
            bits: u16,
            processor: amdgpu_targets::Processor,
        }

        impl $name {
            /// What these bits mean on `target`. Bits that mean nothing are kept.
            #[inline]
            pub const fn decode(bits: u16, target: amdgpu_targets::Target) -> Self {
                Self { bits, processor: target.processor() }
            }

            /// The bits that go in the instruction.
            #[inline]
            pub const fn encode(self) -> u16 {
                self.bits
            }

            /// The processor that it is for.
            #[inline]
            pub const fn processor(self) -> amdgpu_targets::Processor {
                self.processor
            }
        }
    };
}
use control;

macro_rules! operands {
    ($($name:ident),+) => {
        $(impl From<$name> for Operand {
            #[inline]
            fn from(value: $name) -> Self {
                Self::with_fields(Control::$name, value.encode(), value.processor())
            }
        })+

        /// Writes the bits of a control by its fields.
        pub(crate) fn write(control: Control, bits: u16, target: Target, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            match control {
                $(Control::$name => fmt::Display::fmt(&$name::decode(bits, target), f),)+
            }
        }
    };
}

operands!(
    WaitCounts,
    DependencyCounts,
    AluDelay,
    HardwareRegister,
    Message,
    GprIndexMode,
    ExportTarget,
    Attribute,
    Parameter
);

/// Writes each item, with `separator` between them.
fn write_joined<T>(
    f: &mut fmt::Formatter<'_>,
    separator: &str,
    items: impl Iterator<Item = T>,
    write: impl Fn(&mut fmt::Formatter<'_>, T) -> fmt::Result,
) -> fmt::Result {
    items.enumerate().try_for_each(|(place, item)| {
        f.write_str(if place == 0 { "" } else { separator })?;
        write(f, item)
    })
}
