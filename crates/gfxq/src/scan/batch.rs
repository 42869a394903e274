//! Bundles in batches: enough work to share between cores, and little enough to hold at once.

use std::io;

use amdgpu_object::{Bundle, ErrorKind};
use memmap2::Mmap;

use super::files::Source;

/// The most unpacked bytes in a batch, unless one bundle alone is larger. The output of two
/// batches is held at once, and for small kernels it is larger than they are.
const BATCH_BYTES: u64 = 24 << 20;

/// A bundle, or why there is none to read.
pub struct Unit<'a> {
    pub source: &'a Source,
    pub bundle: Result<Bundle<'a>, String>,
}

#[derive(Default)]
pub struct Batch<'a> {
    pub units: Vec<Unit<'a>>,
    unpacked_bytes: u64,
    pub stored_bytes: u64,
}

/// The bundles of one file. In a folder, a file of another kind has none and is no fault.
pub fn units<'a>(source: &'a Source, map: &'a io::Result<Mmap>) -> impl Iterator<Item = Unit<'a>> {
    let unreadable = map.as_ref().err().map(|error| Err(error.to_string()));
    let bundles = map
        .iter()
        .flat_map(|map| amdgpu_object::bundles(map))
        .filter_map(|bundle| match bundle {
            Err(error) if source.is_walked && matches!(error.kind(), ErrorKind::Foreign { .. }) => {
                None
            }
            bundle => Some(bundle.map_err(|error| error.to_string())),
        });
    unreadable
        .into_iter()
        .chain(bundles)
        .map(move |bundle| Unit { source, bundle })
}

pub fn batches<'a>(units: impl Iterator<Item = Unit<'a>>) -> impl Iterator<Item = Batch<'a>> {
    let mut units = units.peekable();
    std::iter::from_fn(move || {
        let mut batch = Batch::default();
        while let Some(unit) = units.next_if(|unit| batch.has_room_for(unit)) {
            batch.unpacked_bytes += unit.size(Bundle::unpacked_bytes);
            batch.stored_bytes += unit.size(Bundle::stored_bytes);
            batch.units.push(unit);
        }
        (!batch.units.is_empty()).then_some(batch)
    })
}

impl<'a> Unit<'a> {
    fn size(&self, measure: fn(&Bundle<'a>) -> u64) -> u64 {
        self.bundle.as_ref().map_or(0, measure)
    }
}

impl Batch<'_> {
    fn has_room_for(&self, unit: &Unit<'_>) -> bool {
        self.units.is_empty()
            || self.unpacked_bytes + unit.size(Bundle::unpacked_bytes) <= BATCH_BYTES
    }
}
