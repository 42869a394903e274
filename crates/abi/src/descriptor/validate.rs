//! Holding a descriptor against itself and its processor: one function a rule.

use amdgpu_regs::budget::Budget;
use amdgpu_targets::{Features, Target, WaveSize};

use super::field::{RSRC3, Source};
use super::{DWORDS, DescriptorField as Field, ENTRY_OFFSET, KernelDescriptor, Violation};
use crate::DispatchMemory;
use crate::entry::{self, EntryLayout, Preload};

const MAX_NAMED_BARRIER_BLOCKS: u32 = 4;
const SHARED_VGPR_GRANULE: u32 = 8;

/// Those that the dispatch fills in, at the start of the array, and how many they are.
static DISPATCH_FIELDS: ([Field; Field::ALL.len()], usize) = {
    let (mut fields, mut len, mut next) = ([Field::ALL[0]; Field::ALL.len()], 0, 0);
    while next < Field::ALL.len() {
        fields[len] = Field::ALL[next];
        len += matches!(Field::ALL[next].source(), Source::Dispatch) as usize;
        next += 1;
    }
    (fields, len)
};

type Rule = fn(&KernelDescriptor, Target) -> Option<Violation>;

const RULES: &[Rule] = &[
    wave_size,
    user_sgpr_count,
    user_sgpr_limit,
    user_sgpr_padding,
    workitem_ids,
    preload_range,
    vgpr_limit,
    sgpr_count,
    accum_offset,
    shared_vgprs,
    dynamic_vgprs,
    named_barriers,
    lds_limit,
    scratch_limit,
    scratch_enabled,
    entry_alignment,
];

/// The rules without which the entry registers have no meaning.
pub(crate) const ENTRY_RULES: &[Rule] = &[user_sgpr_count, user_sgpr_limit, workitem_ids];

impl KernelDescriptor {
    /// Every rule that the descriptor breaks on `target`'s processor.
    ///
    /// The wave size and workgroup mode are the descriptor's own.
    pub fn violations(&self, target: Target) -> impl Iterator<Item = Violation> + use<> {
        let (descriptor, target) = (*self, self.target(target.id()));
        let broken = RULES
            .iter()
            .filter_map(move |rule| rule(&descriptor, target));
        stray_bits(descriptor, target).chain(broken)
    }
}

/// Set bits that nobody may set: by name where they are a field's, and then by position.
fn stray_bits(descriptor: KernelDescriptor, target: Target) -> impl Iterator<Item = Violation> {
    let processor = target.processor();
    let mut stray = descriptor;
    stray.dwords[ENTRY_OFFSET..][..2].fill(0);
    // The few fields that are set nearly always account for every bit.
    let set = (Field::ALL.iter()).filter(|field| descriptor.read(field.first_bits()) != 0);
    set.for_each(|field| claim(&mut stray, *field, target));
    if stray.dwords != [0; DWORDS] {
        (Field::ALL.iter()).for_each(|field| claim(&mut stray, *field, target));
    }

    let mut reserved = stray.dwords;
    let suspects = match reserved == [0; DWORDS] {
        true => &DISPATCH_FIELDS.0[..DISPATCH_FIELDS.1],
        false => Field::ALL,
    };
    // Several processors' fields overlap in RSRC3, so bits there cannot be named.
    for bits in suspects
        .iter()
        .map(|field| field.first_bits())
        .filter(|bits| bits.dword != RSRC3)
    {
        reserved[bits.dword] &= !bits.mask();
    }

    let named = suspects.iter().filter_map(move |&field| {
        dispatch_field(&descriptor, field, target).or_else(|| foreign_field(&stray, field, target))
    });
    named.chain(
        (0..DWORDS)
            .filter(move |&dword| reserved[dword] != 0)
            .map(move |dword| Violation::ReservedBits {
                offset_bytes: dword as u32 * 4,
                mask: reserved[dword],
                processor,
            }),
    )
}

#[inline(never)]
fn claim(stray: &mut KernelDescriptor, field: Field, target: Target) {
    if let Some(bits) = field.bits(target) {
        stray.dwords[bits.dword] &= !bits.mask();
    }
}

fn dispatch_field(
    descriptor: &KernelDescriptor,
    field: Field,
    target: Target,
) -> Option<Violation> {
    if field.source() != Source::Dispatch {
        return None;
    }
    let value = descriptor.value(field, target);
    (value != 0).then_some(Violation::DispatchField { field, value })
}

/// `stray` holds only the bits that no field of `target` claims.
fn foreign_field(stray: &KernelDescriptor, field: Field, target: Target) -> Option<Violation> {
    let (bits, processor) = (field.first_bits(), target.processor());
    match stray.read(bits) {
        0 => None,
        _ if bits.dword == RSRC3 => None,
        value if field == Field::SgprBlocks => {
            Some(Violation::ReservedSgprField { value, processor })
        }
        value => Some(Violation::UnsupportedField {
            field,
            value,
            processor,
        }),
    }
}

fn wave_size(descriptor: &KernelDescriptor, target: Target) -> Option<Violation> {
    let is_missing = !descriptor.is_set(Field::Wave32, target) && !target.has(Features::WAVE64);
    is_missing.then_some(Violation::WaveSize {
        processor: target.processor(),
    })
}

fn user_sgpr_count(descriptor: &KernelDescriptor, target: Target) -> Option<Violation> {
    let (declared, enabled) = (
        descriptor.user_sgpr_count(target),
        entry::enabled_user_sgprs(descriptor, target),
    );
    (declared < enabled).then_some(Violation::UserSgprCount { declared, enabled })
}

fn user_sgpr_limit(descriptor: &KernelDescriptor, target: Target) -> Option<Violation> {
    let (declared, limit) = (descriptor.user_sgpr_count(target), target.max_user_sgprs());
    (declared > limit).then_some(Violation::UserSgprLimit {
        declared,
        limit,
        processor: target.processor(),
    })
}

fn user_sgpr_padding(descriptor: &KernelDescriptor, target: Target) -> Option<Violation> {
    let minimum = entry::min_entry_sgprs(target)?;
    let count = EntryLayout::from_descriptor(descriptor, target)
        .ok()?
        .sgpr_count();
    (count < minimum).then_some(Violation::UserSgprPadding {
        count,
        minimum,
        processor: target.processor(),
    })
}

fn workitem_ids(descriptor: &KernelDescriptor, target: Target) -> Option<Violation> {
    defined_up_to(2, Field::WorkitemIds, descriptor, target)
}

fn named_barriers(descriptor: &KernelDescriptor, target: Target) -> Option<Violation> {
    defined_up_to(
        MAX_NAMED_BARRIER_BLOCKS,
        Field::NamedBarrierBlocks,
        descriptor,
        target,
    )
}

fn defined_up_to(
    max: u32,
    field: Field,
    descriptor: &KernelDescriptor,
    target: Target,
) -> Option<Violation> {
    let value = descriptor.value(field, target);
    (value > max).then_some(Violation::UndefinedValue { field, value, max })
}

fn preload_range(descriptor: &KernelDescriptor, target: Target) -> Option<Violation> {
    let end_bytes = Preload::of(descriptor, target)?.end_bytes();
    let kernarg_bytes = descriptor.kernarg_bytes();
    (kernarg_bytes != 0 && end_bytes > kernarg_bytes).then_some(Violation::PreloadRange {
        end_bytes,
        kernarg_bytes,
    })
}

fn vgpr_limit(descriptor: &KernelDescriptor, target: Target) -> Option<Violation> {
    let shared = if target.wave_size() == WaveSize::Wave64 {
        shared_vgpr_count(descriptor, target)
    } else {
        0
    };
    let (vgprs, limit) = (
        descriptor.vgprs(target) + shared,
        Budget::new(target).addressable_vgprs(),
    );
    (vgprs > limit).then_some(Violation::VgprLimit {
        vgprs,
        limit,
        processor: target.processor(),
    })
}

fn sgpr_count(descriptor: &KernelDescriptor, target: Target) -> Option<Violation> {
    let (sgprs, limit) = (
        descriptor.sgprs(target)?,
        Budget::new(target).sgprs_per_wave(),
    );
    let processor = target.processor();
    if target.has(Features::SGPR_INIT_BUG) {
        (sgprs != limit).then_some(Violation::FixedSgprCount {
            sgprs,
            required: limit,
            processor,
        })
    } else {
        (sgprs > limit).then_some(Violation::SgprLimit {
            sgprs,
            limit,
            processor,
        })
    }
}

fn accum_offset(descriptor: &KernelDescriptor, target: Target) -> Option<Violation> {
    let (accum_offset, vgprs) = (descriptor.accum_offset(target)?, descriptor.vgprs(target));
    (accum_offset > vgprs).then_some(Violation::AccumOffset {
        accum_offset,
        vgprs,
    })
}

fn shared_vgprs(descriptor: &KernelDescriptor, target: Target) -> Option<Violation> {
    let shared = shared_vgpr_count(descriptor, target);
    (shared != 0 && target.wave_size() == WaveSize::Wave32)
        .then_some(Violation::SharedVgprs { shared })
}

fn dynamic_vgprs(descriptor: &KernelDescriptor, target: Target) -> Option<Violation> {
    (descriptor.is_set(Field::DynamicVgprs, target) && target.wave_size() == WaveSize::Wave64)
        .then_some(Violation::DynamicVgprs {
            processor: target.processor(),
        })
}

fn shared_vgpr_count(descriptor: &KernelDescriptor, target: Target) -> u32 {
    descriptor.value(Field::SharedVgprBlocks, target) * SHARED_VGPR_GRANULE
}

fn lds_limit(descriptor: &KernelDescriptor, target: Target) -> Option<Violation> {
    let (lds_bytes, limit) = (descriptor.lds_bytes(), target.max_lds_bytes());
    (lds_bytes > limit).then_some(Violation::LdsLimit {
        lds_bytes,
        limit,
        processor: target.processor(),
    })
}

fn scratch_limit(descriptor: &KernelDescriptor, target: Target) -> Option<Violation> {
    let scratch_bytes = descriptor.scratch_bytes();
    let limit = DispatchMemory::max_scratch_bytes_per_lane(target);
    (scratch_bytes > limit).then_some(Violation::ScratchLimit {
        scratch_bytes,
        limit,
        processor: target.processor(),
    })
}

fn scratch_enabled(descriptor: &KernelDescriptor, target: Target) -> Option<Violation> {
    let (scratch_bytes, dynamic_stack) =
        (descriptor.scratch_bytes(), descriptor.uses_dynamic_stack());
    ((scratch_bytes != 0 || dynamic_stack) && !descriptor.is_set(Field::PrivateSegment, target))
        .then_some(Violation::ScratchDisabled {
            scratch_bytes,
            dynamic_stack,
        })
}

fn entry_alignment(descriptor: &KernelDescriptor, _: Target) -> Option<Violation> {
    let offset_bytes = descriptor.entry_offset_bytes();
    (offset_bytes % KernelDescriptor::SIZE_BYTES as i64 != 0)
        .then_some(Violation::EntryAlignment { offset_bytes })
}
