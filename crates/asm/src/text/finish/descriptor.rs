//! From the settings of an `.amdhsa_kernel` block to its descriptor.

use std::fmt::Display;

use amdgpu_abi::{DescriptorField as Field, KernelDescriptor};
use amdgpu_regs::budget::{Budget, ExtraSgprs};
use amdgpu_targets::{Features, Generation, Setting, Target, WaveSize};

use crate::text::deferred::Key;

/// The user SGPRs that each setting takes.
const USER_SGPRS: [(Field, u32); 8] = [
    (Field::PrivateSegmentBuffer, 4),
    (Field::DispatchPtr, 2),
    (Field::QueuePtr, 2),
    (Field::KernargSegmentPtr, 2),
    (Field::DispatchId, 2),
    (Field::FlatScratchInit, 2),
    (Field::PrivateSegmentSize, 1),
    (Field::PreloadDwords, 1),
];

/// The unit of `accum_offset` and of named barriers.
const GRANULE: u32 = 4;
const MAX_ACCUM_OFFSET: u32 = 256;
/// What a descriptor's VGPR blocks and twice its shared ones may come to.
const MAX_BLOCKS_WITH_SHARED: u32 = 63;

/// The setting that is at fault, if it is stated, and why.
pub(super) type Refusal = (Key, String);

fn refuse<T>(key: Key, message: impl Display) -> Result<T, Refusal> {
    Err((key, message.to_string()))
}

/// The SGPRs that the special registers which a block reserves take.
pub(super) fn extra_sgprs(vcc: bool, flat_scratch: bool, target: Target) -> u32 {
    let mut extra = ExtraSgprs::empty();
    extra.set(ExtraSgprs::VCC, vcc);
    extra.set(ExtraSgprs::FLAT_SCRATCH, flat_scratch);
    extra.set(
        ExtraSgprs::XNACK_MASK,
        matches!(target.id().xnack(), Setting::Any | Setting::On),
    );
    Budget::new(target).extra_sgprs(extra)
}

pub(super) struct Settings<'a> {
    pub values: &'a [(Key, u32)],
    pub target: Target,
}

impl Settings<'_> {
    fn get(&self, key: Key) -> Option<u32> {
        let setting = self.values.iter().find(|setting| setting.0 == key);
        setting.map(|setting| setting.1)
    }

    fn required(&self, key: Key, name: &str) -> Result<u32, Refusal> {
        (self.get(key)).map_or_else(
            || refuse(key, format_args!("the kernel needs `.amdhsa_{name}`")),
            Ok,
        )
    }

    fn field(&self, field: Field) -> u32 {
        self.get(Key::Field(field)).unwrap_or(0)
    }

    fn wave_size(&self) -> Option<WaveSize> {
        self.get(Key::Field(Field::Wave32))
            .map(|value| match value {
                0 => WaveSize::Wave64,
                _ => WaveSize::Wave32,
            })
    }

    pub fn descriptor(&self) -> Result<KernelDescriptor, Refusal> {
        for key in [Key::ReserveVcc, Key::ReserveFlatScratch] {
            if let Some(value @ 2..) = self.get(key) {
                return refuse(key, format_args!("this is 0 or 1, not {value}"));
            }
        }
        if let Some(Err(error)) = self.wave_size().map(|it| self.target.with_wave_size(it)) {
            return refuse(Key::Field(Field::Wave32), error);
        }
        let stated = self.values.iter().filter_map(|&(key, value)| match key {
            Key::Field(field @ Field::NamedBarrierBlocks) => {
                Some((key, field, value.div_ceil(GRANULE)))
            }
            Key::Field(field) => Some((key, field, value)),
            _ => None,
        });
        let descriptor = self.store(KernelDescriptor::assembler_default(self.target), stated)?;
        let user_sgprs = self.user_sgprs()?;
        let vgprs = self.required(Key::NextFreeVgpr, "next_free_vgpr")?;
        let counted = [
            (
                Key::Field(Field::UserSgprCount),
                Field::UserSgprCount,
                user_sgprs,
            ),
            (
                Key::NextFreeVgpr,
                Field::VgprBlocks,
                self.vgpr_blocks(vgprs, &descriptor)?,
            ),
            (
                Key::NextFreeSgpr,
                Field::SgprBlocks,
                self.sgpr_blocks(user_sgprs)?,
            ),
            (
                Key::AccumOffset,
                Field::AccumOffset,
                self.accum_blocks(vgprs)?,
            ),
        ];
        self.store(
            descriptor,
            counted.into_iter().filter(|it| it.1.exists_on(self.target)),
        )
    }

    fn store(
        &self,
        descriptor: KernelDescriptor,
        mut fields: impl Iterator<Item = (Key, Field, u32)>,
    ) -> Result<KernelDescriptor, Refusal> {
        fields.try_fold(descriptor, |descriptor, (key, field, value)| {
            (descriptor.with(field, value, self.target)).or_else(|error| refuse(key, error))
        })
    }

    fn user_sgprs(&self) -> Result<u32, Refusal> {
        let (key, processor) = (Key::Field(Field::UserSgprCount), self.target.processor());
        let enabled = USER_SGPRS
            .iter()
            .map(|&(field, count)| self.field(field) * count)
            .sum();
        let (count, limit) = (
            self.get(key).unwrap_or(enabled),
            self.target.max_user_sgprs(),
        );
        let (length, kernarg_bytes) = (
            self.field(Field::PreloadDwords),
            self.field(Field::KernargBytes),
        );
        let preload_end = 4 * (length + self.field(Field::PreloadOffsetDwords));
        if count < enabled {
            refuse(
                key,
                format_args!("{count} user SGPRs are fewer than the {enabled} enabled"),
            )
        } else if length > limit {
            let message = format!("{processor} has at most {limit} user SGPRs, not {length}");
            refuse(Key::Field(Field::PreloadDwords), message)
        } else if length != 0 && kernarg_bytes != 0 && preload_end > kernarg_bytes {
            let message = format!("the preload ends at byte {preload_end} of {kernarg_bytes}");
            refuse(Key::Field(Field::PreloadDwords), message)
        } else {
            Ok(count)
        }
    }

    fn vgpr_blocks(&self, vgprs: u32, descriptor: &KernelDescriptor) -> Result<u32, Refusal> {
        let granule = Budget::new(descriptor.target(self.target.id())).vgpr_encoding_granule();
        let blocks = vgprs.max(1).div_ceil(granule) - 1;
        let (key, shared) = (
            Key::Field(Field::SharedVgprBlocks),
            self.field(Field::SharedVgprBlocks),
        );
        if shared != 0 && self.wave_size() == Some(WaveSize::Wave32) {
            return refuse(key, "only a wave64 has shared VGPRs");
        } else if shared != 0 && 2 * shared + blocks > MAX_BLOCKS_WITH_SHARED {
            return refuse(
                key,
                format_args!("{vgprs} VGPRs leave no room for these shared ones"),
            );
        }
        Ok(blocks)
    }

    fn sgpr_blocks(&self, user_sgprs: u32) -> Result<u32, Refusal> {
        let (key, target, budget) = (Key::NextFreeSgpr, self.target, Budget::new(self.target));
        let mut sgprs = self.required(key, "next_free_sgpr")?;
        if self.field(Field::PreloadDwords) != 0 {
            sgprs = sgprs.max(user_sgprs);
        }
        let has_xnack = matches!(target.id().xnack(), Setting::Any | Setting::On);
        if self
            .get(Key::ReserveXnackMask)
            .is_some_and(|it| it != u32::from(has_xnack))
        {
            let message = format!("this must be {} for {}", u32::from(has_xnack), target.id());
            return refuse(Key::ReserveXnackMask, message);
        }
        if !Field::SgprBlocks.exists_on(target) {
            return Ok(0);
        }
        let is_reserved = |key| self.get(key) != Some(0);
        let extra = extra_sgprs(
            is_reserved(Key::ReserveVcc),
            is_reserved(Key::ReserveFlatScratch),
            target,
        );
        let extras_count =
            target.generation() < Generation::Gfx8 || target.has(Features::SGPR_INIT_BUG);
        let limit = budget.addressable_sgprs() - if extras_count { extra } else { 0 };
        if sgprs > limit {
            let processor = target.processor();
            return refuse(
                key,
                format_args!("{processor} has at most {limit} SGPRs here, not {sgprs}"),
            );
        }
        (budget.encoded_sgpr_blocks(sgprs + extra)).or_else(|error| refuse(key, error))
    }

    fn accum_blocks(&self, vgprs: u32) -> Result<u32, Refusal> {
        if !Field::AccumOffset.exists_on(self.target) {
            return Ok(0);
        }
        let offset = self.required(Key::AccumOffset, "accum_offset")?;
        let limit = vgprs.clamp(1, MAX_ACCUM_OFFSET).next_multiple_of(GRANULE);
        if offset % GRANULE != 0 || !(GRANULE..=limit).contains(&offset) {
            let message = format!(
                "with {vgprs} VGPRs, accum_offset is a multiple of 4 from 4 to {limit}, not {offset}"
            );
            return refuse(Key::AccumOffset, message);
        }
        Ok(offset / GRANULE - 1)
    }
}
