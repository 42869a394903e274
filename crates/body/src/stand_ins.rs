//! The registers that stand in for virtual operands while an instruction is checked and encoded.
//!
//! They are chosen so that the checker refuses only what no allocation could mend. One part is one
//! value on the constant bus, and two parts are two. Parts of a matrix overlap as they do in their
//! tuple. The halves of a dual-issue instruction read other banks, unless they read one value. And
//! all are low and aligned, so the shortest encoding is found, whose classes the allocator then keeps to.

use alloc::string::{String, ToString};

use amdgpu_codec::{Inst, Operand, Report};
use amdgpu_operands::InstructionSignature;
use amdgpu_regs::{Bank, Reg, RegError};

use crate::line::Op;
use crate::virtuals::{Half, Virtual, VirtualOperand};

/// VGPRs lie in this many banks, and no tuple needs a coarser alignment.
const BANKS: u32 = 4;
/// A matrix result that is wider than this may not lie partly on its addend.
const ONE_PASS_DWORDS: u32 = 4;
/// A dual-issue half's third source, which is its result if it accumulates.
const THIRD_PORT: usize = 3;

impl Virtual {
    /// The register of its bank and shape that starts at `index`.
    ///
    /// # Errors
    ///
    /// No operand has that shape.
    pub fn stand_in(self, index: u32) -> Result<Reg, RegError> {
        let whole = Reg::new(self.bank(), index, self.dwords())?;
        let half = self.half().and_then(|half| match half {
            Half::Low => whole.lo16(),
            Half::High => whole.hi16(),
        });
        Ok(half.unwrap_or(whole))
    }
}

/// Puts a stand-in at the position of each of `virtuals`, and keeps the source modifiers there.
/// `second` is where the operands of a dual-issue instruction's second half start.
///
/// # Errors
///
/// No operand has the shape of a part.
pub fn place_stand_ins(
    operands: &mut [Operand],
    virtuals: &[VirtualOperand],
    second: Option<usize>,
) -> Result<(), RegError> {
    let at = |it: &VirtualOperand| usize::from(it.position);
    for it in virtuals {
        if let Some(operand) = operands.get_mut(at(it)) {
            *operand = Operand::OFF.with_modifiers(operand.modifiers());
        }
    }
    for (count, it) in virtuals.iter().enumerate() {
        let (part, position) = (it.reg, at(it));
        let index_at = |position: usize| operands.get(position)?.reg()?.index();
        let across = second.filter(|_| part.bank() == Bank::Vgpr);
        let across = across.map(|second| Across::new(operands, position, second));
        let related = virtuals[..count].iter().find_map(|other| {
            let is_bound = across.as_ref().is_none_or(|it| it.port == at(other));
            let distance = distance(other.reg, part).filter(|_| is_bound)?;
            index_at(at(other))?.checked_add_signed(distance)
        });
        let index = related.unwrap_or_else(|| {
            let bank = across.map_or(0, |it| it.free_bank(operands, part.dwords()));
            first_free(operands, part, bank)
        });
        if let Some(operand) = operands.get_mut(position) {
            *operand = Operand::from(part.stand_in(index)?).with_modifiers(operand.modifiers());
        }
    }
    Ok(())
}

/// How far `part` must lie from `other`, if the checker must see that they are related.
fn distance(other: Virtual, part: Virtual) -> Option<i32> {
    let distance = part.first() as i32 - other.first() as i32;
    let is_same = distance == 0 && part.dwords() == other.dwords();
    let overlap = part.dwords().min(other.dwords()) > ONE_PASS_DWORDS
        && part.bank() != Bank::Sgpr
        && distance % 2 == 0
        && (-(part.dwords() as i32) + 1..other.dwords() as i32).contains(&distance);
    (part.index() == other.index() && (is_same || overlap)).then_some(distance)
}

/// The first place in `bank` that no other operand touches. A matrix leaves room below it for a
/// part that overlaps it.
fn first_free(operands: &[Operand], part: Virtual, bank: u32) -> u32 {
    let is_matrix = part.dwords() > ONE_PASS_DWORDS && part.bank() != Bank::Sgpr;
    let mut index = bank + u32::from(is_matrix) * part.dwords().next_multiple_of(BANKS);
    let taken = operands.iter().filter_map(|it| it.reg());
    let taken = taken.filter(|reg| reg.bank() == part.bank());
    let taken = taken.filter_map(|reg| Some((reg.index()?, reg.whole().dwords())));
    while (taken.clone())
        .any(|(first, dwords)| first < index + part.dwords() && index < first + dwords)
    {
        index += BANKS;
    }
    index
}

/// The operands of the other half of a dual-issue instruction that share a port with one.
struct Across {
    port: usize,
    /// A third source and an accumulator also share one.
    third: Option<usize>,
}

impl Across {
    fn new(operands: &[Operand], position: usize, second: usize) -> Self {
        let (own, other) = match position.checked_sub(second) {
            None => (position, second..operands.len()),
            Some(own) => (own, 0..second),
        };
        let at = |port: usize| Some(other.start + port).filter(|it| other.contains(it));
        Self {
            port: at(own).unwrap_or(other.start),
            third: at(THIRD_PORT).filter(|_| own == 0),
        }
    }

    fn free_bank(&self, operands: &[Operand], dwords: u32) -> u32 {
        let vgpr = |position: usize| operands.get(position)?.reg().filter(|it| it.is_vector());
        let Some(other) = vgpr(self.port).or_else(|| vgpr(self.third?)) else {
            return 0;
        };
        let index = other.index().unwrap_or(0) % BANKS;
        match dwords.max(other.whole().dwords()) {
            1 => index ^ 1,
            _ => index & 2 ^ 2,
        }
    }
}

impl Op {
    /// `inst`, which encodes `report`, with `virtuals` by their positions as it was written. Those
    /// differ from an [`Inst`]'s where assembly leaves `vcc` out.
    pub fn with_virtuals(inst: Inst, report: &Report<'_>, virtuals: &[VirtualOperand]) -> Self {
        let mut op = Self::from(inst);
        let count = |signature: &InstructionSignature| signature.operands().len();
        let written = [report.signature(), report.dual_signature()];
        let encoded = [Some(inst.opcode()), inst.dual_opcode()].map(|it| Some(it?.signature()));
        let first = [written[0], encoded[0]].map(|it| it.map_or(0, count));
        op.virtuals.extend(virtuals.iter().map(|it| {
            let position = usize::from(it.position);
            let half = usize::from(position >= first[0]);
            let own = position - half * first[0];
            let moved = written[half]
                .zip(encoded[half])
                .and_then(|(written, encoded)| {
                    (count(written) != count(encoded)).then_some(())?;
                    encoded.position_of(written.operands().nth(own)?.role())
                });
            VirtualOperand {
                position: (half * first[1] + moved.unwrap_or(own)) as u8,
                ..*it
            }
        }));
        op
    }
}

/// A message of the checker with a name in place of each stand-in, and without its advice of
/// another register.
pub fn name_stand_ins(message: &str, names: &[(Reg, String)]) -> String {
    let names = alloc::vec::Vec::from_iter(names.iter().map(|(reg, name)| (reg.to_string(), name)));
    let is_word = |it: char| it.is_ascii_alphanumeric() || it == '_';
    let (mut text, mut rest, mut is_named) = (String::new(), message, false);
    while let Some(next) = rest.chars().next() {
        let found = names.iter().find_map(|(reg, name)| {
            let after = rest.strip_prefix(reg.as_str())?;
            (!text.ends_with(is_word) && !after.starts_with(is_word)).then_some((name, after))
        });
        if let Some((name, after)) = found {
            text.push_str(name);
            (rest, is_named) = (after, true);
        } else if is_named && rest.starts_with("; use ") {
            break;
        } else {
            text.push(next);
            rest = &rest[next.len_utf8()..];
        }
    }
    text
}
