//! Where the assembler is wrong. `docs/llvm-differences.md` gives the evidence for each.

use amdgpu_operands::InstructionEncoding::*;
use amdgpu_operands::{
    Holds, Immediate, InstructionSignature, Modifier, ModifierKind, Number, Operand, OperandRole,
    OperandSlot, OperandValue, Place, Report, Rule, SourceModifiers, Special, ValueType, Verdict,
    Violation, VopdFamily,
};
use amdgpu_regs::{Bank, Reg};
use amdgpu_targets::{Features, Generation, Target};
use anyhow::Result;

use super::line::{Half, Line, register};

/// A line on which the verdicts differ.
pub struct Disagreement<'a> {
    pub line: &'a Line,
    pub ours: &'a Report<'a>,
    pub target: Target,
}

fn immediate(operand: Operand) -> Option<Immediate> {
    match operand.value() {
        OperandValue::Imm(immediate) => Some(immediate),
        _ => None,
    }
}

fn integer(operand: Operand) -> Option<i64> {
    match immediate(operand)?.number() {
        Number::Int(value) => Some(value),
        _ => None,
    }
}

fn is_forced_literal(operand: Operand) -> bool {
    immediate(operand).is_some_and(|it| it.forced_literal().is_some())
}

fn has_type(slot: &OperandSlot, ty: ValueType) -> bool {
    slot.operand_type().is_some_and(|it| it.value_type() == ty)
}

/// Whether `operand` is a float, or an integer with bits outside the slot's field.
fn overflows_field(slot: &OperandSlot, operand: Operand) -> bool {
    let bits = match slot.holds() {
        Holds::Field { bits, .. } => bits,
        Holds::Branch => 16,
        _ => return false,
    };
    immediate(operand).is_some() && integer(operand).is_none_or(|value| value >> bits != 0)
}

/// In how many operands an image is given its address.
fn addresses(signature: &InstructionSignature) -> usize {
    let slots = signature.operands();
    slots.filter(|slot| slot.role().is_vector_address()).count()
}

fn first_that_holds<const N: usize>(names: [(&'static str, bool); N]) -> Option<&'static str> {
    names
        .into_iter()
        .find(|(_, holds)| *holds)
        .map(|(name, _)| name)
}

impl Disagreement<'_> {
    /// The exception under which the assembler refuses, with this message, what we take.
    pub fn wrongly_refused(&self, message: &str) -> Option<&'static str> {
        let (half, signature) = (&self.line.0[0], self.ours.signature()?);
        let has = |test: &dyn Fn(&OperandSlot, Operand) -> bool| {
            signature
                .operands()
                .zip(&half.operands)
                .any(|(slot, &it)| test(slot, it))
        };
        let is_mismatch = message == "invalid operand for instruction";
        let is_syntax =
            is_mismatch || matches!(message, "failed parsing operand." | "not a valid operand.");
        let is_taken_for_literal =
            is_mismatch || message.contains("literal") || message.contains("constant bus");
        let is_bank_conflict = message.contains("different VGPR banks");
        let is_ttmp_triple = |reg: Reg| reg.bank() == Bank::Ttmp && reg.dwords() == 3;
        first_that_holds([
            (
                "unsigned-spelling-of-negative-i16",
                is_taken_for_literal
                    && has(&|slot, it| {
                        has_type(slot, ValueType::I16)
                            && matches!(integer(it), Some(0xfff0..=0xffff))
                    }),
            ),
            (
                "f16-source-parsed-as-integer",
                is_taken_for_literal && has(&|slot, it| is_f16_parsed_as_integer(half, slot, it)),
            ),
            (
                "pk-fmac-sdwa-unreached",
                message.contains("literal")
                    && signature.encoding() == Sdwa
                    && half.instruction.to_string() == "v_pk_fmac_f16",
            ),
            (
                "ttmp-triple",
                message.contains("register size")
                    && has(&|_, it| register(it).is_some_and(is_ttmp_triple)),
            ),
            (
                "gfx12-vopd-same-vgpr",
                is_bank_conflict && self.shares_a_vgpr_on_gfx12(),
            ),
            (
                "parsed-for-another-form",
                is_syntax && is_parsed_for_another_form(half),
            ),
        ])
    }

    /// The exception under which the assembler takes what we refuse. Every error must be explained.
    /// `listing` asks how the assembler prints the line, which is slow.
    pub fn wrongly_taken(
        &self,
        listing: impl FnOnce() -> Result<String>,
    ) -> Result<Option<&'static str>> {
        let errors = || {
            self.ours
                .violations()
                .filter(|it| it.verdict() == Verdict::Error)
        };
        let names: Vec<_> = errors().map(|error| self.overlooked(error)).collect();
        if names.iter().all(Option::is_some) {
            return Ok(names.first().copied().flatten());
        }
        let is_misfit = |(error, name): (Violation, &Option<_>)| {
            name.is_some()
                || matches!(
                    error.rule(),
                    Rule::OperandClass | Rule::OperandWidth | Rule::Alignment
                )
        };
        let is_admitted = errors().zip(&names).all(is_misfit) && listing()?.contains("/*Invalid ");
        Ok(is_admitted.then_some("invalid-operand-encoded"))
    }

    fn overlooked(&self, error: Violation) -> Option<&'static str> {
        let half = &self.line.0[error.component()];
        let signature = [self.ours.signature(), self.ours.dual_signature()][error.component()]?;
        match (error.rule(), error.place()) {
            (Rule::Modifier | Rule::OperandWidth, _) if addresses(signature) == 12 => {
                Some("late-modifier-dropped")
            }
            (Rule::OneLiteral | Rule::ConstantBus, _)
                if self.line.operands().any(is_forced_literal) =>
            {
                Some("lit-not-counted")
            }
            (rule, Place::Operand(index)) => {
                let slot = signature.operands().nth(index)?;
                self.overlooked_operand(rule, half, signature, slot, half.operands[index])
            }
            (rule, Place::Modifier(index)) => {
                self.overlooked_modifier(rule, half, signature, half.modifiers[index])
            }
            (_, Place::Mnemonic) => None,
        }
    }

    fn overlooked_operand(
        &self,
        rule: Rule,
        half: &Half,
        signature: &InstructionSignature,
        slot: &OperandSlot,
        operand: Operand,
    ) -> Option<&'static str> {
        let (mnemonic, encoding) = (half.instruction.mnemonic(), signature.encoding());
        let reg = register(operand);
        let is_inline_value = reg.is_some_and(Reg::is_inline_value);
        let is_barrier_id = mnemonic.contains("barrier") && slot.role() == OperandRole::Src0;
        let is_barrier_state = mnemonic == "s_get_barrier_state" && slot.is_output();
        let is_lax_in_dpp = ["v_dot2", "v_fma_mix", "v_cndmask_b16"]
            .iter()
            .any(|stem| mnemonic.starts_with(stem));
        let is_scale = matches!(slot.role(), OperandRole::ScaleSrc0 | OperandRole::ScaleSrc1);
        Some(match rule {
            Rule::Constant if mnemonic.starts_with("s_") && overflows_field(slot, operand) => {
                "field-truncated"
            }
            Rule::Constant if is_f16_parsed_as_integer(half, slot, operand) => {
                "f16-source-parsed-as-integer"
            }
            Rule::LiteralPlacement if is_forced_literal(operand) => "lit-without-room",
            Rule::LiteralPlacement if is_lax_in_dpp && matches!(encoding, Vop3Dpp | Vop3Dpp8) => {
                "literal-with-dpp"
            }
            Rule::OperandClass
                if is_barrier_id && is_inline_value || is_barrier_state && reg.is_none() =>
            {
                "barrier-operand-garbled"
            }
            Rule::OperandClass
                if is_inline_value
                    && slot.operand_type().is_none()
                    && reg != Some(Special::Null.reg()) =>
            {
                "read-only-value-as-register"
            }
            Rule::Register
                if reg == Some(Special::LdsDirect.reg()) && (signature.is_vopd() || is_scale) =>
            {
                "lds-direct-unseen"
            }
            Rule::ConstantBus if encoding == Sdwa && self.starts_with_vcc_source(signature) => {
                "sdwa-vcc-source"
            }
            Rule::SourceModifier
                if (mnemonic.starts_with("v_div_scale") || encoding == Interpolation)
                    && operand.modifiers().contains(SourceModifiers::ABS) =>
            {
                "abs-dropped"
            }
            Rule::OperandClass
                if encoding == Export
                    && reg.is_some_and(Reg::is_vector)
                    && half
                        .modifiers
                        .contains(&Modifier::flag(ModifierKind::Compr)) =>
            {
                "export-source-dropped"
            }
            Rule::OperandWidth
                if encoding == Image
                    && slot.role().is_vector_address()
                    && addresses(signature) > 1
                    && reg?.dwords() > 1 =>
            {
                "last-address-too-wide"
            }
            Rule::MatrixOverlap if mnemonic.ends_with("f8f6f4") => "f8f6f4-overlap",
            Rule::Modifier if has_type(slot, ValueType::V2F32) && reg?.bank() == Bank::Ttmp => {
                "ttmp-high-lane"
            }
            _ => return None,
        })
    }

    fn overlooked_modifier(
        &self,
        rule: Rule,
        half: &Half,
        signature: &InstructionSignature,
        modifier: Modifier,
    ) -> Option<&'static str> {
        use ModifierKind::{Blgp, Cbsz, NegHi, NegLo, Offset, Scc, ThAtomic};

        let is_old_buffer = matches!(signature.encoding(), Buffer | TypedBuffer)
            && self.target.generation() < Generation::Gfx12;
        let returns = signature.required_modifiers().any(|kind| kind == ThAtomic);
        Some(match (rule, modifier.kind(), modifier.value()) {
            (Rule::Offset, Offset, 4096..=65535) if is_old_buffer => "buffer-offset-wraps",
            // The assembler takes the flag for the register, as the offset.
            (Rule::Modifier, Scc, 1)
                if signature.encoding() == Smem && half.operands.len() <= 2 =>
            {
                "read-only-value-as-register"
            }
            (Rule::Modifier, NegLo | NegHi, bits)
                if signature.encoding() == Wmma
                    && self.target.has(Features::GFX1250_INSTS)
                    && bits & 3 != 0 =>
            {
                "wmma-neg-reserved"
            }
            (Rule::CachePolicy, ThAtomic, 1 | 3) if !returns => "atomic-return-without-destination",
            (Rule::Modifier, Cbsz | Blgp, 5..=7)
                if half.instruction.mnemonic().ends_with("f8f6f4") =>
            {
                "f8f6f4-unknown-format"
            }
            _ => return None,
        })
    }

    /// The carry is left out, and the assembler takes the first source for it.
    fn starts_with_vcc_source(&self, signature: &InstructionSignature) -> bool {
        let second = self.line.operands().nth(1).and_then(register);
        signature.position_of(OperandRole::Src0) == Some(1)
            && second.is_some_and(|reg| reg.overlaps(Special::Vcc.reg()))
    }

    fn shares_a_vgpr_on_gfx12(&self) -> bool {
        let [x, y] = &self.line.0[..] else {
            return false;
        };
        let is_shared =
            |(x, y): (&Operand, &Operand)| x == y && register(*x).is_some_and(Reg::is_vector);
        VopdFamily::of(self.target) == Some(VopdFamily::Gfx12)
            && x.operands.iter().zip(&y.operands).any(is_shared)
    }
}

/// These sources are encoded as 16-bit floats, but in some encodings they are parsed as integers.
fn is_f16_parsed_as_integer(half: &Half, slot: &OperandSlot, operand: Operand) -> bool {
    let source = match half.instruction.mnemonic() {
        "v_cmp_class_f16" | "v_cmpx_class_f16" | "v_ldexp_f16" | "v_dot2_f16_f16" => {
            OperandRole::Src1
        }

        name if name.starts_with("v_cvt_scalef32_sr_") && name.ends_with("f16") => {
            OperandRole::Src0
        }
        _ => return false,
    };
    slot.role() == source && integer(operand).is_some_and(|value| !(-16..=64).contains(&value))
}

/// The assembler picks an operand's parser by its position among all forms of the mnemonic.
fn is_parsed_for_another_form(half: &Half) -> bool {
    let mnemonic = half.instruction.mnemonic();
    let is_wrapped = |&it: &Operand| {
        is_forced_literal(it) || immediate(it).is_some() && !it.modifiers().is_empty()
    };
    let is_bare = |it: &Modifier| {
        matches!(
            it.kind(),
            ModifierKind::RowMirror | ModifierKind::RowHalfMirror
        )
    };
    let is_short_compare = mnemonic.starts_with("v_cmp") && half.operands.len() == 2;
    let is_packed_mac = mnemonic.contains("dot2") || mnemonic == "v_pk_fmac_f16";
    is_short_compare && half.modifiers.iter().any(is_bare)
        || (is_short_compare || is_packed_mac) && half.operands.iter().any(is_wrapped)
}
