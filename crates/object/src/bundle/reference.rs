//! A library's reference to the kpack archives that its kernels were moved to.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::contents::Bundle;
use super::kpack::parse_value;
use crate::elf::{self, DeviceCode};
use crate::error::{ObjectError, Result, within};
use crate::limits;
use crate::metadata::MetadataValue as Value;

/// What stands for the target in a search path.
const PLACEHOLDER: &str = "@GFXARCH@";
const WHAT: &str = "kpack reference";

/// Where a library's kernels are, if they were moved into kpack archives.
///
/// ```
/// use amdgpu_object::{KpackReference, ReadOptions};
///
/// # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/fixtures/rocm/lib/libdemo.so");
/// let library = std::fs::read(path)?;
/// let reference = KpackReference::in_library(&library).expect("its kernels were moved")?;
/// let mut kernels = 0;
/// for archive in reference.archives(path.as_ref())? {
///     for bundle in ReadOptions::new().kpack_bundles(&std::fs::read(archive)?) {
///         let bundle = bundle?;
///         if reference.owns(&bundle) {
///             for object in bundle.code_objects() {
///                 kernels += object?.kernels()?.len();
///             }
///         }
///     }
/// }
/// assert_eq!(kernels, 9);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// For such a library, `bundles` gives `ErrorKind::InKpack`. `KpackReference::in_library` reads
/// the reference, `archives` lists the files that it leads to, and `owns` picks the library's
/// bundles from them. Paths count from the library's folder, after links are resolved.
#[doc(alias = ".rocm_kpack_ref")]
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KpackReference {
    name: String,
    search_paths: Vec<String>,
}

impl KpackReference {
    /// The reference of a host library or program, or why it cannot be read. Other files have none,
    /// and nor has one whose sections cannot be found, which [`bundles`](crate::bundles) reports.
    pub fn in_library(file: &[u8]) -> Option<Result<Self, ObjectError>> {
        match elf::device_code(file) {
            Ok(DeviceCode::KpackReference(section)) => Some(Self::parse(section)),
            _ => None,
        }
    }

    pub(super) fn parse(section: &[u8]) -> Result<Self> {
        let table = parse_value(section, WHAT)?;
        let missing = |key| {
            ObjectError::damaged(
                WHAT,
                format_args!("`{key}` is missing or of the wrong type"),
            )
        };
        let name = table
            .get("kernel_name")
            .and_then(Value::as_str)
            .ok_or_else(|| missing("kernel_name"))?;
        let paths = table
            .get("kpack_search_paths")
            .and_then(Value::as_array)
            .filter(|paths| !paths.is_empty());
        let paths: Option<Vec<_>> = paths.and_then(|paths| {
            paths
                .iter()
                .map(|path| path.as_str().map(str::to_owned))
                .collect()
        });
        let search_paths = paths.ok_or_else(|| missing("kpack_search_paths"))?;
        within(
            "search paths for kpack archives",
            search_paths.len() as u64,
            limits::KPACK_SEARCH_PATHS,
        )?;
        Ok(Self {
            name: name.to_owned(),
            search_paths,
        })
    }

    /// What the archives call the library.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Where the archives are, from the library's folder. `@GFXARCH@` stands for any target.
    pub fn search_paths(&self) -> impl Iterator<Item = &str> {
        self.search_paths.iter().map(String::as_str)
    }

    /// The files that the search paths of the library at `library` lead to, in their order and
    /// each once, with links resolved. It lists folders, and opens no file.
    ///
    /// # Errors
    ///
    /// The library is not at that path, or a folder exists and cannot be listed.
    pub fn archives(&self, library: &Path) -> io::Result<Vec<PathBuf>> {
        let mut folder = fs::canonicalize(library)?;
        folder.pop();
        let mut found = Vec::new();
        for pattern in self.search_paths() {
            for path in expand(&folder, pattern)?
                .iter()
                .filter(|path| path.is_file())
            {
                let path = fs::canonicalize(path)?;
                if !found.contains(&path) {
                    found.push(path);
                }
            }
        }
        Ok(found)
    }

    /// Whether this bundle of an archive is the library's. One archive serves many libraries.
    pub fn owns(&self, bundle: &Bundle<'_>) -> bool {
        let index = bundle
            .kpack_key()
            .and_then(|(key, _)| key.strip_prefix(&self.name));
        index.is_some_and(|index| index.is_empty() || index.starts_with('#'))
    }
}

/// The paths that `pattern` gives with each target that its folder has an entry for.
fn expand(base: &Path, pattern: &str) -> io::Result<Vec<PathBuf>> {
    let Some((before, after)) = pattern.split_once(PLACEHOLDER) else {
        return Ok(vec![base.join(pattern)]);
    };
    let (folder, prefix) = before.split_at(before.rfind('/').map_or(0, |slash| slash + 1));
    let (folder, suffix) = (
        base.join(folder),
        after.split('/').next().unwrap_or_default(),
    );
    if !folder.is_dir() {
        return Ok(Vec::new());
    }
    let mut paths = Vec::new();
    for entry in fs::read_dir(folder)? {
        let name = entry?.file_name();
        let target = name
            .to_str()
            .and_then(|name| name.strip_prefix(prefix)?.strip_suffix(suffix));
        if let Some(target) = target.filter(|target| target.starts_with("gfx")) {
            paths.push(base.join(format!("{before}{target}{after}")));
        }
    }
    paths.sort();
    Ok(paths)
}
