//! The form in which the catalogue says that two instructions must stand apart.

use amdgpu_codec::Inst;

use super::place::Place;
use crate::hazards::family::Families;
use crate::hazards::kinds::Kinds;

/// Any instruction of one of these kinds, and the registers of it that matter.
pub(in crate::hazards) type Side = (Kinds, Place);

/// What counts towards the distance between the two.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::hazards) enum Unit {
    /// Each instruction is one, and `s_nop N` is N + 1. One of these kinds is distance enough.
    WaitStates { ended_by: Kinds },
    /// Each vector ALU instruction is one, `v_nop` included.
    VectorInstructions,
}

/// What must hold of a pair, beyond that their places share a register.
#[derive(Clone, Copy, Debug)]
pub(in crate::hazards) enum Condition {
    Always,
    /// The two places are the very same registers.
    Exactly,
    /// They overlap, and are not the same.
    Partly,
    /// They are the same registers, of two different matrix instructions.
    ExactlyButAnotherInstruction,
    AnotherOpcode,
    /// One of these stands between the two.
    Across(Kinds),
    SameHardwareRegister,
}

#[derive(Clone, Copy)]
pub(super) enum Distance {
    /// For each family.
    Fixed([u8; Families::COUNT]),
    /// For each family, after a matrix instruction of 2, 4, 8 and 16 passes. Where no such
    /// instruction has so many, 0 stands.
    ByPasses([[u8; 4]; Families::COUNT]),
    /// By the first instruction's opcode and matrix formats.
    ByProduct(fn(&Inst) -> u8),
}

#[derive(Clone, Copy)]
pub(in crate::hazards) struct Pair {
    pub(super) first: Side,
    pub(super) second: Side,
    pub(super) distance: Distance,
    pub(super) unit: Unit,
    pub(super) condition: Condition,
}

impl Pair {
    /// Those of its first instruction, and of its second.
    pub const fn kinds(&self) -> [Kinds; 2] {
        [self.first.0, self.second.0]
    }

    /// The two need `count` wait states between them, on each processor of the entry.
    pub const fn new(first: Side, second: Side, count: u8) -> Self {
        Self {
            first,
            second,
            distance: Distance::Fixed([count; Families::COUNT]),
            unit: Unit::WaitStates {
                ended_by: Kinds::empty(),
            },
            condition: Condition::Always,
        }
    }

    /// What the two need depends on the passes of the first, and [`passes`](Self::passes) gives it.
    pub const fn by_passes(first: Side, second: Side) -> Self {
        Self {
            distance: Distance::ByPasses([[0; 4]; Families::COUNT]),
            ..Self::new(first, second, 0)
        }
    }

    /// The two need as many vector instructions between them as `count` says of the first.
    pub const fn by_product(first: Side, second: Side, count: fn(&Inst) -> u8) -> Self {
        Self {
            distance: Distance::ByProduct(count),
            ..Self::new(first, second, 0)
        }
        .in_vector_instructions()
    }

    /// The same with another count on `families`.
    pub const fn on(mut self, families: Families, count: u8) -> Self {
        let Distance::Fixed(counts) = self.distance else {
            panic!("the pair has no fixed count")
        };
        self.distance = Distance::Fixed(with(counts, families, count));
        self
    }

    /// The same with these counts on `families`, after 2, 4, 8 and 16 passes.
    pub const fn passes(mut self, families: Families, by_passes: [u8; 4]) -> Self {
        let Distance::ByPasses(counts) = self.distance else {
            panic!("the pair does not go by passes")
        };
        self.distance = Distance::ByPasses(with(counts, families, by_passes));
        self
    }

    pub const fn when(self, condition: Condition) -> Self {
        Self { condition, ..self }
    }

    pub const fn or_any_of(self, ended_by: Kinds) -> Self {
        Self {
            unit: Unit::WaitStates { ended_by },
            ..self
        }
    }

    pub const fn in_vector_instructions(self) -> Self {
        Self {
            unit: Unit::VectorInstructions,
            ..self
        }
    }

    pub const fn counts_wait_states(&self) -> bool {
        matches!(self.unit, Unit::WaitStates { .. })
    }

    /// Whether it is about the result of a CDNA matrix instruction.
    pub(super) fn is_matrix_result(&self) -> bool {
        matches!(self.distance, Distance::ByPasses(_)) && self.first.1 == Place::VectorResult
    }
}

const fn with<T: Copy>(
    mut all: [T; Families::COUNT],
    families: Families,
    value: T,
) -> [T; Families::COUNT] {
    let mut index = 0;
    while index < Families::COUNT {
        if families.bits() >> index & 1 != 0 {
            all[index] = value;
        }
        index += 1;
    }
    all
}
