//! Kernarg preload: a run of raw dwords is copied from the kernarg segment to the last user SGPRs.
//!
//! The copy knows nothing of arguments. Two small ones share an SGPR, padding takes one, and an
//! unused argument is copied like any other.

use amdgpu_regs::Reg;
use amdgpu_targets::{Features, Target};

use super::{sgprs, user_input_sgprs};
use crate::{DescriptorField as Field, KernelArg, KernelDescriptor, Location};

/// The kernarg bytes that arrive in SGPRs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(alias = "KernArgPreloadDescriptor")]
pub struct Preload {
    pub(super) first_sgpr: u32,
    pub(super) offset_dwords: u32,
    pub(super) dwords: u32,
}

impl Preload {
    pub(crate) fn of(descriptor: &KernelDescriptor, target: Target) -> Option<Self> {
        Some(Self {
            dwords: descriptor
                .get(Field::PreloadDwords, target)
                .filter(|&dwords| dwords != 0)?,
            offset_dwords: descriptor.value(Field::PreloadOffsetDwords, target),
            first_sgpr: user_input_sgprs(descriptor, target),
        })
    }

    /// How far past the entry point the waves of a kernel that preloads start. The code before
    /// that loads the arguments under firmware that does not. gfx1250's always does, and needs none.
    #[inline]
    pub const fn prologue_bytes(target: Target) -> u32 {
        if target.has(Features::GFX1250_INSTS) {
            0
        } else {
            256
        }
    }

    /// Where the copy starts in the kernarg segment.
    #[inline]
    pub const fn offset_bytes(self) -> u32 {
        self.offset_dwords * 4
    }

    /// How much is copied: four bytes for each SGPR.
    #[inline]
    pub const fn size_bytes(self) -> u32 {
        self.dwords * 4
    }

    /// The offset just past the copy.
    #[inline]
    pub const fn end_bytes(self) -> u32 {
        self.offset_bytes() + self.size_bytes()
    }

    /// Each SGPR, with the kernarg offset in bytes of the dword that it holds.
    pub fn sgprs(self) -> impl ExactSizeIterator<Item = (Reg, u32)> + Clone {
        (0..self.dwords).map(move |index| {
            (
                sgprs(self.first_sgpr + index, 1),
                self.offset_bytes() + index * 4,
            )
        })
    }

    /// Whether every byte of `arg` is copied.
    pub const fn holds(self, arg: &KernelArg) -> bool {
        arg.offset_bytes() >= self.offset_bytes() && arg.end_bytes() <= self.end_bytes() as u64
    }

    /// Where the copied bytes of `arg` are: a location for each SGPR, masked where it is shared.
    ///
    /// These are single SGPRs because the copy keeps no alignment: a pointer can land in `s3` and `s4`.
    pub fn parts(self, arg: &KernelArg) -> impl Iterator<Item = Location> + Clone + use<> {
        let (start, end) = (u64::from(arg.offset_bytes()), arg.end_bytes());
        self.sgprs().filter_map(move |(reg, offset)| {
            let bytes_before = |position: u64| position.saturating_sub(offset.into()).min(4);
            let mask = (1u64 << (8 * bytes_before(end))) - (1 << (8 * bytes_before(start)));
            Location::reg(reg).with_mask(mask as u32).ok()
        })
    }
}
