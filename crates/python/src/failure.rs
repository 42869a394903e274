//! Which exception each error of the libraries becomes.

use std::error::Error;
use std::path::Path;
use std::{io, slice};

use amdgpu_asm::builder::BuildError;
use amdgpu_asm::{AssemblyError, Diagnostic, InputError};
use amdgpu_survey::{Cause, Unreadable};
use amdgpu_targets::Escaped;
use pyo3::prelude::*;

use crate::{Lines, lines};

/// Any error. It needs no interpreter until it is raised.
pub struct Failure(Box<dyn Error + Send + Sync>);

pub type Outcome<T> = Result<T, Failure>;

impl<E: Into<Box<dyn Error + Send + Sync>>> From<E> for Failure {
    fn from(error: E) -> Self {
        Self(error.into())
    }
}

/// Why a builder's instruction does not get as far as the builder.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Unparsed(pub String);

/// Input that is refused for this reason.
pub fn refuse(reason: impl Into<String>) -> Failure {
    reason.into().into()
}

/// `error` with the path that it is about.
pub fn of_file(path: &Path, error: io::Error) -> Failure {
    io::Error::new(error.kind(), format!("{}: {error}", path.display())).into()
}

/// Each as a statement of its own, as `gfxq asm --json` prints them.
fn diagnostic_lines(diagnostics: &[Diagnostic]) -> Lines {
    lines(diagnostics.iter().map(|it| {
        let place = it.place().outermost();
        gfxq::json::statement(
            Some(place.path()),
            place.line(),
            it.verdict(),
            slice::from_ref(it),
        )
    }))
}

impl Failure {
    /// The error itself, without the file that a survey met it in.
    fn cause(&self) -> &(dyn Error + 'static) {
        match self.0.downcast_ref() {
            Some(Unreadable {
                cause: Cause::Io(error),
                ..
            }) => error,
            Some(Unreadable {
                cause: Cause::Assembly(error),
                ..
            }) => error,
            _ => &*self.0,
        }
    }

    fn io_kind(&self) -> Option<io::ErrorKind> {
        let cause = self.cause();
        match (cause.downcast_ref(), cause.downcast_ref()) {
            (Some(AssemblyError::Input(InputError::Io(error))), _) | (_, Some(error)) => {
                Some(error.kind())
            }
            _ => None,
        }
    }

    fn exception<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let errors = py.import("gfxq._errors")?;
        let escaped = |text: String| Escaped(&text).to_string();
        if let Some(error @ AssemblyError::Refused(diagnostics)) = self.cause().downcast_ref() {
            let arguments = (escaped(error.to_string()), diagnostic_lines(diagnostics));
            return errors.call_method1("assembly_error", arguments);
        }
        let class = match self.io_kind() {
            Some(io::ErrorKind::NotFound) => "MissingFileError",
            Some(_) => "FileError",
            None if self.0.is::<BuildError>() || self.0.is::<Unparsed>() => "BuildError",
            None if self.cause().is::<AssemblyError>() => "AssemblyError",
            None => "InputError",
        };
        errors.call_method1(class, (escaped(self.0.to_string()),))
    }
}

impl From<Failure> for PyErr {
    fn from(failure: Failure) -> Self {
        match failure.0.downcast::<Self>() {
            Ok(raised) => *raised,
            Err(error) => Python::attach(|py| {
                Failure(error)
                    .exception(py)
                    .map_or_else(|it| it, Self::from_value)
            }),
        }
    }
}
