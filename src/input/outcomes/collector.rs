//! Gathers outcomes into benchmarks, and counts each trial once.

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::path::Path;
use std::sync::LazyLock;

use anyhow::{Result, ensure};

use super::{Decisions, TrialOutcome};
use crate::input::table::{MAX_ROWS, Place, TaskIds};
use crate::model::{
    AgentConfig, BenchmarkRecord, Exclusion, Grade, Judgement, Queue, Review, Reviews, Rewards, Run, Sampling,
    TaskRecord, TrialRecord,
};
use crate::util::files;
use crate::util::text::{brief, count, lookalikes, some_of};

#[derive(Default)]
pub struct Collector<'a> {
    /// Each benchmark has a number, which gives the order in which they first appeared.
    benchmarks: HashMap<String, (usize, BenchmarkBuilder<'a>)>,
    task_ids: TaskIds,
    rows: usize,
}

#[derive(Default)]
struct BenchmarkBuilder<'a> {
    tasks: BTreeMap<String, SeenTask<'a>>,
    trials: Vec<TrialRecord>,
    repeats: usize,
    notes: Vec<String>,
}

/// Each task has its own map of trials, because one map for all would outgrow the processor's cache.
#[derive(Default)]
struct SeenTask<'a> {
    language: Option<String>,
    /// The key is the trial and its configuration, because tables often number each model's trials from 1.
    seen: HashMap<Box<str>, (Decisions, RowLocation<'a>)>,
}

#[derive(Clone, Copy)]
struct RowLocation<'a>(&'a Path, Option<Place>);

impl<'a> Collector<'a> {
    pub fn add(
        &mut self,
        benchmark: &str,
        mut outcome: TrialOutcome,
        path: &'a Path,
        place: Option<Place>,
    ) -> Result<()> {
        self.rows += 1;
        ensure!(self.rows <= MAX_ROWS, "the files together are over the limit of {MAX_ROWS} rows; use a sample");
        outcome.task = self.task_ids.id(benchmark, &outcome.task)?.to_owned();
        self.benchmark(benchmark).add(outcome, RowLocation(path, place))
    }

    pub fn note(&mut self, benchmark: &str, note: String) {
        self.benchmark(benchmark).notes.push(note);
    }

    pub fn finish(self) -> Vec<BenchmarkRecord> {
        let mut benchmarks = Vec::from_iter(self.benchmarks);
        benchmarks.sort_by_key(|(_, (order, _))| *order);
        benchmarks.into_iter().map(|(name, (_, benchmark))| benchmark.finish(name)).collect()
    }

    fn benchmark(&mut self, benchmark: &str) -> &mut BenchmarkBuilder<'a> {
        let order = self.benchmarks.len();
        &mut self.benchmarks.entry(benchmark.into()).or_insert_with(|| (order, BenchmarkBuilder::default())).1
    }
}

impl<'a> BenchmarkBuilder<'a> {
    fn add(&mut self, outcome: TrialOutcome, location: RowLocation<'a>) -> Result<()> {
        let SeenTask { language, seen } = self.tasks.entry(outcome.task.clone()).or_default();
        if let Some(here) = &outcome.language {
            let first = language.get_or_insert_with(|| here.clone());
            ensure!(
                first == here,
                "task {} is in {} here and in {} earlier; keep one",
                brief(&outcome.task),
                brief(here),
                brief(first)
            );
        }
        if let Some(trial) = &outcome.trial {
            let AgentConfig { model, agent, effort } = &outcome.config;
            let key = format!("{:?}", (trial, [model, agent, effort].map(|part| part.as_deref().unwrap_or_default())));
            if let Some((decisions, first)) = seen.insert(key.into(), (outcome.decisions, location)) {
                ensure!(
                    decisions == outcome.decisions,
                    "trial {} of task {} has ({}) here and ({decisions}) in {first}; keep one, or give each its own name",
                    brief(trial),
                    brief(&outcome.task),
                    outcome.decisions
                );
                self.repeats += 1;
                return Ok(());
            }
        }
        self.trials.push(record(outcome, location));
        Ok(())
    }

    fn finish(mut self, name: String) -> BenchmarkRecord {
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
        let task = |(id, seen): (String, SeenTask)| TaskRecord { id, language: seen.language, ..Default::default() };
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

fn record(outcome: TrialOutcome, RowLocation(path, place): RowLocation) -> TrialRecord {
    let TrialOutcome { decisions, reason, .. } = outcome;
    let excluded = match (decisions.excluded, decisions.verifier, decisions.judge) {
        (Some(cause), ..) if !reason.is_empty() => Some(cause.because(&reason)),
        (Some(cause), ..) => Some(cause.because("the table excludes it")),
        (None, None, _) => Some(Exclusion::VerifierError.because("the verifier's result is blank")),
        (None, Some(Grade::Error), _) => Some(Exclusion::VerifierError.because("the verifier's result is an error")),
        (None, _, None) => Some(Exclusion::JudgeError.because("the judge's verdict is blank")),
        (None, Some(_), Some(_)) => None,
    };
    let unnamed = || RowLocation(Path::new(&files::name(path)), place).to_string();
    TrialRecord {
        task: outcome.task,
        id: outcome.trial.unwrap_or_else(unnamed),
        config: outcome.config,
        runs: decisions.verifier.map_or(Vec::new(), |grade| vec![run(grade)]),
        judgement: decisions.judge.map(|verdict| Judgement::new(verdict, reason)),
        excluded,
        reviews: reviews(decisions),
        ..Default::default()
    }
}

fn reviews(decisions: Decisions) -> Reviews {
    let labels = [
        (Queue::Declared, decisions.sampled),
        (Queue::Imported, decisions.human.filter(|_| decisions.human != decisions.sampled)),
    ];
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

impl fmt::Display for RowLocation<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.0.display())?;
        self.1.iter().try_for_each(|place| write!(f, ", {place}"))
    }
}

impl fmt::Display for Decisions {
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
