//! The end of the file: each deferred value is written, handed to the linker, or reported.

use std::mem::take;
use std::ops::Range;

use amdgpu_abi::KernelDescriptor;
use amdgpu_codec::Inst;
use amdgpu_object::RelocationKind;
use amdgpu_object::write::Binding;
use amdgpu_operands::asm::assembler::Term;
use amdgpu_targets::{Excerpt, Setting, WaveSize};

use super::deferred::{Deferred, Fixup, KernelBlock, Key, Link, Slot};
use super::descriptor::Settings;
use super::expressions::{Failure, Value};
use super::fault::{Fault, Outcome, Weight};
use super::options::Goal;
use super::sections::Location;
use super::session::Session;
use super::symbols::{Definition, SymbolId};

/// The bytes of `number`, if it fits in so many as signed or as unsigned.
pub(super) fn fitted(number: i64, bytes: usize, span: Range<usize>) -> Outcome<[u8; 8]> {
    let bits = 8 * bytes;
    if !(-(1_i128 << (bits - 1))..1 << bits).contains(&number.into()) {
        let message = format!("{number} does not fit in {bits} bits");
        return Err(Fault::new("constant", span, message));
    }
    Ok(number.to_le_bytes())
}

fn invalid<T>(message: &str) -> Outcome<T> {
    Err(Fault::new("expression", 0..0, message))
}

impl Session<'_> {
    /// Settles everything, and gives the wave size that the file's first kernel states.
    pub fn settle(&mut self) -> Option<WaveSize> {
        self.expressions.end();
        for fixup in take(&mut self.fixups) {
            if let Err(fault) = self.settle_fixup(&fixup) {
                self.report_at(fixup.value.turn, fixup.value.place, fault);
            }
        }
        for (id, size) in take(&mut self.sizes) {
            self.expressions.symbols[id].size_bytes = self.final_number(&size).unwrap_or(0) as u64;
        }
        for (id, value) in take(&mut self.assignments) {
            let symbol = &self.expressions.symbols[id];
            if symbol.is_listed
                && matches!(symbol.definition, Definition::Variable(it) | Definition::Constant(it) if it == value.term)
                && let Err(failure) = self.expressions.evaluate(value.term)
            {
                self.report_at(value.turn, value.place, self.explain(failure, 0..0));
            }
        }
        let kernels = take(&mut self.kernels);
        (kernels.iter()).fold(None, |first, kernel| first.or(self.settle_kernel(kernel)))
    }

    fn final_number(&mut self, value: &Deferred) -> Option<i64> {
        let number = self.as_number(value.term, 0..0);
        (number.map_err(|fault| self.report_at(value.turn, value.place.clone(), fault))).ok()
    }

    fn settle_kernel(&mut self, kernel: &KernelBlock) -> Option<WaveSize> {
        let mut values = Vec::new();
        for (key, value) in &kernel.settings {
            let Some(number) = self.final_number(value) else {
                continue;
            };
            match u32::try_from(number) {
                Ok(number) => values.push((*key, number)),
                Err(_) => {
                    let message = format!("{number} is negative, or does not fit in 32 bits");
                    let fault = Fault::new("descriptor", 0..0, message);
                    self.report_at(value.turn, value.place.clone(), fault);
                }
            }
        }
        let is_complete = !kernel.is_damaged && values.len() == kernel.settings.len();
        // A target that is given to `check` need not say whether the file is for XNACK.
        if self.goal == Goal::Check && self.target.id().xnack() == Setting::Any {
            values.retain(|(key, _)| *key != Key::ReserveXnackMask);
        }
        let settings = Settings {
            values: &values,
            target: self.target,
        };
        match settings.descriptor() {
            _ if !is_complete => {}
            Ok(descriptor) => self.sections.patch(kernel.location, &descriptor.to_bytes()),
            Err((key, message)) => {
                let setting = kernel.settings.iter().find(|setting| setting.0 == key);
                let place = setting.map_or(&kernel.place, |setting| &setting.1.place);
                self.report_at(
                    kernel.turn,
                    place.clone(),
                    Fault::new("descriptor", 0..0, message),
                );
            }
        }
        self.link_entry(kernel);
        settings.wave_size()
    }

    fn link_entry(&mut self, kernel: &KernelBlock) {
        let term = Term::Pending(self.expressions.node_of(kernel.entry));
        let value = self.expressions.evaluate(term).ok();
        if value.and_then(|it| self.expressions.location(it)).is_none() {
            let fault = Fault::new("symbol", 0..0, "no label has the name of this kernel");
            let fault = fault.weighing(Weight::Unresolved);
            return self.report_at(kernel.turn, kernel.place.clone(), fault);
        }
        self.links.push(Link {
            location: Location {
                offset: kernel.location.offset
                    + u64::from(KernelDescriptor::ENTRY_FIELD_OFFSET_BYTES),
                ..kernel.location
            },
            kind: RelocationKind::Rel64,
            symbol: kernel.entry,
            addend: KernelDescriptor::ENTRY_FIELD_OFFSET_BYTES.into(),
            place: kernel.place.clone(),
            turn: kernel.turn,
        });
    }

    fn settle_fixup(&mut self, fixup: &Fixup) -> Outcome {
        let value = self.expressions.evaluate(fixup.value.term);
        let value = value.map_err(|failure| self.explain(failure, 0..0))?;
        for id in [value.plus, value.minus].into_iter().flatten() {
            let may_be_external =
                value.relocation.is_some() || matches!(fixup.slot, Slot::Data { .. });
            self.require_defined(id, may_be_external && value.minus.is_none())?;
        }
        let there = self.expressions.location(value);
        match (fixup.slot, value.as_number(), there) {
            (Slot::Branch(inst), _, Some(there)) if there.section == fixup.location.section => {
                self.settle_branch(&inst, fixup.location, there)
            }
            (Slot::Branch(_), Some(_), _) => {
                invalid("a branch goes to a label, or by a number that is known above it")
            }
            (Slot::Literal { bytes } | Slot::Data { bytes }, Some(number), _) => {
                (self.sections).patch(fixup.location, &fitted(number, bytes, 0..0)?[..bytes]);
                Ok(())
            }
            _ => self.hand_to_linker(fixup, value),
        }
    }

    /// A symbol may be left to the linker if it is declared, or is used as only an address can be.
    fn require_defined(&self, id: SymbolId, may_be_external: bool) -> Outcome {
        let symbol = &self.expressions.symbols[id];
        let is_external = match symbol.binding {
            Some(binding) => binding != Binding::Local,
            None => may_be_external && symbol.is_listed,
        };
        if symbol.definition == Definition::None && !is_external {
            return Err(self.explain(Failure::Undefined(id), 0..0));
        }
        Ok(())
    }

    fn settle_branch(&mut self, inst: &Inst, from: Location, to: Location) -> Outcome {
        let distance = to
            .offset
            .wrapping_sub(from.offset + inst.bytes().len() as u64) as i64;
        let dwords = i16::try_from(distance / 4)
            .ok()
            .filter(|_| distance % 4 == 0);
        let branch = dwords.and_then(|dwords| inst.with_branch_offset(dwords));
        let branch = branch.ok_or_else(|| {
            let message = format!(
                "this is {distance} bytes from the next instruction, and a branch reaches a \
                 multiple of 4 from -131072 to 131068"
            );
            Fault::new("branch-range", 0..0, message)
        })?;
        self.sections.patch(from, branch.bytes());
        Ok(())
    }

    fn hand_to_linker(&mut self, fixup: &Fixup, value: Value) -> Outcome {
        use RelocationKind::{Abs32, Abs64, Rel16, Rel32, Rel64};

        let Some(id) = value.plus else {
            return invalid("an address cannot be negated");
        };
        let (here, mut addend) = (fixup.location, value.number);
        if let Some(minus) = value.minus {
            match self.expressions.symbols[minus].definition {
                Definition::Label(from)
                    if from.section == here.section && value.relocation.is_none() =>
                {
                    addend = addend.wrapping_add(here.offset.wrapping_sub(from.offset) as i64);
                }
                _ => return invalid("only a label of this section can be taken from that address"),
            }
        }
        let kind = match (fixup.slot, value.relocation) {
            (Slot::Branch(_), None) if value.minus.is_none() => Rel16,
            (Slot::Data { bytes: 4 }, None) if value.minus.is_none() => Abs32,
            (Slot::Data { bytes: 8 }, None) if value.minus.is_none() => Abs64,
            (Slot::Literal { bytes: 4 } | Slot::Data { bytes: 4 }, None) => Rel32,
            (Slot::Literal { bytes: 8 } | Slot::Data { bytes: 8 }, kind) => kind.unwrap_or(Rel64),
            (Slot::Literal { .. } | Slot::Data { bytes: 4 }, Some(kind))
                if !matches!(kind, Abs64 | Rel64) =>
            {
                kind
            }
            _ => return invalid("this address does not fit the field"),
        };
        if self.goal == Goal::Assemble {
            self.links.push(Link {
                location: here,
                kind,
                symbol: id,
                addend,
                place: fixup.value.place.clone(),
                turn: fixup.value.turn,
            });
            return Ok(());
        }
        let symbol = &self.expressions.symbols[id];
        if symbol.definition == Definition::None && fixup.value.turn.is_on_instruction {
            let message = format!("`{}` is left to a linker", Excerpt::new(&symbol.name));
            return Err(Fault::new("symbol", 0..0, message).weighing(Weight::External));
        }
        Ok(())
    }
}
