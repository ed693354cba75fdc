//! Asks one model or several for a verdict, and takes their majority.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::prompt::{self, JudgeStage, Question};
use super::tools::RepositoryTools;
use crate::agent::{Agent, Budget, Tools, model_error};
use crate::config::{JudgeSettings, JudgeSpec};
use crate::llm::{self, Connection, LlmError};
use crate::model::{Basis, Digest, Judgement, Standard, Submission, Usage, Verdict, Vote};
use crate::runner::RunContext;
use crate::store::Store;
use crate::util::text;

/// Chooses the member for a question that is not put to a vote.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// The first member writes requirements, maps and solutions.
    Writer,
    /// The last member reviews what was written, so that it is another model where the panel has one.
    Reviewer,
}

pub struct Panel {
    members: Vec<Agent>,
    budget: Arc<Budget>,
    pub steps: usize,
    /// How long the repository's own tests may take on one submission.
    pub suite_timeout: Duration,
}

impl Panel {
    pub fn new(settings: &JudgeSettings) -> Result<Self> {
        let (connection, budget) = (Connection::of(settings), Arc::new(Budget::new(settings)?));
        let mut members = Vec::<Agent>::new();
        for spec in settings.specs.iter().flat_map(|spec| std::iter::repeat_n(spec, settings.repeats)) {
            let repetition = members.iter().filter(|member| member.spec == *spec).count();
            let llm = llm::connect(spec, &connection)?;
            members.push(Agent::new(spec, llm, repetition, settings.steps, budget.clone()));
        }
        Ok(Self { members, budget, steps: settings.steps, suite_timeout: settings.suite_timeout })
    }

    /// Makes the panel for a command whose questions no table of labels could answer.
    pub fn of_models(settings: &JudgeSettings) -> Result<Self> {
        settings.validate()?;
        let is_table = matches!(settings.specs[..], [JudgeSpec::Labels(_)]);
        ensure!(!is_table, "labels cannot answer new cases; give --judge a model or a command");
        Self::new(settings)
    }

    pub fn size(&self) -> usize {
        self.members.len()
    }

    pub fn prompts(&self) -> Digest {
        prompt::templates_digest()
    }

    /// Identifies everything about the judge, other than its scripts, that could change its accuracy.
    pub fn fingerprint(&self) -> Digest {
        self.fingerprint_with(self.prompts().as_str())
    }

    /// Gives the fingerprint that this judge had with other prompts, which have this digest.
    pub fn fingerprint_with(&self, prompts: &str) -> Digest {
        let mut parts: Vec<_> = self.members.iter().map(Agent::identity).collect();
        parts.sort();
        Digest::of_parts(parts.into_iter().chain([prompts.to_owned(), self.steps.to_string()]))
    }

    /// Identifies the scripts of the members that are commands.
    pub fn scripts(&self) -> Option<Digest> {
        let mut scripts: Vec<_> = self.members.iter().filter_map(Agent::scripts).map(Digest::as_str).collect();
        scripts.sort_unstable();
        (!scripts.is_empty()).then(|| Digest::of_parts(scripts))
    }

    /// Gives the dollars that these tokens would cost if the members shared them evenly.
    pub fn mean_price(&self, tokens: &Usage) -> Option<f64> {
        let costs = self.members.iter().map(|member| self.budget.prices.cost(&member.spec, tokens));
        Some(costs.sum::<Option<f64>>()? / self.size() as f64)
    }

    pub fn downgrades(&self, store: &Store) -> Result<Vec<String>> {
        let of_members = self.members.iter().map(|member| member.downgrades(store)).collect::<Result<Vec<_>>>()?;
        Ok(Vec::from_iter(of_members.into_iter().flatten().collect::<BTreeSet<_>>()))
    }

    pub(super) fn member(&self, role: Role) -> Result<&Agent> {
        if role == Role::Writer { self.members.first() } else { self.members.last() }.context("the panel has no member")
    }

    /// Tells an outage from a failure that only one question meets.
    pub fn is_up(&self, context: &RunContext) -> bool {
        // The number keeps a stored answer from standing in for a new one.
        let prompt = format!("Change nothing. This is request {}.", fastrand::u64(..));
        self.decide(&Question::bare(&prompt, &Submission::NOTHING), context).is_ok()
    }

    /// Gives the stored verdict on this question, or a new one. A verdict needs more than half of the panel.
    pub fn decide(&self, question: &Question, context: &RunContext) -> Result<Judgement> {
        let mut answers = Vec::new();
        for member in &self.members {
            let answer = ask(member, question, context);
            if answer.is_err() && !model_error(&answer).is_some_and(LlmError::is_no_answer) {
                return answer;
            }
            answers.push(answer);
        }
        if answers.len() == 1 || answers.iter().all(Result::is_err) {
            return answers.remove(0);
        }
        let vote = |(member, answer): (&Agent, &Result<Judgement>)| Vote {
            judge: member.spec.description(),
            verdict: answer.as_ref().ok().map(|judgement| judgement.verdict),
            grade: answer.as_ref().ok().and_then(Judgement::grade),
            reason: answer.as_ref().map_or_else(ToString::to_string, |judgement| judgement.reason.clone()),
        };
        let votes: Vec<_> = self.members.iter().zip(&answers).map(vote).collect();
        let chosen = majority(answers.into_iter().flatten().collect(), votes.len());
        Ok(Judgement { votes, ..chosen.unwrap_or(Judgement::new(Verdict::Unsure, "The panel has no majority.")) })
    }
}

/// Asks one member, and checks the quotes in its answer.
fn ask(member: &Agent, question: &Question, context: &RunContext) -> Result<Judgement> {
    let tools = question.runner.map(|runner| RepositoryTools { runner, submission: question.submission });
    let (tools, mut question) = (tools.as_ref().map(|tools| tools as &dyn Tools), *question);
    // A member that gave no blind verdict has no conversation to continue.
    if let JudgeStage::FollowUp(evidence) = question.stage
        && !member.has_answered::<Judgement>(
            &Question { stage: JudgeStage::Blind, ..question },
            tools,
            context.store,
        )?
    {
        question.stage = JudgeStage::Informed(evidence);
    }
    let mut judgement: Judgement = member.ask(&question, tools, context)?;
    check_quotes(&mut judgement, question.prompt);
    Ok(judgement)
}

/// Marks the faults that are said to be stated, and whose quotes the prompt lacks.
pub fn check_quotes(judgement: &mut Judgement, prompt: &str) {
    for fault in &mut judgement.faults {
        fault.is_misquoted = fault.basis == Basis::Stated && !text::has_quote(prompt, &fault.quote);
    }
}

/// Chooses the answer that speaks for the panel. It has a material fault only if more than half of the members see one.
fn majority(answers: Vec<Judgement>, members: usize) -> Option<Judgement> {
    let is_majority = |holds: &dyn Fn(&Judgement) -> bool| answers.iter().filter(|it| holds(it)).count() * 2 > members;
    let is_material = |answer: &Judgement| answer.verdict_under(Standard::Material) == Verdict::Incorrect;
    let has_material_fault = is_majority(&is_material);
    let agreeing = answers.iter().filter(|answer| is_majority(&|other| other.verdict == answer.verdict));
    // Within the majority, an answer with a witness is preferred.
    let lacks_witness = |answer: &&Judgement| answer.witnesses(Standard::Strict).next().is_none();
    agreeing.filter(|answer| is_material(answer) == has_material_fault).min_by_key(lacks_witness).cloned()
}
