//! The flags that choose kernels, and a survey of them with what it says on standard error.

mod mapping;
mod progress;

use std::io::{self, Write};
use std::path::PathBuf;

use amdgpu_asm::{Assembler, AssemblyError, WaveSize};
use amdgpu_object::{ErrorKind, Kernel, ObjectError, ReadOptions, TargetId};
pub use amdgpu_survey::demangled;
use amdgpu_survey::{Cause, Coverage, Found, Outcome, Silence, Survey, Unreadable};

use crate::output::{self, Output, Status};
use crate::source::{self, Source};
use progress::Progress;

/// Which kernels to read.
#[derive(clap::Args)]
pub struct Selection {
    /// Code objects, offload bundles, host libraries, static or kpack archives, or folders of them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    filter: Filter,
}

/// The same, without the paths.
#[derive(clap::Args)]
pub struct Filter {
    /// Only code that can run on this target, such as gfx1100 or gfx90a:xnack-
    #[arg(short, long, value_name = "ID")]
    target: Option<TargetId>,
    /// Only kernels whose mangled or demangled name contains this; ^ and $ mark its start and end
    #[arg(short, long, value_name = "PATTERN")]
    kernel: Option<String>,
    /// Check each compressed bundle against its hash
    #[arg(long)]
    check_hashes: bool,
    /// The most that one bundle may unpack to, in MiB [default: 2048, and less for a small bundle]
    #[arg(long, value_name = "MIB", value_parser = clap::value_parser!(u32).range(1..))]
    max_unpacked: Option<u32>,
}

impl Filter {
    /// Without an assembler, source is not read.
    pub fn apply(&self, survey: Survey, assembler: Option<Assembler>) -> Survey {
        let mut options = ReadOptions::new().with_hash_check(self.check_hashes);
        if let Some(mib) = self.max_unpacked {
            options = options.with_unpacked_limit(u64::from(mib) << 20);
        }
        let survey = self.target.into_iter().fold(survey, Survey::with_target);
        (self.kernel.as_deref().into_iter())
            .fold(survey, Survey::with_kernel)
            .with_read_options(options)
            .with_assembler(assembler)
            .with_opener(mapping::map)
    }
}

impl Selection {
    pub fn paths(&self) -> &[PathBuf] {
        &self.paths
    }

    pub fn target(&self) -> Option<TargetId> {
        self.filter.target
    }

    pub fn names_kernel(&self) -> bool {
        self.filter.kernel.is_some()
    }

    pub fn survey(&self, assembler: Option<Assembler>) -> Survey {
        self.filter.apply(Survey::new(&self.paths), assembler)
    }

    /// `wave_size` is that of the shaders whose object states none.
    fn binaries(&self, wave_size: Option<WaveSize>) -> Survey {
        (wave_size.into_iter()).fold(self.survey(None), Survey::with_wave_size)
    }

    /// [`run`] on the binaries, for a listing of their kernels.
    pub fn scan<T: Send>(
        &self,
        wave_size: Option<WaveSize>,
        output: &mut Output,
        work: impl Fn(&str, &[Kernel<'_>]) -> T + Sync,
        take: impl FnMut(&mut Output, T) -> io::Result<()>,
    ) -> anyhow::Result<()> {
        let work = |found: Found<'_>| Ok(work(found.file(), found.kernels()));
        note_silence(&run(&self.binaries(wave_size), output, work, take)?, output);
        Ok(())
    }

    /// The same for work on the code, which has something to show of an object without kernels.
    pub fn scan_code<T: Send>(
        &self,
        wave_size: Option<WaveSize>,
        output: &mut Output,
        work: impl Fn(Found<'_>) -> Result<T, ObjectError> + Sync,
        take: impl FnMut(&mut Output, T) -> io::Result<()>,
    ) -> anyhow::Result<()> {
        let mut survey = self.binaries(wave_size);
        // A pattern is of the names that the other commands show.
        if !self.names_kernel() {
            survey = survey.without_kernel_metadata();
        }
        let coverage = run(&survey, output, work, take)?;
        if coverage.objects() == 0 {
            note_silence(&coverage, output);
        }
        Ok(())
    }
}

/// Gives `take` what `work` makes of each code object, in order. What cannot be read is reported,
/// and the survey goes on.
pub fn run<T: Send>(
    survey: &Survey,
    output: &mut Output,
    work: impl Fn(Found<'_>) -> Result<T, ObjectError> + Sync,
    mut take: impl FnMut(&mut Output, T) -> io::Result<()>,
) -> io::Result<Coverage> {
    run_all(survey, output, work, |output, result| match result {
        Ok(result) => take(output, result),
        Err((file, diagnostics)) => Source::new(file.as_ref()).print(&diagnostics, output),
    })
}

/// A source file that does not assemble, and why.
pub type Refusal = (String, Vec<amdgpu_asm::Diagnostic>);

/// As [`run`], for a caller that prints the assembler's findings itself.
pub fn run_all<T: Send>(
    survey: &Survey,
    output: &mut Output,
    work: impl Fn(Found<'_>) -> Result<T, ObjectError> + Sync,
    mut take: impl FnMut(&mut Output, Result<T, Refusal>) -> io::Result<()>,
) -> io::Result<Coverage> {
    crate::heap::keep_freed_memory();
    // A library may give the same note for each of its bundles.
    let (mut progress, mut last_note) = (Progress::new(), String::new());
    let mut take_one = |output: &mut Output, outcome| match outcome {
        Outcome::Read(result) => take(output, Ok(result)),
        Outcome::Unreadable(Unreadable {
            file,
            cause: Cause::Assembly(AssemblyError::Refused(diagnostics)),
            ..
        }) => {
            output.raise_status(Status::Illegal);
            take(output, Err((file, diagnostics)))
        }
        Outcome::Unreadable(error) => report(&error, output),
        Outcome::Note(note) if note == last_note => Ok(()),
        Outcome::Note(note) => {
            output.flush()?;
            output::note(&note);
            last_note = note;
            Ok(())
        }
    };
    survey.run(work, |outcomes, reached| {
        progress.reach(reached);
        progress.aside(|| {
            (outcomes.into_iter()).try_for_each(|outcome| take_one(output, outcome))?;
            output.flush()
        })
    })
}

fn report(error: &Unreadable, output: &mut Output) -> io::Result<()> {
    let (status, advice) = match &error.cause {
        Cause::Assembly(AssemblyError::Input(error)) => (Status::BadInput, source::advice(error)),
        Cause::Assembly(_) => (Status::Illegal, ""),
        Cause::Object(error) => match error.kind() {
            ErrorKind::OverLimit { what, .. } if what.starts_with("unpacked") => {
                (Status::BadInput, "; --max-unpacked sets another")
            }
            _ => (Status::BadInput, ""),
        },
        _ => (Status::BadInput, ""),
    };
    output.raise_status(status);
    output.flush()?;
    output::complain(format_args!("{error}{advice}"));
    Ok(())
}

/// Why there was no kernel, unless an error has said so.
pub fn unexplained_silence(coverage: &Coverage, output: &Output) -> Option<&'static str> {
    let silence = (coverage.silence()).filter(|_| output.status() == Status::Fine)?;
    Some(match silence {
        Silence::OtherNames => "no kernel matches --kernel",
        Silence::OtherTargets => {
            "no kernel matches --target; leave it out to see what the files hold"
        }
        _ => "no kernel was found",
    })
}

/// An empty listing is an answer. For a check it is none.
pub fn note_silence(coverage: &Coverage, output: &Output) {
    unexplained_silence(coverage, output)
        .into_iter()
        .for_each(output::note);
}

/// `1 kernel`, `2 kernels`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
