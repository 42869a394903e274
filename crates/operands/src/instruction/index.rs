//! A hash index of the mnemonics, built on first use in static memory.

use core::sync::atomic::AtomicU16;
use core::sync::atomic::Ordering::Relaxed;

use once_cell::race::OnceBool;

use crate::generated::instructions::MNEMONICS;

const BITS: u32 = 13;
const _: () = assert!(
    MNEMONICS.len() < 1 << (BITS - 1),
    "the index must stay half empty"
);

/// A mnemonic's number plus one, or 0.
static BUCKETS: [AtomicU16; 1 << BITS] = [const { AtomicU16::new(0) }; 1 << BITS];
static IS_BUILT: OnceBool = OnceBool::new();

/// The buckets where `name` may be, in order.
#[inline]
fn probes(name: &str) -> impl Iterator<Item = &'static AtomicU16> {
    let mix =
        |hash: u64, word: u64| (hash.rotate_left(23) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let bytes = name.as_bytes();
    let hash = match bytes.last_chunk() {
        Some(&last) => {
            let words = bytes
                .as_chunks()
                .0
                .iter()
                .map(|&word| u64::from_le_bytes(word));
            mix(
                words.fold(bytes.len() as u64, mix),
                u64::from_le_bytes(last),
            )
        }
        None => mix(
            0,
            bytes
                .iter()
                .fold(0, |word, &byte| word << 8 | u64::from(byte)),
        ),
    };
    ((hash >> (64 - BITS)) as usize..).map(|place| &BUCKETS[place % BUCKETS.len()])
}

/// Threads that race insert the same names in the same order, so they store the same values.
#[cold]
fn build() -> bool {
    for number in 0..MNEMONICS.len() {
        let is_free = |bucket: &&AtomicU16| [0, number + 1].contains(&bucket.load(Relaxed));
        if let Some(bucket) = probes(MNEMONICS.name(number)).find(is_free) {
            bucket.store(number + 1, Relaxed);
        }
    }
    true
}

#[inline]
pub(super) fn find(name: &str) -> Option<u16> {
    IS_BUILT.get_or_init(build);
    for bucket in probes(name) {
        let number = bucket.load(Relaxed).checked_sub(1)?;
        if MNEMONICS.bytes(number) == name.as_bytes() {
            return Some(number);
        }
    }
    None
}
