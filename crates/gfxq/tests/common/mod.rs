//! Runs the built `gfxq` as a user would.

#![allow(dead_code, reason = "each test file uses a part of this")]

use std::io::{Seek, Write};
use std::process::Command;

pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    /// Each line of standard output, as JSON.
    pub fn json(&self) -> Vec<serde_json::Value> {
        self.stdout
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }
}

pub fn gfxq(args: &[&str]) -> Run {
    gfxq_with_input(args, b"")
}

pub fn gfxq_with_input(args: &[&str], input: &[u8]) -> Run {
    let mut stdin = tempfile::tempfile().unwrap();
    stdin.write_all(input).unwrap();
    stdin.rewind().unwrap();
    let output = Command::new(env!("CARGO_BIN_EXE_gfxq"))
        .args(args)
        .stdin(stdin)
        .output()
        .unwrap();
    Run {
        status: output.status.code().expect("gfxq was killed by a signal"),
        stdout: String::from_utf8(output.stdout).unwrap(),
        stderr: String::from_utf8(output.stderr).unwrap(),
    }
}

/// The path of a file in the workspace's `tests/fixtures`.
pub fn fixture(name: &str) -> String {
    format!("{}/../../tests/fixtures/{name}", env!("CARGO_MANIFEST_DIR"))
}
