//! Random IR constants whose bits are known, so that it shows which piece of a value is where.

use amdgpu_abi::{Extension, Part, Type, TypeKind};
use fastrand::Rng;

use crate::conform::ir::bit_width;

pub struct Constant {
    pub ty: Type,
    /// Its spelling, without its type.
    pub text: String,
    /// The value as it lies in memory.
    bits: Vec<bool>,
    /// The offset of each `half` in `bits`.
    halves: Vec<u32>,
}

impl Constant {
    pub fn random(ty: &Type, rng: &mut Rng) -> Self {
        let bits = (0..ty.size_bytes() * 8).map(|_| rng.bool()).collect();
        let mut constant = Self {
            ty: ty.clone(),
            text: String::new(),
            bits,
            halves: Vec::new(),
        };
        constant.text = constant.spell(ty, 0);
        constant
    }

    /// What we say that `part` holds, and the bits of its register that this covers.
    pub fn expected_in(&self, part: Part) -> (u32, u32) {
        let piece = self.field(part.offset_bits(), part.bit_width());
        match part.is_widened_float() {
            false => {
                let (spare, mask) = (
                    32 - part.bit_width(),
                    u32::MAX >> (32 - part.extended_bit_width()),
                );
                match part.extension() {
                    Some(Extension::Sign) => {
                        (((piece << spare) as i32 >> spare) as u32 & mask, mask)
                    }
                    _ => (piece, mask),
                }
            }
            true if self.halves.contains(&part.offset_bits()) => (widen_half(piece), u32::MAX),
            true => (piece << 16, u32::MAX),
        }
    }

    fn field(&self, offset: u32, width: u32) -> u32 {
        self.bits[offset as usize..][..width as usize]
            .iter()
            .rfold(0, |high, &bit| high << 1 | u32::from(bit))
    }

    fn spell(&mut self, ty: &Type, offset: u32) -> String {
        match ty.kind() {
            TypeKind::Vector(len, element) => format!(
                "<{}>",
                self.repeat(*len, element, offset, bit_width(element))
            ),
            TypeKind::Array(len, element) => format!(
                "[{}]",
                self.repeat(*len, element, offset, element.size_bytes() * 8)
            ),
            TypeKind::Struct(fields) => format!("{{{}}}", self.fields(fields, offset, false)),
            TypeKind::PackedStruct(fields) => {
                format!("<{{{}}}>", self.fields(fields, offset, true))
            }
            TypeKind::Int(bits) => self.integer(offset, *bits),
            TypeKind::Pointer(_) => self.cast("inttoptr", ty, offset),
            float => {
                // A normal number, since converting a NaN or a denormal may change it.
                let exponent_top = (offset + bit_width(ty) - 2) as usize;
                self.bits[exponent_top] = !self.bits[exponent_top - 1];
                self.halves
                    .extend((*float == TypeKind::Half).then_some(offset));
                self.cast("bitcast", ty, offset)
            }
        }
    }

    fn repeat(&mut self, len: u32, element: &Type, offset: u32, stride: u32) -> String {
        let spelled = (0..len)
            .map(|index| format!("{element} {}", self.spell(element, offset + index * stride)));
        spelled.collect::<Vec<_>>().join(", ")
    }

    fn fields(&mut self, fields: &[Type], offset: u32, is_packed: bool) -> String {
        let mut end = 0u32;
        let spelled = fields.iter().map(|field| {
            let start = if is_packed {
                end
            } else {
                end.next_multiple_of(field.align_bytes())
            };
            end = start + field.size_bytes();
            format!("{field} {}", self.spell(field, offset + start * 8))
        });
        spelled.collect::<Vec<_>>().join(", ")
    }

    fn cast(&self, operation: &str, ty: &Type, offset: u32) -> String {
        let bits = bit_width(ty);
        format!(
            "{operation} (i{bits} {} to {ty})",
            self.integer(offset, bits)
        )
    }

    fn integer(&self, offset: u32, bits: u32) -> String {
        let digits = (0..bits)
            .step_by(4)
            .rev()
            .map(|low| self.field(offset + low, (bits - low).min(4)));
        digits.fold("u0x".to_owned(), |text, digit| format!("{text}{digit:X}"))
    }
}

/// A normal `half` as a `float`.
fn widen_half(half: u32) -> u32 {
    (half >> 15) << 31 | ((half & 0x7fff) + ((127 - 15) << 10)) << 13
}
