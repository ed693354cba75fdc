//! Holds the command line, with one file for each command and a few that they share. Only this layer prints.

mod board;
mod calibrate;
mod check;
mod clean;
mod compare;
mod completions;
mod demo;
mod join;
mod mend;
mod plan;
mod report;
mod review;
mod run;
mod schema;
mod show;
mod tally;
mod try_submission;

mod context;
mod destination;
mod dry_run;
mod folder;
mod logs;
mod options;
mod output;
mod progress;
#[cfg(test)]
mod tests;

use std::ffi::OsString;
use std::io::{self, BufWriter, StdoutLock, Write};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{Parser, Subcommand};
use serde::Serialize;

use crate::error::{Error, ErrorKind};
use crate::report::Page;
use crate::util::text::{escape_controls, json};
use logs::Logs;

/// Audit the verifiers of coding-agent benchmarks for false positives and false negatives
#[derive(Parser)]
#[command(name = "vaudit", version, max_term_width = 110, after_help = "Start with `vaudit demo`.")]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Log what happens to standard error; -vv also logs each use of the store
    #[arg(short, long, action = clap::ArgAction::Count, global = true, display_order = 1000)]
    verbose: u8,
}

#[derive(Subcommand)]
enum Command {
    Demo(Box<demo::Demo>),
    Run(Box<run::Run>),
    Check(Box<check::Check>),
    Join(join::Join),
    Mend(Box<mend::Mend>),
    Try(Box<try_submission::Try>),
    Tally(tally::Tally),
    Board(Box<board::Board>),
    Calibrate(Box<calibrate::Calibrate>),
    Show(show::Show),
    Report(report::Report),
    Review(review::Review),
    Compare(compare::Compare),
    Plan(Box<plan::Plan>),
    Clean(clean::Clean),
    Schema(schema::Schema),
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
/// handle `SIGINT`, `SIGTERM` and `SIGHUP` from then on.
///
/// ```
/// assert_eq!(vaudit::main(["vaudit", "--version"]), std::process::ExitCode::SUCCESS);
/// ```
pub fn main(arguments: impl IntoIterator<Item = impl Into<OsString>>) -> ExitCode {
    let exit = match Cli::try_parse_from(arguments.into_iter().map(Into::into)) {
        Ok(Cli { command, verbose }) => match Logs::new(verbose) {
            Ok(logs) => tracing::dispatcher::with_default(&logs.dispatch(), || execute(command, &logs)),
            Err(error) => {
                tell(&format!("error: {error}"));
                Exit::BadInput
            }
        },
        Err(error) => {
            let _ = error.print();
            if error.use_stderr() { Exit::BadInput } else { Exit::Finished }
        }
    };
    ExitCode::from(exit as u8)
}

fn execute(command: Command, logs: &Logs) -> Exit {
    let result = match command {
        Command::Demo(demo) => demo.execute(logs),
        Command::Run(run) => run.execute(logs),
        Command::Check(check) => check.execute(logs),
        Command::Join(join) => join.execute(logs),
        Command::Mend(mend) => mend.execute(logs),
        Command::Try(attempt) => attempt.execute(logs),
        Command::Tally(tally) => tally.execute(),
        Command::Board(board) => board.execute(),
        Command::Calibrate(calibrate) => calibrate.execute(logs),
        Command::Show(show) => show.execute(),
        Command::Report(report) => report.execute(),
        Command::Review(review) => review.execute(),
        Command::Compare(compare) => compare.execute(),
        Command::Plan(plan) => plan.execute(),
        Command::Clean(clean) => clean.execute(),
        Command::Schema(schema) => schema.execute(),
        Command::Completions(completions) => completions.execute(),
    };
    logs.progress.finish();
    let exit = result.map_err(Error::from).unwrap_or_else(|error| {
        tracing::error!("{error}");
        match error.kind() {
            ErrorKind::Sandbox => Exit::Unfinished,
            ErrorKind::Interrupted => Exit::Interrupted,
            _ => Exit::BadInput,
        }
    });
    tracing::debug!("vaudit {} exits with code {}", env!("CARGO_PKG_VERSION"), exit as u8);
    exit
}

fn print(text: &str) -> Result<()> {
    write_result(|output| output.write_all(text.as_bytes()))
}

fn print_summary<T: Serialize>(summary: &T, as_json: bool, page: impl FnOnce(&T) -> Page) -> Result<()> {
    print(&if as_json { json(summary)? } else { page(summary).terminal() })
}

/// Prints a document while it is made, because the JSON of a million trials is too large to hold.
fn stream_json(document: &impl Serialize) -> Result<()> {
    write_result(|output| serde_json::to_writer_pretty(&mut *output, document).map(|()| writeln!(output))?)
}

/// A reader that has seen enough, such as `head`, is no failure.
fn write_result(write: impl FnOnce(&mut BufWriter<StdoutLock>) -> io::Result<()>) -> Result<()> {
    let mut output = BufWriter::new(io::stdout().lock());
    match write(&mut output).and_then(|()| output.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error).context("cannot write the result"),
        _ => Ok(()),
    }
}

/// Says something on standard error.
fn tell(message: &str) {
    let _ = writeln!(io::stderr(), "{}", escape_controls(message).trim_end());
}
