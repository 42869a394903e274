//! Whether an instruction is legal, and whether its text says all of it.

use amdgpu_operands::asm::LineChecker;
use amdgpu_operands::{Modifier, ModifierKind, Operand, Statement};

use crate::{EncodeError, Inst, TextBuffer};

/// An image with twelve addresses has 15 operands, and no opcode has as many modifiers.
const ROOM: usize = 16;

/// Puts the items at the start of `room`.
fn gathered<T>(items: impl Iterator<Item = T>, room: &mut [T; ROOM]) -> &[T] {
    let filled = room.iter_mut().zip(items).map(|(free, item)| *free = item);
    let len = filled.count();
    &room[..len]
}

impl Inst {
    /// Applies the rules that decoding and [editing](Self::with_register) leave out, such as the
    /// constant bus and VOPD's banks.
    ///
    /// # Errors
    ///
    /// Its operands and modifiers are not legal together.
    #[allow(clippy::result_large_err, reason = "nothing here may allocate")]
    pub fn check(&self) -> Result<(), EncodeError> {
        let mut room = (
            [Operand::OFF; ROOM],
            [Modifier::flag(ModifierKind::Glc); ROOM],
        );
        let operands = gathered(self.operands(), &mut room.0);
        let modifiers = gathered(self.modifiers(), &mut room.1);
        let (first, rest) = operands.split_at(self.opcode().operand_fields().len());
        let x = Statement::new(self.opcode().instruction(), first);
        let report = match self.dual_opcode() {
            Some(y) => x.check_dual(
                Statement::new(y.instruction(), rest).with_modifiers(modifiers),
                self.target(),
            ),
            None => x.with_modifiers(modifiers).check(self.target()),
        };
        Self::from_report(&report).map(drop)
    }

    /// Whether its text assembles to exactly its bytes. If not, source must give it as data.
    ///
    /// Text has no place for bits that mean nothing to LLVM, such as the two that compilers set in
    /// `v_mfma_scale_*`, and an assembler refuses an instruction that is not [legal](Self::check).
    pub fn text_is_exact(&self) -> bool {
        let (buffer, mut checker) = (&mut TextBuffer::new(), LineChecker::new(self.target()));
        let line = str::from_utf8(self.text(buffer)).ok();
        let again = line.and_then(|line| Self::from_report(&checker.check(line)?.report()?).ok());
        again.is_some_and(|again| again.bytes() == self.bytes())
    }
}
