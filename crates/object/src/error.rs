//! Why a file, a bundle or a code object cannot be read, and where.

use std::fmt;

use amdgpu_abi::Violation;
use amdgpu_targets::{Escaped, TargetError};

/// Longer names of members and entries are cut in messages.
const SHOWN_ID_BYTES: usize = 80;

/// Why a file, a bundle or a code object cannot be read. It prints the place, then the cause.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{}", .0.place, .0.kind)]
pub struct ObjectError(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    kind: ErrorKind,
    place: String,
}

/// The cause of an [`ObjectError`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message shows what the fields mean")]
pub enum ErrorKind {
    /// The file is of some other kind. A search through many files would pass it over, and say so
    /// if it may hold kernels, as a wheel may.
    #[error("{}: {found}", if *may_hold_kernels { "not read" } else { "no AMDGPU code" })]
    #[non_exhaustive]
    Foreign {
        found: &'static str,
        may_hold_kernels: bool,
    },
    #[error("truncated: {needed_bytes} bytes are needed for {what}, and there are {bytes}")]
    #[non_exhaustive]
    Truncated {
        what: &'static str,
        needed_bytes: u64,
        bytes: u64,
    },
    #[error("damaged {what}: {reason}")]
    #[non_exhaustive]
    Damaged { what: &'static str, reason: String },
    #[error("{what} {value} is not supported; {supported}")]
    #[non_exhaustive]
    Unsupported {
        what: &'static str,
        value: u32,
        supported: &'static str,
    },
    /// One of the [`limits`](crate::limits) is passed.
    #[error("too many {what}: {value}, where the limit is {limit}")]
    #[non_exhaustive]
    OverLimit {
        what: &'static str,
        value: u64,
        limit: u64,
    },
    #[error("not enough memory to unpack {bytes} bytes")]
    #[non_exhaustive]
    OutOfMemory { bytes: u64 },
    #[error("no kernel is named `{}`{}", Escaped(name), did_you_mean(suggestion.as_deref()))]
    #[non_exhaustive]
    NoSuchKernel {
        name: String,
        suggestion: Option<String>,
    },
    #[error("the kernel has no descriptor")]
    MissingDescriptor,
    /// The kernel's instructions cannot be read.
    #[cfg(feature = "analysis")]
    #[error(transparent)]
    NotModelled(amdgpu_analysis::NotModelled),
    /// The descriptor contradicts itself.
    #[error(transparent)]
    Descriptor(Violation),
    /// The processor or the code object version is unknown.
    #[error(transparent)]
    Target(TargetError),
    /// There is no code at a kernel's entry point.
    #[error("the kernel's descriptor does not point at code")]
    NoCode,
    /// The file is a library with a [`KpackReference`](crate::KpackReference).
    #[error(
        "its kernels are in kpack archives, under the name `{}`",
        Escaped(name)
    )]
    #[non_exhaustive]
    InKpack { name: String },
}

fn did_you_mean(name: Option<&str>) -> String {
    name.map_or_else(String::new, |name| {
        format!("; did you mean `{}`?", Escaped(name))
    })
}

impl ObjectError {
    /// The cause.
    pub fn kind(&self) -> &ErrorKind {
        &self.0.kind
    }

    #[cold]
    pub(crate) fn damaged(what: &'static str, reason: impl fmt::Display) -> Self {
        ErrorKind::Damaged {
            what,
            reason: reason.to_string(),
        }
        .into()
    }

    #[cold]
    pub(crate) fn unsupported(what: &'static str, value: u32, supported: &'static str) -> Self {
        ErrorKind::Unsupported {
            what,
            value,
            supported,
        }
        .into()
    }

    pub(crate) fn foreign(found: &'static str) -> Self {
        ErrorKind::Foreign {
            found,
            may_hold_kernels: false,
        }
        .into()
    }

    pub(crate) fn unread(found: &'static str) -> Self {
        ErrorKind::Foreign {
            found,
            may_hold_kernels: true,
        }
        .into()
    }

    pub(crate) fn at(mut self, place: Place<'_>) -> Self {
        self.0.place = place.to_string();
        self
    }
}

impl From<ErrorKind> for ObjectError {
    #[cold]
    fn from(kind: ErrorKind) -> Self {
        Self(Box::new(Details {
            kind,
            place: String::new(),
        }))
    }
}

pub(crate) type Result<T, E = ObjectError> = std::result::Result<T, E>;

/// Where in a file something lies. A bare code object has no place.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Place<'a> {
    /// The name of a static archive's member, or a kpack archive's key.
    pub member: Option<&'a [u8]>,
    pub bundle_offset: Option<usize>,
    pub entry_id: Option<&'a [u8]>,
}

impl fmt::Display for Place<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = |name: &[u8]| {
            name[..name.len().min(SHOWN_ID_BYTES)]
                .escape_ascii()
                .to_string()
        };
        if let Some(name) = self.member {
            write!(f, "member {}: ", shown(name))?;
        }
        if let Some(offset) = self.bundle_offset {
            write!(f, "bundle at byte {offset}: ")?;
        }
        if let Some(id) = self.entry_id.filter(|id| !id.is_empty()) {
            write!(f, "entry {}: ", shown(id))?;
        }
        Ok(())
    }
}

/// Refuses a count above its limit.
pub(crate) fn within(what: &'static str, value: u64, limit: u64) -> Result<()> {
    if value > limit {
        return Err(ErrorKind::OverLimit { what, value, limit }.into());
    }
    Ok(())
}
