//! Finding the bundles of a file.
//!
//! A host library's `.hip_fatbin` holds one bundle for each translation unit, with zeros between
//! them. They are walked by their declared sizes. The magic is searched for only where that cannot
//! be done: after damage, or in a library whose section table is gone.

use std::sync::OnceLock;

use memchr::memmem;

use super::compressed::{self, Compressed};
use super::plain::{self, Table};
use super::{Bundle, Storage};
use crate::error::{ErrorKind, ObjectError, Place, Result, within};
use crate::{elf, limits};

/// The bundles of a file: a host library or program, a standalone bundle, or a bare code object.
///
/// A damaged bundle is an `Err`, and the walk goes on after it. A file of any other kind gives one
/// [`ErrorKind::Foreign`].
///
/// ```no_run
/// let file = std::fs::read("librocrand.so")?;
/// for bundle in amdgpu_object::bundles(&file) {
///     for object in bundle?.code_objects() {
///         println!("{}", object?.target_id());
///     }
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn bundles(file: &[u8]) -> impl Iterator<Item = Result<Bundle<'_>, ObjectError>> {
    let mut walk = Walk {
        bytes: file,
        position: 0,
        mode: Mode::BySize,
        found: 0,
        damaged: 0,
    };
    let mut first = None;
    if elf::is_amdgpu(file) {
        first = Some(Ok(Bundle {
            storage: Storage::Bare(file),
            place: Place::default(),
        }));
        walk.finish();
    } else if !file.starts_with(plain::MAGIC) && !file.starts_with(compressed::MAGIC) {
        first = walk.enter_host().err().map(Err);
    }
    first.into_iter().chain(walk)
}

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    BySize,
    /// Search for the next bundle, and go on by size from there.
    AfterDamage,
    /// Bundles lie among other data, so search for each.
    BySearch,
}

struct Walk<'a> {
    /// The file, up to where its bundles end.
    bytes: &'a [u8],
    position: usize,
    mode: Mode,
    found: u64,
    damaged: u64,
}

impl<'a> Walk<'a> {
    /// Narrows the walk to a host file's bundles. After an error, what is left may still be walked.
    fn enter_host(&mut self) -> Result<()> {
        match elf::fat_binary(self.bytes) {
            Ok(Some(section)) => {
                (self.bytes, self.position) = (&self.bytes[..section.end], section.start);
                Ok(())
            }
            Err(error) if matches!(error.kind(), ErrorKind::Foreign { .. }) => {
                self.finish();
                Err(error)
            }
            without_sections => {
                self.mode = Mode::BySearch;
                if self.seek() {
                    return without_sections.map(drop);
                }
                let found = match without_sections {
                    Ok(_) => "a host ELF file with no offload bundle",
                    Err(_) => {
                        "a truncated or damaged host ELF file, with no offload bundle in what is left"
                    }
                };
                Err(ErrorKind::Foreign { found }.into())
            }
        }
    }

    fn finish(&mut self) {
        self.position = self.bytes.len();
    }

    /// Moves to where the next bundle should start, and says whether there is such a place.
    fn seek(&mut self) -> bool {
        let rest = &self.bytes[self.position..];
        let skipped = match self.mode {
            Mode::BySize => rest.iter().position(|&byte| byte != 0),
            Mode::AfterDamage | Mode::BySearch => search(rest),
        };
        self.position += skipped.unwrap_or(rest.len());
        skipped.is_some()
    }

    fn read(&mut self, place: Place<'static>) -> Result<Bundle<'a>> {
        let rest = &self.bytes[self.position..];
        let (storage, is_whole) = if rest.starts_with(compressed::MAGIC) {
            (
                Storage::Compressed(Compressed::parse(rest)?, OnceLock::new()),
                true,
            )
        } else {
            plain::check_magic(rest)?;
            let table = Table::parse(rest)?;
            let is_whole = table.is_whole();
            (Storage::Plain(table), is_whole)
        };
        let bundle = Bundle { storage, place };
        self.advance(bundle.stored_bytes() as usize, is_whole);
        Ok(bundle)
    }

    fn advance(&mut self, bytes: usize, is_whole: bool) {
        self.position += bytes;
        self.damaged += u64::from(!is_whole);
        if self.mode != Mode::BySearch {
            self.mode = if is_whole {
                Mode::BySize
            } else {
                Mode::AfterDamage
            };
        }
    }
}

impl<'a> Iterator for Walk<'a> {
    type Item = Result<Bundle<'a>>;

    fn next(&mut self) -> Option<Self::Item> {
        if !self.seek() {
            return None;
        }
        self.found += 1;
        let allowed = within("bundles in a file", self.found, limits::BUNDLES).and_then(|()| {
            within(
                "damaged bundles in a file",
                self.damaged,
                limits::DAMAGED_BUNDLES,
            )
        });
        if let Err(error) = allowed {
            self.finish();
            return Some(Err(error));
        }
        let place = Place {
            bundle_offset: Some(self.position),
            entry_id: None,
        };
        Some(self.read(place).map_err(|error| {
            self.advance(1, false);
            error.at(place)
        }))
    }
}

/// The offset of the first bundle of either kind.
pub(super) fn search(bytes: &[u8]) -> Option<usize> {
    // Window by window, so that one kind is not sought to the end for each bundle of the other.
    const WINDOW: usize = 1 << 14;
    (0..bytes.len()).step_by(WINDOW).find_map(|start| {
        let rest = &bytes[start..];
        let window = &rest[..rest.len().min(WINDOW + plain::MAGIC.len())];
        let plain = memmem::find(window, plain::MAGIC);
        let compressed = memmem::find_iter(window, compressed::MAGIC)
            .find(|&at| compressed::is_likely_start(&rest[at..]));
        plain
            .into_iter()
            .chain(compressed)
            .min()
            .map(|at| start + at)
    })
}
