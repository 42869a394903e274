//! Questions about targets, registers, constants, occupancy and layouts.

use amdgpu_abi::{
    CallingConvention, CodeObjectVersion, Convention, FunctionLayout, FunctionOptions,
    KernelLayout, KernelOptions, Needs, Param, ScratchMode, Signature,
};
use amdgpu_object::Topic;
use amdgpu_operands::{LiteralWidth, ValueType};
use amdgpu_regs::RegClass;
use amdgpu_regs::budget::Budget;
use amdgpu_regs::occupancy::Usage;
use amdgpu_targets::{Processor, Target, WaveSize, WorkgroupMode};
use gfxq::json;
use pyo3::prelude::*;

use crate::arguments::{Int, Parsed};
use crate::failure::{Outcome, refuse};
use crate::{Lines, lines};

fn in_modes(mut target: Target, wave: Option<Int<u32>>, cu_mode: bool) -> Outcome<Target> {
    if let Some(Int(lanes)) = wave {
        target = target.with_wave_size(lanes.to_string().parse::<WaveSize>()?)?;
    }
    if cu_mode {
        target = target.with_workgroup_mode(WorkgroupMode::Cu)?;
    }
    Ok(target)
}

#[pyfunction]
pub fn target(target: Parsed<Target>, wave: Option<Int<u32>>, cu_mode: bool) -> Outcome<Lines> {
    Ok(lines([json::target(in_modes(target.0, wave, cu_mode)?)]))
}

#[pyfunction]
pub fn targets() -> Lines {
    lines(Processor::iter().map(|it| json::target(it.target())))
}

#[pyfunction]
pub fn register(name: &str, target: Parsed<Target>) -> Outcome<Lines> {
    Ok(lines([json::register(name, target.0)?]))
}

fn describe(class: RegClass) -> serde_json::Value {
    serde_json::json!({
        "name": class.name(),
        "bits": class.bit_width(),
        "allocatable": class.is_allocatable(),
        "banks": Vec::from_iter(class.banks().map(|it| it.to_string())),
        "members": Vec::from_iter(class.members().map(|it| it.to_string())),
    })
}

#[pyfunction]
pub fn register_class(name: Parsed<RegClass>) -> Lines {
    lines([describe(name.0)])
}

#[pyfunction]
pub fn register_classes() -> Vec<&'static str> {
    RegClass::iter().map(RegClass::name).collect()
}

#[pyfunction]
pub fn constant(
    value: &str,
    ty: Parsed<ValueType>,
    target: Parsed<Target>,
    vop3: bool,
) -> Outcome<Lines> {
    let room = if vop3 {
        LiteralWidth::Bits32
    } else {
        LiteralWidth::Bits64
    };
    Ok(lines([json::constant(
        value,
        value.parse()?,
        ty.0,
        room,
        target.0,
    )]))
}

#[pyfunction]
pub fn occupancy(
    target: Parsed<Target>,
    wave: Option<Int<u32>>,
    cu_mode: bool,
    amounts: [Int<u32>; 3],
    sgprs: Option<Int<u32>>,
    workgroup: Option<Int<u32>>,
    dynamic_vgprs: Option<Int<u32>>,
) -> Outcome<Lines> {
    let mut budget = Budget::new(in_modes(target.0, wave, cu_mode)?);
    if let Some(Int(block)) = dynamic_vgprs {
        budget = budget.with_dynamic_vgprs(block)?;
    }
    let [Int(vgprs), Int(agprs), Int(lds)] = amounts;
    let usage = Usage::new()
        .with_vgprs(vgprs)
        .with_agprs(agprs)
        .with_lds_bytes(lds);
    let usage = sgprs.map_or(usage, |it| usage.with_sgprs(it.0));
    let usage = workgroup.map_or(usage, |it| usage.with_workgroup_size(it.0));
    Ok(lines([json::occupancy(budget, &budget.occupancy(usage)?)]))
}

/// A kernel's target, signature, needs and code object version, and whether it has scratch,
/// `printf` and dynamic LDS.
pub type KernelQuestion = (
    Parsed<Target>,
    Parsed<Signature>,
    Parsed<Needs>,
    Parsed<CodeObjectVersion>,
    [bool; 3],
);

pub fn lay_out_kernel(question: KernelQuestion) -> Outcome<KernelLayout> {
    let (target, signature, needs, version, [scratch, printf, dynamic_lds]) = question;
    let options = KernelOptions::new()
        .with_needs(needs.0)
        .with_version(version.0)
        .with_scratch(scratch)
        .with_printf(printf)
        .with_dynamic_lds(dynamic_lds);
    Ok(KernelLayout::new(target.0, &signature.0, options)?)
}

#[pyfunction]
pub fn kernel_layout(question: KernelQuestion) -> Outcome<Lines> {
    Ok(lines([json::kernel_layout(&lay_out_kernel(question)?)]))
}

#[pyfunction]
pub fn function_layout(
    target: Parsed<Target>,
    signature: Parsed<Signature>,
    returns: Parsed<Signature>,
    convention: Parsed<Convention>,
    needs: Parsed<Needs>,
    flat_scratch: bool,
    mesa: bool,
) -> Outcome<Lines> {
    let result = match returns.0.params() {
        [] => None,
        [result] if !result.is_inreg() => Some(result),
        _ => return Err(refuse("a result is one type, and is not inreg")),
    };
    let mut convention = CallingConvention::new(target.0).with_kind(convention.0);
    if flat_scratch {
        convention = convention.with_scratch(ScratchMode::Flat)?;
    }
    if mesa {
        convention = convention.with_mesa();
    }
    let options = FunctionOptions::new().with_needs(needs.0);
    let options =
        (result.and_then(Param::extension)).map_or(options, |it| options.with_result_extension(it));
    let layout =
        FunctionLayout::in_convention(convention, &signature.0, result.map(Param::ty), options)?;
    Ok(lines([json::function_layout(&layout, &signature.0)]))
}

#[pyfunction]
pub fn explain(name: Parsed<Topic>) -> Lines {
    lines([json::explanation(name.0)])
}
