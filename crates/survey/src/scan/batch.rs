//! Bundles in batches: enough work to share between cores, and little enough to hold at once.

use amdgpu_object::Bundle;

use super::units::{Part, Unit};

/// The most unpacked bytes in a batch, unless one bundle alone is larger. The output of two
/// batches is held at once, and for small kernels it is larger than they are.
const BATCH_BYTES: u64 = 24 << 20;

#[derive(Default)]
pub struct Batch<'a> {
    pub units: Vec<(Unit<'a>, Part<'a>)>,
    unpacked_bytes: u64,
    pub stored_bytes: u64,
}

pub fn batches<'a>(
    units: impl Iterator<Item = (Unit<'a>, Part<'a>)>,
) -> impl Iterator<Item = Batch<'a>> {
    let mut units = units.peekable();
    std::iter::from_fn(move || {
        let mut batch = Batch::default();
        while let Some((unit, part)) = units.next_if(|(_, part)| batch.has_room_for(part)) {
            batch.unpacked_bytes += part.size(Bundle::unpacked_bytes);
            batch.stored_bytes += part.size(Bundle::stored_bytes);
            batch.units.push((unit, part));
        }
        (!batch.units.is_empty()).then_some(batch)
    })
}

impl Batch<'_> {
    fn has_room_for(&self, part: &Part<'_>) -> bool {
        self.units.is_empty()
            || self.unpacked_bytes + part.size(Bundle::unpacked_bytes) <= BATCH_BYTES
    }
}
