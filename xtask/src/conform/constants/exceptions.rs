//! The constants on which we differ from `llvm-mc` on purpose.

use amdgpu_operands::ValueType::*;
use amdgpu_operands::{Immediate, LiteralWidth, Number, OperandType, Target};
use amdgpu_targets::{Features, Generation};

use super::inline::is_integer_splat;

/// The source code of a 32-bit literal.
const LITERAL: u16 = 255;

/// A source code and the bytes of its literal, or `None` for a refusal.
pub type Encoded = Option<(u16, Vec<u8>)>;

/// The name of the exception that explains two different answers, if one does.
pub fn name(
    immediate: Immediate,
    ty: OperandType,
    room: LiteralWidth,
    [ours, llvm]: [&Encoded; 2],
    target: Target,
) -> Option<&'static str> {
    let [our_literal, llvm_literal] =
        [ours, llvm].map(|answer| answer.as_ref().map(|(_, literal)| &literal[..]));
    let (value_type, forced) = (ty.value_type(), immediate.forced_literal());
    let has_long_literals = target.has(Features::LITERALS_64_BIT);
    let is_long = ty.constant_bit_width() == 64;
    let takes_long_literal = has_long_literals && is_long && room == LiteralWidth::Bits64;
    let is_ours_the_value = immediate.number().bits(value_type).is_ok_and(|bits| {
        // An operand that takes no literal leaves a refusal.
        our_literal.map_or(ty.is_inline_only(), |it| it == &bits.to_le_bytes()[..4])
    });
    let name = match (immediate.number(), our_literal, llvm_literal) {
        (Number::Int(..0), Some([a, b, 0, 0]), Some([c, d, 0xff, 0xff]))
            if ty.constant_bit_width() == 16 && [a, b] == [c, d] =>
        {
            "unread-half-of-literal"
        }
        (Number::Int(0xfff0..=0xffff), Some([]), None | Some([0xf0..=0xff, 0xff, _, _]))
            if value_type == I16 =>
        {
            "unsigned-spelling-of-negative-i16"
        }
        (_, Some(_), Some([]))
            if value_type == F16 && is_ours_the_value && !target.has(Features::INSTS_16_BIT) =>
        {
            "f16-inline-before-gfx8"
        }
        (Number::Int(bits), _, Some([]))
            if is_integer_splat(bits as u64, value_type) && is_ours_the_value =>
        {
            "integer-splat"
        }
        (number, None, Some(_)) if value_type.is_packed() && number.bits(value_type).is_err() => {
            "packed-out-of-range"
        }
        (number @ Number::Float(_), Some(_), None)
            if value_type == Bf16 && number.bits(F16).is_err() =>
        {
            "bf16-range"
        }
        (_, None, Some([]))
            if forced.is_some() && ty.is_inline_only() && matches!(llvm, Some((LITERAL, _))) =>
        {
            "lit-without-room"
        }
        (_, None, Some([_, _, _, _]))
            if forced == Some(LiteralWidth::Bits64) && !takes_long_literal =>
        {
            "lit64-without-room"
        }
        (number, _, Some(long @ [_, _, _, _, _, _, _, _]))
            if has_long_literals && !ty.is_kimm() =>
        {
            let is_explained = match (forced?, our_literal) {
                (LiteralWidth::Bits64, None) => !takes_long_literal,
                (LiteralWidth::Bits32, ours) => is_widened(number, ty, ours, long, target),
                _ => false,
            };
            is_explained.then_some("lit-on-gfx1250")?
        }
        (_, Some(_), None)
            if forced.is_some()
                && value_type == V2F16Splat
                && target.generation() == Generation::Gfx10 =>
        {
            "lit-on-pk-fmac"
        }
        _ => return None,
    };
    Some(name)
}

/// Whether LLVM's `long` literal for `lit(number)` is ours in 64 bits, or a value that 32 cannot hold.
fn is_widened(
    number: Number,
    ty: OperandType,
    ours: Option<&[u8]>,
    long: &[u8],
    target: Target,
) -> bool {
    let is_long = ty.constant_bit_width() == 64;
    match (ours, number) {
        // LLVM cuts a 64-bit pattern of a float to its low dword.
        (Some(short @ [_, _, _, _]), Number::Int(bits))
            if ty.value_type() == F64 && bits >> 32 > 0 =>
        {
            let bytes = bits.to_le_bytes();
            (short, &long[..4]) == (&bytes[4..], &bytes[..4])
        }
        (Some(short), _) => is_long && short == &long[..4],
        (None, _) => {
            is_long
                && Immediate::new(number)
                    .encode(ty, LiteralWidth::Bits32, target)
                    .is_err()
        }
    }
}
