//! A kernel from method calls.

mod register;
mod statement;

use amdgpu_asm::builder::{self, Input, KernelBuilder};
use pyo3::prelude::*;

use crate::arguments::{Int, Parsed, Size};
use crate::failure::Outcome;
use crate::model::{KernelQuestion, lay_out_kernel};
use crate::{Lines, lines};
pub use register::Register;

/// A place in a kernel's code, from `KernelBuilder.label`.
#[pyclass(frozen, eq, hash, module = "gfxq")]
#[derive(PartialEq, Eq, Hash)]
pub struct Label(builder::Label);

#[pymethods]
impl Label {
    fn __repr__(&self) -> String {
        format!("<{}>", self.0)
    }
}

#[pyclass(module = "gfxq._native")]
pub struct Builder(KernelBuilder);

#[pymethods]
impl Builder {
    #[new]
    fn new(
        name: &str,
        question: KernelQuestion,
        lds: Int<u32>,
        scratch: Int<u32>,
        workgroup: Option<Size>,
        max_workgroup: Option<Int<u32>>,
        insert_waits: bool,
    ) -> Outcome<Self> {
        let mut kernel = KernelBuilder::new(name, lay_out_kernel(question)?)
            .with_lds_bytes(lds.0)
            .with_scratch_bytes(scratch.0);
        if let Some(Int(most)) = max_workgroup {
            kernel = kernel.with_max_workgroup_size(most);
        }
        if let Some(size) = workgroup {
            kernel = kernel.with_required_workgroup_size(size.map(|it| it.0));
        }
        Ok(Self(if insert_waits {
            kernel
        } else {
            kernel.without_waits_inserted()
        }))
    }

    fn layout(&self) -> Lines {
        lines([gfxq::json::kernel_layout(self.0.layout())])
    }

    fn vcc(&self) -> Register {
        self.0.vcc().into()
    }

    fn exec(&self) -> Register {
        self.0.exec().into()
    }

    fn input(&mut self, name: Parsed<Input>) -> Outcome<Register> {
        Ok(self.0.unpack_input(name.0)?.into())
    }

    fn sgprs(&mut self, dwords: Int<u32>) -> Outcome<Register> {
        Ok(self.0.sgprs(dwords.0)?.into())
    }

    fn vgprs(&mut self, dwords: Int<u32>) -> Outcome<Register> {
        Ok(self.0.vgprs(dwords.0)?.into())
    }

    fn agprs(&mut self, dwords: Int<u32>) -> Outcome<Register> {
        Ok(self.0.agprs(dwords.0)?.into())
    }

    fn label(&mut self) -> Label {
        Label(self.0.label())
    }

    fn bind(&mut self, label: &Label) -> Outcome<()> {
        Ok(self.0.bind(label.0)?)
    }

    fn emit(
        &mut self,
        mnemonic: &str,
        operands: Vec<Bound<'_, PyAny>>,
        modifiers: &str,
    ) -> Outcome<()> {
        statement::emit(&mut self.0, mnemonic, &operands, modifiers)
    }
}

/// The builders stay as they are.
#[pyfunction]
pub fn code_object(py: Python<'_>, builders: Vec<PyRef<'_, Builder>>) -> Outcome<Vec<u8>> {
    let builders = Vec::from_iter(builders.into_iter().map(|it| it.0.clone()));
    py.detach(|| {
        let kernels = builders.into_iter().map(KernelBuilder::finish);
        Ok(builder::code_object(
            &kernels.collect::<Result<Vec<_>, _>>()?,
        )?)
    })
}

#[pyfunction]
pub fn complaint_about_mnemonic(mnemonic: &str) -> Option<String> {
    Some(mnemonic.parse::<builder::Instruction>().err()?.to_string())
}
