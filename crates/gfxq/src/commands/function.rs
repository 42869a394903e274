//! `gfxq function`: where a function's inputs, arguments and result are, from its signature.

use std::io::{self, Write};

use amdgpu_abi::{
    ArgumentInfo, CallFacts, CallingConvention, Convention, FunctionLayout, FunctionOptions,
    Location, Param, Part, PixelInputs, Reg, ScratchMode, Signature, Type, VariadicArgs,
};
use anyhow::{Context, bail, ensure};
use serde::Serialize;

use crate::map;
use crate::options::TargetOptions;
use crate::output::Output;
use crate::signature::{self, SignatureOptions};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    target: TargetOptions,
    /// LLVM's name for the calling convention: ccc, fastcc, coldcc, amdgpu_gfx, amdgpu_cs (or _vs,
    /// _ps, _gs, _hs, _es, _ls), amdgpu_cs_chain or amdgpu_cs_chain_preserve
    #[arg(long, value_name = "NAME", default_value = "ccc")]
    #[allow(clippy::doc_markdown, reason = "this is help text")]
    convention: Convention,
    /// LLVM IR type of the result, optionally with zeroext or signext after it
    #[arg(long, value_name = "TYPE", default_value = "void")]
    returns: String,
    /// Reach the stack with scratch instructions where the default is a buffer
    #[arg(long)]
    flat_scratch: bool,
    /// Follow the mesa3d triple, where a shader's s[0:1] points at its scratch buffer
    #[arg(long)]
    mesa: bool,
    /// The pixel shader inputs that take VGPRs even if they are not read
    #[arg(long, value_name = "MASK", value_parser = pixel_inputs)]
    ps_input_addr: Option<PixelInputs>,
    /// The pixel shader inputs that are read; by default, all in the signature
    #[arg(long, value_name = "MASK", value_parser = pixel_inputs)]
    ps_input_ena: Option<PixelInputs>,
    /// Lay out the buffer of a call that passes these types for '...'
    #[arg(long, value_name = "SIGNATURE")]
    varargs: Option<String>,
    /// Say whether a function of this signature, with the same result, can tail-call this one
    #[arg(long, value_name = "SIGNATURE")]
    tail_call_from: Option<String>,
    /// The convention of that caller, if it is another
    #[arg(long, value_name = "NAME", requires = "tail_call_from")]
    caller_convention: Option<Convention>,
    #[command(flatten)]
    signature: SignatureOptions,
}

/// A mask in decimal, or in hexadecimal after `0x`.
fn pixel_inputs(text: &str) -> anyhow::Result<PixelInputs> {
    let text = text.trim().to_ascii_lowercase();
    let (digits, radix) = text
        .strip_prefix("0x")
        .map_or((&*text, 10), |hex| (hex, 16));
    let bits = u16::from_str_radix(digits, radix).ok();
    (bits.map(PixelInputs::from_bits_retain)).context("a mask is a number from 0 to 0xffff")
}

#[derive(Serialize)]
struct Json<'a> {
    target: String,
    wave_size: u32,
    convention: &'static str,
    inputs: map::Inputs<'a>,
    args: Vec<JsonArg>,
    returns: Vec<map::Place>,
    return_pointer: Option<map::Place>,
    stack_size: u32,
    stack_pointer: String,
    frame_pointer: Option<String>,
    return_address: Option<String>,
    callee_saved: String,
    reserved: String,
    #[serde(flatten)]
    extras: Extras,
    #[serde(skip_serializing_if = "Option::is_none")]
    mir: Option<String>,
}

#[derive(Serialize)]
struct JsonArg {
    r#type: String,
    parts: Vec<map::Place>,
}

/// The answers that only some functions or options have.
#[derive(Serialize)]
struct Extras {
    #[serde(skip_serializing_if = "Option::is_none")]
    ps_input: Option<PixelMasks>,
    #[serde(skip_serializing_if = "Option::is_none")]
    varargs: Option<Buffer>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tail_call: Option<TailCall>,
}

#[derive(Serialize)]
struct PixelMasks {
    addr: u16,
    ena: u16,
}

#[derive(Serialize)]
struct Buffer {
    offsets: Vec<u32>,
    size: u32,
}

#[derive(Serialize)]
struct TailCall {
    allowed: bool,
    reason: Option<String>,
}

impl Args {
    fn convention(&self) -> anyhow::Result<CallingConvention> {
        let mut convention = CallingConvention::new(self.target.target()?);
        if self.flat_scratch {
            convention = convention.with_scratch(ScratchMode::Flat)?;
        }
        if self.mesa {
            convention = convention.with_mesa();
        }
        Ok(convention)
    }

    fn result(&self) -> anyhow::Result<Option<Param>> {
        if self.returns.trim() == "void" {
            return Ok(None);
        }
        // A result takes the attributes of a parameter, and a type's parser says best what else is wrong.
        match self
            .returns
            .parse::<Signature>()
            .as_ref()
            .map(Signature::params)
        {
            Ok([result]) if result.extension().is_some() && !result.is_inreg() => {
                Ok(Some(result.clone()))
            }
            _ => Ok(Some(signature::parse::<Type>(&self.returns)?.into())),
        }
    }

    fn layout(&self, kind: Convention, signature: &Signature) -> anyhow::Result<FunctionLayout> {
        if kind.is_kernel() {
            bail!("a kernel's arguments are in its kernarg segment; use `gfxq kernel`");
        }
        let options = FunctionOptions::new()
            .with_needs(self.signature.needs)
            .with_pixel_address(self.ps_input_addr.unwrap_or_default())
            .with_pixel_reads(self.ps_input_ena.unwrap_or(PixelInputs::all()));
        let result = self.result()?;
        let extension = result.as_ref().and_then(Param::extension);
        Ok(FunctionLayout::in_convention(
            self.convention()?.with_kind(kind),
            signature,
            result.as_ref().map(Param::ty),
            extension.map_or(options, |it| options.with_result_extension(it)),
        )?)
    }

    fn extras(&self, layout: &FunctionLayout) -> anyhow::Result<Extras> {
        ensure!(
            layout.pixel_masks().is_some() || self.ps_input_addr.or(self.ps_input_ena).is_none(),
            "input masks need `--convention amdgpu_ps`"
        );
        ensure!(
            layout.variadic_pointer().is_some() || self.varargs.is_none(),
            "`--varargs` needs a signature that ends in `...`"
        );
        let values = self.varargs.as_deref().map(signature::parse).transpose()?;
        let caller = self
            .tail_call_from
            .as_deref()
            .map(signature::parse)
            .transpose()?;
        let caller_kind = self.caller_convention.unwrap_or(self.convention);
        let caller = caller.map(|it| self.layout(caller_kind, &it)).transpose()?;
        Ok(Extras::new(layout, values.as_ref(), caller.as_ref()))
    }
}

impl Extras {
    fn new(
        layout: &FunctionLayout,
        varargs: Option<&Signature>,
        caller: Option<&FunctionLayout>,
    ) -> Self {
        let verdict = caller.map(|it| it.check_tail_call(layout, CallFacts::empty()));
        Self {
            ps_input: layout.pixel_masks().map(|masks| PixelMasks {
                addr: masks.address.bits(),
                ena: masks.enable.bits(),
            }),
            varargs: varargs.map(VariadicArgs::new).map(|it| Buffer {
                offsets: it.offsets_bytes().to_vec(),
                size: it.size_bytes(),
            }),
            tail_call: verdict.map(|verdict| TailCall {
                allowed: verdict.is_ok(),
                reason: verdict.err().map(|why| why.to_string()),
            }),
        }
    }
}

/// The object of `gfxq function`, without the keys that a flag adds.
pub fn to_json<'a>(layout: &'a FunctionLayout, signature: &Signature) -> impl Serialize + use<'a> {
    json(layout, signature, Extras::new(layout, None, None), None)
}

pub fn run(args: &Args, output: &mut Output) -> anyhow::Result<()> {
    let (target, signature) = (args.target.target()?, args.signature.parse()?);
    let layout = args.layout(args.convention, &signature)?;
    let extras = args.extras(&layout)?;
    // LLVM writes the whole fixed ABI for every C function, whatever it needs.
    let in_mir = if args.convention.is_graphics() {
        layout.inputs()
    } else {
        &ArgumentInfo::FIXED_FUNCTION
    };
    let mir = args.signature.mir.then(|| in_mir.mir().to_string());
    if output.wants_json() {
        output.json_line(&json(&layout, &signature, extras, mir))?;
    } else if let Some(mir) = mir {
        write!(output, "{mir}")?;
    } else {
        write!(output, "{}, {}", target.id(), target.wave_size())?;
        if args.convention != Convention::C {
            write!(output, ", {}", args.convention)?;
        }
        writeln!(
            output,
            ": {} bytes of stack arguments",
            layout.stack_bytes()
        )?;
        print_extras(&extras, output)?;
        print_values(&layout, &signature, args.result()?, output)?;
        print_registers(&layout, output)?;
    }
    Ok(())
}

/// Each parameter's text and parts, and then the pointer that stands for `...`.
fn arguments<'a>(
    layout: &'a FunctionLayout,
    signature: &Signature,
) -> impl Iterator<Item = (String, &'a [Part])> {
    let named = signature.params().iter().map(Param::to_string);
    let variadic = layout.variadic_pointer().map(|it| ("...".to_owned(), it));
    named.zip(layout.args()).chain(variadic)
}

/// `reg`, if the convention returns to a caller and so has that role.
fn in_calls(reg: Reg, layout: &FunctionLayout) -> Option<String> {
    (layout.convention().kind().is_callable()).then(|| reg.to_string())
}

fn json<'a>(
    layout: &'a FunctionLayout,
    signature: &Signature,
    extras: Extras,
    mir: Option<String>,
) -> Json<'a> {
    let places = |parts: &[Part]| {
        parts
            .iter()
            .map(|part| map::Place(part.location()))
            .collect()
    };
    let arg = |(r#type, parts)| JsonArg {
        r#type,
        parts: places(parts),
    };
    let convention = layout.convention();
    Json {
        target: layout.target().id().to_string(),
        wave_size: layout.target().wave_size().lanes(),
        convention: convention.kind().name(),
        inputs: map::Inputs(layout.inputs()),
        args: arguments(layout, signature).map(arg).collect(),
        returns: places(layout.returns()),
        return_pointer: layout.return_pointer().map(|reg| map::Place(reg.into())),
        stack_size: layout.stack_bytes(),
        stack_pointer: CallingConvention::STACK_POINTER.to_string(),
        frame_pointer: in_calls(CallingConvention::FRAME_POINTER, layout),
        return_address: in_calls(CallingConvention::RETURN_ADDRESS, layout),
        callee_saved: convention.callee_saved().to_string(),
        reserved: convention.reserved().to_string(),
        extras,
        mir,
    }
}

fn print_extras(extras: &Extras, output: &mut Output) -> io::Result<()> {
    if let Some(PixelMasks { addr, ena }) = extras.ps_input {
        writeln!(
            output,
            "SPI_PS_INPUT_ADDR is {addr:#x}, and SPI_PS_INPUT_ENA is {ena:#x}"
        )?;
    }
    if let Some(Buffer { offsets, size }) = &extras.varargs {
        writeln!(
            output,
            "the variable arguments take {size} bytes, at offsets {offsets:?}"
        )?;
    }
    match extras.tail_call.as_ref().map(|it| &it.reason) {
        Some(Some(reason)) => writeln!(output, "no tail call: {reason}")?,
        Some(None) => writeln!(output, "a tail call is allowed")?,
        None => {}
    }
    writeln!(output)
}

fn print_values(
    layout: &FunctionLayout,
    signature: &Signature,
    returns: Option<Param>,
    output: &mut Output,
) -> io::Result<()> {
    let args = arguments(layout, signature).enumerate();
    let mut rows: Vec<_> = args
        .map(|(index, (ty, parts))| vec![format!("argument {index}"), runs(parts), ty])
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
    let convention = layout.convention();
    if layout.inputs().iter().next().is_some() {
        map::print_inputs(output, layout.inputs())?;
        writeln!(output)?;
    }
    let saved = Some(convention.callee_saved()).filter(|it| !it.is_empty());
    let roles = [
        (
            "return address",
            in_calls(CallingConvention::RETURN_ADDRESS, layout),
        ),
        (
            "stack pointer",
            Some(CallingConvention::STACK_POINTER.to_string()),
        ),
        (
            "frame pointer",
            in_calls(CallingConvention::FRAME_POINTER, layout),
        ),
        ("callee-saved", saved.map(|it| it.to_string())),
        ("reserved", Some(convention.reserved().to_string())),
    ];
    let row = |(role, regs): (&str, Option<String>)| Some(vec![role.to_owned(), regs?]);
    let rows = Vec::from_iter(roles.into_iter().filter_map(row));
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
