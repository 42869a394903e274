//! `gfxq kernel`: a kernel's entry registers and arguments, from its signature.

use std::io::Write;

use amdgpu_abi::{CodeObjectVersion, Features, HiddenArg, KernelLayout, KernelOptions, Signature};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde::Serialize;

use crate::map;
use crate::options::TargetOptions;
use crate::output::{self, Output};
use crate::signature::SignatureOptions;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    target: TargetOptions,
    /// Code object version
    #[arg(long, value_name = "4|5|6", default_value = "6")]
    code_object: CodeObjectVersion,
    #[command(flatten)]
    signature: SignatureOptions,
    /// The kernel uses no scratch, so it gets no offset into it
    #[arg(long)]
    no_scratch: bool,
    /// The module has printf format strings
    #[arg(long)]
    printf: bool,
    /// The kernel uses LDS whose size the dispatch sets
    #[arg(long)]
    dynamic_lds: bool,
    /// Preload hidden arguments too, up to this one, such as `hidden_group_size_x`
    #[arg(long, value_name = "KIND", value_parser = hidden_arg(), hide_possible_values = true)]
    preload_hidden: Option<HiddenArg>,
}

fn hidden_arg() -> impl TypedValueParser<Value = HiddenArg> {
    let names = HiddenArg::ALL
        .iter()
        .filter(|&&arg| arg != HiddenArg::None)
        .map(|arg| arg.name());
    PossibleValuesParser::new(names)
        .try_map(|name| HiddenArg::from_name(&name).ok_or("unknown kind"))
}

impl Args {
    fn options(&self) -> KernelOptions {
        let options = KernelOptions::new()
            .with_version(self.code_object)
            .with_needs(self.signature.needs)
            .with_scratch(!self.no_scratch)
            .with_printf(self.printf)
            .with_dynamic_lds(self.dynamic_lds);
        self.preload_hidden
            .map_or(options, |last| options.with_preloaded_hidden(last))
    }
}

#[derive(Serialize)]
struct Json<'a> {
    target: String,
    code_object_version: u32,
    wave_size: u32,
    inputs: map::Inputs<'a>,
    args: map::Args<'a>,
    kernarg_size: u32,
    kernarg_align: u32,
    user_sgpr_count: u32,
    preload: Option<map::Preloaded>,
    #[serde(skip_serializing_if = "Option::is_none")]
    mir: Option<String>,
}

impl<'a> Json<'a> {
    fn new(layout: &'a KernelLayout) -> Self {
        let (entry, target) = (layout.entry(), layout.entry().target());
        Self {
            target: target.id().to_string(),
            code_object_version: layout.version().number(),
            wave_size: target.wave_size().lanes(),
            inputs: map::Inputs(entry.inputs()),
            args: map::Args(layout.args()),
            kernarg_size: layout.kernarg_bytes(),
            kernarg_align: layout.kernarg_align_bytes(),
            user_sgpr_count: entry.user_sgpr_count(),
            preload: entry.preload().map(Into::into),
            mir: None,
        }
    }
}

/// The object of `gfxq kernel`.
pub fn json(layout: &KernelLayout) -> impl Serialize {
    Json::new(layout)
}

pub fn run(args: &Args, output: &mut Output) -> anyhow::Result<()> {
    let (target, signature) = (args.target.target()?, args.signature.parse()?);
    let layout = KernelLayout::new(target, &signature, args.options())?;
    if let Some(hidden) = args.preload_hidden {
        note_if_not_preloaded(hidden, &layout);
    }
    let entry = layout.entry();
    let mir = args.signature.mir.then(|| entry.inputs().mir().to_string());
    if output.wants_json() {
        output.json_line(&Json {
            mir,
            ..Json::new(&layout)
        })?;
    } else if let Some(mir) = mir {
        write!(output, "{mir}")?;
    } else {
        print_map(&layout, &signature, output)?;
    }
    Ok(())
}

/// As in LLVM it is no error: the kernel reads the argument from memory.
fn note_if_not_preloaded(hidden: HiddenArg, layout: &KernelLayout) {
    let (entry, target) = (layout.entry(), layout.entry().target());
    let preload = entry.preload().zip(layout.hidden_arg(hidden));
    if !target.has(Features::KERNARG_PRELOAD) {
        output::note(format_args!(
            "{hidden} is not preloaded: {} has no kernarg preload",
            target.processor()
        ));
    } else if !preload.is_some_and(|(preload, arg)| preload.holds(arg)) {
        output::note(format_args!(
            "{hidden} is not preloaded: every argument must be inreg and no aggregate, and all up to it must fit the {} user SGPRs",
            target.max_user_sgprs()
        ));
    }
}

fn print_map(
    layout: &KernelLayout,
    signature: &Signature,
    output: &mut Output,
) -> std::io::Result<()> {
    let (entry, target) = (layout.entry(), layout.entry().target());
    writeln!(
        output,
        "{}, {}, code object v{}: {} user SGPRs, {} bytes of arguments\n",
        target.id(),
        target.wave_size(),
        layout.version(),
        entry.user_sgpr_count(),
        layout.kernarg_bytes()
    )?;
    let label = |index| signature.params().get(index).map(ToString::to_string);
    map::print_kernel(
        output,
        Some(entry),
        layout.args(),
        layout.kernarg_bytes(),
        label,
    )
}
