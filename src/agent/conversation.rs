//! Holds one conversation with a model. Each reply and each tool's result is stored, so that holding it again is free.

use anyhow::Result;
use tracing::{debug, warn};

use super::{Agent, Answer, Prompt, Rendered, Tools, Transcript, model_error, parse};
use crate::llm::{LlmError, Request, ToolCall, Turn};
use crate::runner::RunContext;
use crate::store::Key;
use crate::util::text;

/// The model is told this after an unusable reply. The reply is not quoted back, since it may hold anything.
pub const REMINDER: &str = include_str!("again.md");
const NOT_RUN: &str = "Not run: there is no room for more results in this step.";
const REPLY_ATTEMPTS: usize = 3;
const CALLS_A_STEP: usize = 6;
const BYTES_FOR_ALL_RESULTS: usize = 90_000;
const BYTES_FOR_ONE_RESULT: usize = 12_000;

pub struct Conversation<'a> {
    pub agent: &'a Agent,
    pub prompt: &'a dyn Prompt,
    pub tools: Option<&'a dyn Tools>,
    /// The room for the tools' results is divided by this.
    pub divisor: usize,
    pub context: &'a RunContext<'a>,
}

impl Conversation<'_> {
    pub fn hold<A: Answer>(&self, Rendered { opening, follow_up, left_out }: Rendered) -> Result<A> {
        let (mut request, store) = (Request { schema: A::SCHEMA, ..opening }, self.context.store);
        let mut last = self.until_answered::<A>(&mut request)?;
        if let Some(question) = follow_up {
            request.turns.push(last);
            request.message = question;
            last = self.until_answered::<A>(&mut request)?;
        }
        let answer: A = parse(&last.reply.text, &request.material()).map_err(LlmError::BadReply)?;
        let exchange = [store.put_blob(request.text())?, store.put_blob(last.reply.text)?];
        Ok(answer.with_transcript(Transcript { exchange, left_out, calls: calls_that_ran(&request.turns) }))
    }

    /// Adds turns to `request` until the model answers, and gives the turn with that answer.
    fn until_answered<A: Answer>(&self, request: &mut Request) -> Result<Turn> {
        let (mut room, last_turn) = (BYTES_FOR_ALL_RESULTS / self.divisor, request.turns.len() + self.agent.max_steps);
        loop {
            request.must_answer = self.tools.is_none() || request.turns.len() >= last_turn || room == 0;
            let mut turn = self.step::<A>(request)?;
            let Some(tools) = self.tools.filter(|_| !turn.reply.calls.is_empty()) else { return Ok(turn) };
            // A tool that is run again may print something else, and the stored replies would then no longer fit.
            let calls = serde_json::to_string(&turn.reply.calls)?;
            let key = Key::new("results", &[tools.identity(), &self.prompt.identity(), &request.text(), &calls]);
            turn.results = self.context.store.once(&key, || self.call_tools(tools, request, &turn, room))?;
            room = room.saturating_sub(turn.results.iter().map(String::len).sum());
            request.turns.push(turn);
            request.message.clear();
        }
    }

    fn call_tools(&self, tools: &dyn Tools, request: &Request, turn: &Turn, mut room: usize) -> Result<Vec<String>> {
        let (mut results, mut earlier) = (Vec::new(), calls_that_ran(&request.turns));
        for (index, call) in turn.reply.calls.iter().enumerate() {
            debug!("{} calls the tool {}", self.agent.spec, text::brief(&call.name));
            let result = match index < CALLS_A_STEP && room > 0 {
                true => tools.call(call, &earlier)?,
                false => NOT_RUN.into(),
            };
            earlier.push(call.clone());
            let result = text::clip(&result, BYTES_FOR_ONE_RESULT.min(room).max(200)).into_owned();
            room = room.saturating_sub(result.len());
            results.push(result);
        }
        Ok(results)
    }

    /// Gives tool calls or a readable answer. An unusable reply is asked for again and is then an error, because an
    /// answer is never guessed.
    fn step<A: Answer>(&self, request: &Request) -> Result<Turn> {
        let Self { agent, context, .. } = self;
        let usable = |request: &Request| {
            let reply = agent.call(request, context)?;
            if reply.calls.is_empty() {
                parse::<A>(&reply.text, &request.material()).map_err(LlmError::BadReply)?;
            }
            anyhow::Ok(request.turn(reply))
        };
        context.store.once(&Key::new("turn", &[&agent.identity_in(context.store)?, &request.text()]), || {
            let mut result = usable(request);
            for _ in 1..REPLY_ATTEMPTS {
                let Some(LlmError::BadReply(why)) = model_error(&result) else { break };
                warn!("{} is asked again: {why}", agent.spec);
                let message = format!("{}\n\n{REMINDER}", request.message).trim().into();
                result = usable(&Request { message, ..request.clone() });
            }
            result
        })
    }
}

fn calls_that_ran(turns: &[Turn]) -> Vec<ToolCall> {
    let calls = turns.iter().flat_map(|turn| turn.reply.calls.iter().zip(&turn.results));
    calls.filter(|(_, result)| *result != NOT_RUN).map(|(call, _)| call.clone()).collect()
}
