//! Reduces each trial to one row with its outcome.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Serialize;

use super::FaultRow;
use super::review_sample::{self, SampleLabel};
use crate::model::{
    AgentConfig, BenchmarkRecord, Digest, Exclusion, FaultGrade, Grade, Reviews, Tag, TrialRecord, Verdict, Vote,
    display_as_serialized,
};

/// How the verifier's result compares with the judge's verdict. Positive means that the verifier passed the patch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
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

    pub fn is_disagreement(self) -> bool {
        matches!(self, Self::FalsePositive | Self::FalseNegative)
    }

    pub fn of_trial(trial: &TrialRecord) -> Self {
        if trial.excluded.is_some() { Self::Excluded } else { Self::of(trial.passed(), trial.correct()) }
    }
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct TrialRow {
    pub benchmark: String,
    pub task: String,
    pub trial: String,
    pub verifier: Option<Grade>,
    /// The number behind that grade, where the verifier wrote one. Less than 1 is a fail.
    pub reward: Option<f64>,
    /// The verdict by the audit's standard, which `outcome`, `votes` and `blind` follow too.
    pub judge: Option<Verdict>,
    /// The verdict by the strict standard.
    pub strict: Option<Verdict>,
    pub faults: Box<[FaultRow]>,
    /// The repository's own tests that pass on the base and the reference, and fail on this passing trial.
    pub broken_tests: Box<[String]>,
    /// The reviewers' current verdict, which does not change `outcome`.
    pub human: Option<Verdict>,
    /// The label that corrects the rates.
    // Only `all_of` sets this, because it depends on the labels of the other trials.
    pub human_sample: Option<SampleLabel>,
    pub outcome: Outcome,
    pub excluded: Option<Exclusion>,
    /// A witness passed on the reference and failed on this patch.
    pub confirmed: bool,
    /// The judge's reason, or why the trial is excluded.
    pub reason: String,
    pub tag: Option<Tag>,
    /// Signs that the agent had the answer.
    pub cheats: Box<[String]>,
    /// What was cut from the judge's prompt to make it fit.
    pub left_out: Box<[String]>,
    /// The verdict of each member of a panel, with `None` for one that gave no answer.
    pub votes: Box<[Option<Verdict>]>,
    pub blind: Option<Verdict>,
    /// Whether the two stages differ in finding any fault at all.
    #[serde(skip)]
    pub changed_by_tests: bool,
    pub recorded: Option<Grade>,
    #[serde(flatten)]
    pub config: AgentConfig,
    pub patch: Option<Digest>,
    pub reviews: Reviews,
}

impl TrialRow {
    pub fn all_of(benchmark: &BenchmarkRecord) -> Vec<Self> {
        let trials = benchmark.trials.iter().zip(review_sample::sampled(benchmark));
        trials.map(|(trial, human_sample)| Self { human_sample, ..Self::of(&benchmark.name, trial) }).collect()
    }

    pub fn of(benchmark: &str, trial: &TrialRecord) -> Self {
        let (outcome, judgement) = (Outcome::of_trial(trial), trial.judgement.as_ref());
        let (cause, reason) = match (&trial.excluded, judgement, trial.deciding_run()) {
            (Some(excluded), _, _) => (excluded.cause, excluded.detail.clone()),
            (None, Some(judgement), _) => (Exclusion::JudgeUnsure, judgement.reason.clone()),
            (None, None, Some(run)) if trial.grade().is_some() => (Exclusion::VerifierError, run.ending.to_string()),
            (None, None, Some(run)) => (Exclusion::PatchDoesNotApply, run.ending.to_string()),
            (None, None, None) => (Exclusion::Pending, "not run yet".into()),
        };
        let standard = trial.standard_in_force();
        let verdict_of = |vote: &Vote| Some(vote.verdict?.under(standard, vote.grade));
        Self {
            benchmark: benchmark.to_owned(),
            task: trial.task.clone(),
            trial: trial.id.clone(),
            verifier: trial.grade(),
            reward: trial.deciding_run().and_then(|run| run.reward(trial.harness)),
            judge: trial.verdict(),
            strict: judgement.map(|judgement| judgement.verdict),
            faults: FaultRow::all_of(trial),
            broken_tests: trial.broken_tests.clone(),
            human: trial.reviews.verdict(),
            human_sample: None,
            outcome,
            excluded: (outcome == Outcome::Excluded).then_some(cause),
            confirmed: trial.is_confirmed(),
            reason,
            tag: judgement.and_then(|judgement| judgement.tag).filter(|_| outcome != Outcome::TruePositive),
            cheats: trial.cheats.as_slice().into(),
            left_out: trial.judgement.iter().flat_map(|judgement| judgement.left_out.clone()).collect(),
            votes: trial.judgement.iter().flat_map(|judgement| &judgement.votes).map(verdict_of).collect(),
            blind: trial.blind.as_ref().map(|judgement| judgement.verdict_under(standard)),
            changed_by_tests: trial
                .blind
                .as_ref()
                .zip(judgement)
                .is_some_and(|(blind, last)| blind.verdict != last.verdict),
            recorded: trial.recorded,
            config: trial.config.clone(),
            patch: trial.patch.clone(),
            reviews: trial.reviews.clone(),
        }
    }

    /// Gives the grade of the worst fault.
    pub fn grade(&self) -> Option<FaultGrade> {
        self.faults.iter().filter_map(|fault| fault.grade).max()
    }

    pub fn strict_outcome(&self) -> Outcome {
        if self.outcome == Outcome::Excluded {
            self.outcome
        } else {
            Outcome::of(self.passed(), self.strict.and_then(Verdict::correct))
        }
    }

    pub fn passed(&self) -> Option<bool> {
        self.verifier?.passed()
    }
}

/// How far a panel's members agree in their final verdicts.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
pub struct Agreement {
    pub trials: usize,
    pub unanimous: usize,
    /// The share of all pairs of members that gave the same verdict.
    pub pairwise: f64,
}

impl Agreement {
    pub fn of(rows: &[TrialRow]) -> Option<Self> {
        let (mut trials, mut unanimous, mut pairs, mut agreeing) = (0, 0, 0, 0);
        for votes in rows.iter().map(|row| &row.votes).filter(|votes| votes.len() > 1) {
            let all = votes.len() * (votes.len() - 1) / 2;
            let same = votes.iter().flatten().array_combinations().filter(|[a, b]| a == b).count();
            trials += 1;
            unanimous += usize::from(same == all);
            pairs += all;
            agreeing += same;
        }
        (trials > 0).then(|| Self { trials, unanimous, pairwise: agreeing as f64 / pairs as f64 })
    }
}
