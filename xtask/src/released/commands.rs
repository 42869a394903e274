//! What a script could rely on in a release's `gfxq`: that a command line is taken, its exit status,
//! and in its JSON each key, the type of each value, and the values that are names.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::Path;

use anyhow::{Result, ensure};
use serde_json::Value;
use xshell::cmd;

use super::{Failures, Release, shell};
use crate::files;

const COMMANDS: &str = "tests/released/commands.txt";

/// The keys whose values a script compares with names from the manual.
const NAMES: [&str; 7] = [
    ".rule",
    ".verdict",
    ".kind",
    ".limited_by[]",
    ".bank",
    ".xnack",
    ".sramecc",
];

const BAD_USAGE: &str = "status=2";

/// Adds `path`, as `jq` would spell it, and what is known of the value there. A null may become anything.
fn describe(path: &str, value: &Value, facts: &mut BTreeSet<String>) {
    let fact = match value {
        Value::Null => path.to_owned(),
        Value::Bool(_) => format!("{path}:boolean"),
        Value::Number(_) => format!("{path}:number"),
        Value::String(name) if NAMES.iter().any(|it| path.ends_with(it)) => {
            format!("{path}={name}")
        }
        Value::String(_) => format!("{path}:string"),
        Value::Array(items) => {
            items
                .iter()
                .for_each(|item| describe(&format!("{path}[]"), item, facts));
            format!("{path}[]")
        }
        Value::Object(members) => {
            members
                .iter()
                .for_each(|(key, member)| describe(&format!("{path}.{key}"), member, facts));
            path.to_owned()
        }
    };
    facts.extend(
        [path.to_owned(), fact]
            .into_iter()
            .filter(|it| !it.is_empty()),
    );
}

/// Runs a line of shell among the release's files.
fn output(release: &Release, gfxq: &Path, command: &str) -> Result<std::process::Output> {
    let (shell, script) = (shell()?, format!(r#"gfxq() {{ "$0" "$@"; }}; {command}"#));
    shell.change_dir(&release.tree);
    Ok(cmd!(shell, "sh -c {script} {gfxq}")
        .ignore_status()
        .output()?)
}

fn facts(output: &std::process::Output) -> BTreeSet<String> {
    let mut facts = BTreeSet::from([format!("status={}", output.status.code().unwrap_or(-1))]);
    for line in output.stdout.split(|&byte| byte == b'\n') {
        if let Ok(object @ Value::Object(_)) = serde_json::from_slice(line) {
            describe("", &object, &mut facts);
        }
    }
    facts
}

pub fn replay(release: &Release, gfxq: &Path) -> Result<Failures> {
    let (answers, mut failures) = (shell()?.read_file(release.answers())?, Failures::new());
    for row in files::rows(&answers) {
        let output = output(release, gfxq, row[0])?;
        let today = facts(&output);
        let lost = Vec::from_iter(
            row[1..]
                .iter()
                .copied()
                .filter(|fact| !today.contains(*fact)),
        );
        if !lost.is_empty() {
            let said = String::from_utf8_lossy(&output.stderr);
            failures.insert(
                row[0].to_owned(),
                format!("lost {}\n{said}", lost.join(" ")),
            );
        }
    }
    println!(
        "{}: {} commands",
        release.commit,
        files::rows(&answers).count()
    );
    Ok(failures)
}

/// Keeps the release's answers to its own transcripts, and to those of [`COMMANDS`] that it takes.
pub fn record(release: &Release, gfxq: &Path) -> Result<()> {
    let shell = shell()?;
    let listed = shell.read_file(COMMANDS)?;
    let mut commands = BTreeSet::from_iter(files::rows(&listed).map(|row| row[0].to_owned()));
    for page in release.pages()? {
        let text = release.read(&page)?;
        commands.extend(
            text.lines()
                .filter_map(|it| it.strip_prefix("$ "))
                .map(str::to_owned),
        );
    }
    let mut table = format!(
        "# What the gfxq of {} answered. Never rewrite it.\n",
        release.commit
    );
    let mut taken = Vec::new();
    for command in &commands {
        let facts = facts(&output(release, gfxq, command)?);
        if facts.contains(BAD_USAGE) {
            println!("not taken: {command}");
            continue;
        }
        // `.a` goes without saying beside `.a:number`.
        let is_implied = |fact: &str| {
            let mut rests = facts.iter().filter_map(|it| it.strip_prefix(fact));
            rests.any(|rest| rest.starts_with([':', '=', '.', '[']))
        };
        let kept = facts
            .iter()
            .map(String::as_str)
            .filter(|it| !is_implied(it));
        writeln!(table, "{command}\t{}", Vec::from_iter(kept).join("\t"))?;
        taken.push(Vec::from_iter(command.split(' ')));
    }
    let untried = untried_flags(gfxq, &taken)?;
    ensure!(
        untried.is_empty(),
        "{COMMANDS} needs a line for each of {untried:?}"
    );
    Ok(shell.write_file(release.answers(), table)?)
}

/// The flags in `gfxq`'s help that no command has, in each spelling.
fn untried_flags(gfxq: &Path, commands: &[Vec<&str>]) -> Result<Vec<String>> {
    let (shell, mut untried) = (shell()?, Vec::new());
    let help = cmd!(shell, "{gfxq} -h").read()?;
    let listed = help.lines().skip_while(|it| *it != "Commands:").skip(1);
    let subcommands = listed.map_while(|line| line.split_whitespace().next());
    for subcommand in subcommands.filter(|it| *it != "help") {
        let help = cmd!(shell, "{gfxq} {subcommand} -h").read()?;
        let flags = help.lines().flat_map(|line| {
            let words = line.split_whitespace().take_while(|it| it.starts_with('-'));
            words.map(|flag| flag.trim_end_matches(','))
        });
        for flag in flags.filter(|it| !matches!(*it, "-h" | "--help")) {
            if !commands
                .iter()
                .any(|it| it.contains(&subcommand) && it.contains(&flag))
            {
                untried.push(format!("{subcommand} {flag}"));
            }
        }
    }
    Ok(untried)
}
