//! One session: a Job whose pod waits for commands.

use std::process::Command;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};

use super::cluster::Cluster;
use super::manifest::{Blueprint, CONTAINER, OVER_QUOTA};
use super::relay::{LONGEST_COMMAND, Relay};
use super::status::Status;
use crate::sandbox::OutOfMemory;
use crate::sandbox::session::{Call, Transport};
use crate::util::cancel::Cancel;
use crate::util::process::{Child, Output};

const GLANCE: Duration = Duration::from_millis(100);
/// How long the cluster may take to make a pod, or to learn that one has ended.
const NEWS_DELAY: Duration = Duration::from_secs(15);
const PULL_PATIENCE: Duration = Duration::from_secs(120);
/// For input and output to travel, on top of a command's own time.
const TRANSIT: Duration = Duration::from_secs(600);
const TRIES: usize = 3;

#[derive(Debug, thiserror::Error)]
#[error("the cluster took the pod away: {0}")]
pub struct Lost(String);

pub struct Pod {
    cluster: Arc<Cluster>,
    job: String,
    name: String,
    /// The image's user, when the pod runs as root instead.
    usual_user: Option<String>,
    has_memory_limit: bool,
}

impl Pod {
    pub fn start(
        cluster: &Arc<Cluster>,
        plan: &Blueprint,
        usual_user: Option<String>,
        cancel: &Cancel,
    ) -> Result<Self> {
        cancel.check()?;
        let job = plan.new_name();
        let manifest = plan.job(&job, usual_user.is_some(), &cluster.labels, &cluster.settings);
        let has_memory_limit = plan.environment.limits.memory_mb.is_some();
        // From here on the Job is removed, even if we never learn that it was made.
        let mut pod = Self { cluster: Arc::clone(cluster), job, name: String::new(), usual_user, has_memory_limit };
        cluster.submit(&manifest, cancel)?;
        pod.name = pod.await_start(&plan.image, cancel)?;
        Ok(pod)
    }

    /// The pod's name, once it runs.
    fn await_start(&self, image: &str, cancel: &Cancel) -> Result<String> {
        let (start, patience) = (Instant::now(), self.cluster.settings.patience());
        let (mut was_seen, mut failing_since) = (false, None);
        loop {
            let status = self.cluster.status(&self.job, cancel)?;
            was_seen |= status.is_some();
            let why = match status {
                Some(Status::Running(name)) => return Ok(name),
                Some(Status::Pending(why)) => why,
                Some(Status::PullFailed(why)) => {
                    ensure!(
                        start.elapsed() < patience
                            && failing_since.get_or_insert(Instant::now()).elapsed() < PULL_PATIENCE,
                        "the cluster cannot pull {image} (see to imagePullSecrets or `images` in --cluster): {why}"
                    );
                    why
                }
                Some(Status::Lost(why)) => bail!(Lost(why)),
                Some(Status::Failed(why)) => bail!("a pod of {image}, which needs bash, did not start: {why}"),
                Some(Status::OutOfMemory) => bail!("a pod of {image} ran out of memory as it started"),
                None if was_seen => bail!(Lost("it was deleted".into())),
                None if start.elapsed() < NEWS_DELAY.min(patience) => "its Job is new".into(),
                None => match self.cluster.warning(&self.job, cancel)? {
                    Some(why) if why.contains("backoff limit") => bail!(Lost("it was gone at once".into())),
                    Some(why) if is_final(&why) => bail!("the cluster gives the Job no pod: {why}"),
                    why => why.unwrap_or("the cluster has made no pod".into()),
                },
            };
            ensure!(
                start.elapsed() < patience,
                "no pod started in {} seconds (lower --jobs, or raise `patience` in --cluster): {why}",
                patience.as_secs()
            );
            cancel.sleep(GLANCE)?;
        }
    }

    /// After a command was cut off: an error that says what became of the pod, unless it still runs.
    fn examine(&self, cancel: &Cancel) -> Result<()> {
        let mut first_answer = None;
        loop {
            match self.cluster.status(&self.job, cancel)? {
                Some(Status::OutOfMemory) if self.has_memory_limit => bail!(OutOfMemory),
                Some(Status::OutOfMemory) => bail!("the pod ran out of memory; give the task a memory_mb"),
                Some(Status::Failed(why)) => bail!("the pod ended: {why}"),
                Some(Status::Lost(why)) => bail!(Lost(why)),
                None => bail!(Lost("it was deleted".into())),
                _ if first_answer.get_or_insert(Instant::now()).elapsed() > NEWS_DELAY => return Ok(()),
                _ => cancel.sleep(GLANCE)?,
            }
        }
    }
}

/// Whether a refusal to make a pod will be the same later.
fn is_final(warning: &str) -> bool {
    !warning.contains(OVER_QUOTA) && ["forbidden", "denied", "is invalid"].iter().any(|word| warning.contains(word))
}

impl Transport for Pod {
    /// Always as the pod's user, as kubectl has no way to choose.
    fn enter(&self, _user: Option<&str>) -> Result<Command> {
        let mut command = self.cluster.api.kubectl();
        command.args(["exec", "--stdin", "--quiet", "--container", CONTAINER, &self.name, "--"]);
        Ok(command)
    }

    fn run(&self, call: Call, cancel: &Cancel) -> Result<Output> {
        let user = call.user.or(self.usual_user.as_deref()).filter(|user| !["0", "root"].contains(user));
        let (relay, mut tries) = (Relay::new(), 0);
        loop {
            self.cluster.api.await_turn(cancel)?;
            let mut command = self.enter(user)?;
            command.args(relay.arguments(&call, user)).args(call.arguments);
            let time = call.timeout.min(LONGEST_COMMAND) + TRANSIT;
            let output = Child::spawn(&mut command, call.stdout_limit)?.finish(call.input.clone(), time, cancel)?;
            let cut = match relay.unwrap(output) {
                Ok(output) => return Ok(output),
                Err(cut) => cut,
            };
            self.examine(cancel)?;
            tries += 1;
            ensure!(!cut.started && tries < TRIES, "a command in the pod was cut off: {}", cut.complaint);
        }
    }
}

impl Drop for Pod {
    fn drop(&mut self) {
        self.cluster.remove(std::mem::take(&mut self.job));
    }
}
