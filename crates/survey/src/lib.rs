//! Find, lint and compare the AMD GPU kernels of whole builds.
//!
//! ```
//! use amdgpu_survey::{Survey, demangled};
//!
//! # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/fixtures/libdemo.so");
//! let survey = Survey::new([path]).with_target("gfx942".parse()?).with_kernel("histogram<");
//! let names = survey.collect(|found| Ok(demangled(found.kernels()[0].name()).into_owned()))?;
//! assert_eq!(names, ["histogram<6144>(unsigned int*, unsigned int const*)"]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A [`Survey`] names files, folders or bytes, and which of their kernels are wanted. It finds the
//! code objects in them, assembles what is source, and works on each with all cores.
//! [`Survey::lint`] gives their faults, and [`Survey::build`] the figures to compare with another build's.

#![forbid(unsafe_code)]

mod diff;
mod lint;
mod measure;
mod names;
mod peak;
mod resources;
mod scan;

pub use diff::{Build, Change, Comparison, Figure, Figures};
pub use lint::{Baseline, BaselineError, Kind, Linted, Place, Record, Summary};
pub use measure::Measure;
pub use names::{Pattern, demangled};
pub use peak::{Held, NextStep, Peak};
pub use resources::Resources;
pub use scan::{
    Cause, Contents, Coverage, Found, Outcome, Progress, Silence, Survey, SurveyError, Unreadable,
};
