//! `gfxq function`: where a function's inputs, arguments and result are, from its signature.

use std::io::{self, Write};

use amdgpu_abi::{
    ArgumentInfo, CallingConvention, FunctionLayout, Location, Param, Part, RegSet, Signature, Type,
};
use serde::Serialize;

use crate::map;
use crate::options::TargetOptions;
use crate::output::Output;
use crate::signature::{self, SignatureOptions};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    target: TargetOptions,
    /// LLVM IR type of the result
    #[arg(long, value_name = "TYPE", default_value = "void")]
    returns: String,
    #[command(flatten)]
    signature: SignatureOptions,
}

#[derive(Serialize)]
struct Json<'a> {
    target: String,
    wave_size: u32,
    inputs: map::Inputs<'a>,
    args: Vec<JsonArg>,
    returns: Vec<map::Place>,
    return_pointer: Option<map::Place>,
    stack_size: u32,
    stack_pointer: String,
    frame_pointer: String,
    return_address: String,
    callee_saved: String,
    reserved: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    mir: Option<String>,
}

#[derive(Serialize)]
struct JsonArg {
    r#type: String,
    parts: Vec<map::Place>,
}

pub fn run(args: &Args, output: &mut Output) -> anyhow::Result<()> {
    let (target, signature) = (args.target.target()?, args.signature.parse()?);
    let returns: Option<Type> = (args.returns.trim() != "void")
        .then(|| signature::parse(&args.returns))
        .transpose()?;
    let layout = FunctionLayout::new(target, &signature, returns.as_ref(), args.signature.needs)?;
    // LLVM writes the whole fixed ABI for every function, whatever it needs.
    let mir = args
        .signature
        .mir
        .then(|| ArgumentInfo::FIXED_FUNCTION.mir().to_string());
    if output.wants_json() {
        output.json_line(&json(&layout, &signature, mir))?;
    } else if let Some(mir) = mir {
        write!(output, "{mir}")?;
    } else {
        writeln!(
            output,
            "{}, {}: {} bytes of stack arguments\n",
            target.id(),
            target.wave_size(),
            layout.stack_bytes()
        )?;
        print_values(&layout, &signature, returns.as_ref(), output)?;
        print_registers(&layout, output)?;
    }
    Ok(())
}

fn json<'a>(layout: &'a FunctionLayout, signature: &Signature, mir: Option<String>) -> Json<'a> {
    let places = |parts: &[Part]| {
        parts
            .iter()
            .map(|part| map::Place(part.location()))
            .collect()
    };
    let arg = |(param, parts): (&Param, _)| JsonArg {
        r#type: param.to_string(),
        parts: places(parts),
    };
    let convention = CallingConvention::new(layout.target());
    Json {
        target: layout.target().id().to_string(),
        wave_size: layout.target().wave_size().lanes(),
        inputs: map::Inputs(layout.inputs()),
        args: signature
            .params()
            .iter()
            .zip(layout.args())
            .map(arg)
            .collect(),
        returns: places(layout.returns()),
        return_pointer: layout.return_pointer().map(|reg| map::Place(reg.into())),
        stack_size: layout.stack_bytes(),
        stack_pointer: CallingConvention::STACK_POINTER.to_string(),
        frame_pointer: CallingConvention::FRAME_POINTER.to_string(),
        return_address: CallingConvention::RETURN_ADDRESS.to_string(),
        callee_saved: convention.callee_saved().to_string(),
        reserved: convention.reserved().to_string(),
        mir,
    }
}

fn print_values(
    layout: &FunctionLayout,
    signature: &Signature,
    returns: Option<&Type>,
    output: &mut Output,
) -> io::Result<()> {
    let args = signature.params().iter().zip(layout.args()).enumerate();
    let mut rows: Vec<_> = args
        .map(|(index, (param, parts))| {
            vec![format!("argument {index}"), runs(parts), param.to_string()]
        })
        .collect();
    let result = layout
        .return_pointer()
        .map_or_else(|| runs(layout.returns()), |reg| format!("scratch at {reg}"));
    rows.extend(returns.map(|ty| vec!["result".to_owned(), result, ty.to_string()]));
    if rows.is_empty() {
        return writeln!(output, "No arguments and no result.\n");
    }
    output.table(&["value", "place", "type"], &rows)?;
    writeln!(output)
}

fn print_registers(layout: &FunctionLayout, output: &mut Output) -> io::Result<()> {
    let convention = CallingConvention::new(layout.target());
    let row = |role: &str, regs: RegSet| vec![role.to_owned(), regs.to_string()];
    if layout.inputs().iter().next().is_some() {
        map::print_inputs(output, layout.inputs())?;
        writeln!(output)?;
    }
    let rows = [
        row(
            "return address",
            RegSet::new().with(CallingConvention::RETURN_ADDRESS),
        ),
        row(
            "stack pointer",
            RegSet::new().with(CallingConvention::STACK_POINTER),
        ),
        row(
            "frame pointer",
            RegSet::new().with(CallingConvention::FRAME_POINTER),
        ),
        row("callee-saved", convention.callee_saved()),
        row("reserved", convention.reserved()),
    ];
    output.table(&["role", "registers"], &rows)
}

/// The parts' places, with neighbours as a range: `s28-s29, v0`.
fn runs(parts: &[Part]) -> String {
    let runs = parts
        .chunk_by(|one, next| follows(one.location(), next.location()))
        .map(|run| match run {
            [first, .., last] => format!("{}-{}", first.location(), last.location()),
            _ => run[0].location().to_string(),
        });
    if parts.is_empty() {
        "(none)".to_owned()
    } else {
        runs.collect::<Vec<_>>().join(", ")
    }
}

fn follows(one: Location, next: Location) -> bool {
    match (one.as_reg(), next.as_reg()) {
        (Some(one), Some(next)) => {
            one.bank() == next.bank() && one.index().map(|index| index + 1) == next.index()
        }
        (one, next) => one.is_none() && next.is_none(),
    }
}
