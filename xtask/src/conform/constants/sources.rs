//! The registers among the 512 source codes, against what `llvm-mc` encodes for every name.

use std::collections::BTreeSet;

use amdgpu_operands::{Reg, Source, Target, ValueType};
use amdgpu_regs::Bank;
use anyhow::Result;

use crate::assembler;
use crate::conform::Report;

const TEMPLATES: [(&str, ValueType); 2] = [
    ("v_mov_b32_e32 v0,", ValueType::I32),
    ("v_rcp_f64_e32 v[0:1],", ValueType::F64),
];

/// Every register of one or two dwords that assembly can name and a source field alone can hold.
fn names() -> &'static [(Reg, String)] {
    static NAMES: std::sync::OnceLock<Vec<(Reg, String)>> = std::sync::OnceLock::new();
    NAMES.get_or_init(|| {
        let fits = |reg: &Reg| {
            !reg.is_16_bit()
                && reg.dwords() <= 2
                && reg.bank() != Bank::Agpr
                && reg.index() < Some(256)
        };
        let named = Reg::all().filter(fits).map(|reg| (reg, reg.to_string()));
        named
            .filter(|(reg, name)| !name.starts_with('$') && name.parse() == Ok(*reg))
            .collect()
    })
}

pub fn compare(target: Target, report: &mut Report) -> Result<()> {
    for (template, ty) in TEMPLATES {
        let names = names()
            .iter()
            .filter(|(reg, _)| reg.index().is_none() || reg.bit_width() == ty.bit_width());
        let lines: Vec<_> = names
            .clone()
            .map(|(_, name)| format!("{template} {name}"))
            .collect();
        let mut reached = BTreeSet::new();
        for ((reg, name), answer) in names.zip(assembler::assemble(&lines, target)?) {
            let code = answer
                .ok()
                .map(|bytes| assembler::bits(&bytes) as u16 & 0x1ff);
            report.compare(Source::Reg(*reg).encode(ty, target).ok(), code, || {
                format!("{name} as {ty} on {target}")
            });
            if let Some(code) = code {
                let decoded = Source::decode(code, ty, target).map(|source| source.to_string());
                report.compare(decoded.as_ref(), Ok(name), || {
                    format!("code {code} as {ty} on {target}")
                });
                reached.insert(code);
            }
        }
        for code in (0..512).filter(|code| !reached.contains(code)) {
            let decoded = Source::decode(code, ty, target).ok();
            let register = decoded
                .filter(|source| matches!(source, Source::Reg(reg) if reg.is_aligned_on(target)));
            report.compare(register, None, || {
                format!("code {code} as {ty} on {target}")
            });
        }
    }
    Ok(())
}
