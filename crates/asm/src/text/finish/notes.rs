//! The metadata that waits for the register counts of kernels on virtual registers.

use std::mem::take;

use amdgpu_object::{MetadataNote, MetadataValue as Value};
use amdgpu_regs::Bank;
use amdgpu_targets::Excerpt;

use super::Finish;
use crate::text::fault::{Fault, Rule};
use crate::text::symbols::{SymbolId, SymbolTable};

const KERNELS: &str = "amdhsa.kernels";

/// What an allocation changes in a kernel's metadata.
#[derive(Clone, Copy)]
pub(super) struct Figures {
    pub sgprs: u32,
    pub vgprs: u32,
    pub agprs: u32,
    pub scratch_bytes: u32,
    pub spilled_sgprs: u32,
    pub spilled_vgprs: u32,
}

fn symbol_of(kernel: &Value<'_>, symbols: &SymbolTable) -> Option<SymbolId> {
    symbols.find(kernel.get(".symbol")?.as_str()?.strip_suffix(".kd")?)
}

fn number(kernel: &Value<'_>, key: &str) -> Option<u64> {
    kernel.get(key)?.as_u64()
}

/// A map's keys stay in order, as a compiler writes them.
fn set(kernel: &mut Value<'_>, key: &'static str, number: u64) {
    if let Value::Map(entries) = kernel {
        entries.retain(|it| it.0.as_str() != Some(key));
        let place = entries.partition_point(|it| it.0.as_str() < Some(key));
        entries.insert(place, (Value::Text(key.into()), Value::Unsigned(number)));
    }
}

impl Figures {
    fn write(self, kernel: &mut Value<'_>, has_agprs: bool) {
        set(kernel, ".sgpr_count", self.sgprs.into());
        set(kernel, ".vgpr_count", self.vgprs.into());
        if has_agprs {
            set(kernel, ".agpr_count", self.agprs.into());
        }
        let scratch = ".private_segment_fixed_size";
        set(
            kernel,
            scratch,
            number(kernel, scratch)
                .unwrap_or(0)
                .max(self.scratch_bytes.into()),
        );
        for (key, spilled) in [
            (".sgpr_spill_count", self.spilled_sgprs),
            (".vgpr_spill_count", self.spilled_vgprs),
        ] {
            if spilled != 0 {
                set(
                    kernel,
                    key,
                    number(kernel, key)
                        .unwrap_or(0)
                        .saturating_add(spilled.into()),
                );
            }
        }
    }
}

impl Finish<'_> {
    pub(super) fn read_workgroup_sizes(&mut self) {
        for awaited in &self.unit.awaited.notes {
            let Ok(root) = awaited.note.to_value() else {
                continue;
            };
            for kernel in root
                .get(KERNELS)
                .and_then(Value::as_array)
                .unwrap_or_default()
            {
                let symbol = symbol_of(kernel, &self.unit.expressions.symbols);
                if let Some(owner) = symbol.and_then(|it| self.owners.get_mut(&Some(it))) {
                    let required = kernel.get(".reqd_workgroup_size").and_then(Value::as_array);
                    let required = required.map(|it| {
                        it.iter()
                            .filter_map(Value::as_u64)
                            .fold(1, u64::saturating_mul)
                    });
                    let size = required.or_else(|| number(kernel, ".max_flat_workgroup_size"));
                    owner.workgroup_size = size.and_then(|it| it.try_into().ok());
                }
            }
        }
    }

    /// Fills in the counts. Any other kernel must have stated its own.
    pub(super) fn settle_notes(&mut self) {
        let has_agprs = Bank::Agpr.register_count(self.unit.target) != 0;
        for awaited in take(&mut self.unit.awaited.notes) {
            if let Some((place, fault)) = awaited.refusal.filter(|_| self.owners.is_empty()) {
                self.report_at(awaited.turn, place, fault);
                continue;
            }
            let Ok(mut root) = awaited.note.to_value() else {
                self.notes.push(awaited.note.clone());
                continue;
            };
            let Some(Value::Array(kernels)) = root.get_mut(KERNELS) else {
                continue;
            };
            for kernel in kernels {
                let symbol = symbol_of(kernel, &self.unit.expressions.symbols);
                if let Some(owner) = symbol.and_then(|it| self.owners.get(&Some(it))) {
                    owner.figures.inspect(|it| it.write(kernel, has_agprs));
                } else if let Some(key) = MetadataNote::COUNT_KEYS
                    .iter()
                    .find(|it| kernel.get(it).is_none())
                {
                    let name = Excerpt::new(
                        kernel
                            .get(".name")
                            .and_then(Value::as_str)
                            .unwrap_or_default(),
                    );
                    let message = format!(
                        "`{name}` lacks {key}, which only a kernel on virtual registers may"
                    );
                    self.report_at(
                        awaited.turn,
                        awaited.place.clone(),
                        Fault::new(Rule::Metadata, 0..0, message),
                    );
                }
            }
            self.notes.push(MetadataNote::from_value(&root));
        }
    }
}
