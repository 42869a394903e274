//! A note as text: the YAML between `.amdgpu_metadata` and `.end_amdgpu_metadata`.

mod indent;
mod print;
mod read;
mod scalar;

use super::note::MetadataNote;
use crate::error::ObjectError;
pub use read::YamlError;

impl MetadataNote<'_> {
    /// Reads and verifies YAML as `llvm-mc` does, and gives the note that it would.
    ///
    /// ```
    /// use amdgpu_object::MetadataNote;
    ///
    /// let note = MetadataNote::from_yaml("amdhsa.version: [1, 2]\namdhsa.kernels: []")?;
    /// assert!(note.kernels()?.is_empty());
    ///
    /// let error = MetadataNote::from_yaml("amdhsa.kernels:\n- .name: saxpy").unwrap_err();
    /// assert_eq!(error.line(), 2);
    /// assert!(error.to_string().starts_with("a kernel lacks .symbol, "));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// As in LLVM, quotes do not make a string of `"12"`, but the tag `!str` does; a tab may indent;
    /// and a line inside brackets may start in any column. LLVM also takes some malformed YAML that
    /// is refused here, such as two commas in a row, and it reads `0x1p3` as a float where this reads
    /// a string.
    ///
    /// # Errors
    ///
    /// The text is not YAML, a key that is required is missing, or a known key has a wrong value.
    pub fn from_yaml(text: &str) -> Result<MetadataNote<'static>, YamlError> {
        read::note(text, &[])
    }

    /// The register counts that every kernel must have.
    pub const COUNT_KEYS: [&'static str; 2] = [".sgpr_count", ".vgpr_count"];

    /// As [`from_yaml`](Self::from_yaml), for a note whose [counts](Self::COUNT_KEYS) may be still to come.
    ///
    /// # Errors
    ///
    /// As for [`from_yaml`](Self::from_yaml).
    pub fn from_uncounted_yaml(text: &str) -> Result<MetadataNote<'static>, YamlError> {
        read::note(text, &Self::COUNT_KEYS)
    }

    /// The note as YAML that [`from_yaml`](Self::from_yaml) and `llvm-mc` read back.
    ///
    /// # Errors
    ///
    /// The note is damaged, or holds what YAML cannot: binary data, or a map or array as a key.
    pub fn to_yaml(&self) -> Result<String, ObjectError> {
        print::document(&self.to_value()?)
    }
}
