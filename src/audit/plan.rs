//! Decides what an audit will cover. It finds, filters and samples the inputs, and opens sandboxes for them.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::{Result, bail, ensure};
use itertools::Itertools;
use tracing::info;

use crate::config::{AuditSettings, BenchmarkSettings};
use crate::input::tasks::{self, TaskEntry};
use crate::input::trials::{self, HOW_TO_SAVE_PATCHES};
use crate::model::{BenchmarkRecord, Exclusion, Harness, Rewards, Sampling, Task, TaskRecord, Trial, TrialRecord};
use crate::runner::{SandboxSet, Slots};
use crate::util::cancel::Cancel;
use crate::util::sample;
use crate::util::text::{self, count};

pub struct Plan {
    pub benchmarks: Vec<PlannedBenchmark>,
}

pub struct PlannedBenchmark {
    /// This holds the tasks and trials that are excluded from the start.
    pub record: BenchmarkRecord,
    pub tasks: Vec<PlannedTask>,
    pub sandboxes: SandboxSet,
    pub is_harbor: bool,
    /// The task and the id of every trial, whether or not it was sampled.
    pub found: Vec<[String; 2]>,
}

pub struct PlannedTask {
    pub task: Task,
    pub record: TaskRecord,
    /// The sampled trials that have a patch.
    pub trials: Vec<(TrialRecord, Trial)>,
}

impl Plan {
    pub fn make(settings: &AuditSettings, cancel: &Cancel) -> Result<Self> {
        let benchmarks =
            settings.benchmarks.iter().map(|benchmark| plan_benchmark(benchmark, settings.recorded, cancel));
        Ok(Self { benchmarks: benchmarks.collect::<Result<_>>()? })
    }

    pub fn slots(&self, jobs: Option<usize>) -> Slots {
        let sandboxes: Vec<_> = self.benchmarks.iter().map(|benchmark| &benchmark.sandboxes).collect();
        Slots::new(jobs, &sandboxes, self.tasks().map(|(_, planned)| &planned.task))
    }

    pub fn tasks(&self) -> impl Iterator<Item = (&PlannedBenchmark, &PlannedTask)> {
        self.benchmarks.iter().flat_map(|benchmark| benchmark.tasks.iter().map(move |task| (benchmark, task)))
    }
}

/// No sandbox is opened for `recorded` results.
fn plan_benchmark(settings: &BenchmarkSettings, recorded: bool, cancel: &Cancel) -> Result<PlannedBenchmark> {
    let entries = tasks::find(&settings.tasks, &settings.rows)?;
    let found = trials::find(&settings.trials, &entries)?;
    let described = format!("{}: found {}; {}", settings.name, tasks::describe(&entries), found.describe());
    let mut record = BenchmarkRecord { name: settings.name.clone(), notes: found.notes, ..BenchmarkRecord::default() };
    let trials_found = found.trials.len();
    let names = found.trials.iter().map(|trial| [trial.task.clone(), trial.id.clone()]).collect();
    let known: HashMap<_, _> = entries.iter().map(|entry| (entry.id.as_str(), entry)).collect();
    check_trials(settings, recorded, &found.trials, &entries)?;

    let admits = |task: &str| {
        settings.task_filter.admits(Some(task))
            && settings.language_filter.admits(known.get(task).and_then(|entry| entry.language.as_deref()))
    };
    let is_wanted = |trial: &Trial| admits(&trial.task) && settings.model_filter.admits(trial.config.model.as_deref());
    let mut by_task = found.trials.into_iter().filter(is_wanted).into_group_map_by(|trial| trial.task.clone());
    let (eligible, untried): (Vec<_>, Vec<_>) =
        entries.iter().filter(|entry| admits(&entry.id)).partition(|entry| by_task.contains_key(&entry.id));
    let name = &settings.name;
    ensure!(
        !eligible.is_empty(),
        "no trial of {name} passes --task, --model and --language; loosen them (* is a wildcard)"
    );

    record.sampling = Sampling {
        seed: settings.seed,
        sample_tasks: settings.sample_tasks,
        sample_trials: settings.sample_trials,
        task_filter: settings.task_filter.patterns(),
        model_filter: settings.model_filter.patterns(),
        language_filter: settings.language_filter.patterns(),
        tasks_found: entries.len(),
        trials_found,
        tasks_eligible: eligible.len(),
    };
    let flawed = untried.iter().filter_map(|entry| Some(TaskRecord { invalid: Some(entry.flaw()?), ..entry.record() }));
    record.tasks.extend(flawed);

    let mut tasks = Vec::new();
    for entry in sample::take(eligible, settings.sample_tasks, settings.seed, |entry| entry.id.clone()) {
        let trials = sample_trials(by_task.remove(&entry.id).unwrap_or_default(), settings);
        tasks.extend(plan_task(entry, trials, settings, &mut record));
    }
    for (task, trials) in by_task.into_iter().filter(|(task, _)| !known.contains_key(task.as_str())) {
        let why = Exclusion::UnknownTask.because(format!("{} has no task {task}", settings.tasks.display()));
        record.trials.extend(sample_trials(trials, settings).into_iter().map(|(trial, _)| trial.exclude(why.clone())));
    }

    let sandboxes = (!tasks.is_empty() && !recorded).then(|| SandboxSet::open(name, &settings.sandbox, cancel));
    let sandboxes = sandboxes.transpose()?.unwrap_or_default();
    info!("{described}");
    let left_out = record.tasks.iter().filter_map(|task| task.excluded.as_ref());
    left_out.filter(|why| why.cause != Exclusion::BrokenTask).for_each(|why| info!("{}", why.detail));
    Ok(PlannedBenchmark { record, tasks, sandboxes, is_harbor: entries.iter().any(TaskEntry::is_harbor), found: names })
}

/// Refuses trials of which none could be audited.
fn check_trials(settings: &BenchmarkSettings, recorded: bool, trials: &[Trial], entries: &[TaskEntry]) -> Result<()> {
    let folders = text::some_of(&Vec::from_iter(settings.trials.iter().map(|path| path.display().to_string())));
    let ids: HashSet<_> = entries.iter().map(|entry| &entry.id).collect();
    let matched: Vec<_> = trials.iter().filter(|trial| ids.contains(&trial.task)).collect();
    let is_usable = |trial: &&Trial| trial.patch.is_some() || recorded && trial.recorded != Rewards::default();
    let (number, tasks) = (count(matched.len(), "trial"), settings.tasks.display());
    match (trials.first(), entries.first()) {
        (Some(Trial { path, task, .. }), Some(TaskEntry { id, .. })) if matched.is_empty() => bail!(
            "no trial in {folders} matches a task in {tasks}: {} is for `{task}`, and the tasks have ids such as \
             `{id}`; check --tasks, or name each trial's folder after its task",
            path.display()
        ),
        (None, _) => bail!(
            "{folders} holds no trial; give --trials a Harbor or Pier job, SWE-bench predictions or logs, or a \
             folder of <task>/<trial>.patch files"
        ),
        _ if matched.iter().any(is_usable) => Ok(()),
        _ if entries.iter().any(TaskEntry::is_harbor) => bail!(
            "{folders} holds {number}, and none has a patch (artifacts/model.patch or \
             artifacts/logs/artifacts/model.patch).\n\n{HOW_TO_SAVE_PATCHES}"
        ),
        _ => bail!(
            "{folders} holds {number} of these tasks, and none has a patch; add the predictions with another --trials"
        ),
    }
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
            let recorded =
                (trial.recorded != Rewards::default()).then(|| trial.recorded.grade(trial.harness.unwrap_or(harness)));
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

    let (trials, without_patch): (Vec<_>, Vec<_>) = sampled.into_iter().partition(|(_, found)| found.patch.is_some());
    for (trial, found) in without_patch {
        benchmark.trials.push(trial.exclude(Exclusion::PatchMissing.because(trials::no_patch(&found))));
    }
    if trials.is_empty() {
        benchmark.tasks.push(record);
        return None;
    }
    Some(PlannedTask { task, record, trials })
}
