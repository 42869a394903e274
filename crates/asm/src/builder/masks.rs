//! Scalar operations on a value with a bit for each lane.

use amdgpu_operands::{Instruction, instruction};
use amdgpu_targets::WaveSize;

macro_rules! mask_operations {
    ($($variant:ident $spelling:literal $narrow:ident $wide:ident,)+) => {
        /// An operation on lane masks, whichever the wave size. [`emit!`](super::emit) spells each
        /// with `mask` in place of its type.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum MaskOp {
            $(#[doc = concat!("`", $spelling, "`: `", stringify!($narrow), "` or `", stringify!($wide), "`.")]
            $variant,)+
        }

        impl MaskOp {
            /// The operation that is spelled so, such as `s_and_mask`.
            pub fn named(spelling: &str) -> Option<Self> {
                match spelling {
                    $($spelling => Some(Self::$variant),)+
                    _ => None,
                }
            }

            /// The instruction for a wave of this size.
            pub const fn instruction(self, wave_size: WaveSize) -> Instruction {
                match (self, wave_size) {
                    $((Self::$variant, WaveSize::Wave32) => instruction!($narrow),
                    (Self::$variant, WaveSize::Wave64) => instruction!($wide),)+
                }
            }
        }
    };
}

mask_operations! {
    Move "s_mov_mask" s_mov_b32 s_mov_b64,
    Not "s_not_mask" s_not_b32 s_not_b64,
    And "s_and_mask" s_and_b32 s_and_b64,
    Or "s_or_mask" s_or_b32 s_or_b64,
    Xor "s_xor_mask" s_xor_b32 s_xor_b64,
    AndNot "s_andn2_mask" s_andn2_b32 s_andn2_b64,
    Select "s_cselect_mask" s_cselect_b32 s_cselect_b64,
    AndSaveExec "s_and_saveexec_mask" s_and_saveexec_b32 s_and_saveexec_b64,
    OrSaveExec "s_or_saveexec_mask" s_or_saveexec_b32 s_or_saveexec_b64,
    XorSaveExec "s_xor_saveexec_mask" s_xor_saveexec_b32 s_xor_saveexec_b64,
    Count "s_bcnt1_i32_mask" s_bcnt1_i32_b32 s_bcnt1_i32_b64,
    First "s_ff1_i32_mask" s_ff1_i32_b32 s_ff1_i32_b64,
    Equal "s_cmp_eq_mask" s_cmp_eq_u32 s_cmp_eq_u64,
    NotEqual "s_cmp_lg_mask" s_cmp_lg_u32 s_cmp_lg_u64,
}
