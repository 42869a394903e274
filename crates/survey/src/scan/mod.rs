//! Going through the kernels of files and folders.

mod batch;
mod files;
mod outcome;
mod read;
mod source;
mod units;

use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::{fs, io, thread};

use amdgpu_asm::{Assembler, Assembly, WaveSize};
use amdgpu_object::{CodeObject, Kernel, ObjectError, ReadOptions, TargetId};

use crate::Pattern;
pub use files::Contents;
use files::{File, Input, Opener};
pub use outcome::{Cause, Coverage, Outcome, Progress, Silence, SurveyError, Unreadable};
use read::Worker;
use units::Reader;

/// How many files are open at a time, and how many of their bytes, unless one alone is larger.
const OPEN_FILES: usize = 256;
const OPEN_BYTES: u64 = 256 << 20;
/// More threads would only wait for the one that takes the results, and each takes memory.
const MOST_THREADS: usize = 8;

/// Files to read, and which of their kernels are wanted.
#[derive(Clone, Debug)]
#[must_use]
pub struct Survey {
    inputs: Vec<Input>,
    target: Option<TargetId>,
    pattern: Option<Pattern>,
    wave_size: Option<WaveSize>,
    reads_metadata: bool,
    options: ReadOptions,
    assembler: Option<Assembler>,
    opener: Opener,
}

/// One code object, and those of its kernels that are wanted.
#[derive(Clone, Copy, Debug)]
pub struct Found<'a> {
    file: &'a str,
    object: &'a CodeObject<'a>,
    kernels: &'a [Kernel<'a>],
    assembly: Option<&'a Assembly>,
    contents: Option<&'a Contents>,
    is_parallel: bool,
}

impl<'a> Found<'a> {
    /// The path of the file that it is in.
    pub fn file(&self) -> &'a str {
        self.file
    }

    /// The code object.
    pub fn object(&self) -> &'a CodeObject<'a> {
        self.object
    }

    /// The kernels that are wanted.
    pub fn kernels(&self) -> &'a [Kernel<'a>] {
        self.kernels
    }

    /// What `each` makes of the kernels, in order. The survey's threads share them.
    pub fn map_kernels<T: Send>(&self, each: impl Fn(&Kernel<'a>) -> T + Send + Sync) -> Vec<T> {
        read::map(self.is_parallel, Vec::from_iter(self.kernels), each)
    }

    /// Bytes of the object in a form that outlives the work. They are copied only if they had to be
    /// unpacked or assembled; otherwise they keep their file open.
    pub fn keep(&self, bytes: &[u8]) -> Contents {
        let shared = self.contents.and_then(|contents| contents.share(bytes));
        shared.unwrap_or_else(|| Contents::new(bytes.to_vec()))
    }

    /// What it was assembled as, if the file is source.
    pub fn assembly(&self) -> Option<&'a Assembly> {
        self.assembly
    }
}

impl Survey {
    /// All the kernels in these code objects, containers, source files and folders. A folder is
    /// walked in order of name, and a link inside it counts if it leads to a file elsewhere.
    pub fn new(paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        Self {
            inputs: paths.into_iter().map(|it| (it.into(), None)).collect(),
            target: None,
            pattern: None,
            wave_size: None,
            reads_metadata: true,
            options: ReadOptions::new(),
            assembler: Some(Assembler::new()),
            opener: |path| fs::read(path).map(Contents::new),
        }
    }

    /// All the kernels in `bytes`, which are read as a file of that name would be.
    pub fn of_bytes(name: impl Into<PathBuf>, bytes: Vec<u8>) -> Self {
        Self {
            inputs: vec![(name.into(), Some(Contents::new(bytes)))],
            ..Self::new([""; 0])
        }
    }

    /// Only code that may run on this device. A source file that is named is assembled for it.
    pub fn with_target(mut self, device: TargetId) -> Self {
        self.target = Some(device);
        self
    }

    /// Only kernels whose name matches this [`Pattern`], and only code objects that have one.
    pub fn with_kernel(mut self, pattern: impl Into<Pattern>) -> Self {
        self.pattern = Some(pattern.into());
        self
    }

    /// The wave size of the shaders for which an object states none.
    pub fn with_wave_size(mut self, wave_size: WaveSize) -> Self {
        self.wave_size = Some(wave_size);
        self
    }

    /// Finds the kernels [without their metadata](CodeObject::without_kernel_metadata).
    pub fn without_kernel_metadata(mut self) -> Self {
        self.reads_metadata = false;
        self
    }

    /// How containers are read.
    pub fn with_read_options(mut self, options: ReadOptions) -> Self {
        self.options = options;
        self
    }

    /// What assembles the files that end in `.s` or `.asm`. Such a file in a folder counts if it
    /// holds a kernel and names its target. With `None`, source is a file like any other.
    pub fn with_assembler(mut self, assembler: Option<Assembler>) -> Self {
        self.assembler = assembler;
        self
    }

    /// What gives the bytes of a regular file. By default it is read whole; mapping it is far
    /// faster for a large library, of which little is needed.
    pub fn with_opener(mut self, opener: fn(&Path) -> io::Result<Contents>) -> Self {
        self.opener = opener;
        self
    }

    /// The paths of the files, with those that are now in the folders.
    pub fn files(&self) -> Vec<PathBuf> {
        let files = files::list(&self.inputs).into_iter();
        files.map(|file| file.path).collect()
    }

    /// What `work` makes of each code object, in the order of the files.
    ///
    /// # Errors
    ///
    /// Something cannot be read, or there is no kernel. [`run`](Self::run) goes on after either.
    pub fn collect<T: Send>(
        &self,
        work: impl Fn(Found<'_>) -> Result<T, ObjectError> + Sync,
    ) -> Result<Vec<T>, SurveyError> {
        let mut results = Vec::new();
        let coverage = self.run(work, |outcomes, _| {
            outcomes.into_iter().try_for_each(|outcome| {
                match outcome {
                    Outcome::Read(result) => results.push(result),
                    Outcome::Unreadable(error) => return Err(error),
                    Outcome::Note(_) => {}
                }
                Ok(())
            })
        })?;
        coverage.silence().map_or(Ok(results), |it| Err(it.into()))
    }

    /// Gives `work` each code object, on any thread, and gives `take` the outcomes in the order of
    /// the files, a batch at a time. One batch is read while the one before is taken, so memory
    /// does not grow with the size of the files.
    ///
    /// # Errors
    ///
    /// `take` fails.
    pub fn run<T: Send, E>(
        &self,
        work: impl Fn(Found<'_>) -> Result<T, ObjectError> + Sync,
        mut take: impl FnMut(Vec<Outcome<T>>, Progress) -> Result<(), E>,
    ) -> Result<Coverage, E> {
        let files = files::list(&self.inputs);
        let size = |files: &[File]| files.iter().map(|file| file.bytes).sum::<u64>();
        let (total_bytes, mut done_bytes) = (size(&files), 0);
        let mut coverage = Coverage::default();
        let mut deliver = |met: Vec<_>, done_bytes| {
            let outcomes = met.into_iter().filter_map(|it| coverage.count(it));
            let progress = Progress {
                done_bytes,
                total_bytes,
            };
            take(outcomes.collect(), progress)
        };
        let (pool, reader) = (thread_pool(), Reader::new(&files, self));
        let worker = Worker {
            survey: self,
            work,
            is_parallel: pool.is_some(),
        };
        let mut ready = Vec::new();
        for files in open_together(&files) {
            let opened = Vec::from_iter(files.iter().map(|file| reader.open(file)));
            let mut position = done_bytes;
            for batch in batch::batches(opened.iter().flat_map(|it| reader.units(it))) {
                let earlier = std::mem::take(&mut ready);
                match &pool {
                    Some(pool) => pool.in_place_scope(|scope| {
                        scope.spawn(|_| ready = worker.read(batch.units));
                        deliver(earlier, position)
                    })?,
                    None => deliver(worker.read(batch.units), position)?,
                }
                position += batch.stored_bytes;
            }
            done_bytes += size(files);
        }
        deliver(ready, total_bytes)?;
        Ok(coverage)
    }
}

/// On one core, a second thread would only bring a second heap to fault in.
fn thread_pool() -> Option<rayon::ThreadPool> {
    let cores = thread::available_parallelism().map_or(1, NonZero::get);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(cores.min(MOST_THREADS));
    (cores > 1).then(|| pool.build().ok())?
}

fn open_together(mut files: &[File]) -> impl Iterator<Item = &[File]> {
    std::iter::from_fn(move || {
        let mut bytes = 0;
        let fitting = files.iter().take(OPEN_FILES).take_while(|file| {
            bytes += file.bytes;
            bytes <= OPEN_BYTES
        });
        files.split_off(..fitting.count().max(1))
    })
}
