//! Reads a table with one row for each trial.

use std::path::Path;

use anyhow::{Result, ensure};

use super::{Collector, Decisions, Dialect, OutcomeRequest, RowLocation, TrialOutcome};
use crate::input::table::{self, Columns, Row, Word};
use crate::model::AgentConfig;

const REQUIRED: [&str; 3] = ["task", "verifier", "judge"];
const COLUMNS: [&[&str]; 13] = [
    &["benchmark"],
    &["task"],
    &["trial"],
    &["verifier"],
    &["judge"],
    &["human"],
    &["human_sample"],
    &["model"],
    &["agent"],
    &["effort"],
    &["language"],
    &["reason"],
    &["excluded"],
];

/// Returns a description of the table for the user. `default` is the benchmark of rows that name none.
pub fn read<'a>(path: &'a Path, request: &OutcomeRequest, default: &str, into: &mut Collector<'a>) -> Result<String> {
    let list = request.dialect.columns(&COLUMNS, &REQUIRED)?;
    let columns = Columns { list, advice: "say which to read, as in --column verifier=reward" };
    let mut first_is_named = None;
    table::read(path, &columns, |row| {
        let named = filled(row, "benchmark");
        // Merged cells leave a name in the first row of its group only.
        ensure!(
            *first_is_named.get_or_insert(named.is_some()) == named.is_some() || request.benchmark.is_some(),
            "some rows name a benchmark and some do not; fill in the column, or name the rest with --benchmark"
        );
        let location = RowLocation(path, Some(row.place));
        // Our own export has this column. A backslash there is a part of an id, or escapes a control character.
        let is_id = row.has("human_sample") && row.get("task").contains('\\');
        let add = if is_id { Collector::add_by_id } else { Collector::add };
        add(into, named.as_deref().unwrap_or(default), outcome(row, request.dialect)?, location)
    })
}

fn outcome(row: &Row, dialect: &Dialect) -> Result<TrialOutcome> {
    let task = row.get("task");
    ensure!(!task.is_empty(), "the row names no task; fill it in, or delete the row");
    let human = dialect.verdict(row.get("human"), "human")?;
    let is_outside = Word::new(row.get("human_sample")).as_str() == "outside";
    let sampled = if is_outside { None } else { dialect.verdict(row.get("human_sample"), "human")?.or(human) };
    Ok(TrialOutcome {
        task: task.into(),
        trial: filled(row, "trial").filter(|trial| !Word::new(trial).is_blank()),
        language: filled(row, "language").map(|language| language.to_lowercase()),
        config: AgentConfig { model: filled(row, "model"), agent: filled(row, "agent"), effort: filled(row, "effort") },
        decisions: Decisions {
            verifier: dialect.grade(row.get("verifier"), "verifier result")?,
            judge: dialect.verdict(row.get("judge"), "judge")?,
            human,
            sampled,
            excluded: dialect.exclusion(row.get("excluded"))?,
        },
        reason: row.get("reason").into(),
    })
}

fn filled(row: &Row, column: &str) -> Option<String> {
    Some(row.get(column)).filter(|cell| !cell.is_empty()).map(str::to_owned)
}
