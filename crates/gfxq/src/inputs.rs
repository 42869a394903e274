//! Paths that may be binaries or assembly source, for the subcommands that read code.

use std::io;
use std::path::{Path, PathBuf};

use amdgpu_asm::Assembly;
use amdgpu_object::CodeObject;
use walkdir::WalkDir;

use crate::output::{self, Output, Status};
use crate::scan::{Selection, Work, counted};
use crate::source::{self, Source, SourceOptions};

#[derive(clap::Args)]
pub struct Inputs {
    #[command(flatten)]
    pub selection: Selection,
    #[command(
        flatten,
        next_help_heading = "For assembly source (.s and .asm), where -t is the target to assemble for"
    )]
    source: SourceOptions,
}

fn is_source(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    ["s", "asm"]
        .iter()
        .any(|it| extension.eq_ignore_ascii_case(it))
        && !path.is_dir()
}

/// Source in a folder may be a part of another file, or need flags of its own, so it is only noted.
fn note_sources_in(folder: &Path) {
    let entries = WalkDir::new(folder).into_iter().flatten();
    let count = entries.filter(|it| is_source(it.path())).count();
    if count > 0 {
        output::note(format_args!(
            "{}: assembly is read only where it is named, so this passes over {}",
            output::Printable(&folder.to_string_lossy()),
            counted(count, "source file")
        ));
    }
}

impl Inputs {
    /// As [`Selection::scan_objects`], and then the same for what each source file assembles to.
    /// `take` also gets that assembly.
    pub fn scan<T: Send>(
        &self,
        output: &mut Output,
        work: impl Work<T>,
        mut take: impl FnMut(&mut Output, T, Option<&Assembly>) -> io::Result<()>,
    ) -> anyhow::Result<usize> {
        let (sources, binaries): (Vec<PathBuf>, Vec<PathBuf>) = self
            .selection
            .paths()
            .iter()
            .cloned()
            .partition(|it| is_source(it));
        binaries.iter().for_each(|path| note_sources_in(path));
        let mut count = 0;
        if !binaries.is_empty() {
            let binaries = self.selection.with_paths(binaries);
            count += binaries
                .scan_objects(output, &work, |output, result| take(output, result, None))?;
        }
        for path in sources {
            let assembly = match source::assemble(
                &self
                    .source
                    .assembler(self.selection.target())
                    .with_source_map(),
                &path,
                Source::print,
                output,
            ) {
                Ok(Some(assembly)) => assembly,
                Ok(None) => continue,
                Err(error) => {
                    output.raise_status(Status::BadInput);
                    output::complain(format_args!("{error:#}"));
                    continue;
                }
            };
            let object = CodeObject::parse(assembly.object())?;
            let mut kernels = object.kernels()?;
            let has_kernels = !kernels.is_empty();
            kernels.retain(|kernel| self.selection.selects_name(kernel.name()));
            if kernels.is_empty() {
                let cause = if has_kernels {
                    "no kernel matches --kernel"
                } else {
                    "no kernel was found; each needs an .amdhsa_kernel block"
                };
                output::note(format_args!(
                    "{}: {cause}",
                    output::Printable(&path.to_string_lossy())
                ));
            }
            count += kernels.len();
            take(
                output,
                work(&path.to_string_lossy(), &object, &kernels)?,
                Some(&assembly),
            )?;
        }
        Ok(count)
    }
}
