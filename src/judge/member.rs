//! One model's way to a verdict: it reads, uses its tools for a while, and answers.

use anyhow::{Result, bail};
use parking_lot::Mutex;

use super::prompt::{self, Case};
use super::purse::Purse;
use super::{reply, tools};
use crate::config::JudgeSpec;
use crate::llm::{Llm, LlmError, Reply, Request, Turn};
use crate::model::{Digest, Judgement};
use crate::runner::RunContext;
use crate::store::Key;

const REPLY_ATTEMPTS: usize = 3;
const MAX_DIVISOR: usize = 9;
/// After this many calls in a row have used up their retries, the model is taken to be down.
const PATIENCE: usize = 6;

pub struct Member {
    pub spec: JudgeSpec,
    llm: Box<dyn Llm>,
    /// Tells a panel's copies of one model apart.
    repetition: usize,
    /// The failures since the last answer.
    outages: Mutex<Vec<LlmError>>,
}

impl Member {
    pub fn new(spec: &JudgeSpec, llm: Box<dyn Llm>, repetition: usize) -> Self {
        Self { spec: spec.clone(), llm, repetition, outages: Mutex::default() }
    }

    pub fn identity(&self) -> String {
        format!("{} #{}", self.llm.identity(), self.repetition)
    }

    pub fn decide(&self, case: &Case, steps: usize, purse: &Purse, context: &RunContext) -> Result<Judgement> {
        let steps = if case.runner.is_some() { steps } else { 0 };
        let image = case.runner.filter(|_| steps > 0).map_or("", |runner| &runner.setup.agent_image);
        let opening = case.request(steps, 1)?.0.text();
        // The patch counts too, since the prompt may show only part of it.
        let patch = Digest::of(case.patch);
        context.store.once(&Key::new("verdict", &[&self.identity(), &opening, patch.as_str(), image]), || {
            let mut divisor = 1;
            loop {
                let (mut request, left_out) = case.request(steps, divisor)?;
                let answer = self.converse(case, &mut request, steps, divisor, purse, context);
                let overflowed =
                    matches!(answer.as_ref().map_err(|error| error.downcast_ref()), Err(Some(LlmError::Overflow(_))));
                // After an overflow the material gets less room, and the conversation starts again.
                divisor *= 3;
                if !overflowed || divisor > MAX_DIVISOR || case.request(steps, divisor)?.0.text() == request.text() {
                    return answer.map(|judgement| Judgement { left_out, ..judgement });
                }
            }
        })
    }

    fn converse(
        &self,
        case: &Case,
        request: &mut Request,
        steps: usize,
        divisor: usize,
        purse: &Purse,
        context: &RunContext,
    ) -> Result<Judgement> {
        let mut room = tools::ROOM / divisor;
        loop {
            request.must_answer = request.turns.len() >= steps || room == 0;
            let reply = self.step(request, purse, context)?;
            let Some(runner) = case.runner.filter(|_| !reply.calls.is_empty()) else {
                let prompt = request.text();
                let judgement = reply::parse(&reply.text, &request.material()).map_err(LlmError::BadReply)?;
                return Ok(Judgement {
                    exchange: Some([context.store.put_blob(prompt)?, context.store.put_blob(reply.text)?].into()),
                    ..judgement
                });
            };
            let results = tools::answer(&reply.calls, runner, case.patch, &mut room)?;
            request.turns.push(Turn { reply, results });
        }
    }

    /// Tool calls or a readable verdict, stored so that it is paid for once. A bad reply is asked
    /// for again, and then is an error: a verdict is never guessed.
    fn step(&self, request: &Request, purse: &Purse, context: &RunContext) -> Result<Reply> {
        let usable = |request: &Request| {
            let reply = self.ask(request, purse, context)?;
            if reply.calls.is_empty() {
                reply::parse(&reply.text, &request.material()).map_err(LlmError::BadReply)?;
            }
            anyhow::Ok(reply)
        };
        context.store.once(&Key::new("step", &[&self.identity(), &request.text()]), || {
            let mut result = usable(request);
            for _ in 1..REPLY_ATTEMPTS {
                if matches!(result.as_ref().map_err(|error| error.downcast_ref()), Err(Some(LlmError::BadReply(_)))) {
                    result = usable(&prompt::again(request));
                }
            }
            result
        })
    }

    fn ask(&self, request: &Request, purse: &Purse, context: &RunContext) -> Result<Reply> {
        if let Some(outage) = self.outages.lock().get(PATIENCE - 1) {
            bail!(outage.clone());
        }
        let reply = purse.pay(&self.spec, request, context.store, |spent| self.llm.ask(request, spent, context.cancel));
        match reply.as_ref().map_err(|error| error.downcast_ref()) {
            Err(Some(outage @ LlmError::Unavailable { .. })) => self.outages.lock().push(outage.clone()),
            _ => self.outages.lock().clear(),
        }
        reply
    }
}
