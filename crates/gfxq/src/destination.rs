//! Writing a file whole or not at all, and never over a file that was read.

use std::collections::HashMap;
use std::fs::{self, Metadata};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
use same_file::Handle;

use crate::output::Output;

/// The path that stands for standard input or output.
pub fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// The files that a run reads, which it must not write under any name.
#[derive(Default)]
pub struct ReadFiles {
    /// Only files of one size can be the same, so few need be opened to tell.
    by_size: HashMap<u64, Vec<PathBuf>>,
}

impl ReadFiles {
    /// `-` is standard input.
    pub fn new(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        let mut files = Self::default();
        files.extend(paths);
        files
    }

    pub fn extend(&mut self, paths: impl IntoIterator<Item = impl AsRef<Path>>) {
        for path in paths {
            let path = path.as_ref();
            let metadata = match is_standard_stream(path) {
                true => Handle::stdin().and_then(|it| it.as_file().metadata()),
                false => fs::metadata(path),
            };
            if let Some(metadata) = metadata.ok().filter(Metadata::is_file) {
                let alike = self.by_size.entry(metadata.len()).or_default();
                alike.push(path.to_owned());
            }
        }
    }

    /// Writes to the path that the user gave, where `-` is standard output. A link is followed.
    pub fn write(&self, path: &Path, bytes: &[u8], output: &mut Output) -> anyhow::Result<()> {
        let written = if is_standard_stream(path) {
            let spared = Handle::stdout().map_or(Ok(()), |it| self.spare(&it));
            spared.and_then(|()| output.write_all(bytes))
        } else if fs::metadata(path).is_ok_and(|it| !it.is_file()) {
            // A device or a pipe cannot be replaced, and has no contents to lose.
            fs::write(path, bytes)
        } else {
            end_of_links(path).and_then(|path| self.replace(&path, bytes))
        };
        written.with_context(|| format!("cannot write {}", path.display()))
    }

    /// Puts a new file at `path`. A link that is there is replaced, and what it points to is left alone.
    pub fn replace(&self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        let old = fs::symlink_metadata(path).ok().filter(Metadata::is_file);
        if let Some(old) = &old {
            if self.by_size.contains_key(&old.len()) {
                self.spare(&Handle::from_path(path)?)?;
            }
            if old.permissions().readonly() {
                return Err(io::Error::other("the file is read-only"));
            }
        }
        let folder = path.parent().unwrap_or(Path::new(""));
        // Opened by hand, the file gets the usual permissions, and errors do not show its name.
        let mut new = (tempfile::Builder::new().prefix(".gfxq"))
            .make_in(folder, |path| fs::File::create_new(path))?;
        new.as_file_mut().write_all(bytes)?;
        if let Some(old) = old {
            new.as_file().set_permissions(old.permissions())?;
        }
        new.persist(path).map(drop).map_err(|it| it.error)
    }

    fn spare(&self, file: &Handle) -> io::Result<()> {
        let is_same = |path: &&PathBuf| {
            let read = match is_standard_stream(path) {
                true => Handle::stdin(),
                false => Handle::from_path(path),
            };
            read.is_ok_and(|it| it == *file)
        };
        let alike = self.by_size.get(&file.as_file().metadata()?.len());
        match alike.into_iter().flatten().find(is_same) {
            None => Ok(()),
            Some(path) if is_standard_stream(path) => {
                Err(io::Error::other("that would destroy the standard input"))
            }
            Some(path) => Err(io::Error::other(format!(
                "that would destroy the input {}",
                path.display()
            ))),
        }
    }
}

/// Where a chain of links leads, whether or not a file is there yet.
fn end_of_links(path: &Path) -> io::Result<PathBuf> {
    const MOST_LINKS: usize = 40;
    let mut path = path.to_owned();
    for _ in 0..MOST_LINKS {
        match fs::read_link(&path) {
            Ok(next) => path = path.with_file_name("").join(next),
            Err(_) => return Ok(path),
        }
    }
    Err(io::Error::other("its links form a loop"))
}
