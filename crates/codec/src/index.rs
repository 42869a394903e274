//! From an instruction's first dword to the few opcodes that it may be.
//!
//! The top nine bits tell the formats apart, and so say which other bits every opcode of the format
//! fixes. Those bits are the key of a hash table. A processor's table is made from the opcode
//! table when it is first needed, in static memory.

use core::cmp::Reverse;

use amdgpu_operands::{InstructionEncoding, Opcode};
use amdgpu_targets::{Processor, Target};
use spin::Once;
use strum::VariantArray;

use crate::plan::{Plan, PlanCell};

const FORMAT_SHIFT: u32 = 23;
const FORMATS: usize = 1 << (32 - FORMAT_SHIFT);
const BUCKETS: usize = 1 << 13;
/// No processor has more opcodes that decode; a test holds this.
const MOST_OPCODES: usize = 5120;

static INDEXES: [Once<Index>; Processor::VARIANTS.len()] =
    [const { Once::new() }; Processor::VARIANTS.len()];

/// An opcode, with the fixed bits of its first dword.
pub struct Candidate {
    mask: u32,
    bits: u32,
    pub opcode: Opcode,
    pub size_bytes: u8,
    /// For wave32 and wave64.
    plans: [PlanCell; 2],
}

impl Candidate {
    #[inline(always)]
    pub fn fits(&self, word: u32) -> bool {
        word & self.mask == self.bits
    }

    #[inline(always)]
    pub fn plan(&self, target: Target) -> Option<&'static Plan> {
        let is_wave64 = target.wave_size() == amdgpu_targets::WaveSize::Wave64;
        self.plans[usize::from(is_wave64)].get(self.opcode, target)
    }
}

pub struct Index {
    /// The bits of the key in each format, for whole instructions and for second halves.
    keys: [[u32; FORMATS]; 2],
    /// Where each bucket's candidates start.
    starts: [u16; BUCKETS + 1],
    candidates: [Candidate; MOST_OPCODES],
}

#[inline(always)]
fn bucket(key: u32) -> usize {
    (u64::from(key).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - BUCKETS.ilog2())) as usize
}

/// Whether a source code says that another dword follows. Such an opcode has all the fixed bits of
/// a plain one.
fn is_extended(opcode: Opcode) -> bool {
    use InstructionEncoding::*;
    matches!(opcode.encoding(), Sdwa | Dpp | Dpp8 | Vop3Dpp | Vop3Dpp8)
}

/// Where two fit, the longer is meant, or else the one with more fixed bits: a `src0` of 250 is
/// DPP, and a `saddr` of 127 is `off`.
fn precedence(opcode: Opcode) -> Reverse<(u8, u8)> {
    Reverse((
        opcode.size_bytes() as u8,
        opcode.fixed_mask().count_ones() as u8,
    ))
}

/// Each value that the top nine bits of an opcode may have.
fn formats(opcode: Opcode) -> impl Iterator<Item = usize> {
    let top = |bits: u128| (bits as u32 >> FORMAT_SHIFT) as usize;
    let (fixed, free) = (top(opcode.fixed_bits()), top(!opcode.fixed_mask()));
    let subsets = core::iter::successors(Some(free), move |it| Some(it.checked_sub(1)? & free));
    subsets.map(move |subset| fixed | subset)
}

impl Index {
    #[inline(always)]
    pub fn of(processor: Processor) -> &'static Self {
        let index = &INDEXES[processor as usize];
        index
            .get()
            .unwrap_or_else(|| Self::first_of(index, processor))
    }

    /// Apart, so that only this call has the stack for a whole index.
    #[cold]
    #[inline(never)]
    fn first_of(index: &Once<Self>, processor: Processor) -> &Self {
        index.call_once(|| Self::new(processor))
    }

    #[inline(always)]
    fn new(processor: Processor) -> Self {
        let opcodes = Opcode::iter_on(processor).filter(|opcode| opcode.is_decoded());
        let filler = Opcode::iter_on(Processor::Gfx900).next();
        let mut all = [filler.expect("gfx900 has opcodes"); MOST_OPCODES];
        let len = all
            .iter_mut()
            .zip(opcodes)
            .map(|(free, it)| *free = it)
            .count();
        let half = |opcode: Opcode| usize::from(opcode.signature().is_vopd_y());

        let mut keys = [[u32::MAX; FORMATS]; 2];
        for &opcode in &all[..len] {
            let (keys, mask) = (&mut keys[half(opcode)], opcode.fixed_mask() as u32);
            formats(opcode).for_each(|format| keys[format] &= mask);
        }
        let bucket_of = |opcode: Opcode| {
            let word = opcode.fixed_bits() as u32;
            bucket(word & keys[half(opcode)][(word >> FORMAT_SHIFT) as usize])
        };

        // A counting sort. Each start moves down from the end of its bucket.
        let mut starts = [0; BUCKETS + 1];
        all[..len].iter().for_each(|&it| starts[bucket_of(it)] += 1);
        (1..=BUCKETS).for_each(|bucket| starts[bucket] += starts[bucket - 1]);
        let mut sorted = [(false, Reverse((0, 0)), 0_u16); MOST_OPCODES];
        for (place, &opcode) in all[..len].iter().enumerate() {
            let start = &mut starts[bucket_of(opcode)];
            *start -= 1;
            sorted[usize::from(*start)] = (is_extended(opcode), precedence(opcode), place as u16);
        }
        for ends in starts.windows(2).filter(|ends| ends[1] - ends[0] > 1) {
            sorted[usize::from(ends[0])..usize::from(ends[1])].sort_unstable();
        }
        let candidate = |place: usize| {
            let opcode = all[usize::from(sorted[place].2)];
            Candidate {
                mask: opcode.fixed_mask() as u32,
                bits: opcode.fixed_bits() as u32,
                opcode,
                size_bytes: opcode.size_bytes() as u8,
                plans: Default::default(),
            }
        };
        Self {
            keys,
            starts,
            candidates: core::array::from_fn(candidate),
        }
    }

    /// All the opcodes that an instruction may be, among a few others. The plain ones come first,
    /// as they are the most common, and then DPP and SDWA; each in order of precedence.
    #[inline(always)]
    pub fn candidates(&self, word: u32, is_second_half: bool) -> Option<&[Candidate]> {
        let key = self.keys[usize::from(is_second_half)][(word >> FORMAT_SHIFT) as usize];
        let bucket = bucket(word & key);
        let range = usize::from(self.starts[bucket])..usize::from(self.starts[bucket + 1]);
        self.candidates.get(range)
    }
}

/// The opcodes of `target` whose fixed bits are in `bits`, in order of precedence. Of a dual-issue
/// instruction they are the first half, unless `is_second_half`.
#[inline]
pub fn matching(
    bits: u128,
    is_second_half: bool,
    target: Target,
) -> impl Iterator<Item = &'static Candidate> {
    let all = Index::of(target.processor()).candidates(bits as u32, is_second_half);
    let all = all.unwrap_or_default();
    let extended = all.iter().rev().take_while(|it| is_extended(it.opcode));
    let (plain, extended) = all.split_at(all.len() - extended.count());
    extended.iter().chain(plain).filter(move |candidate| {
        let opcode = candidate.opcode;
        candidate.fits(bits as u32)
            && bits & opcode.fixed_mask() == opcode.fixed_bits()
            && opcode.signature().is_vopd_y() == is_second_half
            && opcode.exists_on(target)
    })
}

#[cfg(test)]
mod tests {
    extern crate std;

    use std::vec::Vec;

    use super::*;

    #[test]
    fn every_opcode_is_found_in_each_of_its_formats() {
        for processor in Processor::iter().filter(|it| it.instructions_are_modelled()) {
            let index = Index::of(processor);
            for opcode in Opcode::iter_on(processor).filter(|it| it.is_decoded()) {
                for format in formats(opcode) {
                    let low = (opcode.fixed_bits() | !opcode.fixed_mask()) as u32;
                    let word = ((format as u32) << FORMAT_SHIFT) + low % (1 << FORMAT_SHIFT);
                    let found = index
                        .candidates(word, opcode.signature().is_vopd_y())
                        .unwrap();
                    assert!(
                        found.iter().any(|it| it.opcode == opcode),
                        "{opcode:?} on {processor}"
                    );
                }
            }
        }
    }

    #[test]
    fn the_index_agrees_with_a_search_of_all_opcodes() {
        use Processor::*;

        for target in [Gfx700, Gfx950, Gfx1030, Gfx1251].map(Processor::target) {
            let mut all = Vec::from_iter(Opcode::iter_on(target.processor()));
            all.retain(|it| it.is_decoded() && it.exists_on(target) && !it.signature().is_vopd_y());
            all.sort_by_key(|&it| precedence(it));
            let all = Vec::from_iter(all.iter().map(|&it| (it.fixed_mask(), it.fixed_bits(), it)));
            for &(_, bits, _) in all.iter().step_by(3) {
                let wanted = all.iter().filter(|it| bits & it.0 == it.1).map(|it| it.2);
                let found = matching(bits, false, target).map(|it| it.opcode);
                assert!(found.eq(wanted), "{bits:#x} on {target}");
            }
        }
    }
}
