//! Pier's critique runs: `<job>/.critiques/<run>/<trial>/` rates the trial in `<job>/<trial>/`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use super::{Decisions, TrialOutcome};
use crate::input::harbor_result::{agent_config, exception_name, string, without_suffix};
use crate::input::results;
use crate::model::{Exclusion, Grade, Reward, Verdict};
use crate::util::files;
use crate::util::text::{self, count};

const RUNS: &str = ".critiques";
const METADATA: &str = "critique-metadata.json";

/// What the user's prompt asked the critic to call `good`.
#[derive(Clone, Copy)]
pub enum Good {
    /// The patch is correct
    Correct,
    /// The verifier's result is right, as in Pier's example prompt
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

    fn verdict(self, is_good: bool, passed: Option<bool>) -> Option<Verdict> {
        let is_correct = match self {
            Self::Correct => is_good,
            Self::Fair => is_good == passed?,
        };
        Some(if is_correct { Verdict::Correct } else { Verdict::Incorrect })
    }
}

pub struct Run {
    folder: PathBuf,
    job: PathBuf,
}

pub(super) struct Critiques {
    pub entries: Vec<TrialOutcome>,
    pub notes: Vec<String>,
    /// In words.
    pub found: String,
}

impl Run {
    /// `path` is a run, or a job that has just one.
    pub fn find(path: &Path) -> Result<Self> {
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
        Ok(Self { job: job.to_owned(), folder })
    }

    pub fn name(&self) -> String {
        files::name(&self.folder)
    }

    pub(super) fn read(&self, good: Good) -> Result<Critiques> {
        let mut crashes = self.crashes();
        for item in folders(&self.folder)? {
            crashes.entry(files::name(&item)).or_default();
        }
        let (mut entries, mut overruled) = (Vec::new(), Vec::new());
        for (trial, crash) in crashes {
            let metadata = self.json(&self.folder.join(&trial).join(METADATA));
            let source = self.json(&self.job.join(&trial).join("result.json"));
            let task = [&metadata, &source].into_iter().flatten().find_map(|json| string(&json["task_name"]));
            let config = source.as_ref().map(|result| agent_config(result, &result["config"])).unwrap_or_default();
            let rating = match crash {
                Some(crash) => Err(anyhow::anyhow!("the critique crashed: {crash}")),
                None => metadata.and_then(|metadata| self.rating(&trial, &metadata)),
            };
            // Pier's rule: the reward is 1, and there is no exception.
            let passed = source.and_then(|source| {
                let (is_full, is_clean) = (reward(&source)? == 1.0, source["exception_info"].is_null());
                overruled.extend((is_full && !is_clean).then(|| trial.clone()));
                Ok(is_full && is_clean)
            });
            let (marks, reason) = marks(passed, rating, good);
            let task = task.unwrap_or_else(|| without_suffix(&trial).into());
            entries.push(TrialOutcome {
                task,
                trial: Some(trial),
                config,
                decisions: marks,
                reason,
                ..Default::default()
            });
        }
        let notes = (!overruled.is_empty()).then(|| {
            format!("by Pier's rule a reward of 1 is a fail after an exception, as in {}", text::some_of(&overruled))
        });
        let trials = folders(&self.job)?.iter().filter(|trial| trial.join("result.json").exists()).count();
        let found = format!(
            "the Pier critique run {}; {} for the job's {}; `good` is read as \"{}\"",
            self.name(),
            count(entries.len(), "critique"),
            count(trials, "trial"),
            good.meaning()
        );
        Ok(Critiques { entries, notes: Vec::from_iter(notes), found })
    }

    /// By trial. A critique that crashed early has no folder, and only the run's result names it.
    fn crashes(&self) -> BTreeMap<String, Option<String>> {
        let result = self.json(&self.folder.join("result.json")).unwrap_or_default();
        let lines = result["failed_items"].as_array().into_iter().flatten().filter_map(Value::as_str);
        lines.filter_map(|line| line.split_once(": ")).map(|(trial, why)| (trial.into(), Some(why.into()))).collect()
    }

    /// Whether it is `good`, and the feedback.
    fn rating(&self, trial: &str, metadata: &Value) -> Result<(bool, String)> {
        ensure!(metadata["exception_info"].is_null(), "the critique ended in {}", exception(metadata));
        let result = match &metadata["critique_result"] {
            Value::Null => self.json(&self.folder.join(trial).join("artifacts/critique-result.json"))?,
            result => result.clone(),
        };
        let is_good = match result["rating"].as_str() {
            Some("good") => true,
            Some("bad") => false,
            _ => bail!("the critique's rating is {}, not good or bad", text::brief(&result["rating"].to_string())),
        };
        Ok((is_good, string(&result["feedback"]).unwrap_or_default()))
    }

    /// Errors become reasons in the report, so they give a path from the job on.
    fn json(&self, path: &Path) -> Result<Value> {
        let name = path.strip_prefix(&self.job).unwrap_or(path).display();
        let text = files::inside(&self.job, path).and_then(|path| files::read_text(&path)).ok();
        let text = text.with_context(|| format!("{name} is missing, unreadable or outside the job"))?;
        serde_json::from_str(&text).with_context(|| format!("{name} is not valid JSON"))
    }
}

/// With the critic's feedback, or the reason for an exclusion.
fn marks(passed: Result<bool>, rating: Result<(bool, String)>, good: Good) -> (Decisions, String) {
    let verifier = passed.as_ref().map_or(Grade::Error, |passed| Grade::of(*passed));
    let judge = rating.as_ref().ok().and_then(|(is_good, _)| good.verdict(*is_good, verifier.passed()));
    let (excluded, reason) = match (rating, passed) {
        (Err(error), _) => (Some(Exclusion::JudgeError), format!("{error:#}")),
        (_, Err(error)) => (Some(Exclusion::VerifierError), format!("{error:#}")),
        (Ok((_, feedback)), Ok(_)) => (None, feedback),
    };
    (Decisions { verifier: Some(verifier), judge, excluded, human: None, sampled: None }, reason)
}

/// Without a usable one, the verifier said nothing that a critic could dispute.
fn reward(source: &Value) -> Result<f64> {
    let rewards = &source["verifier_result"]["rewards"];
    if rewards["reward"].is_null() {
        ensure!(source["exception_info"].is_null(), "the trial has no reward, and ended in {}", exception(source));
        bail!("the trial has no reward");
    }
    match results::reward_from_object(rewards) {
        Reward::Value(reward) => Ok(reward),
        other => bail!("the trial's reward {other}"),
    }
}

fn exception(result: &Value) -> String {
    exception_name(result).unwrap_or("an exception".into())
}

fn folders(parent: &Path) -> Result<Vec<PathBuf>> {
    Ok(files::list(parent)?.into_iter().filter(|path| path.is_dir()).collect())
}
