//! A session on a cluster is a Job whose pod waits for commands.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};

use super::cluster::JobClient;
use super::manifest::{CONTAINER, JobSpec, OVER_QUOTA};
use super::relay::{LONGEST_COMMAND, Relay};
use super::status::PodStatus;
use crate::sandbox::OutOfMemory;
use crate::sandbox::session::{Invocation, Transport, is_root};
use crate::util::cancel::Cancel;
use crate::util::process::{Child, Output};
use crate::util::retry;

const POLL_INTERVAL: Duration = Duration::from_millis(100);
/// How long the cluster may take to make a pod, or to learn that one has ended.
const STATUS_DELAY: Duration = Duration::from_secs(15);
const PULL_TIMEOUT: Duration = Duration::from_secs(120);
/// The time allowed for input and output to travel, on top of a command's own time.
const TRANSFER_TIME: Duration = Duration::from_secs(600);
const TRIES: usize = 3;

#[derive(Debug, thiserror::Error)]
#[error("the cluster took the pod away: {0}")]
pub struct PodLost(String);

pub struct Pod {
    cluster: Arc<JobClient>,
    job: String,
    name: String,
    /// The image's user, when the pod runs as root instead.
    user: Option<String>,
    has_memory_limit: bool,
}

impl Pod {
    pub fn start(cluster: &Arc<JobClient>, spec: &JobSpec, user: Option<String>, cancel: &Cancel) -> Result<Self> {
        cancel.check()?;
        let job = spec.new_name();
        let manifest = spec.job(&job, user.is_some(), &cluster.labels, &cluster.settings);
        let has_memory_limit = spec.environment.limits.memory_mb.is_some();
        // From here on the Job is removed, even if we never learn that it was made.
        let mut pod = Self { cluster: Arc::clone(cluster), job, name: String::new(), user, has_memory_limit };
        cluster.submit(&manifest, cancel)?;
        pod.name = pod.await_start(&spec.image, cancel)?;
        Ok(pod)
    }

    /// Waits until the pod runs, and returns its name.
    fn await_start(&self, image: &str, cancel: &Cancel) -> Result<String> {
        let (start, patience) = (Instant::now(), self.cluster.settings.patience());
        let (mut was_seen, mut failing_since) = (false, None);
        loop {
            let status = self.cluster.status(&self.job, cancel)?;
            was_seen |= status.is_some();
            let why = match status {
                Some(PodStatus::Running(name)) => return Ok(name),
                Some(PodStatus::Pending(why)) => why,
                Some(PodStatus::PullFailed(why)) => {
                    let failing_for = failing_since.get_or_insert(Instant::now()).elapsed();
                    let may_recover = start.elapsed() < patience && failing_for < PULL_TIMEOUT;
                    let advice = "see to imagePullSecrets or `images` in --cluster";
                    ensure!(may_recover, "the cluster cannot pull {image} ({advice}): {why}");
                    why
                }
                Some(PodStatus::Lost(why)) => bail!(PodLost(why)),
                Some(PodStatus::Failed(why)) => bail!("a pod of {image}, which needs bash, did not start: {why}"),
                Some(PodStatus::OutOfMemory) => bail!("a pod of {image} ran out of memory as it started"),
                None if was_seen => bail!(PodLost("it was deleted".into())),
                None if start.elapsed() < STATUS_DELAY.min(patience) => "its Job is new".into(),
                None => match self.cluster.warning(&self.job, cancel)? {
                    Some(why) if why.contains("backoff limit") => bail!(PodLost("it was gone at once".into())),
                    Some(why) if is_final(&why) => bail!("the cluster gives the Job no pod: {why}"),
                    why => why.unwrap_or("the cluster has made no pod".into()),
                },
            };
            let advice = "lower --jobs, or raise `patience` in --cluster";
            ensure!(start.elapsed() < patience, "no pod started in {} seconds ({advice}): {why}", patience.as_secs());
            cancel.sleep(POLL_INTERVAL)?;
        }
    }

    /// Returns an error that says what became of the pod, unless the pod still runs.
    fn check_alive(&self, cancel: &Cancel) -> Result<()> {
        let mut first_answer = None;
        loop {
            match self.cluster.status(&self.job, cancel)? {
                Some(PodStatus::OutOfMemory) if self.has_memory_limit => bail!(OutOfMemory),
                Some(PodStatus::OutOfMemory) => bail!("the pod ran out of memory; give the task a memory_mb"),
                Some(PodStatus::Failed(why)) => bail!("the pod ended: {why}"),
                Some(PodStatus::Lost(why)) => bail!(PodLost(why)),
                None => bail!(PodLost("it was deleted".into())),
                _ if first_answer.get_or_insert(Instant::now()).elapsed() > STATUS_DELAY => return Ok(()),
                _ => cancel.sleep(POLL_INTERVAL)?,
            }
        }
    }
}

/// Tells whether a refusal to make a pod will be the same later.
fn is_final(warning: &str) -> bool {
    !warning.contains(OVER_QUOTA) && ["forbidden", "denied", "is invalid"].iter().any(|word| warning.contains(word))
}

impl Transport for Pod {
    /// kubectl cannot choose a user, so the relay script changes to the user inside the pod.
    fn run(&self, call: Invocation, cancel: &Cancel) -> Result<Output> {
        ensure!(!call.is_interactive, "the kubernetes sandbox cannot open a shell; choose another --sandbox");
        let user = call.user.or(self.user.as_deref()).filter(|user| !is_root(user));
        let (relay, mut tries) = (Relay::new(), 0);
        loop {
            self.cluster.api.await_turn(cancel)?;
            let mut command = self.cluster.api.kubectl();
            command.args(["exec", "--stdin", "--quiet", "--container", CONTAINER, &self.name, "--"]);
            command.args(relay.arguments(&call, user)).args(call.arguments);
            let time = call.timeout.min(LONGEST_COMMAND) + TRANSFER_TIME;
            let output = Child::spawn(&mut command, call.stdout_limit)?.finish(call.input.clone(), time, cancel)?;
            let cut = match relay.decode(output) {
                Ok(output) => return Ok(output),
                Err(cut) => cut,
            };
            self.check_alive(cancel)?;
            tries += 1;
            ensure!(!cut.started && tries < TRIES, "a command in the pod was cut off: {}", cut.complaint);
            retry::wait(&format!("A command did not reach its pod ({})", cut.complaint), Duration::ZERO, cancel)?;
        }
    }
}

impl Drop for Pod {
    fn drop(&mut self) {
        self.cluster.remove(std::mem::take(&mut self.job));
    }
}
