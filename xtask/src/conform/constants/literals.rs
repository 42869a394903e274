//! The code and the literal of each spelling in each type, against `llvm-mc`.

use std::fmt::Write;

use amdgpu_operands::LiteralWidth::{Bits32, Bits64};
use amdgpu_operands::OperandKind::{InlineOnly, Kimm, RegOrImm, RegOrLiteral};
use amdgpu_operands::ValueType::*;
use amdgpu_operands::{Constant, Immediate, Number, OperandKind, OperandType, Target, ValueType};
use amdgpu_targets::Features;
use anyhow::Result;

use super::exceptions::{self, Encoded};
use super::inline;
use crate::assembler::{self, Assembled};
use crate::conform::Report;

/// An instruction with `@` for the constant, the operand's type, and which source of the last
/// dword it is. A processor that lacks the instruction passes it over.
const TEMPLATES: &[(&str, OperandKind, ValueType, u32)] = &[
    ("v_max_u16 v1, @, v2", RegOrImm, I16, 0),
    ("v_max_u16 v1.l, @, v2.l", RegOrImm, I16, 0),
    ("v_cvt_f32_f16_e32 v1, @", RegOrImm, F16, 0),
    ("v_cvt_f32_bf16_e32 v1, @", RegOrImm, Bf16, 0),
    ("v_dot2_bf16_bf16 v1, v2, v3, @", RegOrImm, Bf16, 2),
    ("v_mov_b32_e32 v1, @", RegOrImm, I32, 0),
    ("v_rcp_f32_e64 v1, @", RegOrImm, F32, 0),
    ("s_ashr_i64 s[0:1], @, s4", RegOrImm, I64, 0),
    ("s_mov_b64 s[0:1], @", RegOrImm, U64, 0),
    ("v_lshlrev_b64_e64 v[0:1], v2, @", RegOrImm, U64, 1),
    ("v_rcp_f64_e32 v[0:1], @", RegOrImm, F64, 0),
    ("v_rcp_f64_e64 v[0:1], @", RegOrImm, F64, 0),
    ("v_pk_max_i16 v1, @, v2", RegOrImm, V2I16, 0),
    ("v_pk_mul_f16 v1, @, v2", RegOrImm, V2F16, 0),
    ("v_pk_mul_bf16 v1, @, v2", RegOrImm, V2Bf16, 0),
    ("v_dot2_f32_bf16 v1, @, v2, v3", RegOrImm, V2Bf16, 0),
    ("v_pk_mov_b32 v[0:1], @, v[2:3]", RegOrImm, V2I32, 0),
    ("v_pk_add_f32 v[0:1], @, v[2:3]", RegOrImm, V2F32, 0),
    ("v_pk_fmac_f16_e32 v1, @, v2", RegOrImm, V2F16Splat, 0),
    ("v_cvt_pk_fp8_f16 v1, @", RegOrLiteral, V2F16, 0),
    ("v_fmaak_f16 v1, v2, v3, @", Kimm, F16, 0),
    ("v_fmaak_f32 v1, v2, v3, @", Kimm, F32, 0),
    ("v_fmaak_f64 v[0:1], v[2:3], v[4:5], @", Kimm, F64, 0),
];

#[rustfmt::skip]
const FLOATS: [f64; 30] = [
    0.0, 0.5, 1.0, 2.0, 4.0, 0.1592, 0.159_154_94, 0.159_155, 0.159_154_943_091_895_32, 0.3, 1.5, 10.0,
    1.000_000_000_1, 1.000_488_281_25, 1.001_464_843_75, 65504.0, 65519.0, 65520.0, 6.1e-5, 6.103_515_6e-5,
    6e-8, 5.960_464_477_539_063e-8, 3.39e38, 3.402_823_5e38, 3.5e38, 1e-38, 1e-45, 1e-300, 1e300, 5e-324,
];

pub fn immediates() -> Vec<Immediate> {
    let mut random = fastrand::Rng::with_seed(2);
    let mut integers = vec![
        0,
        1,
        63,
        64,
        65,
        -1,
        -16,
        -17,
        -1000,
        0xfffd,
        0xffef,
        0x1_0001,
        0xffff_fffd,
    ];
    let limits = [15, 16, 31, 32].map(|bits| 1_i64 << bits);
    integers.extend(
        limits
            .into_iter()
            .flat_map(|limit| [limit - 1, limit, -limit, -limit - 1]),
    );
    integers.extend(inline::edges().into_iter().map(|edge| edge as i64));
    integers.extend([
        0x4010_0000,
        0x4024_0000,
        0x4024 << 48,
        0x3f80_0000_3f80_0000,
    ]);
    integers.extend((0..12).map(|index| random.i64(..) >> (index % 4 * 16)));
    let samples = (0..16).map(|_| random.f64() * 10_f64.powi(random.i32(-6..6)));
    let floats = FLOATS
        .into_iter()
        .chain(samples)
        .flat_map(|float| [float, -float]);

    let mut immediates: Vec<Immediate> = integers.into_iter().map(Immediate::from).collect();
    immediates.extend(floats.map(Immediate::from));
    let forced = [1, -1, -1000, 0x4024_0000, 1 << 32]
        .map(Number::Int)
        .into_iter();
    for number in forced.chain([1.0, 0.3].map(Number::Float)) {
        immediates.extend([Bits32, Bits64].map(|width| Immediate::new(number).as_literal(width)));
    }
    immediates
}

/// Where an instruction keeps its constant.
struct Layout {
    ty: OperandType,
    base_bytes: usize,
    shift: u32,
    mask: u128,
}

impl Layout {
    /// The source code, which a KIMM does not have, and the literal's bytes.
    fn read(&self, assembled: &Assembled) -> Encoded {
        let (base, literal) = assembled.as_ref().ok()?.split_at(self.base_bytes);
        Some((
            (assembler::bits(base) >> self.shift & self.mask) as u16,
            literal.to_vec(),
        ))
    }

    fn write(&self, constant: Constant) -> (u16, Vec<u8>) {
        let literal = match constant {
            Constant::Inline(_) => Vec::new(),
            Constant::Literal32(literal) => literal.to_le_bytes().to_vec(),
            Constant::Literal64(literal) => literal.to_le_bytes().to_vec(),
        };
        (constant.code() & self.mask as u16, literal)
    }
}

fn layouts(target: Target) -> Result<Vec<(&'static str, Layout)>> {
    let zeros: Vec<_> = TEMPLATES
        .iter()
        .map(|(template, ..)| template.replace('@', "0"))
        .collect();
    let templates = TEMPLATES.iter().zip(assembler::assemble(&zeros, target)?);
    let layouts = templates.filter_map(|(&(template, kind, value_type, source), zero)| {
        let base_bytes = match (kind, zero.ok()?.len()) {
            (Kimm, _) => 4,
            (_, len) => len.min(8),
        };
        let has_literal = base_bytes == 4 || target.has(Features::VOP3_LITERAL);
        let ty = OperandType::new(if has_literal { kind } else { InlineOnly }, value_type);
        let mask = match kind {
            Kimm => 0,
            _ if template.starts_with("s_") => 0xff,
            _ => 0x1ff,
        };
        Some((
            template,
            Layout {
                ty,
                base_bytes,
                shift: (base_bytes as u32 - 4) * 8 + 9 * source,
                mask,
            },
        ))
    });
    Ok(layouts.collect())
}

pub fn compare(
    immediates: &[Immediate],
    target: Target,
    report: &mut Report,
    rows: &mut String,
) -> Result<()> {
    let layouts = layouts(target)?;
    let cases = || {
        layouts
            .iter()
            .flat_map(|layout| immediates.iter().map(move |&immediate| (layout, immediate)))
    };
    let lines: Vec<_> = cases()
        .map(|((template, _), immediate)| template.replace('@', &immediate.to_string()))
        .collect();
    let answers = assembler::assemble(&lines, target)?;
    for (((_, layout), immediate), (line, answer)) in cases().zip(lines.iter().zip(&answers)) {
        let room = if layout.base_bytes == 4 {
            Bits64
        } else {
            Bits32
        };
        let ours = immediate.encode(layout.ty, room, target).ok();
        let (ours, llvm) = (
            ours.map(|encoded| layout.write(encoded.constant())),
            layout.read(answer),
        );
        if ours != llvm
            && let Some(name) = exceptions::name(immediate, layout.ty, room, [&ours, &llvm], target)
        {
            report.exception(name);
            continue;
        }
        let answer = match &llvm {
            None => "error".to_owned(),
            Some((code, literal)) => format!("{code} {:x}", assembler::bits(literal)),
        };
        writeln!(
            rows,
            "{target}\t{}\t{}\t{immediate}\t{answer}",
            layout.ty,
            if room == Bits64 { 64 } else { 32 }
        )?;
        report.compare(ours, llvm, || format!("`{line}` on {target}"));
    }
    Ok(())
}
