//! Each `.amdhsa_kernel` block: its wave size, its descriptor and its symbols.

use std::mem::take;

use amdgpu_abi::{DescriptorField, KernelDescriptor};
use amdgpu_object::RelocationKind;
use amdgpu_targets::{Setting, Target, WaveSize};

use super::descriptor::Settings;
use super::{Finish, Link};
use crate::text::deferred::{KernelBlock, Key};
use crate::text::fault::{Fault, Rule, Weight};
use crate::text::options::Goal;
use crate::text::unit::Unit;
use crate::text::waves::Waves;

impl Unit {
    fn wave_size_of(&mut self, kernel: usize) -> WaveSize {
        let mut settings = self.awaited.kernels[kernel].settings.iter();
        let stated = settings.find(|it| it.0 == Key::Field(DescriptorField::Wave32));
        match stated
            .map(|it| it.1.term)
            .map(|it| self.as_number(it, 0..0))
        {
            Some(Ok(0)) => WaveSize::Wave64,
            Some(Ok(_)) => WaveSize::Wave32,
            _ => self.target.wave_size(),
        }
    }

    /// The target with the wave size of the first kernel.
    pub(super) fn target_of_code(&mut self) -> Target {
        let first = (!self.awaited.kernels.is_empty()).then(|| self.wave_size_of(0));
        (first.and_then(|it| self.target.with_wave_size(it).ok())).unwrap_or(self.target)
    }

    /// A kernel's descriptor as the labels lie now, unless it has a fault.
    pub(super) fn descriptor_of(&mut self, kernel: usize) -> Option<KernelDescriptor> {
        let mut values = Vec::new();
        for index in 0..self.awaited.kernels[kernel].settings.len() {
            let (key, value) = &self.awaited.kernels[kernel].settings[index];
            let (key, term) = (*key, value.term);
            values.push((key, self.as_number(term, 0..0).ok()?.try_into().ok()?));
        }
        let (values, target) = (&values[..], self.target);
        Settings { values, target }.descriptor().ok()
    }
}

impl Finish<'_> {
    /// The wave sizes that the file's kernels have.
    pub fn waves(&mut self) -> Waves {
        let unit = &mut self.unit;
        let kernels = (0..unit.awaited.kernels.len()).map(|kernel| {
            let entry = unit.awaited.kernels[kernel].entry;
            let label = unit.value_of(entry).ok().and_then(|it| it.plus);
            let name = unit.expressions.symbols[label.unwrap_or(entry)]
                .name
                .clone();
            (name, unit.wave_size_of(kernel))
        });
        Waves::of_kernels(kernels.collect(), unit.target.wave_size())
    }

    pub(super) fn settle_kernels(&mut self) {
        let kernels = take(&mut self.unit.awaited.kernels);
        for kernel in &kernels {
            self.write_descriptor(kernel);
            self.link_entry(kernel);
        }
        self.unit.awaited.kernels = kernels;
        // A kernel that is exported below its block is of no use without its descriptor.
        let symbols = &mut self.unit.expressions.symbols;
        for &(descriptor, entry) in &self.unit.awaited.descriptors {
            symbols[descriptor].binding = symbols[descriptor].binding.or(symbols[entry].binding);
        }
    }

    fn write_descriptor(&mut self, kernel: &KernelBlock) {
        let mut values = Vec::new();
        for (key, value) in &kernel.settings {
            let Some(number) = self.final_number(value) else {
                continue;
            };
            match u32::try_from(number) {
                Ok(number) => values.push((*key, number)),
                Err(_) => {
                    let message = format!("{number} is negative, or does not fit in 32 bits");
                    self.report(value, Fault::new(Rule::Descriptor, 0..0, message));
                }
            }
        }
        if kernel.is_damaged || values.len() != kernel.settings.len() {
            return;
        }
        let target = self.unit.target;
        // A target that is given to `check` need not say whether the file is for XNACK.
        if self.goal == Goal::Check && target.id().xnack() == Setting::Any {
            values.retain(|(key, _)| *key != Key::ReserveXnackMask);
        }
        let (values, wave_key) = (&values[..], Key::Field(DescriptorField::Wave32));
        let is_wave32 = u32::from(target.wave_size() == WaveSize::Wave32);
        if self.options.wave_size.is_some() && values.contains(&(wave_key, 1 - is_wave32)) {
            let message = format!(
                "the code is read as {}, and this kernel says otherwise",
                target.wave_size()
            );
            let fault = Fault::new(Rule::Descriptor, 0..0, message).weighing(Weight::Warning);
            self.report_at(kernel.turn, kernel.place.clone(), fault);
        }
        match (Settings { values, target }).descriptor() {
            Ok(descriptor) => (self.unit.sections).patch(kernel.location, &descriptor.to_bytes()),
            Err((key, message)) => {
                let setting = kernel.settings.iter().find(|setting| setting.0 == key);
                let place = setting.map_or(&kernel.place, |setting| &setting.1.place);
                let fault = Fault::new(Rule::Descriptor, 0..0, message);
                self.report_at(kernel.turn, place.clone(), fault);
            }
        }
    }

    fn link_entry(&mut self, kernel: &KernelBlock) {
        let value = self.unit.value_of(kernel.entry).ok();
        if value.and_then(|it| self.unit.position(it)).is_none() {
            let fault = Fault::new(Rule::SYMBOL, 0..0, "no label has the name of this kernel");
            let fault = fault.weighing(Weight::Unresolved);
            return self.report_at(kernel.turn, kernel.place.clone(), fault);
        }
        let field = KernelDescriptor::ENTRY_FIELD_OFFSET_BYTES;
        self.links.push(Link {
            location: kernel.location.plus(field.into()),
            kind: RelocationKind::Rel64,
            symbol: kernel.entry,
            addend: field.into(),
            place: kernel.place.clone(),
            turn: kernel.turn,
        });
    }
}
