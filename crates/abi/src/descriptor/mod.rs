//! The kernel descriptor: 64 bytes that tell the command processor how to start a kernel's waves.
//!
//! It is kept as it was read, so decoding loses nothing. Reading a field takes the target, and
//! judging the whole is a separate step.

mod build;
mod directives;
mod error;
mod field;
mod validate;
mod violation;

use amdgpu_regs::budget::Budget;
use amdgpu_targets::{Target, TargetId, WaveSize, WorkgroupMode};

pub use build::Resources;
pub use error::DescriptorError;
use field::{Bits, PROPERTIES, RSRC1, RSRC2, RSRC3};
pub use field::{DescriptorField, KernelProperties};
pub(crate) use validate::ENTRY_RULES;
pub use violation::Violation;

const DWORDS: usize = KernelDescriptor::SIZE_BYTES / 4;
/// The first of the two dwords that hold the offset of the code.
const ENTRY_OFFSET: usize = 4;
/// The unit of [`DescriptorField::AccumOffset`].
const ACCUM_GRANULE: u32 = 4;

/// A kernel descriptor of code object v3 or later. The default is all zeros.
///
/// ```
/// use amdgpu_abi::{DescriptorField, KernelDescriptor, Processor};
///
/// let target = Processor::Gfx90a.target();
/// let descriptor = KernelDescriptor::default().with(DescriptorField::VgprBlocks, 5, target)?;
/// assert_eq!(descriptor.vgprs(target), 48);
/// assert_eq!(KernelDescriptor::from_bytes(descriptor.to_bytes()), descriptor);
/// # Ok::<(), amdgpu_abi::DescriptorError>(())
/// ```
///
/// - **Decoding** keeps all 64 bytes, so encoding gives them back. `get` reads any
///   `DescriptorField` that the processor has. `target` adds the descriptor's wave size and
///   workgroup mode to a target ID. The clamp and IEEE mode fields, for one, are gone from
///   gfx1170 on.
/// - **Building** counts the entry registers as used, adds the extra SGPRs, and rounds to the
///   encoding granules. Denormals are kept, as in HIP, and other fields get the assembler's
///   defaults. The entry offset is 0 until you or a linker set it. `Resources::with_registers`
///   takes the counts from an allocator's `RegSet`.
/// - **The `.amdhsa_kernel` block** assembles to the same bytes. It states the most registers
///   that the granules hold. It is refused for a descriptor that breaks a rule other than
///   `reserved-sgpr-field`, or that sets a field for which LLVM 22 has no directive, such as
///   `tcp_split` or `dynamic_vgprs`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[doc(alias = "kernel_descriptor_t")]
#[doc(alias = "MCKernelDescriptor")]
pub struct KernelDescriptor {
    dwords: [u32; DWORDS],
}

impl KernelDescriptor {
    /// The size of a descriptor, which is also its alignment.
    pub const SIZE_BYTES: usize = 64;
    /// Where in a descriptor the [offset of the entry point](Self::entry_offset_bytes) lies.
    pub const ENTRY_FIELD_OFFSET_BYTES: u32 = 4 * ENTRY_OFFSET as u32;
    /// What the address of an entry point must be a multiple of.
    pub const ENTRY_ALIGN_BYTES: u32 = 256;

    /// Decodes any 64 bytes.
    #[inline]
    pub fn from_bytes(bytes: [u8; Self::SIZE_BYTES]) -> Self {
        let (dwords, _) = bytes.as_chunks();
        Self {
            dwords: core::array::from_fn(|index| u32::from_le_bytes(dwords[index])),
        }
    }

    /// The bytes of the `.kd` symbol.
    #[inline]
    pub fn to_bytes(&self) -> [u8; Self::SIZE_BYTES] {
        let mut bytes = [0; Self::SIZE_BYTES];
        bytes.copy_from_slice(self.dwords.map(u32::to_le_bytes).as_flattened());
        bytes
    }

    /// The value stored in `field`, if `target` has that field.
    #[inline]
    pub fn get(&self, field: DescriptorField, target: Target) -> Option<u32> {
        field.bits(target).map(|bits| self.read(bits))
    }

    /// This descriptor with `value` stored in `field`.
    ///
    /// # Errors
    ///
    /// `target` lacks the field, or the value does not fit it.
    pub fn with(
        mut self,
        field: DescriptorField,
        value: u32,
        target: Target,
    ) -> Result<Self, DescriptorError> {
        let processor = target.processor();
        let bits = field
            .bits(target)
            .ok_or(DescriptorError::NoSuchField { field, processor })?;
        if value > bits.max() {
            return Err(DescriptorError::ValueTooLarge {
                field,
                value,
                max: bits.max(),
                processor,
            });
        }
        let dword = &mut self.dwords[bits.dword];
        *dword = *dword & !bits.mask() | value << bits.shift;
        Ok(self)
    }

    /// This descriptor with the instruction prefetch that a compiler sets for a kernel of
    /// `code_bytes`: all of it, or as much as the field holds. Before gfx11 there is no such field.
    #[must_use]
    pub fn with_prefetch_for(self, code_bytes: u64, target: Target) -> Self {
        const BLOCK_BYTES: u64 = 128;
        let field = DescriptorField::InstPrefetchBlocks;
        let most = field.bits(target).map_or(0, |bits| bits.max());
        let blocks = code_bytes.div_ceil(BLOCK_BYTES).min(most.into());
        self.with(field, blocks as u32, target).unwrap_or(self)
    }

    /// How far the kernel's first instruction lies from the descriptor. It is 0 until linked.
    #[doc(alias = "kernel_code_entry_byte_offset")]
    #[inline]
    pub const fn entry_offset_bytes(&self) -> i64 {
        (self.dwords[ENTRY_OFFSET + 1] as i64) << 32 | self.dwords[ENTRY_OFFSET] as i64
    }

    /// This descriptor with its code at another distance.
    #[must_use]
    pub const fn with_entry_offset_bytes(mut self, offset: i64) -> Self {
        self.dwords[ENTRY_OFFSET] = offset as u32;
        self.dwords[ENTRY_OFFSET + 1] = (offset >> 32) as u32;
        self
    }

    /// A workgroup's LDS, before any that the dispatch adds.
    #[doc(alias = "group_segment_fixed_size")]
    #[inline]
    pub const fn lds_bytes(&self) -> u32 {
        self.read(DescriptorField::LdsBytes.first_bits())
    }

    /// A work-item's scratch, before any dynamic stack.
    #[doc(alias = "private_segment_fixed_size")]
    #[inline]
    pub const fn scratch_bytes(&self) -> u32 {
        self.read(DescriptorField::ScratchBytes.first_bits())
    }

    /// The size of the kernel's arguments; 0 leaves it unstated.
    #[inline]
    pub const fn kernarg_bytes(&self) -> u32 {
        self.read(DescriptorField::KernargBytes.first_bits())
    }

    /// `COMPUTE_PGM_RSRC1`, as a driver writes it to the hardware.
    #[inline]
    pub const fn rsrc1(&self) -> u32 {
        self.dwords[RSRC1]
    }

    /// `COMPUTE_PGM_RSRC2`, before the dispatch adds its LDS size.
    #[inline]
    pub const fn rsrc2(&self) -> u32 {
        self.dwords[RSRC2]
    }

    /// `COMPUTE_PGM_RSRC3`.
    #[inline]
    pub const fn rsrc3(&self) -> u32 {
        self.dwords[RSRC3]
    }

    /// The property bits, reserved ones included.
    #[inline]
    pub const fn properties(&self) -> KernelProperties {
        KernelProperties::from_bits_retain(self.dwords[PROPERTIES] as u16)
    }

    /// Whether the stack can outgrow [`scratch_bytes`](Self::scratch_bytes).
    #[inline]
    pub const fn uses_dynamic_stack(&self) -> bool {
        self.properties()
            .contains(KernelProperties::USES_DYNAMIC_STACK)
    }

    /// The target that the kernel runs as: `id`, in the descriptor's wave size and workgroup mode.
    ///
    /// A size or mode that the processor lacks cannot take effect, so the processor's only one is
    /// given; [`violations`](Self::violations) reports it.
    pub fn target(&self, id: TargetId) -> Target {
        let target = Target::new(id);
        let is_set = |field| self.is_set(field, target);
        let wave_size = if is_set(DescriptorField::Wave32) {
            WaveSize::Wave32
        } else {
            WaveSize::Wave64
        };
        let mode = if is_set(DescriptorField::WgpMode) {
            WorkgroupMode::Wgp
        } else {
            WorkgroupMode::Cu
        };
        let target = target.with_wave_size(wave_size).unwrap_or(target);
        target.with_workgroup_mode(mode).unwrap_or(target)
    }

    /// The declared number of user SGPRs, padding included.
    #[inline]
    pub fn user_sgpr_count(&self, target: Target) -> u32 {
        self.value(DescriptorField::UserSgprCount, target)
    }

    /// The VGPRs that each lane asks for, in whole encoding granules.
    ///
    /// AGPRs are included where they share the file. The wave size is the descriptor's own.
    pub fn vgprs(&self, target: Target) -> u32 {
        let granule = Budget::new(self.target(target.id())).vgpr_encoding_granule();
        (self.value(DescriptorField::VgprBlocks, target) + 1) * granule
    }

    /// The SGPRs that a wave asks for, `vcc` and the like included, in whole encoding granules.
    ///
    /// From gfx10 every wave gets the same number, and the descriptor states none.
    pub fn sgprs(&self, target: Target) -> Option<u32> {
        let blocks = self.get(DescriptorField::SgprBlocks, target)?;
        Some((blocks + 1) * Budget::new(target).sgpr_encoding_granule())
    }

    /// Where `a0` lies in the register file, if VGPRs and AGPRs share one.
    pub fn accum_offset(&self, target: Target) -> Option<u32> {
        Some((self.get(DescriptorField::AccumOffset, target)? + 1) * ACCUM_GRANULE)
    }

    /// What `field` asks of the hardware: nothing, where it does not exist.
    #[inline]
    pub(crate) fn value(&self, field: DescriptorField, target: Target) -> u32 {
        self.get(field, target).unwrap_or(0)
    }

    #[inline]
    pub(crate) fn is_set(&self, field: DescriptorField, target: Target) -> bool {
        self.value(field, target) != 0
    }

    #[inline]
    const fn read(&self, bits: Bits) -> u32 {
        self.dwords[bits.dword] >> bits.shift & bits.max()
    }
}

impl TryFrom<&[u8]> for KernelDescriptor {
    type Error = DescriptorError;

    /// Decodes a slice of exactly 64 bytes.
    fn try_from(bytes: &[u8]) -> Result<Self, DescriptorError> {
        let given_bytes = bytes.len();
        bytes
            .try_into()
            .map(Self::from_bytes)
            .map_err(|_| DescriptorError::Length { given_bytes })
    }
}
