//! Gets a task's images ready, and records where it runs.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use tracing::info;

use super::harness::{HarnessFault, PreparedTask};
use super::series::Sharing;
use super::version::RUNNER;
use super::{Choice, RunContext, SandboxSet};
use crate::model::{Digest, Task};
use crate::sandbox::{self, Need};
use crate::store::Key;

const RUNS_AGAIN: &str = "so they are made again. A verdict is reused wherever the new run shows the judge the same";

/// Where a task runs. It is stored, so that results can be looked up when no sandbox may start.
#[derive(PartialEq, Serialize, Deserialize)]
pub struct Setup {
    pub sandbox: String,
    pub agent_image: String,
    pub verifier_image: String,
    pub toolchain: String,
    /// Identifies vaudit's own runner. Released folders have none.
    #[serde(default)]
    runner: Option<Digest>,
    /// The package on the host that grades, if one does.
    #[serde(default)]
    pub grader: Option<String>,
    /// Where the files of the agent's image come from.
    pub origin: sandbox::Origin,
    pub caveats: Vec<String>,
}

/// `last` is where the task ran in an earlier command.
pub fn prepare<'a>(
    context: &RunContext<'a>,
    sandboxes: &SandboxSet,
    task: &'a Task,
    last: Option<&Setup>,
) -> Result<(Setup, PreparedTask<'a>)> {
    context.cancel.check()?;
    let failure = |error: &anyhow::Error| {
        Key::new("failure", &[&sandboxes.name, &task.id, task.digest().as_str(), &without_ids(&format!("{error:#}"))])
    };
    // A refusal depends only on the task and the settings, so it is never an outage.
    let refused = |error| context.note_failure(&failure(&error), error, || true);
    let Choice { sandbox, needs, refusals } = sandboxes.choose(task, context.cancel).map_err(refused)?;
    if last.is_none() {
        announce(task, &needs);
    }

    // A build loads the machine as a run does, so no run beside it counts as alone.
    let builds = needs.iter().any(|need| matches!(need, Need::Build(_)));
    let slot = builds.then(|| context.slots.take(task, Sharing::Allowed));
    // A missing image or a program that it lacks will be the same on every resume.
    let failed = |error: anyhow::Error| {
        let is_lasting = !sandbox::is_outage(&format!("{error:#}"));
        sandboxes.advise(sandbox, task, context.note_failure(&failure(&error), error, || is_lasting))
    };
    let prepared = PreparedTask::new(task, sandbox, sandboxes.secrets.clone(), context.cancel)
        .map_err(|error| if error.is::<HarnessFault>() { error } else { failed(error) })?;
    drop(slot);

    let setup = Setup::of(sandbox.name(), &prepared);
    if last != Some(&setup) {
        context.in_slot(task, Sharing::Allowed, || prepared.try_start()).map_err(failed)?;
    }
    let why: String = refusals.iter().map(|refusal| format!("; not in {refusal}")).collect();
    info!("{} runs in the {} sandbox{why}", sandboxes.name, setup.sandbox);
    setup.caveats.iter().for_each(|caveat| info!("{caveat}"));
    match last.filter(|last| last.sandbox == setup.sandbox) {
        Some(last) if last.runner != setup.runner => {
            info!("another version of vaudit made the stored runs, {RUNS_AGAIN}")
        }
        Some(last) if last.toolchain != setup.toolchain => info!("the stored runs had another toolchain, {RUNS_AGAIN}"),
        _ => {}
    }
    Ok((setup, prepared))
}

impl Setup {
    fn of(sandbox: &str, prepared: &PreparedTask) -> Self {
        let [agent, verifier] = prepared.images().map(Clone::clone);
        Self {
            sandbox: sandbox.into(),
            agent_image: agent.id,
            verifier_image: verifier.id,
            toolchain: verifier.toolchain,
            runner: Some(RUNNER.clone()),
            grader: prepared.grader(),
            origin: agent.origin,
            caveats: prepared.caveats(),
        }
    }
}

/// A fault recurs only if its message does. The words with digits, such as a container's name, differ each time.
fn without_ids(message: &str) -> String {
    message.split_whitespace().filter(|word| !word.contains(|c: char| c.is_ascii_digit())).collect()
}

/// A download or a build can take many minutes, so the user is told first.
fn announce(task: &Task, needs: &[Need]) {
    for need in needs {
        match need {
            Need::Pull(image) => info!("pulling {image}"),
            Need::Build(folder) => info!("building {folder}"),
            Need::Clone(_) => info!("cloning the repository of {}", task.id),
        }
    }
}

#[cfg(test)]
mod tests;
