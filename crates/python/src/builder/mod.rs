//! A kernel from method calls.

mod register;
mod statement;

use amdgpu_asm::builder::{self, Input, KernelBuilder, Spilling};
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
        memory: [Int<u32>; 2],
        workgroup: Option<Size>,
        limits: [Option<Int<u32>>; 5],
        flags: [bool; 3],
    ) -> Outcome<Self> {
        let ([Int(lds), Int(scratch)], [insert_waits, legalize, spill]) = (memory, flags);
        let mut kernel = KernelBuilder::new(name, lay_out_kernel(question)?)
            .with_lds_bytes(lds)
            .with_scratch_bytes(scratch);
        let setters = [
            KernelBuilder::with_max_workgroup_size,
            KernelBuilder::with_occupancy,
            KernelBuilder::with_max_sgprs,
            KernelBuilder::with_max_vgprs,
            KernelBuilder::with_max_agprs,
        ];
        for (set, limit) in setters.into_iter().zip(limits) {
            kernel = limit.map(|it| it.0).into_iter().fold(kernel, set);
        }
        if let Some(size) = workgroup {
            kernel = kernel.with_required_workgroup_size(size.map(|it| it.0));
        }
        if !insert_waits {
            kernel = kernel.without_waits_inserted();
        }
        if legalize {
            kernel = kernel.with_legal_operands();
        }
        Ok(Self(if spill {
            kernel
        } else {
            kernel.with_spilling(Spilling::Forbidden)
        }))
    }

    fn complaint_about(&self, mnemonic: &str) -> Option<String> {
        Some(statement::instruction(&self.0, mnemonic).err()?.0)
    }

    fn layout(&self) -> Lines {
        lines([gfxq::json::kernel_layout(self.0.layout())])
    }

    fn vcc(&self) -> String {
        self.0.vcc().to_string()
    }

    fn exec(&self) -> String {
        self.0.exec().to_string()
    }

    fn input(&mut self, name: Parsed<Input>) -> Outcome<Register> {
        Ok(self.0.virtual_input(name.0)?.into())
    }

    fn sgprs(&mut self, dwords: Int<u32>) -> Outcome<Register> {
        Ok(self.0.virtual_sgprs(dwords.0)?.into())
    }

    fn vgprs(&mut self, dwords: Int<u32>) -> Outcome<Register> {
        Ok(self.0.virtual_vgprs(dwords.0)?.into())
    }

    fn agprs(&mut self, dwords: Int<u32>) -> Outcome<Register> {
        Ok(self.0.virtual_agprs(dwords.0)?.into())
    }

    fn mask(&mut self) -> Outcome<Register> {
        Ok(self.0.virtual_mask()?.into())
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
