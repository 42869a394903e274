//! The constant bus carries scalar values to the vector ALU: one for each instruction, or two from
//! gfx10. SGPRs, literals and implicit reads of VCC and M0 use it; inline constants and `null` do not.
//! A value that several operands read is carried once.

use amdgpu_regs::{Reg, Special};
use amdgpu_targets::{Features, Generation};

use super::problem::Scalar;
use super::{Findings, Flow, Place, Placed, Problem, Reading};
use crate::table::instruction::{Holds, OperandRole};
use crate::table::opcode::Quirks;
use crate::{Constant, EncodedConstant, Immediate, Operation};

/// The literal that follows the instruction.
#[derive(Clone, Copy)]
struct Literal {
    written: Immediate,
    encoded: EncodedConstant,
    is_wide: bool,
}

/// What the operands so far have read.
pub(super) struct Bus {
    used: [Option<Scalar>; 2],
    literal: Option<Literal>,
    is_read_at_both_widths: bool,
}

impl Bus {
    #[inline]
    pub fn new() -> Self {
        Self {
            used: [None; 2],
            literal: None,
            is_read_at_both_widths: false,
        }
    }

    /// Counts the reads that no operand shows.
    #[inline]
    pub fn start(&mut self, reading: &Reading, findings: &mut Findings) -> Flow {
        let signature = reading.signature;
        let implicit = if signature.reads_vcc() {
            Special::Vcc.reg()
        } else if signature.reads_m0() {
            Special::M0.reg()
        } else {
            return Ok(());
        };
        self.read(
            reading,
            Place::Mnemonic,
            Scalar::Implicit(implicit),
            findings,
        )
    }

    #[inline]
    pub fn read_register(
        &mut self,
        reading: &Reading,
        placed: Placed,
        reg: Reg,
        findings: &mut Findings,
    ) -> Flow {
        let is_source = placed.slot.role.is_source() && placed.slot.holds != Holds::Vcc;
        if !reading.signature.encoding().is_vector_alu()
            || !is_source
            || is_free(reading, placed, reg)
        {
            return Ok(());
        }
        self.read(reading, placed.place(), Scalar::Reg(reg), findings)
    }

    pub fn read_literal(
        &mut self,
        reading: &Reading,
        placed: Placed,
        written: Immediate,
        encoded: EncodedConstant,
        findings: &mut Findings,
    ) -> Flow {
        let is_wide = placed
            .slot
            .operand_type()
            .is_some_and(|ty| ty.constant_bit_width() == 64);
        let new = Literal {
            written,
            encoded,
            is_wide,
        };
        findings.literal_bytes = match encoded.constant() {
            Constant::Literal64(_) => 8,
            _ => 4,
        };
        match self.literal {
            Some(old) if !is_one_literal(old, new) => {
                return findings.add(
                    placed.place(),
                    Problem::SecondLiteral {
                        first: old.written,
                        second: written,
                    },
                );
            }
            // Read at two widths, one literal is two values.
            Some(old) if old.is_wide == is_wide || self.is_read_at_both_widths => return Ok(()),
            Some(_) => self.is_read_at_both_widths = true,
            None => self.literal = Some(new),
        }
        self.read(reading, placed.place(), Scalar::Literal(written), findings)
    }

    fn read(
        &mut self,
        reading: &Reading,
        place: Place,
        extra: Scalar,
        findings: &mut Findings,
    ) -> Flow {
        let is_carried =
            |used: &Scalar| register(*used).is_some() && register(*used) == register(extra);
        if !reading.signature.encoding().is_vector_alu()
            || self.used.iter().flatten().any(is_carried)
        {
            return Ok(());
        }
        match self.used {
            [None, _] => self.used[0] = Some(extra),
            [_, None] if carries_two(reading) => self.used[1] = Some(extra),
            used => return findings.add(place, Problem::ConstantBus { used, extra }),
        }
        Ok(())
    }
}

fn register(scalar: Scalar) -> Option<Reg> {
    match scalar {
        Scalar::Reg(reg) | Scalar::Implicit(reg) => Some(reg),
        Scalar::Literal(_) => None,
    }
}

fn is_one_literal(old: Literal, new: Literal) -> bool {
    let is_64_bits =
        |literal: Literal| matches!(literal.encoded.constant(), Constant::Literal64(_));
    old.encoded.constant() == new.encoded.constant()
        || is_64_bits(old) != is_64_bits(new)
            && old.is_wide
            && new.is_wide
            && old.encoded.value_read() == new.encoded.value_read()
}

/// `null` is not read at all, and the lane that `v_writelane_b32` takes from M0 goes another way.
#[inline]
fn is_free(reading: &Reading, placed: Placed, reg: Reg) -> bool {
    match reg.special() {
        Some(Special::Null | Special::Null64) => true,
        Some(Special::M0) => {
            placed.slot.role == OperandRole::Src1 && reading.is(Operation::WriteLane)
        }
        _ => false,
    }
}

/// The 64-bit shifts keep the old limit; on gfx1250, only the left shift does.
fn carries_two(reading: &Reading) -> bool {
    if reading.opcode.has(Quirks::ONE_SCALAR_BEFORE_GFX1250) {
        return reading.target.has(Features::GFX1250_INSTS);
    }
    reading.target.generation() >= Generation::Gfx10 && !reading.opcode.has(Quirks::ONE_SCALAR)
}
