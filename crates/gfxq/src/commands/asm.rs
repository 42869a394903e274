//! `gfxq asm`.

use std::path::PathBuf;

use amdgpu_asm::AssemblyError;
use amdgpu_object::CodeObject;
use amdgpu_targets::TargetId;

use crate::destination::{ReadFiles, is_standard_stream};
use crate::output::{Output, Status, warn};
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
    let assembler = args.source.assembler(args.target);
    let print = if is_standard_stream(&args.output) {
        source::print_aside
    } else {
        Source::print
    };
    let Some(assembly) = source::assemble(&assembler, &args.file, print, output)? else {
        return Ok(());
    };
    let bytes = if args.raw {
        let sections = CodeObject::parse(assembly.object())?.code_sections()?;
        for other in sections.iter().filter(|it| it.name() != ".text") {
            warn(format_args!(
                "--raw writes only .text, and leaves out the code in {}",
                other.name()
            ));
        }
        assembly.standalone_code()
    } else {
        assembly.whole_object()
    };
    if let Err(AssemblyError::Refused(errors)) = &bytes {
        output.raise_status(Status::Illegal);
        return Ok(print(&Source::new(&args.file), errors, output)?);
    }
    let read = ReadFiles::new(assembly.included_files().chain([&*args.file]));
    read.write(&args.output, bytes?, output)?;
    // Bare code is all that a listing has, and all that `--raw` asks for.
    let mut warnings = assembly.warnings().to_vec();
    warnings.retain(|it| !args.raw || it.rule() != "listing");
    Ok(print(&Source::new(&args.file), &warnings, output)?)
}
