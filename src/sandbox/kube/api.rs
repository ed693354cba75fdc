//! The API server, through the user's kubectl: at a bounded pace, and through short outages.

use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use parking_lot::Mutex;
use serde_json::Value;

use crate::config::ClusterSettings;
use crate::util::cancel::Cancel;
use crate::util::process::{self, Child};

/// Between two starts of kubectl, however many sessions there are.
const PACE: Duration = Duration::from_millis(50);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(60);
const LONGEST_OUTAGE: Duration = Duration::from_secs(300);
/// A server that has just started refuses even what is allowed.
const WARM_UP: Duration = Duration::from_secs(5);
const MAX_REPLY_BYTES: usize = 256 << 20;

pub const JOBS: Kind = Kind("apis/batch/v1", "jobs");
pub const PODS: Kind = Kind("api/v1", "pods");
pub const EVENTS: Kind = Kind("api/v1", "events");
pub const POLICIES: Kind = Kind("apis/networking.k8s.io/v1", "networkpolicies");

/// An API group, and the name of a resource in it.
#[derive(Clone, Copy)]
pub struct Kind(&'static str, &'static str);

/// The server understood and said no.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Refusal(String);

impl Refusal {
    pub fn is(error: &anyhow::Error, words: &str) -> bool {
        error.downcast_ref::<Self>().is_some_and(|refusal| refusal.0.contains(words))
    }
}

pub struct Api {
    pub namespace: String,
    options: Vec<String>,
    next_turn: Mutex<Instant>,
    silent_since: Mutex<Option<Instant>>,
}

impl Api {
    /// Settles the context and the namespace, so that switching them elsewhere does not move an audit.
    pub fn new(settings: &ClusterSettings, cancel: &Cancel) -> Result<Self> {
        let mut options =
            Vec::from_iter(settings.kubeconfig.iter().map(|path| format!("--kubeconfig={}", path.display())));
        let mut view = Command::new("kubectl");
        view.args(&options).args(settings.context.iter().map(|context| format!("--context={context}")));
        view.args(["config", "view", "--minify", "--output=jsonpath={.contexts[0]}"]);
        let context: Value = match process::ask(&mut view, REQUEST_TIMEOUT, cancel) {
            Ok(context) => serde_json::from_str(&context)?,
            // In a pod, kubectl needs no kubeconfig.
            Err(_) if settings.context.is_none() && std::env::var_os("KUBERNETES_SERVICE_HOST").is_some() => {
                Value::Null
            }
            Err(error) => return Err(error.context("kubectl names no cluster (install it, and choose a context)")),
        };
        options.extend(context["name"].as_str().map(|name| format!("--context={name}")));
        let namespace = settings.namespace.as_deref().or(context["context"]["namespace"].as_str()).unwrap_or("default");
        options.push(format!("--namespace={namespace}"));
        Ok(Self { namespace: namespace.into(), options, next_turn: Instant::now().into(), silent_since: None.into() })
    }

    pub fn kubectl(&self) -> Command {
        let mut command = Command::new("kubectl");
        command.args(&self.options);
        command
    }

    pub fn await_turn(&self, cancel: &Cancel) -> Result<()> {
        let wait = {
            let (mut next, now) = (self.next_turn.lock(), Instant::now());
            let turn = now.max(*next);
            *next = turn + PACE;
            turn - now
        };
        Ok(cancel.sleep(wait)?)
    }

    /// A raw path saves kubectl its requests for discovery and schemas.
    pub fn path(&self, Kind(group, resource): Kind, rest: &str) -> String {
        format!("--raw=/{group}/namespaces/{}/{resource}{rest}", self.namespace)
    }

    pub fn get(&self, kind: Kind, rest: &str, cancel: &Cancel) -> Result<Value> {
        Ok(serde_json::from_slice(&self.insist(&["get", &self.path(kind, rest)], &[], cancel)?)?)
    }

    pub fn create(&self, kind: Kind, object: &Value, cancel: &Cancel) -> Result<()> {
        let arguments = ["create", &self.path(kind, "?fieldValidation=Strict"), "--filename=-"];
        match self.insist(&arguments, object.to_string().as_bytes(), cancel) {
            // An earlier try got through, and its answer did not.
            Err(error) if Refusal::is(&error, "(AlreadyExists)") => Ok(()),
            created => created.map(drop),
        }
    }

    /// Asks until the server answers. After a long outage, each request gets one try.
    pub fn insist(&self, arguments: &[&str], input: &[u8], cancel: &Cancel) -> Result<Vec<u8>> {
        let (mut pause, mut refused_since) = (Duration::from_secs(1), None);
        loop {
            let error = match self.ask(arguments, input, cancel) {
                Ok(reply) => return Ok(reply),
                Err(error) => error,
            };
            cancel.check()?;
            if error.is::<Refusal>() {
                if !Refusal::is(&error, "(Forbidden)")
                    || refused_since.get_or_insert(Instant::now()).elapsed() > WARM_UP
                {
                    return Err(error);
                }
            } else if self.silent_since.lock().get_or_insert(Instant::now()).elapsed() > LONGEST_OUTAGE {
                return Err(error).context("the cluster has not answered for minutes; resume when it does");
            }
            cancel.sleep(pause.mul_f64(0.5 + fastrand::f64()))?;
            pause = (pause * 2).min(Duration::from_secs(10));
        }
    }

    pub fn ask(&self, arguments: &[&str], input: &[u8], cancel: &Cancel) -> Result<Vec<u8>> {
        self.await_turn(cancel)?;
        self.ask_now(arguments, input, cancel)
    }

    pub fn ask_now(&self, arguments: &[&str], input: &[u8], cancel: &Cancel) -> Result<Vec<u8>> {
        let mut child = Child::spawn(self.kubectl().args(arguments), MAX_REPLY_BYTES)?;
        let output = child.finish(input.to_vec(), REQUEST_TIMEOUT, cancel)?;
        let complaint = output.complaint();
        if !output.succeeded() && !is_refusal(&complaint) {
            bail!(complaint);
        }
        *self.silent_since.lock() = None;
        if output.succeeded() { Ok(output.stdout) } else { Err(Refusal(complaint).into()) }
    }
}

fn is_refusal(complaint: &str) -> bool {
    let refusals = ["(Forbidden)", "(NotFound)", "(AlreadyExists)", "(BadRequest)", "is invalid", "must be logged in"];
    refusals.iter().any(|words| complaint.contains(words))
}
