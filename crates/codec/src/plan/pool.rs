//! Values that are kept once each in static memory, and known by a small number.

use core::hash::{BuildHasher, Hash};
use core::sync::atomic::{AtomicUsize, Ordering};

use foldhash::fast::FixedState;
use spin::Once;

const CHAINS: usize = 1024;
/// The places before this stay empty, so that their numbers can stand for other things.
const FIRST_PLACE: usize = 2;

/// A hash table with chains. Its values lie side by side, so that few pages are touched.
#[repr(C, align(64))]
pub struct Pool<T, const N: usize> {
    values: [Once<T>; N],
    /// The place of the first value of each chain, and of the one that follows each value.
    firsts: [Once<u16>; CHAINS],
    nexts: [Once<u16>; N],
    len: AtomicUsize,
}

impl<T, const N: usize> Pool<T, N> {
    pub const fn new() -> Self {
        Self {
            values: [const { Once::new() }; N],
            firsts: [const { Once::new() }; CHAINS],
            nexts: [const { Once::new() }; N],
            len: AtomicUsize::new(0),
        }
    }

    #[inline(always)]
    pub fn get(&self, place: u16) -> Option<&T> {
        self.values.get(usize::from(place))?.get()
    }

    /// The value with this key, which `new` makes for its place if there is none. `None` if it is full.
    pub fn share(
        &self,
        key: impl Hash,
        has_key: impl Fn(&T) -> bool,
        new: impl Fn(u16) -> T,
    ) -> Option<&T> {
        let add = || {
            let place = FIRST_PLACE + self.len.fetch_add(1, Ordering::Relaxed);
            self.values.get(place).map_or(0, |free| {
                free.call_once(|| new(place as u16));
                place as u16
            })
        };
        let mut link = &self.firsts[FixedState::default().hash_one(key) as usize % CHAINS];
        loop {
            let place = *link.call_once(add);
            match self.get(place)? {
                value if has_key(value) => return Some(value),
                _ => link = &self.nexts[usize::from(place)],
            }
        }
    }

    #[cfg(test)]
    pub fn has_room(&self) -> bool {
        self.len.load(Ordering::Relaxed) < N * 7 / 8
    }
}
