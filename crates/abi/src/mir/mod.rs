//! LLVM's MIR is YAML: a document for each function, whose `machineFunctionInfo` holds `argumentInfo`.

#[cfg(feature = "mir")]
mod error;
#[cfg(feature = "mir")]
mod read;
mod write;
#[cfg(feature = "mir")]
mod yaml;

#[cfg(feature = "mir")]
pub use error::{MirError, MirErrorKind};
#[cfg(feature = "mir")]
pub use read::MirFunction;
