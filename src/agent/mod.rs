//! Holds the one agent loop. A model reads a prompt, uses tools for a while, and gives an answer of the type that was
//! asked for. Every step is cached, unusable replies are asked for again, and a budget limits the cost.

mod answer;
mod budget;
mod conversation;

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::{Result, bail};
use parking_lot::Mutex;
use tracing::{debug, info, warn};

use crate::config::JudgeSpec;
use crate::llm::{Llm, LlmError, Reply, Request, Tool, ToolCall};
use crate::model::Digest;
use crate::runner::RunContext;
use crate::store::{Key, Store};
pub use answer::{Answer, Transcript, parse, read, unreadable};
pub use budget::{Budget, spending};
use conversation::Conversation;
pub use conversation::REMINDER;

const MAX_DIVISOR: usize = 9;
/// After this many calls in a row have used up their retries, the model is taken to be down.
const MAX_OUTAGES: usize = 6;

/// What a model is asked.
pub trait Prompt {
    /// Writes the prompt for a model that has `steps` steps with tools for each question. The room for material is
    /// divided by `divisor`, which grows when the model's context overflows.
    fn render(&self, steps: usize, divisor: usize) -> Result<Rendered>;

    /// Identifies the material that the request may show only in part.
    fn identity(&self) -> String;
}

#[derive(Default)]
pub struct Rendered {
    pub opening: Request,
    /// A second question, whose answer is then the one that counts. The conversation about the first comes from the
    /// store if it was held before, and the provider has it in its cache.
    pub follow_up: Option<String>,
    /// The material that was too long to be shown whole.
    pub left_out: Vec<String>,
}

impl Rendered {
    pub fn text(&self) -> String {
        self.opening.text() + self.follow_up.as_deref().unwrap_or_default()
    }
}

/// What a model may do before it answers.
pub trait Tools {
    fn definitions(&self) -> &'static [Tool];

    /// Identifies the environment that the tools work in.
    fn identity(&self) -> &str;

    /// Runs one call. A mistake in the call is a result for the model to read, and not an error. Tools keep no state,
    /// because a stored step is not run again. Those that need one work it out from the calls that ran `earlier`.
    fn call(&self, call: &ToolCall, earlier: &[ToolCall]) -> Result<String>;
}

pub struct Agent {
    pub spec: JudgeSpec,
    llm: Box<dyn Llm>,
    /// This tells a panel's copies of one model apart.
    repetition: usize,
    max_steps: usize,
    budget: Arc<Budget>,
    /// The failures since the last answer.
    outages: Mutex<Vec<LlmError>>,
}

impl Agent {
    pub fn new(spec: &JudgeSpec, llm: Box<dyn Llm>, repetition: usize, max_steps: usize, budget: Arc<Budget>) -> Self {
        Self { spec: spec.clone(), llm, repetition, max_steps, budget, outages: Mutex::default() }
    }

    pub fn identity(&self) -> String {
        format!("{} #{}", self.llm.identity(), self.repetition)
    }

    pub fn scripts(&self) -> Option<&Digest> {
        self.llm.scripts()
    }

    /// Gives the name under which answers are stored. The scripts that a folder first meets add nothing to it, so
    /// a folder from a vaudit that did not look at scripts keeps its answers.
    fn identity_in(&self, store: &Store) -> Result<String> {
        let Some(scripts) = self.scripts() else { return Ok(self.identity()) };
        let first: Digest = store.once(&Key::new("scripts", &[&self.llm.identity()]), || Ok(scripts.clone()))?;
        if first == *scripts {
            return Ok(self.identity());
        }
        info!("the script of {} has changed, so the answers of its earlier versions are not used", self.spec);
        Ok(format!("{} {scripts}", self.identity()))
    }

    /// Names what is stored about this prompt. `kind` says what that is.
    pub fn key(
        &self,
        kind: &'static str,
        prompt: &dyn Prompt,
        tools: Option<&dyn Tools>,
        store: &Store,
    ) -> Result<Key> {
        let tools = tools.filter(|_| self.max_steps > 0);
        let (identity, text) = (self.identity_in(store)?, self.render(prompt, tools, 1)?.text());
        Ok(Key::new(kind, &[&identity, &text, &prompt.identity(), tools.map_or("", Tools::identity)]))
    }

    fn render(&self, prompt: &dyn Prompt, tools: Option<&dyn Tools>, divisor: usize) -> Result<Rendered> {
        let mut rendered = prompt.render(tools.map_or(0, |_| self.max_steps), divisor)?;
        rendered.opening.tools = tools.map_or(&[], Tools::definitions);
        Ok(rendered)
    }

    pub fn has_answered<A: Answer>(
        &self,
        prompt: &dyn Prompt,
        tools: Option<&dyn Tools>,
        store: &Store,
    ) -> Result<bool> {
        Ok(store.get::<A>(&self.key(A::NAME, prompt, tools, store)?)?.is_some())
    }

    /// Gives the stored answer to this prompt, or else asks the model.
    pub fn ask<A: Answer>(&self, prompt: &dyn Prompt, tools: Option<&dyn Tools>, context: &RunContext) -> Result<A> {
        let tools = tools.filter(|_| self.max_steps > 0);
        context.store.once(&self.key(A::NAME, prompt, tools, context.store)?, || {
            let mut divisor = 1;
            loop {
                let rendered = self.render(prompt, tools, divisor)?;
                let text = rendered.text();
                let answer = Conversation { agent: self, prompt, tools, divisor, context }.hold(rendered);
                divisor *= 3;
                match model_error(&answer) {
                    Some(LlmError::Overflow(why))
                        if divisor <= MAX_DIVISOR && self.render(prompt, tools, divisor)?.text() != text =>
                    {
                        warn!("{} starts again with less material: {why}", self.spec);
                    }
                    _ => return answer,
                }
            }
        })
    }

    /// Gives the downgrades of this command's calls, and of the earlier calls that the folder holds answers from.
    pub fn downgrades(&self, store: &Store) -> Result<BTreeSet<String>> {
        let key = Key::new("downgrades", &[&self.llm.identity()]);
        let mut all: BTreeSet<String> = store.get(&key)?.unwrap_or_default();
        all.extend(self.llm.downgrades().iter().map(|downgrade| format!("{}: {downgrade}", self.spec)));
        store.put(&key, &all).map(|()| all)
    }

    fn call(&self, request: &Request, context: &RunContext) -> Result<Reply> {
        if let Some(outage) = self.outages.lock().get(MAX_OUTAGES - 1) {
            bail!(outage.clone());
        }
        debug!("asking {}, step {}", self.spec, request.turns.len() + 1);
        let ask = |spent: &mut _| self.llm.ask(request, spent, context.cancel);
        let reply = self.budget.pay(&self.spec, request, context.store, ask);
        match model_error(&reply) {
            Some(outage @ LlmError::Unavailable { .. }) => self.outages.lock().push(outage.clone()),
            _ => self.outages.lock().clear(),
        }
        reply
    }
}

/// Gives the error of a model, as opposed to one of a sandbox or the store.
pub fn model_error<T>(result: &Result<T>) -> Option<&LlmError> {
    result.as_ref().err()?.downcast_ref()
}

/// Tells whether the model could not be reached, so that waiting may help.
pub fn is_outage(error: &anyhow::Error) -> bool {
    matches!(error.downcast_ref(), Some(LlmError::Unavailable { .. }))
}

#[cfg(test)]
mod tests;
