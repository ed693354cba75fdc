//! Decides what an audit will cover. It finds, filters and samples the inputs, and opens sandboxes for them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use anyhow::Result;
use itertools::Itertools;
use tracing::info;

use super::inputs::{apply_settings, check_trials, filter_trials};
use crate::config::{AuditSettings, BenchmarkSettings};
use crate::input::tasks::{self, TaskEntry};
use crate::input::{requirements, trials};
use crate::model::{BenchmarkRecord, Exclusion, Harness, Rewards, Sampling, Task, TaskRecord, Trial, TrialRecord};
use crate::runner::{SandboxSet, Slots};
use crate::util::cancel::Cancel;
use crate::util::sample;

const NOT_RERUN: &str =
    "these trials were not re-run: the judge read their trajectories, and the rewards are the recorded ones";

pub struct Plan {
    pub benchmarks: Vec<PlannedBenchmark>,
    /// The benchmark, task and id of every trial, whether or not it was sampled.
    pub found: Vec<[String; 3]>,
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
    pub judges_reference: bool,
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
        let mut plan = Self { benchmarks: Vec::new(), found: Vec::new() };
        settings.benchmarks.iter().try_for_each(|benchmark| plan.add(benchmark, settings, cancel)).map(|()| plan)
    }

    pub fn slots(&self, jobs: Option<usize>) -> Slots {
        let sandboxes: Vec<_> = self.benchmarks.iter().map(|benchmark| &benchmark.sandboxes).collect();
        Slots::new(jobs, &sandboxes, self.tasks().map(|(_, planned)| &planned.task))
    }

    pub fn tasks(&self) -> impl Iterator<Item = (&PlannedBenchmark, &PlannedTask)> {
        self.benchmarks.iter().flat_map(|benchmark| benchmark.tasks.iter().map(move |task| (benchmark, task)))
    }

    fn add(&mut self, settings: &BenchmarkSettings, audit: &AuditSettings, cancel: &Cancel) -> Result<()> {
        let (name, entries) = (&settings.name, tasks::find(&settings.tasks, &settings.rows)?);
        let mut found = trials::find(&settings.trials, &entries)?;
        found.notes.extend(apply_settings(&mut found.trials, &entries, settings));
        check_trials(settings, audit, &found.trials, &entries)?;
        self.found.extend(found.trials.iter().map(|trial| [name, &trial.task, &trial.id].map(String::clone)));
        let described = format!("{name}: found {}; {}", tasks::describe(&entries), found.describe());
        let (trials_found, first) = (found.trials.len(), self.benchmarks.len());
        let flawed = filter_trials(&mut found.trials, &entries, settings)?;

        // If nothing can be run again, the trials without a trajectory do not get a part of the report to themselves.
        let any_rerun = found.trials.iter().any(Trial::can_be_rerun);
        let is_apart = |trial: &Trial| !trial.can_be_rerun() && (trial.trajectory.is_some() || !any_rerun);
        let parts = found.trials.into_iter().into_group_map_by(|trial| audit.from_trajectories && is_apart(trial));
        let mut record = BenchmarkRecord { notes: found.notes, tasks: flawed, ..BenchmarkRecord::default() };
        for (from_trajectories, trials) in BTreeMap::from_iter(parts) {
            let mut record = BenchmarkRecord { name: name.clone(), from_trajectories, ..std::mem::take(&mut record) };
            if from_trajectories {
                record.name += " (not re-run)";
                record.notes.push(NOT_RERUN.into());
            }
            let (mut tasks, is_recorded) =
                (plan_tasks(settings, &entries, trials, &mut record), audit.recorded || from_trajectories);
            for PlannedTask { task, record, .. } in &mut tasks {
                record.requirements =
                    requirements::find(settings.requirements.as_deref(), audit.out.as_deref(), name, task)?;
            }
            record.sampling.trials_found = trials_found;
            let sandboxes =
                (!tasks.is_empty() && !is_recorded).then(|| SandboxSet::open(name, &settings.sandbox, cancel));
            let (sandboxes, is_harbor) =
                (sandboxes.transpose()?.unwrap_or_default(), entries.iter().any(TaskEntry::is_harbor));
            self.benchmarks.push(PlannedBenchmark {
                name: name.clone(),
                is_recorded,
                record,
                tasks,
                sandboxes,
                is_harbor,
            });
        }
        settings.requirements.iter().try_for_each(|folder| requirements::warn_of_unused(folder, entries.iter()))?;
        // A task may be in both parts, and its reference is judged in the first.
        let mut seen = HashSet::new();
        for planned in self.benchmarks[first..].iter_mut().flat_map(|part| &mut part.tasks) {
            planned.judges_reference = !audit.skip_references && seen.insert(planned.task.id.clone());
        }
        info!("{described}");
        let left_out =
            self.benchmarks[first..].iter().flat_map(|part| &part.record.tasks).flat_map(|task| &task.excluded);
        left_out.filter(|why| why.cause != Exclusion::BrokenTask).for_each(|why| info!("{}", why.detail));
        Ok(())
    }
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
            let harness = trial.overrides.harness;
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
    Some(PlannedTask { task, record, trials, judges_reference: false })
}
