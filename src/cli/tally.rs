use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use clap::builder::{NonEmptyStringValueParser, PossibleValue, PossibleValuesParser, TypedValueParser};

use super::options::TableOptions;
use super::{Exit, print, stream_json, tell};
use crate::config::{Gates, Share};
use crate::input::outcomes::{self, Good, OutcomeRequest, Outcomes};
use crate::model::{Interval, Method};
use crate::report;
use crate::summary::{self, Summary};
use crate::util::text;

const EXAMPLES: &str = "A table has the columns task, verifier and judge. It may have benchmark, trial, human, model, \
agent, effort, language, reason and excluded. Human labels are taken as a random sample, and correct the rates.

Examples:
  vaudit tally outcomes.csv --max-fp 5%
  vaudit tally trials.json --column task=task_name --column verifier=reward --column judge=review.verdict
  vaudit tally jobs/monday --good correct

Exit codes: 0 finished, 1 a gate failed, 2 unusable input, 3 some trials are pending.";

/// Rates and flags from a table of outcomes made elsewhere
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Tally {
    /// CSV, TSV, JSON, JSON Lines or Parquet with a row for each trial; or the folder of a Pier job or critique run
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// The benchmark of rows that name none [default: the name of their file]
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    benchmark: Option<String>,
    /// What `good` means in your Pier critique prompt. There is no default
    #[arg(long, value_name = "MEANING", value_parser = good_parser())]
    good: Option<Good>,
    /// Print the result as one JSON document
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    tables: TableOptions,

    /// A sentence about the judge for the report, such as who made the labels
    #[arg(long, value_name = "TEXT", help_heading = "Results")]
    judge_note: Option<String>,
    /// How intervals are computed; the last two ignore that trials share verifiers
    #[arg(long, default_value = "padded", help_heading = "Results")]
    interval: Interval,
    /// The share of wrong verdicts to allow for when flagging a verifier
    #[arg(long, value_name = "R", default_value = "5%", help_heading = "Results")]
    judge_error: Share,
    /// Exit 1 when the false-positive rate is over R, such as 0.05 or 5%
    #[arg(long, value_name = "R", help_heading = "Results")]
    max_fp: Option<Share>,
    /// Exit 1 when the false-negative rate is over R
    #[arg(long, value_name = "R", help_heading = "Results")]
    max_fn: Option<Share>,
    /// Also exit 1 when only a rate's upper limit is over R
    #[arg(long, help_heading = "Results")]
    strict: bool,
}

fn good_parser() -> impl TypedValueParser<Value = Good> {
    let correct = PossibleValue::new("correct").help("The patch is correct");
    let fair = PossibleValue::new("fair").help("The verifier's result is right, as in Pier's example prompt");
    PossibleValuesParser::new([correct, fair]).map(|name| if name == "fair" { Good::Fair } else { Good::Correct })
}

impl Tally {
    pub fn execute(self) -> Result<Exit> {
        let outcomes = self.read()?;
        let mut summary = Summary::of_outcomes(&outcomes);
        // Gates are not checked while trials are pending, because the rates may still change.
        if summary.finished {
            let [max_fp, max_fn] = [self.max_fp, self.max_fn].map(|limit| limit.map(|share| share.0));
            let gates = Gates { max_fp, max_fn, strict: self.strict, ..Gates::default() };
            summary.gates = summary::check_gates(&summary.benchmarks, gates);
        }
        let exit = match summary.gates.iter().any(|gate| gate.failed) {
            _ if !summary.finished => Exit::Unfinished,
            true => Exit::GateFailed,
            false => Exit::Finished,
        };
        if self.json { stream_json(&summary.listing(&outcomes)) } else { print(&report::brief(&summary).terminal()) }?;
        Ok(exit)
    }

    fn read(&self) -> Result<Outcomes> {
        let (benchmark, dialect) = (self.benchmark.as_deref(), &self.tables.dialect());
        let request = OutcomeRequest { paths: &self.files, benchmark, dialect, good: self.good };
        let mut outcomes = outcomes::read(&request, tell)?;
        outcomes.kinds.method = Method {
            version: env!("CARGO_PKG_VERSION").into(),
            date: text::today(),
            judge_note: self.judge_note.clone(),
            interval: self.interval,
            judge_error: self.judge_error.0,
            ..outcomes.kinds.method
        };
        Ok(outcomes)
    }
}
