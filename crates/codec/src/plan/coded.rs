//! Which source codes an operand takes, found by asking the whole rule about one code of each group.

use amdgpu_operands::layout::{Bytes, Flag, OperandField};
use amdgpu_operands::{
    Effects, Holds, InstructionEncoding, LiteralWidth, OperandSlot, OperandType, Reg,
};
use amdgpu_regs::Bank;
use amdgpu_targets::Target;

use super::codes::{HIGHEST, IMPLIED, Table, UPPER, Width};
use super::footprint;
use super::pool::Pool;
use super::runs::Run;
use super::shape::Operand;
use crate::fields::{Fields, Value};

/// In VOPD, the lowest bit of the first half's result.
const FIRST_RESULT_BIT: u32 = 56;

/// A library's hundreds of opcodes have a few dozen kinds of operand. Once this is full, each is asked about.
static ANSWERS: Pool<(Kind, Answer), 4096> = Pool::new();

/// All that the whole rule goes by in an operand of a class.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Kind {
    holds: Holds,
    constants: Option<OperandType>,
    is_output: bool,
    result_may_be_odd: bool,
    literal_room: Option<LiteralWidth>,
    flags: [bool; 2],
    question: Question,
    target: Target,
}

/// How a code is put to the whole rule, and what it should give.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Question {
    /// The bits of a code that have a place, and those that are the opposite there.
    mask: u32,
    flipped: u32,
    lacks_low_bit: bool,
    table: Table,
}

#[derive(Clone, Copy)]
struct Answer {
    watched: u32,
    sample: Option<Reg>,
}

/// An operand whose field holds a source code, and one of the registers that it takes.
pub fn operand(
    fields: &Fields,
    slot: &OperandSlot,
    field: &OperandField,
    table: Table,
    width: Width,
) -> Option<(Operand, Option<Reg>)> {
    let (opcode, target) = (fields.opcode, fields.target);
    let upper = match width {
        Width::Dwords(_) => Some(Flag::Agpr),
        Width::Half => Some(Flag::High),
        Width::HalfInNumber => None,
    };
    let upper = upper.filter(|&flag| field.has(flag));
    let class = slot.class(target.wave_size());
    let is_agpr = class.is_some_and(|it| it.has_bank(Bank::Agpr) && !it.has_bank(Bank::Vgpr));
    let lacks_low_bit = opcode.encoding() == InstructionEncoding::Vopd
        && opcode.signature().is_vopd_y()
        && slot.is_output();

    let position = |flag| footprint(|bytes| field.put(flag, true, bytes)).trailing_zeros();
    let mut runs = field
        .runs()
        .chain(upper.map(|flag| (position(flag), UPPER)))
        .chain(lacks_low_bit.then_some((FIRST_RESULT_BIT, 1)))
        .map(|(position, mask)| Run::new(position, mask));
    let (first, second, None) = (runs.next()?, runs.next(), runs.next()) else {
        return None;
    };
    let question = Question {
        mask: field.mask() | u32::from(lacks_low_bit),
        flipped: field.read(&Bytes::default())
            | u32::from(lacks_low_bit)
            | if is_agpr && upper.is_none() { UPPER } else { 0 },
        lacks_low_bit,
        table,
    };
    let kind = Kind {
        holds: slot.holds(),
        constants: slot.operand_type(),
        is_output: slot.is_output(),
        result_may_be_odd: opcode.result_may_be_odd(),
        literal_room: opcode.literal_room(target),
        flags: [Flag::Agpr, Flag::High].map(|flag| field.has(flag)),
        question,
        target,
    };
    let ask = || question.ask(fields, slot, field, upper);
    let known = matches!(kind.holds, Holds::Class(_) | Holds::LaneMask).then(|| {
        ANSWERS.share(
            (question, class, target),
            |it| it.0 == kind,
            |_| (kind, ask()),
        )
    });
    let Answer { watched, sample } = known.flatten().map_or_else(ask, |it| it.1);
    let operand = Operand {
        runs: [first, second.unwrap_or_default()],
        flipped: question.flipped as u16,
        watched,
        table,
        number: None,
    };
    Some((operand, sample))
}

impl Question {
    /// `upper` is the flag that leads to the upper half of the table.
    fn ask(
        self,
        fields: &Fields,
        slot: &OperandSlot,
        field: &OperandField,
        upper: Option<Flag>,
    ) -> Answer {
        let (mut watched, mut sample) = (u32::MAX, None);
        for (group, code) in HIGHEST.into_iter().map(u32::from).enumerate().rev() {
            if watched >> group & 1 == 0 || (code ^ self.flipped) & !(self.mask | UPPER) != 0 {
                continue;
            }
            let mut agrees = |is_upper: bool| {
                let (mut bytes, low_bit) = (*fields.bytes, code & u32::from(self.lacks_low_bit));
                field.write(&mut bytes, code);
                upper.inspect(|&flag| field.put(flag, is_upper, &mut bytes));
                let fields = Fields {
                    bytes: &bytes,
                    low_bit,
                    ..*fields
                };
                if fields.code(slot, field) != code {
                    return false;
                }
                let listed = || {
                    self.table
                        .register(code | self.flipped & UPPER | (UPPER * u32::from(is_upper)))
                };
                match fields.value(slot, field) {
                    Some(Value::Reg(reg))
                        if listed() == Some(reg) && fields.is_aligned(slot, reg) =>
                    {
                        sample = Effects::register_behind(reg, fields.target).or(sample);
                        true
                    }
                    Some(Value::Inline(_) | Value::Literal(LiteralWidth::Bits32)) => true,
                    _ => false,
                }
            };
            if agrees(false) && (upper.is_none() || agrees(true)) {
                watched &= !IMPLIED[group];
            }
        }
        Answer { watched, sample }
    }
}
