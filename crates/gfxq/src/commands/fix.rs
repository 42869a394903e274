//! `gfxq fix`: source or a code object, with each missing wait and hazard remedy put in.

use std::io::{self, Read, Write};
use std::path::PathBuf;

use amdgpu_asm::lift::{LiftError, Module};
use amdgpu_asm::{AssemblyError, Fix, FixOptions, Fixed};
use amdgpu_object::{CodeObject, Policy, Severity};
use amdgpu_survey::{Record, Survey};
use amdgpu_targets::TargetId;
use anyhow::{Context, ensure};
use serde::Serialize;

use crate::destination::{ReadFiles, is_standard_stream};
use crate::output::{self, Output, Printable, Status};
use crate::scan::{counted, demangled};
use crate::source::{self, Source, SourceOptions};

#[derive(clap::Args)]
pub struct Args {
    /// Write assembly, and not a code object
    #[arg(long)]
    source: bool,
    /// Also take out the `s_nop`s that no rule needs, and registers that a descriptor asks for in vain
    #[arg(long)]
    trim: bool,
    /// Also mend what lint gives as notes, and so pad wherever LLVM would
    #[arg(long)]
    notes: bool,
    /// Where to write; - is standard output
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Assembly, or one code object; - is standard input
    file: PathBuf,
    /// Target ID, such as gfx1100 or gfx90a:xnack- [default: the one that the file states]
    #[arg(short, long, value_name = "ID")]
    target: Option<TargetId>,
    #[command(flatten, next_help_heading = "For assembly")]
    assembly: SourceOptions,
}

#[derive(Serialize)]
struct JsonFix<'a> {
    file: &'a str,
    line: Option<u64>,
    address: Option<u64>,
    kernel: Option<&'a str>,
    rule: Option<&'static str>,
    hazard: Option<&'static str>,
    fixed: String,
}

impl<'a> JsonFix<'a> {
    fn new(file: &'a str, fix: &'a Fix) -> Self {
        Self {
            file: fix.place().map_or(file, |it| it.path()),
            line: fix.place().map(|it| it.line()),
            address: fix.address(),
            kernel: fix.function(),
            rule: fix.rule().map(|it| it.name()),
            hazard: fix.edit().and_then(|it| it.hazard()).map(|it| it.name()),
            fixed: fix.to_string(),
        }
    }
}

/// The object of `gfxq fix` for one change to `file`.
pub fn json<'a>(file: &'a str, fix: &'a Fix) -> impl Serialize {
    JsonFix::new(file, fix)
}

pub fn run(args: &Args, output: &mut Output) -> anyhow::Result<()> {
    crate::heap::keep_freed_memory();
    let (source, mut bytes) = (Source::new(&args.file), Vec::new());
    let read = source.open().and_then(|mut it| it.read_to_end(&mut bytes));
    read.with_context(|| format!("cannot read {}", source.name))?;
    let mut read = ReadFiles::new([&args.file]);
    let Some(fixed) = mend(args, &source, &bytes, &mut read, output)? else {
        return Ok(());
    };
    let text = args
        .source
        .then(|| Module::lift(&CodeObject::parse(fixed.object())?)?.source());
    let text = text
        .transpose()
        .with_context(|| format!("cannot write {} as assembly", source.name))?;
    let survey = Survey::of_bytes(&args.output, fixed.object().to_vec());
    let left = survey
        .lint(&Policy::new())
        .with_context(|| format!("cannot fix {}", source.name))?;
    let errors = Vec::from_iter(
        left.iter()
            .filter(|it| it.finding().severity() == Severity::Error),
    );
    if !errors.is_empty() {
        output.raise_status(Status::Illegal);
    }
    read.write(
        &args.output,
        text.as_ref().map_or(fixed.object(), String::as_bytes),
        output,
    )?;
    for remark in fixed.remarks() {
        output::note(format_args!("{}: {remark}", source.name));
    }
    let as_json = output.wants_json();
    Ok(match is_standard_stream(&args.output) {
        true => report(
            &source.name,
            fixed.fixes(),
            &errors,
            as_json,
            &mut io::stderr().lock(),
        ),
        false => report(&source.name, fixed.fixes(), &errors, as_json, output),
    }?)
}

/// `None` if the input is refused, which this has said.
fn mend(
    args: &Args,
    source: &Source,
    bytes: &[u8],
    read: &mut ReadFiles,
    output: &mut Output,
) -> anyhow::Result<Option<Fixed>> {
    let least = if args.notes {
        Severity::Note
    } else {
        Severity::Warning
    };
    let options = FixOptions::new().with_least(least).with_trimming(args.trim);
    let failure = || format!("cannot fix {}", source.name);
    // No text has a zero byte, and every container has one.
    let fixed = if bytes.contains(&0) {
        let object = CodeObject::parse(bytes);
        let object = object.with_context(|| {
            format!(
                "{} is not one code object; `gfxq extract` takes those out of a library or bundle",
                source.name
            )
        })?;
        let found = object.target_id();
        ensure!(
            args.target.is_none_or(|it| found.may_run_on(it)),
            "{} is for {found}, which -t does not name",
            source.name
        );
        Fixed::of_object(&object, options)
    } else {
        let assembler = args.assembly.assembler(args.target).with_fixes_for(least);
        let assembler = if args.trim {
            assembler.with_source_map()
        } else {
            assembler
        };
        let print = if is_standard_stream(&args.output) {
            source::print_aside
        } else {
            Source::print
        };
        let Some(assembly) = source::assemble_text(&assembler, source, bytes, print, output)?
        else {
            return Ok(None);
        };
        if let Err(AssemblyError::Refused(errors)) = assembly.whole_object() {
            output.raise_status(Status::Illegal);
            print(source, &errors, output)?;
            return Ok(None);
        }
        print(source, assembly.warnings(), output)?;
        read.extend(assembly.included_files());
        Fixed::of_assembly(&assembly, options)
    };
    match fixed {
        Err(error @ (LiftError::Moved { .. } | LiftError::Body { .. })) => {
            output.raise_status(Status::Illegal);
            output::complain(format_args!("{}: {error}", failure()));
            Ok(None)
        }
        fixed => fixed.map(Some).with_context(failure),
    }
}

fn report(
    file: &str,
    fixes: &[Fix],
    errors: &[&Record],
    as_json: bool,
    to: &mut impl Write,
) -> io::Result<()> {
    let mut function = None;
    for fix in fixes {
        let json = JsonFix::new(file, fix);
        if as_json {
            output::write_json(to, &json)?;
            writeln!(to)?;
            continue;
        }
        if std::mem::replace(&mut function, fix.function()) != fix.function() {
            writeln!(to, "{}:", Printable(&demangled(function.unwrap_or(file))))?;
        }
        match (fix.place(), fix.address()) {
            (Some(place), _) => write!(to, "  {}: {fix}", Printable(&place.to_string()))?,
            (_, address) => write!(to, "  {:#x}: {fix}", address.unwrap_or_default())?,
        }
        match json.hazard.or(json.rule) {
            Some(name) => writeln!(to, " [{name}]")?,
            None => writeln!(to)?,
        }
    }
    for error in errors {
        if as_json {
            output::write_json(to, error)?;
            writeln!(to)?;
            continue;
        }
        let (finding, kernel) = (error.finding(), demangled(error.kernel()));
        let at = finding
            .code()
            .map_or(String::new(), |it| format!(" at {:#x}", it.address()));
        let line = format!(
            "error[{}] is left in {kernel}{at}: {finding}",
            finding.topic().name()
        );
        writeln!(to, "{}", Printable(&line))?;
    }
    if !as_json {
        writeln!(
            to,
            "{} made, {} left.",
            counted(fixes.len(), "change"),
            counted(errors.len(), "error")
        )?;
    }
    Ok(())
}
