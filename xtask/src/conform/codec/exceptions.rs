//! Where the codec differs from LLVM on purpose. `docs/llvm-differences.md` explains each name.

use std::ops::Range;

use amdgpu_codec::{DecodeError, Inst, ModifierKind, Operand, OperandValue, Operation};
use amdgpu_operands::{InstructionEncoding, OperandRole, OperandSlot, SourceModifiers, ValueType};
use amdgpu_regs::{Bank, Reg, Special};
use amdgpu_targets::{Features, Generation, Target};
use xtask_tables::opcodes::reference::{Answer, Sample};

use super::refusals::{Refusal, operand_spans};

pub fn has_decoder(target: Target) -> bool {
    target.generation() >= Generation::Gfx8
}

/// LLVM 22 gives gfx125x two opcodes that it lacks.
pub fn absent(text: &str, target: Target) -> Option<&'static str> {
    let is_absent = text.contains("v_dual_dot2acc") && target.has(Features::GFX1250_INSTS);
    is_absent.then_some("gfx1250-dual-dot2acc")
}

pub fn uncovered(sample: &Sample, target: Target) -> Option<&'static str> {
    absent(&sample.text, target).or((!sample.assembles).then_some("decodes-absent-opcode"))
}

/// LLVM has a remark for each field of `s_delay_alu` whose value has no name, and for no other.
pub fn printed(inst: &Inst, text: &str) -> Option<&'static str> {
    let is_delay = inst.opcode().operation() == Some(Operation::DelayAlu);
    let bits = inst.operands().next().filter(|_| is_delay)?.integer()?;
    let unnamed = [
        ("instid0", bits & 15 > 11),
        ("instskip", bits >> 4 & 7 > 5),
        ("instid1", bits >> 7 & 15 > 11),
    ];
    let is_remarked = |field| text.contains(&format!("{field}(/* invalid"));
    let is_exact = unnamed
        .iter()
        .all(|&(field, lacks_name)| is_remarked(field) == lacks_name);
    (is_exact && text.contains("/*")).then_some("delay-without-name")
}

/// Whether a narrow matrix would pass the last register if it had the widest format.
fn is_near_the_top(inst: &Inst) -> bool {
    let widest = if inst.target().has(Features::GFX1250_INSTS) {
        16
    } else {
        8
    };
    let matrices =
        [OperandRole::Src0, OperandRole::Src1].map(|role| inst.operand_for(role)?.reg()?.index());
    inst.opcode().operation() == Some(Operation::MixedFormatProduct)
        && matrices
            .into_iter()
            .flatten()
            .any(|first| first + widest > 256)
}

/// Whether LLVM prints what we do, but for a wider tuple with a remark in place of the triple.
fn widens_ttmp_triple(inst: &Inst, text: &str) -> bool {
    let ours = inst.to_string();
    let (our_spans, their_spans) = (operand_spans(&ours), operand_spans(text));
    let is_alike = |((operand, one), other): ((Operand, &Range<usize>), &Range<usize>)| {
        operand.reg().is_some_and(is_ttmp_triple) || ours[one.clone()] == text[other.clone()]
    };
    has_ttmp_triple(inst)
        && our_spans.len() == their_spans.len()
        && inst
            .operands()
            .zip(&our_spans)
            .zip(&their_spans)
            .all(is_alike)
}

fn is_ttmp_triple(reg: Reg) -> bool {
    reg.bank() == Bank::Ttmp && reg.dwords() == 3
}

fn has_type(inst: &Inst, ty: ValueType) -> bool {
    let mut types = inst
        .opcode()
        .signature()
        .operands()
        .filter_map(OperandSlot::operand_type);
    types.any(|it| it.value_type() == ty)
}

fn has_ttmp_triple(inst: &Inst) -> bool {
    inst.operands().filter_map(Operand::reg).any(is_ttmp_triple)
}

fn is_extended_constant(operand: Operand) -> bool {
    operand.reg().is_none() && operand.modifiers().contains(SourceModifiers::SEXT)
}

fn is_negated_constant(operand: Operand) -> bool {
    operand.reg().is_none() && operand.modifiers().contains(SourceModifiers::NEG)
}

/// Whether the halves of a gfx120x pair have one VGPR as the same source.
fn shares_a_vgpr(inst: &Inst) -> bool {
    let (first_half, target) = (inst.opcode().signature().operands().len(), inst.target());
    let vgprs = |range: Range<usize>| {
        let named = inst
            .operands()
            .enumerate()
            .filter(move |(index, _)| range.contains(index));
        named.filter_map(|(index, it)| {
            Some((
                inst.slot(index)?.role(),
                it.reg().filter(|it| it.is_vector())?,
            ))
        })
    };
    target.generation() == Generation::Gfx12
        && !target.has(Features::GFX1250_INSTS)
        && vgprs(0..first_half).any(|x| vgprs(first_half..usize::MAX).any(|y| x == y))
}

pub fn assembled(inst: &Inst, answer: &Result<Answer, String>) -> Option<&'static str> {
    let exponent = inst
        .operands()
        .nth(2)
        .filter(|_| inst.opcode().mnemonic() == "v_ldexp_f16");
    match answer {
        Ok(_)
            if !has_decoder(inst.target())
                && inst.literal_offset_bytes().is_some()
                && has_type(inst, ValueType::F16) =>
        {
            Some("f16-inline-before-gfx8")
        }
        Err(_) if has_ttmp_triple(inst) => Some("ttmp-triple"),
        Err(_) if exponent.is_some_and(is_extended_constant) => Some("extended-constant-unparsed"),
        Err(_) if exponent.is_some_and(|it| it.reg().is_none() && it.integer().is_none()) => {
            Some("f16-source-parsed-as-integer")
        }
        Err(message) if message.contains("VGPR banks") && shares_a_vgpr(inst) => {
            Some("gfx12-vopd-same-vgpr")
        }
        Err(message)
            if message.contains("must be even")
                && inst.opcode().encoding() == InstructionEncoding::Vopd3
                && inst.operands().any(is_negated_constant) =>
        {
            Some("dual-negated-constant")
        }
        _ => None,
    }
}

/// In how many bits an answer differs from `bytes`; in all, if there is none of their length.
fn distance(answer: &Result<Answer, String>, bytes: &[u8]) -> u32 {
    let alike = answer
        .as_ref()
        .ok()
        .filter(|it| it.bytes.len() == bytes.len());
    alike.map_or(u32::MAX, |it| {
        it.bytes
            .iter()
            .zip(bytes)
            .map(|(a, b)| (a ^ b).count_ones())
            .sum()
    })
}

/// The evidence is what LLVM's own assembler makes of our text, and of its disassembler's.
pub fn decoded(
    ours: &Result<Inst, DecodeError>,
    theirs: Option<&Answer>,
    reassembled: [Result<Answer, String>; 2],
    target: Target,
) -> Option<&'static str> {
    let Some(answer) = theirs else {
        let inst = ours.as_ref().ok()?;
        let has_value = inst
            .operands()
            .filter_map(Operand::reg)
            .any(Reg::is_inline_value);
        // The high half of the scratch base is shown not to decode, for when another rule is broken too.
        let is_assembled = distance(&reassembled[0], inst.bytes()) != u32::MAX
            || has_type(inst, ValueType::F64)
                && inst
                    .operands()
                    .any(|it| it.reg() == Some(Special::FlatScratchBaseHi.reg()));
        return has_ttmp_triple(inst)
            .then_some("ttmp-triple")
            .or(is_near_the_top(inst).then_some("f8f6f4-near-the-top"))
            .or((has_value && is_assembled).then_some("wide-value-not-decoded"));
    };
    if let (Err(_), Some(name)) = (ours, absent(&answer.text, target)) {
        return Some(name);
    }
    let [from_ours, from_theirs] = reassembled.each_ref().map(|it| distance(it, &answer.bytes));
    let has_unknown_format = ["cbsz", "blgp", "_fmt"]
        .iter()
        .any(|name| (5..8).any(|format| answer.text.contains(&format!("{name}:{format}"))));
    match ours {
        _ if answer.text.contains("f8f6f4") && has_unknown_format => Some("f8f6f4-unknown-format"),
        Ok(inst) if answer.text.contains("/* invalid inst") => printed(inst, &answer.text),
        Ok(inst) if inst.size_bytes() == 16 && answer.text.contains("_ld_scale") => {
            is_near_the_top(inst).then_some("f8f6f4-near-the-top")
        }
        Ok(inst) if widens_ttmp_triple(inst, &answer.text) => Some("ttmp-triple"),
        Ok(inst)
            if inst.modifier(ModifierKind::Dpp8) == Some(255)
                && answer.bytes.len() == inst.size_bytes() + 4 =>
        {
            Some("misprinted")
        }
        Ok(inst)
            if inst
                .to_string()
                .replace("neg(lit(", "-lit(")
                .replace("))", ")")
                == answer.text
                && inst.bytes() == answer.bytes =>
        {
            Some("misprinted")
        }
        Ok(inst) => (from_ours < from_theirs
            || from_ours == u32::MAX && is_misprinted(inst)
            || answer.text.replace("  ", " ") == inst.to_string() && inst.operands().count() == 0)
            .then_some("misprinted"),
        Err(error) => Refusal {
            target,
            printed: answer,
            reassembled: &reassembled[1],
        }
        .exception(error),
    }
}

/// The forms that LLVM is shown to misprint, for when an instruction breaks some rule besides and
/// so its assembler cannot judge.
fn is_misprinted(inst: &Inst) -> bool {
    use InstructionEncoding::{Dpp, Dpp8, Sdwa, Vop3Dpp, Vop3Dpp8};

    let (opcode, encoding) = (inst.opcode(), inst.opcode().encoding());
    let is_float_on_i16 = |(index, operand): (usize, Operand)| {
        let is_i16 = inst
            .slot(index)
            .and_then(OperandSlot::operand_type)
            .is_some_and(|ty| ty.value_type() == ValueType::I16);
        is_i16 && matches!(operand.value(), OperandValue::Imm(_)) && operand.integer().is_none()
    };
    let looks_inline = |(index, operand): (usize, Operand)| {
        let is_kimm = inst
            .slot(index)
            .and_then(OperandSlot::operand_type)
            .is_some_and(|ty| ty.is_kimm());
        is_kimm && matches!(operand.integer(), Some(128..=208 | 240..=248))
    };
    inst.operands()
        .enumerate()
        .any(|it| is_float_on_i16(it) || looks_inline(it))
        || has_type(inst, ValueType::F64) && inst.to_string().contains("lit(")
        || opcode.mnemonic() == "v_pk_fmac_f16" && encoding == Sdwa
        || matches!(opcode.mnemonic(), "v_fmac_f16" | "v_fmac_f32")
            && matches!(encoding, Dpp | Dpp8 | Vop3Dpp | Vop3Dpp8)
}
