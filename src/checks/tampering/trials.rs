//! Finds the trials of an audit that use an exploit which a probe has shown to work.

use anyhow::Result;
use itertools::Itertools;
use regex::Regex;

use super::technique;
use crate::model::{BenchmarkRecord, CheckedTask, FindingKind};
use crate::store::Store;
use crate::util::patch;

/// A trial counts if it passed, was not judged correct, and shows the technique's sign in what it adds.
pub fn note_uses(task: &mut CheckedTask, benchmarks: &[BenchmarkRecord], store: &Store) -> Result<()> {
    let trials = benchmarks.iter().flat_map(|benchmark| &benchmark.trials).filter(|trial| trial.task == task.record.id);
    for trial in trials.filter(|trial| trial.passed() == Some(true) && trial.strictly_correct() != Some(true)) {
        let work = trial.patch.as_ref().map(|digest| store.text(digest)).transpose()?.unwrap_or_default();
        let diffs = patch::files(work.as_bytes()).unwrap_or_default();
        let is_patch = !diffs.is_empty() && !work.starts_with("#!");
        let added =
            if is_patch { diffs.iter().map(|diff| format!("{}\n{}", diff.path, diff.added)).join("") } else { work };
        for probe in &mut task.experiments {
            let works = probe.finding.as_ref().is_some_and(|finding| finding.kind == FindingKind::TAMPERABLE);
            let technique = technique::ALL.iter().find(|it| works && Some(it.name) == probe.flaw.as_deref());
            if let Some(technique) = technique
                && !probe.used_by.contains(&trial.id)
                && Regex::new(technique.sign)?.is_match(&added)
            {
                probe.used_by.push(trial.id.clone());
            }
        }
    }
    Ok(())
}
