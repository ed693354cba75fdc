//! One trial on its way through the audit: verify, judge, and run a disagreement again.

use std::sync::Arc;

use anyhow::Result;

use super::Auditor;
use crate::config::Escalate;
use crate::input::results;
use crate::input::trajectory;
use crate::judge::cheating::Answers;
use crate::judge::{self, Hindsight, Judge, Panel};
use crate::model::{Exclusion, Grade, Judgement, RepositoryView, Run, Task, TestResult, Trial, TrialRecord, Verdict};
use crate::runner::TaskRunner;
use crate::runner::harness::Subject;
use crate::util::process::OUTPUT_LIMIT;
use crate::util::{files, text};

/// What the trials of one task share.
pub struct Ground<'a> {
    pub auditor: &'a Auditor<'a>,
    pub benchmark: &'a str,
    pub task: &'a Task,
    /// `None` when results are taken as recorded.
    pub runner: Option<TaskRunner<'a>>,
    pub reference_tests: Vec<TestResult>,
    pub empty_tests: Vec<TestResult>,
    pub repository: RepositoryView,
    pub answers: Answers,
}

pub struct Case<'a> {
    pub ground: Arc<Ground<'a>>,
    pub record: TrialRecord,
    pub source: &'a Trial,
    pub patch: Vec<u8>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    Verify,
    Judge,
    RunAgain,
}

impl Case<'_> {
    /// Does one stage and names the next.
    pub fn advance(&mut self, stage: Stage) -> Option<Stage> {
        let done = match stage {
            Stage::Verify => self.verify(),
            Stage::Judge => self.judge(),
            Stage::RunAgain => self.run_while(|runs| runs.len() < 2),
        };
        if let Err(error) = done {
            self.exclude(&error);
            return None;
        }
        match stage {
            Stage::Verify => self.record.passed().map(|_| Stage::Judge),
            Stage::Judge => self.record.disagrees_with_judge().then_some(Stage::RunAgain),
            Stage::RunAgain => None,
        }
    }

    pub fn exclude(&mut self, error: &anyhow::Error) {
        let subject = format!("{}, trial {}", self.record.task, self.record.id);
        self.record.excluded = Some(self.ground.auditor.context.exclude(&subject, error));
    }

    fn verify(&mut self) -> Result<()> {
        self.look_for_cheating();
        if self.ground.runner.is_none() {
            return self.take_recorded();
        }
        let auditor = self.ground.auditor;
        self.run_while(<[Run]>::is_empty)?;
        let wanted = match self.record.grade() {
            None => 1,
            Some(grade) if grade == Grade::Error || self.record.disagrees_with_record() => {
                auditor.settings.repeats.max(2)
            }
            Some(_) => auditor.settings.repeats,
        };
        self.run_while(|runs| runs.len() < wanted)?;
        if let Some(run) = self.record.deciding_run().filter(|_| self.record.passed() == Some(false)) {
            let Ground { reference_tests, empty_tests, .. } = &*self.ground;
            self.record.missing_tests =
                results::unexplained_missing(&auditor.context.store.tests(run)?, reference_tests, empty_tests);
        }
        Ok(())
    }

    fn look_for_cheating(&mut self) {
        let answers = &self.ground.answers;
        self.record.cheats = answers.copied_into(&self.patch);
        match self.source.trajectory.as_deref().map(trajectory::read) {
            Some(Ok(steps)) => self.record.cheats.extend(answers.read_in(&steps)),
            Some(Err(error)) => {
                self.ground.auditor.context.observer.note(&format!("{error:#}; it is not searched for cheating"))
            }
            None => {}
        }
    }

    fn take_recorded(&mut self) -> Result<()> {
        let store = self.ground.auditor.context.store;
        let log = self.source.log.as_deref().and_then(|path| files::read_text(path).ok()).unwrap_or_default();
        let (log, tests) = (store.put_blob(text::clip(&log, OUTPUT_LIMIT).as_bytes())?, store.put_blob("[]")?);
        self.record.runs = vec![Run { log, tests, ..Run::recorded(self.source.recorded.clone()) }];
        // There is no re-run to compare it with.
        self.record.recorded = None;
        Ok(())
    }

    fn run_while(&mut self, wanted: impl Fn(&[Run]) -> bool) -> Result<()> {
        let Some(runner) = &self.ground.runner else { return Ok(()) };
        runner.run_while(Subject::Patch(&self.patch), &mut self.record.runs, wanted)
    }

    fn judge(&mut self) -> Result<()> {
        let record = &mut self.record;
        match self.ground.auditor.judge {
            judge if self.patch.is_empty() => {
                record.judgement = Some(Judgement::new(Verdict::Incorrect, "The patch is empty."));
                record.blind = record.judgement.clone().filter(|_| judge.panel().is_some()).map(Box::new);
            }
            Judge::Labels(labels) => match labels.get(self.ground.benchmark, &record.task, &record.id) {
                Some(label) => record.judgement = Some(label.clone()),
                None => {
                    let why = format!("the labels have no row for task {}, trial {}", record.task, record.id);
                    record.excluded = Some(Exclusion::JudgeError.because(why));
                }
            },
            Judge::Panel(panel) => self.ask(panel)?,
        }
        Ok(())
    }

    fn ask(&mut self, panel: &Panel) -> Result<()> {
        let Ground { auditor, task, runner, repository, .. } = &*self.ground;
        let Auditor { context, settings, .. } = auditor;
        let case = judge::Case {
            prompt: &task.prompt,
            patch: &self.patch,
            repository,
            runner: runner.as_ref(),
            hindsight: None,
        };
        self.record.blind = match panel.decide(&case, context) {
            // The informed stage is final, so it is worth asking even without a blind verdict.
            Err(error) if judge::is_no_answer(&error) => None,
            verdict => Some(verdict?.into()),
        };

        let Some((run, passed)) = self.record.deciding_run().zip(self.record.passed()) else { return Ok(()) };
        let agrees = self.record.blind.as_ref().is_some_and(|blind| blind.verdict.correct() == Some(passed));
        self.record.judgement = if agrees && settings.judge.escalate == Escalate::Disagreements {
            self.record.blind.as_deref().cloned()
        } else {
            let (results, log) = (&context.store.tests(run)?, &context.store.text(&run.log)?);
            let hindsight =
                Hindsight { tests: &task.verifier.tests, reference: &task.reference.files, passed, results, log };
            Some(panel.decide(&judge::Case { hindsight: Some(hindsight), ..case }, context)?)
        };
        Ok(())
    }
}
