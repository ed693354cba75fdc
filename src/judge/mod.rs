//! Whether a patch does what its task requires, according to a model or a table of labels.

mod prompt;
mod reply;

use std::sync::Mutex;
use std::sync::PoisonError;

use anyhow::{Result, bail};

use crate::cancel::Cancel;
use crate::config::{JudgeSettings, JudgeSpec};
use crate::llm::{self, Connection, Llm, LlmError, Request};
use crate::model::{Digest, Judgement, Usage};
use crate::source::labels::Labels;
use crate::store::{Key, Store};
pub use prompt::{Case, Hindsight};

const REPLY_ATTEMPTS: usize = 3;
/// After this many calls in a row have used up their retries, the judge is taken to be down.
const PATIENCE: usize = 6;

pub enum Judge {
    Model(ModelJudge),
    Labels(Labels),
}

impl Judge {
    pub fn new(settings: &JudgeSettings) -> Result<Self> {
        if let JudgeSpec::Labels(path) = &settings.spec {
            return Labels::read(path).map(Self::Labels);
        }
        let llm = llm::connect(&settings.spec, &Connection::of(settings))?;
        Ok(Self::Model(ModelJudge { llm, outages: Mutex::default() }))
    }

    /// Of the templates that this judge's prompts are made from.
    pub fn prompts(&self) -> Option<Digest> {
        matches!(self, Self::Model(_)).then(prompt::templates_digest)
    }
}

pub struct ModelJudge {
    llm: Box<dyn Llm>,
    /// The failures since the last answer.
    outages: Mutex<Vec<LlmError>>,
}

impl ModelJudge {
    /// The stored answer to this request, or a new one. A bad reply is asked for again, and then
    /// is an error: a verdict is never guessed.
    pub fn decide(&self, request: &Request, store: &Store, cancel: &Cancel) -> Result<Judgement> {
        store.once(&Key::new("verdict", &[&self.llm.identity(), &request.text()]), || {
            let mut result = self.ask(request, store, cancel);
            for _ in 1..REPLY_ATTEMPTS {
                if matches!(result.as_ref().map_err(|error| error.downcast_ref()), Err(Some(LlmError::BadReply(_)))) {
                    result = self.ask(&prompt::again(request), store, cancel);
                }
            }
            result
        })
    }

    fn ask(&self, request: &Request, store: &Store, cancel: &Cancel) -> Result<Judgement> {
        let outages = || self.outages.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(outage) = outages().get(PATIENCE - 1) {
            bail!(outage.clone());
        }
        let reply = self.llm.ask(request, &mut Usage::default(), cancel);
        match reply.as_ref().map_err(|error| error.downcast_ref()) {
            Err(Some(outage @ LlmError::Unavailable { .. })) => outages().push(outage.clone()),
            _ => outages().clear(),
        }
        if let Err(Some(LlmError::Overflow(message))) = reply.as_ref().map_err(|error| error.downcast_ref()) {
            bail!(LlmError::Unanswerable(message.clone()));
        }
        let (prompt, reply) = (request.text(), reply?.text);
        let judgement = reply::parse(&reply, &prompt).map_err(LlmError::BadReply)?;
        Ok(Judgement { exchange: Some([store.put_blob(prompt)?, store.put_blob(reply)?]), ..judgement })
    }
}
