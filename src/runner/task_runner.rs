//! Runs one task's verifier in a sandbox, and caches each result in the store.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tracing::{debug, info};

use super::harness::{HarnessFault, Observation, PreparedTask};
use super::{RunContext, SandboxSet};
use crate::input::results;
use crate::model::{Candidate, Ending, Origin, Run, Submission, Task, TestResult};
use crate::sandbox::{self, Need, Sandbox};
use crate::store::Key;
use crate::util::cancel::Cancelled;

/// Where a task runs. It is stored, so that results can be looked up when no sandbox may start.
#[derive(PartialEq, Serialize, Deserialize)]
pub struct Setup {
    pub sandbox: String,
    pub agent_image: String,
    pub verifier_image: String,
    pub toolchain: String,
    /// The package on the host that grades, if one does.
    #[serde(default)]
    pub grader: Option<String>,
    /// Where the files of the agent's image come from.
    pub origin: sandbox::Origin,
    pub caveats: Vec<String>,
}

/// One task in the sandbox that can run it.
pub struct TaskRunner<'a> {
    pub(crate) context: &'a RunContext<'a>,
    pub(crate) task: &'a Task,
    pub(crate) setup: Setup,
    /// The test results of the reference, once the controls have shown that it passes.
    pub(crate) reference_tests: Vec<TestResult>,
    pub(super) reference_seconds: Option<f64>,
    /// This is `None` once the work is stopping, when only stored results are wanted.
    prepared: Option<PreparedTask<'a>>,
}

impl<'a> TaskRunner<'a> {
    /// Takes the first sandbox that can run the task.
    pub(crate) fn open(context: &'a RunContext<'a>, sandboxes: &SandboxSet, task: &'a Task) -> Result<Self> {
        let key = Key::new("setup", &[&sandboxes.name, &task.id, task.digest().as_str()]);
        let last: Option<Setup> = context.store.get(&key)?;
        let runner =
            |setup, prepared| Self { context, task, setup, reference_tests: vec![], reference_seconds: None, prepared };
        let prepare = |sandbox: &dyn Sandbox| {
            context.cancel.check()?;
            if last.is_none() {
                announce(task, &sandbox.needs(task, context.cancel).unwrap_or_default());
            }
            let prepared = PreparedTask::new(task, sandbox, sandboxes.secrets.clone(), context.cancel)?;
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
                context.in_slot(task, || prepared.try_start())?;
            }
            anyhow::Ok((setup, prepared))
        };

        let mut refusals = Vec::new();
        for sandbox in &sandboxes.sandboxes {
            match prepare(sandbox.as_ref()) {
                Ok((setup, prepared)) => {
                    context.store.put(&key, &setup)?;
                    let why: String =
                        refusals.iter().map(|(name, error)| format!("; not in {name}: {error}")).collect();
                    info!("{} runs in the {} sandbox{why}", sandboxes.name, setup.sandbox);
                    setup.caveats.iter().for_each(|caveat| info!("{caveat}"));
                    return Ok(runner(setup, Some(prepared)));
                }
                Err(error) if error.is::<Cancelled>() => return last.map(|setup| runner(setup, None)).ok_or(error),
                Err(error) if error.is::<HarnessFault>() => return Err(error),
                Err(error) => refusals.push((sandbox.name(), error)),
            }
        }
        let refusals: Vec<_> = refusals.iter().map(|(name, error)| format!("{name}: {error:#}")).collect();
        bail!("no sandbox can run it. {}", refusals.join(". "))
    }

    /// Adds runs of the candidate to `runs` for as long as `wanted` says so.
    pub(crate) fn run_while(
        &self,
        candidate: &Candidate,
        runs: &mut Vec<Run>,
        wanted: impl Fn(&[Run]) -> bool,
    ) -> Result<()> {
        while wanted(runs) {
            runs.push(self.run(candidate, runs.len())?);
        }
        Ok(())
    }

    /// Gives the stored run of the verifier on this submission, or else makes it. Each `repetition` is its own run.
    pub(crate) fn run(&self, candidate: &Candidate, repetition: usize) -> Result<Run> {
        let (store, time_limit) = (self.context.store, self.time_limit(candidate));
        let make_run = || {
            let (observation, seconds) = self.in_sandbox(|prepared| {
                debug!("run {} of {} starts", repetition + 1, candidate.id);
                let start = Instant::now();
                Ok((prepared.run(&candidate.submission, time_limit)?, start.elapsed().as_secs_f64()))
            })?;
            debug!("run {} of {} ended after {seconds:.1} s: {}", repetition + 1, candidate.id, observation.ending);
            let Observation { ending, log, tests, quirks } = observation;
            let (log, tests) = (store.put_blob(log)?, store.put_blob(serde_json::to_vec(&tests)?)?);
            Ok(Run { ending, seconds, log, tests, quirks })
        };
        let run = store.once(&self.key("run", &candidate.submission, repetition), make_run)?;
        // That run may be an experiment's, which had a shorter time limit. The trial then gets a run of its own.
        let stopped_early = run.ending == Ending::TimedOut && run.seconds < time_limit.as_secs_f64();
        if stopped_early && matches!(candidate.origin, Origin::Trial) {
            return store.once(&self.key("run", &candidate.submission, format!("{repetition} as a trial")), make_run);
        }
        Ok(run)
    }

    /// An experiment that loops, as mutants do, should not cost the task's whole time limit.
    fn time_limit(&self, candidate: &Candidate) -> Duration {
        let seconds = self.reference_seconds.filter(|_| matches!(candidate.origin, Origin::Experiment { .. }));
        let short = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds * 5.0 + 20.0).ok());
        short.unwrap_or(Duration::MAX).min(self.task.verifier().timeout)
    }

    /// Names the tests, or the line of the log, by which this run differs from a passing one.
    pub(crate) fn why_failed(&self, run: &Run) -> Result<String> {
        let store = self.context.store;
        Ok(results::why_failed(&store.tests(run)?, &self.reference_tests, &store.text(&run.log)?))
    }

    /// Caches work in a sandbox that is no run of the verifier. `detail` tells such pieces of work apart.
    pub(super) fn once<T: Serialize + DeserializeOwned>(
        &self,
        kind: &'static str,
        submission: &Submission,
        detail: &str,
        work: impl Fn(&PreparedTask) -> Result<T>,
    ) -> Result<T> {
        self.context.store.once(&self.key(kind, submission, detail), || self.in_sandbox(work))
    }

    fn in_sandbox<T>(&self, work: impl Fn(&PreparedTask) -> Result<T>) -> Result<T> {
        let prepared = self.prepared.as_ref().ok_or(Cancelled)?;
        self.context.in_slot(self.task, || work(prepared))
    }

    /// The key holds nothing about the command or the candidate's origin, so a check and an audit share their runs.
    pub(super) fn key(&self, kind: &'static str, submission: &Submission, detail: impl ToString) -> Key {
        let Setup { sandbox, agent_image, verifier_image, toolchain, grader, .. } = &self.setup;
        let mut identity = submission.identity();
        // Installing a package on the host should not cost every finished run. But the reference must pass on
        // today's toolchain before any new run is believed.
        if *submission == Submission::Reference {
            identity += &format!(" {toolchain}");
        }
        let task = format!("{}{}", self.task.digest(), grader.as_deref().unwrap_or_default());
        Key::new(kind, &[&task, sandbox, agent_image, verifier_image, &identity, &detail.to_string()])
    }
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
