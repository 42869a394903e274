//! The bytes to analyse, and what an object file knows about them.

use alloc::vec::Vec;
use core::fmt;
use core::ops::Range;

use amdgpu_codec::Inst;

/// What an object file says of a section of code. One serves all the kernels in the section.
#[derive(Clone, Debug, Default)]
pub struct Outline {
    functions: Vec<Range<u64>>,
    relocations: Vec<u64>,
}

impl Outline {
    /// The same outline, with the addresses of the kernels and functions, in any order. To run past
    /// the end of one is a fault.
    #[must_use]
    pub fn with_functions(mut self, functions: impl IntoIterator<Item = Range<u64>>) -> Self {
        self.functions.extend(functions);
        self.functions.sort_by_key(|function| function.start);
        self
    }

    /// The same outline, with the addresses of the fields that a linker has yet to fill in, in any
    /// order. A branch or call that depends on one has an unknown target.
    #[must_use]
    pub fn with_relocations(mut self, relocations: impl IntoIterator<Item = u64>) -> Self {
        self.relocations.extend(relocations);
        self.relocations.sort_unstable();
        self
    }
}

/// Executable bytes at an address, with the place where a wave starts.
///
/// Give a whole section, so that calls can be followed. Only what is reachable is read.
#[derive(Clone, Copy)]
pub struct Code<'a> {
    bytes: &'a [u8],
    address: u64,
    entry: u64,
    functions: &'a [Range<u64>],
    relocations: &'a [u64],
    instructions: &'a [(u64, Inst)],
}

impl<'a> Code<'a> {
    /// The code whose first byte is at `address`. A wave starts there.
    pub const fn new(bytes: &'a [u8], address: u64) -> Self {
        Self {
            bytes,
            address,
            entry: address,
            functions: &[],
            relocations: &[],
            instructions: &[],
        }
    }

    /// The same code, with a wave starting at another address.
    #[must_use]
    pub const fn with_entry(self, entry: u64) -> Self {
        Self { entry, ..self }
    }

    /// The same code, with what its object file says of it.
    #[must_use]
    pub const fn with_outline(self, outline: &'a Outline) -> Self {
        Self {
            functions: outline.functions.as_slice(),
            relocations: outline.relocations.as_slice(),
            ..self
        }
    }

    /// The same code, with instructions that the caller has already, each at its address and in
    /// order. They are taken as they are, and only the bytes between them are decoded.
    #[must_use]
    pub const fn with_instructions(self, instructions: &'a [(u64, Inst)]) -> Self {
        Self {
            instructions,
            ..self
        }
    }

    /// Those of the caller's instructions that start at `address` or later.
    pub(crate) fn instructions_from(&self, address: u64) -> &'a [(u64, Inst)] {
        let before = |&(start, _): &(u64, Inst)| start < address;
        &self.instructions[self.instructions.partition_point(before)..]
    }

    pub(crate) const fn entry(&self) -> u64 {
        self.entry
    }

    /// The bytes from `address` on. There are none outside the code.
    pub(crate) fn bytes_from(&self, address: u64) -> &'a [u8] {
        let offset = address
            .checked_sub(self.address)
            .and_then(|it| usize::try_from(it).ok());
        let rest = offset
            .and_then(|offset| self.bytes.get(offset..))
            .unwrap_or_default();
        let room = usize::try_from(u64::MAX - address).unwrap_or(usize::MAX);
        &rest[..rest.len().min(room)]
    }

    /// Where straight-line code that starts at `address` must have ended: with its function, or
    /// else where the next one starts.
    pub(crate) fn end_after(&self, address: u64) -> u64 {
        let next = self
            .functions
            .partition_point(|function| function.start <= address);
        let own_end = self.functions[..next].last().map(|function| function.end);
        let next_start = self.functions.get(next).map(|function| function.start);
        let end = own_end.filter(|&end| end > address).or(next_start);
        end.unwrap_or(u64::MAX)
            .min(address + self.bytes_from(address).len() as u64)
    }

    /// The kernel or function that holds `address`, or else all that lies between its neighbours.
    pub(crate) fn extent_around(&self, address: u64) -> Range<u64> {
        let next = self
            .functions
            .partition_point(|function| function.start <= address);
        let start = match self.functions[..next].last() {
            Some(own) if own.end > address => own.start,
            Some(earlier) => earlier.end,
            None if self.entry <= address => self.entry,
            None => self.address,
        };
        start..self.end_after(address)
    }

    pub(crate) fn starts_function(&self, address: u64) -> bool {
        self.functions
            .binary_search_by_key(&address, |function| function.start)
            .is_ok()
    }

    pub(crate) fn is_relocated(&self, addresses: Range<u64>) -> bool {
        let first = self
            .relocations
            .partition_point(|&field| field < addresses.start);
        self.relocations
            .get(first)
            .is_some_and(|field| addresses.contains(field))
    }
}

impl fmt::Debug for Code<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Code")
            .field("address", &self.address)
            .field("size_bytes", &self.bytes.len())
            .field("entry", &self.entry)
            .finish_non_exhaustive()
    }
}
