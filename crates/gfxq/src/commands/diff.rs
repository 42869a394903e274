//! `gfxq diff`: what changed in the kernels between two builds.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use amdgpu_survey::{Build, Change, Comparison, Figure, Survey, demangled};
use anyhow::{anyhow, bail, ensure};

use super::inspect::print_fitted;
use crate::output::{self, Output, Printable, Status};
use crate::scan::{self, Filter, counted};
use crate::source::{self, Source, SourceOptions};

#[derive(clap::Args)]
pub struct Args {
    /// The earlier build: a code object, library, archive, assembly file or folder
    old: PathBuf,
    /// The later build
    new: PathBuf,
    /// Fail if a kernel got worse in one of these: occupancy, spills, scratch, vgprs, agprs, sgprs, lds, code-bytes
    #[arg(long, value_name = "FIGURE", value_delimiter = ',', value_parser = figure)]
    deny: Vec<Figure>,
    #[command(flatten)]
    filter: Filter,
    #[command(
        flatten,
        next_help_heading = "For assembly source (.s and .asm), where -t is the target to assemble for"
    )]
    source: SourceOptions,
}

fn figure(name: &str) -> anyhow::Result<Figure> {
    let names = || Vec::from_iter(Figure::iter().map(<&str>::from)).join(", ");
    (name.trim().parse()).map_err(|_| anyhow!("the figures are {}", names()))
}

pub fn run(args: &Args, output: &mut Output) -> anyhow::Result<()> {
    let (old, new) = (
        read(&args.old, args, output)?,
        read(&args.new, args, output)?,
    );
    // The kernels of a file that could not be read would seem to have come or gone.
    ensure!(
        output.status() == Status::Fine,
        "the builds were not compared, since one cannot be read whole"
    );
    let comparison = old.compare(&new);
    let changes = comparison.changes();
    let is_denied = |change: &&Change| args.deny.iter().any(|&it| change.loss(it) > 0);
    let denied = changes.iter().filter(is_denied).count();
    if denied > 0 {
        output.raise_status(Status::Illegal);
    }
    if output.wants_json() {
        changes.iter().try_for_each(|it| output.json_line(it))?;
    } else {
        print(&comparison, output)?;
    }
    output.flush()?;
    for &figure in &args.deny {
        match changes.iter().filter(|it| it.loss(figure) > 0).count() {
            0 => {}
            count => output::complain(format_args!(
                "{} got worse in {figure}",
                counted(count, "kernel")
            )),
        }
    }
    let has_pair =
        comparison.unchanged() > 0 || changes.iter().any(|it| it.old.and(it.new).is_some());
    ensure!(
        has_pair || args.deny.is_empty(),
        "nothing was judged: the builds share no kernel"
    );
    Ok(())
}

fn read(path: &Path, args: &Args, output: &mut Output) -> anyhow::Result<Build> {
    let survey = (args.filter).apply(Survey::new([path]), Some(args.source.assembler(None)));
    let mut build = Build::default();
    let coverage = scan::run_all(
        &survey,
        output,
        |found| Ok(Build::of(found)),
        |output, part| match part {
            Ok(part) => {
                build.append(part);
                Ok(())
            }
            Err((_, diagnostics)) => source::print_aside(&Source::new(path), &diagnostics, output),
        },
    )?;
    if let Some(reason) = scan::unexplained_silence(&coverage, output) {
        bail!("{}: {reason}", path.display());
    }
    Ok(build)
}

fn print(comparison: &Comparison, output: &mut Output) -> io::Result<()> {
    let changes = comparison.changes();
    let is_shown = |&figure: &Figure| {
        let differs =
            |it: &Change| it.old.map(|it| it.get(figure)) != it.new.map(|it| it.get(figure));
        let is_used = |it: &Change| {
            [it.old, it.new]
                .iter()
                .flatten()
                .any(|it| it.get(figure) > Some(0))
        };
        figure == Figure::Occupancy || changes.iter().any(|it| differs(it) && is_used(it))
    };
    let figures = Vec::from_iter(Figure::iter().filter(is_shown));
    let row = |change: &Change| {
        let cells = figures.iter().map(|&figure| cell(change, figure));
        let name = Printable(&demangled(&change.name)).to_string();
        let start = [verdict(change).to_owned(), change.target.to_string()];
        Vec::from_iter(start.into_iter().chain(cells).chain([name]))
    };
    if !changes.is_empty() {
        let names = figures.iter().map(|&it| it.into());
        let heading = Vec::from_iter(
            ["change", "target"]
                .into_iter()
                .chain(names)
                .chain(["kernel"]),
        );
        print_fitted(
            output,
            &heading,
            &mut Vec::from_iter(changes.iter().map(row)),
        )?;
        writeln!(output)?;
    }
    let counts = ["worse", "better", "added", "removed"].map(|word| {
        format!(
            "{} {word}",
            changes.iter().filter(|it| verdict(it) == word).count()
        )
    });
    writeln!(
        output,
        "{}, {} the same",
        counts.join(", "),
        comparison.unchanged()
    )
}

/// The figure that matters most of those that changed decides.
fn verdict(change: &Change) -> &'static str {
    match (change.old, change.new) {
        (None, _) => "added",
        (_, None) => "removed",
        _ if Figure::iter().map(|it| change.loss(it)).find(|&it| it != 0) < Some(0) => "better",
        _ => "worse",
    }
}

fn cell(change: &Change, figure: Figure) -> String {
    let sides = [change.old, change.new].into_iter().flatten();
    let mut values =
        Vec::from_iter(sides.map(|it| it.get(figure).map_or("-".to_owned(), |it| it.to_string())));
    values.dedup();
    values.join(" -> ")
}
