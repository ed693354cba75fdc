//! One trial is verified, then judged, and then verified again if the two disagree.

use anyhow::Result;
use tracing::info;

use super::{Auditor, collision};
use crate::agent::model_error;
use crate::config::Escalate;
use crate::input::{results, trajectory};
use crate::judge::cheating::Answers;
use crate::judge::{ChosenJudge, Panel, Question, VerifierEvidence};
use crate::llm::LlmError;
use crate::model::{
    Candidate, Exclusion, Grade, Judgement, RepositoryView, Run, Submission, Task, TestResult, Trial, TrialRecord,
    Verdict,
};
use crate::runner::{Case, Stage, TaskRunner};
use crate::store::Key;
use crate::util::process::OUTPUT_LIMIT;
use crate::util::{files, text};

/// A trial's case holds the record that is being filled in, and the trial as it was found.
pub type TrialCase<'a> = Case<(TrialRecord, &'a Trial)>;

/// What the trials of one task share.
pub struct TaskContext<'a> {
    pub auditor: &'a Auditor<'a>,
    pub benchmark: &'a str,
    pub task: &'a Task,
    /// This is `None` when results are taken as recorded.
    pub runner: Option<TaskRunner<'a>>,
    pub empty_tests: Vec<TestResult>,
    pub repository: RepositoryView,
    pub answers: Answers,
}

impl TaskContext<'_> {
    /// Does one stage and names the next.
    pub fn advance(&self, case: &mut TrialCase, stage: Stage) -> Result<Option<Stage>> {
        let Case { candidate, record: (record, trial), excluded } = case;
        match (stage, &self.runner) {
            (Stage::Judge, _) => match self.auditor.judge {
                judge if candidate.submission == Submission::NOTHING => {
                    record.judgement = Some(Judgement::new(Verdict::Incorrect, "The patch is empty."));
                    record.blind = record.judgement.clone().filter(|_| judge.panel().is_some()).map(Box::new);
                }
                ChosenJudge::Panel(panel) => {
                    let asked = self.ask_panel(panel, &candidate.submission, record);
                    asked.map_err(|error| self.note_judge_failure(panel, &candidate.submission, error))?;
                }
                ChosenJudge::Direct(judge) => match judge.judge(self.benchmark, self.task, candidate) {
                    Ok(judgement) => record.judgement = Some(judgement),
                    Err(error) => *excluded = Some(Exclusion::JudgeError.because(error.to_string())),
                },
            },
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

    fn verify(&self, runner: &TaskRunner, candidate: &Candidate, record: &mut TrialRecord) -> Result<()> {
        let (repeats, harness) = (self.auditor.settings.repeats, record.harness);
        // A run that contradicts the judge, or before that the recorded result, has to be confirmed.
        let expected = record.correct().or(record.recorded.and_then(Grade::passed)).map(Grade::of);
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
        Ok(())
    }

    /// A judge can be up and still fail on one trial every time, which must not keep the audit unfinished.
    fn note_judge_failure(&self, panel: &Panel, submission: &Submission, error: anyhow::Error) -> anyhow::Error {
        if !matches!(error.downcast_ref(), Some(LlmError::Unavailable { .. })) {
            return error;
        }
        let (context, judge) = (self.auditor.context, panel.fingerprint());
        let is_up = || {
            // The number keeps a stored answer from standing in for a new one.
            let prompt = format!("Change nothing. This is request {}.", fastrand::u64(..));
            panel.decide(&Question::bare(&prompt, &Submission::NOTHING), context).is_ok()
        };
        let key = Key::new("failure", &[judge.as_str(), self.benchmark, &self.task.id, &submission.identity()]);
        context.note_failure(&key, error, is_up)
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

    fn ask_panel(&self, panel: &Panel, submission: &Submission, record: &mut TrialRecord) -> Result<()> {
        let (context, prompt, repository) = (self.auditor.context, &self.task.prompt(), &self.repository);
        let runner = self.runner.as_ref();
        let changes =
            runner.filter(|_| !submission.is_patch()).map(|runner| runner.changes_by(submission)).transpose()?;
        let changes = changes.as_deref();
        // A reviewer is shown what the judge is.
        record.patch = Some(context.store.put_blob(submission.shown(changes))?);
        let question = Question { prompt, submission, changes, repository, runner, evidence: None };
        // The informed stage is final, so it is worth asking even without a blind verdict.
        let blind = panel.decide(&question, context);
        if !model_error(&blind).is_some_and(LlmError::is_no_answer) {
            record.blind = Some(blind?.into());
        }

        let Some((run, passed)) = record.deciding_run().zip(record.passed()) else { return Ok(()) };
        let agrees = record.blind.as_ref().is_some_and(|blind| blind.verdict.correct() == Some(passed));
        // The blind stage knows nothing of a collision.
        let agrees = agrees && record.collision.is_none();
        record.judgement = if agrees && self.auditor.settings.judge.escalate == Escalate::Disagreements {
            record.blind.as_deref().cloned()
        } else {
            let mut evidence = VerifierEvidence::of_run(self.task, run, passed, context.store)?;
            evidence.colliding_tests = record.collision.iter().flat_map(|it| it.files.clone()).collect();
            Some(panel.decide(&Question { evidence: Some(&evidence), ..question }, context)?)
        };
        Ok(())
    }
}
