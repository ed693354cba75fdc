//! Runs a task's own verifier on a submission, the way its harness would have after an agent.

mod agent_session;
mod bridge;
mod harbor;
mod pro;
mod swebench;

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};

use crate::model::{
    Ending, File, Files, Grade, Handover, Network, Pro, Protocol, Rewards, Submission, Task, TestResult,
};
use crate::sandbox::{Identity, Image, OutOfMemory, Sandbox, archive};
use crate::util::cancel::Cancel;
use crate::util::patch;
use crate::util::text::Secrets;
pub use agent_session::AgentSession;
use bridge::Bridge;

const PATCH_ARTIFACT: &str = "logs/artifacts/model.patch";
/// A log that decides a grade must be read whole, so a log longer than this gives no grade.
const MAX_LOG_BYTES: usize = 256 << 20;

/// All that one run showed.
pub struct Observation {
    pub ending: Ending,
    pub log: String,
    pub tests: Vec<TestResult>,
    /// What was odd about how the harness came to this result, a sentence each.
    pub quirks: Vec<String>,
}

impl Observation {
    /// Describes a run that ended before it had test results.
    fn cut_short(ending: Ending, log: String, quirks: Vec<String>) -> Self {
        Self { ending, log, tests: Vec::new(), quirks }
    }

    fn flooded(log: String) -> Self {
        let quirk = format!("The tests printed more than {} MiB, which vaudit does not grade.", MAX_LOG_BYTES >> 20);
        Self::cut_short(Ending::Finished(Rewards::verdict(Grade::Error)), log, vec![quirk])
    }
}

/// A part of the benchmark's harness is missing or broken on the host. No other sandbox would help.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct HarnessFault(String);

/// A task's protocol, with all that following it needs.
enum Procedure<'a> {
    Harbor,
    SweBench(Bridge<'a>),
    Pro(&'a Pro),
}

/// A task with its images ready.
pub struct PreparedTask<'a> {
    task: &'a Task,
    procedure: Procedure<'a>,
    agent: Arc<dyn Image>,
    /// The agent's image, with no network.
    offline: Arc<dyn Image>,
    verifier: Arc<dyn Image>,
    secrets: Secrets,
    cancel: &'a Cancel,
}

impl<'a> PreparedTask<'a> {
    pub fn new(task: &'a Task, sandbox: &dyn Sandbox, secrets: Secrets, cancel: &'a Cancel) -> Result<Self> {
        let procedure = match &task.verifier().protocol {
            Protocol::Harbor => Procedure::Harbor,
            Protocol::SweBench(instance) => Procedure::SweBench(Bridge::open(instance, cancel)?),
            Protocol::Pro(Pro { lacking: Some(why), .. }) => bail!(HarnessFault(why.clone())),
            Protocol::Pro(pro) => Procedure::Pro(pro),
        };
        let agent: Arc<dyn Image> = sandbox.prepare(&task.id, &task.environment, cancel)?.into();
        let verifier = match &task.verifier().separate {
            Some(separate) => sandbox.prepare(&task.id, &separate.environment, cancel)?.into(),
            None => Arc::clone(&agent),
        };
        let mut environment = task.environment.clone();
        let offline = match std::mem::replace(&mut environment.limits.network, Network::None) {
            Network::Public => sandbox.prepare(&task.id, &environment, cancel)?.into(),
            _ => Arc::clone(&agent),
        };
        Ok(Self { task, procedure, agent, offline, verifier, secrets, cancel })
    }

    /// Gives the agent's image and the verifier's.
    pub fn images(&self) -> [&Identity; 2] {
        [self.agent.identity(), self.verifier.identity()]
    }

    /// Names the package on the host that grades, with its version.
    pub fn grader(&self) -> Option<String> {
        let Procedure::SweBench(bridge) = &self.procedure else { return None };
        Some(bridge.recipe.grader.clone())
    }

    /// Gives the script that this package makes for the task.
    pub fn eval_script(&self) -> Option<&str> {
        let Procedure::SweBench(bridge) = &self.procedure else { return None };
        Some(&bridge.recipe.script)
    }

    /// Says how runs differ from what the task asks for.
    pub fn caveats(&self) -> Vec<String> {
        let mut caveats: Vec<_> = self.images().iter().flat_map(|image| image.caveats.clone()).collect();
        if self.task.verifier_environment().limits.network == Network::Allowlist {
            caveats.push("no sandbox can allow only some hosts, so the task ran with no network".into());
        }
        if let Procedure::SweBench(bridge) = &self.procedure {
            caveats.push(bridge.caveat());
        }
        caveats.sort();
        caveats.dedup();
        caveats
    }

    /// Shows that the verifier's image starts and has the programs that we need.
    pub fn try_start(&self) -> Result<()> {
        self.verifier.start(self.cancel)?.put(&Files::new())
    }

    /// Starts a fresh copy of the place where the agent worked.
    pub fn start(&self) -> Result<AgentSession<'_>> {
        AgentSession::start(self, self.agent.start(self.cancel)?)
    }

    /// Starts one with no network, for scripts that could fetch the answer or send the task away.
    pub fn start_offline(&self) -> Result<AgentSession<'_>> {
        AgentSession::start(self, self.offline.start(self.cancel)?)
    }

    /// Runs the verifier on the submission, and gives the verifier `time_limit`.
    pub fn run(&self, submission: &Submission, time_limit: Duration) -> Result<Observation> {
        self.follow_protocol(submission, time_limit).or_else(|error| {
            let quirk = error.downcast::<OutOfMemory>()?.to_string();
            Ok(Observation::cut_short(Ending::Finished(Rewards::verdict(Grade::Error)), String::new(), vec![quirk]))
        })
    }

    fn follow_protocol(&self, submission: &Submission, time_limit: Duration) -> Result<Observation> {
        let handover = self.task.verifier().separate.as_ref().map(|separate| &separate.handover);
        let is_harbor = matches!(self.procedure, Procedure::Harbor);
        let takes_patch = !is_harbor || matches!(handover, Some(Handover::Patch));
        let patch = match submission {
            Submission::Artifacts(files) if handover.is_some() => {
                return self.grade_separately(&[pack_artifacts(files)?], "", time_limit);
            }
            Submission::Patch(patch) => Some(patch.as_slice()),
            Submission::Reference => self.task.reference().patch(),
            _ => None,
        };
        if let Some(patch) = patch.filter(|_| takes_patch) {
            return self.grade_patch(patch, "", time_limit);
        }

        let mut agent = self.start()?;
        let snapshot = if takes_patch { agent.snapshot()? } else { String::new() };
        if let Some(ending) = agent.submit(submission)? {
            return Ok(Observation::cut_short(ending, agent.log, agent.quirks));
        }
        match handover {
            _ if takes_patch => self.grade_patch(&agent.patch_since(snapshot)?, &agent.log, time_limit),
            Some(Handover::Artifacts { hooks, artifacts }) => {
                let (archives, log) = agent.hand_over(hooks, artifacts)?;
                self.grade_separately(&archives, &log, time_limit)
            }
            _ => harbor::grade(self, &agent.session, &agent.log, time_limit),
        }
    }

    /// Runs a verifier that takes the agent's work as a patch. `log` is what making the patch printed.
    fn grade_patch(&self, patch: &[u8], log: &str, time_limit: Duration) -> Result<Observation> {
        let mut observation = match &self.procedure {
            Procedure::Harbor => {
                let archive = archive::pack(&Files::from([(PATCH_ARTIFACT.into(), File::plain(patch))]))?;
                return self.grade_separately(&[archive], log, time_limit);
            }
            Procedure::SweBench(bridge) => swebench::run(self, bridge, patch, time_limit)?,
            Procedure::Pro(pro) => pro::run(self, pro, patch, time_limit)?,
        };
        let is_refused = observation.ending == Ending::PatchRejected
            || observation.quirks.iter().any(|quirk| quirk == pro::NOT_APPLIED);
        if is_refused && !patch::is_empty(patch) && !patch.ends_with(b"\n") {
            observation.quirks.push("The patch lacks its final newline, which the harness does not add.".into());
        }
        observation.log = self.secrets.hide(&format!("{log}{}", observation.log));
        Ok(observation)
    }

    /// Runs a Harbor verifier in an environment of its own, after unpacking the agent's artifacts there.
    fn grade_separately(&self, archives: &[Vec<u8>], log: &str, limit: Duration) -> Result<Observation> {
        let session = self.verifier.start(self.cancel)?;
        archives.iter().try_for_each(|archive| session.put_then(archive, ""))?;
        harbor::grade(self, &session, log, limit)
    }
}

/// Artifacts have absolute paths, and an archive needs relative ones.
fn pack_artifacts(files: &Files) -> Result<Vec<u8>> {
    archive::pack(&files.iter().map(|(path, file)| (path.trim_start_matches('/').into(), file.clone())).collect())
}

/// Moves `files` under a folder of the sandbox's root.
fn under(folder: &str, files: &Files) -> Files {
    files.iter().map(|(path, file)| (format!("{folder}/{path}"), file.clone())).collect()
}
