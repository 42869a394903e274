//! The ways to change one thing in a legal line.

use amdgpu_operands::{
    Immediate, Instruction, InstructionEncoding, InstructionSignature, LiteralWidth, Modifier,
    ModifierKind, Operand, OperandRole, SourceModifiers,
};
use amdgpu_regs::{Bank, Reg, Special, reg};
use fastrand::Rng;

use super::line::{Half, register, usual_modifier};
use crate::random::pick;

const SPECIALS: [Special; 17] = {
    use Special::*;
    [
        Vcc,
        VccLo,
        VccHi,
        Exec,
        ExecLo,
        ExecHi,
        M0,
        Null,
        FlatScratch,
        FlatScratchLo,
        XnackMask,
        Tba,
        SharedBase,
        SrcScc,
        Vccz,
        PopsExitingWaveId,
        LdsDirect,
    ]
};
const INTEGERS: [i64; 12] = [
    0,
    64,
    -16,
    65,
    -17,
    0x3800,
    0xffff,
    0x1_0000,
    -0x8001,
    0x3f80_0000,
    0x9000_0000,
    0x1_2345_6789,
];
const FLOATS: [f64; 4] = [0.5, -4.0, 2.5, 0.3];
const OFFSETS: [i64; 12] = [
    0,
    255,
    256,
    2047,
    2048,
    4095,
    4096,
    65535,
    65536,
    1 << 23,
    -1,
    -4097,
];

/// Makes one random change. The line may stay legal.
pub fn change(half: &mut Half, signature: &InstructionSignature, rng: &mut Rng) {
    let count = half.operands.len();
    match rng.u32(0..100) {
        0..10
            if half
                .operands
                .iter()
                .any(|it| register(*it).is_some_and(Reg::is_16_bit)) =>
        {
            high_halves(half, rng)
        }
        0..52 if count > 0 => {
            let place = rng.usize(..count);
            half.operands[place] = swapped(half.operands[place], signature, rng);
        }
        52..66 if count > 1 => scalar_sources(half, rng),
        66..69 if count > 0 => drop(half.operands.remove(rng.usize(..count))),
        69..71 => half.operands.insert(
            rng.usize(..=count),
            pick(rng, &[reg!(v[9]).into(), 1.into(), Special::Vcc.into()]),
        ),
        71..75 => half.instruction = suffixed(half.instruction, rng),
        75..77 if !half.modifiers.is_empty() => {
            half.modifiers.remove(rng.usize(..half.modifiers.len()));
        }
        77..81 => add_modifier(half, ModifierKind::iter().collect(), rng),
        _ => (0..rng.u32(1..=2))
            .for_each(|_| add_modifier(half, signature.modifiers().collect(), rng)),
    }
    // Without its suffix, the line is legal if any encoding fits.
    if rng.u32(..4) == 0 {
        half.instruction = half.instruction.with_encoding(InstructionEncoding::Sopp);
    }
}

fn suffixed(instruction: Instruction, rng: &mut Rng) -> Instruction {
    use InstructionEncoding::*;
    instruction.with_encoding(pick(rng, &[Vop1, Vop3, Sdwa, Dpp, Vop3Dpp]))
}

fn swapped(old: Operand, signature: &InstructionSignature, rng: &mut Rng) -> Operand {
    let modifiers = [
        SourceModifiers::NEG,
        SourceModifiers::ABS,
        SourceModifiers::SEXT,
    ];
    match rng.u32(0..20) {
        0..7 => other_register(register(old).unwrap_or(reg!(v[8])), rng).map_or(old, Into::into),
        7..12 => pick(rng, &SPECIALS).into(),
        12..15 => pick(rng, &INTEGERS).into(),
        15 => pick(rng, &FLOATS).into(),
        // Elsewhere the assembler reads `off` as a symbol.
        16 if signature.position_of(OperandRole::Vaddr).is_some() => Operand::OFF,
        16 => Immediate::from(1).as_literal(LiteralWidth::Bits32).into(),
        17 if signature.is_vopd() => pick(rng, &FLOATS).into(),
        17 => Operand::from(pick(rng, &FLOATS)).with_modifiers(pick(rng, &modifiers[..2])),
        _ if register(old).is_some() => old.with_modifiers(pick(rng, &modifiers)),
        _ => Operand::from(reg!(s[8])).with_modifiers(pick(rng, &modifiers)),
    }
}

/// Another bank, width, alignment or half.
fn other_register(old: Reg, rng: &mut Rng) -> Option<Reg> {
    let (bank, dwords) = (
        if old.is_vector() {
            old.bank()
        } else {
            Bank::Sgpr
        },
        old.whole().dwords(),
    );
    let index = old.index().unwrap_or(8);
    let new = match rng.u32(0..10) {
        0..4 => Reg::new(
            pick(
                rng,
                &[Bank::Sgpr, Bank::Sgpr, Bank::Ttmp, Bank::Vgpr, Bank::Agpr],
            ),
            8,
            dwords,
        ),
        4..6 => Reg::new(bank, index, pick(rng, &[1, 2, 3, 4, 8])),
        6..8 => Reg::new(
            bank,
            pick(rng, &[index + 1, index + 2, index + 3, 2, 4]),
            dwords,
        ),
        8 => Reg::new(
            bank,
            pick(rng, &[100, 102, 104, 128, 200, 254, 256]),
            dwords,
        ),
        _ => {
            return if old.is_16_bit() {
                pick(rng, &[Some(old.whole()), old.whole().hi16()])
            } else {
                old.lo16().filter(|half| half.bank() == Bank::Vgpr)
            };
        }
    };
    let new = new.ok()?;
    if old.is_16_bit() && new.bank() == Bank::Vgpr && new.dwords() == 1 {
        new.lo16()
    } else {
        Some(new)
    }
}

/// Picks halves by name and by `op_sel`, which may or may not agree.
fn high_halves(half: &mut Half, rng: &mut Rng) {
    for operand in &mut half.operands {
        let high = register(*operand)
            .filter(|reg| reg.is_16_bit() && rng.bool())
            .and_then(|reg| reg.whole().hi16());
        *operand = high.map_or(*operand, Into::into);
    }
    half.modifiers.insert(
        0,
        Modifier::new(
            ModifierKind::OpSel,
            rng.i64(0..1 << half.operands.len().min(4)),
        ),
    );
}

/// Puts scalars in several operands at once, some of them equal.
fn scalar_sources(half: &mut Half, rng: &mut Rng) {
    for operand in &mut half.operands[1..] {
        let dwords = register(*operand).map_or(1, |reg| reg.whole().dwords());
        let special = pick(
            rng,
            if dwords == 1 {
                &[Special::M0, Special::VccLo, Special::Null]
            } else {
                &[Special::Vcc, Special::Exec, Special::Null]
            },
        );
        *operand = match rng.u32(0..8) {
            0..3 => {
                Reg::new(Bank::Sgpr, pick(rng, &[4, 8, 12]), dwords).map_or(*operand, Into::into)
            }
            3..5 => pick(rng, &[0x1234, 0x1234, 0x4321]).into(),
            5 => special.into(),
            _ => *operand,
        };
    }
}

fn add_modifier(half: &mut Half, mut kinds: Vec<ModifierKind>, rng: &mut Rng) {
    use ModifierKind::*;
    // These are spelled in another way, or in another place.
    kinds.retain(|kind| !matches!(kind, Swizzle | Dfmt | Nfmt));
    let Some(kind) = rng.choice(kinds) else {
        return;
    };
    let value = match kind {
        Offset | Offset0 | Offset1 => pick(rng, &OFFSETS),
        ThLoad | ThStore => pick(rng, &[0, 1, 2, 3, 3, 4, 6, 11]),
        ThAtomic => pick(rng, &[0, 1, 2, 3, 4, 6]),
        Scope => pick(rng, &[0, 1, 3, 3]),
        OpSel | OpSelHi | NegLo | NegHi => pick(rng, &[0, 1, 2, 3, 4, 7, 8]),
        Cbsz | Blgp | MatrixAFmt | MatrixBFmt | IndexKey | ByteSel | ScaleSel => rng.i64(0..6),
        Glc | Slc | Sc0 | Nt => pick(rng, &[0, 1, 1]),
        _ => usual_modifier(kind).value(),
    };
    // The modifier mostly takes the place of one of its kind, and sometimes repeats it.
    if rng.u32(..4) != 0 {
        half.modifiers.retain(|old| {
            old.kind() != kind && !(old.kind().is_dpp_control() && kind.is_dpp_control())
        });
    }
    half.modifiers.insert(
        rng.usize(..=half.modifiers.len()),
        Modifier::new(kind, value),
    );
}
