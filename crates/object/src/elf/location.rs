//! A place in a code object's code or data.

/// A place in a code object's code or data.
///
/// A linked object has one range of addresses. Before that, each section has its own, from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Location {
    section: Option<u32>,
    address: u64,
}

impl Location {
    pub(super) fn new(is_linked: bool, section: u32, address: u64) -> Self {
        Self {
            section: (!is_linked).then_some(section),
            address,
        }
    }

    /// The address from the load address, or before linking from the start of the section.
    pub fn address(self) -> u64 {
        self.address
    }

    /// The index of the section that the address counts from. A linked object needs none.
    pub fn section(self) -> Option<u32> {
        self.section
    }

    /// Another address in the same range of addresses, such as the target of a branch from here.
    #[must_use]
    pub fn with_address(self, address: u64) -> Self {
        Self { address, ..self }
    }

    pub(super) fn offset_by(self, bytes: i64) -> Option<Self> {
        Some(self.with_address(self.address.checked_add_signed(bytes)?))
    }

    /// How many bytes this is past `start`.
    pub(super) fn offset_from(self, start: Self) -> Option<usize> {
        let offset = self.address.checked_sub(start.address)?;
        usize::try_from(offset)
            .ok()
            .filter(|_| self.section == start.section)
    }
}
