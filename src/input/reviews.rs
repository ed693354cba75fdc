//! Reads human labels from a table of `task`, `trial` and `human`.

use std::path::Path;

use anyhow::Result;

use super::labels::read_verdicts;
use super::table::Word;
use super::trial_names::TrialNames;
use crate::model::Verdict;

/// One reviewer's verdict on one trial. A field is empty if the table lacks its column.
pub struct Label<'a> {
    pub benchmark: &'a str,
    pub task: &'a str,
    pub trial: &'a str,
    pub verdict: Verdict,
    pub note: &'a str,
    pub reviewer: &'a str,
    /// The version of the prompt and the patch at the time when the row was exported.
    pub version: &'a str,
    /// The row itself says that it is not of the random sample.
    pub is_flagged: bool,
}

/// Hands each filled-in row to `visit`, and adds the file and the line to its errors.
pub fn read(path: &Path, trials: &TrialNames, mut visit: impl FnMut(Label) -> Result<()>) -> Result<()> {
    let optional = ["benchmark", "note", "reviewer", "version", "queue", "human_sample"];
    read_verdicts(path, "human", &optional, trials, |row, task, verdict| {
        let says = |column, word| Word::new(row.get(column)).as_str() == word;
        visit(Label {
            benchmark: row.get("benchmark"),
            task,
            trial: row.get("trial"),
            verdict,
            note: row.get("note"),
            reviewer: row.get("reviewer"),
            version: row.get("version"),
            is_flagged: says("queue", "flagged") || says("human_sample", "outside"),
        })
    })
}
