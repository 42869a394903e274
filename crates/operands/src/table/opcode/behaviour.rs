//! What an opcode does besides reading and writing its operands.

use crate::Operation;

impl Operation {
    /// Whether it is a scalar addition or subtraction, with or without a carry.
    #[inline]
    pub const fn is_scalar_sum(self) -> bool {
        matches!(
            self,
            Self::ScalarAdd
                | Self::ScalarAddWithCarry
                | Self::ScalarAddWithoutCarry
                | Self::ScalarSubtract
                | Self::ScalarSubtractWithBorrow
        )
    }
}

/// Where execution goes after an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Flow {
    /// To the next instruction.
    Next,
    /// To a distance that the instruction holds.
    Branch,
    /// To that or to the next instruction.
    ConditionalBranch,
    /// To an address that a source gives, as with `s_setpc_b64`. A function returns this way.
    Jump,
    /// To a function, at a distance or an address, leaving the return address in a register.
    Call,
    /// Back from the trap handler.
    Return,
    /// Nowhere: the wave ends.
    End,
}

bitflags::bitflags! {
    /// What kind of work an opcode does. Apart from `LDS_DMA`, these are LLVM's own marks.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Properties: u32 {
        /// It may read memory. LLVM also marks some instructions so, to keep them in order.
        const LOADS = 1;
        /// It may write memory; the same holds.
        const STORES = 1 << 1;
        /// It reads, changes and writes memory in one step.
        const ATOMIC = 1 << 2;
        /// It copies between memory and LDS without passing through registers.
        const LDS_DMA = 1 << 3;
        /// It runs on the unit for reciprocals, roots, exponentials and sines.
        const TRANSCENDENTAL = 1 << 4;
        /// It is a dot product.
        const DOT = 1 << 5;
        /// It runs on the matrix core.
        const XDL = 1 << 6;
        /// It is a matrix product of doubles.
        const DGEMM = 1 << 7;
        /// It is a matrix product whose first source is sparse.
        const SPARSE = 1 << 8;
        /// It reads an image through a sampler.
        const SAMPLER = 1 << 9;
        /// It intersects a ray with a bounding volume hierarchy.
        const BVH = 1 << 10;
        /// It is a global wave sync.
        const GWS = 1 << 11;
        /// It counts on the counter of asynchronous copies.
        const ASYNC = 1 << 12;
        /// It counts on a counter of vector memory.
        const VM_COUNTER = 1 << 13;
        /// It may count on the counter of exports.
        const EXPORT_COUNTER = 1 << 14;
        /// It counts on a counter of LDS, scalar memory or messages.
        const LGKM_COUNTER = 1 << 15;
    }
}

bitflags::bitflags! {
    /// What the rules of this crate know of single opcodes.
    #[derive(Clone, Copy, Debug)]
    pub(crate) struct Quirks: u32 {
        /// It swaps its sources.
        const REVERSED = 1;
        /// Its constant bus carries one value on every processor, or on all before gfx1250.
        const ONE_SCALAR = 1 << 1;
        const ONE_SCALAR_BEFORE_GFX1250 = 1 << 2;
        /// It writes three dwords anywhere, so that two of it fill six in a row.
        const MAY_BE_ODD = 1 << 3;
        /// M0 is added to the number of its source, or of its result.
        const RELATIVE_SOURCE = 1 << 4;
        const RELATIVE_RESULT = 1 << 5;
        /// Some bits or lanes of its result's register stay as they were.
        const KEEPS_PART = 1 << 6;
        /// Its result has 16 bits.
        const HALF_RESULT = 1 << 7;
        /// Where its result is tied, that is only to keep the part that it does not write.
        const TIED_TO_KEEP = 1 << 8;
        /// An image gives one channel of four texels.
        const IMAGE_GATHER = 1 << 9;
        /// The parts of an image's address, and whether its gradients have 16 bits.
        const IMAGE_GRADIENTS = 1 << 10;
        const IMAGE_G16 = 1 << 11;
        const IMAGE_COORDINATES = 1 << 12;
        const IMAGE_LEVEL = 1 << 13;
        /// An image must be multisampled.
        const IMAGE_MSAA = 1 << 14;
        /// It is a WMMA of integers.
        const INTEGER_PRODUCT = 1 << 15;
        /// Its first operand is read and written, though LLVM does not tie it.
        const ACCUMULATES = 1 << 16;
        /// It forks or joins lanes through a stack in SGPRs, which changes `exec`.
        const BRANCH_STACK = 1 << 17;
        /// Its bytes decode as another opcode.
        const NOT_DECODED = 1 << 18;
    }
}

bitflags::bitflags! {
    /// Registers that no field names, by LLVM's names.
    #[derive(Clone, Copy, Debug, Default)]
    pub(crate) struct Implicit: u8 {
        const SCC = 1;
        const VCC = 1 << 1;
        const EXEC = 1 << 2;
        const M0 = 1 << 3;
        const MODE = 1 << 4;
        const FLAT_SCR = 1 << 5;
        const ASYNCCNT = 1 << 6;
        const TENSORCNT = 1 << 7;
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Behaviour {
    pub flow: Flow,
    pub properties: Properties,
    pub quirks: Quirks,
    pub reads: Implicit,
    pub writes: Implicit,
    pub operation: Option<Operation>,
    pub passes: u8,
    /// Of an image: for its offset, bias and depth to compare with.
    pub extra_address_dwords: u8,
}

impl Behaviour {
    pub const fn new(flow: Flow) -> Self {
        Self {
            flow,
            properties: Properties::empty(),
            quirks: Quirks::empty(),
            reads: Implicit::empty(),
            writes: Implicit::empty(),
            operation: None,
            passes: 0,
            extra_address_dwords: 0,
        }
    }

    pub const fn property(self, property: Properties) -> Self {
        Self {
            properties: self.properties.union(property),
            ..self
        }
    }

    pub const fn quirk(self, quirk: Quirks) -> Self {
        Self {
            quirks: self.quirks.union(quirk),
            ..self
        }
    }

    pub const fn reading(self, reg: Implicit) -> Self {
        Self {
            reads: self.reads.union(reg),
            ..self
        }
    }

    pub const fn writing(self, reg: Implicit) -> Self {
        Self {
            writes: self.writes.union(reg),
            ..self
        }
    }

    pub const fn doing(self, operation: Operation) -> Self {
        Self {
            operation: Some(operation),
            ..self
        }
    }

    pub const fn with_passes(self, passes: u8) -> Self {
        Self { passes, ..self }
    }

    pub const fn with_extra_address_dwords(self, extra_address_dwords: u8) -> Self {
        Self {
            extra_address_dwords,
            ..self
        }
    }
}
