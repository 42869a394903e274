//! `cargo xtask released`: whether what the user docs of each release show still works.

mod breaks;
mod commands;
mod products;
mod programs;

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use crate::files;
use breaks::Breaks;
use products::Products;

const ANSWERS: &str = "tests/released/answers";

/// Where a release's programs run. Its pages open `fixtures`, and its crates `../../tests/fixtures`.
const WORKING_FOLDER: &str = "target/run";

#[derive(clap::Args)]
pub struct Args {
    /// Add a release: its commit, and a `gfxq` built from it, whose answers are then kept
    #[arg(long, num_args = 2, value_names = ["COMMIT", "GFXQ"])]
    record: Option<Vec<String>>,
}

/// What no longer works, by the name that `breaks.tsv` would give it, and what was seen.
type Failures = BTreeMap<String, String>;

/// A released commit, and a copy of its files.
struct Release {
    commit: String,
    tree: PathBuf,
}

impl Release {
    fn unpack(commit: &str) -> Result<Self> {
        let (shell, tree) = (shell()?, files::workspace("target/released"));
        let tree = tree.join(commit);
        shell.remove_path(&tree)?;
        shell.create_dir(tree.join(WORKING_FOLDER))?;
        let archive = cmd!(shell, "git archive {commit}").output();
        let archive = archive.context("the clone must have the released commits")?;
        let tar = cmd!(shell, "tar -x -C {tree}").stdin(archive.stdout);
        tar.quiet().run()?;
        cmd!(shell, "ln -s ../../tests/fixtures {tree}/{WORKING_FOLDER}")
            .quiet()
            .run()?;
        let commit = commit.to_owned();
        Ok(Self { commit, tree })
    }

    /// Its files with this extension, as paths from its root.
    fn files(&self, extension: &str) -> Result<Vec<String>> {
        let (shell, commit) = (shell()?, &self.commit);
        let all = cmd!(shell, "git ls-tree -r --name-only {commit}").read()?;
        let paths = all.lines().filter(|path| path.ends_with(extension));
        Ok(paths.map(str::to_owned).collect())
    }

    fn read(&self, path: &str) -> Result<String> {
        Ok(shell()?.read_file(self.tree.join(path))?)
    }

    /// The README and the manual, without the page for maintainers.
    fn pages(&self) -> Result<Vec<String>> {
        let mut pages = self.files(".md")?;
        pages.retain(|page| page != "docs/maintaining.md");
        Ok(pages)
    }

    fn program_shell(&self) -> Result<Shell> {
        let (shell, folder) = (shell()?, self.tree.join(WORKING_FOLDER));
        shell.set_var("CARGO_MANIFEST_DIR", &folder);
        shell.change_dir(folder);
        Ok(shell)
    }

    fn answers(&self) -> PathBuf {
        files::workspace(format!("{ANSWERS}/{}.tsv", self.commit))
    }
}

fn shell() -> Result<Shell> {
    let shell = Shell::new()?;
    shell.change_dir(files::workspace("."));
    Ok(shell)
}

pub fn run(args: &Args) -> Result<()> {
    if let Some([commit, gfxq]) = args.record.as_deref() {
        return commands::record(&Release::unpack(commit)?, &std::path::absolute(gfxq)?);
    }
    let (shell, breaks, today) = (shell()?, Breaks::read()?, Products::build()?);
    let mut failures = Failures::new();
    for answers in shell.read_dir(ANSWERS)? {
        let commit = answers.file_stem().unwrap_or_default().to_string_lossy();
        let release = Release::unpack(&commit)?;
        let found = [
            products::lost_features(&release)?,
            programs::run_doc_examples(&release, &today, &breaks)?,
            programs::run_examples(&release, &today)?,
            commands::replay(&release, &today.gfxq)?,
        ];
        let named = |(what, seen)| (format!("{commit} {what}"), seen);
        failures.extend(found.into_iter().flatten().map(named));
    }
    breaks.account_for(&failures)?;
    Ok(cmd!(shell, "cargo test --quiet --test stored").run()?)
}
