//! The sizes that no field gives: those of a literal and an offset, and the widths of an image's operands.

use amdgpu_targets::{Features, Generation, Target};

use super::{Opcode, Properties, Quirks};
use crate::table::instruction::{Holds, OperandRole};
use crate::{LiteralWidth, ModifierKind, OffsetKind, OperandSlot};

/// For each value of `dim`, its coordinates and its gradients in each of two directions.
const DIMENSIONS: [(u32, u32); 8] = [
    (1, 1),
    (2, 2),
    (3, 3),
    (3, 2),
    (2, 1),
    (3, 2),
    (3, 2),
    (4, 2),
];

impl Opcode {
    /// The dwords of an image's data, given the value of each modifier that it has.
    ///
    /// No field holds this width. The data has a dword for each bit of `dmask`, or four in a gather;
    /// `d16` packs two in one, and `tfe` adds one.
    ///
    /// ```
    /// use amdgpu_operands::{ModifierKind, Processor, instruction};
    ///
    /// let target = Processor::Gfx1100.target();
    /// let load = instruction!(image_load).opcodes(target).next().unwrap();
    /// // `dmask:0x7 dim:SQ_RSRC_IMG_2D`
    /// let modifier = |kind| match kind {
    ///     ModifierKind::Dmask => Some(0b111),
    ///     ModifierKind::Dim => Some(1),
    ///     _ => None,
    /// };
    /// assert_eq!(load.image_data_dwords(modifier, target), 3);
    /// assert_eq!(load.image_address_dwords(modifier, target), Some(2));
    /// ```
    pub fn image_data_dwords(
        self,
        modifier: impl Fn(ModifierKind) -> Option<i64>,
        target: Target,
    ) -> u32 {
        let is_set = |kind| modifier(kind).is_some_and(|value| value != 0);
        let channels = match modifier(ModifierKind::Dmask) {
            _ if self.has(Quirks::IMAGE_GATHER) => 4,
            mask => (mask.unwrap_or_default() & 15).count_ones().max(1),
        };
        let is_packed = is_set(ModifierKind::D16) && target.has(Features::PACKED_D16);
        channels.div_ceil(1 + u32::from(is_packed)) + u32::from(is_set(ModifierKind::Tfe))
    }

    /// The dwords of an image's whole address, or `None` where the instruction does not say.
    ///
    /// From gfx10 the address has what `dim` needs, and `a16` packs two coordinates in a dword.
    /// Before that the resource decides, so any width that the opcode has will do.
    pub fn image_address_dwords(
        self,
        modifier: impl Fn(ModifierKind) -> Option<i64>,
        target: Target,
    ) -> Option<u32> {
        let dimension =
            modifier(ModifierKind::Dim).filter(|_| !self.properties().contains(Properties::BVH))?;
        let &shape = DIMENSIONS.get(usize::try_from(dimension).ok()?)?;
        Some(self.address_dwords_of(shape, modifier, target))
    }

    /// The least and the most dwords of an image's address, where its resource decides.
    pub(crate) fn image_address_bounds(
        self,
        modifier: impl Fn(ModifierKind) -> Option<i64>,
        target: Target,
    ) -> Option<[u32; 2]> {
        if target.generation() >= Generation::Gfx10 {
            return None;
        }
        // A gather is of a plane, and `da` adds a slice. Only the samples of an array need a fourth coordinate.
        let (is_gather, is_array) = (
            self.has(Quirks::IMAGE_GATHER),
            modifier(ModifierKind::Da) == Some(1),
        );
        let may_be_multisampled =
            !self.properties().contains(Properties::SAMPLER) && !self.has(Quirks::IMAGE_LEVEL);
        let least = (1 + u32::from(is_gather) + u32::from(is_array), 1);
        let most = (3 + u32::from(may_be_multisampled && is_array), 3);
        Some([least, most].map(|shape| self.address_dwords_of(shape, &modifier, target)))
    }

    fn address_dwords_of(
        self,
        (coordinates, gradients): (u32, u32),
        modifier: impl Fn(ModifierKind) -> Option<i64>,
        target: Target,
    ) -> u32 {
        let is_a16 = modifier(ModifierKind::A16).is_some_and(|value| value != 0);
        let count = |quirk, count: u32| if self.has(quirk) { count } else { 0 };
        let position =
            count(Quirks::IMAGE_COORDINATES, coordinates) + count(Quirks::IMAGE_LEVEL, 1);
        let is_g16 = self.has(Quirks::IMAGE_G16) || is_a16 && !target.has(Features::G16);
        // Each direction starts a dword.
        let gradients =
            2 * count(Quirks::IMAGE_GRADIENTS, gradients).div_ceil(1 + u32::from(is_g16));
        u32::from(self.behaviour().extra_address_dwords)
            + position.div_ceil(1 + u32::from(is_a16))
            + gradients
    }

    /// The widest literal that may follow the instruction, if any may. Whether `target` has
    /// 64-bit literals at all is for [`Number::encode`](crate::Number::encode) to say.
    #[inline]
    pub fn literal_room(self, target: Target) -> Option<LiteralWidth> {
        use crate::InstructionEncoding::*;
        match self.encoding() {
            Sop1 | Sop2 | Sopc | Vop1 | Vop2 | Vopc => Some(LiteralWidth::Bits64),
            Vop3 | Vop3p if target.has(Features::VOP3_LITERAL) => Some(LiteralWidth::Bits32),
            Vopd => Some(LiteralWidth::Bits32),
            _ => None,
        }
    }

    /// The kind of the offset that a modifier of this kind, or a scalar load's last operand, holds.
    /// It means something only for a memory instruction.
    #[inline]
    pub fn offset_kind(self, field: ModifierKind) -> OffsetKind {
        use crate::InstructionEncoding::{Ds, Flat, Global, Scratch, Smem};

        let is_resource = |slot: &OperandSlot| {
            slot.role == OperandRole::Sbase
                && matches!(slot.holds, Holds::Class(class) if class.bit_width() == 128)
        };
        match self.encoding() {
            Smem if self.signature().operands().any(is_resource) => OffsetKind::SmemBuffer,
            Smem => OffsetKind::Smem,
            Ds if field == ModifierKind::Offset => OffsetKind::Ds,
            Ds => OffsetKind::DsPair,
            Flat => OffsetKind::Flat,
            Global => OffsetKind::Global,
            Scratch => OffsetKind::Scratch,
            _ => OffsetKind::Buffer,
        }
    }

    /// How many of an image's operands are addresses.
    pub fn image_address_operands(self) -> u32 {
        let slots = self.signature().operands();
        slots.filter(|slot| slot.role().is_vector_address()).count() as u32
    }
}
