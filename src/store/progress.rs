//! Keeps each task's and each trial's record while a command works, so that `vaudit show` need not wait for its end.
//! The command's final record replaces these notes.

use std::collections::BTreeMap;

use anyhow::Result;
use rusqlite::Connection;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{FolderPart, Key, Store};
use crate::model::{AuditRecord, BenchmarkRecord, CheckedTask, Exclusion, TaskRecord, TrialRecord};

const TASK: &str = "task in progress";
const TRIAL: &str = "trial in progress";
const CHECKED_TASK: &str = "checked task in progress";

/// When a note was made. What is only planned hides no earlier record.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Moment {
    Planned,
    Reached,
}

/// A benchmark's name, a task's id and, for a trial, its own id.
type Names = [String; 3];

impl Store {
    pub fn note_tasks<'a>(&self, benchmark: &str, tasks: impl IntoIterator<Item = &'a TaskRecord>, moment: Moment) {
        self.note(TASK, moment, tasks.into_iter().map(|task| ([benchmark, &task.id, ""], task)));
    }

    pub fn note_trials<'a>(&self, benchmark: &str, trials: impl IntoIterator<Item = &'a TrialRecord>, moment: Moment) {
        self.note(TRIAL, moment, trials.into_iter().map(|trial| ([benchmark, &trial.task, &trial.id], trial)));
    }

    /// Notes trials on which the work has yet to end.
    pub fn note_pending(&self, benchmark: &str, trials: impl IntoIterator<Item = TrialRecord>, moment: Moment) {
        let why = Exclusion::Pending.because("the work on it has not finished");
        let trials: Vec<_> = trials.into_iter().map(|trial| trial.exclude(why.clone())).collect();
        self.note_trials(benchmark, &trials, moment);
    }

    pub fn note_checked<'a>(&self, tasks: impl IntoIterator<Item = &'a CheckedTask>, moment: Moment) {
        self.note(CHECKED_TASK, moment, tasks.into_iter().map(|task| (names_of_checked(task), task)));
    }

    /// Tells whether a command is at work on this part, or was killed before it could save its record.
    pub fn has_progress(&self, part: FolderPart) -> Result<bool> {
        let query = "SELECT EXISTS (SELECT 1 FROM results WHERE kind = ?)";
        self.with(|db| Ok(db.query_row(query, [kinds(part)[0]], |row| row.get(0))?))
    }

    /// Gives the benchmarks of the latest audit, brought up to date with the notes of an unfinished one.
    pub fn benchmarks_so_far(&self) -> Result<Vec<BenchmarkRecord>> {
        // The notes are read first, because a command that ends meanwhile moves them into its record.
        let (task_notes, trial_notes) = (self.notes(TASK)?, self.notes(TRIAL)?);
        if task_notes.is_empty() {
            return Ok(self.audit()?.benchmarks);
        }
        let (mut tasks, mut trials) = (BTreeMap::new(), BTreeMap::new());
        for earlier in if self.holds(FolderPart::Audit)? { self.audit()?.benchmarks } else { Vec::new() } {
            let names = |task: &str, trial: &str| [earlier.name.as_str(), task, trial].map(str::to_owned);
            tasks.extend(earlier.tasks.into_iter().map(|task| (names(&task.id, ""), task)));
            trials.extend(earlier.trials.into_iter().map(|trial| (names(&trial.task, &trial.id), trial)));
        }
        let mut benchmarks = BTreeMap::<_, BenchmarkRecord>::new();
        for ([name, ..], task) in update(tasks, task_notes) {
            benchmarks.entry(name).or_default().tasks.push(task);
        }
        for ([name, ..], trial) in update(trials, trial_notes) {
            benchmarks.entry(name).or_default().trials.push(trial);
        }
        let benchmarks = benchmarks.into_iter().map(|(name, benchmark)| BenchmarkRecord { name, ..benchmark });
        let mut audit = AuditRecord { method: Default::default(), benchmarks: benchmarks.collect() };
        self.attach_reviews(&mut audit)?;
        Ok(audit.benchmarks)
    }

    /// Gives the tasks of the latest check, brought up to date with the notes of an unfinished one.
    pub fn checked_so_far(&self) -> Result<Vec<CheckedTask>> {
        let notes = self.notes(CHECKED_TASK)?;
        let earlier = if notes.is_empty() || self.holds(FolderPart::Check)? { self.check()?.tasks } else { Vec::new() };
        let earlier = earlier.into_iter().map(|task| (names_of_checked(&task).map(str::to_owned), task));
        Ok(update(earlier.collect(), notes).into_values().collect())
    }

    /// A note that cannot be kept is no reason to stop. If the store is at fault, the next result will show it.
    fn note<'a>(
        &self,
        kind: &'static str,
        moment: Moment,
        records: impl Iterator<Item = ([&'a str; 3], impl Serialize)>,
    ) {
        // No other command can read a temporary store.
        if self.lock.is_none() {
            return;
        }
        let conflict = if moment == Moment::Planned { "IGNORE" } else { "REPLACE" };
        let insert = format!("INSERT OR {conflict} INTO results (key, kind, value) VALUES (?, ?, ?)");
        let _ = self.with(|db| {
            let db = db.transaction()?;
            for (names, record) in records {
                let value = serde_json::to_string(&(names, moment, record))?;
                db.execute(&insert, (Key::new(kind, &names).digest.as_str(), kind, value))?;
            }
            Ok(db.commit()?)
        });
    }

    fn notes<T: DeserializeOwned>(&self, kind: &str) -> Result<Vec<(Names, Moment, T)>> {
        self.with(|db| {
            let mut query = db.prepare("SELECT value FROM results WHERE kind = ?")?;
            let rows = query.query_map([kind], |row| row.get::<_, String>(0))?;
            rows.map(|json| Ok(serde_json::from_str(&json?)?)).collect()
        })
    }
}

pub(super) fn clear(db: &Connection, part: FolderPart) -> Result<()> {
    Ok(kinds(part).iter().try_for_each(|kind| db.execute("DELETE FROM results WHERE kind = ?", [kind]).map(drop))?)
}

fn kinds(part: FolderPart) -> &'static [&'static str] {
    if part == FolderPart::Audit { &[TASK, TRIAL] } else { &[CHECKED_TASK] }
}

fn names_of_checked(task: &CheckedTask) -> [&str; 3] {
    [&task.batch, &task.record.id, ""]
}

fn update<T>(mut records: BTreeMap<Names, T>, notes: Vec<(Names, Moment, T)>) -> BTreeMap<Names, T> {
    for (names, moment, record) in notes {
        if moment == Moment::Reached || !records.contains_key(&names) {
            records.insert(names, record);
        }
    }
    records
}
