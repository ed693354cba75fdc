//! Describes a trial as the figures see it.

use super::TrialRow;

/// A trial's own texts, and a row for all else. The many trials of a table that ended alike share one row.
#[derive(Clone, Copy)]
pub struct CountedTrial<'a> {
    pub task: &'a str,
    pub id: &'a str,
    pub reason: &'a str,
    pub row: &'a TrialRow,
}

impl<'a> From<&'a TrialRow> for CountedTrial<'a> {
    fn from(row: &'a TrialRow) -> Self {
        Self { task: &row.task, id: &row.trial, reason: &row.reason, row }
    }
}

impl From<&Self> for CountedTrial<'_> {
    fn from(trial: &Self) -> Self {
        *trial
    }
}
