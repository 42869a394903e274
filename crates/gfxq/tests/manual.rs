//! Each `gfxq` transcript in the README and `docs/` shows what `gfxq` prints. A line `...` stands for any lines.

#![cfg(unix)]

use std::fs;
use std::path::Path;
use std::process::Command;

fn printed(command: &str, workspace: &Path) -> String {
    let script = format!(r#"gfxq() {{ "$0" "$@"; }}; exec 2>&1; {command}"#);
    let output = Command::new("sh")
        .args(["-c", &script, env!("CARGO_BIN_EXE_gfxq")])
        .current_dir(workspace)
        .output()
        .unwrap();
    String::from_utf8(output.stdout).unwrap()
}

fn shows(shown: &[&str], printed: &[&str]) -> bool {
    match (shown, printed) {
        (["...", rest @ ..], _) => (0..=printed.len()).any(|cut| shows(rest, &printed[cut..])),
        ([one, shown @ ..], [other, printed @ ..]) => one == other && shows(shown, printed),
        _ => shown.is_empty() && printed.is_empty(),
    }
}

#[test]
fn transcripts_show_what_is_printed() {
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let pages = fs::read_dir(workspace.join("docs")).unwrap();
    let pages = pages.map(|entry| entry.unwrap().path());
    let mut commands = 0;
    for page in pages.chain([workspace.join("README.md")]) {
        let text = fs::read_to_string(&page).unwrap().replace('\r', "");
        for block in text.split("```console").skip(1) {
            for transcript in block.split("```").next().unwrap().split("\n$ ").skip(1) {
                let lines: Vec<_> = transcript.trim_end().lines().collect();
                let printed = printed(lines[0], &workspace);
                assert!(
                    shows(&lines[1..], &Vec::from_iter(printed.trim_end().lines())),
                    "{}: `{}` prints\n{printed}",
                    page.display(),
                    lines[0]
                );
                commands += 1;
            }
        }
    }
    assert!(commands > 0);
}
