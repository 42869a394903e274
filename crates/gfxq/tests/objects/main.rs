//! `gfxq inspect` and `gfxq lint`, as a user or a script meets them.

mod ci;
mod code;
#[path = "../common/mod.rs"]
mod common;
mod containers;
mod diff;
mod disasm;
mod extract;
mod files;
mod inspect;
mod lint;
mod pressure;
mod sources;
mod terminal;
mod writing;

use serde_json::Value;

/// One key of each line.
fn column(lines: &[Value], key: &str) -> Value {
    lines.iter().map(|line| line[key].clone()).collect()
}

fn fixture_bytes(name: &str) -> Vec<u8> {
    std::fs::read(common::fixture(name)).unwrap()
}

/// A temporary folder that holds these files.
fn folder(files: &[(&str, &[u8])]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    }
    folder
}

fn path_in(folder: &tempfile::TempDir, name: &str) -> String {
    folder.path().join(name).to_str().unwrap().to_owned()
}
