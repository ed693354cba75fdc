//! Judges the submissions of one task: against one list of requirements, in two stages, and with second opinions.

use anyhow::Result;
use parking_lot::Mutex;

use super::prompt::{JudgeStage, Question};
use super::requirements::{self, RequirementsQuestion, WrittenList};
use super::task_question::Posed;
use super::tools::RepositoryTools;
use super::{Panel, Role, TaskQuestion, VerifierEvidence, regressions};
use crate::agent::{Answer, Tools, is_outage, model_error};
use crate::config::Escalate;
use crate::llm::LlmError;
use crate::model::{
    FaultGrade, Folder, Judgement, RepositoryView, Requirements, SecondOpinion, Submission, Task, Verdict,
};
use crate::runner::{RunContext, TaskRunner};
use crate::store::Key;

pub struct TaskJudge<'a> {
    pub panel: &'a Panel,
    pub context: &'a RunContext<'a>,
    task: &'a Task,
    /// This is `None` when the task has no sandbox, as when results are taken as recorded.
    pub runner: Option<&'a TaskRunner<'a>>,
    repository: RepositoryView,
    /// The first question that needs the list asks for it.
    requirements: Mutex<Option<Requirements>>,
    /// Where the list is yet to be stored, if an outage has left it empty.
    unstored: Mutex<Option<Key>>,
}

/// The answers of the two stages. The informed one counts, so the blind one may be missing.
pub struct Stages {
    pub blind: Result<Judgement>,
    pub informed: Result<Judgement>,
}

impl<'a> TaskJudge<'a> {
    /// `submissions` are all that will be judged. `requirements` are the user's own, if there are any.
    pub fn new<'s>(
        panel: &'a Panel,
        context: &'a RunContext<'a>,
        task: &'a Task,
        runner: Option<&'a TaskRunner<'a>>,
        submissions: impl Iterator<Item = &'s Submission>,
        requirements: Option<Requirements>,
    ) -> Result<Self> {
        let repository = runner.map(|runner| runner.view_for(submissions)).transpose()?.unwrap_or_default();
        Ok(Self {
            panel,
            context,
            task,
            runner,
            repository,
            requirements: Mutex::new(requirements),
            unstored: Mutex::default(),
        })
    }

    /// Gives the list that the submissions were judged against, if any was judged.
    pub fn requirements(&self) -> Option<Requirements> {
        self.requirements.lock().clone()
    }

    /// Gives what the judge is shown of a submission, which a reviewer is shown too.
    pub fn shown(&self, submission: &Submission) -> Result<Vec<u8>> {
        Ok(submission.shown(self.changes_by(submission)?.as_deref()).into_owned())
    }

    /// Gives the repository's own tests that pass on the base and the reference, and fail on the submission.
    pub fn broken_tests(&self, submission: &Submission) -> Result<Vec<String>> {
        match self.runner.filter(|_| !self.panel.suite_timeout.is_zero() && !self.is_reference(submission)) {
            Some(runner) => regressions::in_repository(runner, submission, self.panel.suite_timeout),
            None => Ok(Vec::new()),
        }
    }

    /// A blind stage without a usable answer is no error. Any other failure of it is, and then nothing more is asked.
    pub fn ask_both_stages(
        &self,
        submission: &Submission,
        mut evidence: VerifierEvidence,
        escalate: Escalate,
    ) -> Result<Stages> {
        let blind = self.ask(submission, JudgeStage::Blind);
        let blind = if model_error(&blind).is_some_and(LlmError::is_no_answer) { blind } else { Ok(blind?) };
        // The blind stage knows nothing of a collision, or of broken tests.
        let has_news = !evidence.colliding_tests.is_empty() || !evidence.broken_tests.is_empty();
        let agreeing =
            blind.as_ref().ok().filter(|blind| blind.verdict.correct() == Some(evidence.passed) && !has_news);
        if self.is_reference(submission) {
            // A judge that took the submission for the benchmark's own answer would go easy on it.
            *evidence.reference.to_mut() = Folder::default();
        }
        let informed = match agreeing {
            Some(blind) if escalate == Escalate::Disagreements => Ok(blind.clone()),
            _ if evidence.passed => self.ask(submission, JudgeStage::FollowUp(&evidence)),
            // A judge that has just called a patch correct would be slow to accept a test that fails it.
            _ => self.ask(submission, JudgeStage::Informed(&evidence)),
        };
        Ok(Stages { blind, informed })
    }

    /// Asks for the final verdict alone, in a conversation of its own.
    pub fn ask_informed(&self, submission: &Submission, evidence: &VerifierEvidence) -> Result<Judgement> {
        self.ask(submission, JudgeStage::Informed(evidence))
    }

    /// Asks one member a question about the task as a whole. By default its tools work on the base.
    pub fn consult<A: Answer>(&self, role: Role, question: &TaskQuestion, tools: Option<&dyn Tools>) -> Result<A> {
        let (listed, on_base) = (self.list_requirements()?, self.tools_on_base());
        let posed =
            Posed { question, prompt: &self.task.prompt(), requirements: &listed.list, repository: &self.repository };
        self.panel.member(role)?.ask(&posed, tools.or(on_base.as_ref().map(|tools| tools as _)), self.context)
    }

    /// A judge can be up and still fail on one subject every time, which must not keep the work unfinished.
    pub fn note_failure(&self, subject: &[&str], error: anyhow::Error) -> anyhow::Error {
        if !is_outage(&error) {
            return error;
        }
        let key = Key::new("failure", &[&[self.panel.fingerprint().as_str()], subject].concat());
        self.context.note_failure(&key, error, || self.panel.is_up(self.context))
    }

    /// Gets a second opinion on each fault of a passing submission that would otherwise be material.
    pub fn ask_second_opinions(
        &self,
        submission: &Submission,
        judgement: &mut Judgement,
        broken_tests: &[String],
    ) -> Result<()> {
        let is_incorrect = judgement.verdict == Verdict::Incorrect;
        for fault in judgement.faults.iter_mut().filter(|fault| is_incorrect && fault.grade() == FaultGrade::Material) {
            let answer = self.ask(submission, JudgeStage::SecondOpinion { fault, broken_tests });
            let has_failed = model_error(&answer).is_some_and(|error| match error {
                LlmError::Unavailable { .. } => self.panel.is_up(self.context),
                other => other.is_no_answer(),
            });
            fault.second_opinion = Some(match answer {
                Ok(Judgement { verdict, reason, .. }) => SecondOpinion { verdict: Some(verdict), reason },
                Err(error) if has_failed => SecondOpinion { verdict: None, reason: error.to_string() },
                Err(error) => return Err(error),
            });
        }
        Ok(())
    }

    fn is_reference(&self, submission: &Submission) -> bool {
        *submission == Submission::Reference || self.task.sole_reference_patch() == Some(&submission.text())
    }

    fn changes_by(&self, submission: &Submission) -> Result<Option<String>> {
        self.runner.filter(|_| !submission.is_patch()).map(|runner| runner.changes_by(submission)).transpose()
    }

    fn ask(&self, submission: &Submission, stage: JudgeStage) -> Result<Judgement> {
        let (listed, changes) = (self.requirements_or_none()?, self.changes_by(submission)?);
        let (prompt, requirements, changes) = (&self.task.prompt(), &listed.list, changes.as_deref());
        let (repository, runner) = (&self.repository, self.runner);
        let question = Question { prompt, requirements, submission, changes, repository, runner, stage };
        let answer = self.panel.decide(&question, self.context)?;
        // The list is final once a verdict rests on it, even if an outage is why it is empty.
        self.unstored.lock().take().iter().try_for_each(|key| self.context.store.put(key, &listed))?;
        Ok(answer)
    }

    /// Gives the task's requirements, which the first member lists once. An outage is an error.
    pub fn list_requirements(&self) -> Result<Requirements> {
        self.list(|_, outage| Err(outage))
    }

    /// A verdict can do without the list, so it does not wait for the end of an outage.
    fn requirements_or_none(&self) -> Result<Requirements> {
        self.list(|key, outage| {
            *self.unstored.lock() = Some(key);
            Ok(requirements::none(&outage.to_string()))
        })
    }

    fn list(&self, on_outage: impl FnOnce(Key, anyhow::Error) -> Result<Requirements>) -> Result<Requirements> {
        let mut known = self.requirements.lock();
        if let Some(known) = &*known {
            return Ok(known.clone());
        }
        let (writer, on_base, prompt) = (self.panel.member(Role::Writer)?, self.tools_on_base(), &self.task.prompt());
        let (question, store) = (RequirementsQuestion { prompt, repository: &self.repository }, self.context.store);
        let tools = on_base.as_ref().map(|tools| tools as &dyn Tools);
        let key = writer.key("requirements", &question, tools, store)?;
        let listed = store.once(&key, || {
            let draft = writer.ask::<WrittenList>(&question, tools, self.context);
            match model_error(&draft) {
                Some(error) if error.is_no_answer() => Ok(requirements::none(&error.to_string())),
                _ => Ok(draft?.checked(prompt)),
            }
        });
        let listed = listed.or_else(|error| if is_outage(&error) { on_outage(key, error) } else { Err(error) })?;
        Ok(known.insert(listed).clone())
    }

    fn tools_on_base(&self) -> Option<RepositoryTools<'a>> {
        static BASE: Submission = Submission::NOTHING;
        self.runner.map(|runner| RepositoryTools { runner, submission: &BASE })
    }
}
