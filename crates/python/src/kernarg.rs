//! A kernarg buffer from Python's numbers, which have no width of their own.

use amdgpu_abi::{
    ArgKind, ArgValue, Dispatch, DispatchPacket, HiddenArg, KernargWriter, KernelArg,
};
use amdgpu_targets::Target;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyFloat};

use crate::arguments::{Int, Parsed, Size};
use crate::failure::{Outcome, refuse};

/// A file may state any size, and running out of memory would end the interpreter.
const MOST_BYTES: u32 = 1 << 24;

enum Value {
    Single(f32),
    Double(f64),
    Bytes(Vec<u8>),
}

impl Value {
    /// A number takes the width of its argument.
    fn new(value: &Bound<'_, PyAny>, index: usize, bytes: usize) -> Outcome<Self> {
        if let Ok(given) = value.cast::<PyBytes>() {
            return Ok(Self::Bytes(given.as_bytes().to_vec()));
        }
        let misfit = || {
            refuse(format!(
                "{value} does not fit argument {index}, which has {bytes} bytes"
            ))
        };
        if let Ok(float) = value.cast::<PyFloat>() {
            let (double, single) = (float.value(), float.value() as f32);
            return match bytes {
                4 if single.is_finite() == double.is_finite() => Ok(Self::Single(single)),
                8 => Ok(Self::Double(double)),
                _ => Err(misfit()),
            };
        }
        let Int(integer) = value.extract::<Int<i128>>()?;
        let bits = 8 * bytes;
        match bytes {
            1..=8 if (-(1 << (bits - 1))..1 << bits).contains(&integer) => {
                Ok(Self::Bytes(integer.to_le_bytes()[..bytes].to_vec()))
            }
            _ => Err(misfit()),
        }
    }

    fn as_arg(&self) -> ArgValue<'_> {
        match self {
            Self::Single(it) => (*it).into(),
            Self::Double(it) => (*it).into(),
            Self::Bytes(it) => it.as_slice().into(),
        }
    }
}

#[pyfunction]
pub fn pack_kernarg(
    target: Parsed<Target>,
    args: Vec<(String, Int<u32>, Int<u32>)>,
    size: Int<u32>,
    values: Vec<Bound<'_, PyAny>>,
    grid: [Size; 2],
    dynamic_lds: Int<u32>,
    services: Vec<(String, Int<u64>)>,
) -> Outcome<Vec<u8>> {
    let Int(size) = size;
    if size > MOST_BYTES {
        return Err(refuse(format!(
            "the arguments take {size} bytes, and the limit is {MOST_BYTES}"
        )));
    }
    let args =
        Vec::from_iter((args.iter()).map(|(kind, offset, size)| {
            KernelArg::new(ArgKind::from_name(kind), offset.0, size.0)
        }));
    let mut writer = KernargWriter::new(&args, size)?;
    for (name, Int(value)) in services {
        let service = HiddenArg::from_name(&name)
            .ok_or_else(|| refuse(format!("`{name}` is no hidden argument")))?;
        writer = writer.with_service(service, value)?;
    }
    let mut explicit = args.iter().filter(|it| !it.kind().is_hidden());
    let values = values
        .iter()
        .enumerate()
        .map(|(index, value)| match explicit.next() {
            Some(arg) => Value::new(value, index, arg.size_bytes() as usize),
            // The writer says that there are too many.
            None => Ok(Value::Bytes(Vec::new())),
        });
    let values = values.collect::<Outcome<Vec<_>>>()?;
    let [workgroups, workgroup] = grid.map(|size| size.map(|it| it.0));
    let dispatch = Dispatch::from_workgroups(target.0, workgroups, workgroup)?
        .with_dynamic_lds_bytes(dynamic_lds.0);
    let mut buffer = vec![0; size.next_multiple_of(DispatchPacket::KERNARG_ALIGN_BYTES) as usize];
    writer.fill(
        &mut buffer,
        &Vec::from_iter(values.iter().map(Value::as_arg)),
        &dispatch,
    )?;
    Ok(buffer)
}
