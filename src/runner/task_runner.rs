//! One task in the sandbox that can run it.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{RunContext, SandboxSet};
use crate::input::results;
use crate::model::{Digest, Run, Task, TestResult};
use crate::runner::harness::{HarnessFault, PreparedTask, Subject};
use crate::sandbox::{Need, Origin, Sandbox};
use crate::store::Key;
use crate::util::cancel::Cancelled;

/// Where a task runs.
#[derive(PartialEq, Serialize, Deserialize)]
pub struct Setup {
    pub sandbox: String,
    pub agent_image: String,
    pub verifier_image: String,
    pub toolchain: String,
    /// The package on the host that grades, if one does.
    #[serde(default)]
    pub grader: Option<String>,
    /// Of the agent's image.
    pub origin: Origin,
    pub caveats: Vec<String>,
}

pub struct TaskRunner<'a> {
    pub context: &'a RunContext<'a>,
    pub task: &'a Task,
    pub setup: Setup,
    /// `None` once the work is stopping, when only stored results are wanted.
    prepared: Option<PreparedTask<'a>>,
}

impl<'a> TaskRunner<'a> {
    /// Takes the first sandbox that can run the task.
    pub fn open(context: &'a RunContext<'a>, sandboxes: &SandboxSet, task: &'a Task) -> Result<Self> {
        let key = Key::new("setup", &[&sandboxes.name, &task.id, task.digest.as_str()]);
        let last: Option<Setup> = context.store.get(&key)?;
        let prepare = |sandbox: &dyn Sandbox| {
            context.cancel.check()?;
            if last.is_none() {
                announce(context, task, &sandbox.needs(task, context.cancel).unwrap_or_default());
            }
            let prepared = PreparedTask::prepare(task, sandbox, sandboxes.secrets.clone(), context.cancel)?;
            let [agent, verifier] = prepared.images().map(Clone::clone);
            let setup = Setup {
                sandbox: sandbox.name().into(),
                agent_image: agent.id,
                verifier_image: verifier.id,
                toolchain: verifier.toolchain,
                grader: prepared.grader(),
                origin: agent.origin,
                caveats: prepared.caveats(),
            };
            if last.as_ref() != Some(&setup) {
                context.in_slot(task, || prepared.try_out(context.cancel))?;
            }
            anyhow::Ok((setup, prepared))
        };

        let mut refusals = Vec::new();
        for sandbox in &sandboxes.sandboxes {
            match prepare(sandbox.as_ref()) {
                Ok((setup, prepared)) => {
                    context.store.put(&key, &setup)?;
                    context.observer.note(&format!(
                        "{} runs in the {} sandbox{}",
                        sandboxes.name,
                        setup.sandbox,
                        because(&refusals)
                    ));
                    setup.caveats.iter().for_each(|caveat| context.observer.note(caveat));
                    return Ok(Self { context, task, setup, prepared: Some(prepared) });
                }
                Err(error) if error.is::<Cancelled>() => {
                    return last.map(|setup| Self { context, task, setup, prepared: None }).ok_or(error);
                }
                Err(error) if error.is::<HarnessFault>() => return Err(error),
                Err(error) => refusals.push((sandbox.name(), error)),
            }
        }
        let refusals: Vec<_> = refusals.iter().map(|(name, error)| format!("{name}: {error:#}")).collect();
        bail!("no sandbox can run it. {}", refusals.join(". "))
    }

    /// Adds runs to `runs` for as long as `wanted` says so.
    pub fn run_while(&self, subject: Subject, runs: &mut Vec<Run>, wanted: impl Fn(&[Run]) -> bool) -> Result<()> {
        while wanted(runs) {
            runs.push(self.run(subject, runs.len())?);
        }
        Ok(())
    }

    /// Each `repetition` is a run of its own.
    pub fn run(&self, subject: Subject, repetition: usize) -> Result<Run> {
        let RunContext { store, cancel, .. } = self.context;
        store.once(&self.key("run", subject, repetition), || {
            let (observation, seconds) = self.in_sandbox(|prepared| {
                let start = Instant::now();
                Ok((prepared.run(subject, cancel)?, start.elapsed().as_secs_f64()))
            })?;
            Ok(Run {
                ending: observation.ending,
                seconds,
                log: store.put_blob(observation.log)?,
                tests: store.put_blob(serde_json::to_vec(&observation.tests)?)?,
                quirks: observation.quirks,
            })
        })
    }

    pub fn why_failed(&self, run: &Run, baseline: &[TestResult]) -> Result<String> {
        Ok(results::why_failed(&self.context.store.tests(run)?, baseline, &self.context.store.text(&run.log)?))
    }

    pub(super) fn has_run(&self, subject: Subject) -> Result<bool> {
        Ok(self.context.store.get::<Run>(&self.key("run", subject, 0))?.is_some())
    }

    pub(super) fn forget(&self, subject: Subject, runs: usize) -> Result<()> {
        (0..runs).try_for_each(|repetition| self.context.store.forget(&self.key("run", subject, repetition)))
    }

    /// Work in a sandbox that is no run of the verifier, told apart by `detail`.
    pub(super) fn once<T: Serialize + DeserializeOwned>(
        &self,
        kind: &'static str,
        subject: Subject,
        detail: &str,
        work: impl Fn(&PreparedTask) -> Result<T>,
    ) -> Result<T> {
        self.context.store.once(&self.key(kind, subject, detail), || self.in_sandbox(work))
    }

    /// Later runs stop at this time, where it is below the task's own limit.
    pub fn hurry(&mut self, limit: Duration) {
        self.prepared.iter_mut().for_each(|prepared| prepared.time_limit = prepared.time_limit.min(limit));
    }

    fn in_sandbox<T>(&self, work: impl Fn(&PreparedTask) -> Result<T>) -> Result<T> {
        let prepared = self.prepared.as_ref().ok_or(Cancelled)?;
        self.context.in_slot(self.task, || work(prepared))
    }

    fn key(&self, kind: &'static str, subject: Subject, detail: impl ToString) -> Key {
        let Setup { sandbox, agent_image, verifier_image, toolchain, grader, .. } = &self.setup;
        let subject = match subject {
            // Installing a package on the host should not cost every finished run. But the reference
            // must pass on the toolchain of today before any new run is believed.
            Subject::Reference => format!("reference {toolchain}"),
            Subject::Patch(patch) => Digest::of(patch).to_string(),
        };
        let task = format!("{}{}", self.task.digest, grader.as_deref().unwrap_or_default());
        Key::new(kind, &[&task, sandbox, agent_image, verifier_image, &subject, &detail.to_string()])
    }
}

/// A download or a build can take many minutes.
fn announce(context: &RunContext, task: &Task, needs: &[Need]) {
    for need in needs {
        context.observer.note(&match need {
            Need::Pull(image) => format!("pulling {image}"),
            Need::Build(folder) => format!("building {folder}"),
            Need::Clone(_) => format!("cloning the repository of {}", task.id),
        });
    }
}

fn because(refusals: &[(&str, anyhow::Error)]) -> String {
    refusals.iter().map(|(name, error)| format!("; not in {name}: {error}")).collect()
}
