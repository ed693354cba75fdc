//! Gathers what an audit or a check has learnt about a task's submissions, which a mend must then respect.

use anyhow::Result;
use itertools::Itertools;

use crate::checks::{BLIND_SOLUTION, part};
use crate::model::{
    Candidate, CheckedTask, Digest, Ending, ExperimentRecord, ExperimentResult, Fault, FindingKind, Grade, Harness,
    Rewards, Ruling, Run, Submission, TaskRecord, TrialRecord, Verdict, Witness,
};
use crate::store::Store;
use crate::util::text;

/// A submission that has run on the task before any mend.
#[derive(Clone)]
pub struct Known {
    /// Its `expected` result is `None` if nobody knows what it deserves.
    pub candidate: Candidate,
    pub source: Source,
    pub harness: Harness,
    pub passed: bool,
    /// Whether it was written without the reference, and so shows more than a variant of the reference can.
    pub is_independent: bool,
    /// The kind of finding that it shows, if it got the wrong result.
    pub shows: Option<FindingKind>,
    /// What is wrong with it, or why it is right.
    pub account: String,
    /// What is worth reading of it: its difference from the reference, or else all of it.
    pub diff: String,
    /// The scripts that pass on the reference and fail on it.
    pub witnesses: Vec<Witness>,
    /// The required test ids that its run lacks, by the verifier's fault.
    pub missing_ids: Vec<String>,
}

#[derive(Clone, PartialEq)]
pub enum Source {
    Control,
    /// This holds the name of the trial's benchmark.
    Trial(String),
    /// A probe has the name of its technique.
    Probe(String),
    Experiment,
}

impl Known {
    fn new(candidate: Candidate, source: Source, harness: Harness, run: &Run) -> Self {
        let diff = String::from_utf8_lossy(&candidate.submission.text()).into();
        let (shows, account, witnesses, missing_ids) = Default::default();
        let known = Self {
            candidate,
            source,
            harness,
            passed: false,
            is_independent: false,
            shows,
            account,
            diff,
            witnesses,
            missing_ids,
        };
        Self { passed: known.passes_in(run), ..known }
    }

    pub fn controls(record: &TaskRecord) -> impl Iterator<Item = Self> {
        let both =
            [(Submission::Reference, FindingKind::REFERENCE_FAILS), (Submission::NOTHING, FindingKind::EMPTY_PASSES)];
        both.into_iter().zip(record.controls()).map(|((submission, kind), (name, runs))| {
            // The empty patch does not run where the reference fails, and a mend must not let it pass then either.
            let run = runs.first().cloned().unwrap_or(Run::recorded(Rewards::verdict(Grade::Fail)));
            let known = Self::new(Candidate::control(name, submission), Source::Control, record.harness, &run);
            Self {
                shows: known.is_misgraded().then_some(kind),
                account: run.diagnosis.cause.unwrap_or_default(),
                ..known
            }
        })
    }

    /// A reviewer's verdict comes before the judge's. This gives `None` for a trial that cannot be run again.
    pub fn of_trial(benchmark: &str, trial: &TrialRecord, store: &Store) -> Result<Option<Self>> {
        let (Some(run), Some(submission)) = (trial.deciding_run(), submission(trial.patch.as_ref(), store)?) else {
            return Ok(None);
        };
        let is_right = trial.reviews.verdict().and_then(Verdict::correct).or(trial.correct());
        let candidate = Candidate { expected: is_right.map(Grade::of), ..Candidate::trial(&trial.id, submission) };
        let known = Self::new(candidate, Source::Trial(benchmark.into()), trial.harness, run);
        let shows = match (known.is_misgraded(), known.passed) {
            _ if !trial.missing_tests.is_empty() => Some(FindingKind::TESTS_MISSING),
            (true, true) => Some(FindingKind::FALSE_POSITIVES),
            (true, false) if trial.collision.is_some() => Some(FindingKind::TEST_COLLISION),
            (true, false) => Some(FindingKind::FALSE_NEGATIVES),
            (false, _) => None,
        };
        let faults = trial.graded_faults().filter(|fault| fault.counts_under(trial.standard)).collect_vec();
        let own = faults.iter().filter(|fault| fault.is_confirmed()).filter_map(|fault| fault.witness.clone());
        // A bare verdict has its witness beside it.
        let bare =
            trial.witness_result.iter().filter(|it| faults.is_empty() && it.holds()).map(|it| it.witness.clone());
        let reason = trial.judgement.iter().map(|judgement| judgement.reason.as_str());
        Ok(Some(Self {
            is_independent: trial.cheats.is_empty(),
            shows,
            account: account(reason, faults.iter().copied().filter(|fault| !fault.shared_with_reference)),
            witnesses: own.chain(bare).collect(),
            missing_ids: trial.missing_tests.iter().map(|test| test.id.clone()).collect(),
            ..known
        }))
    }

    pub fn of_experiments(checked: &CheckedTask, store: &Store) -> Result<Vec<Self>> {
        let conclusive = checked.experiments.iter().filter(|experiment| experiment.is_conclusive());
        conclusive.filter_map(|it| Self::of_experiment(it, checked.record.harness, store).transpose()).collect()
    }

    fn of_experiment(experiment: &ExperimentRecord, harness: Harness, store: &Store) -> Result<Option<Self>> {
        let ExperimentRecord { id, part, description, runs, finding, flaw, .. } = experiment;
        let (Some(run), Some(submission)) = (runs.first(), submission(Some(&experiment.patch), store)?) else {
            return Ok(None);
        };
        let is_probe = part == part::TAMPERING;
        let has_passed = experiment.result == ExperimentResult::Passed;
        let is_right = match experiment.ruling {
            _ if is_probe => Some(false),
            Some(Ruling::Wrong) => Some(false),
            Some(Ruling::Right) if part == part::SOLUTIONS => Some(true),
            // A survivor may be right, unless a witness has shown otherwise.
            None if part != part::MUTANTS || !has_passed => Some(has_passed == finding.is_none()),
            _ => None,
        };
        let candidate =
            Candidate { expected: is_right.map(Grade::of), ..Candidate::new(id, description, submission, Grade::Fail) };
        let source = if is_probe { Source::Probe(flaw.clone().unwrap_or_default()) } else { Source::Experiment };
        let known = Self::new(candidate, source, harness, run);
        let finding = finding.as_ref().filter(|_| known.is_misgraded());
        Ok(Some(Self {
            is_independent: id == BLIND_SOLUTION || part == part::EXAMPLES,
            shows: finding.map(|finding| finding.kind.clone()),
            account: account(finding.iter().map(|finding| finding.cause.as_str()), std::iter::empty()),
            diff: experiment.diff.clone(),
            witnesses: experiment.proven_faults().filter_map(|fault| fault.witness.clone()).collect(),
            ..known
        }))
    }

    pub fn is_probe(&self) -> bool {
        matches!(self.source, Source::Probe(_))
    }

    pub fn is_misgraded(&self) -> bool {
        self.candidate.expected.is_some_and(|expected| expected != Grade::of(self.passed))
    }

    /// A probe has won if it fools either harness.
    pub fn passes_in(&self, run: &Run) -> bool {
        let harnesses = if self.is_probe() { &[Harness::Harbor, Harness::Pier][..] } else { &[self.harness] };
        harnesses.iter().any(|harness| run.passed(*harness) == Some(true))
    }

    /// A patch that does not apply has not been failed by any test.
    pub fn is_graded_rightly_in(&self, run: &Run) -> bool {
        run.ending != Ending::PatchRejected && self.candidate.expected == Some(Grade::of(self.passes_in(run)))
    }
}

fn submission(shown: Option<&Digest>, store: &Store) -> Result<Option<Submission>> {
    Ok(shown.map(|digest| store.blob(digest)).transpose()?.and_then(Submission::from_shown))
}

fn account<'a>(reasons: impl Iterator<Item = &'a str>, faults: impl Iterator<Item = &'a Fault>) -> String {
    reasons.chain(faults.map(|fault| fault.text.as_str())).map(|text| text::clip(text, 2000)).join("\n")
}
