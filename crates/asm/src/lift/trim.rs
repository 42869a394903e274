//! Taking out what a kernel has and does not need.

use amdgpu_abi::{DescriptorField as Field, KernelDescriptor};
use amdgpu_analysis::{Program, Rule, Severity};
use amdgpu_body::{BodyError, Edit, Entry, Layout, Mend};
use amdgpu_object::{MetadataNote, MetadataValue};
use amdgpu_regs::Bank;
use amdgpu_regs::budget::{Budget, ExtraSgprs};
use amdgpu_targets::Target;
use foldhash::HashMap;

use super::Module;
use super::error::LiftError;
use crate::fix::{Action, Fix, Site};

/// The unit of `accum_offset`.
const ACCUM_GRANULE: u32 = 4;

/// What a kernel's metadata is to say: its VGPRs with any AGPRs, its AGPRs, and its SGPRs.
type Counts = [(&'static str, u32); 3];

/// Whether all that a wave can run, and every register that it can touch, is known.
fn is_known(program: &Program) -> bool {
    let hides = |rule| {
        matches!(
            rule,
            Rule::UnknownTarget | Rule::UnknownRegister | Rule::Undecodable | Rule::RegisterAliased
        )
    };
    !program.lint().iter().any(|finding| hides(finding.rule()))
}

fn faults(program: &Program) -> usize {
    program
        .lint()
        .iter()
        .filter(|it| it.severity() > Severity::Note)
        .count()
}

impl Module {
    /// Only a kernel's own code is trimmed, since another caller may need a function's `s_nop`.
    /// Pinned code is left alone.
    pub(super) fn trim_nops(&mut self, section: usize) -> Result<Vec<Mend>, LiftError> {
        let body = &mut self.sections[section].body;
        let trimmed = (|| {
            let layout = body.lay_out()?;
            let offset = |label| layout.offset_of(label).unwrap_or_default();
            let mut starts = Vec::from_iter(body.entries().iter().map(|it| offset(it.start)));
            starts.sort_unstable();
            let pinned = Vec::from_iter(body.pins().map(|(from, to, _)| offset(from)..offset(to)));
            let mut edits: Vec<Vec<Edit>> = Vec::new();
            for entry in body.entries() {
                let start = offset(entry.start);
                let end = starts
                    .get(starts.partition_point(|&it| it <= start))
                    .map_or(u64::MAX, |&it| it);
                let pinned =
                    Vec::from_iter(pinned.iter().filter(|it| it.start < end && start < it.end));
                let mut own = match entry.descriptor {
                    Some(_) => layout.program(entry)?.trimming_edits(),
                    None => Vec::new(),
                };
                own.retain(|it| {
                    (start..end).contains(&it.address())
                        && !pinned.iter().any(|pin| pin.contains(&it.address()))
                });
                edits.push(own);
            }
            body.mend_with(|entry, _| std::mem::take(&mut edits[entry]))
        })();
        let (_, mends) = trimmed.map_err(|error: BodyError| self.explain(section, error))?;
        Ok(mends)
    }

    pub(super) fn trim_descriptors(&mut self, section: usize) -> Result<Vec<Fix>, LiftError> {
        let layout = self.sections[section]
            .body
            .lay_out()
            .map_err(|error| self.explain(section, error))?;
        let (mut fixes, mut counts) = (Vec::new(), HashMap::default());
        let described = self
            .notes
            .iter()
            .map(|note| note.kernels())
            .collect::<Result<Vec<_>, _>>()?;
        // Without its note at hand, a kernel's metadata would go on asking for the old counts.
        if described.is_empty() {
            return Ok(fixes);
        }
        for kernel in self.kernels.iter().filter(|it| it.section == section) {
            let entry = self.sections[section].body.entries()[kernel.entry];
            let Some(old) = entry.descriptor else {
                continue;
            };
            let target = old.target(self.target_id);
            let Some((new, stated)) = shrunk(&entry, &layout, target) else {
                continue;
            };
            let line = layout
                .offset_of(entry.start)
                .and_then(|it| layout.line_at(it));
            let origin = line.map(|line| self.sections[section].body.lines()[line].origin);
            let address = self.address_of(section, origin.unwrap_or_default());
            let sgprs = |it: KernelDescriptor| it.sgprs(target).unwrap_or_default();
            let changes = [
                (Bank::Vgpr, old.vgprs(target), new.vgprs(target)),
                (Bank::Sgpr, sgprs(old), sgprs(new)),
            ];
            fixes.extend(changes.into_iter().filter(|(_, from, to)| to < from).map(
                |(bank, from, to)| Fix {
                    function: Some(kernel.name.as_str().into()),
                    site: Site::Address(address),
                    action: Action::Shrink { bank, from, to },
                },
            ));
            self.sections[section].body.entries_mut()[kernel.entry].descriptor = Some(new);
            counts.insert(format!("{}.kd", kernel.name), stated);
        }
        if !counts.is_empty() {
            let restated = self.notes.iter().map(|note| restated(note, &counts));
            self.notes = restated.collect::<Result<_, _>>()?;
        }
        Ok(fixes)
    }
}

/// The smallest descriptor that serves, if that lets more waves run.
fn shrunk(entry: &Entry, layout: &Layout, target: Target) -> Option<(KernelDescriptor, Counts)> {
    let (old, program, budget) = (
        entry.descriptor?,
        layout.program(entry).ok()?,
        Budget::new(target),
    );
    let pressure = program.pressure();
    let at_entry = amdgpu_abi::EntryLayout::from_descriptor(&old, target).ok()?;
    let (vgprs, agprs) = (
        pressure.used(Bank::Vgpr).max(at_entry.vgpr_count()),
        pressure.used(Bank::Agpr),
    );
    let sgprs = pressure.used(Bank::Sgpr).max(at_entry.sgpr_count())
        + budget.extra_sgprs(ExtraSgprs::all());
    let combined = budget.combined_vgprs(vgprs, agprs).ok()?;
    let waves = |vgprs| budget.waves_with_vgprs(vgprs).ok();
    if pressure.allocated(Bank::Vgpr).is_none()
        || waves(combined)? <= waves(old.vgprs(target))?
        || !is_known(&program)
    {
        return None;
    }
    let mut new = old
        .with(
            Field::VgprBlocks,
            budget.encoded_vgpr_blocks(combined).ok()?,
            target,
        )
        .ok()?;
    if let Some(offset) = budget.accum_offset(vgprs).ok()? {
        new = new
            .with(Field::AccumOffset, offset / ACCUM_GRANULE - 1, target)
            .ok()?;
    }
    let sgprs = old.sgprs(target).map_or(u32::MAX, |old| sgprs.min(old));
    if let Ok(blocks) = budget.encoded_sgpr_blocks(sgprs)
        && old.sgprs(target).is_some()
    {
        new = new.with(Field::SgprBlocks, blocks, target).ok()?;
    }
    // One hazard depends on which VGPR is the last.
    let is_sound = faults(&layout.program(&entry.with_descriptor(new)).ok()?) <= faults(&program);
    is_sound.then_some((
        new,
        [
            (".vgpr_count", combined),
            (".agpr_count", agprs),
            (".sgpr_count", sgprs),
        ],
    ))
}

/// `note` with no count above the new one.
fn restated(
    note: &MetadataNote<'_>,
    counts: &HashMap<String, Counts>,
) -> Result<MetadataNote<'static>, LiftError> {
    let mut root = note.to_value()?;
    if let Some(MetadataValue::Array(kernels)) = root.get_mut("amdhsa.kernels") {
        for kernel in kernels {
            let symbol = kernel.get(".symbol").and_then(MetadataValue::as_str);
            for &(key, count) in symbol.and_then(|it| counts.get(it)).into_iter().flatten() {
                if let Some(MetadataValue::Unsigned(stated)) = kernel.get_mut(key) {
                    *stated = (*stated).min(count.into());
                }
            }
        }
    }
    Ok(MetadataNote::from_value(&root))
}
