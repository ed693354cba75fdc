//! A table with one row for each trial.

use std::path::Path;

use anyhow::{Result, anyhow, ensure};

use super::{Dialect, Entry, Ledger, Marks, Request};
use crate::input::table::{self, MissingColumns, Row, Word};
use crate::model::AgentConfig;

/// Returns what was found, in words. `default` is the benchmark of rows that name none.
pub fn read<'a>(path: &'a Path, request: &Request, default: &str, ledger: &mut Ledger<'a>) -> Result<String> {
    let mut first_is_named = None;
    let found = table::read(path, &request.dialect.columns(), |row| {
        let named = filled(row, "benchmark");
        // Merged cells leave a name in the first row of its group only.
        ensure!(
            *first_is_named.get_or_insert(named.is_some()) == named.is_some() || request.benchmark.is_some(),
            "some rows name a benchmark and some do not; fill in the column, or name the rest with --benchmark"
        );
        ledger.add(named.as_deref().unwrap_or(default), entry(row, request.dialect)?, path, Some(row.place))
    });
    found.map_err(|error| match error.downcast_ref::<MissingColumns>() {
        Some(missing) => anyhow!("{missing}; say which to read, as in --column verifier=reward"),
        None => error,
    })
}

fn entry(row: &Row, dialect: &Dialect) -> Result<Entry> {
    let task = row.get("task");
    ensure!(!task.is_empty(), "the row names no task; fill it in, or delete the row");
    let human = dialect.verdict(row.get("human"), "human")?;
    let sampled = match row.get("human_sample") {
        cell if Word::new(cell).as_str() == "outside" => None,
        cell => dialect.verdict(cell, "human")?.or(human),
    };
    Ok(Entry {
        task: task.into(),
        trial: filled(row, "trial").filter(|trial| !Word::new(trial).is_blank()),
        language: filled(row, "language").map(|language| language.to_lowercase()),
        config: AgentConfig { model: filled(row, "model"), agent: filled(row, "agent"), effort: filled(row, "effort") },
        marks: Marks {
            verifier: dialect.grade(row.get("verifier"))?,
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
