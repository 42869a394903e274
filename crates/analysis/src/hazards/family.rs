//! The groups of processors that have the same hazards.

use amdgpu_targets::{Features, Generation, Processor};

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(super) struct Families: u16 {
        const GFX6 = 1;
        const GFX7 = 1 << 1;
        const GFX8 = 1 << 2;
        /// gfx9 without matrix instructions.
        const GFX900 = 1 << 3;
        const GFX908 = 1 << 4;
        const GFX90A = 1 << 5;
        const GFX942 = 1 << 6;
        const GFX950 = 1 << 7;
        const GFX101X = 1 << 8;
        const GFX103X = 1 << 9;
        const GFX110X = 1 << 10;
        const GFX115X = 1 << 11;
        const GFX120X = 1 << 12;
        const GFX1250 = 1 << 13;
        const GFX1251 = 1 << 14;
    }
}

impl Families {
    pub const COUNT: usize = Self::all().bits().count_ones() as usize;
    pub const GFX94X: Self = Self::GFX942.to(Self::GFX950);
    pub const CDNA: Self = Self::GFX908.to(Self::GFX950);
    pub const GFX10: Self = Self::GFX101X.to(Self::GFX103X);
    pub const GFX11: Self = Self::GFX110X.to(Self::GFX115X);
    pub const GFX125X: Self = Self::GFX1250.to(Self::GFX1251);
    pub const GFX12: Self = Self::GFX120X.to(Self::GFX1251);

    /// This family, `last`, and those between them.
    pub const fn to(self, last: Self) -> Self {
        Self::from_bits_retain(2 * last.bits() - self.bits())
    }

    /// The family of `processor`, or those of a generic processor's members. It is empty where
    /// instructions are not modelled.
    pub fn of(processor: Processor) -> Self {
        if !processor.instructions_are_modelled() {
            return Self::empty();
        }
        if processor.is_generic() {
            return processor.members().iter().copied().map(Self::of).collect();
        }
        match processor.generation() {
            Generation::Gfx6 => Self::GFX6,
            Generation::Gfx7 => Self::GFX7,
            Generation::Gfx8 => Self::GFX8,
            Generation::Gfx9 if processor.has(Features::GFX950_INSTS) => Self::GFX950,
            Generation::Gfx9 if processor.has(Features::GFX940_INSTS) => Self::GFX942,
            Generation::Gfx9 if processor.has(Features::GFX90A_INSTS) => Self::GFX90A,
            Generation::Gfx9 if processor.has(Features::MAI_INSTS) => Self::GFX908,
            Generation::Gfx9 => Self::GFX900,
            Generation::Gfx10 if processor.is_gfx10_before_1030() => Self::GFX101X,
            Generation::Gfx10 => Self::GFX103X,
            Generation::Gfx11 if processor.isa_version().minor() == 0 => Self::GFX110X,
            Generation::Gfx11 => Self::GFX115X,
            _ if !processor.has(Features::GFX1250_INSTS) => Self::GFX120X,
            _ if processor == Processor::Gfx1250 => Self::GFX1250,
            _ => Self::GFX1251,
        }
    }
}
