//! One instruction from Python's values. Whatever is a string is read by the assembler's parser.

use std::str::FromStr;

use amdgpu_asm::builder::{Argument, Bits, Instruction, KernelBuilder, MaskOp, Operand, reg};
use amdgpu_operands::asm::LineChecker;
use pyo3::prelude::*;
use pyo3::types::{PyFloat, PyString};

use super::{Label, Register};
use crate::arguments::Int;
use crate::failure::{Outcome, Unparsed};

enum Given {
    /// With what stands for it in the line that is parsed.
    Value(Argument, Operand),
    Text(String),
}

impl Given {
    fn new(value: &Bound<'_, PyAny>) -> Outcome<Self> {
        if let Ok(register) = value.cast::<Register>() {
            return Ok(Self::Value(register.get().argument(), reg!(v[0]).into()));
        }
        if let Ok(text) = value.cast::<PyString>() {
            return Ok(Self::Text(text.to_str()?.to_owned()));
        }
        let argument = if let Ok(label) = value.cast::<Label>() {
            label.get().0.into()
        } else if let Ok(float) = value.cast::<PyFloat>() {
            float.value().into()
        } else if let Ok(signed) = value.extract::<i64>() {
            signed.into()
        } else {
            value.extract::<Int<u64>>()?.0.into()
        };
        Ok(Self::Value(argument, 0.into()))
    }

    fn value(&self) -> Option<Argument> {
        match self {
            Self::Value(argument, _) => Some(*argument),
            Self::Text(_) => None,
        }
    }

    fn spelled(&self) -> String {
        match self {
            Self::Value(_, stand_in) => stand_in.to_string(),
            Self::Text(text) => text.clone(),
        }
    }
}

pub fn instruction(kernel: &KernelBuilder, mnemonic: &str) -> Result<Instruction, Unparsed> {
    match MaskOp::named(mnemonic) {
        Some(operation) => Ok(operation.instruction(kernel.target().wave_size())),
        None => Instruction::from_str(mnemonic).map_err(|it| Unparsed(it.to_string())),
    }
}

pub fn emit(
    kernel: &mut KernelBuilder,
    mnemonic: &str,
    operands: &[Bound<'_, PyAny>],
    modifiers: &str,
) -> Outcome<()> {
    let instruction = instruction(kernel, mnemonic)?;
    let given = operands
        .iter()
        .map(Given::new)
        .collect::<Outcome<Vec<_>>>()?;
    let values = given.iter().map(Given::value).collect::<Option<Vec<_>>>();
    if let Some(values) = values.filter(|_| modifiers.is_empty()) {
        return Ok(kernel.emit(instruction, &values, &[])?);
    }
    let spelled = Vec::from_iter(given.iter().map(Given::spelled));
    let text = format!("{instruction} {} {modifiers}", spelled.join(", "));
    let malformed = |cause: &str| Unparsed(format!("`{instruction}`: {cause}"));
    if ["\n", ";", "//", "/*", "::"]
        .iter()
        .any(|it| text.contains(it))
    {
        return Err(
            malformed("a string holds one operand, and no comment or second instruction").into(),
        );
    }
    let mut checker = LineChecker::new(kernel.target());
    let line = checker
        .check(&text)
        .ok_or_else(|| malformed("this is no instruction"))?;
    let Some(statement) = line.statements().next() else {
        let cause = line.findings().next().map(|it| it.to_string());
        return Err(malformed(&cause.unwrap_or_default()).into());
    };
    let mut arguments = Vec::from_iter(
        statement
            .operands()
            .iter()
            .map(|&it| Argument::from(Bits(it))),
    );
    for (position, given) in given.iter().enumerate() {
        if let Given::Value(argument, stand_in) = given {
            if statement.operands().get(position) != Some(stand_in) {
                return Err(
                    malformed("give each operand on its own, and then the modifiers").into(),
                );
            }
            arguments[position] = *argument;
        }
    }
    Ok(kernel.emit(instruction, &arguments, statement.modifiers())?)
}
