//! Calls a model over HTTP in any wire format, and learns which features its server rejects.

use anyhow::{Result, bail};
use parking_lot::Mutex;
use serde_json::Value;

use super::failure::Failure;
use super::http::Endpoint;
use super::throttle::Throttle;
use super::wire::{FEATURES, Feature, Model, Wire, WireRequest};
use super::{Llm, LlmError, Reply, Request, plain, truncation};
use crate::model::Usage;
use crate::util::cancel::Cancel;

pub struct HttpLlm {
    wire: &'static dyn Wire,
    endpoint: Endpoint,
    model: Model,
    /// Whether this is the provider's own service, and not a compatible server.
    is_hosted: bool,
    unsupported: Mutex<Vec<Feature>>,
    throttle: Throttle,
}

impl HttpLlm {
    pub fn new(wire: &'static dyn Wire, endpoint: Endpoint, model: Model, is_hosted: bool) -> Self {
        Self { wire, endpoint, model, is_hosted, unsupported: Mutex::default(), throttle: Throttle::default() }
    }

    fn body(&self, request: &Request, without: &[Feature]) -> String {
        let is_plain = is_plain(request, without);
        // Compatible servers enforce a schema on every token, which leaves no way to call a tool.
        let stops_calls = request.may_call() && (is_plain || !self.is_hosted);
        let schema = (!stops_calls && !without.contains(&Feature::Schema)).then_some(request.schema);
        let request = if is_plain { &plain::flatten(request) } else { request };
        self.wire.body(&WireRequest { model: &self.model, request, schema, without }).to_string()
    }

    fn read(&self, request: &Request, without: &[Feature], json: &Value, usage: Usage) -> Result<Reply> {
        if !self.is_hosted {
            truncation::check(request, usage.input)?;
        }
        let mut reply = Reply { usage, ..self.wire.reply(json, self.model.cap)? };
        if !request.may_call() {
            reply.calls.clear();
        }
        if reply.calls.is_empty() && reply.text.trim().is_empty() {
            bail!(LlmError::BadReply("the reply holds no answer".into()));
        }
        Ok(if is_plain(request, without) { plain::read(request, reply) } else { reply })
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

    fn call(&self, request: &Request, spent: &mut Usage, cancel: &Cancel) -> Result<Reply> {
        let mut without = self.unsupported.lock().clone();
        loop {
            let body = self.body(request, &without);
            let permit = self.throttle.admit(cancel)?;
            let response = self.endpoint.post(body.clone(), cancel)?;
            permit.end(response.is_rate_limit());
            let json = serde_json::from_str(&response.body).unwrap_or_default();
            let usage = self.wire.usage(&json);
            *spent += usage;
            let Some(failure) = Failure::find(&response, &json) else {
                // Only a success proves that the dropped features caused the failure.
                self.unsupported.lock().clone_from(&without);
                return self.read(request, &without, &json, usage);
            };

            let mut named = FEATURES.iter().filter(|(_, names)| failure.objects_to(names)).map(|(feature, _)| *feature);
            let changes_body = |feature: &Feature| self.body(request, &[&without[..], &[*feature]].concat()) != body;
            let address = self.endpoint.address();
            match named.find(changes_body) {
                Some(feature) => {
                    let cause = format!("The judge refused a request ({})", failure.message(&address));
                    tracing::warn!("{cause}, so vaudit tries again at once without the feature {feature:?}.");
                    without.push(feature);
                }
                None if self.model.effort.is_some() && failure.objects_to(&["effort", "think", "reasoning"]) => {
                    bail!(LlmError::Rejected(format!("{}; change or drop --judge-effort", failure.message(&address))))
                }
                None => bail!(failure.error(&address)),
            }
        }
    }
}
