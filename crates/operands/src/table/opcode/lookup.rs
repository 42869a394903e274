//! From an instruction's bits to the opcodes that it may be, through a tree for each generation.

use amdgpu_targets::{Generation, Target};

use super::Opcode;
use crate::table::generated::index::{CANDIDATES, NODES, ROOTS};

/// The roots come in three groups of this many: for most instructions, for those whose low byte may
/// be a source code that marks DPP or SDWA, and for the second halves of dual-issue instructions.
const GENERATIONS: usize = 6;
/// No lower source code marks DPP or SDWA.
const FIRST_MARK: u8 = 232;

impl Opcode {
    /// The opcodes of `target` whose fixed bits are in `bits`, the longest and most exact first.
    /// Of a dual-issue instruction they are the first half, unless `is_second_half`.
    #[doc(hidden)]
    #[inline(always)]
    pub fn matching(
        bits: u128,
        is_second_half: bool,
        target: Target,
    ) -> impl Iterator<Item = Self> {
        let generation = match target.generation() {
            Generation::Gfx6 | Generation::Gfx7 => 0,
            Generation::Gfx8 => 1,
            Generation::Gfx9 => 2,
            Generation::Gfx10 => 3,
            Generation::Gfx11 => 4,
            _ => 5,
        };
        let group = if is_second_half {
            2
        } else {
            usize::from(bits as u8 >= FIRST_MARK)
        };
        // A node is a branch if its top bit is set. Its low 20 bits are its first child or candidate.
        let first = |node: u32| (node & 0xf_ffff) as usize;
        let mut node = ROOTS[group * GENERATIONS + generation];
        while node >> 31 == 1 {
            let (shift, width) = (node >> 24 & 63, node >> 20 & 15);
            node = NODES[first(node) + (bits as u64 >> shift & ((1 << width) - 1)) as usize];
        }
        Matches {
            candidates: CANDIDATES[first(node)..][..(node >> 20) as usize].iter(),
            bits,
            target,
        }
    }
}

/// With `Iterator::filter`, the test is left as a call, and decoding takes a tenth longer.
struct Matches {
    candidates: core::slice::Iter<'static, u16>,
    bits: u128,
    target: Target,
}

impl Iterator for Matches {
    type Item = Opcode;

    #[inline(always)]
    fn next(&mut self) -> Option<Opcode> {
        loop {
            let opcode = Opcode(*self.candidates.next()?);
            if (self.bits ^ opcode.default_bits()) & opcode.fixed_mask() == 0
                && opcode.exists_on(self.target)
            {
                return Some(opcode);
            }
        }
    }
}
