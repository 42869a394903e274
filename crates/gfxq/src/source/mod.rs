//! Assembly files: the flags that go with one, and its diagnostics as text or JSON.

pub mod json;
mod render;

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use amdgpu_asm::{Assembler, Assembly, AssemblyError, Diagnostic, InputError, Verdict};
use amdgpu_operands::Number;
use amdgpu_targets::{CodeObjectVersion, TargetId, WorkgroupMode};
use anyhow::{Context, anyhow};

use crate::options::ModeOptions;
use crate::output::{Output, Printable, Status, complain, warn};
use json::JsonLines;
use render::show;
pub use render::underline;

/// How to read an assembly file.
#[derive(clap::Args)]
pub struct SourceOptions {
    #[command(flatten)]
    pub modes: ModeOptions,
    /// Code object version, unless the file states one [default: 6]
    #[arg(long, value_name = "4|5|6")]
    code_object: Option<CodeObjectVersion>,
    /// A folder in which .include and .incbin look; may be repeated
    #[arg(short = 'I', value_name = "DIR")]
    include: Vec<PathBuf>,
    /// Set a symbol to an integer before the first line; may be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = definition)]
    defsym: Vec<(String, i64)>,
    /// Commute, or move a constant or SGPR to a register, where an instruction needs it
    #[arg(long)]
    legalize: bool,
}

fn definition(text: &str) -> anyhow::Result<(String, i64)> {
    let parts = text
        .split_once('=')
        .map(|(name, it)| (name.trim(), it.parse()));
    match parts {
        Some((name, Ok(Number::Int(value)))) if !name.is_empty() => Ok((name.to_owned(), value)),
        _ => Err(anyhow!("write a name, `=` and an integer, as in rows=0x40")),
    }
}

impl SourceOptions {
    pub fn assembler(&self, target: Option<TargetId>) -> Assembler {
        let mut assembler = target
            .into_iter()
            .fold(Assembler::new(), Assembler::with_target);
        assembler = (self.modes.wave.into_iter()).fold(assembler, Assembler::with_wave_size);
        assembler =
            (self.code_object.into_iter()).fold(assembler, Assembler::with_code_object_version);
        assembler = self
            .include
            .iter()
            .fold(assembler, Assembler::with_include_folder);
        if self.legalize {
            assembler = assembler.with_legal_operands();
        }
        if self.modes.cu_mode {
            assembler = assembler.with_workgroup_mode(WorkgroupMode::Cu);
        }
        (self.defsym.iter()).fold(assembler, |it, (name, value)| it.with_symbol(name, *value))
    }
}

/// A file that was named on the command line, where `-` is standard input.
pub struct Source {
    pub name: String,
    pub json: JsonLines,
    is_stdin: bool,
    path: PathBuf,
}

impl Source {
    pub fn new(path: &Path) -> Self {
        let is_stdin = path.as_os_str() == "-";
        let name = (!is_stdin).then(|| path.to_string_lossy().into_owned());
        Self {
            json: JsonLines::new(name.clone()),
            name: name.unwrap_or_else(|| "<stdin>".to_owned()),
            is_stdin,
            path: path.to_owned(),
        }
    }

    pub fn open(&self) -> io::Result<Box<dyn Read>> {
        Ok(if self.is_stdin {
            Box::new(io::stdin().lock())
        } else {
            Box::new(File::open(&self.path)?)
        })
    }

    /// Prints each as an object of its own, or as text.
    pub fn print(&self, diagnostics: &[Diagnostic], output: &mut Output) -> io::Result<()> {
        diagnostics.iter().try_for_each(|it| {
            if !output.wants_json() {
                return show(it, output);
            }
            let (line, findings) = (it.place().outermost().line(), std::slice::from_ref(it));
            self.json.print(line, it.verdict(), findings, output)
        })
    }
}

/// The flag that would mend an error, which the library does not know of.
pub fn advice(error: &InputError) -> &'static str {
    match error {
        InputError::NoTarget => "; give one with -t, as in -t gfx942",
        _ => "",
    }
}

/// Says each in one line on standard error, for when standard output carries the code.
pub fn print_aside(_: &Source, diagnostics: &[Diagnostic], _: &mut Output) -> io::Result<()> {
    for it in diagnostics {
        match it.verdict() {
            Verdict::Error => complain(format_args!("{}: {it}", it.place())),
            _ => warn(format_args!("{}: {it}", it.place())),
        }
    }
    Ok(())
}

/// Assembles a file. If it is refused, this has `print` say why, raises the status and gives `None`.
pub fn assemble(
    assembler: &Assembler,
    path: &Path,
    print: fn(&Source, &[Diagnostic], &mut Output) -> io::Result<()>,
    output: &mut Output,
) -> anyhow::Result<Option<Assembly>> {
    let source = Source::new(path);
    let text = source.open().with_context(|| failure(&source))?;
    assemble_text(assembler, &source, text, print, output)
}

fn failure(source: &Source) -> String {
    format!("cannot assemble {}", Printable(&source.name))
}

/// The same for a file that is open, or has been read.
pub fn assemble_text(
    assembler: &Assembler,
    source: &Source,
    text: impl Read,
    print: fn(&Source, &[Diagnostic], &mut Output) -> io::Result<()>,
    output: &mut Output,
) -> anyhow::Result<Option<Assembly>> {
    match assembler.assemble(&source.name, text) {
        Ok(assembly) => Ok(Some(assembly)),
        Err(AssemblyError::Refused(diagnostics)) => {
            output.raise_status(Status::Illegal);
            print(source, &diagnostics, output)?;
            Ok(None)
        }
        Err(AssemblyError::Input(error)) => {
            Err(anyhow!("{}: {error}{}", failure(source), advice(&error)))
        }
        Err(error) => {
            output.raise_status(Status::Illegal);
            complain(format_args!("{}: {error}", failure(source)));
            Ok(None)
        }
    }
}
