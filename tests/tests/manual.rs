//! The manual's pages open with an example that runs, and their links lead somewhere.
//!
//! Rust blocks run as doctests, transcripts in `gfxq`'s tests, and Python in `.ci/python`.

use std::fs;
use std::path::{Path, PathBuf};

fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

fn entries(folder: &str) -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir(workspace().join(folder)).unwrap();
    entries.map(|entry| entry.unwrap().path())
}

fn pages() -> impl Iterator<Item = PathBuf> {
    let readmes = entries("crates").map(|folder| folder.join("README.md"));
    let top = ["README.md", "CHANGELOG.md"].map(|name| workspace().join(name));
    entries("docs").chain(readmes).chain(top)
}

fn read(page: &Path) -> String {
    fs::read_to_string(page).unwrap_or_else(|error| panic!("{}: {error}", page.display()))
}

/// A page without its blocks of code.
fn prose(page: &Path) -> String {
    read(page).split("\n```").step_by(2).collect()
}

/// The anchor of each heading, as GitHub makes it.
fn anchors(page: &Path) -> Vec<String> {
    let text = prose(page).to_lowercase();
    let headings = text.lines().filter(|line| line.starts_with('#'));
    let titles = headings.map(|line| line.trim_start_matches('#').trim().replace(' ', "-"));
    let is_dropped = |character: char| !character.is_alphanumeric() && !"-_".contains(character);
    titles.map(|title| title.replace(is_dropped, "")).collect()
}

fn links(page: &Path) -> Vec<String> {
    let text = prose(page);
    let targets = text.split("](").skip(1);
    let targets = targets.filter_map(|rest| Some(rest.split_once(')')?.0.to_owned()));
    targets.filter(|link| !link.contains("://")).collect()
}

#[test]
fn each_page_has_an_example_in_its_first_screen() {
    for page in entries("docs") {
        let is_example = |line| matches!(line, "```rust" | "```console" | "```python");
        let text = read(&page);
        assert!(text.lines().take(24).any(is_example), "{}", page.display());
    }
}

#[test]
fn each_rust_block_is_a_doctest() {
    let doctests = include_str!("../src/lib.rs");
    for page in pages().filter(|page| read(page).contains("```rust")) {
        let path = page.strip_prefix(workspace()).unwrap().to_str().unwrap();
        let is_run = doctests.contains(&format!("\"../../{}\"", path.replace('\\', "/")));
        assert!(is_run, "{path} is missing from tests/src/lib.rs");
    }
}

#[test]
fn each_link_and_anchor_resolves() {
    let mut broken = Vec::new();
    for page in pages() {
        for link in links(&page) {
            let (file, anchor) = link.split_once('#').unwrap_or((&link, ""));
            let target = match file {
                "" => page.clone(),
                _ => page.with_file_name(file),
            };
            let has_anchor = || anchor.is_empty() || anchors(&target).iter().any(|it| it == anchor);
            if !(target.exists() && has_anchor()) {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn the_readme_lists_each_page() {
    let readme = read(&workspace().join("README.md"));
    for page in entries("docs") {
        let name = page.file_name().unwrap().to_str().unwrap();
        assert!(readme.contains(&format!("(docs/{name})")), "{name}");
    }
}
