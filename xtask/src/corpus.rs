//! Shipped ROCm binaries to test on. They are downloaded when first needed, and never run.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use strum::IntoEnumIterator;
use walkdir::WalkDir;
use xshell::{Shell, cmd};

use crate::files;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumIter)]
#[strum(serialize_all = "lowercase")]
pub enum Package {
    Rocrand,
    Rocsparse,
    Bitsandbytes,
    Jax,
    /// AMD's hand-written kernels for gfx942 and gfx950, each in a code object of its own.
    Aiter,
}

impl Package {
    /// The packages whose kernels a compiler made.
    pub fn compiled() -> impl Iterator<Item = Self> {
        Self::iter().filter(|&package| package != Self::Aiter)
    }

    /// Downloads the missing packages side by side, since each spends much of its time waiting.
    pub fn download_all() -> Result<()> {
        std::thread::scope(|scope| {
            let downloads =
                Vec::from_iter(Self::iter().map(|package| scope.spawn(move || package.folder())));
            downloads
                .into_iter()
                .try_for_each(|download| download.join().expect("a download panicked").map(drop))
        })
    }

    /// The folder that holds the unpacked package.
    pub fn folder(self) -> Result<PathBuf> {
        let corpus = files::scratch("corpus")?;
        let folder = corpus.join(self.to_string());
        if !folder.exists() {
            // Unpacked aside, so that an interrupted download is never taken for a whole one.
            let staging = tempfile::tempdir_in(&corpus)?;
            self.download(staging.path())
                .with_context(|| format!("cannot download {self}"))?;
            std::fs::rename(staging.path().join("unpacked"), &folder)?;
        }
        Ok(folder)
    }

    /// The package's shared libraries, in order of path.
    pub fn libraries(self) -> Result<Vec<PathBuf>> {
        self.files(|name| name.contains(".so"))
    }

    /// The code objects that the package has as files of their own, in order of path.
    pub fn code_objects(self) -> Result<Vec<PathBuf>> {
        self.files(|name| name.ends_with(".co") || name.ends_with(".hsaco"))
    }

    fn files(self, is_wanted: impl Fn(&str) -> bool) -> Result<Vec<PathBuf>> {
        let mut files = Vec::new();
        for entry in WalkDir::new(self.folder()?).sort_by_file_name() {
            let entry = entry?;
            if entry.file_type().is_file() && is_wanted(&entry.file_name().to_string_lossy()) {
                files.push(entry.into_path());
            }
        }
        Ok(files)
    }

    fn download(self, staging: &Path) -> Result<()> {
        let shell = Shell::new()?;
        shell.change_dir(staging);
        match self {
            Self::Rocrand => unpack_debian(&shell, "librocrand1"),
            Self::Rocsparse => unpack_debian(&shell, "librocsparse0"),
            Self::Bitsandbytes => {
                unpack_wheel(&shell, "bitsandbytes==0.50.2", "manylinux_2_24_x86_64")
            }
            Self::Jax => unpack_wheel(&shell, "jax-rocm7-plugin==0.12.1", "manylinux_2_27_x86_64"),
            Self::Aiter => unpack_wheel(&shell, "amd-aiter==0.1.7.post2.dev18", "any"),
        }
    }
}

fn unpack_debian(shell: &Shell, package: &str) -> Result<()> {
    cmd!(shell, "apt-get download -qq {package}")
        .quiet()
        .run()?;
    let archive = shell.read_dir(".")?;
    Ok(cmd!(shell, "dpkg -x {archive...} unpacked").quiet().run()?)
}

fn unpack_wheel(shell: &Shell, requirement: &str, platform: &str) -> Result<()> {
    cmd!(
        shell,
        "python3 -m pip download --quiet --no-deps --only-binary=:all: --python-version 3.12 --platform {platform} {requirement}"
    )
    .quiet()
    .run()?;
    let archive = shell.read_dir(".")?;
    Ok(
        cmd!(shell, "python3 -m zipfile --extract {archive...} unpacked")
            .quiet()
            .run()?,
    )
}
