//! Reading ranges and little-endian fields that a file declares, and may not hold.

use crate::error::{ErrorKind, Result};

/// The `size` bytes at `offset`, which hold `what`.
pub(crate) fn range<'a>(
    bytes: &'a [u8],
    offset: u64,
    size: u64,
    what: &'static str,
) -> Result<&'a [u8]> {
    let (needed_bytes, length) = (offset.saturating_add(size), bytes.len() as u64);
    if needed_bytes > length {
        return Err(ErrorKind::Truncated {
            what,
            needed_bytes,
            bytes: length,
        }
        .into());
    }
    Ok(&bytes[offset as usize..needed_bytes as usize])
}

/// The fields of a header, in order.
pub(crate) struct Fields<'a> {
    bytes: &'a [u8],
    position: usize,
    what: &'static str,
}

impl<'a> Fields<'a> {
    pub fn new(bytes: &'a [u8], what: &'static str) -> Self {
        Self {
            bytes,
            position: 0,
            what,
        }
    }

    pub fn position(&self) -> usize {
        self.position
    }

    pub fn take(&mut self, size: u64) -> Result<&'a [u8]> {
        let field = range(self.bytes, self.position as u64, size, self.what)?;
        self.position += field.len();
        Ok(field)
    }

    /// An unsigned field of at most 8 bytes.
    pub fn integer(&mut self, size: u64) -> Result<u64> {
        let field = self.take(size)?;
        Ok(field
            .iter()
            .rev()
            .fold(0, |value, &byte| value << 8 | u64::from(byte)))
    }
}
