//! Checks the trials that were found against the tasks and the settings, before any is sampled.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use anyhow::{Result, bail, ensure};

use crate::config::{AuditSettings, BenchmarkSettings};
use crate::input::tasks::TaskEntry;
use crate::input::trials::{self, HOW_TO_SAVE_PATCHES};
use crate::model::{Rewards, TaskRecord, Trial};
use crate::util::text::{self, count};

/// Decides whether each trial's artifacts are of use, and under which overrides it is to run. It may give a note.
pub fn apply_settings(trials: &mut [Trial], entries: &[TaskEntry], settings: &BenchmarkSettings) -> Option<String> {
    let passed = &settings.sandbox.variables;
    let has_only_artifacts = |trial: &&Trial| trial.has_artifacts && trial.patch.is_none();
    let asked: HashSet<_> = trials.iter().filter(has_only_artifacts).map(|trial| trial.task.clone()).collect();
    // A task that does not load is reported for that, and not for its trials.
    let takes_artifacts =
        |entry: &&TaskEntry| entry.load(passed).map_or(true, |task| trials::artifacts_suffice_for(&task));
    let regradable: HashSet<_> =
        entries.iter().filter(|it| asked.contains(&it.id)).filter(takes_artifacts).map(|it| &it.id).collect();

    let mut withheld = BTreeSet::new();
    for Trial { task, has_artifacts, overrides, harness, .. } in trials {
        *has_artifacts &= regradable.contains(task);
        *overrides = std::mem::take(overrides).stretched(settings.sandbox.verifier_timeout_multiplier);
        overrides.harness = settings.harness.or(*harness).unwrap_or_default();
        for variables in [&mut overrides.variables, &mut overrides.verifier_variables] {
            variables.retain(|name, value| fill(name, value, passed).map_err(|name| withheld.insert(name)).is_ok());
        }
    }
    let names = text::some_of(&Vec::from_iter(&withheld));
    (!withheld.is_empty()).then(|| format!("the jobs set {names}, which no sandbox gets unless --env names it"))
}

/// Harbor records a secret as `${NAME}` or with stars. Only `--env` can fill one in, and an error names it.
fn fill(name: &str, value: &mut String, passed: &BTreeMap<String, String>) -> Result<(), String> {
    let template = value.strip_prefix("${").and_then(|rest| rest.strip_suffix('}'));
    let (source, default) = match template {
        Some(inner) => inner.split_once(":-").map_or((inner, None), |(source, default)| (source, Some(default))),
        None if text::is_secret_name(name) || value.contains("****") => (name, None),
        None => return Ok(()),
    };
    *value = passed.get(source).map(String::as_str).or(default).ok_or(source)?.into();
    Ok(())
}

/// Refuses trials of which none could be audited.
pub fn check_trials(
    settings: &BenchmarkSettings,
    audit: &AuditSettings,
    trials: &[Trial],
    entries: &[TaskEntry],
) -> Result<()> {
    let folders = text::some_of(&Vec::from_iter(settings.trials.iter().map(|path| path.display().to_string())));
    let ids: HashSet<_> = entries.iter().map(|entry| &entry.id).collect();
    let matched: Vec<_> = trials.iter().filter(|trial| ids.contains(&trial.task)).collect();
    let is_usable = |trial: &&Trial| {
        let takes_record = audit.recorded || audit.from_trajectories && trial.trajectory.is_some();
        trial.can_be_rerun() || takes_record && trial.recorded != Rewards::default()
    };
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
        _ if audit.from_trajectories => bail!(
            "{folders} holds {number}, and none has a patch, or a trajectory (agent/trajectory.json) and a recorded \
             reward; give --trials the whole job"
        ),
        _ if entries.iter().any(TaskEntry::is_harbor) => bail!(
            "{folders} holds {number}, and none has a patch (artifacts/model.patch or \
             artifacts/logs/artifacts/model.patch).\n\n{HOW_TO_SAVE_PATCHES}"
        ),
        _ => bail!(
            "{folders} holds {number} of these tasks, and none has a patch; add the predictions with another --trials"
        ),
    }
}

/// Keeps the trials that pass the filters. It gives the flawed tasks among those that pass and have no trial.
pub fn filter_trials(
    trials: &mut Vec<Trial>,
    entries: &[TaskEntry],
    settings: &BenchmarkSettings,
) -> Result<Vec<TaskRecord>> {
    let languages: HashMap<_, _> = entries.iter().map(|entry| (entry.id.as_str(), entry.language.as_deref())).collect();
    let admits = |task: &str| {
        settings.task_filter.admits(Some(task))
            && settings.language_filter.admits(languages.get(task).copied().flatten())
    };
    trials.retain(|trial| admits(&trial.task) && settings.model_filter.admits(trial.config.model.as_deref()));
    let tried: HashSet<_> = trials.iter().map(|trial| trial.task.as_str()).collect();
    let (name, any_is_tried) = (&settings.name, tried.iter().any(|task| languages.contains_key(task)));
    ensure!(any_is_tried, "no trial of {name} passes --task, --model and --language; loosen them (* is a wildcard)");
    let untried = entries.iter().filter(|entry| admits(&entry.id) && !tried.contains(entry.id.as_str()));
    Ok(untried.filter_map(|entry| Some(TaskRecord { invalid: Some(entry.flaw()?), ..entry.record() })).collect())
}
