//! `gfxq extract`: each code object in a file of its own.
//!
//! A file's name is made of the input's name, the target and a count. No text from inside an input
//! is part of it, so none can lead out of the folder.

use std::collections::HashMap;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use amdgpu_object::TargetId;
use anyhow::{Context, bail};
use serde::Serialize;

use crate::destination::ReadFiles;
use crate::output::{Output, Printable};
use crate::scan::{self, Selection};

/// This leaves room for the rest of a name in the 255 bytes that file systems allow.
const LONGEST_STEM: usize = 160;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
    /// The folder to write into; it is made if need be
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
}

struct Found {
    file: String,
    target: TargetId,
    extension: &'static str,
    bytes: Vec<u8>,
}

#[derive(Serialize)]
struct Json<'a> {
    file: &'a str,
    target: String,
    path: &'a str,
}

pub fn run(args: &Args, output: &mut Output) -> anyhow::Result<()> {
    let folder = &args.output;
    fs::create_dir_all(folder)
        .with_context(|| format!("cannot make the folder {}", folder.display()))?;
    let survey = args.selection.survey(None);
    let read = ReadFiles::new(survey.files());
    let mut counts = HashMap::new();
    let take = |output: &mut Output, found: Found| {
        let path = folder.join(found.name(&mut counts));
        let shown = path.display().to_string();
        read.replace(&path, &found.bytes)
            .map_err(|error| io::Error::other(format!("cannot write {shown}: {error}")))?;
        if output.wants_json() {
            output.json_line(&Json {
                file: &found.file,
                target: found.target.to_string(),
                path: &shown,
            })
        } else {
            writeln!(output, "{}", Printable(&shown))
        }
    };
    let work = |found: amdgpu_survey::Found<'_>| {
        let object = found.object();
        Ok(Found {
            file: found.file().to_owned(),
            target: object.target_id(),
            extension: if object.is_linked() { "co" } else { "o" },
            bytes: object.bytes().to_vec(),
        })
    };
    let coverage = scan::run(&survey, output, work, take)?;
    match scan::unexplained_silence(&coverage, output) {
        Some(reason) if coverage.objects() == 0 => bail!("nothing was written: {reason}"),
        _ => Ok(()),
    }
}

impl Found {
    /// A name that no earlier code object has, even where letter case does not count.
    fn name(&self, counts: &mut HashMap<String, u32>) -> String {
        let input = Path::new(&self.file)
            .file_name()
            .unwrap_or_default()
            .to_string_lossy();
        let stem = String::from_iter(
            input
                .trim_start_matches(['.', '-'])
                .chars()
                .take(LONGEST_STEM),
        );
        let is_portable = |it: char| it.is_ascii_alphanumeric() || "._+-".contains(it);
        let start = format!("{stem}.{}", self.target).replace(|it| !is_portable(it), "_");
        let count = counts
            .entry(start.to_ascii_lowercase())
            .and_modify(|count| *count += 1)
            .or_insert(0);
        format!("{start}.{count}.{}", self.extension)
    }
}
