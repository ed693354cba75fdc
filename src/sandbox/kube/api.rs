//! Talks to the API server through the user's kubectl. Requests are spaced out, and retried in short outages.

use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use parking_lot::Mutex;
use serde_json::Value;

use crate::config::ClusterSettings;
use crate::util::cancel::Cancel;
use crate::util::process::{self, Child};
use crate::util::retry;

/// The least time between two starts of kubectl, however many sessions there are.
const START_INTERVAL: Duration = Duration::from_millis(50);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(60);
const LONGEST_OUTAGE: Duration = Duration::from_secs(300);
/// For this long after it starts, a server may refuse even what is allowed.
const WARM_UP: Duration = Duration::from_secs(5);
const MAX_REPLY_BYTES: usize = 256 << 20;

pub const JOBS: ResourceKind = ResourceKind("apis/batch/v1", "jobs");
pub const PODS: ResourceKind = ResourceKind("api/v1", "pods");
pub const EVENTS: ResourceKind = ResourceKind("api/v1", "events");
pub const POLICIES: ResourceKind = ResourceKind("apis/networking.k8s.io/v1", "networkpolicies");

/// An API group, and the name of a resource in it.
#[derive(Clone, Copy)]
pub struct ResourceKind(&'static str, &'static str);

/// The server answered, and refused the request.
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
    /// These are the program and the options that every request has.
    command: Vec<String>,
    next_turn: Mutex<Instant>,
    silent_since: Mutex<Option<Instant>>,
}

impl Api {
    /// Fixes the context and the namespace, so that switching them elsewhere does not move an audit.
    pub fn new(settings: &ClusterSettings, cancel: &Cancel) -> Result<Self> {
        let kubeconfig = settings.kubeconfig.as_ref().map(|path| format!("--kubeconfig={}", path.display()));
        let mut view = Command::new("kubectl");
        view.args(&kubeconfig).args(settings.context.iter().map(|context| format!("--context={context}")));
        view.args(["config", "view", "--minify", "--output=jsonpath={.contexts[0]}"]);
        let is_in_pod = std::env::var_os("KUBERNETES_SERVICE_HOST").is_some();
        let context: Value = match process::ask(&mut view, REQUEST_TIMEOUT, cancel) {
            Ok(context) => serde_json::from_str(&context)?,
            // In a pod, kubectl needs no kubeconfig.
            Err(_) if is_in_pod && settings.context.is_none() => Value::Null,
            Err(error) => return Err(error.context("kubectl names no cluster (install it, and choose a context)")),
        };
        let namespace = settings.namespace.as_deref().or(context["context"]["namespace"].as_str()).unwrap_or("default");
        let context = context["name"].as_str().map(|name| format!("--context={name}"));
        let options = kubeconfig.into_iter().chain(context).chain([format!("--namespace={namespace}")]);
        let command = ["kubectl".into()].into_iter().chain(options).collect();
        Ok(Self { namespace: namespace.into(), command, next_turn: Instant::now().into(), silent_since: None.into() })
    }

    pub fn kubectl(&self) -> Command {
        let mut command = Command::new(&self.command[0]);
        command.args(&self.command[1..]);
        command
    }

    pub fn await_turn(&self, cancel: &Cancel) -> Result<()> {
        let wait = {
            let (mut next, now) = (self.next_turn.lock(), cancel.now());
            let turn = now.max(*next);
            *next = turn + START_INTERVAL;
            turn - now
        };
        Ok(cancel.sleep(wait)?)
    }

    /// A raw path saves kubectl its requests for discovery and schemas.
    pub fn path(&self, ResourceKind(group, resource): ResourceKind, rest: &str) -> String {
        format!("--raw=/{group}/namespaces/{}/{resource}{rest}", self.namespace)
    }

    pub fn get(&self, kind: ResourceKind, rest: &str, cancel: &Cancel) -> Result<Value> {
        Ok(serde_json::from_slice(&self.ask_with_retries(&["get", &self.path(kind, rest)], &[], cancel)?)?)
    }

    pub fn create(&self, kind: ResourceKind, object: &Value, cancel: &Cancel) -> Result<()> {
        let arguments = ["create", &self.path(kind, "?fieldValidation=Strict"), "--filename=-"];
        match self.ask_with_retries(&arguments, object.to_string().as_bytes(), cancel) {
            // An earlier try made the object, but its answer was lost.
            Err(error) if Refusal::is(&error, "(AlreadyExists)") => Ok(()),
            created => created.map(drop),
        }
    }

    /// Asks until the server answers. After a long outage, each request gets one try.
    pub fn ask_with_retries(&self, arguments: &[&str], input: &[u8], cancel: &Cancel) -> Result<Vec<u8>> {
        let has_lasted = |since: &mut Option<Instant>, time| cancel.now() - *since.get_or_insert(cancel.now()) > time;
        let mut refused_since = None;
        let next_wait = |error: &anyhow::Error, failures: u32| {
            let is_final = match error.is::<Refusal>() {
                true => !Refusal::is(error, "(Forbidden)") || has_lasted(&mut refused_since, WARM_UP),
                false => cancel.check().is_err() || has_lasted(&mut self.silent_since.lock(), LONGEST_OUTAGE),
            };
            (!is_final).then(|| retry::back_off(1.0, 2.0, failures.min(4)))
        };
        match retry::run("A request to the cluster failed", cancel, || self.ask(arguments, input, cancel), next_wait) {
            Err(error) if !error.is::<Refusal>() => {
                cancel.check()?;
                Err(error).context("the cluster has not answered for minutes; resume when it does")
            }
            result => result,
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
        ensure!(output.succeeded() || is_refusal(&complaint), "{complaint}");
        *self.silent_since.lock() = None;
        if output.succeeded() { Ok(output.stdout) } else { Err(Refusal(complaint).into()) }
    }
}

fn is_refusal(complaint: &str) -> bool {
    let refusals = ["(Forbidden)", "(NotFound)", "(AlreadyExists)", "(BadRequest)", "is invalid", "must be logged in"];
    refusals.iter().any(|words| complaint.contains(words))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::util::tests::warnings_of;

    /// Makes a request that always fails with this complaint. Returns its error and the seconds that it waited.
    fn fail(api: &Api, complaint: &str, cancel: &Cancel) -> (String, u64) {
        let (start, script) = (cancel.now(), format!("echo '{complaint}' >&2; exit 1"));
        let error = api.ask_with_retries(&["-c", &script], &[], cancel).unwrap_err();
        (format!("{error:#}"), (cancel.now() - start).as_secs())
    }

    #[test]
    fn an_outage_is_waited_out_once_and_a_refusal_only_while_the_server_may_be_starting() {
        let (command, next_turn) = (vec!["sh".into()], Instant::now().into());
        let api = Api { namespace: String::new(), command, next_turn, silent_since: None.into() };
        let cancel = Cancel::simulated();

        let ((error, seconds), warnings) = warnings_of(|| fail(&api, "connection refused", &cancel));
        assert!(error.contains("has not answered for minutes") && seconds >= 300, "{error} {seconds}");
        assert!(warnings[0].starts_with("A request to the cluster failed (connection refused"), "{warnings:?}");
        assert!(cancel.waits().iter().all(|wait| wait.as_secs() <= 10));

        let retries = |complaint| warnings_of(|| fail(&api, complaint, &cancel)).1.len();
        assert_eq!([retries("connection refused"), retries("(NotFound)")], [0, 0]);
        assert!((1..=3).contains(&retries("(Forbidden)")));
    }
}
