//! Turns the trials of jobs and of SWE-bench runs into attempts.

use std::path::Path;

use anyhow::Result;
use itertools::Itertools;
use rayon::prelude::*;

use super::{Attempt, Attempts, overruled_note};
use crate::behaviour::{BehaviourLabels, discourages_tests};
use crate::input::trials::{self, Found};
use crate::model::{Grade, Trial, TrialStatus};
use crate::util::{files, text};

pub fn add(Found { mut trials, notes, .. }: Found, attempts: &mut Attempts) {
    name_models_after_runs(&mut trials);
    let (read, outcomes): (Vec<_>, Vec<_>) = trials.par_iter_mut().map(attempt).unzip();
    attempts.all.extend(read);
    attempts.notes.extend(notes);
    let errors = outcomes.into_iter().filter_map(Result::err).collect_vec();
    let unread = text::count(errors.len(), "trial");
    let note = |first| format!("The trajectory of {unread} could not be read. The first: {first:#}");
    attempts.notes.extend(errors.first().map(note));
    let passes = trials.iter().filter(|trial| trial.recorded_grade() == Some(Grade::Pass));
    attempts.notes.extend(overruled_note(passes.filter(|trial| trial.status() != TrialStatus::Pass).count()));
}

/// A trial counts even if its trajectory is unreadable, so that error is returned beside the attempt.
fn attempt(trial: &mut Trial) -> (Attempt, Result<()>) {
    let trajectory = trials::read_trajectory(trial);
    let known = trajectory.as_ref().ok().and_then(Option::as_ref);
    let attempt = Attempt {
        task: trial.task.as_str().into(),
        id: Some(trial.id.as_str().into()),
        config: trial.config.clone().into(),
        status: trial.status(),
        expense: trial.expense,
        labels: known.and_then(|it| BehaviourLabels::of(&it.actions, trials::read_patch(trial).ok().as_deref())),
        discouraged_from_tests: known.filter(|it| !it.prompt.is_empty()).map(|it| discourages_tests(&it.prompt)),
        audit: None,
    };
    (attempt, trajectory.map(drop))
}

/// A run that names no model goes by its file or folder, or by its whole path if another run has that name too.
fn name_models_after_runs(trials: &mut [Trial]) {
    let nameless = trials.iter_mut().filter(|trial| trial.config.model.is_none());
    let by_run = nameless.filter_map(|trial| Some((trial.run.clone()?, trial))).into_group_map();
    let uses = by_run.keys().counts_by(|run| short_name(run));
    for (run, trials) in by_run {
        let short = short_name(&run);
        let name = if uses.get(&short) == Some(&1) { short } else { run.display().to_string() };
        trials.into_iter().for_each(|trial| trial.config.model = Some(name.clone()));
    }
}

fn short_name(run: &Path) -> String {
    let stem = files::stem(run);
    let is_generic = !run.is_dir() && ["eval_results", "results", "results_summary"].contains(&stem.as_str());
    run.ancestors().skip(1).map(files::name).find(|name| is_generic && name != "results").unwrap_or(stem)
}
