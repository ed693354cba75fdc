//! Holds the one agent loop. A model reads a prompt, uses tools for a while, and gives an answer of the type that was
//! asked for. Every step is cached, unusable replies are asked for again, and a budget limits the cost.

mod answer;
mod budget;

use std::sync::Arc;

use anyhow::{Result, bail};
use parking_lot::Mutex;
use tracing::{debug, info, warn};

use crate::config::JudgeSpec;
use crate::llm::{Llm, LlmError, Reply, Request, Tool, ToolCall, Turn};
use crate::model::Digest;
use crate::runner::RunContext;
use crate::store::{Key, Store};
use crate::util::text;
pub use answer::{Answer, Transcript, parse};
pub use budget::{Budget, spending};

/// The model is told this after an unusable reply. The reply is not quoted back, since it may hold anything.
pub const REMINDER: &str = include_str!("again.md");
const REPLY_ATTEMPTS: usize = 3;
const MAX_DIVISOR: usize = 9;
/// After this many calls in a row have used up their retries, the model is taken to be down.
const MAX_OUTAGES: usize = 6;
const CALLS_A_STEP: usize = 6;
const BYTES_FOR_ALL_RESULTS: usize = 90_000;
const BYTES_FOR_ONE_RESULT: usize = 12_000;

/// What a model is asked.
pub trait Prompt {
    /// Writes the opening request for a model that has `steps` steps with tools, and lists what had to be left
    /// out. The room for material is divided by `divisor`, which grows when the model's context overflows.
    fn render(&self, steps: usize, divisor: usize) -> Result<(Request, Vec<String>)>;

    /// Identifies the material that the request may show only in part.
    fn identity(&self) -> String;
}

/// What a model may do before it answers.
pub trait Tools {
    fn definitions(&self) -> &'static [Tool];

    /// Identifies the environment that the tools work in.
    fn identity(&self) -> &str;

    /// Runs one call. A mistake in the call is a result for the model to read, and not an error.
    fn call(&self, call: &ToolCall) -> Result<String>;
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

    /// Gives the stored answer to this prompt, or else asks the model.
    pub fn ask<A: Answer>(&self, prompt: &dyn Prompt, tools: Option<&dyn Tools>, context: &RunContext) -> Result<A> {
        let tools = tools.filter(|_| self.max_steps > 0);
        let opening = |divisor| {
            let (request, left_out) = prompt.render(tools.map_or(0, |_| self.max_steps), divisor)?;
            let tools = tools.map_or(&[][..], Tools::definitions);
            anyhow::Ok((Request { schema: A::SCHEMA, tools, ..request }, left_out))
        };
        let (identity, text) = (self.identity_in(context.store)?, opening(1)?.0.text());
        let key = Key::new(A::NAME, &[&identity, &text, &prompt.identity(), tools.map_or("", Tools::identity)]);
        context.store.once(&key, || {
            let mut divisor = 1;
            loop {
                let (mut request, left_out) = opening(divisor)?;
                let reply = self.converse::<A>(&mut request, tools, divisor, context);
                divisor *= 3;
                if let Some(LlmError::Overflow(why)) = model_error(&reply)
                    && divisor <= MAX_DIVISOR
                    && opening(divisor)?.0.text() != request.text()
                {
                    warn!("{} starts again with less material: {why}", self.spec);
                    continue;
                }
                let reply = reply?.text;
                let answer: A = parse(&reply, &request.material()).map_err(LlmError::BadReply)?;
                let exchange = [context.store.put_blob(request.text())?, context.store.put_blob(reply)?];
                return Ok(answer.with_transcript(Transcript { exchange, left_out }));
            }
        })
    }

    /// Adds turns to `request` until the model answers.
    fn converse<A: Answer>(
        &self,
        request: &mut Request,
        tools: Option<&dyn Tools>,
        divisor: usize,
        context: &RunContext,
    ) -> Result<Reply> {
        let mut room = BYTES_FOR_ALL_RESULTS / divisor;
        loop {
            request.must_answer = tools.is_none() || request.turns.len() >= self.max_steps || room == 0;
            let reply = self.step::<A>(request, context)?;
            let Some(tools) = tools.filter(|_| !reply.calls.is_empty()) else { return Ok(reply) };
            let mut results = Vec::new();
            for (index, call) in reply.calls.iter().enumerate() {
                debug!("{} calls the tool {}", self.spec, text::brief(&call.name));
                let result = match index < CALLS_A_STEP && room > 0 {
                    true => tools.call(call)?,
                    false => "Not run: there is no room for more results in this step.".into(),
                };
                let result = text::clip(&result, BYTES_FOR_ONE_RESULT.min(room).max(200)).into_owned();
                room = room.saturating_sub(result.len());
                results.push(result);
            }
            request.turns.push(Turn { reply, results });
        }
    }

    /// Gives tool calls or a readable answer, which is stored so that it is paid for once. An unusable reply is
    /// asked for again and is then an error, because an answer is never guessed.
    fn step<A: Answer>(&self, request: &Request, context: &RunContext) -> Result<Reply> {
        let usable = |request: &Request| {
            let reply = self.call(request, context)?;
            if reply.calls.is_empty() {
                parse::<A>(&reply.text, &request.material()).map_err(LlmError::BadReply)?;
            }
            anyhow::Ok(reply)
        };
        context.store.once(&Key::new("step", &[&self.identity_in(context.store)?, &request.text()]), || {
            let mut result = usable(request);
            for _ in 1..REPLY_ATTEMPTS {
                let Some(LlmError::BadReply(why)) = model_error(&result) else { break };
                warn!("{} is asked again: {why}", self.spec);
                result = usable(&Request { reminder: REMINDER.trim().into(), ..request.clone() });
            }
            result
        })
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

#[cfg(test)]
mod tests;
