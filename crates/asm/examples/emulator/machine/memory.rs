//! Memory: a few buffers, far apart, so that a stray access is caught.

use std::collections::BTreeMap;

use super::Result;

/// Each buffer starts just below a multiple of this, so that a lost carry in an address shows.
const SPACING: u64 = 1 << 36;

#[derive(Default)]
pub struct Memory(BTreeMap<u64, Vec<u8>>);

impl Memory {
    pub fn allocate(&mut self, bytes: Vec<u8>) -> u64 {
        let address = (self.0.len() as u64 + 1) * SPACING - 256;
        self.0.insert(address, bytes);
        address
    }

    pub fn dword(&mut self, address: u64) -> Result<&mut [u8; 4]> {
        let dword = self.bytes(address)?.first_chunk_mut();
        Ok(dword.ok_or_else(|| format!("a fault at address {address:#x}"))?)
    }

    /// The bytes from `address` to the end of its buffer.
    pub fn bytes(&mut self, address: u64) -> Result<&mut [u8]> {
        let buffer = self.0.range_mut(..=address).next_back();
        let rest = buffer.and_then(|(start, bytes)| bytes.get_mut((address - start) as usize..));
        Ok(rest.ok_or_else(|| format!("a fault at address {address:#x}"))?)
    }

    pub fn load(&mut self, address: u64) -> Result<u32> {
        Ok(u32::from_le_bytes(*self.dword(address)?))
    }
}
