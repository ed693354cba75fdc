//! Attempts from the trials in jobs and in SWE-bench's runs.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use rayon::prelude::*;

use super::{Attempt, Attempts, Finish};
use crate::behaviour::{BehaviourLabels, discourages_tests};
use crate::input::trajectory;
use crate::input::trials::{self, Found};
use crate::model::{Grade, Rewards, Trial};
use crate::util::{files, text};

pub fn add(found: Found, attempts: &mut Attempts) {
    let names = run_names(&found.trials);
    let (read, troubles): (Vec<_>, Vec<_>) = found.trials.par_iter().map(|trial| attempt(trial, &names)).unzip();
    let troubles: Vec<_> = troubles.into_iter().flatten().collect();
    attempts.notes.extend(found.notes);
    attempts.notes.extend(troubles.first().map(|first| {
        format!("The trajectory of {} could not be read. The first: {first}", text::count(troubles.len(), "trial"))
    }));
    let overruled = found.trials.iter().zip(&read);
    let overruled =
        overruled.filter(|(trial, attempt)| grade(trial) == Some(Grade::Pass) && attempt.finish != Finish::Pass);
    attempts.notes.extend(overruled_note(overruled.count()));
    attempts.all.extend(read);
}

pub fn overruled_note(passes: usize) -> Option<String> {
    (passes > 0).then(|| {
        format!(
            "An exception, such as an agent's timeout, overrules the passing reward of {}.",
            text::count(passes, "trial")
        )
    })
}

fn grade(trial: &Trial) -> Option<Grade> {
    (trial.recorded != Rewards::default()).then(|| trial.recorded.grade(trial.harness.unwrap_or_default()))
}

/// And why its trajectory could not be read.
fn attempt(trial: &Trial, run_names: &HashMap<&Path, String>) -> (Attempt, Option<String>) {
    let mut attempt = Attempt {
        task: trial.task.clone(),
        id: Some(trial.id.clone()),
        config: trial.config.clone(),
        finish: Finish::of(grade(trial), trial.exception.as_deref()),
        expense: trial.expense,
        ..Attempt::default()
    };
    attempt.config.model = trial.config.model.clone().or_else(|| run_names.get(trial.run.as_deref()?).cloned());
    let transcript = match trial.trajectory.as_deref().map(trajectory::read) {
        Some(Ok(transcript)) => transcript,
        Some(Err(error)) => return (attempt, Some(format!("{error:#}"))),
        None => return (attempt, None),
    };
    let stop = transcript.exit_status.as_deref().filter(|status| Finish::by_name(status).is_some());
    attempt.finish = Finish::of(grade(trial), trial.exception.as_deref().or(stop));
    attempt.expense = trial.expense.or(transcript.expense);
    attempt.labels = BehaviourLabels::of(&transcript.actions, trials::read_patch(trial).ok().as_deref());
    if !transcript.prompt.is_empty() {
        attempt.note_prompt(discourages_tests(&transcript.prompt));
    }
    (attempt, None)
}

/// A run that names no model goes by its file or folder, or by its whole path where another has that name too.
fn run_names(trials: &[Trial]) -> HashMap<&Path, String> {
    let nameless = trials.iter().filter(|trial| trial.config.model.is_none());
    let runs: BTreeSet<_> = nameless.filter_map(|trial| trial.run.as_deref()).collect();
    let short = |run: &Path| match files::name(&run.with_extension("")) {
        _ if run.is_dir() => files::name(run),
        stem if ["eval_results", "results", "results_summary"].contains(&stem.as_str()) => {
            run.ancestors().skip(1).map(files::name).find(|name| name != "results").unwrap_or(stem)
        }
        stem => stem,
    };
    let shorts: Vec<_> = runs.iter().map(|run| short(run)).collect();
    let name = |run: &Path, short: &String| match shorts.iter().filter(|other| *other == short).count() {
        1 => short.clone(),
        _ => run.display().to_string(),
    };
    runs.into_iter().zip(&shorts).map(|(run, short)| (run, name(run, short))).collect()
}
