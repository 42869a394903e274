//! LLVM's MIR is YAML: a document for each function, whose `machineFunctionInfo` holds `argumentInfo`.

mod error;
mod read;
mod write;
mod yaml;

pub use error::{MirError, MirErrorKind};
pub use read::MirFunction;
