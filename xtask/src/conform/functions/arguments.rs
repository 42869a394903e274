//! The callee's side: where it reads its arguments and inputs, and where it leaves its result.

use amdgpu_abi::{ArgumentInfo, Input, Location, Needs, Part, Reg};
use anyhow::Result;

use super::case::Case;
use super::flow;
use super::listing::Listing;
use super::machine::{Machine, entry_value};
use crate::conform::Report;
use crate::conform::ir::attributes;

/// Each input's need, and the type and name of the intrinsic that reads it.
const INTRINSICS: [(Input, Needs, &str, &str); 11] = [
    (
        Input::DispatchPtr,
        Needs::DISPATCH_PTR,
        "ptr addrspace(4)",
        "dispatch.ptr",
    ),
    (
        Input::QueuePtr,
        Needs::QUEUE_PTR,
        "ptr addrspace(4)",
        "queue.ptr",
    ),
    (
        Input::ImplicitArgPtr,
        Needs::IMPLICITARG_PTR,
        "ptr addrspace(4)",
        "implicitarg.ptr",
    ),
    (Input::DispatchId, Needs::DISPATCH_ID, "i64", "dispatch.id"),
    (
        Input::LdsKernelId,
        Needs::LDS_KERNEL_ID,
        "i32",
        "lds.kernel.id",
    ),
    (
        Input::WorkgroupIdX,
        Needs::WORKGROUP_ID_X,
        "i32",
        "workgroup.id.x",
    ),
    (
        Input::WorkgroupIdY,
        Needs::WORKGROUP_ID_Y,
        "i32",
        "workgroup.id.y",
    ),
    (
        Input::WorkgroupIdZ,
        Needs::WORKGROUP_ID_Z,
        "i32",
        "workgroup.id.z",
    ),
    (
        Input::WorkitemIdX,
        Needs::WORKITEM_ID_X,
        "i32",
        "workitem.id.x",
    ),
    (
        Input::WorkitemIdY,
        Needs::WORKITEM_ID_Y,
        "i32",
        "workitem.id.y",
    ),
    (
        Input::WorkitemIdZ,
        Needs::WORKITEM_ID_Z,
        "i32",
        "workitem.id.z",
    ),
];

/// The needed inputs, each with the sink that it is stored in. The arguments' sinks follow.
fn read_inputs(case: &Case) -> impl Iterator<Item = (usize, (Input, Needs, &str, &str))> {
    INTRINSICS
        .into_iter()
        .enumerate()
        .filter(|(_, (_, need, ..))| case.needs.contains(*need))
}

/// A function that stores each of its inputs and arguments, and returns a constant.
pub fn definition(case: &Case) -> String {
    let (mut params, mut body) = (Vec::new(), String::new());
    for (sink, (_, _, ty, name)) in read_inputs(case) {
        body += &format!("  %i{sink} = call {ty} @llvm.amdgcn.{name}()\n");
        body += &flow::store(&format!("{ty} %i{sink}"), sink);
    }
    for (index, param) in case.signature.params().iter().enumerate() {
        params.push(format!("{param} %a{index}"));
        body += &flow::store(
            &format!("{} %a{index}", param.ty()),
            INTRINSICS.len() + index,
        );
    }
    let (name, params, ty) = (case.index, params.join(", "), case.return_type());
    let result = case.result.as_ref().map_or("", |result| &result.text);
    // Without clusters, a workgroup's ID is read and not computed.
    let attributes = attributes(case.needs) + " \"amdgpu-cluster-dims\"=\"0,0,0\"";
    format!("define {ty} @f{name}({params}){attributes} {{\n{body}  ret {ty} {result}\n}}\n")
}

/// Gives LLVM's answers as a row to record.
pub fn compare(case: &Case, listing: &Listing<'_>, report: &mut Report) -> Result<String> {
    let (layout, sources) = (&case.layout, flow::sources(listing));
    let sources_of = |sink| sources.get(&sink).cloned().unwrap_or_default();
    let about = |what: &'static str| move || format!("{what} of {case}");

    let inputs = read_inputs(case).map(|(sink, (input, ..))| {
        let ours = layout
            .inputs()
            .get(input)
            .and_then(Location::as_reg)
            .map(Location::reg);
        ((input, Vec::from_iter(ours)), (input, sources_of(sink)))
    });
    let (ours, theirs): (Vec<_>, Vec<_>) = inputs.unzip();
    report.compare(ours, theirs, about("inputs"));
    report.compare(
        ArgumentInfo::FIXED_FUNCTION.mir().to_string(),
        listing.argument_info(),
        about("MIR"),
    );

    let args: Vec<_> = (0..layout.args().len())
        .map(|index| sources_of(INTRINSICS.len() + index))
        .collect();
    let stack_bytes: u32 = listing.value("bytesInStackArgArea")?.parse()?;
    let ours: Vec<_> = layout.args().map(locations).collect();
    report.compare(
        (&ours, layout.stack_bytes()),
        (&args, stack_bytes),
        about("arguments"),
    );

    let machine = Machine::run_to("SI_RETURN", listing, entry_value)?;
    let returns: Vec<Location> = machine
        .passed
        .iter()
        .map(|&reg| Reg::whole(reg).into())
        .collect();
    report.compare(&locations(layout.returns()), &returns, about("result"));
    if let Some(result) = &case.result {
        let (ours, theirs) = machine.beside(layout.returns(), result);
        report.compare(ours, theirs, about("pieces of the result"));
    }

    let args = args
        .iter()
        .map(|parts| spelled(parts))
        .collect::<Vec<_>>()
        .join(";");
    let (target, needs, ty, returns) = (
        layout.target(),
        case.needs.bits(),
        case.return_type(),
        spelled(&returns),
    );
    Ok(format!(
        "{target}\t{needs:x}\t{ty}\t{}\t{args}\t{returns}\t{stack_bytes}\n",
        case.signature
    ))
}

fn locations(parts: &[Part]) -> Vec<Location> {
    parts.iter().map(|part| part.location()).collect()
}

fn spelled(locations: &[Location]) -> String {
    locations
        .iter()
        .map(ToString::to_string)
        .collect::<Vec<_>>()
        .join(" ")
}
