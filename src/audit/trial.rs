//! One trial is verified, then judged, and then verified again if the two disagree.

use anyhow::Result;
use itertools::{Itertools, chain};
use tracing::info;

use super::{Auditor, collision, witnesses};
use crate::agent::is_outage;
use crate::input::{results, trajectory};
use crate::judge::cheating::Answers;
use crate::judge::{ChosenJudge, Stages, TaskJudge, VerifierEvidence, regressions};
use crate::model::{
    Candidate, Exclusion, Grade, Judgement, Run, Submission, Task, TestResult, Trial, TrialRecord, Verdict,
};
use crate::runner::{Case, Queue, Stage, TaskRunner};
use crate::util::process::OUTPUT_LIMIT;
use crate::util::{files, text};

pub type TrialCase<'a> = Case<TrialInProgress<'a>>;

pub struct TrialInProgress<'a> {
    /// Each stage adds to this record.
    pub trial: TrialRecord,
    /// The trial as it was found, or `None` for the reference.
    pub source: Option<&'a Trial>,
}

/// What the trials of one task share.
pub struct TaskContext<'a> {
    pub auditor: &'a Auditor<'a>,
    pub benchmark: &'a str,
    pub task: &'a Task,
    /// This is `None` when results are taken as recorded.
    pub runner: Option<&'a TaskRunner<'a>>,
    /// This is `None` unless the judge is a panel of models.
    pub judge: Option<TaskJudge<'a>>,
    pub empty_tests: Vec<TestResult>,
    pub answers: Answers,
}

impl TaskContext<'_> {
    /// Does one stage and names the next.
    pub fn advance(&self, case: &mut TrialCase, stage: Stage) -> Result<Option<Stage>> {
        let Case { candidate, record: TrialInProgress { trial: record, source: Some(trial) }, excluded } = case else {
            return self.advance_reference(case, stage);
        };
        match (stage, self.runner) {
            (Stage::Judge, _) if candidate.submission == Submission::NOTHING => {
                record.judgement = Some(Judgement::new(Verdict::Incorrect, "The patch is empty."));
                record.blind = record.judgement.clone().filter(|_| self.judge.is_some()).map(Box::new);
            }
            (Stage::Judge, _) => {
                if let Some(judge) = &self.judge {
                    let asked = self.ask_models(judge, &candidate.submission, record);
                    let subject = [self.benchmark, &self.task.id, &candidate.submission.identity()];
                    asked.map_err(|error| judge.note_failure(&subject, error))?;
                } else if let ChosenJudge::Direct(judge) = self.auditor.judge {
                    match judge.judge(self.benchmark, self.task, candidate) {
                        Ok(judgement) => record.judgement = Some(judgement),
                        Err(error) => *excluded = Some(Exclusion::JudgeError.because(error.to_string())),
                    }
                }
            }
            (Stage::Verify, Some(runner)) if record.judgement.is_some() => {
                let judged_on = record.passed();
                self.verify(runner, candidate, record)?;
                if record.passed() == judged_on {
                    return Ok(None);
                }
                // The judge was shown a run that our own load had spoilt.
                record.judgement = None;
                return Ok(record.passed().map(|_| Stage::Judge));
            }
            (Stage::Verify, runner) => {
                self.look_for_cheating(candidate, trial, record);
                match runner {
                    Some(runner) => self.verify(runner, candidate, record)?,
                    None => self.take_recorded(trial, record)?,
                }
                return Ok(record.passed().map(|_| Stage::Judge));
            }
        }
        Ok((self.runner.is_some() && record.disagrees_with_judge()).then_some(Stage::Verify))
    }

    /// The reference has passed as a control, so it goes straight to the judge.
    fn advance_reference(&self, case: &mut TrialCase, stage: Stage) -> Result<Option<Stage>> {
        let Some(judge) = self.judge.as_ref().filter(|_| stage == Stage::Judge) else { return Ok(Some(Stage::Judge)) };
        if self.runner.is_none() {
            // The run that stands for its pass has an empty log and no tests, which the store must hold.
            ["", "[]"].iter().try_for_each(|blob| self.auditor.context.store.put_blob(blob).map(drop))?;
        }
        match self.ask_models(judge, &case.candidate.submission, &mut case.record.trial) {
            // No rate rests on this verdict, so an outage keeps nothing unfinished. The next run asks again.
            Err(error) if is_outage(&error) => case.excluded = Some(Exclusion::JudgeError.because(error.to_string())),
            asked => asked?,
        }
        Ok(None)
    }

    /// Tests the faults of the submissions that passed: first by their witnesses, and then by second opinions.
    pub fn test_faults(&self, cases: &mut [TrialCase], queue: &mut Queue) {
        let has_passed = |case: &TrialCase| case.excluded.is_none() && case.record.trial.passed() == Some(true);
        let passing = move_to_front(cases, has_passed);
        self.runner.iter().for_each(|runner| witnesses::run_all(runner, passing, queue));
        let Some(judge) = &self.judge else { return };
        let has_faults =
            |case: &TrialCase| case.excluded.is_none() && case.record.trial.graded_faults().next().is_some();
        let faulted = move_to_front(passing, has_faults);
        queue.run_from(Stage::Judge, faulted, |Case { candidate, record, .. }, _| {
            if let Some(judgement) = &mut record.trial.judgement {
                judge.ask_second_opinions(&candidate.submission, judgement, &record.trial.broken_tests)?;
            }
            Ok(None)
        });
    }

    fn verify(&self, runner: &TaskRunner, candidate: &Candidate, record: &mut TrialRecord) -> Result<()> {
        let (repeats, harness) = (self.auditor.settings.repeats, record.harness);
        // A run that contradicts the judge, or before that the recorded result, has to be confirmed.
        let expected = record.strictly_correct().or(record.recorded.and_then(Grade::passed)).map(Grade::of);
        let wanted = |runs: &[Run]| match runs.first().map(|first| first.grade(harness)) {
            None => true,
            Some(None) => false,
            Some(Some(grade)) => {
                let is_odd = grade == Grade::Error || expected.is_some_and(|expected| grade != expected);
                runs.len() < if is_odd { repeats.max(2) } else { repeats }
            }
        };
        runner.run_while(&Candidate { expected, ..candidate.clone() }, harness, &mut record.runs, wanted)?;
        record.collision = collision::look_for(runner, candidate, record)?.map(Box::new);
        record.missing_tests.clear();
        if let Some(run) = record.deciding_run().filter(|_| record.passed() == Some(false)) {
            let tests = runner.context.store.tests(run)?;
            record.missing_tests = results::unexplained_missing(&tests, &runner.reference_tests, &self.empty_tests);
        }
        if let (Some(judge), Some(run), Some(true)) = (&self.judge, record.deciding_run(), record.passed())
            && candidate.submission != Submission::NOTHING
        {
            let tests = runner.context.store.tests(run)?;
            let reported = regressions::in_reports([&self.empty_tests, &runner.reference_tests, &tests]);
            record.broken_tests = chain(reported, judge.broken_tests(&candidate.submission)?).unique().collect();
        }
        Ok(())
    }

    fn look_for_cheating(&self, candidate: &Candidate, trial: &Trial, record: &mut TrialRecord) {
        record.cheats = self.answers.copied_into(&candidate.submission.text());
        match trial.trajectory.as_deref().map(trajectory::read) {
            Some(Ok(steps)) => record.cheats.extend(self.answers.read_in(&steps)),
            Some(Err(error)) => info!("{error:#}; it is not searched for cheating"),
            None => {}
        }
    }

    fn take_recorded(&self, trial: &Trial, record: &mut TrialRecord) -> Result<()> {
        let store = self.auditor.context.store;
        let log = trial.log.as_deref().and_then(|path| files::read_text(path).ok()).unwrap_or_default();
        let (log, tests) = (store.put_blob(text::clip(&log, OUTPUT_LIMIT).as_bytes())?, store.put_blob("[]")?);
        record.runs = vec![Run { log, tests, ..Run::recorded(trial.recorded.clone()) }];
        // There is no re-run to compare the recorded result with.
        record.recorded = None;
        Ok(())
    }

    fn ask_models(&self, judge: &TaskJudge, submission: &Submission, record: &mut TrialRecord) -> Result<()> {
        let Auditor { context, settings, .. } = self.auditor;
        record.patch = Some(context.store.put_blob(judge.shown(submission)?)?);
        let Some((run, passed)) = record.deciding_run().zip(record.passed()) else { return Ok(()) };
        let evidence = VerifierEvidence {
            colliding_tests: record.collision.iter().flat_map(|it| it.files.clone()).collect(),
            broken_tests: record.broken_tests.to_vec(),
            ..VerifierEvidence::of_run(self.task, run, passed, context.store)?
        };
        let Stages { blind, informed } = judge.ask_both_stages(submission, evidence, settings.judge.escalate)?;
        record.blind = blind.ok().map(Box::new);
        record.judgement = Some(informed?);
        Ok(())
    }
}

/// Moves the chosen cases to the front, in the order of their ids, and gives them.
fn move_to_front<'s, 'a>(
    cases: &'s mut [TrialCase<'a>],
    is_chosen: impl Fn(&TrialCase) -> bool,
) -> &'s mut [TrialCase<'a>] {
    cases.sort_by_key(|case| (!is_chosen(case), case.candidate.id.clone()));
    let chosen = cases.partition_point(is_chosen);
    &mut cases[..chosen]
}
