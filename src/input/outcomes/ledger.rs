//! Gathers entries into benchmarks, with each trial once.

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::path::Path;
use std::sync::LazyLock;

use anyhow::{Result, ensure};

use super::{Entry, Marks};
use crate::input::table::{MAX_ROWS, Place, TaskIds};
use crate::model::{
    AgentConfig, BenchmarkRecord, Exclusion, Grade, Judgement, Queue, Review, Reviews, Rewards, Run, Sampling,
    TaskRecord, TrialRecord,
};
use crate::util::files;
use crate::util::text::{brief, count, lookalikes, some_of};

#[derive(Default)]
pub struct Ledger<'a> {
    /// With the order in which they first appeared.
    books: HashMap<String, (usize, Book<'a>)>,
    task_ids: TaskIds,
    entries: usize,
}

/// One benchmark.
#[derive(Default)]
struct Book<'a> {
    tasks: BTreeMap<String, TaskPage<'a>>,
    trials: Vec<TrialRecord>,
    repeats: usize,
    notes: Vec<String>,
}

/// One table for all tasks would outgrow the processor's cache.
#[derive(Default)]
struct TaskPage<'a> {
    language: Option<String>,
    /// By trial and configuration, since tables often number each model's trials from 1.
    seen: HashMap<Box<str>, (Marks, Origin<'a>)>,
}

#[derive(Clone, Copy)]
struct Origin<'a>(&'a Path, Option<Place>);

impl<'a> Ledger<'a> {
    pub fn add(&mut self, benchmark: &str, mut entry: Entry, path: &'a Path, place: Option<Place>) -> Result<()> {
        self.entries += 1;
        ensure!(self.entries <= MAX_ROWS, "the files together are over the limit of {MAX_ROWS} rows; use a sample");
        entry.task = self.task_ids.id(benchmark, &entry.task)?.to_owned();
        self.book(benchmark).add(entry, Origin(path, place))
    }

    pub fn note(&mut self, benchmark: &str, note: String) {
        self.book(benchmark).notes.push(note);
    }

    pub fn close(self) -> Vec<BenchmarkRecord> {
        let mut books = Vec::from_iter(self.books);
        books.sort_by_key(|(_, (order, _))| *order);
        books.into_iter().map(|(name, (_, book))| book.close(name)).collect()
    }

    fn book(&mut self, benchmark: &str) -> &mut Book<'a> {
        let order = self.books.len();
        &mut self.books.entry(benchmark.into()).or_insert_with(|| (order, Book::default())).1
    }
}

impl<'a> Book<'a> {
    fn add(&mut self, entry: Entry, origin: Origin<'a>) -> Result<()> {
        let TaskPage { language, seen } = self.tasks.entry(entry.task.clone()).or_default();
        if let Some(here) = &entry.language {
            let first = language.get_or_insert_with(|| here.clone());
            ensure!(
                first == here,
                "task {} is in {} here and in {} earlier; keep one",
                brief(&entry.task),
                brief(here),
                brief(first)
            );
        }
        if let Some(trial) = &entry.trial {
            let AgentConfig { model, agent, effort } = &entry.config;
            let key = format!("{:?}", (trial, [model, agent, effort].map(|part| part.as_deref().unwrap_or_default())));
            if let Some((marks, first)) = seen.insert(key.into(), (entry.marks, origin)) {
                ensure!(
                    marks == entry.marks,
                    "trial {} of task {} has ({}) here and ({marks}) in {first}; keep one, or give each its own name",
                    brief(trial),
                    brief(&entry.task),
                    entry.marks
                );
                self.repeats += 1;
                return Ok(());
            }
        }
        self.trials.push(record(entry, origin));
        Ok(())
    }

    fn close(mut self, name: String) -> BenchmarkRecord {
        if self.repeats > 0 {
            self.notes
                .push(format!("each trial counts once, which leaves out {}", count(self.repeats, "repeated row")));
        }
        let sampled = self.trials.iter().filter(|trial| trial.reviews.declared().is_some()).count();
        if sampled > 0 && self.trials.iter().any(|trial| trial.reviews.0.is_empty() && trial.excluded.is_none()) {
            self.notes.push(format!(
                "the corrected rates take the table's {} as drawn at random within each cell; if not, pass --column human=",
                count(sampled, "human label")
            ));
        }
        let alike = lookalikes(self.tasks.keys().map(String::as_str));
        if !alike.is_empty() {
            self.notes.push(format!("tasks that are spelled nearly alike are counted apart: {}", some_of(&alike)));
        }
        let (tasks, trials) = (self.tasks.len(), self.trials.len());
        let task = |(id, page): (String, TaskPage)| TaskRecord { id, language: page.language, ..Default::default() };
        BenchmarkRecord {
            name,
            sampling: Sampling {
                tasks_found: tasks,
                tasks_eligible: tasks,
                trials_found: trials,
                ..Default::default()
            },
            notes: self.notes,
            tasks: self.tasks.into_iter().map(task).collect(),
            trials: self.trials,
        }
    }
}

fn record(entry: Entry, Origin(path, place): Origin) -> TrialRecord {
    let Entry { marks, reason, .. } = entry;
    let excluded = match (marks.excluded, marks.verifier, marks.judge) {
        (Some(cause), ..) if !reason.is_empty() => Some(cause.because(&reason)),
        (Some(cause), ..) => Some(cause.because("the table excludes it")),
        (None, None, _) => Some(Exclusion::VerifierError.because("the verifier's result is blank")),
        (None, Some(Grade::Error), _) => Some(Exclusion::VerifierError.because("the verifier's result is an error")),
        (None, _, None) => Some(Exclusion::JudgeError.because("the judge's verdict is blank")),
        (None, Some(_), Some(_)) => None,
    };
    let unnamed = || Origin(Path::new(&files::name(path)), place).to_string();
    TrialRecord {
        task: entry.task,
        id: entry.trial.unwrap_or_else(unnamed),
        config: entry.config,
        runs: marks.verifier.map_or(Vec::new(), |grade| vec![run(grade)]),
        judgement: marks.judge.map(|verdict| Judgement::new(verdict, reason)),
        excluded,
        reviews: reviews(marks),
        ..Default::default()
    }
}

fn reviews(marks: Marks) -> Reviews {
    let labels =
        [(Queue::Declared, marks.sampled), (Queue::Imported, marks.human.filter(|_| marks.human != marks.sampled))];
    let review = |(queue, verdict): (_, Option<_>)| {
        Some(Review {
            reviewer: "the table's reviewers".into(),
            queue,
            verdict: verdict?,
            note: String::new(),
            time: None,
        })
    };
    Reviews(labels.into_iter().filter_map(review).collect())
}

fn run(grade: Grade) -> Run {
    // Making a run computes digests, which is too slow to do for each row.
    static RUNS: LazyLock<[Run; 3]> =
        LazyLock::new(|| [Grade::Pass, Grade::Fail, Grade::Error].map(|grade| Run::recorded(Rewards::verdict(grade))));
    let [pass, fail, error] = &*RUNS;
    match grade {
        Grade::Pass => pass.clone(),
        Grade::Fail => fail.clone(),
        Grade::Error => error.clone(),
    }
}

impl fmt::Display for Origin<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.0.display())?;
        self.1.iter().try_for_each(|place| write!(f, ", {place}"))
    }
}

impl fmt::Display for Marks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words = [
            self.verifier.map(|grade| format!("verifier {grade}")),
            self.judge.map(|verdict| format!("judge {verdict}")),
            self.human.map(|verdict| format!("human {verdict}")),
            (self.sampled != self.human).then(|| {
                format!("human_sample {}", self.sampled.map_or("outside".into(), |verdict| verdict.to_string()))
            }),
            self.excluded.map(|cause| format!("excluded as {cause}")),
        ];
        f.write_str(&words.into_iter().flatten().collect::<Vec<_>>().join(", "))
    }
}
