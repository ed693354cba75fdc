//! The command line: one file for each command, and then what they share. Only this layer prints.

mod board;
mod calibrate;
mod check;
mod compare;
mod completions;
mod demo;
mod plan;
mod report;
mod review;
mod run;
mod show;
mod tally;

mod dry_run;
mod folder;
mod output;
mod progress;
mod sitting;
mod table_flags;
#[cfg(test)]
mod tests;

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{Parser, Subcommand};
use serde::Serialize;

use crate::report::inert_text;
use crate::sandbox::NoSandbox;
use crate::util::cancel::Cancelled;

/// Audit the verifiers of coding-agent benchmarks for false positives and false negatives
#[derive(Parser)]
#[command(name = "vaudit", version, max_term_width = 110, after_help = "Start with `vaudit demo`.")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Demo(Box<demo::Demo>),
    Run(Box<run::Run>),
    Check(Box<check::Check>),
    Tally(tally::Tally),
    Board(Box<board::Board>),
    Calibrate(Box<calibrate::Calibrate>),
    Show(show::Show),
    Report(report::Report),
    Review(review::Review),
    Compare(compare::Compare),
    Plan(Box<plan::Plan>),
    Completions(completions::Completions),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Exit {
    Finished = 0,
    GateFailed = 1,
    BadInput = 2,
    Unfinished = 3,
    Interrupted = 130,
}

/// Runs a `vaudit` command line, whose first argument is the program's name.
///
/// Results go to standard output and progress to standard error. Commands that run verifiers
/// handle `SIGINT` and `SIGTERM` from then on.
///
/// ```
/// assert_eq!(vaudit::main(["vaudit", "--version"]), std::process::ExitCode::SUCCESS);
/// ```
pub fn main(arguments: impl IntoIterator<Item = impl Into<OsString>>) -> ExitCode {
    let command = match Cli::try_parse_from(arguments.into_iter().map(Into::into)) {
        Ok(cli) => cli.command,
        Err(error) => {
            let _ = error.print();
            return ExitCode::from(if error.use_stderr() { Exit::BadInput } else { Exit::Finished } as u8);
        }
    };
    let result = match command {
        Command::Demo(demo) => demo.execute(),
        Command::Run(run) => run.execute(),
        Command::Check(check) => check.execute(),
        Command::Tally(tally) => tally.execute(),
        Command::Board(board) => board.execute(),
        Command::Calibrate(calibrate) => calibrate.execute(),
        Command::Show(show) => show.execute(),
        Command::Report(report) => report.execute(),
        Command::Review(review) => review.execute(),
        Command::Compare(compare) => compare.execute(),
        Command::Plan(plan) => plan.execute(),
        Command::Completions(completions) => completions.execute(),
    };
    let exit = result.unwrap_or_else(|error| {
        tell(&format!("error: {error:#}"));
        match error.downcast_ref() {
            Some(NoSandbox { down: true, .. }) => Exit::Unfinished,
            _ if error.is::<Cancelled>() => Exit::Interrupted,
            _ => Exit::BadInput,
        }
    });
    ExitCode::from(exit as u8)
}

/// A reader that has seen enough, such as `head`, is no failure.
fn print(text: &str) -> Result<()> {
    match io::stdout().write_all(text.as_bytes()).and_then(|()| io::stdout().flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error).context("cannot write the result"),
        _ => Ok(()),
    }
}

fn json(document: &impl Serialize) -> Result<String> {
    Ok(serde_json::to_string_pretty(document)? + "\n")
}

/// Says something on standard error.
fn tell(message: &str) {
    let _ = writeln!(io::stderr(), "{}", inert_text(message).trim_end());
}
