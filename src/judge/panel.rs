//! Asks one model or several for a verdict, and takes their majority.

use std::sync::Arc;

use anyhow::Result;

use super::prompt::{self, Question};
use super::tools::RepositoryTools;
use crate::agent::{Agent, Budget, model_error};
use crate::config::JudgeSettings;
use crate::llm::{self, Connection, LlmError};
use crate::model::{Digest, Judgement, Usage, Verdict, Vote};
use crate::runner::RunContext;

pub struct Panel {
    members: Vec<Agent>,
    budget: Arc<Budget>,
    pub steps: usize,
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
        Ok(Self { members, budget, steps: settings.steps })
    }

    pub fn size(&self) -> usize {
        self.members.len()
    }

    pub fn prompts(&self) -> Digest {
        prompt::templates_digest()
    }

    /// Identifies everything about the judge, other than its scripts, that could change its accuracy.
    pub fn fingerprint(&self) -> Digest {
        let mut parts: Vec<_> = self.members.iter().map(Agent::identity).collect();
        parts.sort();
        Digest::of_parts(parts.into_iter().chain([self.prompts().to_string(), self.steps.to_string()]))
    }

    /// Identifies the scripts of the members that are commands.
    pub fn scripts(&self) -> Option<Digest> {
        let mut scripts: Vec<_> = self.members.iter().filter_map(Agent::scripts).map(Digest::as_str).collect();
        scripts.sort_unstable();
        (!scripts.is_empty()).then(|| Digest::of_parts(scripts))
    }

    /// Gives the dollars that it would cost for each member to use these tokens.
    pub fn price(&self, tokens: &Usage) -> Option<f64> {
        self.members.iter().map(|member| self.budget.prices.cost(&member.spec, tokens)).sum()
    }

    /// Gives the stored verdict on this question, or a new one. A verdict needs more than half of the panel.
    pub fn decide(&self, question: &Question, context: &RunContext) -> Result<Judgement> {
        let tools = question.runner.map(|runner| RepositoryTools { runner, submission: question.submission });
        let mut answers = Vec::new();
        for member in &self.members {
            let answer = member.ask(question, tools.as_ref().map(|tools| tools as _), context);
            if answer.is_err() && !model_error(&answer).is_some_and(LlmError::is_no_answer) {
                return answer;
            }
            answers.push(answer);
        }
        if answers.len() == 1 || answers.iter().all(Result::is_err) {
            return answers.remove(0);
        }
        let vote = |(member, answer): (&Agent, &Result<Judgement>)| Vote {
            judge: member.spec.to_string(),
            verdict: answer.as_ref().ok().map(|judgement| judgement.verdict),
            reason: answer.as_ref().map_or_else(ToString::to_string, |judgement| judgement.reason.clone()),
        };
        let votes: Vec<_> = self.members.iter().zip(&answers).map(vote).collect();
        let wins = |judgement: &Judgement| {
            votes.iter().filter(|vote| vote.verdict == Some(judgement.verdict)).count() * 2 > votes.len()
        };
        // Within the majority, an answer with a witness is preferred.
        let chosen = answers.into_iter().flatten().filter(wins).min_by_key(|judgement| judgement.witness.is_none());
        Ok(Judgement { votes, ..chosen.unwrap_or(Judgement::new(Verdict::Unsure, "The panel has no majority.")) })
    }
}
