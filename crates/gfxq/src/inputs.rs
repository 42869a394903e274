//! Paths that may be binaries, assembly source or raw code, for the subcommands that judge code.

use std::io::{self, Read};
use std::path::Path;

use amdgpu_object::{CodeObject, Kernel, ObjectError};
use amdgpu_survey::{Found, Survey};
use anyhow::{Context, ensure};

use crate::output::{self, Output, Status};
use crate::scan::{self, Refusal, Selection};
use crate::source::{Source, SourceOptions};

#[derive(clap::Args)]
pub struct Inputs {
    #[command(flatten)]
    pub selection: Selection,
    /// Each PATH holds only instructions, for the processor that -t names; - is standard input
    #[arg(long, requires = "target", conflicts_with = "kernel")]
    pub raw: bool,
    #[command(
        flatten,
        next_help_heading = "For assembly source (.s and .asm), where -t is the target to assemble for"
    )]
    source: SourceOptions,
}

impl Inputs {
    pub fn survey(&self) -> Survey {
        let survey = self.selection.survey(Some(self.source.assembler(None)));
        (self.source.modes.wave.into_iter()).fold(survey, Survey::with_wave_size)
    }

    /// As [`scan::run_all`], with `raw_work` for each file of raw code. Gives the reason if there was
    /// no kernel and nothing else has been said.
    pub fn scan<T: Send>(
        &self,
        output: &mut Output,
        work: impl Fn(Found<'_>) -> Result<T, ObjectError> + Sync,
        raw_work: impl Fn(&str, &Kernel<'_>) -> Result<T, ObjectError>,
        mut take: impl FnMut(&mut Output, Result<T, Refusal>) -> io::Result<()>,
    ) -> anyhow::Result<Option<&'static str>> {
        let Some(id) = self.selection.target().filter(|_| self.raw) else {
            let coverage = scan::run_all(&self.survey(), output, work, take)?;
            return Ok(scan::unexplained_silence(&coverage, output));
        };
        let target = self.source.modes.apply(id)?;
        let judge = |path: &Path| {
            let (source, mut code) = (Source::new(path), Vec::new());
            let read = source.open().and_then(|mut it| it.read_to_end(&mut code));
            read.with_context(|| format!("cannot read {}", source.name))?;
            ensure!(!code.is_empty(), "{} is empty", source.name);
            ensure!(
                CodeObject::parse(&code).is_err(),
                "{} is a code object; leave out --raw",
                source.name
            );
            let kernel = Kernel::of_raw("", &code, target);
            // Without a descriptor or metadata, code that cannot be read leaves nothing to judge.
            kernel.program().with_context(|| source.name.clone())?;
            Ok(raw_work(&source.name, &kernel)?)
        };
        for path in self.selection.paths() {
            match judge(path) {
                Ok(result) => take(output, Ok(result))?,
                Err(error) => {
                    output.raise_status(Status::BadInput);
                    output::complain(format_args!("{error:#}"));
                }
            }
        }
        Ok(None)
    }
}
