//! Which patterns are inline, against LLVM's functions.

use std::collections::BTreeSet;
use std::fmt::Write;

use amdgpu_operands::{InlineConstant, Target, ValueType};
use anyhow::Result;

use crate::conform::Report;
use crate::{files, llvm};

/// Every pattern that is inline for some type, as LLVM's documents list them.
pub fn edges() -> Vec<u64> {
    let powers = [0.5_f64, 1.0, 2.0, 4.0, -0.5, -1.0, -2.0, -4.0];
    let singles = powers.map(|power| u64::from((power as f32).to_bits()));
    let halves = [
        0x3800, 0x3c00, 0x4000, 0x4400, 0xb800, 0xbc00, 0xc000, 0xc400, 0x3118, 0x3e22,
    ];
    let narrow = halves.into_iter().chain(singles.map(|single| single >> 16));
    let mut edges: Vec<u64> = narrow.flat_map(|half| [half, half * 0x1_0001]).collect();
    edges.extend(singles.into_iter().chain(powers.map(f64::to_bits)));
    edges.extend([0x3e22_f983, 0x3fc4_5f30_6dc9_c882]);
    edges
}

/// Patterns of more than 16 bits: each inline one, those a bit away, and random ones, in order.
pub fn wide_patterns() -> Vec<u64> {
    let mut random = fastrand::Rng::with_seed(4);
    let integers = (-18..=66_i64).map(|integer| integer as u64);
    let integers = integers.flat_map(|bits| [bits, bits & 0xffff_ffff, (bits & 0xffff) * 0x1_0001]);
    let mut patterns: BTreeSet<u64> = integers.collect();
    for edge in edges().into_iter().chain([0, 64, u64::MAX, 0xffff_ffff]) {
        patterns.extend([
            edge,
            edge << 16,
            edge << 32,
            edge.wrapping_sub(1),
            edge.wrapping_add(1),
        ]);
        patterns.extend((0..64).map(|bit| edge ^ 1 << bit));
    }
    patterns.extend((0..512).map(|exponent| exponent << 23));
    patterns.extend((0..4096).map(|exponent| exponent << 52));
    patterns.extend((0..8192).map(|index| random.u64(..) >> (index % 2 * 32)));
    patterns.into_iter().filter(|&bits| bits > 0xffff).collect()
}

pub fn compare(wide: &[u64], target: Target, report: &mut Report, rows: &mut String) -> Result<()> {
    let input: String = wide.iter().map(|bits| format!("{bits:x}\n")).collect();
    let answers = llvm::ask("constants", &[target.processor().llvm_name()], &input)?;
    for row in files::rows(&answers) {
        let ty: ValueType = row[0].parse()?;
        let width = ty.constant_bit_width();
        let listed = row[1]
            .split_whitespace()
            .map(|hex| u64::from_str_radix(hex, 16));
        let mut listed = listed
            .collect::<Result<Vec<_>, _>>()?
            .into_iter()
            .peekable();
        let wide = wide
            .iter()
            .copied()
            .filter(|bits| width == 64 || bits >> width == 0);
        write!(rows, "{target}\t{ty}\t")?;
        for bits in (0..0x1_0000).chain(wide) {
            let is_inline = listed.next_if_eq(&bits).is_some();
            let read =
                InlineConstant::encode(bits, ty, target).map(|inline| inline.bits(ty, target));
            if is_inline && read.is_none() && is_integer_splat(bits, ty) {
                report.exception("integer-splat");
                continue;
            }
            report.compare(read, is_inline.then_some(bits), || {
                format!("{bits:#x} as {ty} on {target}")
            });
            if is_inline {
                write!(rows, "{bits:x} ")?;
            }
        }
        report.compare(None, listed.next(), || {
            format!("an untried {ty} pattern on {target}")
        });
        rows.truncate(rows.trim_end_matches(' ').len());
        rows.push('\n');
    }
    Ok(())
}

/// LLVM gives both 1 and `0x10001` code 129 in `v_pk_fmac_f16`; they cannot both be read.
pub fn is_integer_splat(bits: u64, ty: ValueType) -> bool {
    ty == ValueType::V2F16Splat
        && bits >> 16 == bits & 0xffff
        && (1..=64).contains(&(bits & 0xffff))
}
