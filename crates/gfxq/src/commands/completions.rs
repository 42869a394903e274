//! `gfxq completions`.

use std::io::Write;

use clap::CommandFactory;
use clap_complete::Shell;

use crate::Cli;
use crate::output::Output;

#[derive(clap::Args)]
pub struct Args {
    /// The shell to complete in
    #[arg(ignore_case = true)]
    shell: Shell,
}

pub fn run(args: &Args, output: &mut Output) -> anyhow::Result<()> {
    // The generator panics if it cannot write, so it never sees the real output.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "gfxq", &mut script);
    if output.wants_json() {
        output.json_line(&serde_json::json!({"shell": args.shell.to_string(), "script": String::from_utf8(script)?}))?;
    } else {
        output.write_all(&script)?;
    }
    Ok(())
}
