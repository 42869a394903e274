//! `gfxq disasm`: the instructions of code objects, or of a file that holds nothing else.

mod draft;
mod json;
mod line;
mod listing;
mod sheet;
mod source;
mod text;

use std::io::{self, Read};

use amdgpu_codec::{Decoder, NotModelled};
use amdgpu_object::{CodeObject, Os};
use amdgpu_survey::{Contents, Found};
use amdgpu_targets::{Target, WaveSize};
use anyhow::{Context, ensure};

use crate::output::{self, Output, Status};
use crate::scan::Selection;
use crate::source::Source;
use listing::Listing;
use sheet::Sheet;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
    /// Print one code object as assembly that `gfxq asm` and llvm-mc take
    #[arg(long, conflicts_with_all = ["raw", "kernel", "wave"])]
    source: bool,
    /// Put its kernels on virtual registers, which `gfxq asm` allocates afresh
    #[arg(long = "virtual", requires = "source")]
    is_virtual: bool,
    /// Each PATH holds only instructions, for the processor that -t names; - is standard input
    #[arg(long, requires = "target", conflicts_with = "kernel")]
    raw: bool,
    /// The wave size of raw code, and of shaders whose object states none [default: the processor's own]
    #[arg(long, value_name = "32|64")]
    wave: Option<WaveSize>,
}

/// What is kept from one code object to the next.
#[derive(Default)]
struct Printer {
    sheet: Sheet,
    lists: Option<json::RegisterLists>,
    draft: draft::Draft,
}

pub fn run(args: &Args, output: &mut Output) -> anyhow::Result<()> {
    if args.source {
        ensure!(
            !output.wants_json(),
            "--source prints assembly, and no JSON"
        );
        return source::run(&args.selection, args.is_virtual, output);
    }
    let mut printer = Printer::default();
    let Some(id) = args.selection.target().filter(|_| args.raw) else {
        let work = |found: Found<'_>| {
            let (file, object, kernels) = (found.file(), found.object(), found.kernels());
            let keep = |bytes: &[u8]| found.keep(bytes);
            match args.wave {
                Some(_) if object.os() == Os::Hsa => Ok(None),
                _ if args.selection.names_kernel() => {
                    Listing::of_kernels(file, object, kernels, keep).map(Some)
                }
                _ => Listing::of_object(file, object, kernels, keep).map(Some),
            }
        };
        let print = |output: &mut Output, listing: Option<Listing>| {
            let refusal =
                "--wave is only for --raw and shaders; a kernel's descriptor gives its wave size";
            printer.print(&listing.ok_or_else(|| io::Error::other(refusal))?, output)
        };
        return args.selection.scan_code(args.wave, output, work, print);
    };
    let target = args.wave.map_or(Ok(Target::new(id)), |wave| {
        Target::new(id).with_wave_size(wave)
    })?;
    for source in args.selection.paths().iter().map(|path| Source::new(path)) {
        let mut bytes = Vec::new();
        let read = source
            .open()
            .and_then(|mut file| file.read_to_end(&mut bytes));
        read.with_context(|| format!("cannot read {}", source.name))?;
        if CodeObject::parse(&bytes).is_ok() {
            output::note(format_args!(
                "{} is a code object; without --raw, only its code is listed",
                source.name
            ));
        }
        printer.print(&Listing::of_raw(&source.name, bytes, target), output)?;
    }
    Ok(())
}

/// The lines of `gfxq disasm` for a code object.
///
/// # Errors
///
/// It is damaged, or its processor's instructions are not modelled.
pub fn object_json(file: &str, object: &CodeObject<'_>) -> anyhow::Result<Vec<u8>> {
    let copy = |bytes: &[u8]| Contents::new(bytes.to_vec());
    let kernels = object.without_kernel_metadata().kernels()?;
    json_lines(&Listing::of_object(file, object, &kernels, copy)?)
}

/// The lines of `gfxq disasm --raw`.
///
/// # Errors
///
/// The processor's instructions are not modelled.
pub fn raw_json(file: &str, code: &[u8], target: Target) -> anyhow::Result<Vec<u8>> {
    json_lines(&Listing::of_raw(file, code.to_vec(), target))
}

fn json_lines(listing: &Listing) -> anyhow::Result<Vec<u8>> {
    let (mut lists, mut sheet, mut lines) = (Default::default(), Sheet::default(), Vec::new());
    json::write(
        listing,
        &decoders(listing)?,
        &mut lists,
        &mut sheet,
        &mut lines,
    )?;
    sheet.print(&mut lines)?;
    Ok(lines)
}

fn decoders(listing: &Listing) -> Result<Vec<Decoder>, NotModelled> {
    (listing
        .pieces
        .iter()
        .map(|piece| Decoder::new(piece.target)))
    .collect()
}

impl Printer {
    fn print(&mut self, listing: &Listing, output: &mut Output) -> io::Result<()> {
        let decoders = match decoders(listing) {
            Ok(decoders) => decoders,
            Err(error) => {
                output.raise_status(Status::BadInput);
                output::complain(format_args!("{}: {error}", listing.file));
                return Ok(());
            }
        };
        let sheet = &mut self.sheet;
        match output.wants_json() {
            true => json::write(
                listing,
                &decoders,
                self.lists.get_or_insert_default(),
                sheet,
                output,
            ),
            false => text::write(listing, &decoders, &mut self.draft, sheet, output),
        }?;
        sheet.print(output)
    }
}
