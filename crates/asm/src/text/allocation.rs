//! What became of a kernel's virtual registers.

use amdgpu_body::{Reg, Report, Virtual};

/// The registers that were chosen for one kernel or function of a file.
#[derive(Clone, Debug)]
pub struct Allocation {
    pub(super) name: Option<Box<str>>,
    pub(super) report: Report,
    pub(super) tuples: Vec<(Box<str>, Virtual)>,
}

impl Allocation {
    /// The kernel or function, if the code belongs to one.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// Its counts, occupancy and spills, and the places of each of its [tuples](Self::tuples).
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// Each virtual tuple with its name, in the order of their declarations.
    pub fn tuples(&self) -> impl DoubleEndedIterator<Item = (&str, Virtual)> {
        self.tuples.iter().map(|(name, tuple)| (&**name, *tuple))
    }

    /// The register of the last tuple with this name, if it is always in that one.
    pub fn register(&self, name: &str) -> Option<Reg> {
        (self.report).register(self.tuples().rfind(|it| it.0 == name)?.1)
    }
}
