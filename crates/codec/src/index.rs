//! From an instruction's first dword to the few opcodes that it may be.
//!
//! The top nine bits tell the formats apart, and so say which other bits every opcode of the format
//! fixes. Those bits are the key of a hash table. A processor's table is made from the opcode
//! table when it is first needed, in static memory. The opcodes that are met then get a *route*,
//! which leads from the key to their plan in one step.

use core::cmp::Reverse;
use core::ops::Range;
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicU16, AtomicU32};

use amdgpu_operands::{InstructionEncoding, Opcode};
use amdgpu_targets::{Processor, Target, WaveSize};
use spin::Once;
use strum::VariantArray;

use crate::plan::{Plan, PlanCell};

const FORMAT_SHIFT: u32 = 23;
const FORMATS: usize = 1 << (32 - FORMAT_SHIFT);
const BUCKETS: usize = 1 << 12;
/// No processor has more opcodes that decode; a test holds this.
const MOST_OPCODES: usize = 5120;

static INDEXES: [Index; Processor::VARIANTS.len()] =
    [const { Index::empty() }; Processor::VARIANTS.len()];

/// An opcode, with the fixed bits of its first dword.
pub struct Candidate {
    mask: u32,
    bits: u32,
    pub opcode: Opcode,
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
        self.plans[wave_place(target)].get(self.opcode, target)
    }
}

#[inline(always)]
fn wave_place(target: Target) -> usize {
    usize::from(target.wave_size() == WaveSize::Wave64)
}

/// It is filled in place, since moving 130 kB through the stack could overflow a small thread's.
pub struct Index {
    is_filled: Once,
    /// The bits that are no part of the key in each format, for whole instructions and for second halves.
    free_bits: [[AtomicU32; FORMATS]; 2],
    /// Where each bucket's candidates start.
    starts: [AtomicU16; BUCKETS + 1],
    /// For wave32 and wave64, the plan of the first opcode that was met in each bucket.
    routes: [[PlanCell; BUCKETS]; 2],
    candidates: [Once<Candidate>; MOST_OPCODES],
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
    const fn empty() -> Self {
        Self {
            is_filled: Once::new(),
            free_bits: [const { [const { AtomicU32::new(0) }; FORMATS] }; 2],
            starts: [const { AtomicU16::new(0) }; BUCKETS + 1],
            routes: [const { [const { PlanCell::new() }; BUCKETS] }; 2],
            candidates: [const { Once::new() }; MOST_OPCODES],
        }
    }

    #[inline(always)]
    pub fn of(processor: Processor) -> &'static Self {
        let index = &INDEXES[processor as usize];
        index.is_filled.call_once(move || index.fill(processor));
        index
    }

    #[cold]
    #[inline(never)]
    fn fill(&self, processor: Processor) {
        let opcodes = Opcode::iter_on(processor).filter(|opcode| opcode.is_decoded());
        let Some(first) = opcodes.clone().next() else {
            return;
        };
        let (mut all, mut len) = ([first; MOST_OPCODES], 0);
        for (free, opcode) in all.iter_mut().zip(opcodes) {
            (*free, len) = (opcode, len + 1);
            let free_bits = &self.free_bits[usize::from(opcode.signature().is_vopd_y())];
            for bits in formats(opcode).map(|format| &free_bits[format]) {
                bits.store(bits.load(Relaxed) | !opcode.fixed_mask() as u32, Relaxed);
            }
        }

        // A counting sort. Each start moves down from the end of its bucket.
        let start_of = |opcode: Opcode| {
            &self.starts[self.bucket(opcode.fixed_bits() as u32, opcode.signature().is_vopd_y())]
        };
        let add = |start: &AtomicU16, step: u16| {
            start.store(start.load(Relaxed).wrapping_add(step), Relaxed);
            start.load(Relaxed)
        };
        all[..len].iter().for_each(|&it| _ = add(start_of(it), 1));
        self.starts.iter().fold(0, |total, start| add(start, total));
        let mut places = [0_u16; MOST_OPCODES];
        for (place, &opcode) in all[..len].iter().enumerate() {
            places[usize::from(add(start_of(opcode), 1_u16.wrapping_neg()))] = place as u16;
        }
        let opcode_at = |place: u16| all[usize::from(place)];
        let ranges = (0..BUCKETS).map(|it| self.range(it));
        for range in ranges.filter(|it| it.len() > 1) {
            let order = |&it: &u16| (is_extended(opcode_at(it)), precedence(opcode_at(it)), it);
            places[range].sort_unstable_by_key(order);
        }
        for (free, &place) in self.candidates.iter().zip(&places[..len]) {
            let opcode = opcode_at(place);
            free.call_once(|| Candidate {
                mask: opcode.fixed_mask() as u32,
                bits: opcode.fixed_bits() as u32,
                opcode,
                plans: [const { PlanCell::new() }; 2],
            });
        }
    }

    #[inline(always)]
    fn bucket(&self, word: u32, is_second_half: bool) -> usize {
        let free = &self.free_bits[usize::from(is_second_half)][(word >> FORMAT_SHIFT) as usize];
        let key = u64::from(word | free.load(Relaxed));
        (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - BUCKETS.ilog2())) as usize
    }

    /// The plan to try first. This need not wait for the index to be filled: in whichever bucket a
    /// plan is found, it is the first for every dword that has its opcode's bits.
    #[inline(always)]
    pub fn route(word: u32, target: Target) -> &'static PlanCell {
        let index = &INDEXES[target.processor() as usize];
        &index.routes[wave_place(target)][index.bucket(word, false)]
    }

    /// Gives the bucket of `word` a route, unless one has been sought.
    #[inline]
    pub fn add_route(&self, word: u32, target: Target) {
        Self::route(word, target).get_or_seek(|| {
            let all = self.candidates(word, false)?.iter().filter_map(Once::get);
            let all = all.filter(|it| it.opcode.exists_on(target));
            let (place, first) = all.clone().enumerate().find(|it| it.1.fits(word))?;
            // A rival comes earlier, and fits some of the same dwords.
            let is_rival = |it: &Candidate| (it.bits ^ first.bits) & it.mask & first.mask == 0;
            (!all.take(place).any(is_rival)).then(|| first.plan(target))?
        });
    }

    #[inline(always)]
    fn range(&self, bucket: usize) -> Range<usize> {
        let start = |bucket: usize| usize::from(self.starts[bucket].load(Relaxed));
        start(bucket)..start(bucket + 1)
    }

    /// All the opcodes that an instruction may be, among a few others. The plain ones come first,
    /// as they are the most common, and then DPP and SDWA; each in order of precedence.
    #[inline(always)]
    pub fn candidates(&self, word: u32, is_second_half: bool) -> Option<&[Once<Candidate>]> {
        self.candidates
            .get(self.range(self.bucket(word, is_second_half)))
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
    let extended = all
        .iter()
        .rev()
        .map_while(Once::get)
        .take_while(|it| is_extended(it.opcode));
    let (plain, extended) = all.split_at(all.len() - extended.count());
    let all = extended.iter().chain(plain).filter_map(Once::get);
    all.filter(move |candidate| {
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
                        found
                            .iter()
                            .filter_map(Once::get)
                            .any(|it| it.opcode == opcode),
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
