//! Each deferred value is written, handed to the linker, or reported.

use std::mem::take;

use amdgpu_body::is_faulty_branch;
use amdgpu_codec::Inst;
use amdgpu_object::RelocationKind::{
    self, Abs32, Abs32Hi, Abs32Lo, Abs64, Gotpcrel, Gotpcrel32Hi, Gotpcrel32Lo, Rel16, Rel32, Rel64,
};
use amdgpu_object::write::Binding;
use amdgpu_targets::Excerpt;

use super::{Finish, Link};
use crate::text::deferred::{Deferred, Fixup, Relocation, Slot, fitted};
use crate::text::expressions::{Failure, Value};
use crate::text::fault::{Fault, Outcome, Rule, Weight};
use crate::text::options::Goal;
use crate::text::pieces::{Location, Position};
use crate::text::symbols::{Definition, SymbolId};
use crate::text::tokens::NOT_UTF8;

fn invalid<T>(message: &str) -> Outcome<T> {
    Err(Fault::new(Rule::Expression, 0..0, message))
}

impl Finish<'_> {
    pub(super) fn settle_fields(&mut self) {
        for fixup in take(&mut self.unit.awaited.fixups) {
            if let Err(fault) = self.settle_fixup(&fixup) {
                self.report(&fixup.value, fault);
            }
        }
        for relocation in take(&mut self.unit.awaited.relocations) {
            if let Err(fault) = self.settle_relocation(&relocation) {
                self.report(&relocation.value, fault);
            }
        }
    }

    pub(super) fn settle_symbols(&mut self) {
        for (id, size) in take(&mut self.unit.awaited.sizes) {
            let size_bytes = self.final_number(&size).unwrap_or(0);
            self.unit.expressions.symbols[id].size_bytes = size_bytes as u64;
        }
        for (id, value) in take(&mut self.unit.awaited.assignments) {
            let symbol = &self.unit.expressions.symbols[id];
            if symbol.is_listed
                && matches!(symbol.definition, Definition::Variable(it) | Definition::Constant(it) if it == value.term)
                && let Err(failure) = self.unit.evaluate(value.term)
            {
                self.report(&value, self.unit.explain(failure, 0..0));
            }
        }
    }

    /// A symbol may be left to the linker if it is declared, or is used as only an address can be.
    fn defined_value(&mut self, deferred: &Deferred, is_address: bool) -> Outcome<Value> {
        let value = self.unit.evaluate(deferred.term);
        let value = value.map_err(|failure| self.unit.explain(failure, 0..0))?;
        let may_be_external = (is_address || value.relocation.is_some()) && value.minus.is_none();
        for id in [value.plus, value.minus].into_iter().flatten() {
            let symbol = &self.unit.expressions.symbols[id];
            let is_external = match symbol.binding {
                Some(binding) => binding != Binding::Local,
                None => may_be_external && symbol.is_listed,
            };
            if symbol.name.contains(char::REPLACEMENT_CHARACTER) {
                return Err(Fault::new(Rule::SYNTAX, 0..0, NOT_UTF8));
            } else if symbol.definition == Definition::None && !is_external {
                return Err(self.unit.explain(Failure::Undefined(id), 0..0));
            }
        }
        Ok(value)
    }

    fn settle_fixup(&mut self, fixup: &Fixup) -> Outcome {
        let value = self.defined_value(&fixup.value, matches!(fixup.slot, Slot::Data { .. }))?;
        let here = self.unit.sections.position(fixup.location);
        match (fixup.slot, value.as_number(), self.unit.position(value)) {
            (Slot::Branch(inst), _, Some(there)) if there.section == here.section => {
                let branch = branch(&inst, here, there, self.goal)?;
                self.unit.sections.patch(fixup.location, branch.bytes());
                Ok(())
            }
            (Slot::Branch(_), Some(_), _) => {
                invalid("a branch goes to a label, or by a number that is known above it")
            }
            (Slot::Literal { bytes } | Slot::Data { bytes }, Some(number), _) => {
                (self.unit.sections).patch(fixup.location, &fitted(number, bytes, 0..0)?[..bytes]);
                Ok(())
            }
            _ => {
                let (kind, value) = self.relocation_for(fixup.slot, here, value)?;
                self.hand_to_linker(fixup.location, kind, value, &fixup.value)
            }
        }
    }

    fn settle_relocation(&mut self, relocation: &Relocation) -> Outcome {
        let offset = self.unit.evaluate(relocation.offset);
        let offset = offset.map_err(|failure| self.unit.explain(failure, 0..0))?;
        let start = self.unit.sections.all[relocation.section].pieces[0];
        let from_start = |bytes: i64| Location::start_of(start).plus(bytes as u64);
        let label = self.unit.expressions.location(offset);
        let Some(location) = label.or(offset.as_number().map(from_start)) else {
            return invalid("a relocation applies at a label, or at an offset of this section");
        };
        let value = self.defined_value(&relocation.value, true)?;
        if value.minus.is_some() || value.relocation.is_some() {
            return invalid("a relocation takes one address, and perhaps a number");
        }
        let Some(number) = value.as_number() else {
            return self.hand_to_linker(location, relocation.kind, value, &relocation.value);
        };
        let (bits, bytes) = match relocation.kind {
            Abs32 => (fitted(number, 4, 0..0)?, 4),
            Abs32Lo => (number.to_le_bytes(), 4),
            Abs32Hi => ((number >> 32).to_le_bytes(), 4),
            Abs64 => (number.to_le_bytes(), 8),
            _ => return invalid("this relocation needs an address"),
        };
        let at = self.unit.sections.position(location);
        let section = &self.unit.sections.all[at.section];
        if section.nature.is_zeroed || at.offset.saturating_add(bytes) > section.size_bytes {
            return invalid("this relocation lies outside the contents of its section");
        }
        let location = Location::start_of(section.pieces[0]).plus(at.offset);
        self.unit.sections.patch(location, &bits[..bytes as usize]);
        Ok(())
    }

    /// The relocation that puts `value` in the field at `here`, and what it is then made from.
    fn relocation_for(
        &self,
        slot: Slot,
        here: Position,
        mut value: Value,
    ) -> Outcome<(RelocationKind, Value)> {
        if let Some(minus) = value.minus.filter(|_| value.plus.is_some()) {
            match self.label_position(minus) {
                Some(from) if from.section == here.section && value.relocation.is_none() => {
                    let to_field = here.offset.wrapping_sub(from.offset);
                    value.number = value.number.wrapping_add_unsigned(to_field);
                }
                _ => return invalid("only a label of this section can be taken from that address"),
            }
        }
        let kind = match (slot, value.relocation) {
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
        Ok((kind, value))
    }

    fn label_position(&self, id: SymbolId) -> Option<Position> {
        match self.unit.expressions.symbols[id].definition {
            Definition::Label(location) => Some(self.unit.sections.position(location)),
            _ => None,
        }
    }

    fn hand_to_linker(
        &mut self,
        location: Location,
        kind: RelocationKind,
        value: Value,
        written: &Deferred,
    ) -> Outcome {
        let Some(base) = value.plus else {
            return invalid("an address cannot be negated");
        };
        let symbol = &self.unit.expressions.symbols[base];
        let is_defined = symbol.definition != Definition::None;
        // An entry of the offset table holds a symbol's own address; an addend moves only the entry.
        let (id, addend) = match value.alias {
            Some((alias, past_base)) if is_defined => (alias, value.number.wrapping_sub(past_base)),
            Some((_, past_base))
                if past_base != 0 && matches!(kind, Gotpcrel | Gotpcrel32Lo | Gotpcrel32Hi) =>
            {
                return invalid("the offset table cannot point past a symbol that is not defined");
            }
            _ => (base, value.number),
        };
        if self.goal == Goal::Assemble {
            self.links.push(Link {
                location,
                kind,
                symbol: id,
                addend,
                place: written.place.clone(),
                turn: written.turn,
            });
        } else if !is_defined && written.turn.is_on_instruction {
            let message = format!("`{}` is left to a linker", Excerpt::new(&symbol.name));
            return Err(Fault::new(Rule::SYMBOL, 0..0, message).weighing(Weight::External));
        }
        Ok(())
    }
}

fn branch(inst: &Inst, from: Position, to: Position, goal: Goal) -> Outcome<Inst> {
    let distance = (to.offset).wrapping_sub(from.offset + inst.size_bytes() as u64) as i64;
    // A body has padded those that go to a label.
    if goal == Goal::Assemble && needs_padding(inst, distance) {
        let message = "this processor takes a branch of 63 dwords to the wrong place; \
                       branch to a label, and the assembler will pad it";
        return Err(Fault::new(Rule::BranchRange, 0..0, message));
    }
    let dwords = i16::try_from(distance / 4).ok();
    let dwords = dwords.filter(|_| distance % 4 == 0);
    (dwords.and_then(|dwords| inst.with_branch_offset(dwords))).ok_or_else(|| {
        let message = format!(
            "this is {distance} bytes from the next instruction, and a branch reaches a \
             multiple of 4 from -131072 to 131068"
        );
        Fault::new(Rule::BranchRange, 0..0, message)
    })
}

pub(super) fn needs_padding(inst: &Inst, distance: i64) -> bool {
    is_faulty_branch(distance / 4, inst.target().processor())
}
