//! The containers that code objects ship in.
//!
//! `file` tells what kind a file is, and finds its runs of bundles. `run` walks one, and `plain`,
//! `compressed`, `offload` and `kpack` each read one format. What they find is a `Bundle`.

mod archive;
mod compressed;
mod contents;
mod damaged;
mod entry;
mod file;
mod foreign;
mod kpack;
mod magic;
mod offload;
mod options;
mod plain;
mod reference;
mod run;
mod stream;
mod table;

pub use contents::Bundle;
pub(crate) use damaged::after_misspelt;
pub use file::bundles;
pub(crate) use magic::is_likely_bundle;
pub use options::ReadOptions;
pub use reference::KpackReference;
#[cfg(feature = "dwarf")]
pub(crate) use stream::unpack_section;
