//! Allocating kernels, and giving scratch to those that spill there.
//!
//! Unless flat scratch is architected, a wave needs two more inputs to reach its scratch. One is a
//! user SGPR, which pushes the later inputs up, so the kernel starts by moving them back to where
//! its code expects them.

use alloc::vec::Vec;

use amdgpu_abi::{DescriptorField as Field, EntryLayout, Input, KernelDescriptor};
use amdgpu_codec::{Inst, instruction};
use amdgpu_regs::{Bank, Reg};
use amdgpu_targets::{Features, Generation, Target};

use crate::allocate::{AllocateError, Report, Request, SpillBase};
use crate::body::{Body, Entry};
use crate::error::BodyError;
use crate::frame::{encode, flat_scratch_setup};
use crate::line::{Item, Line, Origin};

const BUFFER_DWORDS: u32 = 4;

impl Body {
    /// [Allocates](Self::allocate) each entry for which `ask` gives a request, so that it can run as it then stands.
    ///
    /// A kernel spills past the scratch that its descriptor has. If it does, that descriptor gets the
    /// larger size and the inputs that reach scratch, and the kernel gets a new start that sets it
    /// up. Register counts are left to the caller. An entry with no descriptor is taken as it is asked for.
    ///
    /// # Errors
    ///
    /// As for [`allocate`](Self::allocate), or there is no user SGPR left for scratch.
    pub fn allocate_kernels(
        &mut self,
        mut ask: impl FnMut(usize, &Entry) -> Option<Request>,
    ) -> Result<Vec<Option<Report>>, AllocateError> {
        let mut allocate = |body: &mut Self, buffer: Option<SpillBase>| {
            body.allocate_asked(|index, entry, _| {
                let mut request = ask(index, entry)?;
                if let Some(descriptor) = entry.descriptor {
                    request.own_scratch_bytes = descriptor.scratch_bytes();
                    request.spill_base = buffer.or(request.spill_base);
                }
                Some(request)
            })
        };
        // A buffer holds five SGPRs throughout, so it is tried only when registers do not suffice.
        let needs_buffer = !self.target.generation().is_at_least(Generation::Gfx9);
        let mut buffer = None;
        let mut reports = match allocate(self, None) {
            Err(error @ AllocateError::OutOfRegisters { .. }) if needs_buffer => {
                buffer = self.spare_buffer();
                allocate(self, buffer).map_err(|_| error)?
            }
            outcome => outcome?,
        };
        let mut openings = Vec::new();
        for (index, report) in reports.iter_mut().enumerate() {
            let entry = self.entries[index];
            if let Some((report, old)) = report.as_mut().zip(entry.descriptor)
                && report.spill_bytes != 0
            {
                let (descriptor, code, sgprs) =
                    enable(old, report.spill_bytes, buffer, self.target)?;
                report.sgprs = report.sgprs.max(sgprs);
                // A branch to the old start must not set scratch up again.
                let start = self.label();
                (self.entries[index].start, self.entries[index].descriptor) =
                    (start, Some(descriptor));
                openings.push((entry.start, start, code));
            }
        }
        if !openings.is_empty() {
            openings.sort_by_key(|it| it.0);
            self.rewrite(|_, line, lines| {
                if let Item::Label(label) = line.item
                    && let Ok(found) = openings.binary_search_by_key(&label, |it| it.0)
                {
                    let ((_, start, code), origin): (_, Origin) = (&openings[found], line.origin);
                    lines.push(Line::new(*start, origin));
                    lines.extend(code.iter().map(|&inst| Line::new(inst, origin)));
                }
                lines.push(line);
            });
        }
        Ok(reports)
    }

    /// SGPRs that no kernel starts with, even with scratch, and that no code with virtual registers names.
    fn spare_buffer(&self) -> Option<SpillBase> {
        let layouts = self.entries.iter().filter_map(|it| it.descriptor);
        let layouts = layouts.filter_map(|it| EntryLayout::from_descriptor(&it, self.target).ok());
        let inputs = layouts
            .map(|it| it.sgpr_count() + BUFFER_DWORDS + 1)
            .max()?;
        let (mut first, mut named, mut is_virtual) = (inputs, 0, false);
        for line in &self.lines {
            match &line.item {
                Item::Label(label) if self.entries.iter().any(|it| it.start == *label) => {
                    (named, is_virtual) = (0, false);
                }
                Item::Op(op) => {
                    let sgprs = op.named_registers().filter(|it| it.bank() == Bank::Sgpr);
                    named = (sgprs.filter_map(|it| Some(it.index()? + it.dwords())))
                        .fold(named, u32::max);
                    is_virtual |= !op.virtuals.is_empty();
                    first = first.max(u32::from(is_virtual) * named);
                }
                _ => {}
            }
        }
        let first = first.next_multiple_of(BUFFER_DWORDS);
        Some(SpillBase::Buffer {
            resource: Reg::new(Bank::Sgpr, first, BUFFER_DWORDS).ok()?,
            offset: Reg::sgpr(first + BUFFER_DWORDS).ok()?,
        })
    }
}

/// The descriptor with scratch for spills, the code that sets it up, and the SGPRs that those take.
fn enable(
    old: KernelDescriptor,
    spill_bytes: u32,
    buffer: Option<SpillBase>,
    target: Target,
) -> Result<(KernelDescriptor, Vec<Inst>, u32), BodyError> {
    let target = old.target(target.id());
    let (input, field, dwords) = match buffer {
        Some(_) => (
            Input::PrivateSegmentBuffer,
            Field::PrivateSegmentBuffer,
            BUFFER_DWORDS,
        ),
        None => (Input::FlatScratchInit, Field::FlatScratchInit, 2),
    };
    let lacking = BodyError::NoScratchInput {
        input,
        processor: target.processor(),
    };
    let has = |field| old.get(field, target) == Some(1);
    let bytes = old.scratch_bytes().checked_next_multiple_of(4);
    let bytes = bytes
        .and_then(|it| it.checked_add(spill_bytes))
        .ok_or(lacking)?;
    let mut fields = Vec::from([(Field::ScratchBytes, bytes), (Field::PrivateSegment, 1)]);
    if !target.has(Features::ARCHITECTED_FLAT_SCRATCH)
        && !has(Field::PrivateSegmentBuffer)
        && !has(field)
    {
        fields.extend([
            (field, 1),
            (Field::UserSgprCount, old.user_sgpr_count(target) + dwords),
        ]);
    }
    let new =
        (fields.into_iter()).try_fold(old, |it, (field, value)| it.with(field, value, target));
    let new = new.map_err(|_| lacking)?;
    let [before, after] = [old, new].map(|it| EntryLayout::from_descriptor(&it, target));
    let (before, after) = (before.map_err(|_| lacking)?, after.map_err(|_| lacking)?);

    let place = |input| {
        after
            .inputs()
            .get(input)
            .and_then(|it| it.as_reg())
            .ok_or(lacking)
    };
    let (mut code, mut moves, mut sgprs) = (Vec::new(), Vec::new(), after.sgpr_count());
    if let Some(SpillBase::Buffer { resource, offset }) = buffer {
        moves.push((resource, place(Input::PrivateSegmentBuffer)?));
        moves.push((offset, place(Input::PrivateSegmentWaveByteOffset)?));
        sgprs = offset.index().map_or(sgprs, |it| it + 1);
    } else {
        code = flat_scratch_setup(&after)?;
    }
    // Each input moves down, so in this order none is overwritten before it is read.
    let mut back = Vec::new();
    for (input, location) in before.inputs().iter() {
        back.extend(location.as_reg().zip(place(input).ok()));
    }
    let preloaded = |layout: &EntryLayout| {
        layout
            .preload()
            .into_iter()
            .flat_map(|it| it.sgprs())
            .map(|it| it.0)
    };
    back.extend(preloaded(&before).zip(preloaded(&after)));
    back.retain(|(to, from)| to != from);
    back.sort_by_key(|(to, _)| to.index());
    back.dedup();
    for (to, from) in moves.into_iter().chain(back) {
        for dword in 0..to.dwords() {
            let operands = [to, from].map(|reg| reg.subreg(dword, 1).unwrap_or(reg).into());
            code.push(encode(instruction!(s_mov_b32), &operands, target)?);
        }
    }
    Ok((new, code, sgprs))
}
