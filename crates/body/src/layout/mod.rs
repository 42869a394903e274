//! From lines to bytes.

mod branches;
mod positions;

use alloc::vec::Vec;

use amdgpu_analysis::{Code, Outline, Program};
use amdgpu_codec::Inst;
use amdgpu_targets::Target;

use crate::body::{Body, Entry};
use crate::error::BodyError;
use crate::line::{Alignment, Item, Op, Origin};
use crate::reference::{Label, Part, Place, Reference, Value};
pub use branches::is_faulty_branch;
use positions::Positions;

/// `s_nop 0`, which is the same on every processor.
const NOP: u32 = 0xbf80_0000;

/// What a [`Fixup`] fills in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FixupField {
    /// The 16-bit distance of the branch that starts there.
    Branch,
    /// A part of the distance from the field itself, as ELF's relocations count it.
    Distance(Part),
    /// A part of the address.
    Address(Part),
}

/// A field that depends on where things are loaded, and so is left to a linker. It holds zeros.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fixup {
    /// Where the field starts.
    pub offset: u64,
    /// What it holds.
    pub field: FixupField,
    /// What it leads to.
    pub to: Place,
    /// Bytes past that.
    pub addend: i64,
    /// Where its line came from.
    pub origin: Origin,
}

/// A body as bytes. Offsets count from its start, which must be aligned as its lines ask.
#[derive(Clone, Debug)]
pub struct Layout {
    target: Target,
    positions: Positions,
    bytes: Vec<u8>,
    instructions: Vec<(u64, Inst)>,
    fixups: Vec<Fixup>,
    outline: Outline,
}

impl Body {
    /// Resolves every reference within the body, and gives its bytes.
    ///
    /// The body gains an `s_nop` after each [faulty branch](is_faulty_branch), hops for each branch
    /// that cannot reach its label, and the `s_set_vgpr_msb`s that VGPRs past `v255` need.
    ///
    /// # Errors
    ///
    /// A label stands nowhere or twice, a register is still virtual, or a pinned distance has changed.
    pub fn lay_out(&mut self) -> Result<Layout, BodyError> {
        self.select_vgpr_pages()?;
        let positions = branches::settle(self)?;
        self.check_pins(&positions)?;
        let mut layout = Layout {
            target: self.target,
            bytes: Vec::with_capacity(positions.start(self.lines.len()) as usize),
            instructions: Vec::with_capacity(self.lines.len()),
            fixups: Vec::new(),
            outline: Outline::default(),
            positions,
        };
        for (index, line) in self.lines.iter().enumerate() {
            match &line.item {
                Item::Op(op) => layout.add_op(index, op, line.origin)?,
                Item::Label(_) => {}
                Item::Data(bytes) => layout.bytes.extend_from_slice(bytes),
                Item::Value(value) => {
                    let bits = layout.resolve(value, layout.positions.start(index), line.origin)?;
                    (layout.bytes)
                        .extend_from_slice(&bits.to_le_bytes()[..value.part.size_bytes()]);
                }
                Item::Align(alignment) => layout.pad(*alignment),
            }
        }
        layout.outline = layout.outline(&self.entries)?;
        Ok(layout)
    }

    fn check_pins(&self, positions: &Positions) -> Result<(), BodyError> {
        for pin in &self.pins {
            let found = positions.of(pin.to)? as i64 - positions.of(pin.from)? as i64;
            if u64::try_from(found) != Ok(pin.bytes) {
                return Err(BodyError::Moved {
                    wanted: pin.bytes,
                    found,
                    origin: self.lines[positions.line_of(pin.from)?].origin,
                });
            }
        }
        Ok(())
    }
}

impl Layout {
    #[inline]
    fn add_op(&mut self, line: usize, op: &Op, origin: Origin) -> Result<(), BodyError> {
        if let Some(operand) = op.virtuals.first() {
            let reg = operand.reg;
            return Err(BodyError::Unallocated { reg, origin });
        }
        let inst = match &op.reference {
            None => op.inst,
            Some(reference) => self.fill_in(line, op.inst, reference, origin)?,
        };
        self.instructions.push((self.bytes.len() as u64, inst));
        self.bytes.extend_from_slice(inst.bytes());
        Ok(())
    }

    fn fill_in(
        &mut self,
        line: usize,
        inst: Inst,
        reference: &Reference,
        origin: Origin,
    ) -> Result<Inst, BodyError> {
        let offset = self.positions.start(line);
        let filled = match *reference {
            Reference::Branch(Place::Label(label)) => {
                let bytes = self.positions.distance(line, label)?;
                inst.with_branch_offset(branches::dwords(bytes).ok_or(BodyError::OutOfReach {
                    label,
                    bytes,
                    origin,
                })?)
            }
            Reference::Branch(to) => {
                self.fixups.push(Fixup {
                    offset,
                    field: FixupField::Branch,
                    to,
                    addend: 0,
                    origin,
                });
                inst.with_branch_offset(0)
            }
            Reference::Literal(ref value) => {
                let fits = |start: &usize| inst.size_bytes() - start == value.part.size_bytes();
                match inst.literal_offset_bytes().filter(fits) {
                    Some(start) => {
                        let bits = self.resolve(value, offset + start as u64, origin)?;
                        inst.with_literal(bits).ok()
                    }
                    None => None,
                }
            }
        };
        let mnemonic = inst.opcode().mnemonic();
        filled.ok_or(BodyError::NoField { mnemonic, origin })
    }

    /// The bits of the field at `offset`, which are 0 if it is left to a linker.
    fn resolve(&mut self, value: &Value, offset: u64, origin: Origin) -> Result<u64, BodyError> {
        let from = value.from.map(|from| self.positions.of(from)).transpose()?;
        let to = match value.to {
            Place::Label(label) => Some(self.positions.of(label)?),
            Place::Symbol(_) => None,
        };
        let (field, addend) = match (to, from) {
            (Some(to), Some(from)) => {
                let bits = to.wrapping_sub(from).wrapping_add_signed(value.addend);
                return Ok(match value.part {
                    Part::Low => bits & u64::from(u32::MAX),
                    Part::High => bits >> 32,
                    Part::Whole => bits,
                });
            }
            (None, Some(from)) => (
                FixupField::Distance(value.part),
                value.addend.wrapping_add(offset as i64 - from as i64),
            ),
            (_, None) => (FixupField::Address(value.part), value.addend),
        };
        self.fixups.push(Fixup {
            offset,
            field,
            to: value.to,
            addend,
            origin,
        });
        Ok(0)
    }

    fn pad(&mut self, alignment: Alignment) {
        let start = self.bytes.len();
        let end = start + alignment.size_bytes_at(start as u64) as usize;
        if alignment.fill.is_none() {
            self.bytes.resize(start + (end - start) % 4, 0);
        }
        let pattern = alignment.fill.unwrap_or(NOP).to_le_bytes();
        (self.bytes).extend((self.bytes.len()..end).map(|offset| pattern[offset % 4]));
    }

    fn outline(&self, entries: &[Entry]) -> Result<Outline, BodyError> {
        let extent = |entry: &Entry| {
            let start = self.positions.of(entry.start)?;
            Ok(start..self.positions.of(entry.end.unwrap_or(entry.start))?)
        };
        let functions: Result<Vec<_>, BodyError> = entries.iter().map(extent).collect();
        let relocations = self.fixups.iter().map(|fixup| fixup.offset);
        Ok(Outline::default()
            .with_functions(functions?)
            .with_relocations(relocations))
    }

    /// The code.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The code.
    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }

    /// Each instruction with its offset, and with its references filled in.
    pub fn instructions(&self) -> &[(u64, Inst)] {
        &self.instructions
    }

    /// The fields that are left to a linker, in order.
    pub fn fixups(&self) -> &[Fixup] {
        &self.fixups
    }

    /// Where `label` stands, if it does.
    pub fn offset_of(&self, label: Label) -> Option<u64> {
        self.positions.of(label).ok()
    }

    /// Where the line with this index starts. One past the last line gives the end.
    pub fn offset_of_line(&self, index: usize) -> Option<u64> {
        Some((*self.positions.starts().get(index)?).into())
    }

    /// The index of the line that holds the byte at `offset`.
    pub fn line_at(&self, offset: u64) -> Option<usize> {
        self.positions.line_at(offset)
    }

    /// What can be reached from `entry`, for the analyses. Its addresses are offsets.
    ///
    /// # Errors
    ///
    /// The entry is not this body's, or the processor's instructions are not modelled.
    pub fn program(&self, entry: &Entry) -> Result<Program, BodyError> {
        let code = Code::new(&self.bytes, 0)
            .with_instructions(&self.instructions)
            .with_outline(&self.outline)
            .with_entry(self.positions.of(entry.start)?);
        Ok(match &entry.descriptor {
            Some(descriptor) => Program::of_kernel(code, descriptor, self.target.id())?,
            None if entry.is_function => Program::of_function(code, self.target)?,
            None => Program::new(code, self.target)?,
        })
    }
}
