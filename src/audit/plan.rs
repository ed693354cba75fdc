//! Decides what an audit will cover. It finds, filters and samples the inputs, and opens sandboxes for them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::{Result, ensure};
use itertools::Itertools;
use tracing::info;

use super::inputs::{check_trials, settle_trials};
use crate::config::{AuditSettings, BenchmarkSettings};
use crate::input::tasks::{self, TaskEntry};
use crate::input::trials;
use crate::model::{BenchmarkRecord, Exclusion, Harness, Rewards, Sampling, Task, TaskRecord, Trial, TrialRecord};
use crate::runner::{SandboxSet, Slots};
use crate::util::cancel::Cancel;
use crate::util::sample;

const NOT_RERUN: &str =
    "these trials were not re-run: the judge read their trajectories, and the rewards are the recorded ones";

pub struct Plan {
    pub benchmarks: Vec<PlannedBenchmark>,
}

/// A benchmark whose trials are judged from their trajectories in part is planned and reported as two.
pub struct PlannedBenchmark {
    /// The name that the user gave it.
    pub name: String,
    /// Whether the trials' recorded results are taken, so that no verifier runs.
    pub is_recorded: bool,
    /// This holds the tasks and trials that are excluded from the start.
    pub record: BenchmarkRecord,
    pub tasks: Vec<PlannedTask>,
    pub sandboxes: SandboxSet,
    pub is_harbor: bool,
}

pub struct PlannedTask {
    pub task: Task,
    pub record: TaskRecord,
    /// The sampled trials whose work is at hand.
    pub trials: Vec<(TrialRecord, Trial)>,
}

impl PlannedTask {
    /// Groups the trials by the form in which their jobs ran the task. The longest time limit comes first.
    pub fn variants(&self) -> Vec<(Task, Vec<&(TrialRecord, Trial)>)> {
        let mut variants = BTreeMap::new();
        for trial in &self.trials {
            let task = self.task.with(&trial.1.overrides);
            let order = (Reverse(task.verifier().timeout), task.digest().clone());
            variants.entry(order).or_insert((task, Vec::new())).1.push(trial);
        }
        variants.into_values().collect()
    }
}

impl Plan {
    pub fn make(settings: &AuditSettings, cancel: &Cancel) -> Result<Self> {
        let benchmarks = settings.benchmarks.iter().map(|benchmark| plan_benchmark(benchmark, settings, cancel));
        Ok(Self { benchmarks: benchmarks.flatten_ok().collect::<Result<_>>()? })
    }

    pub fn slots(&self, jobs: Option<usize>) -> Slots {
        let sandboxes: Vec<_> = self.benchmarks.iter().map(|benchmark| &benchmark.sandboxes).collect();
        Slots::new(jobs, &sandboxes, self.tasks().map(|(_, planned)| &planned.task))
    }

    pub fn tasks(&self) -> impl Iterator<Item = (&PlannedBenchmark, &PlannedTask)> {
        self.benchmarks.iter().flat_map(|benchmark| benchmark.tasks.iter().map(move |task| (benchmark, task)))
    }
}

fn plan_benchmark(
    settings: &BenchmarkSettings,
    audit: &AuditSettings,
    cancel: &Cancel,
) -> Result<Vec<PlannedBenchmark>> {
    let entries = tasks::find(&settings.tasks, &settings.rows)?;
    let mut found = trials::find(&settings.trials, &entries)?;
    found.notes.extend(settle_trials(&mut found.trials, &entries, settings));
    let described = format!("{}: found {}; {}", settings.name, tasks::describe(&entries), found.describe());
    check_trials(settings, audit, &found.trials, &entries)?;

    let (name, trials_found) = (&settings.name, found.trials.len());
    let languages: HashMap<_, _> = entries.iter().map(|entry| (entry.id.as_str(), entry.language.as_deref())).collect();
    let admits = |task: &str| {
        settings.task_filter.admits(Some(task))
            && settings.language_filter.admits(languages.get(task).copied().flatten())
    };
    found.trials.retain(|trial| admits(&trial.task) && settings.model_filter.admits(trial.config.model.as_deref()));
    let has_trial = found.trials.iter().any(|trial| languages.contains_key(trial.task.as_str()));
    ensure!(has_trial, "no trial of {name} passes --task, --model and --language; loosen them (* is a wildcard)");

    let any_rerun = found.trials.iter().any(Trial::can_be_rerun);
    let is_judged_apart =
        |trial: &Trial| audit.from_trajectories && !trial.can_be_rerun() && (trial.trajectory.is_some() || !any_rerun);
    let (apart, others): (Vec<_>, Vec<_>) = found.trials.into_iter().partition(is_judged_apart);
    let tried: HashSet<_> = apart.iter().chain(&others).map(|trial| trial.task.clone()).collect();
    let untried = entries.iter().filter(|entry| admits(&entry.id) && !tried.contains(&entry.id));
    let mut flawed: Vec<_> =
        untried.filter_map(|entry| Some(TaskRecord { invalid: Some(entry.flaw()?), ..entry.record() })).collect();

    let mut parts = Vec::new();
    for (trials, from_trajectories) in
        [(others, false), (apart, true)].into_iter().filter(|(trials, _)| !trials.is_empty())
    {
        let mut record = BenchmarkRecord {
            name: if from_trajectories { format!("{name} (not re-run)") } else { name.clone() },
            from_trajectories,
            notes: std::mem::take(&mut found.notes),
            tasks: std::mem::take(&mut flawed),
            ..BenchmarkRecord::default()
        };
        record.notes.extend(from_trajectories.then(|| NOT_RERUN.into()));
        let tasks = plan_tasks(settings, &entries, trials, &mut record);
        record.sampling.trials_found = trials_found;
        let is_recorded = audit.recorded || from_trajectories;
        let sandboxes = (!tasks.is_empty() && !is_recorded).then(|| SandboxSet::open(name, &settings.sandbox, cancel));
        let (sandboxes, is_harbor) =
            (sandboxes.transpose()?.unwrap_or_default(), entries.iter().any(TaskEntry::is_harbor));
        parts.push(PlannedBenchmark { name: name.clone(), is_recorded, record, tasks, sandboxes, is_harbor });
    }
    info!("{described}");
    let left_out = parts.iter().flat_map(|part| &part.record.tasks).filter_map(|task| task.excluded.as_ref());
    left_out.filter(|why| why.cause != Exclusion::BrokenTask).for_each(|why| info!("{}", why.detail));
    Ok(parts)
}

/// Samples tasks and trials. What is excluded from the start goes into `record`.
fn plan_tasks(
    settings: &BenchmarkSettings,
    entries: &[TaskEntry],
    trials: Vec<Trial>,
    record: &mut BenchmarkRecord,
) -> Vec<PlannedTask> {
    let mut by_task = trials.into_iter().into_group_map_by(|trial| trial.task.clone());
    let eligible: Vec<_> = entries.iter().filter(|entry| by_task.contains_key(&entry.id)).collect();
    record.sampling = Sampling {
        seed: settings.seed,
        sample_tasks: settings.sample_tasks,
        sample_trials: settings.sample_trials,
        task_filter: settings.task_filter.patterns(),
        model_filter: settings.model_filter.patterns(),
        language_filter: settings.language_filter.patterns(),
        tasks_found: entries.len(),
        tasks_eligible: eligible.len(),
        ..Sampling::default()
    };
    let mut tasks = Vec::new();
    let known: HashSet<_> = entries.iter().map(|entry| &entry.id).collect();
    for entry in sample::take(eligible, settings.sample_tasks, settings.seed, |entry| entry.id.clone()) {
        let trials = sample_trials(by_task.remove(&entry.id).unwrap_or_default(), settings);
        tasks.extend(plan_task(entry, trials, settings, record));
    }
    for (task, trials) in by_task.into_iter().filter(|(task, _)| !known.contains(task)) {
        let why = Exclusion::UnknownTask.because(format!("{} has no task {task}", settings.tasks.display()));
        record.trials.extend(sample_trials(trials, settings).into_iter().map(|(trial, _)| trial.exclude(why.clone())));
    }
    tasks
}

/// Draws from each agent configuration by itself. Trials without a patch are drawn like the rest,
/// so that the report shows how many there are.
fn sample_trials(trials: Vec<Trial>, settings: &BenchmarkSettings) -> Vec<(TrialRecord, Trial)> {
    let strata = BTreeMap::from_iter(trials.into_iter().into_group_map_by(|trial| trial.config.clone()));
    let draw = |stratum: Vec<Trial>| {
        let stratum_size = stratum.len();
        let drawn = sample::take(stratum, settings.sample_trials, settings.seed, |trial| {
            format!("{}/{}", trial.task, trial.id)
        });
        drawn.into_iter().map(move |trial| {
            let harness = settings.harness.or(trial.harness).unwrap_or_default();
            let counts = trial.recorded != Rewards::default() && trial.voided_by().is_none();
            let recorded = counts.then(|| trial.recorded.grade(trial.harness.unwrap_or(harness)));
            let (task, id, config) = (trial.task.clone(), trial.id.clone(), trial.config.clone());
            (TrialRecord { task, id, config, stratum_size, harness, recorded, ..TrialRecord::default() }, trial)
        })
    };
    strata.into_values().flat_map(draw).collect()
}

/// If nothing of the task can run, this adds it and its trials to `benchmark` and gives `None`.
fn plan_task(
    entry: &TaskEntry,
    sampled: Vec<(TrialRecord, Trial)>,
    settings: &BenchmarkSettings,
    benchmark: &mut BenchmarkRecord,
) -> Option<PlannedTask> {
    let mut record = entry.record();
    if sampled.iter().all(|(trial, _)| trial.harness == Harness::Pier) {
        record.harness = Harness::Pier;
    }
    let task = match entry.load(&settings.sandbox.variables) {
        Ok(task) => task,
        Err(problem) => {
            benchmark.trials.extend(sampled.into_iter().map(|(trial, _)| trial.exclude(problem.excluded())));
            record.leave_out(problem.excluded());
            benchmark.tasks.push(record);
            return None;
        }
    };
    record.digest = Some(task.digest().clone());

    let has_work = |trial: &Trial| trial.can_be_rerun() || benchmark.from_trajectories && trial.trajectory.is_some();
    let (trials, without_patch): (Vec<_>, Vec<_>) = sampled.into_iter().partition(|(_, found)| has_work(found));
    for (trial, found) in without_patch {
        benchmark.trials.push(trial.exclude(Exclusion::PatchMissing.because(trials::no_patch(&found))));
    }
    if trials.is_empty() {
        benchmark.tasks.push(record);
        return None;
    }
    Some(PlannedTask { task, record, trials })
}
