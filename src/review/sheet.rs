//! Exports a review queue as a spreadsheet, and imports the labels that people add to it.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use anyhow::{Result, bail};
use itertools::Itertools;

use super::session::{ReviewItem, ReviewSession};
use crate::input::reviews::{self, Label};
use crate::input::trial_names::TrialNames;
use crate::model::{Digest, Queue};
use crate::report::{self, or_blank};
use crate::summary::{FaultRow, TrialRow};
use crate::util::text::{self, brief, escape_line};

/// A little under what Excel holds in a cell.
const CELL_BYTES: usize = 32_000;

/// How many rows of an import were saved, were known already, or were out of date.
#[derive(Default)]
pub struct ImportCounts {
    pub saved: usize,
    pub known: usize,
    /// These rows were exported before their prompt or patch changed.
    pub stale: usize,
}

impl ReviewSession {
    /// Writes the queue as CSV. The random queue has no column that would reveal a verdict.
    pub fn export(&self) -> Result<String> {
        let is_random = self.assignment.is_random;
        let has_grades = !is_random && self.items().any(|item| item.trial.graded_faults().next().is_some());
        let row = |item: ReviewItem| {
            let ReviewItem { benchmark, trial, subject } = item;
            let own = self.own_decision(item);
            let mut cells = Vec::from([&benchmark.name, &trial.task, &trial.id].map(|name| escape_line(name)));
            cells.extend([or_blank(own.map(|own| own.verdict)), or_blank(own.map(|own| &own.note))]);
            for digest in [benchmark.prompt_of(trial), trial.patch.as_ref()] {
                let content = or_blank(digest.map(|digest| self.store.text(digest)).transpose()?);
                cells.push(text::clip(&content, CELL_BYTES).into());
            }
            cells.extend([if is_random { Queue::Random } else { Queue::Flagged }.to_string(), version(subject)]);
            if !is_random {
                let row = TrialRow::of(&benchmark.name, trial);
                cells.extend([or_blank(row.verifier), or_blank(row.judge), row.reason.clone()]);
                let describe = |it: &FaultRow| Some(format!("{}, because {}: {}", it.grade?, it.cause?, it.text));
                cells.extend(
                    has_grades
                        .then(|| text::clip(&row.faults.iter().filter_map(describe).join("\n"), CELL_BYTES).into()),
                );
            }
            anyhow::Ok(cells)
        };
        let mut header = vec!["benchmark", "task", "trial", "human", "note", "prompt", "patch", "queue", "version"];
        header.extend(["verifier", "judge", "reason"].into_iter().filter(|_| !is_random));
        header.extend(has_grades.then_some("faults"));
        report::csv(&header, self.queue().into_iter().map(row).collect::<Result<Vec<_>>>()?.into_iter())
    }

    /// Saves all of the file's labels or none. `is_declared` means that the user says the file is a random sample.
    pub fn import(&mut self, path: &Path, is_declared: bool) -> Result<ImportCounts> {
        let items = self.items().collect_vec();
        let names = TrialNames::new(items.iter().map(|it| [it.benchmark.name.as_str(), &it.trial.task, &it.trial.id]));
        let drawn: HashSet<_> = self.sample().map(|item| item.subject).collect();
        let (mut imported, mut decisions, mut said) = (ImportCounts::default(), Vec::new(), HashMap::new());
        reviews::read(path, &names, |label| {
            let item = items[find(&names, &label)?];
            let reviewer = if label.reviewer.is_empty() { &self.assignment.reviewer } else { label.reviewer };
            let queue = match () {
                _ if label.is_flagged => Queue::Flagged,
                _ if is_declared => Queue::Declared,
                _ if drawn.contains(item.subject) => Queue::Random,
                _ => Queue::Imported,
            };
            let (verdict, reviews) = (label.verdict, &item.trial.reviews);
            let earlier = said.insert((item.subject, reviewer.to_owned()), verdict);
            if let Some(earlier) = earlier.filter(|earlier| *earlier != verdict) {
                bail!("trial {} is {verdict} here and {earlier} further up; keep one", brief(label.trial));
            }
            let last = reviews.by(reviewer).next_back();
            let is_unchanged = last.is_some_and(|last| last.verdict == verdict && last.note.trim() == label.note);
            if !label.version.is_empty() && label.version != version(item.subject) {
                imported.stale += 1;
            } else if earlier.is_some() || is_unchanged && (queue == Queue::Flagged || reviews.has(reviewer, queue)) {
                imported.known += 1;
            } else {
                decisions.push(item.decision(reviewer, queue, verdict, label.note.into()));
            }
            Ok(())
        })?;
        self.store.add_reviews(&decisions)?;
        imported.saved = decisions.len();
        self.load()?;
        Ok(imported)
    }
}

/// Gives the position of the one trial that the label names.
fn find(names: &TrialNames, label: &Label) -> Result<usize> {
    let (_, found) = names.find([label.benchmark, label.task, label.trial]).unwrap_or_default();
    let (trial, task) = (brief(label.trial), brief(label.task));
    match found[..] {
        [only] => Ok(only),
        [] => bail!("the audit has no trial `{trial}` of task `{task}`; correct the row, or delete it"),
        _ if found.iter().map(|at| &names.all[*at][0]).all_equal() => {
            bail!("several trials of task `{task}` could be `{trial}`; spell it as the audit does")
        }
        _ => bail!("several benchmarks have a trial `{trial}` of task `{task}`; add a benchmark column"),
    }
}

/// Returns a short form of the digest, with a leading letter so that a spreadsheet does not read it as a number.
fn version(subject: &Digest) -> String {
    format!("v{subject:.12}")
}
