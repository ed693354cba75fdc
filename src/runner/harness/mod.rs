//! Runs a task's own verifier on a patch, the way its harness would have after an agent.

mod bridge;
mod grading;
mod pro;
mod swebench;
mod work;

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};

use crate::model::{Ending, File, Files, Grade, Handover, Network, Pro, Protocol, Rewards, Task, TestResult};
use crate::sandbox::{Identity, Image, Origin, OutOfMemory, Sandbox, Session};
use crate::util::cancel::Cancel;
use crate::util::text::Secrets;
use bridge::Bridge;
pub use work::Work;

const PATCH_ARTIFACT: &str = "logs/artifacts/model.patch";
/// A log that decides a grade must be whole, so a longer one gives none.
const MAX_LOG_BYTES: usize = 256 << 20;

#[derive(Clone, Copy)]
pub enum Subject<'a> {
    Reference,
    Patch(&'a [u8]),
}

/// All that one run showed.
pub struct Observation {
    pub ending: Ending,
    pub log: String,
    pub tests: Vec<TestResult>,
    /// What was odd about how the harness came to this result, a sentence each.
    pub quirks: Vec<String>,
}

impl Observation {
    /// Of a run that has no test results.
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

/// A task's protocol, with all that it needs at hand.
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
    /// The agent's, with no network.
    offline: Arc<dyn Image>,
    verifier: Arc<dyn Image>,
    secrets: Secrets,
    /// For the verifier.
    pub time_limit: Duration,
}

impl<'a> PreparedTask<'a> {
    pub fn prepare(task: &'a Task, sandbox: &dyn Sandbox, secrets: Secrets, cancel: &Cancel) -> Result<Self> {
        let procedure = match &task.verifier.protocol {
            Protocol::Harbor => Procedure::Harbor,
            Protocol::SweBench(instance) => Procedure::SweBench(Bridge::open(instance, cancel)?),
            Protocol::Pro(Pro { lacking: Some(why), .. }) => bail!(HarnessFault(why.clone())),
            Protocol::Pro(pro) => Procedure::Pro(pro),
        };
        let agent: Arc<dyn Image> = sandbox.prepare(&task.id, &task.environment, cancel)?.into();
        let verifier = match &task.verifier.separate {
            Some(separate) => sandbox.prepare(&task.id, &separate.environment, cancel)?.into(),
            None => Arc::clone(&agent),
        };
        let mut environment = task.environment.clone();
        let offline = match std::mem::replace(&mut environment.limits.network, Network::None) {
            Network::Public => sandbox.prepare(&task.id, &environment, cancel)?.into(),
            _ => Arc::clone(&agent),
        };
        Ok(Self { task, procedure, agent, offline, verifier, secrets, time_limit: task.verifier.timeout })
    }

    /// The agent's image, and the verifier's.
    pub fn images(&self) -> [&Identity; 2] {
        [self.agent.identity(), self.verifier.identity()]
    }

    /// The package on the host that grades, with its version.
    pub fn grader(&self) -> Option<String> {
        let Procedure::SweBench(bridge) = &self.procedure else { return None };
        Some(format!("swebench {}", bridge.recipe.version))
    }

    /// The script that this package makes for the task.
    pub fn eval_script(&self) -> Option<&str> {
        let Procedure::SweBench(bridge) = &self.procedure else { return None };
        Some(&bridge.recipe.script)
    }

    /// How runs differ from what the task asks for.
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
    pub fn try_out(&self, cancel: &Cancel) -> Result<()> {
        self.verifier.start(cancel)?.put(&Files::new())
    }

    /// A fresh copy of the place where the agent worked.
    pub fn work(&self, cancel: &Cancel) -> Result<Work<'_>> {
        Ok(Work::new(self.task, &self.procedure, self.agent.start(cancel)?, &self.secrets))
    }

    /// The same, for scripts that could fetch the answer or send the task away.
    pub fn offline_work(&self, cancel: &Cancel) -> Result<Work<'_>> {
        Ok(Work::new(self.task, &self.procedure, self.offline.start(cancel)?, &self.secrets))
    }

    pub fn run(&self, subject: Subject, cancel: &Cancel) -> Result<Observation> {
        self.follow_protocol(subject, cancel).or_else(|error| {
            let quirk = error.downcast::<OutOfMemory>()?.to_string();
            Ok(Observation::cut_short(Ending::Finished(Rewards::verdict(Grade::Error)), String::new(), vec![quirk]))
        })
    }

    fn follow_protocol(&self, subject: Subject, cancel: &Cancel) -> Result<Observation> {
        let patch = if let Subject::Patch(patch) = subject { Some(patch) } else { self.task.reference.patch() };
        let mut observation = match &self.procedure {
            Procedure::Harbor => return self.run_harbor(subject, patch, cancel),
            Procedure::SweBench(bridge) => swebench::run(self, bridge, patch.unwrap_or_default(), cancel)?,
            Procedure::Pro(pro) => pro::run(self, pro, patch.unwrap_or_default(), cancel)?,
        };
        let is_cut = patch.is_some_and(|patch| !crate::util::patch::is_empty(patch) && !patch.ends_with(b"\n"));
        let is_refused = observation.ending == Ending::PatchRejected
            || observation.quirks.iter().any(|quirk| quirk == pro::NOT_APPLIED);
        if is_cut && is_refused {
            observation.quirks.push("The patch lacks its final newline, which the harness does not add.".into());
        }
        observation.log = self.secrets.hide(&observation.log);
        Ok(observation)
    }

    fn run_harbor(&self, subject: Subject, patch: Option<&[u8]>, cancel: &Cancel) -> Result<Observation> {
        let handover = self.task.verifier.separate.as_ref().map(|separate| &separate.handover);
        let takes_patch = matches!(handover, Some(Handover::Patch));
        if let Some(patch) = patch.filter(|_| takes_patch) {
            return self.grade_patch(patch, "", cancel);
        }

        let mut work = self.work(cancel)?;
        let snapshot = if takes_patch { work.snapshot()? } else { String::new() };
        if let Some(ending) = work.perform(subject)? {
            return Ok(Observation::cut_short(ending, work.log, work.quirks));
        }
        match handover {
            None => self.grade(&work.session, &work.log),
            Some(Handover::Patch) => self.grade_patch(&work.patch_since(snapshot)?, &work.log, cancel),
            Some(Handover::Artifacts { hooks, artifacts }) => {
                let (archives, log) = work.hand_over(hooks, artifacts)?;
                let session = self.verifier.start(cancel)?;
                archives.iter().try_for_each(|archive| session.put_then(archive, ""))?;
                self.grade(&session, &log)
            }
        }
    }

    fn grade_patch(&self, patch: &[u8], earlier_log: &str, cancel: &Cancel) -> Result<Observation> {
        let session = self.verifier.start(cancel)?;
        session.put(&Files::from([(PATCH_ARTIFACT.into(), File::plain(patch))]))?;
        self.grade(&session, earlier_log)
    }

    fn grade(&self, session: &Session, earlier_log: &str) -> Result<Observation> {
        let bundled = self.task.verifier.separate.as_ref().is_some_and(|separate| separate.bundles_tests);
        let has_tests = bundled && self.verifier.identity().origin == Origin::Task;
        let mut observation = grading::grade(session, self.task, has_tests, self.time_limit, &self.secrets)?;
        observation.log.insert_str(0, earlier_log);
        Ok(observation)
    }
}

/// `files`, moved under a folder of the sandbox's root.
fn under(folder: &str, files: &Files) -> Files {
    files.iter().map(|(path, file)| (format!("{folder}/{path}"), file.clone())).collect()
}
