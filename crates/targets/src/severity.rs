//! How much a finding matters, whichever crate found it.

/// How much a finding matters. Prints in lower case, and the least comes first in order.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display, strum::IntoStaticStr,
)]
#[strum(serialize_all = "lowercase")]
pub enum Severity {
    /// An oddity that working kernels ship with, or something that could not be judged.
    Note,
    /// It works with some runtimes, launches or inputs, and not with others.
    Warning,
    /// The kernel cannot load, or can crash or give wrong results.
    Error,
}
