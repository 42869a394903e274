//! `gfxq._native`: the libraries, for the Python package around it.
//!
//! Plain values come in. Answers go out as the lines that `gfxq --json` prints, so their keys are
//! defined once; the package makes results of them, and holds the defaults and the documentation.

mod arguments;
mod builder;
mod failure;
mod kernarg;
mod model;
mod source;
mod survey;

use pyo3::prelude::*;
use serde::Serialize;

/// JSON objects, one a line. Python gets them as `bytes`.
type Lines = Vec<u8>;

fn lines(objects: impl IntoIterator<Item = impl Serialize>) -> Lines {
    let mut lines = Vec::new();
    for object in objects {
        serde_json::to_writer(&mut lines, &object).expect("every key is a string");
        lines.push(b'\n');
    }
    lines
}

#[pymodule]
mod _native {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::builder::{Builder, Label, Register, code_object};
    #[pymodule_export]
    use crate::kernarg::pack_kernarg;
    #[pymodule_export]
    use crate::model::{
        constant, explain, function_layout, kernel_layout, occupancy, register, register_class,
        register_classes, target, targets,
    };
    #[pymodule_export]
    use crate::source::Source;
    #[pymodule_export]
    use crate::survey::{diff, kernels, lint, pressure};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pyfunction]
    fn run(py: Python<'_>, args: Vec<OsString>) -> u8 {
        py.detach(|| gfxq::run(args))
    }
}
