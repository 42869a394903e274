//! The `gfxq` command.

use std::process::ExitCode;

fn main() -> ExitCode {
    ExitCode::from(gfxq::run(std::env::args_os()))
}
