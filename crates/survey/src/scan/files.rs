//! The files that the paths name, and their bytes.

use std::collections::HashSet;
use std::ops::{Deref, Range};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, fs, io};

use walkdir::WalkDir;

/// The bytes of a file, read or mapped.
#[derive(Clone)]
pub struct Contents(Arc<dyn AsRef<[u8]> + Send + Sync>);

impl Contents {
    /// Takes a vector, a map of a file, or anything else that holds bytes.
    pub fn new(bytes: impl AsRef<[u8]> + Send + Sync + 'static) -> Self {
        Self(Arc::new(bytes))
    }

    /// `bytes` without a copy, if they are a part of these.
    pub(super) fn share(&self, bytes: &[u8]) -> Option<Self> {
        let start = bytes.as_ptr().addr().checked_sub(self.as_ptr().addr())?;
        let range = start..start + bytes.len();
        (range.end <= self.len()).then(|| Self::new(Part(self.clone(), range)))
    }
}

struct Part(Contents, Range<usize>);

impl AsRef<[u8]> for Part {
    fn as_ref(&self) -> &[u8] {
        &self.0[self.1.clone()]
    }
}

impl Deref for Contents {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        (*self.0).as_ref()
    }
}

impl fmt::Debug for Contents {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} bytes", self.len())
    }
}

pub type Opener = fn(&Path) -> io::Result<Contents>;

/// Gives `opener` only regular files: opening a pipe would wait for ever.
pub fn open(path: &Path, opener: Opener) -> io::Result<Contents> {
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::other("not a regular file or a folder"));
    }
    opener(path)
}

/// A path that the caller gave, with the bytes that stand for its file if there are any.
pub type Input = (PathBuf, Option<Contents>);

pub struct File {
    pub path: PathBuf,
    /// The path as it is shown.
    pub name: String,
    /// Whether it was found in a folder, where files of other kinds are to be expected.
    pub is_walked: bool,
    /// It is a link to a folder elsewhere, which may be of any size and is not walked.
    pub is_linked_folder: bool,
    pub bytes: u64,
    /// The bytes that the caller gave, or why the walk could not reach it.
    known: Option<Result<Contents, String>>,
}

/// Each path that is not a folder, and the files under each that is, in order of name.
///
/// A link inside a folder counts only if it leads out of all the paths, so `libx.so -> libx.so.1` is
/// listed once, and a folder of links into a build's cache is not taken for empty.
pub fn list(inputs: &[Input]) -> Vec<File> {
    let mut files = Vec::new();
    let mut listed = HashSet::<_>::from_iter(inputs.iter().flat_map(|it| fs::canonicalize(&it.0)));
    for (path, given) in inputs {
        if given.is_some() || !path.is_dir() {
            files.push(File::new(path, false, given.clone().map(Ok)));
            continue;
        }
        for entry in WalkDir::new(path).sort_by_file_name() {
            match entry {
                Ok(entry) if entry.path_is_symlink() && entry.depth() > 0 => {
                    let end = fs::canonicalize(entry.path()).ok().filter(|end| {
                        (end.is_file() || end.is_dir())
                            && !end.ancestors().any(|it| listed.contains(it))
                    });
                    if let Some(end) = end {
                        let is_linked_folder = end.is_dir();
                        listed.extend((!is_linked_folder).then_some(end));
                        files.push(File {
                            is_linked_folder,
                            ..File::new(entry.path(), true, None)
                        });
                    }
                }
                Ok(entry) if !entry.file_type().is_file() => {}
                Ok(entry) => files.push(File::new(entry.path(), true, None)),
                Err(error) => {
                    let cause = (error.io_error()).map_or(error.to_string(), ToString::to_string);
                    let path = error.path().unwrap_or(path);
                    files.push(File::new(path, true, Some(Err(cause))));
                }
            }
        }
    }
    files
}

impl File {
    fn new(path: &Path, is_walked: bool, known: Option<Result<Contents, String>>) -> Self {
        let bytes = match &known {
            Some(Ok(contents)) => contents.len() as u64,
            _ => fs::metadata(path).map_or(0, |metadata| metadata.len()),
        };
        Self {
            path: path.to_owned(),
            name: path.display().to_string(),
            is_walked,
            is_linked_folder: false,
            bytes,
            known,
        }
    }

    pub fn open(&self, opener: Opener) -> io::Result<Contents> {
        match &self.known {
            Some(known) => known.clone().map_err(io::Error::other),
            None => open(&self.path, opener),
        }
    }

    pub fn is_assembly(&self) -> bool {
        let extension = self.path.extension().unwrap_or_default();
        extension.eq_ignore_ascii_case("s") || extension.eq_ignore_ascii_case("asm")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_part_of_the_contents_is_shared() {
        let (contents, other) = (Contents::new(*b"abcdef"), b"cde".to_vec());
        let part = contents.share(&contents[2..5]).unwrap();
        assert_eq!(
            (&part[..], part.as_ptr()),
            (&other[..], contents[2..].as_ptr())
        );
        assert!(contents.share(&other).is_none() && part.share(&contents[3..]).is_none());
    }
}
