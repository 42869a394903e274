//! Where the assembler is wrong. `docs/llvm-differences.md` gives the evidence for each.

use amdgpu_operands::{
    Immediate, InstructionEncoding, ModifierKind, Number, Operand, OperandValue, Place, Report, Rule, Special, VopdFamily, Verdict,
    Violation,
};
use amdgpu_regs::Bank;
use amdgpu_targets::{Generation, Target};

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

fn is_forced_literal(operand: Operand) -> bool {
    immediate(operand).is_some_and(|it| it.forced_literal().is_some())
}

impl Disagreement<'_> {
    /// The exception under which the assembler refuses, with this message, what we take.
    pub fn wrongly_refused(&self, message: &str) -> Option<&'static str> {
        let has = |test: &dyn Fn(Operand) -> bool| self.line.operands().any(test);
        let is_syntax = matches!(message, "failed parsing operand." | "not a valid operand." | "invalid operand for instruction");
        let is_unsigned_inline = |it| immediate(it).is_some_and(|it| it.number() == Number::Int(0xffff));
        let is_ttmp_triple = |it| register(it).is_some_and(|reg| reg.bank() == Bank::Ttmp && reg.dwords() == 3);
        let exceptions = [
            ("i16-unsigned-inline", has(&is_unsigned_inline) && (is_syntax || message.starts_with("literal") || message.contains("literal operand") || message.contains("constant bus"))),
            ("ttmp-triple", has(&is_ttmp_triple) && message.contains("register size")),
            ("gfx12-vopd-same-vgpr", self.shares_a_vgpr() && message.contains("different VGPR banks")),
            ("gfx1250-dual-dot2acc", self.is_gfx1250_dot2acc()),
            ("parsed-for-another-form", is_syntax && self.is_parsed_for_another_form()),
        ];
        exceptions.into_iter().find(|(_, holds)| *holds).map(|(name, _)| name)
    }

    /// The exception under which the assembler takes what we refuse. `printed` is its listing of the
    /// line. Every violation must be explained.
    pub fn wrongly_taken(&self, printed: &str) -> Option<&'static str> {
        let errors = self.ours.violations().filter(|it| it.verdict() == Verdict::Error);
        let names: Option<Vec<_>> = errors.map(|violation| self.overlooked(violation, printed)).collect();
        names?.first().copied()
    }

    fn overlooked(&self, violation: Violation, printed: &str) -> Option<&'static str> {
        let half = &self.line.0[violation.component()];
        let (operand, modifier) = match violation.place() {
            Place::Operand(index) => (half.operands.get(index).copied(), None),
            Place::Modifier(index) => (None, Some(half.modifiers[index].kind())),
            Place::Mnemonic => (None, None),
        };
        let (mnemonic, reg) = (half.instruction.mnemonic(), operand.and_then(register));
        let encoding = self.ours.signature()?.encoding();
        let is_constant = operand.and_then(immediate).is_some();
        Some(match violation.rule() {
            Rule::Offset if mnemonic.contains("buffer_") && !mnemonic.starts_with("s_") && self.target.generation() < Generation::Gfx12 => "buffer-offset-truncated",
            Rule::Constant if mnemonic.starts_with("s_") && violation.to_string().contains("takes an integer") => "field-truncated",
            Rule::LiteralPlacement | Rule::OperandClass if operand.is_some_and(is_forced_literal) => "literal-not-emitted",
            Rule::LiteralPlacement if mnemonic.starts_with("v_dot2") && encoding != InstructionEncoding::Vop3p => "literal-not-emitted",
            Rule::OneLiteral | Rule::ConstantBus if self.line.operands().any(is_forced_literal) => "forced-literal-not-counted",
            Rule::CachePolicy if modifier == Some(ModifierKind::ThAtomic) && violation.to_string().contains("no destination") => "atomic-return-without-destination",
            Rule::OperandClass | Rule::OperandWidth | Rule::Alignment if printed.contains("/*Invalid register") => "invalid-register-encoded",
            Rule::OperandClass if mnemonic.contains("barrier") && (is_constant || reg.is_some()) => "barrier-operand-garbled",
            Rule::OperandClass if reg.is_some_and(|reg| reg.is_inline_value()) && !mnemonic.starts_with("v_mfma") => "source-code-truncated",
            Rule::Register if reg == Some(Special::LdsDirect.reg()) && self.line.0.len() == 2 => "vopd-lds-direct",
            Rule::MatrixOverlap if mnemonic.ends_with("f8f6f4") => "f8f6f4-overlap",
            Rule::Modifier if mnemonic.ends_with("f8f6f4") && violation.to_string().contains("names no format") => "f8f6f4-unknown-format",
            Rule::VopdBank if self.is_gfx1250_dot2acc() => "gfx1250-dual-dot2acc",
            _ => return None,
        })
    }

    fn shares_a_vgpr(&self) -> bool {
        let [x, y] = &self.line.0[..] else { return false };
        let is_shared = |(x, y): (&Operand, &Operand)| x == y && register(*x).is_some_and(|reg| reg.is_vector());
        VopdFamily::of(self.target) == Some(VopdFamily::Gfx12) && x.operands.iter().zip(&y.operands).any(is_shared)
    }

    fn is_gfx1250_dot2acc(&self) -> bool {
        let is_dot = |half: &Half| half.instruction.mnemonic().starts_with("v_dual_dot2acc");
        VopdFamily::of(self.target) == Some(VopdFamily::Gfx1250) && self.line.0.iter().any(is_dot)
    }

    /// The assembler picks an operand's parser by its position among all forms of the mnemonic.
    fn is_parsed_for_another_form(&self) -> bool {
        let half = &self.line.0[0];
        let mnemonic = half.instruction.mnemonic();
        let is_wrapped = |operand: &Operand| is_forced_literal(*operand) || immediate(*operand).is_some() && !operand.modifiers().is_empty();
        let is_bare_control = |kind| matches!(kind, ModifierKind::RowMirror | ModifierKind::RowHalfMirror);
        let is_short_compare = mnemonic.starts_with("v_cmp") && half.operands.len() == 2;
        is_short_compare && (half.operands.iter().any(is_wrapped) || half.modifiers.iter().any(|it| is_bare_control(it.kind())))
            || (mnemonic.contains("dot2") || mnemonic == "v_pk_fmac_f16") && half.operands.iter().any(is_wrapped)
    }
}
