//! A builder's virtual register, and its parts.

use amdgpu_asm::builder::{Argument, SourceModifiers, VirtualReg};
use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;
use pyo3::types::{PyIterator, PySlice, PyTuple};

use crate::failure::{Outcome, refuse};

/// A virtual register or tuple of a `KernelBuilder`.
///
/// Index or slice it by dwords, as a list: `row[0:2]` is a pair. `-x` and `abs(x)` are source modifiers.
#[pyclass(frozen, eq, hash, sequence, module = "gfxq")]
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Register {
    reg: VirtualReg,
    modifiers: SourceModifiers,
}

impl From<VirtualReg> for Register {
    fn from(reg: VirtualReg) -> Self {
        Self {
            reg,
            modifiers: SourceModifiers::empty(),
        }
    }
}

impl Register {
    pub(super) fn argument(self) -> Argument {
        Argument::from(self.reg).with_modifiers(self.modifiers)
    }

    fn part(self, reg: VirtualReg) -> Self {
        Self { reg, ..self }
    }
}

#[pymethods]
impl Register {
    /// The low 16 bits of a single register.
    #[getter]
    fn low(&self) -> Self {
        self.part(self.reg.lo16())
    }

    /// The high 16 bits of a single register.
    #[getter]
    fn high(&self) -> Self {
        self.part(self.reg.hi16())
    }

    fn __len__(&self) -> usize {
        self.reg.dwords() as usize
    }

    fn __getitem__(&self, key: &Bound<'_, PyAny>) -> Outcome<Self> {
        let (reg, dwords) = (self.reg, self.__len__() as isize);
        if let Ok(slice) = key.cast::<PySlice>() {
            let range = slice.indices(dwords)?;
            if range.step != 1 || range.slicelength == 0 {
                return Err(refuse(format!(
                    "{reg} has no such part: a slice is one run of dwords"
                )));
            }
            return Ok(self.part(reg.slice(range.start as u32..range.stop as u32)));
        }
        let index: isize = key.extract()?;
        if !(-dwords..dwords).contains(&index) {
            return Err(PyIndexError::new_err(format!("{reg} has no dword {index}")).into());
        }
        Ok(self.part(reg.at(index.rem_euclid(dwords) as u32)))
    }

    fn __iter__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyIterator>> {
        let parts = (0..self.reg.dwords()).map(|it| self.part(self.reg.at(it)));
        PyTuple::new(py, parts)?.try_iter()
    }

    fn __neg__(&self) -> Self {
        Self {
            modifiers: self.modifiers ^ SourceModifiers::NEG,
            ..*self
        }
    }

    fn __abs__(&self) -> Self {
        Self {
            modifiers: SourceModifiers::ABS,
            ..*self
        }
    }

    fn __repr__(&self) -> String {
        let mark = |modifier, text| {
            if self.modifiers.contains(modifier) {
                text
            } else {
                ""
            }
        };
        let (sign, bar) = (
            mark(SourceModifiers::NEG, "-"),
            mark(SourceModifiers::ABS, "|"),
        );
        format!("{sign}{bar}{}{bar}", self.reg)
    }
}
