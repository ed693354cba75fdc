//! Gathers outcomes into benchmarks, and counts each trial once.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use indexmap::IndexMap;
use itertools::Itertools;

use super::{CompactTrial, Decisions, TrialOutcome};
use crate::input::table::{MAX_ROWS, Place, RepeatFinder, TaskIds};
use crate::model::{
    AgentConfig, BenchmarkRecord, Excluded, Exclusion, Grade, Judgement, Queue, Review, Reviews, Rewards, Run,
    Sampling, TaskRecord, TrialRecord,
};
use crate::util::files;
use crate::util::text::{brief, count, lookalikes, some_of};

#[derive(Default)]
pub struct Collector<'a> {
    benchmarks: IndexMap<String, BenchmarkBuilder<'a>>,
    task_ids: TaskIds,
    rows: usize,
}

#[derive(Default)]
struct BenchmarkBuilder<'a> {
    tasks: IndexMap<Arc<str>, SeenTask>,
    /// Each configuration lists the positions of its kinds.
    configs: IndexMap<AgentConfig, Vec<usize>>,
    kinds: Vec<TrialKind>,
    trials: Vec<CompactTrial>,
    /// Where each of the trials was last seen.
    locations: Vec<RowLocation<'a>>,
    repeats: usize,
    notes: Vec<String>,
}

#[derive(Default)]
struct SeenTask {
    language: Option<String>,
    repeat_finder: RepeatFinder,
}

struct TrialKind {
    /// A position among the benchmark's configurations.
    config: usize,
    decisions: Decisions,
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

    /// Gives the benchmarks in the order in which they first appeared, each with its trials.
    pub fn finish(self) -> impl Iterator<Item = (BenchmarkRecord, Vec<CompactTrial>)> {
        self.benchmarks.into_iter().map(|(name, benchmark)| benchmark.finish(name))
    }

    fn benchmark(&mut self, benchmark: &str) -> &mut BenchmarkBuilder<'a> {
        self.benchmarks.entry(benchmark.into()).or_default()
    }
}

impl<'a> BenchmarkBuilder<'a> {
    fn add(&mut self, outcome: TrialOutcome, location: RowLocation<'a>) -> Result<()> {
        let TrialOutcome { task, trial: name, language, config, decisions, reason } = outcome;
        let (is_named, RowLocation(path, place)) = (name.is_some(), location);
        let id = name.unwrap_or_else(|| RowLocation(Path::new(&files::name(path)), place).to_string());
        let has_own_reason = !reason.is_empty() && (decisions.excluded.is_some() || exclusion(decisions).is_none());
        let (kind, entry) = (self.kind(config, decisions), self.tasks.entry(task.as_str().into()));
        let trial = CompactTrial {
            task: entry.key().clone(),
            id: id.into(),
            reason: has_own_reason.then(|| reason.into()),
            kind,
        };
        let seen = entry.or_default();
        if let Some(here) = &language {
            let first = seen.language.get_or_insert_with(|| here.clone());
            if first != here {
                let [task, here, first] = [&task, here, first].map(|text| brief(text));
                bail!("task {task} is in {here} here and in {first} earlier; keep one");
            }
        }
        // The configuration is a part of the key, because tables often number each model's trials from 1.
        let earlier = is_named
            .then(|| seen.repeat_finder.earlier(&self.trials, &trial, |it| (&it.id, self.kinds[it.kind].config)));
        let Some(at) = earlier.flatten() else {
            self.trials.push(trial);
            self.locations.push(location);
            return Ok(());
        };
        let (earlier, first) = (self.kinds[self.trials[at].kind].decisions, self.locations[at]);
        ensure!(
            earlier == decisions,
            "trial {} of task {} has ({decisions}) here and ({earlier}) in {first}; keep one, or give each its own name",
            brief(&trial.id),
            brief(&task)
        );
        self.locations[at] = location;
        self.repeats += 1;
        Ok(())
    }

    fn kind(&mut self, config: AgentConfig, decisions: Decisions) -> usize {
        let entry = self.configs.entry(config);
        let (config, own_kinds) = (entry.index(), entry.or_default());
        own_kinds.iter().copied().find(|at| self.kinds[*at].decisions == decisions).unwrap_or_else(|| {
            own_kinds.push(self.kinds.len());
            self.kinds.push(TrialKind { config, decisions });
            self.kinds.len() - 1
        })
    }

    fn finish(mut self, name: String) -> (BenchmarkRecord, Vec<CompactTrial>) {
        if self.repeats > 0 {
            let repeats = count(self.repeats, "repeated row");
            self.notes.push(format!("each trial counts once, which leaves out {repeats}"));
        }
        let kinds = self.kinds.iter().map(|it| record(&self.configs.keys()[it.config], it.decisions)).collect_vec();
        let sampled = self.trials.iter().filter(|trial| self.kinds[trial.kind].decisions.sampled.is_some()).count();
        if sampled > 0 && kinds.iter().any(|kind| kind.reviews.0.is_empty() && kind.excluded.is_none()) {
            self.notes.push(format!(
                "the corrected rates take the table's {} as drawn at random within each cell; if not, pass --column human=",
                count(sampled, "human label")
            ));
        }
        self.tasks.sort_keys();
        let alike = lookalikes(self.tasks.keys().map(Arc::as_ref));
        if !alike.is_empty() {
            self.notes.push(format!("tasks that are spelled nearly alike are counted apart: {}", some_of(&alike)));
        }
        let (tasks_found, trials_found) = (self.tasks.len(), self.trials.len());
        let sampling = Sampling { tasks_found, tasks_eligible: tasks_found, trials_found, ..Default::default() };
        let task = |(id, SeenTask { language, .. }): (Arc<str>, _)| TaskRecord {
            id: id.to_string(),
            language,
            ..Default::default()
        };
        let (tasks, notes) = (self.tasks.into_iter().map(task).collect(), self.notes);
        (BenchmarkRecord { name, sampling, notes, tasks, trials: kinds, from_trajectories: false }, self.trials)
    }
}

fn record(config: &AgentConfig, decisions: Decisions) -> TrialRecord {
    TrialRecord {
        config: config.clone(),
        runs: Vec::from_iter(decisions.verifier.map(|grade| Run::recorded(Rewards::verdict(grade)))),
        judgement: decisions.judge.map(|verdict| Judgement::new(verdict, "")),
        excluded: exclusion(decisions),
        reviews: reviews(decisions),
        ..Default::default()
    }
}

fn exclusion(decisions: Decisions) -> Option<Excluded> {
    match (decisions.excluded, decisions.verifier, decisions.judge) {
        (Some(cause), ..) => Some(cause.because("the table excludes it")),
        (None, None, _) => Some(Exclusion::VerifierError.because("the verifier's result is blank")),
        (None, Some(Grade::Error), _) => Some(Exclusion::VerifierError.because("the verifier's result is an error")),
        (None, _, None) => Some(Exclusion::JudgeError.because("the judge's verdict is blank")),
        (None, Some(_), Some(_)) => None,
    }
}

fn reviews(Decisions { human, sampled, .. }: Decisions) -> Reviews {
    let reviewer = "the table's reviewers";
    let review = |queue, verdict| Review { reviewer: reviewer.into(), queue, verdict, note: String::new(), time: None };
    let labels = [(Queue::Declared, sampled), (Queue::Imported, human.filter(|_| human != sampled))];
    Reviews(labels.into_iter().filter_map(|(queue, verdict)| Some(review(queue, verdict?))).collect())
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
