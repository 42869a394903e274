//! What images and buffers read and write beyond the registers that assembly gives them.
//!
//! With `tfe`, or `lwe` on a sampler, a status goes to the VGPR after the data. The hardware may
//! write it only where a texel fails, so code sets it first, and the write is partial. Before
//! gfx10, an image's encoding has only the first VGPR of its address.

use amdgpu_regs::Reg;
use amdgpu_targets::Target;

use super::{Effects, STATUS, Uncertainty};
use crate::{ModifierKind, Opcode, Properties};

const DATA: usize = 0;
pub(super) const ADDRESS: usize = 1;

/// The tuple of `dwords` that starts where `reg` does, cut at the last register that a field names.
pub(super) fn resized(reg: Reg, dwords: u32) -> Option<Reg> {
    let first = reg.index()?;
    Reg::new(reg.bank(), first, dwords.min(256_u32.saturating_sub(first))).ok()
}

impl Effects {
    pub(super) fn add_image(
        &mut self,
        opcode: Opcode,
        modifier: &dyn Fn(ModifierKind) -> Option<i64>,
        target: Target,
    ) {
        // An atomic writes its data only if it is asked for the old value.
        let mut asking = [ModifierKind::Glc, ModifierKind::Sc0, ModifierKind::ThAtomic]
            .into_iter()
            .filter_map(modifier);
        if opcode.properties().contains(Properties::ATOMIC) && asking.all(|value| value & 1 == 0) {
            self.uses.reads.remove(DATA);
            self.uses.reads.add(DATA, false);
            self.uses.writes.remove(DATA);
        }
        self.add_status(opcode, modifier);

        let bounds = opcode.image_address_bounds(modifier, target);
        if let (Some([least, most]), Some(written)) = (bounds, self.registers[ADDRESS]) {
            let least = least.max(written.dwords());
            self.registers[ADDRESS] = resized(written, least).or(Some(written));
            if most > least {
                self.uses.widest_address_dwords = most as u8;
                self.uses.uncertainty |= Uncertainty::IMAGE_ADDRESS;
            }
        }
    }

    pub(super) fn add_status(
        &mut self,
        opcode: Opcode,
        modifier: &dyn Fn(ModifierKind) -> Option<i64>,
    ) {
        // A sampler that returns nothing has no data.
        let first = opcode.signature().operands().next();
        let Some(data) = self.registers[DATA]
            .filter(|_| first.is_some_and(|slot| !slot.role().is_vector_address()))
        else {
            return;
        };
        let (uses, is_set) = (&mut self.uses, |kind| modifier(kind) == Some(1));
        let warns = is_set(ModifierKind::Lwe) && opcode.properties().contains(Properties::SAMPLER);
        if !is_set(ModifierKind::Tfe) && !warns {
            return;
        }
        // Assembly counts the status among the data only for `tfe`.
        if !is_set(ModifierKind::Tfe) {
            self.registers[DATA] = resized(data, data.dwords() + 1).or(Some(data));
        }
        if uses.writes.all >> DATA & 1 == 1 {
            uses.writes.add(DATA, true);
            uses.reads.add(DATA, uses.reads.all >> DATA & 1 == 0);
        } else if let Some((stored, status)) = data.split_at(data.dwords() - 1) {
            (self.registers[DATA], self.registers[STATUS]) = (Some(stored), Some(status));
            uses.reads.add(STATUS, true);
            uses.writes.add(STATUS, true);
        }
    }
}
