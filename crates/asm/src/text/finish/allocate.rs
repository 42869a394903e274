//! Kernels on virtual registers: their budgets, their allocation, and the counts that follow.

use std::mem::take;

use amdgpu_abi::{CallingConvention, DescriptorField as Field, EntryLayout, KernelDescriptor};
use amdgpu_body::{AllocateError, Body, Entry, Limits, Live, Report, Request, Spilling};
use amdgpu_object::SymbolKind;
use amdgpu_operands::asm::assembler::Term;
use amdgpu_regs::budget::{Budget, BudgetError};
use amdgpu_targets::{Excerpt, Features, Target};
use foldhash::HashMap;

use super::Finish;
use super::descriptor::extra_sgprs;
use super::notes::Figures;
use crate::text::allocation::Allocation;
use crate::text::deferred::{Deferred, KernelBlock, Key};
use crate::text::fault::{Fault, Rule};
use crate::text::pieces::Location;
use crate::text::symbols::SymbolId;

/// What the assembler works out, with a value that any kernel may have until it has.
const COUNTS: [(Key, u32); 3] = [
    (Key::NextFreeVgpr, 4),
    (Key::NextFreeSgpr, 0),
    (Key::AccumOffset, 4),
];
/// What changes when a kernel comes to need scratch.
const SCRATCH_FIELDS: [Field; 5] = [
    Field::ScratchBytes,
    Field::PrivateSegment,
    Field::PrivateSegmentBuffer,
    Field::FlatScratchInit,
    Field::UserSgprCount,
];

/// A kernel or function that declares virtual registers.
#[derive(Default)]
pub(super) struct Owner {
    /// Its block, unless it is a function.
    kernel: Option<usize>,
    /// The indices of its tuples.
    tuples: Vec<usize>,
    /// What it states of [`COUNTS`].
    budget: [Option<u32>; 3],
    pub workgroup_size: Option<u32>,
    pub figures: Option<Figures>,
}

/// By the symbol at which each starts. Code that follows no such symbol has `None`.
pub(super) type Owners = HashMap<Option<SymbolId>, Owner>;

impl KernelBlock {
    fn set(&mut self, key: Key, value: u32) {
        let term = Term::Known(value.into());
        match self.settings.iter_mut().find(|it| it.0 == key) {
            Some(setting) => setting.1.term = term,
            None => {
                let (place, turn) = (self.place.clone(), self.turn);
                self.settings.push((key, Deferred { term, place, turn }));
            }
        }
    }
}

impl Owner {
    /// A stated count of VGPRs stands in place of what the workgroup allows.
    fn limits(&self, target: Target) -> Limits {
        let [vgprs, sgprs, accum_offset] = self.budget.map(|it| it.unwrap_or(u32::MAX));
        let size = self.workgroup_size.filter(|_| self.budget[0].is_none());
        let allowed = size.and_then(|it| Limits::for_workgroup(target, it).ok());
        let limits = allowed.unwrap_or_else(|| Limits::of(target));
        (limits.with_combined_vgprs(vgprs).with_sgprs(sgprs)).with_vgprs(accum_offset)
    }

    fn request(&self, entry: &Entry, target: Target) -> Request {
        let Some(descriptor) = entry.descriptor else {
            // It has no frame to save anything in, so it gets only what a call may change.
            let (convention, mut request) = (CallingConvention::new(target), Request::new(target));
            request.reserved = convention.callee_saved() | convention.reserved();
            request.reserved.insert(CallingConvention::RETURN_ADDRESS);
            return request.with_spilling(Spilling::Forbidden);
        };
        let target = descriptor.target(target.id());
        let request = Request::new(target).with_limits(self.limits(target));
        // Preloaded arguments give it a second start, which code that sets scratch up would miss.
        let has_two_starts = descriptor
            .get(Field::PreloadDwords, target)
            .is_some_and(|it| it != 0);
        match has_two_starts && !target.has(Features::ARCHITECTED_FLAT_SCRATCH) {
            true => request.with_spilling(Spilling::ToRegisters),
            false => request,
        }
    }
}

impl Finish<'_> {
    /// Finds the kernel of each virtual register, and takes the budgets out of its block.
    pub(super) fn find_owners(&mut self) {
        if self.unit.virtuals.declarations.is_empty() {
            return;
        }
        let starts = self.starts();
        let owner_at = |finish: &Self, location: Location| {
            let at = finish.unit.sections.position(location);
            let before = starts.partition_point(|it| it.0 <= (at.section, at.offset));
            let start = starts[..before].last().filter(|it| it.0.0 == at.section);
            start.map_or((None, None), |it| (Some(it.1), it.2))
        };
        for index in 0..self.unit.virtuals.declarations.len() {
            let declaration = &self.unit.virtuals.declarations[index];
            let (symbol, kernel) = owner_at(self, declaration.location);
            if symbol != owner_at(self, declaration.last_use).0 {
                let name = Excerpt::new(&declaration.name);
                let message = format!(
                    "`{name}` holds only to the end of its kernel; declare it after the label of each kernel that uses it"
                );
                let place = self.unit.place_near(declaration.last_use.piece);
                let place = place.unwrap_or_else(|| declaration.place.clone());
                self.report_at(
                    self.log.turn(),
                    place,
                    Fault::new(Rule::Allocation, 0..0, message),
                );
            }
            let owner = self.owners.entry(symbol).or_default();
            owner.kernel = kernel;
            owner.tuples.push(index);
        }
        let mut owners = take(&mut self.owners);
        for owner in owners.values_mut() {
            if let Some(kernel) = owner.kernel {
                owner.budget =
                    COUNTS.map(|(key, meanwhile)| self.take_budget(kernel, key, meanwhile));
            }
        }
        self.owners = owners;
        self.read_workgroup_sizes();
    }

    /// Where each kernel and function starts, in order, with its symbol and its block.
    fn starts(&mut self) -> Vec<((usize, u64), SymbolId, Option<usize>)> {
        let kernels = self.unit.awaited.kernels.iter().zip(0..);
        let symbols = self.unit.expressions.symbols.all.iter().zip(0..);
        let functions = symbols.filter(|(symbol, _)| symbol.kind == SymbolKind::Function);
        let all = (kernels.map(|(it, number)| (it.entry, Some(number))))
            .chain(functions.map(|(_, id)| (SymbolId(id), None)));
        let mut starts = Vec::new();
        for (id, kernel) in Vec::from_iter(all) {
            let at = self
                .unit
                .value_of(id)
                .ok()
                .and_then(|it| self.unit.position(it));
            starts.extend(at.map(|at| ((at.section, at.offset), id, kernel)));
        }
        starts.sort_by_key(|it| it.0);
        starts.dedup_by_key(|it| it.0);
        starts
    }

    /// `.amdgcn.next_free_vgpr` is no budget: it asks for the count to be worked out.
    fn take_budget(&mut self, kernel: usize, key: Key, meanwhile: u32) -> Option<u32> {
        if key == Key::AccumOffset && !Field::AccumOffset.exists_on(self.unit.target) {
            return None;
        }
        let stated = self.unit.awaited.kernels[kernel]
            .settings
            .iter()
            .find(|it| it.0 == key);
        let stated = stated
            .filter(|it| !it.1.place.text()[it.1.place.span()].contains(".amdgcn.next_free_"));
        let budget = match stated.map(|it| it.1.term) {
            None => None,
            // One that is no count stays, and is refused with the rest of the block.
            Some(term) => Some(self.unit.as_number(term, 0..0).ok()?.try_into().ok()?),
        };
        self.unit.awaited.kernels[kernel].set(key, meanwhile);
        budget
    }

    /// Allocates the entries of `body`, which have these symbols, and says which those were.
    pub(super) fn allocate(
        &mut self,
        body: &mut Body,
        symbols: &[Option<SymbolId>],
    ) -> Option<Vec<bool>> {
        for tuple in self.unit.virtuals.numbering.virtuals() {
            body.new_virtual(tuple.bank(), tuple.dwords()).ok()?;
        }
        let (owners, target) = (&self.owners, body.target());
        let ask =
            |index: usize, entry: &Entry| Some(owners.get(&symbols[index])?.request(entry, target));
        let reports = body
            .allocate_kernels(ask)
            .map_err(|error| self.refuse_allocation(error))
            .ok()?;
        let is_allocated = reports.iter().map(Option::is_some).collect();
        for ((report, entry), symbol) in reports.into_iter().zip(body.entries_mut()).zip(symbols) {
            let Some((report, owner)) = report.zip(self.owners.get(symbol)) else {
                continue;
            };
            let (virtuals, kernel) = (&self.unit.virtuals, owner.kernel);
            let named = owner.tuples.iter().map(|&it| {
                (
                    virtuals.declarations[it].name.clone(),
                    virtuals.numbering.virtuals()[it],
                )
            });
            let tuples = named.filter(|it| !it.0.is_empty()).collect();
            if let Some((kernel, descriptor)) = kernel.zip(entry.descriptor) {
                let figures = self.state_counts(kernel, &descriptor, &report).ok();
                self.owners
                    .entry(*symbol)
                    .and_modify(|it| it.figures = figures);
                entry.descriptor = self.unit.descriptor_of(kernel);
            }
            entry.is_function = kernel.is_none() && symbol.is_some();
            let name = symbol.map(|id| self.unit.expressions.symbols[id].name.clone());
            self.allocations.push(Allocation {
                name,
                report,
                tuples,
            });
        }
        Some(is_allocated)
    }

    /// Writes what a kernel has come to need in its block.
    fn state_counts(
        &mut self,
        kernel: usize,
        descriptor: &KernelDescriptor,
        report: &Report,
    ) -> Result<Figures, BudgetError> {
        let target = descriptor.target(self.unit.target.id());
        let (budget, entry) = (
            Budget::new(target),
            EntryLayout::from_descriptor(descriptor, target).ok(),
        );
        let vgprs = report.vgprs.max(entry.map_or(1, |it| it.vgpr_count()));
        let sgprs = report.sgprs.max(entry.map_or(0, |it| it.sgpr_count()));
        let combined = budget.combined_vgprs(vgprs, report.agprs)?;
        let block = &mut self.unit.awaited.kernels[kernel];
        block.set(Key::NextFreeVgpr, combined);
        block.set(Key::NextFreeSgpr, sgprs);
        if let Some(offset) = budget.accum_offset(vgprs)? {
            block.set(Key::AccumOffset, offset);
        }
        if report.spill_bytes != 0 {
            for field in SCRATCH_FIELDS {
                descriptor
                    .get(field, target)
                    .inspect(|&it| block.set(Key::Field(field), it));
            }
            block.settings.retain(|it| it.0 != Key::ReserveFlatScratch);
        }
        let is_reserved = |key| {
            !block
                .settings
                .iter()
                .any(|it| it.0 == key && it.1.term == Term::Known(0))
        };
        let extra = extra_sgprs(
            is_reserved(Key::ReserveVcc),
            is_reserved(Key::ReserveFlatScratch),
            target,
        );
        Ok(Figures {
            sgprs: match target.has(Features::SGPR_INIT_BUG) {
                true => budget.sgprs_per_wave(),
                false => sgprs + extra,
            },
            vgprs: combined,
            agprs: report.agprs,
            scratch_bytes: descriptor.scratch_bytes(),
            spilled_sgprs: report.spilled_sgprs,
            spilled_vgprs: report.spilled_vgprs,
        })
    }

    fn refuse_allocation(&mut self, error: AllocateError) {
        let virtuals = &self.unit.virtuals;
        let message = error.with_names(|live| match live {
            Live::Virtual(part) => virtuals.spell(part),
            Live::Named(reg) => reg.to_string(),
        });
        let place = error
            .origin()
            .and_then(|it| self.unit.place_near(it.0 as usize));
        let place = place.unwrap_or_else(|| virtuals.declarations[0].place.clone());
        self.report_at(
            self.log.turn(),
            place,
            Fault::new(Rule::Allocation, 0..0, message),
        );
    }
}
