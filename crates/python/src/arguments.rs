//! Arguments that are refused with the package's own exception.

use std::str::FromStr;

use pyo3::exceptions::PyOverflowError;
use pyo3::prelude::*;

use crate::failure::{Failure, refuse};

/// A string that is read as a `T`.
#[derive(Clone, Copy)]
pub struct Parsed<T>(pub T);

impl<T: FromStr<Err: Into<Failure>>> FromPyObject<'_, '_> for Parsed<T> {
    type Error = PyErr;

    fn extract(text: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let parsed = text.extract::<&str>()?.parse();
        Ok(Self(parsed.map_err(Into::<Failure>::into)?))
    }
}

/// An integer that fits a `T`.
#[derive(Clone, Copy)]
pub struct Int<T>(pub T);

macro_rules! integers {
    ($($ty:ty),+) => {$(
        impl FromPyObject<'_, '_> for Int<$ty> {
            type Error = PyErr;

            fn extract(number: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
                number.extract().map(Self).map_err(|error: PyErr| {
                    if !error.is_instance_of::<PyOverflowError>(number.py()) {
                        return error;
                    }
                    let (least, most) = (<$ty>::MIN, <$ty>::MAX);
                    refuse(format!("{} is not from {least} to {most}", *number)).into()
                })
            }
        }
    )+};
}

integers!(u32, u64, i64, i128);

/// A size in X, Y and Z.
pub type Size = [Int<u32>; 3];
