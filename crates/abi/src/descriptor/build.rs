//! Writing the descriptor that starts a kernel with given entry registers and resources.

use amdgpu_regs::budget::{Budget, ExtraSgprs};
use amdgpu_regs::{Bank, Reg, RegSet, Special};
use amdgpu_targets::{Features, Setting, Target, WaveSize, WorkgroupMode};

use super::{
    ACCUM_GRANULE, DescriptorError, DescriptorField as Field, KernelDescriptor, Violation,
};
use crate::Input;
use crate::entry::EntryLayout;

const KEEP_DENORMALS: u32 = 3;

/// What an `.amdhsa_kernel` block gives the fields that it does not mention, where that is not 0.
const ASSEMBLER_DEFAULTS: [(Field, u32); 5] = [
    (Field::DenormMode16And64, KEEP_DENORMALS),
    (Field::Dx10Clamp, 1),
    (Field::IeeeMode, 1),
    (Field::MemoryOrdered, 1),
    (Field::ForwardProgress, 1),
];

/// The special registers that the assembler counts unless told not to.
pub(super) const ASSUMED_SGPRS: ExtraSgprs = ExtraSgprs::VCC.union(ExtraSgprs::FLAT_SCRATCH);

/// What a kernel's code uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(alias = "SIProgramInfo")]
#[must_use]
pub struct Resources {
    vgprs: u32,
    agprs: u32,
    sgprs: u32,
    extra_sgprs: ExtraSgprs,
    lds_bytes: u32,
    scratch_bytes: u32,
    dynamic_stack: bool,
}

impl Resources {
    /// Nothing but `vcc` and `flat_scratch`, which the assembler also assumes.
    pub const fn new() -> Self {
        Self {
            vgprs: 0,
            agprs: 0,
            sgprs: 0,
            extra_sgprs: ASSUMED_SGPRS,
            lds_bytes: 0,
            scratch_bytes: 0,
            dynamic_stack: false,
        }
    }

    /// One more than the highest VGPR that the code names.
    pub const fn with_vgprs(self, vgprs: u32) -> Self {
        Self { vgprs, ..self }
    }

    /// One more than the highest AGPR that the code names.
    pub const fn with_agprs(self, agprs: u32) -> Self {
        Self { agprs, ..self }
    }

    /// One more than the highest SGPR that the code names. The extra SGPRs are added to it.
    #[doc(alias = "next_free_sgpr")]
    pub const fn with_numbered_sgprs(self, sgprs: u32) -> Self {
        Self { sgprs, ..self }
    }

    /// The VGPR, AGPR and numbered SGPR counts that reach the highest of each in `used`.
    ///
    /// `vcc` and `flat_scratch` join the extra SGPRs if `used` has any part of them.
    pub fn with_registers(self, used: &RegSet) -> Self {
        let count = |bank| {
            let indices = used
                .iter()
                .filter(|reg| reg.bank() == bank)
                .filter_map(Reg::index);
            indices.max().map_or(0, |highest| highest + 1)
        };
        let mut extra_sgprs = self.extra_sgprs;
        for (special, extra) in [
            (Special::Vcc, ExtraSgprs::VCC),
            (Special::FlatScratch, ExtraSgprs::FLAT_SCRATCH),
        ] {
            if used.overlaps(special.reg()) {
                extra_sgprs |= extra;
            }
        }
        Self {
            extra_sgprs,
            vgprs: count(Bank::Vgpr),
            agprs: count(Bank::Agpr),
            sgprs: count(Bank::Sgpr),
            ..self
        }
    }

    /// The special registers in use. `xnack_mask` is added wherever the target allows XNACK.
    pub const fn with_extra_sgprs(self, extra_sgprs: ExtraSgprs) -> Self {
        Self {
            extra_sgprs,
            ..self
        }
    }

    /// A workgroup's LDS, before any that the dispatch adds.
    pub const fn with_lds_bytes(self, lds_bytes: u32) -> Self {
        Self { lds_bytes, ..self }
    }

    /// A work-item's scratch, before any dynamic stack.
    pub const fn with_scratch_bytes(self, scratch_bytes: u32) -> Self {
        Self {
            scratch_bytes,
            ..self
        }
    }

    /// Whether the stack can grow by an amount that is not known, as with recursion.
    pub const fn with_dynamic_stack(self, dynamic_stack: bool) -> Self {
        Self {
            dynamic_stack,
            ..self
        }
    }

    /// One more than the highest VGPR.
    pub const fn vgprs(&self) -> u32 {
        self.vgprs
    }

    /// One more than the highest AGPR.
    pub const fn agprs(&self) -> u32 {
        self.agprs
    }

    /// One more than the highest numbered SGPR.
    pub const fn numbered_sgprs(&self) -> u32 {
        self.sgprs
    }

    /// The special registers in use.
    pub const fn extra_sgprs(&self) -> ExtraSgprs {
        self.extra_sgprs
    }

    /// A workgroup's LDS, before any that the dispatch adds.
    pub const fn lds_bytes(&self) -> u32 {
        self.lds_bytes
    }

    /// A work-item's scratch, before any dynamic stack.
    pub const fn scratch_bytes(&self) -> u32 {
        self.scratch_bytes
    }

    /// Whether the stack can grow by an amount that is not known.
    pub const fn has_dynamic_stack(&self) -> bool {
        self.dynamic_stack
    }

    /// Enough of everything for either, when the two do not run at once.
    pub fn union(self, other: Self) -> Self {
        Self {
            vgprs: self.vgprs.max(other.vgprs),
            agprs: self.agprs.max(other.agprs),
            sgprs: self.sgprs.max(other.sgprs),
            extra_sgprs: self.extra_sgprs | other.extra_sgprs,
            lds_bytes: self.lds_bytes.max(other.lds_bytes),
            scratch_bytes: self.scratch_bytes.max(other.scratch_bytes),
            dynamic_stack: self.dynamic_stack || other.dynamic_stack,
        }
    }

    /// The block counts that hold these registers and those that the hardware initialises.
    fn register_fields(&self, entry: &EntryLayout) -> Result<[(Field, u32); 3], DescriptorError> {
        let budget = Budget::new(entry.target());
        let vgprs = self.vgprs.max(entry.vgpr_count());
        let accum_offset = budget.accum_offset(vgprs)?.unwrap_or(ACCUM_GRANULE);
        let sgprs = self.total_sgprs(entry)?;
        Ok([
            (
                Field::VgprBlocks,
                budget.encoded_vgpr_blocks(budget.combined_vgprs(vgprs, self.agprs)?)?,
            ),
            (Field::AccumOffset, accum_offset / ACCUM_GRANULE - 1),
            (Field::SgprBlocks, budget.encoded_sgpr_blocks(sgprs)?),
        ])
    }

    fn total_sgprs(&self, entry: &EntryLayout) -> Result<u32, DescriptorError> {
        let (target, budget) = (entry.target(), Budget::new(entry.target()));
        let mut needed = self.extra_sgprs;
        if !target.has(Features::FLAT_ADDRESS_SPACE) {
            needed -= ExtraSgprs::FLAT_SCRATCH;
        }
        let (sgprs, extra) = (
            self.sgprs.max(entry.sgpr_count()),
            extra_sgprs(needed, target),
        );
        let limit = budget
            .addressable_sgprs()
            .min(budget.sgprs_per_wave() - extra);
        if sgprs > limit {
            return Err(DescriptorError::NumberedSgprs {
                sgprs,
                limit,
                extra,
                processor: target.processor(),
            });
        }
        // The assembler counts `flat_scratch` even on gfx6, which has none. Follow it while there is room.
        Ok(budget
            .sgprs_per_wave()
            .min(sgprs + extra_sgprs(self.extra_sgprs, target)))
    }
}

impl Default for Resources {
    fn default() -> Self {
        Self::new()
    }
}

impl KernelDescriptor {
    /// What an `.amdhsa_kernel` block starts from. Unlike [`build`](Self::build), it flushes 32-bit denormals.
    #[doc(alias = "getDefaultAmdhsaKernelDescriptor")]
    pub fn assembler_default(target: Target) -> Self {
        let modes = [
            (Field::WorkgroupIdX, true),
            (Field::Wave32, target.wave_size() == WaveSize::Wave32),
            (
                Field::WgpMode,
                target.workgroup_mode() == WorkgroupMode::Wgp,
            ),
        ];
        let fields = (ASSEMBLER_DEFAULTS.into_iter()).chain(modes.map(|(it, on)| (it, on.into())));
        // A field that the processor lacks has no default.
        fields.fold(Self::default(), |descriptor, (field, value)| {
            descriptor.with(field, value, target).unwrap_or(descriptor)
        })
    }

    /// The descriptor that starts a kernel with `entry`'s registers, and gives it `resources`.
    ///
    /// Entry registers count as used. Float modes are the compiler's, which keep denormals of
    /// every width; change them or any other field with [`with`](Self::with).
    ///
    /// # Errors
    ///
    /// The processor has too little of a resource, or the layout does not suit the resources.
    #[doc(alias = "getAmdhsaKernelDescriptor")]
    pub fn build(
        entry: &EntryLayout,
        kernarg_bytes: u32,
        resources: &Resources,
    ) -> Result<Self, DescriptorError> {
        let target = entry.target();
        if entry.inputs().get(Input::ImplicitBufferPtr).is_some() {
            return Err(DescriptorError::ImplicitBufferPtr);
        }
        let sizes = [
            (Field::LdsBytes, resources.lds_bytes),
            (Field::ScratchBytes, resources.scratch_bytes),
            (Field::KernargBytes, kernarg_bytes),
            (Field::UsesDynamicStack, resources.dynamic_stack.into()),
            (
                Field::PrivateSegment,
                enables_scratch(entry, resources)?.into(),
            ),
            (
                Field::Wave32,
                (target.wave_size() == WaveSize::Wave32).into(),
            ),
            (
                Field::WgpMode,
                (target.workgroup_mode() == WorkgroupMode::Wgp).into(),
            ),
        ];
        let (registers, mut descriptor) = (resources.register_fields(entry)?, Self::default());
        descriptor.set_all(&ASSEMBLER_DEFAULTS, target)?;
        descriptor.set_all(&[(Field::DenormMode32, KEEP_DENORMALS)], target)?;
        for field in entry.descriptor_fields() {
            descriptor.set_all(&[field], target)?;
        }
        descriptor.set_all(&registers, target)?;
        descriptor.set_all(&sizes, target)?;
        descriptor.check(target)?;
        Ok(descriptor)
    }

    /// Passes over the fields that `target` lacks.
    #[inline(never)]
    fn set_all(&mut self, fields: &[(Field, u32)], target: Target) -> Result<(), DescriptorError> {
        for &(field, value) in fields {
            let is_clear = value == 0 && self.read(field.first_bits()) == 0;
            if !is_clear && field.exists_on(target) {
                *self = self.with(field, value, target)?;
            }
        }
        Ok(())
    }

    /// Fails with the first violation that matters.
    #[inline(never)]
    pub(crate) fn check(&self, target: Target) -> Result<(), Violation> {
        let violation = self
            .violations(target)
            .find(|violation| !violation.is_harmless());
        violation.map_or(Ok(()), Err)
    }
}

/// Without architected flat scratch, the bit that enables scratch is also an entry SGPR's.
fn enables_scratch(entry: &EntryLayout, resources: &Resources) -> Result<bool, DescriptorError> {
    let is_used = resources.scratch_bytes != 0 || resources.dynamic_stack;
    let has_offset = entry
        .inputs()
        .get(Input::PrivateSegmentWaveByteOffset)
        .is_some();
    if is_used && !has_offset && !entry.target().has(Features::ARCHITECTED_FLAT_SCRATCH) {
        return Err(DescriptorError::NoScratchOffset {
            processor: entry.target().processor(),
        });
    }
    Ok(is_used || has_offset)
}

/// The SGPRs that `used` takes. Code that may run with XNACK always has `xnack_mask` too.
pub(super) fn extra_sgprs(mut used: ExtraSgprs, target: Target) -> u32 {
    if matches!(target.id().xnack(), Setting::Any | Setting::On) {
        used |= ExtraSgprs::XNACK_MASK;
    }
    Budget::new(target).extra_sgprs(used)
}
