//! What comes of each code object, and of a survey as a whole.

use std::io;

use amdgpu_asm::AssemblyError;
use amdgpu_object::ObjectError;

/// What came of one code object, or of a file in which none could be found.
#[derive(Debug)]
pub enum Outcome<T> {
    /// It was read, and this is what the work made of it.
    Read(T),
    /// It is damaged, does not assemble, or cannot be reached.
    Unreadable(Unreadable),
    /// Nothing is wrong with it, but it may hold kernels that were not read, or something had to be
    /// assumed. The text names the file and says what.
    Note(String),
}

/// A file, or a part of one, that could not be read.
#[derive(Debug, thiserror::Error)]
#[error("{file}: {}{cause}", archive.as_ref().map_or(String::new(), |it| format!("{it}: ")))]
#[non_exhaustive]
pub struct Unreadable {
    /// The file's path.
    pub file: String,
    /// The kpack archive that the file led to, if the fault is there.
    pub archive: Option<String>,
    /// What is wrong.
    pub cause: Cause,
}

/// Why something is [`Unreadable`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Cause {
    /// A file cannot be found or opened.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// A container or code object is damaged, or of a kind that is not read.
    #[error(transparent)]
    Object(#[from] ObjectError),
    /// A source file does not assemble.
    #[error(transparent)]
    Assembly(#[from] AssemblyError),
}

/// Why a survey has no whole answer.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SurveyError {
    /// The first thing that could not be read.
    #[error(transparent)]
    Unreadable(#[from] Unreadable),
    /// There was no kernel to judge.
    #[error(transparent)]
    NoKernel(#[from] Silence),
}

/// Why a survey found no kernel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
#[non_exhaustive]
pub enum Silence {
    /// The files hold none.
    #[default]
    #[error("no kernel was found")]
    NoKernel,
    /// They hold code only for other targets.
    #[error("no kernel is for that target")]
    OtherTargets,
    /// Their kernels have other names.
    #[error("no kernel has such a name")]
    OtherNames,
}

/// What a survey has met.
#[derive(Clone, Copy, Debug, Default)]
pub struct Coverage {
    kernels: usize,
    objects: usize,
    silence: Silence,
}

/// How far a survey has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// The bytes of the files that have been read.
    pub done_bytes: u64,
    /// Those of all the files.
    pub total_bytes: u64,
}

/// An outcome, or what only the [`Coverage`] keeps.
pub(super) enum Met<T> {
    Kernels(usize, T),
    Unwanted(Silence),
    Said(Outcome<T>),
}

impl Coverage {
    /// How many kernels were chosen and read.
    pub fn kernels(&self) -> usize {
        self.kernels
    }

    /// How many code objects were, with or without kernels.
    pub fn objects(&self) -> usize {
        self.objects
    }

    /// Why there was no kernel, if there was none.
    pub fn silence(&self) -> Option<Silence> {
        (self.kernels == 0).then_some(self.silence)
    }

    pub(super) fn count<T>(&mut self, met: Met<T>) -> Option<Outcome<T>> {
        match met {
            Met::Kernels(count, result) => {
                self.kernels += count;
                self.objects += 1;
                Some(Outcome::Read(result))
            }
            Met::Unwanted(reason) => {
                self.silence = self.silence.max(reason);
                None
            }
            Met::Said(outcome) => Some(outcome),
        }
    }
}
