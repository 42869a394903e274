//! A short way to the register in an operand, for the three in four that hold a plain member of
//! their class. It takes no branch on the bank. [`Fields::value`] has the whole rule.

use core::hash::{Hash, Hasher};

use amdgpu_operands::OperandSlot;
use amdgpu_operands::layout::{Flag, OperandField};
use amdgpu_regs::{Bank, Reg, Special};

use crate::fields::{Fields, VECTOR};

/// From these on, a tuple may run past the registers that a processor has.
const SAFE_SGPRS: u32 = 102 - 16;
const SAFE_VECTORS: u32 = 256 - 32;

/// The first dword that a source code names, without the flag for an AGPR and with it.
static FIRST_DWORDS: [[Option<Reg>; 512]; 2] = [first_dwords(Bank::Vgpr), first_dwords(Bank::Agpr)];

const fn first_dwords(vectors: Bank) -> [Option<Reg>; 512] {
    let mut table = [None; 512];
    let mut index = 0;
    while index < SAFE_VECTORS {
        if let Ok(reg) = Reg::new(vectors, index, 1) {
            table[(VECTOR + index) as usize] = Some(reg);
        }
        if let (Ok(reg), ..SAFE_SGPRS) = (Reg::sgpr(index), index) {
            table[index as usize] = Some(reg);
        }
        index += 1;
    }
    // These have one code on every processor.
    (table[106], table[126]) = (Some(Special::VccLo.reg()), Some(Special::ExecLo.reg()));
    table
}

impl Fields<'_> {
    #[inline(always)]
    pub fn usual_register(&self, slot: &OperandSlot, field: &OperandField) -> Option<Reg> {
        let class = slot.plain_class(self.target.wave_size())?;
        let by_code = &FIRST_DWORDS[usize::from(field.is_set(Flag::Agpr, self.bytes))];
        let first = by_code
            .get(self.code(slot, field) as usize)
            .filter(|_| !field.has(Flag::Given))?;
        (*first)?.superreg(0, class)
    }
}

/// The usual registers of an instruction's first operands, which decoding has worked out anyway.
/// They only save work, so any two are equal.
#[derive(Clone, Copy, Default)]
pub struct Known([Option<Reg>; 5]);

impl Known {
    pub const NONE: &Self = &Self([None; 5]);

    #[inline(always)]
    pub fn get(&self, place: usize) -> Option<Reg> {
        *self.0.get(place)?
    }

    #[inline(always)]
    pub fn set(&mut self, place: usize, reg: Reg) {
        if let Some(known) = self.0.get_mut(place) {
            *known = Some(reg);
        }
    }
}

impl PartialEq for Known {
    #[inline]
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Known {}

impl Hash for Known {
    #[inline]
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

#[cfg(test)]
mod tests {
    extern crate std;

    use std::collections::HashSet;

    use amdgpu_operands::Opcode;
    use amdgpu_targets::Target;

    use super::*;
    use crate::fields::Value;

    #[test]
    fn the_short_way_agrees_with_the_whole_rule() {
        let (mut seen, mut usual) = (HashSet::new(), 0);
        for target in Target::all() {
            let counts = [Bank::Sgpr, Bank::Vgpr, Bank::Agpr].map(|it| it.register_count(target));
            for opcode in Opcode::iter_on(target.processor()) {
                let template = opcode.template();
                for (slot, field) in Fields::new(opcode, &template, target).slots() {
                    let flags = [Flag::Agpr, Flag::High, Flag::Given].map(|it| field.has(it));
                    let class = slot.plain_class(target.wave_size());
                    if !seen.insert((counts, class, slot.is_lane_mask(), flags, field.mask())) {
                        continue;
                    }
                    for code in 0..1024 {
                        let mut bytes = template;
                        field.write(&mut bytes, code % 512);
                        if code >= 512 {
                            field.put(Flag::Agpr, true, &mut bytes);
                        }
                        let fields = Fields::new(opcode, &bytes, target);
                        if let Some(reg) = fields.usual_register(slot, field) {
                            assert_eq!(
                                fields.value(slot, field),
                                Some(Value::Reg(reg)),
                                "{opcode:?} on {target}"
                            );
                            usual += 1;
                        }
                    }
                }
            }
        }
        assert!(usual > 10_000, "{usual}");
    }
}
