//! Runs one task's verifier in a sandbox, and caches each result in the store.

use std::time::Duration;

use anyhow::Result;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tracing::debug;

use super::harness::{Observation, PreparedTask};
use super::series::{Series, Sharing};
use super::setup::{self, Setup};
use super::version::RUNNER;
use super::warm::{Start, WarmStart};
use super::{RunContext, SandboxSet};
use crate::input::results::TestReport;
use crate::model::{Candidate, Diagnosis, Ending, Harness, Origin, Run, Submission, Task, TestResult};
use crate::store::Key;
use crate::util::cancel::Cancelled;
use crate::util::clock;

/// One task in the sandbox that can run it.
pub struct TaskRunner<'a> {
    pub(crate) context: &'a RunContext<'a>,
    pub(crate) task: &'a Task,
    pub(crate) setup: Setup,
    /// The test results of the reference, once the controls have shown that it passes.
    pub(crate) reference_tests: Vec<TestResult>,
    pub(super) reference_seconds: Option<f64>,
    /// This is `None` if every run must start cold.
    pub(super) warm_start: Option<WarmStart>,
    /// This is `None` once the work is stopping, when only stored results are wanted.
    pub(super) prepared: Option<PreparedTask<'a>>,
}

impl<'a> TaskRunner<'a> {
    /// Prepares the task in the first sandbox that can run it.
    pub(crate) fn open(context: &'a RunContext<'a>, sandboxes: &SandboxSet, task: &'a Task) -> Result<Self> {
        let key = Key::new("setup", &[&sandboxes.name, &task.id, task.digest().as_str()]);
        let last: Option<Setup> = context.store.get(&key)?;
        let (setup, prepared) = match setup::prepare(context, sandboxes, task, last.as_ref()) {
            Ok((setup, prepared)) => {
                context.store.put(&key, &setup)?;
                (setup, Some(prepared))
            }
            Err(error) if error.is::<Cancelled>() => (last.ok_or(error)?, None),
            Err(error) => return Err(error),
        };
        Ok(Self {
            context,
            task,
            setup,
            reference_tests: Vec::new(),
            reference_seconds: None,
            warm_start: None,
            prepared,
        })
    }

    /// Adds runs of the candidate to `runs` for as long as `wanted` says so. None of them then blames the verifier
    /// for our own load: see [`Series`].
    pub(crate) fn run_while(
        &self,
        candidate: &Candidate,
        harness: Harness,
        runs: &mut Vec<Run>,
        wanted: impl Fn(&[Run]) -> bool,
    ) -> Result<()> {
        Series { candidate, harness }.extend(runs, wanted, |repetition, sharing| {
            let [first, repeat] = run_names(repetition);
            let run = self.run_as(candidate, &first, sharing)?;
            // The first run stays in the store, so that a resumed command comes to the same doubts and results.
            match sharing == Sharing::Alone && run.shared_machine {
                true => self.run_as(candidate, &repeat, sharing),
                false => Ok(run),
            }
        })?;
        // Most experiments should fail, so the few that need a cause ask for it.
        if !matches!(candidate.origin, Origin::Experiment { .. }) {
            runs.iter_mut().try_for_each(|run| self.diagnose(run, harness).map(|found| run.diagnosis = found))?;
        }
        Ok(())
    }

    /// Gives one run of the candidate, confirmed as [`Self::run_while`] does it.
    pub(crate) fn run_confirmed(&self, candidate: &Candidate, harness: Harness) -> Result<Run> {
        let mut runs = Vec::new();
        self.run_while(candidate, harness, &mut runs, <[Run]>::is_empty)?;
        Ok(runs.remove(0))
    }

    /// Gives a run as it came, for a caller that has no other sandbox running. Each `repetition` is its own run.
    pub(crate) fn run(&self, candidate: &Candidate, repetition: usize) -> Result<Run> {
        self.run_as(candidate, &run_names(repetition)[0], Sharing::Allowed)
    }

    pub(super) fn forget_run(&self, submission: &Submission, repetition: usize) -> Result<()> {
        run_names(repetition).iter().try_for_each(|name| self.context.store.forget(&self.key("run", submission, name)))
    }

    pub(super) fn has_stored_run(&self, submission: &Submission) -> Result<bool> {
        Ok(self.context.store.get::<Run>(&self.key("run", submission, &run_names(0)[0]))?.is_some())
    }

    fn run_as(&self, candidate: &Candidate, name: &str, sharing: Sharing) -> Result<Run> {
        self.run_from(Start::Cold, candidate, name, sharing, self.usual_time_limit(candidate))
    }

    /// Gives the run of the verifier that is stored under this name, or else makes it.
    pub(super) fn run_from(
        &self,
        start: Start,
        candidate: &Candidate,
        name: &str,
        sharing: Sharing,
        limit: Duration,
    ) -> Result<Run> {
        let (store, kind, is_warm) = (self.context.store, start.kind(), start == Start::Warm);
        let (key, time_limit) = (self.key(kind, &candidate.submission, name), Some(limit.as_secs_f64()));
        let failure = self.key("failure", &candidate.submission, kind);
        let make_run = || {
            let options = self.options(start, &candidate.submission, limit)?;
            let ((observation, seconds), shared_machine) = self.in_sandbox(&failure, sharing, |prepared| {
                debug!("{kind} {name} of {} starts", candidate.id);
                let start = clock::now();
                Ok((prepared.run(&candidate.submission, options)?, clock::since(start).as_secs_f64()))
            })?;
            debug!("{kind} {name} of {} ended after {seconds:.1} s: {}", candidate.id, observation.ending);
            let Observation { ending, log, tests, quirks, script_log } = observation;
            let script_log = (!script_log.trim().is_empty()).then(|| store.put_blob(script_log)).transpose()?;
            let (log, tests) = (store.put_blob(log)?, store.put_blob(serde_json::to_vec(&tests)?)?);
            let blank = Run::recorded(Default::default());
            Ok(Run { ending, seconds, log, tests, quirks, shared_machine, time_limit, script_log, is_warm, ..blank })
        };
        let run = store.once(&key, make_run)?;
        // A timeout under an experiment's short limit says nothing about a longer one.
        if run.ending == Ending::TimedOut && run.time_limit < time_limit {
            store.forget(&key)?;
            return store.once(&key, make_run);
        }
        Ok(run)
    }

    /// An experiment that loops, as mutants do, should not cost the task's whole time limit.
    pub(super) fn usual_time_limit(&self, candidate: &Candidate) -> Duration {
        let seconds = self.reference_seconds.filter(|_| matches!(candidate.origin, Origin::Experiment { .. }));
        self.time_limit(seconds.map(|seconds| seconds * 5.0 + 20.0))
    }

    /// Gives the task's time limit, or so many seconds if that is less.
    pub(super) fn time_limit(&self, seconds: Option<f64>) -> Duration {
        let short = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        short.unwrap_or(Duration::MAX).min(self.task.verifier().timeout)
    }

    /// Names the tests, or the line of the log, by which this run differs from a passing one.
    pub(crate) fn why_failed(&self, run: &Run) -> Result<String> {
        let store = self.context.store;
        Ok(self.report(&store.tests(run)?).why_failed(&store.whole_log(run)?))
    }

    pub(super) fn diagnose(&self, run: &Run, harness: Harness) -> Result<Diagnosis> {
        let (passed, tests) = (run.passed(harness), self.context.store.tests(run)?);
        let graded = passed.filter(|_| run.ending != Ending::TimedOut);
        Ok(Diagnosis {
            cause: (passed != Some(true)).then(|| self.why_failed(run)).transpose()?,
            contradiction: graded.and_then(|passed| self.report(&tests).contradiction(passed)),
        })
    }

    fn report<'t>(&'t self, tests: &'t [TestResult]) -> TestReport<'t> {
        TestReport { tests, reference: &self.reference_tests, required: &self.task.verifier().required_tests }
    }

    /// Caches work in a sandbox that is no run of the verifier. `detail` tells such pieces of work apart.
    pub(super) fn once<T: Serialize + DeserializeOwned>(
        &self,
        kind: &'static str,
        submission: &Submission,
        detail: &str,
        work: impl Fn(&PreparedTask) -> Result<T>,
    ) -> Result<T> {
        let compute = || {
            let failure = self.key("failure", submission, &format!("{kind} {detail}"));
            Ok(self.in_sandbox(&failure, Sharing::Allowed, work)?.0)
        };
        self.context.store.once(&self.key(kind, submission, detail), compute)
    }

    /// Gives the result, and whether the work shared the machine. If it fails, that is noted under `failure`.
    pub(super) fn in_sandbox<T>(
        &self,
        failure: &Key,
        sharing: Sharing,
        work: impl Fn(&PreparedTask) -> Result<T>,
    ) -> Result<(T, bool)> {
        let (Self { context, task, .. }, prepared) = (self, self.prepared.as_ref().ok_or(Cancelled)?);
        let is_up = || context.in_slot(task, Sharing::Allowed, || prepared.try_start()).is_ok();
        context.in_slot(task, sharing, || work(prepared)).map_err(|error| context.note_failure(failure, error, is_up))
    }

    /// The key holds nothing about the command or the candidate's origin, so a check and an audit share their runs.
    pub(super) fn key(&self, kind: &'static str, submission: &Submission, detail: &str) -> Key {
        let Setup { sandbox, agent_image, verifier_image, toolchain, grader, .. } = &self.setup;
        let (task, grader) = (self.task.digest().as_str(), grader.as_deref().unwrap_or_default());
        let place = [RUNNER.as_str(), sandbox, agent_image, verifier_image, toolchain, grader];
        Key::new(kind, &[&place[..], &[task, &submission.identity(), detail]].concat())
    }
}

/// Names a repetition's run, and its repeat with the machine to itself.
fn run_names(repetition: usize) -> [String; 2] {
    let number = repetition + 1;
    [number.to_string(), format!("{number} (alone)")]
}
