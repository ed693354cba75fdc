//! Attempts from a table with a row for each trial, or with a column for each configuration.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::layout::{TASK_HEADINGS, cell};
use super::{Attempt, Attempts, Request, overruled_note};
use crate::input::table::{self, MissingColumns, Place, Row, TaskIds, Word};
use crate::model::{AgentConfig, Expense, Grade, TrialStatus};
use crate::util::{files, text};

/// Not one row could be read, so the file may be of another kind.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct NoTable(String);

/// Returns what was found, in words.
pub fn read(path: &Path, request: &Request, attempts: &mut Attempts) -> Result<String> {
    request.layout.check()?;
    let mut sheet = Sheet::default();
    let found = match &request.layout.wide {
        None => sheet.read(path, request, request.layout.mapped("reward").unwrap_or("reward"))?,
        Some(wide) => {
            let found = wide.headings.iter().map(|heading| sheet.read(path, request, heading));
            found.collect::<Result<Vec<_>>>()?.join(". Then ")
        }
    };
    ensure!(!sheet.attempts.is_empty(), "no row of {} is of that benchmark; check --benchmark", path.display());
    for attempt in sheet.attempts.iter_mut().filter(|attempt| attempt.config == AgentConfig::default()) {
        attempt.config.model = Some(files::stem(path));
    }
    attempts.all.extend(sheet.attempts);
    attempts.notes.extend(overruled_note(sheet.overruled));
    attempts.notes.extend(
        (sheet.repeats > 0).then(|| {
            format!("Trials that {} repeats count once: {}.", path.display(), text::count(sheet.repeats, "row"))
        }),
    );
    Ok(found)
}

#[derive(Default)]
struct Sheet {
    attempts: Vec<Attempt>,
    task_ids: TaskIds,
    /// Of the first row.
    benchmark: Option<Option<String>>,
    named: HashMap<(String, String, AgentConfig), (Place, TrialStatus, Expense)>,
    repeats: usize,
    overruled: usize,
}

impl Sheet {
    fn read(&mut self, path: &Path, request: &Request, reward: &str) -> Result<String> {
        let layout = request.layout;
        let mut complaints = Vec::new();
        for task in layout.mapped("task").map_or(TASK_HEADINGS.to_vec(), |heading| vec![heading]) {
            let mut has_rows = false;
            let found = table::read(path, &layout.columns(task, reward), |row| {
                has_rows = true;
                self.add(row, request, reward)
            });
            match found {
                Err(error) if error.is::<MissingColumns>() => complaints.push(format!("{error:#}")),
                Err(error) if !has_rows => bail!(NoTable(format!("{error:#}"))),
                found => return found,
            }
        }
        // The shortest lacks the fewest columns.
        let missing = complaints.into_iter().min_by_key(String::len).unwrap_or_default();
        bail!(NoTable(format!(
            "{missing}; say which to read, as in --column reward=passed, or as in --wide model=A,B where each has a column"
        )))
    }

    fn add(&mut self, row: &Row, request: &Request, reward_heading: &str) -> Result<()> {
        let text = |name| cell(row, name).map(str::to_owned);
        let benchmark = text("benchmark");
        if request.benchmark.zip(benchmark.as_deref()).is_some_and(|(wanted, named)| wanted != named) {
            return Ok(());
        }
        ensure!(
            *self.benchmark.get_or_insert(benchmark.clone()) == benchmark,
            "the benchmark is not that of the first row; fill it in, choose one with --benchmark, or pool them with --column benchmark="
        );
        ensure!(!row.get("task").is_empty(), "the row names no task; fill it in, or delete the row");

        let mut config = AgentConfig { model: text("model"), agent: text("agent"), effort: text("effort") };
        match request.layout.wide.as_ref().map(|wide| wide.field) {
            Some("agent") => config.agent = Some(reward_heading.into()),
            Some("effort") => config.effort = Some(reward_heading.into()),
            Some(_) => config.model = Some(reward_heading.into()),
            None => {}
        }
        // Merged cells leave a name in the first row of its group only.
        ensure!(
            self.attempts.first().is_none_or(|first| first.config.model.is_some() == config.model.is_some()),
            "some rows name a model and some do not; fill in the column"
        );

        let reward = row.get("reward");
        let grade = request.layout.grade(reward)?;
        let error = cell(row, "error").filter(|error| Word::new(error).yes_or_no() != Some(false));
        let exception = Some(reward).filter(|word| grade.is_none() && TrialStatus::by_name(word).is_some()).or(error);
        let amount = |name| cell(row, name).map(|cell| amount(cell, name)).transpose();
        let attempt = Attempt {
            task: self.task_ids.id("", row.get("task"))?.into(),
            id: text("trial"),
            config,
            status: TrialStatus::of(grade, exception),
            expense: Expense {
                output_tokens: amount("output_tokens")?,
                seconds: amount("seconds")?,
                cost: amount("cost")?,
            },
            ..Attempt::default()
        };
        if self.is_repeat(&attempt, row.place)? {
            self.repeats += 1;
        } else {
            self.overruled += usize::from(grade == Some(Grade::Pass) && attempt.status != TrialStatus::Pass);
            self.attempts.push(attempt);
        }
        Ok(())
    }

    fn is_repeat(&mut self, attempt: &Attempt, place: Place) -> Result<bool> {
        let Some(id) = &attempt.id else { return Ok(false) };
        let key = (attempt.task.clone(), id.clone(), attempt.config.clone());
        let Some((first, status, expense)) = self.named.insert(key, (place, attempt.status, attempt.expense)) else {
            return Ok(false);
        };
        ensure!(
            (status, expense) == (attempt.status, attempt.expense),
            "the trial `{}` is also on {first}, with other figures; delete one, or name them apart",
            text::brief(id)
        );
        Ok(true)
    }
}

/// Reads `$1,234.5` and `1234,5`, and refuses `1,234` wherever it could be a fraction.
fn amount(cell: &str, column: &str) -> Result<f64> {
    let mut digits = cell.replace(|c: char| c.is_whitespace() || c == '\'' || (c == '$' && column == "cost"), "");
    let is_grouped = |text: &str, mark| {
        let Some((head, groups)) = text.split_once(mark) else { return false };
        (1..=3).contains(&head.len())
            && !head.starts_with('0')
            && groups.split(mark).all(|group: &str| group.len() == 3)
    };
    let is_whole = column == "output_tokens";
    for (mark, point) in [(',', '.'), ('.', ',')] {
        let (whole, fraction) = digits.split_once(point).unwrap_or((&digits, ""));
        let is_certain =
            !fraction.is_empty() || whole.matches(mark).count() > 1 || (is_whole && !whole.ends_with(".000"));
        if is_grouped(whole, mark) && is_certain {
            digits = digits.replace(mark, "");
        } else if is_grouped(whole, mark) && (mark == ',' || is_whole) {
            bail!(
                "the {column} `{cell}` could be in thousands or a fraction; save numbers with a decimal point and no grouping"
            );
        }
    }
    let number = Word::new(&digits).number().and_then(|number| Expense::amount(&number.into()));
    number.with_context(|| {
        format!("`{}` is no amount of {column}; write a number from 0 up, or nothing", text::brief(cell))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_amount_is_read_only_where_it_has_one_meaning() {
        for (cell, column, expected) in [
            ("$1,234.5", "cost", Some(1234.5)),
            ("1.234,5", "seconds", Some(1234.5)),
            ("1.234", "cost", Some(1.234)),
            ("0,125", "cost", Some(0.125)),
            ("47,000", "output_tokens", Some(47000.0)),
            ("47 000", "output_tokens", Some(47000.0)),
            ("47.000", "output_tokens", None),
            ("1,234", "cost", None),
            ("-1", "cost", None),
            ("1e300", "cost", None),
        ] {
            assert_eq!(amount(cell, column).ok(), expected, "{cell}");
        }
    }
}
