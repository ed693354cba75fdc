//! Gathers outcomes into benchmarks, and counts each trial once.

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::path::Path;
use std::sync::LazyLock;

use anyhow::{Result, bail, ensure};
use itertools::Itertools;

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
pub struct RowLocation<'a>(pub &'a Path, pub Option<Place>);

impl<'a> Collector<'a> {
    pub fn add(&mut self, benchmark: &str, mut outcome: TrialOutcome, location: RowLocation<'a>) -> Result<()> {
        outcome.task = self.task_ids.id(benchmark, &outcome.task)?.to_owned();
        self.add_by_id(benchmark, outcome, location)
    }

    /// Works like [`Collector::add`] for an outcome whose task is known to be an id, and no path.
    pub fn add_by_id(&mut self, benchmark: &str, outcome: TrialOutcome, location: RowLocation<'a>) -> Result<()> {
        self.rows += 1;
        ensure!(self.rows <= MAX_ROWS, "the files together are over the limit of {MAX_ROWS} rows; use a sample");
        self.benchmark(benchmark).add(outcome, location)
    }

    pub fn note(&mut self, benchmark: &str, note: String) {
        self.benchmark(benchmark).notes.push(note);
    }

    pub fn finish(self) -> Vec<BenchmarkRecord> {
        let in_order = self.benchmarks.into_iter().sorted_by_key(|(_, (order, _))| *order);
        in_order.map(|(name, (_, benchmark))| benchmark.finish(name)).collect()
    }

    fn benchmark(&mut self, benchmark: &str) -> &mut BenchmarkBuilder<'a> {
        let order = self.benchmarks.len();
        &mut self.benchmarks.entry(benchmark.into()).or_insert_with(|| (order, BenchmarkBuilder::default())).1
    }
}

impl<'a> BenchmarkBuilder<'a> {
    fn add(&mut self, outcome: TrialOutcome, location: RowLocation<'a>) -> Result<()> {
        let TrialOutcome { task, decisions, .. } = &outcome;
        let SeenTask { language, seen } = self.tasks.entry(task.clone()).or_default();
        if let Some(here) = &outcome.language {
            let first = language.get_or_insert_with(|| here.clone());
            if first != here {
                let [task, here, first] = [task, here, first].map(|text| brief(text));
                bail!("task {task} is in {here} here and in {first} earlier; keep one");
            }
        }
        if let Some(trial) = &outcome.trial {
            let AgentConfig { model, agent, effort } = &outcome.config;
            let key = format!("{:?}", (trial, [model, agent, effort].map(|part| part.as_deref().unwrap_or_default())));
            if let Some((earlier, first)) = seen.insert(key.into(), (*decisions, location)) {
                ensure!(
                    earlier == *decisions,
                    "trial {} of task {} has ({decisions}) here and ({earlier}) in {first}; keep one, or give each its own name",
                    brief(trial),
                    brief(task)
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
            let repeats = count(self.repeats, "repeated row");
            self.notes.push(format!("each trial counts once, which leaves out {repeats}"));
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
        let (tasks_found, trials_found) = (self.tasks.len(), self.trials.len());
        let sampling = Sampling { tasks_found, tasks_eligible: tasks_found, trials_found, ..Default::default() };
        let task = |(id, seen): (String, SeenTask)| TaskRecord { id, language: seen.language, ..Default::default() };
        let tasks = self.tasks.into_iter().map(task).collect();
        BenchmarkRecord { name, sampling, notes: self.notes, tasks, trials: self.trials, from_trajectories: false }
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
        runs: runs(decisions.verifier),
        judgement: decisions.judge.map(|verdict| Judgement::new(verdict, reason)),
        excluded,
        reviews: reviews(decisions),
        ..Default::default()
    }
}

fn reviews(Decisions { human, sampled, .. }: Decisions) -> Reviews {
    let reviewer = "the table's reviewers";
    let review = |queue, verdict| Review { reviewer: reviewer.into(), queue, verdict, note: String::new(), time: None };
    let labels = [(Queue::Declared, sampled), (Queue::Imported, human.filter(|_| human != sampled))];
    Reviews(labels.into_iter().filter_map(|(queue, verdict)| Some(review(queue, verdict?))).collect())
}

fn runs(grade: Option<Grade>) -> Vec<Run> {
    const GRADES: [Grade; 3] = [Grade::Pass, Grade::Fail, Grade::Error];
    // Making a run computes digests, which is too slow to do for each row.
    static RUNS: LazyLock<[Run; 3]> = LazyLock::new(|| GRADES.map(|grade| Run::recorded(Rewards::verdict(grade))));
    GRADES.iter().position(|known| Some(*known) == grade).map_or(Vec::new(), |at| vec![RUNS[at].clone()])
}

impl fmt::Display for RowLocation<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.0.display())?;
        self.1.iter().try_for_each(|place| write!(f, ", {place}"))
    }
}

impl fmt::Display for Decisions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sampled = self.sampled.map_or("outside".into(), |verdict| verdict.to_string());
        let words = [
            self.verifier.map(|grade| format!("verifier {grade}")),
            self.judge.map(|verdict| format!("judge {verdict}")),
            self.human.map(|verdict| format!("human {verdict}")),
            (self.sampled != self.human).then(|| format!("human_sample {sampled}")),
            self.excluded.map(|cause| format!("excluded as {cause}")),
        ];
        f.write_str(&words.into_iter().flatten().join(", "))
    }
}
