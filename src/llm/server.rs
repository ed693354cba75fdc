//! Calls a model over HTTP in any wire format, and learns which features its server rejects.

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use parking_lot::Mutex;
use serde_json::Value;
use tracing::warn;

use super::failure::Failure;
use super::http::Endpoint;
use super::throttle::Throttle;
use super::wire::{FEATURES, Feature, Model, Wire, WireRequest};
use super::{Llm, LlmError, Reply, Request, plain, truncation};
use crate::model::Usage;
use crate::util::cancel::Cancel;

/// An internal error that names a feature may be one bad sample, so the same request is sent this many more times.
const REPEATS_BEFORE_DROPPING: usize = 2;
const MAX_CONTINUATIONS: usize = 8;
const NO_SCHEMA_WITH_TOOLS: &str = "the schema was left out of the steps that may call a tool, since it stops such \
    calls on some servers; pass --judge-keep-schema if this one takes both";

pub struct HttpLlm {
    wire: &'static dyn Wire,
    endpoint: Endpoint,
    model: Model,
    server: Server,
    unsupported: Mutex<Vec<Feature>>,
    downgrades: Mutex<BTreeSet<&'static str>>,
    throttle: Throttle,
}

/// What is known of a server beforehand.
#[derive(Clone, Copy)]
pub struct Server {
    /// Whether this is the provider's own service, and not a compatible server.
    pub is_hosted: bool,
    /// Some compatible servers enforce a schema on every token, which leaves no way to call a tool.
    pub takes_schema_with_tools: bool,
}

impl HttpLlm {
    pub fn new(wire: &'static dyn Wire, endpoint: Endpoint, model: Model, server: Server) -> Self {
        let (unsupported, downgrades, throttle) = Default::default();
        Self { wire, endpoint, model, server, unsupported, downgrades, throttle }
    }

    fn body(&self, request: &Request, without: &[Feature], continuation: Option<&str>) -> String {
        let is_plain = is_plain(request, without);
        let stops_calls = request.may_call() && (is_plain || !self.server.takes_schema_with_tools);
        let schema = (!stops_calls && !without.contains(&Feature::Schema)).then_some(request.schema);
        let request = if is_plain { &plain::flatten(request) } else { request };
        self.wire.body(&WireRequest { model: &self.model, request, schema, without, continuation }).to_string()
    }

    /// Gives one successful response. Each feature that the server objects to on the way is added to `without`.
    fn exchange(
        &self,
        request: &Request,
        without: &mut Vec<Feature>,
        continuation: Option<&str>,
        spent: &mut Usage,
        cancel: &Cancel,
    ) -> Result<Value> {
        let (address, mut repeats) = (self.endpoint.address(), 0);
        loop {
            let body = self.body(request, without, continuation);
            let permit = self.throttle.admit(cancel)?;
            let response = self.endpoint.post(&body, cancel)?;
            permit.end(response.is_rate_limit());
            let json = self.wire.parse(&response.body);
            *spent += self.wire.usage(&json);
            let Some(failure) = Failure::find(&response, &json, &self.endpoint.masks) else {
                // Only a success proves that the dropped features caused the failure. What an internal error made
                // us drop is tried again in the next call, unless that continues a conversation in plain text.
                if repeats == 0 {
                    self.unsupported.lock().clone_from(without);
                }
                return Ok(json);
            };

            let mut named = FEATURES.iter().filter(|(_, names)| failure.objects_to(names)).map(|(feature, _)| *feature);
            let changes_body =
                |feature: &Feature| self.body(request, &[without, &[*feature][..]].concat(), continuation) != body;
            let cause = format!("The judge refused a request ({})", failure.message(&address));
            match named.find(changes_body) {
                Some(_) if failure.is_internal() && repeats < REPEATS_BEFORE_DROPPING => {
                    warn!("{cause}, so vaudit tries again at once.");
                    repeats += 1;
                }
                Some(feature) => {
                    warn!("{cause}, so vaudit tries again at once without the feature {feature:?}.");
                    without.push(feature);
                }
                None if self.model.effort.is_some() && failure.objects_to(&["effort", "think", "reasoning"]) => {
                    bail!(LlmError::Rejected(format!("{}; change or drop --judge-effort", failure.message(&address))))
                }
                None => bail!(failure.error(&address)),
            }
        }
    }

    fn note_downgrades(&self, request: &Request, without: &[Feature]) {
        let mut downgrades = self.downgrades.lock();
        downgrades.extend(without.iter().filter_map(|feature| feature.loss()));
        let lacks_schema = request.may_call() && !self.server.takes_schema_with_tools && !is_plain(request, without);
        if lacks_schema && downgrades.insert(NO_SCHEMA_WITH_TOOLS) {
            tracing::info!("At {}, {NO_SCHEMA_WITH_TOOLS}.", self.endpoint.address());
        }
    }

    fn read(&self, request: &Request, without: &[Feature], json: &Value) -> Result<Reply> {
        let (usage, masks) = (self.wire.usage(json), &self.endpoint.masks);
        if !self.server.is_hosted {
            truncation::check(request, usage.input)?;
        }
        let mut reply = match self.wire.reply(json, self.model.cap) {
            // A refusal is quoted in the model's own words.
            Err(LlmError::BadReply(why)) => bail!(LlmError::BadReply(masks.hide(&why))),
            reply => Reply { usage, ..reply? },
        };
        if !request.may_call() {
            reply.calls.clear();
        }
        if reply.calls.is_empty() && reply.text.trim().is_empty() {
            bail!(LlmError::BadReply("the reply holds no answer".into()));
        }
        Ok(masks.apply(request, if is_plain(request, without) { plain::read(request, reply) } else { reply }))
    }
}

/// A conversation that began in plain text, perhaps in an earlier run, goes on that way.
fn is_plain(request: &Request, without: &[Feature]) -> bool {
    request.tools.is_empty()
        || without.contains(&Feature::Tools)
        || request.turns.iter().any(|turn| turn.reply.items.is_empty())
}

impl Llm for HttpLlm {
    fn identity(&self) -> String {
        let Model { name, effort, cap } = &self.model;
        let effort = effort.as_ref().map(|effort| format!(", effort {effort}")).unwrap_or_default();
        let cap = cap.map(|cap| format!(", at most {cap} tokens")).unwrap_or_default();
        format!("{name} at {}{effort}{cap}", self.endpoint.address())
    }

    fn attempts(&self) -> u32 {
        5
    }

    fn downgrades(&self) -> Vec<&'static str> {
        self.downgrades.lock().iter().copied().collect()
    }

    fn call(&self, request: &Request, spent: &mut Usage, cancel: &Cancel) -> Result<Reply> {
        let mut without = self.unsupported.lock().clone();
        let mut json = self.exchange(request, &mut without, None, spent, cancel)?;
        for _ in 0..MAX_CONTINUATIONS {
            let Some(token) = self.wire.continuation(&json) else { break };
            json = self.wire.join(json, self.exchange(request, &mut without, Some(&token), spent, cancel)?);
        }
        self.note_downgrades(request, &without);
        self.read(request, &without, &json)
    }
}
