//! Each top-level module of `amdgpu-operands` uses only those that `lib.rs` declares above it.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

const LAYERS: [&str; 5] = ["value", "argument", "table", "check", "asm"];

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty())
}

/// The text of a file without its comments, whose links may point anywhere.
fn code(path: &Path) -> String {
    let text = fs::read_to_string(path).unwrap();
    let lines = text.lines().filter(|it| !it.trim().starts_with("//"));
    Vec::from_iter(lines).join("\n")
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|it| it.unwrap().path());
    let below = |path: PathBuf| match path.is_dir() {
        true => files(&path),
        false => vec![path],
    };
    paths.flat_map(below).collect()
}

/// The names that `code` takes from the root of its crate.
fn names_from_root(code: &str) -> Vec<&str> {
    let mut names = Vec::new();
    for path in code.split("crate::").skip(1) {
        match path.strip_prefix('{') {
            Some(list) => {
                let items = list.split(';').next().unwrap().split(',');
                names.extend(items.filter_map(|item| words(item).next()));
            }
            None => names.extend(words(path).next()),
        }
    }
    names
}

#[test]
fn modules_use_each_other_one_way() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("../crates/operands/src");
    let root = code(&source.join("lib.rs"));
    let mut layer_of: HashMap<&str, usize> = LAYERS.into_iter().zip(0..).collect();
    for export in root.split("pub use ").skip(1) {
        let path = Vec::from_iter(words(export.split(';').next().unwrap()));
        if let Some(layer) = LAYERS.iter().position(|it| *it == path[0]) {
            layer_of.extend(path.into_iter().map(|name| (name, layer)));
        }
    }
    assert_eq!((layer_of["Number"], layer_of["Statement"]), (0, 3));

    let mut upward = Vec::new();
    for (layer, module) in LAYERS.iter().enumerate() {
        for file in files(&source.join(module)) {
            for name in names_from_root(&code(&file)) {
                if layer_of.get(name).is_some_and(|&used| used > layer) {
                    upward.push(format!("{} uses {name}", file.display()));
                }
            }
        }
    }
    assert!(upward.is_empty(), "{upward:#?}");
}
