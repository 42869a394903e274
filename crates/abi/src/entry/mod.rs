//! The registers that the hardware has filled when a kernel's wave starts.
//!
//! *User* SGPRs come first, from `s0`, and are the same for every wave of a dispatch. *System*
//! SGPRs differ from wave to wave, and start at the descriptor's declared user count. Both come in
//! a fixed order with no gaps for what is not enabled. Work-item IDs arrive in VGPRs.

mod preload;
mod system;
mod user;

use core::ops::Range;

use amdgpu_regs::{Bank, Reg};
use amdgpu_targets::Target;

use crate::descriptor::ENTRY_RULES;
use crate::{ArgumentInfo, DescriptorField as Field, Input, KernelDescriptor, Location, Violation};
pub use preload::Preload;
use system::{SYSTEM_SGPRS, SystemInputs};
pub(crate) use system::{always_given, architected, min_entry_sgprs};
use user::USER_SGPRS;
pub use user::UserSgprs;

/// Where each of a kernel's inputs is when a wave starts.
///
/// Read one [from a descriptor](Self::from_descriptor), assemble one with [`UserSgprs`], or take
/// it from a `KernelLayout`.
///
/// From gfx12 on, a wave gets its IDs in trap temporaries, which MIR does not list:
///
/// | Bits | Input | On |
/// |---|---|---|
/// | `ttmp9`, `ttmp7[15:0]`, `ttmp7[31:16]` | workgroup ID X, Y, Z | gfx12, gfx13 |
/// | `ttmp8[29:25]` | the wave's index in its workgroup | gfx12, gfx13 |
/// | `ttmp6[3:0]`, `[7:4]`, `[11:8]` | the workgroup's X, Y, Z within its cluster | gfx125x, gfx13 |
/// | `ttmp6[15:12]`, `[19:16]`, `[23:20]`, `[27:24]` | the greatest such X, Y, Z and flat ID | gfx125x, gfx13 |
///
/// In a launch with clusters the first row holds the cluster's ID, and the workgroup's is
/// `cluster ID * (greatest + 1) + ID within the cluster`.
///
/// Mesa's shaders have `implicitBufferPtr` in `s[0:1]` in place of the private segment buffer.
/// [`UserSgprs`] places it; no descriptor can enable it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct EntryLayout {
    target: Target,
    inputs: ArgumentInfo,
    preload: Option<Preload>,
    /// The user SGPRs before any padding.
    filled_sgpr_count: u32,
    user_sgpr_count: u32,
    sgpr_count: u32,
    vgpr_count: u32,
}

impl EntryLayout {
    /// The registers that `descriptor` asks for. The wave size and workgroup mode are its own.
    ///
    /// # Errors
    ///
    /// Its user SGPR count is below what it enables or above the limit, or its work-item ID field
    /// is undefined. Other [violations](KernelDescriptor::violations) do not stop it.
    pub fn from_descriptor(
        descriptor: &KernelDescriptor,
        target: Target,
    ) -> Result<Self, Violation> {
        let target = descriptor.target(target.id());
        if let Some(violation) = ENTRY_RULES.iter().find_map(|rule| rule(descriptor, target)) {
            return Err(violation);
        }
        let mut layout = Self::empty(target);
        for (input, dwords) in enabled_user_inputs(descriptor, target) {
            layout.push_sgprs(input, dwords);
        }
        if let Some(preload) = Preload::of(descriptor, target) {
            layout.push_preload(preload);
        }
        layout.add_system(
            descriptor.user_sgpr_count(target),
            SystemInputs::of(descriptor, target),
        );
        Ok(layout)
    }

    /// The target that the kernel runs as.
    #[inline]
    pub const fn target(&self) -> Target {
        self.target
    }

    /// Where each input is, those in trap temporaries included.
    #[inline]
    pub const fn inputs(&self) -> &ArgumentInfo {
        &self.inputs
    }

    /// The kernel arguments that arrive in SGPRs, if any do.
    #[inline]
    pub const fn preload(&self) -> Option<Preload> {
        self.preload
    }

    /// How many user SGPRs there are, preloaded arguments and padding included.
    #[doc(alias = "getNumUserSGPRs")]
    #[inline]
    pub const fn user_sgpr_count(&self) -> u32 {
        self.user_sgpr_count
    }

    /// The numbers of the user SGPRs that are declared but hold nothing.
    #[inline]
    pub const fn padding_sgprs(&self) -> Range<u32> {
        self.filled_sgpr_count..self.user_sgpr_count
    }

    /// How many user and system SGPRs there are: the number of the first free one.
    #[doc(alias = "getNumPreloadedSGPRs")]
    #[inline]
    pub const fn sgpr_count(&self) -> u32 {
        self.sgpr_count
    }

    /// How many VGPRs hold work-item IDs: the number of the first free one.
    #[inline]
    pub const fn vgpr_count(&self) -> u32 {
        self.vgpr_count
    }

    /// The values with which a descriptor asks for this layout.
    pub(crate) fn descriptor_fields(&self) -> impl Iterator<Item = (Field, u32)> {
        let has = |input| u32::from(self.inputs.get(input).is_some());
        let user = USER_SGPRS
            .into_iter()
            .map(|(input, field, _)| (input, field));
        let (offset_bytes, size_bytes) = self
            .preload
            .map_or((0, 0), |it| (it.offset_bytes(), it.size_bytes()));
        user.chain(SYSTEM_SGPRS)
            .map(move |(input, field)| (field, has(input)))
            .chain([
                (Field::UserSgprCount, self.user_sgpr_count),
                (
                    Field::WorkitemIds,
                    has(Input::WorkitemIdY) + has(Input::WorkitemIdZ),
                ),
                (Field::PreloadOffsetDwords, offset_bytes / 4),
                (Field::PreloadDwords, size_bytes / 4),
            ])
    }

    const fn empty(target: Target) -> Self {
        Self {
            target,
            inputs: ArgumentInfo::EMPTY,
            preload: None,
            filled_sgpr_count: 0,
            user_sgpr_count: 0,
            sgpr_count: 0,
            vgpr_count: 0,
        }
    }

    /// Gives `input` the next SGPRs.
    fn push_sgprs(&mut self, input: Input, dwords: u32) -> Reg {
        let reg = sgprs(self.sgpr_count, dwords);
        self.inputs.place(input, Location::reg(reg));
        self.sgpr_count += dwords;
        reg
    }

    fn push_preload(&mut self, preload: Preload) {
        self.inputs.place(
            Input::FirstKernargPreloadReg,
            Location::reg(sgprs(self.sgpr_count, 1)),
        );
        self.sgpr_count += preload.size_bytes() / 4;
        self.preload = Some(preload);
    }
}

fn sgprs(first: u32, dwords: u32) -> Reg {
    Reg::new(Bank::Sgpr, first, dwords)
        .expect("the hardware's order keeps entry SGPRs few and aligned")
}

fn enabled_user_inputs(
    descriptor: &KernelDescriptor,
    target: Target,
) -> impl Iterator<Item = (Input, u32)> {
    let enabled = USER_SGPRS
        .into_iter()
        .filter(move |&(_, field, _)| descriptor.is_set(field, target));
    enabled.map(|(input, _, dwords)| (input, dwords))
}

/// The user SGPRs that come before any preloaded arguments.
fn user_input_sgprs(descriptor: &KernelDescriptor, target: Target) -> u32 {
    enabled_user_inputs(descriptor, target)
        .map(|(_, dwords)| dwords)
        .sum()
}

/// The user SGPRs that `descriptor` enables, whatever it declares.
pub(crate) fn enabled_user_sgprs(descriptor: &KernelDescriptor, target: Target) -> u32 {
    user_input_sgprs(descriptor, target) + descriptor.value(Field::PreloadDwords, target)
}
