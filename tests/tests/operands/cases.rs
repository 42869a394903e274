//! The model-written cases of `cases.tsv`, whose verdicts and bytes come from LLVM 22 and 23.

use amdgpu_operands::InstructionEncoding::{self, *};
use amdgpu_operands::asm::LineChecker;
use amdgpu_operands::{
    Constant, EncodedOffset, InstructionSignature, LiteralWidth, Number, OffsetKind, OperandValue,
    Statement, Target,
};
use amdgpu_targets::Generation;

struct Case {
    id: &'static str,
    target: Target,
    line: &'static str,
    verdict: &'static str,
    bytes: Option<Vec<u8>>,
}

fn cases() -> impl Iterator<Item = Case> {
    include_str!("cases.tsv").lines().skip(1).map(|row| {
        let [id, processor, wave, line, verdict, hex, _rule] =
            row.split('\t').collect::<Vec<_>>()[..]
        else {
            panic!("malformed row: {row}");
        };
        let target = crate::target(processor, wave);
        let byte = |index: usize| u8::from_str_radix(&hex[2 * index..][..2], 16).unwrap();
        Case {
            id,
            target,
            line,
            verdict,
            bytes: (hex != "-").then(|| (0..hex.len() / 2).map(byte).collect()),
        }
    })
}

#[test]
fn every_case_has_its_verdict() {
    let mut wrong = Vec::new();
    for case in cases() {
        let mut checker = LineChecker::new(case.target);
        let checked = checker.check(case.line).unwrap();
        let findings: Vec<_> = checked
            .findings()
            .map(|finding| finding.to_string())
            .collect();
        if checked.verdict().name() != case.verdict || findings.is_empty() != (case.verdict == "ok")
        {
            wrong.push(format!(
                "{} `{}` is {}: {findings:?}",
                case.id, case.line, case.verdict
            ));
        }
    }
    assert_eq!((cases().count(), wrong), (118, Vec::new()));
}

/// The first bit and the width of an operand's field, where the cases have such an operand.
fn field(encoding: InstructionEncoding, name: &str, component: usize) -> Option<(usize, u32)> {
    let source = ["src0", "src1", "src2"]
        .iter()
        .position(|&source| source == name);
    match (encoding, source) {
        (Sop1 | Sop2, Some(source)) => Some((8 * source, 8)),
        (Sop1 | Sop2, None) => Some((16, 7)),
        (Vop1 | Vop2 | Vopc | Vopd | Vopd3, Some(0)) => Some((32 * component, 9)),
        (Vop3 | Vop3p, Some(source)) => Some((32 + 9 * source, 9)),
        _ => None,
    }
}

/// An instruction's bytes, and how many operands have been found in them.
struct Encoded<'a> {
    case: &'a Case,
    bytes: &'a [u8],
    found: &'a mut usize,
}

impl Encoded<'_> {
    fn has(&mut self, (first, width): (usize, u32), value: u32) {
        let bits = self
            .bytes
            .iter()
            .rev()
            .fold(0, |bits, &byte| bits << 8 | u128::from(byte));
        assert_eq!(
            (bits >> first) as u32 & ((1 << width) - 1),
            value,
            "{}, from bit {first}",
            self.case.id
        );
        *self.found += 1;
    }

    fn ends_with(&self, literal: &[u8]) {
        assert!(
            self.bytes.ends_with(literal),
            "{} lacks the literal {literal:x?}",
            self.case.id
        );
    }

    fn has_operands(
        &mut self,
        statement: Statement<'_>,
        signature: &InstructionSignature,
        component: usize,
    ) {
        let (encoding, target) = (signature.encoding(), self.case.target);
        let is_short = matches!(encoding, Sop1 | Sop2 | Vop1 | Vop2 | Vopc);
        for (slot, operand) in signature.operands().zip(statement.operands()) {
            let Some(field) = field(encoding, slot.name(), component) else {
                continue;
            };
            let code = match operand.value() {
                OperandValue::Reg(reg) => {
                    reg.encoding(target).unwrap().source_code()
                        | u16::from(is_short && reg.is_hi16()) << 7
                }
                OperandValue::Imm(immediate) => {
                    let room = if is_short {
                        LiteralWidth::Bits64
                    } else {
                        LiteralWidth::Bits32
                    };
                    let constant = immediate
                        .encode(slot.operand_type().unwrap(), room, target)
                        .unwrap()
                        .constant();
                    match constant {
                        Constant::Inline(_) => {}
                        Constant::Literal32(literal) => self.ends_with(&literal.to_le_bytes()),
                        Constant::Literal64(literal) => self.ends_with(&literal.to_le_bytes()),
                    }
                    constant.code()
                }
                other => panic!("{other} is no source"),
            };
            self.has(field, code.into());
        }
    }

    fn has_offset(&mut self, statement: Statement<'_>, encoding: InstructionEncoding) {
        let (target, last) = (
            self.case.target,
            statement.operands().last().unwrap().value(),
        );
        let (kind, offset, first) = match (encoding, last, statement.modifiers()) {
            (Smem, OperandValue::Imm(offset), _) => (OffsetKind::Smem, offset.number(), 32),
            (Buffer, _, [offset]) => {
                let first = if target.generation() < Generation::Gfx12 {
                    0
                } else {
                    72
                };
                (OffsetKind::Buffer, offset.value().into(), first)
            }
            _ => return,
        };
        let Number::Int(offset) = offset else {
            panic!("{offset} is no offset")
        };
        match kind.encode(offset, target).unwrap() {
            EncodedOffset::Field(value) => {
                self.has((first, kind.bit_width(target).unwrap()), value)
            }
            EncodedOffset::Literal(literal) => self.ends_with(&literal.to_le_bytes()),
        }
    }
}

#[test]
fn our_source_codes_literals_and_offsets_are_in_the_bytes() {
    let mut found = 0;
    for case in cases() {
        let Some(bytes) = &case.bytes else { continue };
        let mut checker = LineChecker::new(case.target);
        let checked = checker.check(case.line).unwrap();
        let signatures = [
            checked.report().unwrap().signature(),
            checked.report().unwrap().dual_signature(),
        ];
        let mut encoded = Encoded {
            case: &case,
            bytes,
            found: &mut found,
        };
        for (component, statement) in checked.statements().enumerate() {
            let signature = signatures[component].unwrap();
            encoded.has_operands(statement, signature, component);
            encoded.has_offset(statement, signature.encoding());
        }
    }
    assert!(found > 120, "only {found} operands were compared");
}
