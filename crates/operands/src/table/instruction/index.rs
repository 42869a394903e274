//! A hash index of the mnemonics, which the compiler builds.

use crate::table::generated::instructions::MNEMONICS;

const BITS: u32 = 13;
const LEN: usize = 1 << BITS;

/// A mnemonic's number plus one, or 0. A name is in the first free bucket from that of its hash.
static BUCKETS: [u16; LEN] = {
    assert!(
        (MNEMONICS.len() as usize) < LEN / 2,
        "the index must stay half empty"
    );
    let (mut buckets, mut number) = ([0; LEN], 0);
    while number < MNEMONICS.len() {
        let mut place = hash(MNEMONICS.bytes(number));
        while buckets[place] != 0 {
            place = (place + 1) % LEN;
        }
        number += 1;
        buckets[place] = number;
    }
    buckets
};

/// Mixes in eight bytes at a time; the last eight may overlap those before.
#[inline]
const fn hash(name: &[u8]) -> usize {
    const fn mix(hash: u64, word: u64) -> u64 {
        (hash.rotate_left(23) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    }
    let (mut hash, mut rest) = (name.len() as u64, name);
    if let Some(last) = name.last_chunk() {
        while let Some((word, others)) = rest.split_first_chunk() {
            (hash, rest) = (mix(hash, u64::from_le_bytes(*word)), others);
        }
        hash = mix(hash, u64::from_le_bytes(*last));
    } else {
        while let [byte, others @ ..] = rest {
            (hash, rest) = (mix(hash, *byte as u64), others);
        }
    }
    (hash >> (64 - BITS)) as usize
}

#[inline]
pub(super) fn find(name: &str) -> Option<u16> {
    let mut place = hash(name.as_bytes());
    loop {
        let number = BUCKETS[place % LEN].checked_sub(1)?;
        if MNEMONICS.bytes(number) == name.as_bytes() {
            return Some(number);
        }
        place += 1;
    }
}

/// The same for the compiler, which cannot compare slices in one step.
pub(super) const fn find_early(name: &[u8]) -> Option<u16> {
    let mut place = hash(name);
    while let Some(number) = BUCKETS[place].checked_sub(1) {
        let known = MNEMONICS.bytes(number);
        if known.len() == name.len() && ends_with(name, known) {
            return Some(number);
        }
        place = (place + 1) % LEN;
    }
    None
}

pub(super) const fn ends_with(mut name: &[u8], mut end: &[u8]) -> bool {
    while let ([rest @ .., letter], [others @ .., wanted]) = (name, end) {
        if *letter != *wanted {
            return false;
        }
        (name, end) = (rest, others);
    }
    end.is_empty()
}
