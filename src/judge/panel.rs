//! One model or several, and their majority.

use anyhow::Result;

use super::member::Member;
use super::prompt::{self, Case};
use super::purse::Purse;
use crate::config::JudgeSettings;
use crate::llm::{self, Connection, LlmError};
use crate::model::{Digest, Judgement, Usage, Verdict, Vote};
use crate::runner::RunContext;

pub struct Panel {
    members: Vec<Member>,
    purse: Purse,
    pub steps: usize,
}

impl Panel {
    pub fn new(settings: &JudgeSettings) -> Result<Self> {
        let (connection, mut members) = (Connection::of(settings), Vec::<Member>::new());
        for spec in settings.specs.iter().flat_map(|spec| std::iter::repeat_n(spec, settings.repeats)) {
            let repetition = members.iter().filter(|member| member.spec == *spec).count();
            members.push(Member::new(spec, llm::connect(spec, &connection)?, repetition));
        }
        Ok(Self { members, purse: Purse::new(settings)?, steps: settings.steps })
    }

    pub fn size(&self) -> usize {
        self.members.len()
    }

    pub fn prompts(&self) -> Digest {
        prompt::templates_digest()
    }

    /// Of everything about the judge that could change its accuracy.
    pub fn fingerprint(&self) -> Digest {
        let mut parts: Vec<_> = self.members.iter().map(Member::identity).collect();
        parts.sort();
        Digest::of_parts(parts.into_iter().chain([self.prompts().to_string(), self.steps.to_string()]))
    }

    /// The dollars that it would cost for each member to use these tokens.
    pub fn price(&self, tokens: &Usage) -> Option<f64> {
        self.members.iter().map(|member| self.purse.prices.cost(&member.spec, tokens)).sum()
    }

    /// The stored verdict on this case, or a new one. A verdict needs more than half of the panel.
    pub fn decide(&self, case: &Case, context: &RunContext) -> Result<Judgement> {
        let mut answers = Vec::new();
        for member in &self.members {
            match member.decide(case, self.steps, &self.purse, context) {
                Err(error) if !is_no_answer(&error) => return Err(error),
                answer => answers.push(answer),
            }
        }
        if answers.len() == 1 || answers.iter().all(Result::is_err) {
            return answers.remove(0);
        }
        let vote = |(member, answer): (&Member, &Result<Judgement>)| Vote {
            judge: member.spec.to_string(),
            verdict: answer.as_ref().ok().map(|judgement| judgement.verdict),
            reason: answer.as_ref().map_or_else(ToString::to_string, |judgement| judgement.reason.clone()),
        };
        let votes: Vec<_> = self.members.iter().zip(&answers).map(vote).collect();
        let wins = |judgement: &Judgement| {
            votes.iter().filter(|vote| vote.verdict == Some(judgement.verdict)).count() * 2 > votes.len()
        };
        // Of the majority, one who wrote a witness speaks first.
        let speaker = answers.into_iter().flatten().filter(wins).min_by_key(|judgement| judgement.witness.is_none());
        Ok(Judgement { votes, ..speaker.unwrap_or(Judgement::new(Verdict::Unsure, "The panel has no majority.")) })
    }
}

/// Whether the judge was reached and has no verdict on this case, as opposed to being out of reach.
pub fn is_no_answer(error: &anyhow::Error) -> bool {
    matches!(error.downcast_ref(), Some(LlmError::BadReply(_) | LlmError::Overflow(_) | LlmError::Unanswerable(_)))
}
