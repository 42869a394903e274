//! The names of the macros that a file defines, in memory that does not grow.

use core::fmt;

const CAPACITY: usize = 1024;

/// A set of names, kept as their hashes.
#[derive(Clone)]
pub(super) struct MacroNames {
    /// The first `len` are in use, in order.
    hashes: [u32; CAPACITY],
    len: usize,
    /// Some macros are not in the set: another file defines them, or there are too many.
    is_incomplete: bool,
}

/// FNV-1a.
fn hash(name: &str) -> u32 {
    name.bytes().fold(0x811c_9dc5, |hash, byte| {
        (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193)
    })
}

impl MacroNames {
    pub fn insert(&mut self, name: &str) {
        match self.hashes[..self.len].binary_search(&hash(name)) {
            Ok(_) => {}
            Err(_) if self.len == CAPACITY => self.admit_any(),
            Err(index) => {
                self.hashes.copy_within(index..self.len, index + 1);
                self.hashes[index] = hash(name);
                self.len += 1;
            }
        }
    }

    pub fn admit_any(&mut self) {
        self.is_incomplete = true;
    }

    #[inline]
    pub fn contains(&self, name: &str) -> bool {
        self.len > 0 && self.hashes[..self.len].binary_search(&hash(name)).is_ok()
    }

    /// Whether a name that the assembler does not know could be a macro.
    pub fn may_contain(&self, name: &str) -> bool {
        self.is_incomplete || self.contains(name)
    }
}

impl Default for MacroNames {
    fn default() -> Self {
        Self {
            hashes: [0; CAPACITY],
            len: 0,
            is_incomplete: false,
        }
    }
}

impl fmt::Debug for MacroNames {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MacroNames")
            .field("len", &self.len)
            .finish_non_exhaustive()
    }
}
