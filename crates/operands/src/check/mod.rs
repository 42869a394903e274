//! Whether an instruction may have these operands on this target, and if not, why.
//!
//! A statement is legal if any signature of its mnemonic breaks no rule. If none fits, the one
//! that comes nearest explains every violation. Each rule is one small function, which tells
//! [`Findings`] what it sees; the same functions run again when violations are asked for, so
//! nothing is stored and nothing is allocated.

mod bus;
mod cache;
mod constants;
mod dual;
mod findings;
mod image;
mod matrix;
mod memory;
mod message;
mod modifiers;
mod operands;
mod order;
mod phrases;
mod problem;
mod registers;
mod report;
mod search;
mod terms;
mod vector;
mod violation;

use amdgpu_regs::Reg;
use amdgpu_targets::Target;

pub use report::Report;
pub use terms::{Place, Rule, Verdict};
pub use violation::Violation;

use crate::table::instruction::{Kinds, OperandRole};
use crate::{
    Constant, Instruction, InstructionEncoding, InstructionSignature, LiteralWidth, Modifier,
    ModifierKind, Opcode, Operand, OperandSlot, OperandValue, Operation,
};
use findings::{Findings, Flow};
use problem::{Misfit, Problem};

/// An instruction with its operands and trailing modifiers, in the order that assembly writes them.
///
/// ```
/// use amdgpu_operands::{Processor, Rule, Statement, Verdict, reg};
///
/// let operands = [reg!(v[2:3]), reg!(v[4:5]), reg!(v[7:8])].map(Into::into);
/// let multiply = Statement::new("v_mul_f64".parse()?, &operands);
/// assert_eq!(multiply.check(Processor::Gfx908.target()).verdict(), Verdict::Ok);
///
/// let violation = multiply.check(Processor::Gfx90a.target()).violations().next().unwrap();
/// assert_eq!(violation.rule(), Rule::Alignment);
/// assert_eq!(violation.neighbour(), Some(reg!(v[6:7]).into()));
/// assert_eq!(
///     violation.to_string(),
///     "v[7:8] must start at an even register on gfx90a; use v[6:7] or v[8:9]"
/// );
/// # Ok::<(), amdgpu_operands::UnknownMnemonic>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(alias = "MCInst")]
pub struct Statement<'a> {
    instruction: Instruction,
    operands: &'a [Operand],
    modifiers: &'a [Modifier],
}

impl<'a> Statement<'a> {
    /// A statement with no trailing modifiers.
    #[inline]
    pub const fn new(instruction: Instruction, operands: &'a [Operand]) -> Self {
        Self {
            instruction,
            operands,
            modifiers: &[],
        }
    }

    /// The same statement with these trailing modifiers instead.
    #[inline]
    pub const fn with_modifiers(self, modifiers: &'a [Modifier]) -> Self {
        Self { modifiers, ..self }
    }

    /// The instruction.
    #[inline]
    pub const fn instruction(self) -> Instruction {
        self.instruction
    }

    /// The operands.
    #[inline]
    pub const fn operands(self) -> &'a [Operand] {
        self.operands
    }

    /// The trailing modifiers.
    #[inline]
    pub const fn modifiers(self) -> &'a [Modifier] {
        self.modifiers
    }

    /// Applies every rule.
    #[doc(alias("validateInstruction", "verifyInstruction"))]
    #[inline]
    pub fn check(self, target: Target) -> Report<'a> {
        Report::new(self, None, target)
    }

    /// Applies every rule to the dual-issue instruction `self :: y`.
    #[doc(alias = "validateVOPD")]
    #[inline]
    pub fn check_dual(self, y: Self, target: Target) -> Report<'a> {
        Report::new(self, Some(y), target)
    }

    /// How `opcode` holds the constant that is the operand at `index`.
    #[inline]
    pub fn constant(&self, index: usize, opcode: Opcode, target: Target) -> Option<Constant> {
        let reading = Reading::new(self, opcode, target);
        let placed = reading.operands().nth(index)?;
        let (OperandValue::Imm(written), Some(ty)) =
            (placed.operand.value(), placed.slot.operand_type())
        else {
            return None;
        };
        let room = opcode.literal_room(target).unwrap_or(LiteralWidth::Bits32);
        let encoded = constants::with_folded(&reading, placed, written, ty.value_type())
            .encode(ty, room, target);
        encoded.ok().map(|encoded| encoded.constant())
    }

    #[inline]
    fn kinds(&self) -> Kinds {
        self.modifiers
            .iter()
            .fold(Kinds::default(), |kinds, modifier| {
                kinds.with(modifier.kind())
            })
    }
}

/// As in assembly, with each operand as [`Operand`] prints it.
impl core::fmt::Display for Statement<'_> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        write!(f, "{}", self.instruction)?;
        let encoding = self.instruction.any_opcode().map(Opcode::encoding);
        let is_address = |place: usize| {
            place > 0
                && self
                    .operands
                    .get(place)
                    .and_then(|it| it.reg())
                    .is_some_and(Reg::is_vector)
        };
        let has_list = encoding == Some(InstructionEncoding::Image) && is_address(2);
        for (place, operand) in self.operands.iter().enumerate() {
            let follows_comma = place > usize::from(encoding == Some(InstructionEncoding::Export));
            let open = if has_list && place == 1 { "[" } else { "" };
            let close = if has_list && is_address(place) && !is_address(place + 1) {
                "]"
            } else {
                ""
            };
            write!(
                f,
                "{}{open}{operand}{close}",
                if follows_comma { ", " } else { " " }
            )?;
        }
        self.modifiers
            .iter()
            .try_for_each(|modifier| write!(f, " {modifier}"))
    }
}

/// A statement read as one of its opcodes. This is what the rules look at.
#[derive(Clone, Copy)]
struct Reading<'a> {
    statement: &'a Statement<'a>,
    opcode: Opcode,
    signature: &'static InstructionSignature,
    target: Target,
}

/// An operand, and the slot that it stands in.
#[derive(Clone, Copy)]
struct Placed<'a> {
    index: usize,
    slot: &'static OperandSlot,
    operand: &'a Operand,
}

impl Placed<'_> {
    #[inline]
    fn place(self) -> Place {
        Place::Operand(self.index)
    }

    #[inline]
    fn reg(self) -> Option<Reg> {
        self.operand.reg()
    }

    #[cold]
    fn wrong_kind(self) -> Problem {
        Problem::Class(Misfit {
            slot: self.slot,
            found: self.operand.value(),
            neighbour: None,
        })
    }
}

impl<'a> Reading<'a> {
    #[inline]
    fn new(statement: &'a Statement<'a>, opcode: Opcode, target: Target) -> Self {
        Self {
            statement,
            opcode,
            signature: opcode.signature(),
            target,
        }
    }

    #[inline]
    fn is(&self, operation: Operation) -> bool {
        self.opcode.operation() == Some(operation)
    }

    #[inline]
    fn value(&self, kind: ModifierKind) -> Option<i64> {
        self.modifier(kind).map(|(_, value)| value)
    }

    #[inline]
    fn operands(&self) -> impl Iterator<Item = Placed<'a>> + Clone {
        let pairs = self
            .signature
            .operands()
            .zip(self.statement.operands)
            .enumerate();
        pairs.map(|(index, (slot, operand))| Placed {
            index,
            slot,
            operand,
        })
    }

    #[inline]
    fn operand(&self, role: OperandRole) -> Option<Placed<'a>> {
        self.operands().find(|placed| placed.slot.role == role)
    }

    /// The place and value of the first modifier of this kind.
    #[inline]
    fn modifier(&self, kind: ModifierKind) -> Option<(Place, i64)> {
        let index = self
            .statement
            .modifiers
            .iter()
            .position(|modifier| modifier.kind() == kind)?;
        Some((
            Place::Modifier(index),
            self.statement.modifiers[index].value(),
        ))
    }

    /// Every rule about one instruction. The halves of a dual-issue instruction share `bus`.
    fn apply_rules(&self, bus: &mut bus::Bus, findings: &mut Findings) -> Flow {
        if self.signature.operands().len() == self.statement.operands.len() {
            operands::check(self, bus, findings)?;
            if self.signature.encoding().is_vector_alu() {
                vector::check(self, findings)?;
            } else {
                memory::check(self, findings)?;
            }
        } else {
            operands::count(self, findings)?;
        }
        modifiers::check(self, findings)
    }
}
