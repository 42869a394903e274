//! Going through the kernels of files and folders, for each subcommand that takes paths.
//!
//! The code objects of one batch are read on all cores while the results of the batch before are
//! printed. So output has the order of the files, and memory does not grow with their size.

mod batch;
mod files;
mod heap;
mod mapping;
mod names;
mod pattern;
mod progress;
mod spelling;
mod tally;
mod units;

use std::io::{self, Write};
use std::path::PathBuf;

use amdgpu_object::{CodeObject, Kernel, ObjectError, ReadOptions, TargetId};
use rayon::prelude::*;

use crate::output::Output;
use files::Source;
pub use names::demangled;
use progress::Progress;
use tally::{Outcome, Remark, Tally};
use units::{Reader, Unit};

/// How many files are mapped at a time.
const OPEN_FILES: usize = 256;
/// More threads would only wait for the one that prints, and each takes memory.
const MOST_THREADS: usize = 8;
const UNCOMPILED: &str = "not read: device code that is only LLVM bitcode or SPIR-V; if built with -fgpu-rdc, link it first";

/// Which kernels to read.
#[derive(Clone, clap::Args)]
pub struct Selection {
    /// Code objects, offload bundles, host libraries, static or kpack archives, or folders of them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Only code that can run on this target, such as gfx1100 or gfx90a:xnack-
    #[arg(short, long, value_name = "ID")]
    target: Option<TargetId>,
    /// Only kernels whose mangled or demangled name contains this; ^ and $ mark its start and end
    #[arg(short, long, value_name = "PATTERN")]
    kernel: Option<pattern::Pattern>,
    /// Check each compressed bundle against its hash
    #[arg(long)]
    check_hashes: bool,
    /// The most that one bundle may unpack to, in MiB [default: 2048, and less for a small bundle]
    #[arg(long, value_name = "MIB", value_parser = clap::value_parser!(u32).range(1..))]
    max_unpacked: Option<u32>,
}

/// What a subcommand makes of a file's name, a code object and its selected kernels.
pub trait Work<T>:
    Fn(&str, &CodeObject<'_>, &[Kernel<'_>]) -> Result<T, ObjectError> + Sync
{
}

impl<T, F> Work<T> for F where
    F: Fn(&str, &CodeObject<'_>, &[Kernel<'_>]) -> Result<T, ObjectError> + Sync
{
}

impl Selection {
    pub fn paths(&self) -> &[PathBuf] {
        &self.paths
    }

    pub fn target(&self) -> Option<TargetId> {
        self.target
    }

    /// The same choice among other files.
    pub fn with_paths(&self, paths: Vec<PathBuf>) -> Self {
        Self {
            paths,
            ..self.clone()
        }
    }

    pub fn names_kernel(&self) -> bool {
        self.kernel.is_some()
    }

    /// Whether `--kernel`, if it was given, selects this name.
    pub fn selects_name(&self, name: &str) -> bool {
        self.kernel
            .as_ref()
            .is_none_or(|pattern| pattern.matches(name))
    }

    /// As [`scan_objects`](Self::scan_objects), for work that needs only the kernels.
    pub fn scan<T: Send>(
        &self,
        output: &mut Output,
        work: impl Fn(&str, &[Kernel<'_>]) -> T + Sync,
        take: impl FnMut(&mut Output, T) -> io::Result<()>,
    ) -> anyhow::Result<usize> {
        self.scan_objects(output, |file, _, kernels| Ok(work(file, kernels)), take)
    }

    /// Gives `work` the file name, each selected code object and its selected kernels, on any
    /// thread, and gives `take` the results in order. With `--kernel`, an object in which no kernel
    /// matches is left out. What cannot be read is reported, and the scan goes on. Returns how many
    /// kernels were selected.
    pub fn scan_objects<T: Send>(
        &self,
        output: &mut Output,
        work: impl Work<T>,
        take: impl FnMut(&mut Output, T) -> io::Result<()>,
    ) -> anyhow::Result<usize> {
        let tally = self.walk(output, work, take)?;
        if tally.kernels() == 0 {
            tally.explain_silence(output.status());
        }
        Ok(tally.kernels())
    }

    /// The same for work that has something to show of an object without kernels.
    pub fn scan_code<T: Send>(
        &self,
        output: &mut Output,
        work: impl Work<T>,
        take: impl FnMut(&mut Output, T) -> io::Result<()>,
    ) -> anyhow::Result<()> {
        let tally = self.walk(output, work, take)?;
        if !tally.has_objects() {
            tally.explain_silence(output.status());
        }
        Ok(())
    }

    fn walk<T: Send>(
        &self,
        output: &mut Output,
        work: impl Work<T>,
        mut take: impl FnMut(&mut Output, T) -> io::Result<()>,
    ) -> anyhow::Result<Tally> {
        heap::keep_freed_memory();
        let threads = std::thread::available_parallelism()?
            .get()
            .min(MOST_THREADS);
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads);
        // On one core, a second thread would only bring a second heap to fault in. A run has one scan.
        let pool = if threads == 1 {
            pool.use_current_thread()
        } else {
            pool
        }
        .build()?;
        let sources = files::list(&self.paths);
        let total_bytes =
            |sources: &[Source]| sources.iter().map(|source| source.bytes).sum::<u64>();
        let (mut progress, mut done_bytes) = (Progress::new(total_bytes(&sources)), 0);

        let reader = Reader::new(&sources, self.read_options());
        let mut tally = Tally::default();
        let mut deliver = |outcomes: Vec<Outcome<T>>| {
            for outcome in outcomes {
                if let Some(result) = tally.take(outcome, output)? {
                    take(output, result)?;
                }
            }
            output.flush()
        };
        let mut ready = Vec::new();
        for sources in sources.chunks(OPEN_FILES) {
            let opened: Vec<_> = sources.iter().map(|source| reader.open(source)).collect();
            let units = opened.iter().flat_map(|opened| reader.units(opened));
            let mut position = done_bytes;
            for batch in batch::batches(units) {
                position += batch.stored_bytes;
                let earlier = std::mem::take(&mut ready);
                pool.in_place_scope(|scope| {
                    scope.spawn(|_| {
                        ready = batch
                            .units
                            .into_par_iter()
                            .flat_map_iter(|unit| self.read_unit(unit, &work))
                            .collect()
                    });
                    progress.aside(|| deliver(earlier))
                })?;
                progress.reach(position);
            }
            done_bytes += total_bytes(sources);
            progress.reach(done_bytes);
        }
        drop(progress);
        deliver(ready)?;
        Ok(tally)
    }

    fn read_options(&self) -> ReadOptions {
        let options = ReadOptions::new().with_hash_check(self.check_hashes);
        self.max_unpacked.map_or(options, |mib| {
            options.with_unpacked_limit(u64::from(mib) << 20)
        })
    }

    fn read_unit<T: Send>(&self, unit: Unit<'_>, work: &impl Work<T>) -> Vec<Outcome<T>> {
        let file = &unit.source.name;
        let said = |remark: Remark| Outcome::Said(remark.about(unit.archive).about(Some(file)));
        let bundle = match &unit.bundle {
            Ok(bundle) => bundle,
            Err(remark) => return vec![said(remark.clone())],
        };
        let objects: Vec<_> = match self.target {
            Some(device) => bundle.code_objects_for(device).collect(),
            None => bundle.code_objects().collect(),
        };
        if objects.is_empty() {
            // An archive's entry for another target is left packed.
            let is_passed_over = self.target.is_some() && bundle.kpack_key().is_some();
            return if !is_passed_over && bundle.is_uncompiled() {
                vec![said(Remark::Note(UNCOMPILED.to_owned()))]
            } else {
                Vec::from_iter(self.target.map(|_| Outcome::OtherTarget))
            };
        }
        let read =
            |object: Result<CodeObject<'_>, ObjectError>| self.read_object(file, &object?, work);
        objects
            .into_par_iter()
            .map(|object| read(object).unwrap_or_else(|error| said(Remark::error(&error))))
            .collect()
    }

    fn read_object<T>(
        &self,
        file: &str,
        object: &CodeObject<'_>,
        work: &impl Work<T>,
    ) -> Result<Outcome<T>, ObjectError> {
        let mut selected = object.kernels()?;
        selected.retain(|kernel| self.selects_name(kernel.name()));
        if selected.is_empty() && self.names_kernel() {
            return Ok(Outcome::OtherNames);
        }
        Ok(Outcome::Read {
            selected: selected.len(),
            result: work(file, object, &selected)?,
        })
    }
}

/// `1 kernel`, `2 kernels`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
