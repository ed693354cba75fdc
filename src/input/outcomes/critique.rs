//! Reads Pier's critique runs, in which `<job>/.critiques/<run>/<trial>/` rates the trial in `<job>/<trial>/`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use super::{Collector, Decisions, RowLocation, TrialOutcome};
use crate::input::json::{self, string};
use crate::input::trials;
use crate::model::{Exclusion, Grade, Reward, Trial, Verdict};
use crate::util::files;
use crate::util::json::items;
use crate::util::text::{self, count};

const RUNS: &str = ".critiques";
const METADATA: &str = "critique-metadata.json";

/// What the user's prompt asked the critic to call `good`.
#[derive(Clone, Copy)]
pub enum Good {
    /// The patch is correct.
    Correct,
    /// The verifier's result is right, as in Pier's example prompt.
    Fair,
}

impl Good {
    pub const QUESTION: &str = "what a critique's `good` means depends on your prompt; pass --good correct if it \
        means that the patch is correct, or --good fair if it means that the verifier's result is right";

    pub fn meaning(self) -> &'static str {
        match self {
            Self::Correct => "the patch is correct",
            Self::Fair => "the verifier's result is right",
        }
    }
}

pub struct CritiqueRun<'a> {
    /// The user named the run by this path.
    path: &'a Path,
    folder: PathBuf,
    job: PathBuf,
}

impl<'a> CritiqueRun<'a> {
    /// `path` is a run, or a job that has just one.
    pub fn find(path: &'a Path) -> Result<Self> {
        let shown = path.display();
        let runs = if files::name(path) == RUNS { path.to_owned() } else { path.join(RUNS) };
        let runs = if runs.is_dir() { folders(&runs)? } else { vec![path.to_owned()] };
        let [run] = runs.as_slice() else {
            let runs: Vec<_> = runs.iter().map(|run| run.display().to_string()).collect();
            ensure!(!runs.is_empty(), "{shown} holds no critique run; make one with `pier critique`");
            bail!("{shown} has several critique runs; name one of {}", text::some_of(&runs))
        };
        ensure!(
            folders(run)?.iter().any(|item| item.join(METADATA).exists()),
            "{shown} holds no finished critique; name a table, a Pier job with a {RUNS} folder, or a run in that"
        );
        let folder = run.canonicalize().with_context(|| format!("cannot read {}", run.display()))?;
        let job = folder.parent().filter(|runs| files::name(runs) == RUNS).and_then(Path::parent);
        let job = job.with_context(|| {
            format!("{shown} is not in its job, which holds the verifier's results; put it back in <job>/{RUNS}")
        })?;
        Ok(Self { path, job: job.to_owned(), folder })
    }

    pub fn name(&self) -> String {
        files::name(&self.folder)
    }

    /// Returns a description of the run for the user.
    pub(super) fn read(&self, good: Good, benchmark: &str, collector: &mut Collector<'a>) -> Result<String> {
        let mut crashes = self.crashes();
        for item in folders(&self.folder)? {
            crashes.entry(files::name(&item)).or_default();
        }
        let trials = folders(&self.job)?.iter().filter(|trial| trial.join("result.json").exists()).count();
        let (critiques, trials) = (count(crashes.len(), "critique"), count(trials, "trial"));
        let (location, mut overruled) = (RowLocation(self.path, None), Vec::new());
        for (name, crash) in crashes {
            let (metadata, trial) = (self.json(&name, METADATA), trials::read_result(&self.job, &name));
            let task = metadata.as_ref().ok().and_then(|metadata| string(&metadata["task_name"]));
            let task = task.unwrap_or(trial.as_ref().map_or(trials::without_suffix(&name), |trial| &trial.task).into());
            let config = trial.as_ref().map(|trial| trial.config.clone()).unwrap_or_default();
            let rating = match crash {
                Some(crash) => Err(anyhow::anyhow!("the critique crashed: {crash}")),
                None => metadata.and_then(|metadata| self.rating(&name, &metadata)),
            };
            // By Pier's rule, a trial passes if its reward is 1 and it has no exception at all.
            let passed = trial.and_then(|trial| {
                let (is_full, is_clean) = (reward(&trial)? == 1.0, trial.exception.is_none());
                overruled.extend((is_full && !is_clean).then(|| name.clone()));
                Ok(is_full && is_clean)
            });
            let (decisions, reason) = decisions(passed, rating, good);
            let outcome = TrialOutcome { task, trial: Some(name), config, decisions, reason, language: None };
            collector.add(benchmark, outcome, location).with_context(|| location.to_string())?;
        }
        if !overruled.is_empty() {
            let some = text::some_of(&overruled);
            collector
                .note(benchmark, format!("by Pier's rule a reward of 1 is a fail after an exception, as in {some}"));
        }
        let (name, good) = (self.name(), good.meaning());
        Ok(format!("the Pier critique run {name}; {critiques} for the job's {trials}; `good` is read as \"{good}\""))
    }

    /// Returns the cause of each crash, by trial. Only the run's result names a critique that crashed early.
    fn crashes(&self) -> BTreeMap<String, Option<String>> {
        let result = json::read_in_job(&self.job, &self.folder.join("result.json")).unwrap_or_default();
        let lines = items(&result["failed_items"]).iter().filter_map(Value::as_str);
        lines.filter_map(|line| line.split_once(": ")).map(|(trial, why)| (trial.into(), Some(why.into()))).collect()
    }

    /// Returns whether the rating is `good`, and the critic's feedback.
    fn rating(&self, trial: &str, metadata: &Value) -> Result<(bool, String)> {
        let exception = string(&metadata["exception_info"]["exception_type"]).unwrap_or("an exception".into());
        ensure!(metadata["exception_info"].is_null(), "the critique ended in {exception}");
        let result = match &metadata["critique_result"] {
            Value::Null => self.json(trial, "artifacts/critique-result.json")?,
            result => result.clone(),
        };
        let (is_good, rating) = (result["rating"] == "good", text::brief(&result["rating"].to_string()));
        ensure!(is_good || result["rating"] == "bad", "the critique's rating is {rating}, not good or bad");
        Ok((is_good, string(&result["feedback"]).unwrap_or_default()))
    }

    fn json(&self, trial: &str, file: &str) -> Result<Value> {
        json::read_in_job(&self.job, &self.folder.join(trial).join(file))
    }
}

/// Also returns the critic's feedback, or the reason why the trial is excluded.
fn decisions(passed: Result<bool>, rating: Result<(bool, String)>, good: Good) -> (Decisions, String) {
    let verifier = passed.as_ref().map_or(Grade::Error, |passed| Grade::of(*passed));
    let is_correct = rating.as_ref().ok().and_then(|(is_good, _)| match good {
        Good::Correct => Some(*is_good),
        Good::Fair => Some(*is_good == verifier.passed()?),
    });
    let judge = is_correct.map(Verdict::of);
    let (excluded, reason) = match (rating, passed) {
        (Err(error), _) => (Some(Exclusion::JudgeError), format!("{error:#}")),
        (_, Err(error)) => (Some(Exclusion::VerifierError), format!("{error:#}")),
        (Ok((_, feedback)), Ok(_)) => (None, feedback),
    };
    (Decisions { verifier: Some(verifier), judge, excluded, human: None, sampled: None }, reason)
}

/// Without a usable reward, the verifier said nothing that a critic could dispute.
fn reward(trial: &Trial) -> Result<f64> {
    match (&trial.recorded.json, &trial.exception) {
        (Some(Reward::Value(reward)), _) => Ok(*reward),
        (_, Some(exception)) => bail!("the trial has no reward, and ended in {exception}"),
        (Some(unusable), None) => bail!("the trial's reward {unusable}"),
        (None, None) => bail!("the trial has no reward"),
    }
}

fn folders(parent: &Path) -> Result<Vec<PathBuf>> {
    Ok(files::list(parent)?.into_iter().filter(|path| path.is_dir()).collect())
}
