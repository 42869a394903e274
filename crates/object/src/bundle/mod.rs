//! Offload bundles: the code objects of one translation unit, one for each target.

mod compressed;
mod plain;
mod walk;

use std::fmt;
use std::sync::OnceLock;

use crate::CodeObject;
use crate::error::{ObjectError, Place, Result};
use compressed::Compressed;
use plain::Table;
pub use walk::bundles;

/// Code objects that are stored together. A bare code object counts as a bundle of one.
///
/// A compressed bundle is unpacked when its code objects are first asked for, and holds that memory
/// until it is dropped.
#[doc(alias = "OffloadBundleFatBin")]
pub struct Bundle<'a> {
    storage: Storage<'a>,
    place: Place<'static>,
}

enum Storage<'a> {
    Bare(&'a [u8]),
    Plain(Table<'a>),
    Compressed(Compressed<'a>, OnceLock<Result<Vec<u8>>>),
}

impl Bundle<'_> {
    /// Each code object, in the order of the file. One that cannot be read does not hide the others.
    ///
    /// Entries for the host, and entries of bitcode or SPIR-V, are left out.
    pub fn code_objects(&self) -> impl Iterator<Item = Result<CodeObject<'_>, ObjectError>> {
        let objects = match &self.storage {
            Storage::Bare(bytes) => vec![CodeObject::parse(bytes)],
            Storage::Plain(table) => objects_in(table, self.place),
            Storage::Compressed(compressed, unpacked) => {
                let unpacked = unpacked.get_or_init(|| compressed.unpack());
                let objects = unpacked
                    .as_deref()
                    .map_err(Clone::clone)
                    .and_then(|bytes| objects_in_whole(bytes, self.place));
                objects.unwrap_or_else(|error| vec![Err(error.at(self.place))])
            }
        };
        objects.into_iter()
    }

    /// The bytes that the bundle takes in its file.
    pub fn stored_bytes(&self) -> u64 {
        match &self.storage {
            Storage::Bare(bytes) => bytes.len() as u64,
            Storage::Plain(table) => table.end as u64,
            Storage::Compressed(compressed, _) => compressed.end as u64,
        }
    }

    /// The size once unpacked, known without unpacking.
    pub fn unpacked_bytes(&self) -> u64 {
        match &self.storage {
            Storage::Compressed(compressed, _) => compressed.unpacked_bytes,
            _ => self.stored_bytes(),
        }
    }
}

/// The objects of the plain bundle that `bytes` should be, with nothing after it.
fn objects_in_whole<'a>(
    bytes: &'a [u8],
    place: Place<'static>,
) -> Result<Vec<Result<CodeObject<'a>>>> {
    let table = Table::parse(bytes)?;
    let mut objects = objects_in(&table, place);
    if table.is_whole() && bytes[table.end..].iter().any(|&byte| byte != 0) {
        objects.push(Err(ObjectError::damaged(
            "bundle",
            "it goes on after its last entry",
        )
        .at(place)));
    }
    Ok(objects)
}

fn objects_in<'a>(table: &Table<'a>, place: Place<'static>) -> Vec<Result<CodeObject<'a>>> {
    let entries = table.entries.iter().filter(|entry| entry.is_code_object());
    let parsed = entries.map(|entry| {
        let place = Place {
            entry_id: Some(entry.id),
            ..place
        };
        let object = entry
            .contents
            .clone()
            .and_then(|bytes| CodeObject::parse_entry(bytes, place));
        object.map_err(|error| error.at(place))
    });
    parsed.collect()
}

impl fmt::Debug for Bundle<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Bundle")
            .field("stored_bytes", &self.stored_bytes())
            .field("unpacked_bytes", &self.unpacked_bytes())
            .finish_non_exhaustive()
    }
}
