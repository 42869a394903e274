//! `gfxq`: arguments in, text or JSON out. Every hardware fact comes from the libraries.
//!
//! The crate is a library only so that another program can carry the command, through [`run`], and
//! give the same answers, through [`json`].

mod commands;
mod destination;
mod heap;
mod inputs;
pub mod json;
mod map;
mod options;
mod output;
mod scan;
mod signature;
mod source;

use std::ffi::OsString;
use std::io::{self, Write};

use clap::Parser;

use commands::Command;
use output::{Output, Printable, Status};

/// Ask about AMD GPU registers, operands, occupancy and kernel arguments
#[derive(Parser)]
#[command(
    name = "gfxq",
    version,
    after_help = "Exit status: 0 fine, 1 something illegal was found, 2 bad usage or unreadable input."
)]
struct Cli {
    /// Print one JSON object a line
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    command: Command,
}

/// Runs the command on the process's standard streams, and gives its exit status. The first argument
/// is the program's name.
///
/// A subcommand that maps files sets the process's handler of `SIGBUS`, so that a file that shrinks
/// meanwhile ends it with a message.
pub fn run(args: impl IntoIterator<Item = impl Into<OsString>>) -> u8 {
    let args = args.into_iter().map(Into::into);
    let cli = match Cli::try_parse_from(commands::shield_negative_values(args)) {
        Ok(cli) => cli,
        Err(error) => return report_usage(&error),
    };
    let mut output = Output::new(cli.json);
    let result = cli.command.run(&mut output);
    // A failure here is kept by `output`, as any earlier one is.
    let _ = output.flush();
    match (output.failure(), result) {
        (Some(failure), _) if failure.kind() != io::ErrorKind::BrokenPipe => {
            output::complain(format_args!("cannot write to standard output: {failure}"));
        }
        (None, Err(error)) => match error.downcast_ref::<signature::Malformed>() {
            Some(malformed) => malformed.point_at(),
            None => output::complain(format_args!("{error:#}")),
        },
        _ => return output.status() as u8,
    }
    Status::BadInput as u8
}

/// Prints help or a usage error. The latter quotes arguments, which may hold control codes.
fn report_usage(error: &clap::Error) -> u8 {
    if !error.use_stderr() {
        let is_lost = (error.print()).is_err_and(|it| it.kind() != io::ErrorKind::BrokenPipe);
        return if is_lost {
            Status::BadInput
        } else {
            Status::Fine
        } as u8;
    }
    for line in error.to_string().lines() {
        let _ = writeln!(io::stderr(), "{}", Printable(line));
    }
    Status::BadInput as u8
}
