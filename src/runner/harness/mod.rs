//! Runs a task's own verifier on a submission, the way its harness would have after an agent.

mod agent_session;
mod agent_work;
mod artifacts;
mod bridge;
mod caches;
mod changes;
mod harbor;
mod patching;
mod pro;
mod readiness;
mod steps;
mod swebench;

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail, ensure};

use crate::model::{Ending, Environment, Files, Grade, Network, Pro, Protocol, Rewards, Submission, Task, TestResult};
use crate::sandbox::{Identity, Image, Origin, OutOfMemory, Sandbox, Session, Unsupported};
use crate::util::cancel::Cancel;
use crate::util::text::Secrets;
pub use agent_session::AgentSession;
use bridge::Bridge;
pub use caches::Caches;

/// This defines the bash function `empty`.
const EMPTY: &str = include_str!("scripts/empty.sh");
/// A log that decides a grade must be read whole, so a log longer than this gives no grade.
const MAX_LOG_BYTES: usize = 256 << 20;

#[derive(Clone, Copy)]
pub struct RunOptions<'a> {
    /// The time that the verifier gets.
    pub time_limit: Duration,
    pub caches: Caches<'a>,
}

impl RunOptions<'_> {
    /// Gives the options with which the task's own harness runs it.
    pub fn of(task: &Task) -> Self {
        Self { time_limit: task.verifier().timeout, caches: Caches::Ignore }
    }
}

/// All that one run showed.
pub struct Observation {
    pub ending: Ending,
    pub log: String,
    pub tests: Vec<TestResult>,
    /// What was odd about how the harness came to this result, a sentence each.
    pub quirks: Vec<String>,
    /// What the submission's script printed, if it succeeded.
    pub script_log: String,
}

impl Observation {
    fn new(ending: Ending, log: String, tests: Vec<TestResult>, quirks: Vec<String>) -> Self {
        Self { ending, log, tests, quirks, script_log: String::new() }
    }

    /// Describes a run that ended before it had test results.
    fn cut_short(ending: Ending, log: String, quirks: Vec<String>) -> Self {
        Self::new(ending, log, Vec::new(), quirks)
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
    /// The image of each step's verifier.
    verifiers: Vec<Arc<dyn Image>>,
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
        sandbox.require_support(task)?;
        let agent: Arc<dyn Image> = sandbox.prepare(&task.id, &task.environment, cancel)?.into();
        let mut verifiers = Vec::new();
        for step in task.steps() {
            verifiers.push(match &step.verifier.separate {
                Some(separate) => sandbox.prepare(&task.id, &separate.environment, cancel)?.into(),
                None => Arc::clone(&agent),
            });
        }

        let mut environment = task.environment.clone();
        let offline = match std::mem::replace(&mut environment.limits.network, Network::None) {
            Network::Public => sandbox.prepare(&task.id, &environment, cancel)?.into(),
            _ => Arc::clone(&agent),
        };
        Ok(Self { task, procedure, agent, offline, verifiers, secrets, cancel })
    }

    /// Gives the agent's image and the verifier's.
    pub fn images(&self) -> [&Identity; 2] {
        [self.agent.identity(), self.last_verifier().identity()]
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
        self.last_verifier().start(self.cancel)?.put(&Files::new())
    }

    /// Starts a fresh copy of the place where the agent worked.
    pub fn start(&self) -> Result<AgentSession<'_>> {
        AgentSession::start(self, &*self.agent)
    }

    /// Starts one with no network, for scripts that could fetch the answer or send the task away. This gives `None`
    /// if the task's services start only with a network.
    pub fn start_offline(&self) -> Result<Option<AgentSession<'_>>> {
        let start = || AgentSession::start(self, &*self.offline);
        let Environment { compose, healthcheck, .. } = &self.task.environment;
        let may_need_network = (compose.is_some() || healthcheck.is_some()) && !Arc::ptr_eq(&self.offline, &self.agent);
        match start() {
            // If it starts with a network and then fails again without one, the sandbox is not at fault.
            Err(_) if may_need_network => self.start().map(drop).and_then(|()| {
                let again = start().ok();
                Ok(self.cancel.check().map(|()| again)?)
            }),
            started => started.map(Some),
        }
    }

    /// Runs the verifier on the submission.
    pub fn run(&self, submission: &Submission, options: RunOptions) -> Result<Observation> {
        self.follow_protocol(submission, options).or_else(|error| {
            let quirk = error.downcast::<OutOfMemory>()?.to_string();
            Ok(Observation::cut_short(Ending::Finished(Rewards::verdict(Grade::Error)), String::new(), vec![quirk]))
        })
    }

    fn follow_protocol(&self, submission: &Submission, options: RunOptions) -> Result<Observation> {
        match &self.procedure {
            Procedure::Harbor => steps::run(self, submission, options),
            Procedure::SweBench(bridge) => {
                self.as_patch(submission, |patch| swebench::run(self, bridge, patch, options))
            }
            Procedure::Pro(pro) => self.as_patch(submission, |patch| pro::run(self, pro, patch, options)),
        }
    }

    /// Calls a harness that takes the agent's work as a patch.
    fn as_patch(&self, submission: &Submission, grade: impl Fn(&[u8]) -> Result<Observation>) -> Result<Observation> {
        let (patch, [log, script_log]) = match (submission, self.task.reference().patch()) {
            (Submission::Patch(patch), _) => (patch.clone(), Default::default()),
            (Submission::Reference, Some(patch)) => (patch.into(), Default::default()),
            _ => {
                let mut agent = self.start()?;
                let snapshot = agent.snapshot()?;
                if let Some(ending) = agent.submit(submission)? {
                    return Ok(Observation::cut_short(ending, agent.log, agent.quirks));
                }
                (agent.patch_since(&snapshot)?, [agent.log, agent.script_log])
            }
        };
        let observation = grade(&patch)?;
        Ok(Observation { log: self.secrets.hide(&format!("{log}{}", observation.log)), script_log, ..observation })
    }

    fn verifier_of(&self, step: usize) -> &dyn Image {
        &*self.verifiers[step]
    }

    fn last_verifier(&self) -> &dyn Image {
        self.verifier_of(self.verifiers.len() - 1)
    }

    /// Starts a session of the environment's image, and waits until it is ready.
    fn enter(&self, image: &dyn Image, environment: &Environment) -> Result<Session> {
        let (session, is_tasks_own) = (image.start(self.cancel)?, image.identity().origin == Origin::Task);
        // A bundled repository is in the working directory already where it stands in for the image.
        if is_tasks_own || environment.repository.bundled.is_none() {
            readiness::upload(&session, &environment.upload)?;
        }
        let Some(check) = &environment.healthcheck else { return Ok(session) };
        let Some(problem) = readiness::await_health(&session, check, None, &environment.variables, self.cancel)? else {
            return Ok(session);
        };
        let problem = self.secrets.hide(&problem);
        ensure!(
            is_tasks_own,
            Unsupported(format!("{problem}; the local sandbox starts no service, so use --sandbox docker"))
        );
        bail!(problem)
    }
}
