//! What a caller may choose about the reading of containers.

use crate::error::{Result, within};
use crate::limits;

/// How containers are read. [`bundles`](crate::bundles) uses the defaults.
///
/// ```
/// # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/fixtures/demo-compressed.hipfb");
/// let file = std::fs::read(path)?;
/// let options = amdgpu_object::ReadOptions::new().with_hash_check(true).with_unpacked_limit(8 << 30);
/// for bundle in options.bundles(&file) {
///     assert!(bundle?.code_objects().all(|object| object.is_ok()));
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ReadOptions {
    pub(super) checks_hashes: bool,
    unpacked_limit: Option<u64>,
}

impl ReadOptions {
    /// The defaults: no hash is checked, and the [`limits`] hold.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether a compressed bundle must match its hash. That takes longer than unpacking it.
    #[must_use]
    pub fn with_hash_check(self, checks_hashes: bool) -> Self {
        Self {
            checks_hashes,
            ..self
        }
    }

    /// The most bytes that one bundle may unpack to, in place of both [`limits::UNPACKED_BYTES`]
    /// and [`limits::UNPACKED_RATIO`]. It also raises what a whole file may unpack to at any ratio.
    #[must_use]
    pub fn with_unpacked_limit(self, bytes: u64) -> Self {
        Self {
            unpacked_limit: Some(bytes),
            ..self
        }
    }

    pub(super) fn check_size(self, unpacked_bytes: u64) -> Result<()> {
        // No allocation can be larger, and sums of such sizes do not overflow.
        let limit = self
            .unpacked_limit
            .unwrap_or(limits::UNPACKED_BYTES)
            .min(isize::MAX as u64);
        within("unpacked bytes in a bundle", unpacked_bytes, limit)
    }

    /// Many small bundles must not each have what a small bundle may.
    pub(super) fn check_total(self, unpacked_bytes: u64, stored_bytes: u64) -> Result<()> {
        let at_any_ratio =
            limits::UNPACKED_BYTES_AT_ANY_RATIO.max(self.unpacked_limit.unwrap_or(0));
        let limit = at_any_ratio.saturating_add(stored_bytes * limits::UNPACKED_RATIO);
        within(
            "unpacked bytes for a file of its size",
            unpacked_bytes,
            limit,
        )
    }

    pub(super) fn check_ratio(self, unpacked_bytes: u64, stored_bytes: usize) -> Result<()> {
        let by_ratio =
            (stored_bytes as u64 * limits::UNPACKED_RATIO).max(limits::UNPACKED_BYTES_AT_ANY_RATIO);
        within(
            "unpacked bytes for a bundle of its size",
            unpacked_bytes,
            self.unpacked_limit.unwrap_or(by_ratio),
        )
    }
}
