//! A builder's register, and its parts.

use amdgpu_asm::builder::{Argument, Operand, Reg, SourceModifiers};
use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;
use pyo3::types::{PyIterator, PySlice, PyTuple};

use crate::failure::{Outcome, refuse};

/// A register or a tuple of a `KernelBuilder`.
///
/// Index or slice it by dwords, as a list: `row[0:2]` is a pair. `-x` and `abs(x)` are source modifiers.
#[pyclass(frozen, eq, hash, sequence, module = "gfxq")]
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Register {
    reg: Reg,
    modifiers: SourceModifiers,
}

impl From<Reg> for Register {
    fn from(reg: Reg) -> Self {
        Self {
            reg,
            modifiers: SourceModifiers::empty(),
        }
    }
}

impl Register {
    pub(super) fn argument(self) -> Argument {
        Operand::from(self.reg)
            .with_modifiers(self.modifiers)
            .into()
    }

    fn part(self, reg: Option<Reg>, what: &str) -> Outcome<Self> {
        let reg = reg.ok_or_else(|| refuse(format!("{} has no {what}", self.__repr__())))?;
        Ok(Self { reg, ..self })
    }
}

#[pymethods]
impl Register {
    /// The low 16 bits of a single register.
    #[getter]
    fn low(&self) -> Outcome<Self> {
        self.part(self.reg.lo16(), "low half")
    }

    /// The high 16 bits of a single register.
    #[getter]
    fn high(&self) -> Outcome<Self> {
        self.part(self.reg.hi16(), "high half")
    }

    fn __len__(&self) -> usize {
        self.reg.dwords() as usize
    }

    fn __getitem__(&self, key: &Bound<'_, PyAny>) -> Outcome<Self> {
        let dwords = self.__len__() as isize;
        let (first, count) = if let Ok(slice) = key.cast::<PySlice>() {
            let range = slice.indices(dwords)?;
            (
                range.start,
                if range.step == 1 {
                    range.slicelength
                } else {
                    0
                },
            )
        } else {
            let index: isize = key.extract()?;
            if !(-dwords..dwords).contains(&index) {
                let message = format!(
                    "{} has {dwords} dwords, and no dword {index}",
                    self.__repr__()
                );
                return Err(PyIndexError::new_err(message).into());
            }
            (index.rem_euclid(dwords), 1)
        };
        self.part(self.reg.subreg(first as u32, count as u32), "such part")
    }

    fn __iter__<'py>(&self, py: Python<'py>) -> Outcome<Bound<'py, PyIterator>> {
        let parts = (0..self.reg.dwords()).map(|it| self.part(self.reg.subreg(it, 1), "dwords"));
        Ok(PyTuple::new(py, parts.collect::<Outcome<Vec<_>>>()?)?.try_iter()?)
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
        Operand::from(self.reg)
            .with_modifiers(self.modifiers)
            .to_string()
    }
}
