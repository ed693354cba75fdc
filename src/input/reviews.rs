//! Human labels from a spreadsheet: a table of `task`, `trial` and `human`.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::table::{self, Column, TaskIds, Word};
use crate::model::Verdict;
use crate::util::text;

/// A cell that the table lacks is empty.
pub struct Label<'a> {
    pub benchmark: &'a str,
    pub task: &'a str,
    pub trial: &'a str,
    pub verdict: Verdict,
    pub note: &'a str,
    pub reviewer: &'a str,
    /// Of the prompt and the patch, when the row was exported.
    pub version: &'a str,
    /// The row itself says that it is not of the random sample.
    pub is_flagged: bool,
}

/// Hands each filled-in row to `visit`, whose errors get the file and the line.
pub fn read(path: &Path, mut visit: impl FnMut(Label) -> Result<()>) -> Result<()> {
    let required = ["task", "trial", "human"].map(Column::required);
    let optional = ["benchmark", "note", "reviewer", "version", "queue", "human_sample"].map(Column::optional);
    let (mut tasks, mut labels) = (TaskIds::default(), 0);
    table::read(path, &[&required[..], &optional].concat(), |row| {
        let [benchmark, task, trial, human] = ["benchmark", "task", "trial", "human"].map(|name| row.get(name));
        let word = Word::new(human);
        if word.is_blank() {
            return Ok(());
        }
        let verdict = word
            .verdict()
            .with_context(|| format!("`{}` is no verdict; write correct, incorrect or unsure", text::brief(human)))?;
        labels += 1;
        let says = |column, word| Word::new(row.get(column)).as_str() == word;
        visit(Label {
            benchmark,
            task: tasks.id(benchmark, task)?,
            trial,
            verdict,
            note: row.get("note"),
            reviewer: row.get("reviewer"),
            version: row.get("version"),
            is_flagged: says("queue", "flagged") || says("human_sample", "outside"),
        })
    })?;
    ensure!(labels > 0, "{} holds no label; fill in its human column", path.display());
    Ok(())
}
