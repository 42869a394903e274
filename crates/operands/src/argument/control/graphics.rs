//! The operands of exports and interpolation.

use core::fmt;

use amdgpu_targets::Generation::{Gfx10, Gfx11};
use amdgpu_targets::Processor;

use super::control;

control! {
    /// Where `exp` sends its sources, such as `mrt0`, `pos0` or `param3`.
    ExportTarget
}

/// A name, the number of its first target, how many are numbered after it, and who has them.
type Targets = (&'static str, u16, Option<u16>, fn(Processor) -> bool);

pub(crate) const EXPORT_TARGETS: [Targets; 8] = [
    ("mrtz", 8, None, |_| true),
    ("mrt", 0, Some(8), |_| true),
    ("null", 9, None, |it| it.generation() < Gfx11),
    ("pos", 12, Some(4), |it| it.generation() < Gfx10),
    ("pos", 12, Some(5), |it| it.generation() >= Gfx10),
    ("prim", 20, None, |it| it.generation() >= Gfx10),
    ("dual_src_blend", 21, Some(2), |it| it.generation() >= Gfx11),
    ("param", 32, Some(32), |it| it.generation() < Gfx11),
];

impl ExportTarget {
    fn name(self) -> Option<(&'static str, Option<u16>)> {
        let mut own = EXPORT_TARGETS
            .iter()
            .filter(|(.., exists)| exists(self.processor));
        own.find_map(|&(name, first, count, _)| {
            let index = self
                .bits
                .checked_sub(first)
                .filter(|&index| index < count.unwrap_or(1))?;
            Some((name, count.map(|_| index)))
        })
    }

    /// Whether the processor has this target.
    pub fn exists(self) -> bool {
        self.name().is_some()
    }
}

impl fmt::Display for ExportTarget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name() {
            Some((name, Some(index))) => write!(f, "{name}{index}"),
            Some((name, None)) => f.write_str(name),
            None => write!(f, "invalid_target_{}", self.bits),
        }
    }
}

control! {
    /// One channel of an interpolated attribute, such as `attr2.y`. The channel is the two low bits.
    Attribute
}

pub(crate) const CHANNELS: [&str; 4] = ["x", "y", "z", "w"];

impl Attribute {
    /// The attribute's number.
    pub const fn index(self) -> u32 {
        self.bits as u32 >> 2
    }

    /// The channel, from 0 for `x` to 3 for `w`.
    pub const fn channel(self) -> u32 {
        self.bits as u32 & 3
    }
}

impl fmt::Display for Attribute {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "attr{}.{}",
            self.index(),
            CHANNELS[self.channel() as usize]
        )
    }
}

control! {
    /// Which of an attribute's three values `v_interp_mov_f32` takes: `p10`, `p20` or `p0`.
    Parameter
}

pub(crate) const PARAMETERS: &[&str] = &["p10", "p20", "p0"];

impl fmt::Display for Parameter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match PARAMETERS.get(usize::from(self.bits)) {
            Some(name) => f.write_str(name),
            None => write!(f, "invalid_param_{}", self.bits),
        }
    }
}
