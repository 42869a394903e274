//! Each page of the manual opens with an example that runs: Rust as a doctest, or Python in `.ci/python`.

use std::fs;
use std::path::Path;

#[test]
fn each_page_has_a_doctest_in_its_first_screen() {
    let doctests = include_str!("../src/lib.rs");
    let docs = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs");
    for entry in fs::read_dir(docs).unwrap() {
        let entry = entry.unwrap();
        let name = entry.file_name().into_string().unwrap();
        let text = fs::read_to_string(entry.path()).unwrap();
        let opens_with = |fence| text.lines().take(24).any(|line| line == fence);
        if opens_with("```python") && !text.contains("```rust") {
            continue;
        }
        assert!(
            opens_with("```rust"),
            "{name} does not open with an example"
        );
        let is_run = doctests.contains(&format!("/docs/{name}\""));
        assert!(is_run, "{name} is missing from tests/src/lib.rs");
    }
}
