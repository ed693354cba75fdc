//! One trial on its way through the audit: verify, judge, and run a disagreement again.

use std::sync::Arc;

use anyhow::Result;

use super::Auditor;
use crate::config::Escalate;
use crate::judge::{self, Hindsight, Judge, ModelJudge};
use crate::lab::Station;
use crate::llm::LlmError;
use crate::model::{Exclusion, Grade, Judgement, RepositoryView, Run, TestResult, TrialRecord, Verdict};
use crate::results;
use crate::verify::Subject;

/// What the trials of one task share.
pub struct Ground<'a> {
    pub auditor: &'a Auditor<'a>,
    pub benchmark: &'a str,
    pub station: Station<'a>,
    pub reference_tests: Vec<TestResult>,
    pub repository: RepositoryView,
}

pub struct Case<'a> {
    pub ground: Arc<Ground<'a>>,
    pub record: TrialRecord,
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
            let subject = format!("{}, trial {}", self.record.task, self.record.id);
            self.record.gap = Some(self.ground.auditor.lab.exclude(&subject, &error));
            return None;
        }
        match stage {
            Stage::Verify => self.record.passed().map(|_| Stage::Judge),
            Stage::Judge => self.record.disagrees_with_judge().then_some(Stage::RunAgain),
            Stage::RunAgain => None,
        }
    }

    fn verify(&mut self) -> Result<()> {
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
            self.record.missing_tests =
                results::unexplained_missing(&auditor.lab.store.tests(run)?, &self.ground.reference_tests);
        }
        Ok(())
    }

    fn run_while(&mut self, wanted: impl Fn(&[Run]) -> bool) -> Result<()> {
        self.ground.station.run_while(Subject::Patch(&self.patch), &mut self.record.runs, wanted)
    }

    fn judge(&mut self) -> Result<()> {
        let record = &mut self.record;
        match self.ground.auditor.judge {
            judge if self.patch.is_empty() => {
                record.judgement = Some(Judgement::new(Verdict::Incorrect, "The patch is empty."));
                record.blind = record.judgement.clone().filter(|_| matches!(judge, Judge::Model(_)));
            }
            Judge::Labels(labels) => match labels.get(self.ground.benchmark, &record.task, &record.id) {
                Some(label) => record.judgement = Some(label.clone()),
                None => {
                    record.gap = Some(
                        Exclusion::JudgeError
                            .because(format!("the labels have no row for task {}, trial {}", record.task, record.id)),
                    )
                }
            },
            Judge::Model(model) => self.ask(model)?,
        }
        Ok(())
    }

    fn ask(&mut self, model: &ModelJudge) -> Result<()> {
        let (auditor, task) = (self.ground.auditor, self.ground.station.task);
        let case = judge::Case { prompt: &task.prompt, patch: &self.patch, repository: &self.ground.repository };
        self.record.blind = match model.decide(&case.blind()?, auditor.lab.store, auditor.lab.cancel) {
            // The informed stage is final, so it is worth asking even without a blind verdict.
            Err(error) if matches!(error.downcast_ref(), Some(LlmError::BadReply(_))) => None,
            verdict => Some(verdict?),
        };

        let Some((run, passed)) = self.record.deciding_run().zip(self.record.passed()) else { return Ok(()) };
        let agrees = self.record.blind.as_ref().is_some_and(|blind| blind.verdict.correct() == Some(passed));
        self.record.judgement = if agrees && auditor.settings.judge.escalate == Escalate::Disagreements {
            self.record.blind.clone()
        } else {
            let hindsight = Hindsight {
                task,
                passed,
                tests: &auditor.lab.store.tests(run)?,
                log: &auditor.lab.store.text(&run.log)?,
            };
            Some(model.decide(&case.informed(&hindsight)?, auditor.lab.store, auditor.lab.cancel)?)
        };
        Ok(())
    }
}
