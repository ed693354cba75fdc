use serde::Serialize;

use crate::model::{AgentConfig, Digest, Exclusion, Grade, TrialRecord, Verdict, display_as_serialized};

/// Positive means that the verifier passed the patch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    TruePositive,
    FalsePositive,
    TrueNegative,
    FalseNegative,
    Excluded,
}

display_as_serialized!(Outcome);

impl Outcome {
    pub fn of(passed: Option<bool>, correct: Option<bool>) -> Self {
        match passed.zip(correct) {
            Some((true, true)) => Self::TruePositive,
            Some((true, false)) => Self::FalsePositive,
            Some((false, false)) => Self::TrueNegative,
            Some((false, true)) => Self::FalseNegative,
            None => Self::Excluded,
        }
    }

    pub fn of_trial(trial: &TrialRecord) -> Self {
        if trial.gap.is_some() { Self::Excluded } else { Self::of(trial.passed(), trial.correct()) }
    }
}

#[derive(Debug, Serialize)]
pub struct TrialRow {
    pub benchmark: String,
    pub task: String,
    pub trial: String,
    pub verifier: Option<Grade>,
    pub judge: Option<Verdict>,
    pub outcome: Outcome,
    pub excluded: Option<Exclusion>,
    /// True when a witness script held. No judge is asked for one, so it is always false.
    pub confirmed: bool,
    /// The judge's reason, or why the trial is excluded.
    pub reason: String,
    pub blind: Option<Verdict>,
    pub recorded: Option<Grade>,
    #[serde(flatten)]
    pub config: AgentConfig,
    pub patch: Option<Digest>,
}

impl TrialRow {
    pub fn of(benchmark: &str, trial: &TrialRecord) -> Self {
        let outcome = Outcome::of_trial(trial);
        let (cause, reason) = match (&trial.gap, &trial.judgement, trial.deciding_run()) {
            (Some(gap), _, _) => (gap.cause, gap.detail.clone()),
            (None, Some(judgement), _) => (Exclusion::JudgeUnsure, judgement.reason.clone()),
            (None, None, Some(run)) => {
                let cause =
                    if trial.grade().is_some() { Exclusion::VerifierError } else { Exclusion::PatchDoesNotApply };
                (cause, run.ending.to_string())
            }
            (None, None, None) => (Exclusion::Pending, "not run yet".into()),
        };
        Self {
            benchmark: benchmark.to_owned(),
            task: trial.task.clone(),
            trial: trial.id.clone(),
            verifier: trial.grade(),
            judge: trial.judgement.as_ref().map(|judgement| judgement.verdict),
            outcome,
            excluded: (outcome == Outcome::Excluded).then_some(cause),
            confirmed: false,
            reason,
            blind: trial.blind.as_ref().map(|judgement| judgement.verdict),
            recorded: trial.recorded,
            config: trial.config.clone(),
            patch: trial.patch.clone(),
        }
    }

    pub fn passed(&self) -> Option<bool> {
        self.verifier?.passed()
    }
}
