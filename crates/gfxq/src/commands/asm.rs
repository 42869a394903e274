//! `gfxq asm`.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use amdgpu_object::CodeObject;
use amdgpu_targets::TargetId;
use anyhow::{Context, ensure};

use crate::output::{Output, Printable, warn};
use crate::source::{self, Source, SourceOptions};

#[derive(clap::Args)]
pub struct Args {
    /// Target ID, such as gfx1100 or gfx90a:xnack- [default: the one that the file states]
    #[arg(short, long, value_name = "ID")]
    target: Option<TargetId>,
    #[command(flatten)]
    source: SourceOptions,
    /// Write only the bytes of the code in .text
    #[arg(long)]
    raw: bool,
    /// Where to write; - is standard output
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Assembly; - is standard input
    file: PathBuf,
}

pub fn run(args: &Args, output: &mut Output) -> anyhow::Result<()> {
    let shown = Printable(&args.output.to_string_lossy()).to_string();
    let assembler = args.source.assembler(args.target);
    let real_output = fs::canonicalize(&args.output).ok();
    let is_output =
        |path: &Path| real_output.is_some() && fs::canonicalize(path).ok() == real_output;
    ensure!(
        !is_output(&args.file),
        "{shown} is the file to be assembled"
    );
    let is_to_stdout = args.output.as_os_str() == "-";
    let print = if is_to_stdout {
        source::print_aside
    } else {
        Source::print
    };
    let Some(assembly) = source::assemble(&assembler, &args.file, print, output)? else {
        return Ok(());
    };
    ensure!(
        !assembly.included_files().any(is_output),
        "{shown} is included by the file to be assembled"
    );
    let bytes = if args.raw {
        let sections = CodeObject::parse(assembly.object())?.code_sections()?;
        for other in sections.iter().filter(|it| it.name() != ".text") {
            warn(format_args!(
                "--raw writes only .text, and leaves out the code in {}",
                other.name()
            ));
        }
        assembly.code()
    } else {
        assembly.object()
    };
    if is_to_stdout {
        output.write_all(bytes)?;
    } else {
        fs::write(&args.output, bytes).with_context(|| format!("cannot write {shown}"))?;
    }
    Ok(print(
        &Source::new(&args.file),
        assembly.warnings(),
        output,
    )?)
}
