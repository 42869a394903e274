//! A release's Rust programs, run on today's libraries.

use std::fmt::Write;

use anyhow::{Result, ensure};
use xshell::cmd;

use super::{Breaks, Failures, Products, Release};

/// A block of Rust in a page or a doc comment.
struct DocExample {
    /// The file, and the line of its opening fence.
    place: String,
    is_run: bool,
    code: String,
}

fn doc_examples(path: &str, text: &str) -> Vec<DocExample> {
    let is_page = path.ends_with(".md");
    let mut lines = text.lines().zip(1..).filter_map(|(line, number)| {
        let mut marks = ["///", "//!"].into_iter();
        let comment = marks.find_map(|mark| line.trim_start().strip_prefix(mark));
        let comment = comment.map(|it| it.strip_prefix(' ').unwrap_or(it));
        Some((if is_page { line } else { comment? }, number))
    });
    let mut found = Vec::new();
    while let Some((fence, number)) = lines.find(|(line, _)| line.starts_with("```")) {
        let block = lines.by_ref().take_while(|(line, _)| *line != "```");
        let code = block.flat_map(|(line, _)| [line, "\n"]).collect();
        if matches!(fence, "```" | "```rust" | "```no_run") {
            let (place, is_run) = (format!("{path}:{number}"), fence != "```no_run");
            found.push(DocExample {
                place,
                is_run,
                code,
            });
        }
    }
    found
}

/// All become the doctests of one file, which rustdoc compiles as one program.
pub fn run_doc_examples(release: &Release, today: &Products, breaks: &Breaks) -> Result<Failures> {
    let is_library = |path: &String| path.starts_with("crates/") && path.contains("/src/");
    let sources = release.files(".rs")?.into_iter().filter(is_library);
    let (mut examples, mut source) = (Vec::new(), String::new());
    for path in release.pages()?.into_iter().chain(sources) {
        examples.extend(doc_examples(&path, &release.read(&path)?));
    }
    for (
        number,
        DocExample {
            place,
            is_run,
            code,
        },
    ) in examples.iter().enumerate()
    {
        // One that does not compile would make rustdoc compile each of the others alone.
        let is_listed = breaks.lists(&format!("{} {place}", release.commit));
        let apart = if is_listed { ",standalone_crate" } else { "" };
        let mode = if *is_run { "rust" } else { "no_run" };
        let block = format!("```{mode}{apart}\n{code}```");
        writeln!(source, "#[doc = {block:?}] mod example_{number}_ {{}}")?;
    }
    let (shell, flags) = (release.program_shell()?, &today.compiler_flags);
    shell.write_file("examples.rs", source)?;
    let rustdoc = cmd!(shell, "rustdoc --test examples.rs {flags...}");
    let output = rustdoc
        .env("RUST_BACKTRACE", "0")
        .ignore_status()
        .output()?;
    let printed = String::from_utf8_lossy(&output.stdout);
    let errors = String::from_utf8_lossy(&output.stderr);
    ensure!(
        printed.contains("test result"),
        "rustdoc ran nothing: {errors}"
    );

    let mut failures = Failures::new();
    for (number, example) in examples.iter().enumerate() {
        let name = format!("examples.rs - example_{number}_ ");
        if !printed
            .lines()
            .any(|it| it.contains(&name) && it.ends_with("... ok"))
        {
            let report = printed.split("\n---- ").find(|it| it.starts_with(&name));
            let report = report.and_then(|it| it.split("\nfailures:").next());
            failures.insert(
                example.place.clone(),
                report.unwrap_or("it was not run").to_owned(),
            );
        }
    }
    println!("{}: {} doc examples", release.commit, examples.len());
    Ok(failures)
}

/// The programs in each crate's `examples`.
pub fn run_examples(release: &Release, today: &Products) -> Result<Failures> {
    let mut roots = release.files(".rs")?;
    roots.retain(|path| {
        let parts = Vec::from_iter(path.split('/'));
        matches!(
            parts[..],
            ["crates", _, "examples", _] | ["crates", _, "examples", _, "main.rs"]
        )
    });
    let (shell, flags) = (release.program_shell()?, &today.compiler_flags);
    let (program, mut failures) = (release.tree.join("target/example"), Failures::new());
    for root in &roots {
        let steps = [
            cmd!(
                shell,
                "rustc ../../{root} -Cstrip=debuginfo -o {program} {flags...}"
            ),
            cmd!(shell, "{program}"),
        ];
        for step in steps {
            let output = step.ignore_status().output()?;
            if !output.status.success() {
                failures.insert(root.clone(), String::from_utf8_lossy(&output.stderr).into());
                break;
            }
        }
    }
    println!("{}: {} programs", release.commit, roots.len());
    Ok(failures)
}
