//! What comes of each code object, and what is said about it on standard error.

use std::io::{self, Write};

use amdgpu_object::{ErrorKind, ObjectError};

use crate::output::{self, Output, Status};

pub enum Outcome<T> {
    Read { selected: usize, result: T },
    OtherNames,
    OtherTarget,
    Said(Remark),
}

/// Why something that may hold kernels was not read.
#[derive(Clone)]
pub enum Remark {
    Error(String),
    /// Nothing is wrong with it, so the exit status stays as it is.
    Note(String),
}

impl Remark {
    pub fn error(error: &ObjectError) -> Self {
        let hint = match error.kind() {
            ErrorKind::OverLimit { what, .. } if what.starts_with("unpacked") => {
                "; --max-unpacked sets another"
            }
            _ => "",
        };
        Self::Error(format!("{error}{hint}"))
    }

    /// Puts the name of a file first.
    pub fn about(mut self, file: Option<&str>) -> Self {
        let (Self::Error(text) | Self::Note(text)) = &mut self;
        if let Some(file) = file {
            text.insert_str(0, &format!("{file}: "));
        }
        self
    }
}

/// What a scan has met.
#[derive(Default)]
pub struct Tally {
    kernels: usize,
    has_objects: bool,
    has_other_names: bool,
    has_other_targets: bool,
    /// A library may give the same note for each of its bundles.
    last_note: String,
}

impl Tally {
    /// The kernels that were selected.
    pub fn kernels(&self) -> usize {
        self.kernels
    }

    pub fn has_objects(&self) -> bool {
        self.has_objects
    }

    pub fn take<T>(&mut self, outcome: Outcome<T>, output: &mut Output) -> io::Result<Option<T>> {
        match outcome {
            Outcome::Read { selected, result } => {
                self.kernels += selected;
                self.has_objects = true;
                return Ok(Some(result));
            }
            Outcome::OtherNames => self.has_other_names = true,
            Outcome::OtherTarget => self.has_other_targets = true,
            Outcome::Said(Remark::Error(message)) => {
                output.raise_status(Status::BadInput);
                output.flush()?;
                output::complain(message);
            }
            Outcome::Said(Remark::Note(message)) if message != self.last_note => {
                output.flush()?;
                output::note(&message);
                self.last_note = message;
            }
            Outcome::Said(Remark::Note(_)) => {}
        }
        Ok(None)
    }

    /// Says why there is no output, unless an error has.
    pub fn explain_silence(&self, status: Status) {
        if status == Status::Fine {
            output::note(if self.has_other_names {
                "no kernel matches --kernel"
            } else if self.has_other_targets {
                "no kernel matches --target; leave it out to see what the files hold"
            } else {
                "no kernel was found"
            });
        }
    }
}
