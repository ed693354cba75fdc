//! Reads attempts from a table with a row for each trial, or with a column for each configuration.

use std::collections::HashMap;
use std::hash::Hash;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;

use super::{Attempt, AttemptRequest, Attempts, holds_trials, overruled_note};
use crate::input::table::dialect::{MeaningKind, kind_of};
use crate::input::table::{self, Column, Columns, Place, RepeatFinder, Row, TaskIds, TooManyRows, Word};
use crate::model::{AgentConfig, Expense, Grade, TrialStatus};
use crate::util::{files, text};

const REQUIRED: [&str; 2] = ["task", "reward"];
/// Each column has our name first, and then those that DeepSWE's and SWE-bench's tables give it.
const COLUMNS: [&[&str]; 11] = [
    &["task", "task_name", "task_id", "instance_id"],
    &["reward"],
    &["benchmark"],
    &["model"],
    &["agent", "harness"],
    &["effort", "reasoning_effort"],
    &["trial", "trial_name"],
    &["error", "error_category"],
    &["output_tokens", "n_output_tokens"],
    &["seconds", "agent_duration_seconds"],
    &["cost", "cost_usd"],
];
const ADVICE: &str =
    "say which to read, as in --column reward=passed, or as in --wide model=A,B where each has a column";

/// Returns a description of the table for the user, or `None` if the file is one of SWE-bench's files of trials.
pub fn read(path: &Path, request: &AttemptRequest, attempts: &mut Attempts) -> Result<Option<String>> {
    let dialect = request.dialect;
    for (_, meaning) in &dialect.words {
        let is_reward = matches!(kind_of(meaning), Some(MeaningKind::Grade | MeaningKind::Blank));
        ensure!(is_reward, "--word cannot read a reward as {meaning}; after the `=` goes pass, fail, error or blank");
    }
    let mut columns = Columns { list: dialect.columns(&COLUMNS, &REQUIRED)?, advice: ADVICE };
    let (mut collector, mut found) = (AttemptCollector::default(), Vec::new());
    // A wide table is read once for each of its columns of rewards.
    let passes = dialect.wide.as_ref().map_or(vec![None], |wide| wide.headings.iter().map(Some).collect());
    for wide_heading in passes {
        let reward = columns.list.iter_mut().find(|column| column.name == "reward");
        if let Some((reward, heading)) = reward.zip(wide_heading) {
            *reward = Column::required("reward", &[heading]);
        }
        let mut has_rows = false;
        match table::read(path, &columns, |row| {
            has_rows = true;
            collector.add(row, request, wide_heading)
        }) {
            // If the error came before the first row, the file may be of another kind.
            Err(error) if !has_rows && !error.is::<TooManyRows>() && holds_trials(path, request.tasks, &error)? => {
                return Ok(None);
            }
            description => found.push(description?),
        }
    }
    ensure!(!collector.attempts.is_empty(), "no row of {} is of that benchmark; check --benchmark", path.display());
    let named_after_file = Arc::new(AgentConfig { model: Some(files::stem(path)), ..AgentConfig::default() });
    for attempt in collector.attempts.iter_mut().filter(|attempt| *attempt.config == AgentConfig::default()) {
        attempt.config = named_after_file.clone();
    }
    // `concat` grows the first list, which spares a copy of what may be a million attempts.
    let lists = [std::mem::take(&mut attempts.all), collector.attempts];
    attempts.all = lists.into_iter().filter(|list| !list.is_empty()).concat();
    attempts.notes.extend(overruled_note(collector.overruled));
    let note = format!("Trials that {} repeats count once: {}.", path.display(), text::count(collector.repeats, "row"));
    attempts.notes.extend((collector.repeats > 0).then_some(note));
    Ok(Some(found.join(". Then ")))
}

#[derive(Default)]
struct AttemptCollector {
    attempts: Vec<Attempt>,
    /// Where each of the attempts was last seen.
    places: Vec<Place>,
    task_ids: TaskIds,
    tasks: HashMap<Arc<str>, RepeatFinder>,
    configs: HashMap<Arc<AgentConfig>, ()>,
    /// The benchmark that the first row names, once that row is read.
    benchmark: Option<Option<String>>,
    repeats: usize,
    overruled: usize,
}

impl AttemptCollector {
    fn add(&mut self, row: &Row, request: &AttemptRequest, wide_heading: Option<&String>) -> Result<()> {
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
        match request.dialect.wide.as_ref().map(|wide| wide.field) {
            Some("agent") => config.agent = wide_heading.cloned(),
            Some("effort") => config.effort = wide_heading.cloned(),
            Some(_) => config.model = wide_heading.cloned(),
            None => {}
        }
        // Merged cells leave a name in the first row of its group only.
        let is_alike = self.attempts.first().is_none_or(|first| first.config.model.is_some() == config.model.is_some());
        ensure!(is_alike, "some rows name a model and some do not; fill in the column");

        let reward = row.get("reward");
        // In place of a reward, a table may say that there is none, or name an exception.
        let is_no_result = || Word::new(reward).as_str() == "unscored" || TrialStatus::by_name(reward).is_some();
        let grade = match request.dialect.grade(reward, "reward") {
            Err(_) if is_no_result() => None,
            grade => grade?,
        };
        let error = cell(row, "error").filter(|error| Word::new(error).yes_or_no() != Some(false));
        let exception = Some(reward).filter(|word| grade.is_none() && TrialStatus::by_name(word).is_some()).or(error);
        let amount = |name| cell(row, name).map(|cell| amount(cell, name)).transpose();
        let task = shared(&mut self.tasks, self.task_ids.id("", row.get("task"))?.into());
        let expense =
            Expense { output_tokens: amount("output_tokens")?, seconds: amount("seconds")?, cost: amount("cost")? };
        let status = TrialStatus::of(grade, exception);
        let (id, config) = (cell(row, "trial").map(Box::from), shared(&mut self.configs, config.into()));
        let attempt = Attempt { task, id, config, status, expense, ..Attempt::default() };
        if self.is_repeat(&attempt, row.place)? {
            self.repeats += 1;
        } else {
            self.overruled += usize::from(grade == Some(Grade::Pass) && attempt.status != TrialStatus::Pass);
            self.attempts.push(attempt);
            self.places.push(row.place);
        }
        Ok(())
    }

    fn is_repeat(&mut self, attempt: &Attempt, place: Place) -> Result<bool> {
        let Some(id) = &attempt.id else { return Ok(false) };
        let finder = self.tasks.entry(attempt.task.clone()).or_default();
        let earlier = finder.earlier(&self.attempts, attempt, |it| (&it.id, &it.config));
        let Some(at) = earlier else { return Ok(false) };
        let first = std::mem::replace(&mut self.places[at], place);
        let is_same = (self.attempts[at].status, self.attempts[at].expense) == (attempt.status, attempt.expense);
        let advice = "delete one, or name them apart";
        ensure!(is_same, "the trial `{}` is also on {first}, with other figures; {advice}", text::brief(id));
        Ok(true)
    }
}

/// Gives the one copy of `key` that all attempts share.
fn shared<K: Hash + Eq + ?Sized>(known: &mut HashMap<Arc<K>, impl Default>, key: Arc<K>) -> Arc<K> {
    let entry = known.entry(key);
    let key = entry.key().clone();
    entry.or_default();
    key
}

/// Returns the first filled cell under any of an optional column's names.
fn cell<'a>(row: &'a Row, name: &str) -> Option<&'a str> {
    let names = COLUMNS.into_iter().find(|names| names[0] == name)?;
    // To a provider, `none` is an effort.
    let is_filled = |cell: &&str| !Word::new(cell).is_blank() || (name, *cell) == ("effort", "none");
    names.iter().map(|name| row.get(name)).find(is_filled)
}

/// Reads `$1,234.5` and `1234,5`, and refuses `1,234` wherever it could be a fraction.
fn amount(cell: &str, column: &str) -> Result<f64> {
    let mut digits = cell.replace(|c: char| c.is_whitespace() || c == '\'' || (c == '$' && column == "cost"), "");
    let is_grouped = |text: &str, mark| {
        let Some((head, groups)) = text.split_once(mark) else { return false };
        let is_head = (1..=3).contains(&head.len()) && !head.starts_with('0');
        is_head && groups.split(mark).all(|group: &str| group.len() == 3)
    };
    let is_whole = column == "output_tokens";
    for (mark, point) in [(',', '.'), ('.', ',')] {
        let (whole, fraction) = digits.split_once(point).unwrap_or((&digits, ""));
        let is_certain =
            !fraction.is_empty() || whole.matches(mark).count() > 1 || (is_whole && !whole.ends_with(".000"));
        if is_grouped(whole, mark) && is_certain {
            digits = digits.replace(mark, "");
        } else if is_grouped(whole, mark) && (mark == ',' || is_whole) {
            let advice = "save numbers with a decimal point and no grouping";
            bail!("the {column} `{cell}` could be in thousands or a fraction; {advice}");
        }
    }
    let number = Word::new(&digits).number().and_then(|number| Expense::amount(&number.into()));
    let error = || format!("`{}` is no amount of {column}; write a number from 0 up, or nothing", text::brief(cell));
    number.with_context(error)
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
