//! Gives experiments a warm start, which is a fresh sandbox that holds the build caches of an earlier run.
//!
//! The caches come from the run of the empty patch, so no line of the reference is in them. A build tool that wrongly
//! took them for current would test the unsolved repository, and that fails.

use std::sync::OnceLock;
use std::time::Duration;

use anyhow::{Result, bail};
use parking_lot::Mutex;
use tracing::{debug, info};

use super::TaskRunner;
use super::harness::{Caches, RunOptions};
use super::series::Sharing;
use crate::model::{Candidate, Run, Submission, TaskRecord};
use crate::sandbox::Origin;

/// Smaller caches save less time than it takes to test that they can be trusted.
const MIN_BYTES: usize = 256 << 10;
/// A warm run must take less than this share of a cold one, to pay for the cold runs that confirm blockers.
const MAX_SHARE: f64 = 0.85;

#[derive(Default)]
pub struct WarmStart {
    /// The first run of the empty patch fills this.
    caches: OnceLock<Vec<u8>>,
    /// This is held while a run is made only to fill them.
    filling: Mutex<()>,
    /// How long the reference takes from the caches. This is `None` unless they are trusted.
    reference_seconds: Option<f64>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Start {
    Cold,
    Warm,
}

impl Start {
    /// Names such runs in the store and the log.
    pub fn kind(self) -> &'static str {
        if self == Self::Warm { "warm run" } else { "run" }
    }
}

impl TaskRunner<'_> {
    /// Makes the controls keep the build caches. A task with several steps has several verifiers, and stays cold.
    pub(crate) fn allow_warm_start(&mut self) {
        self.warm_start = (self.task.steps().len() == 1).then(WarmStart::default);
    }

    /// Decides whether experiments may start warm. After any fault they start cold, which will show a lasting fault.
    pub(crate) fn test_warm_start(&mut self, controls: &TaskRecord) {
        let tested = self.warm_start.as_ref().map(|_| self.run_controls_warm(controls));
        let passed = tested.and_then(|tested| tested.inspect_err(|error| debug!("no warm start: {error:#}")).ok());
        let tested_start = |(warm, reference_seconds)| WarmStart { reference_seconds, ..warm };
        self.warm_start = self.warm_start.take().zip(passed).map(tested_start);
    }

    /// Gives the reference's seconds from the caches, if those save time. It is an error if they change a result.
    fn run_controls_warm(&self, TaskRecord { harness, reference, .. }: &TaskRecord) -> Result<Option<f64>> {
        // A first run is often slow for reasons that no cache removes, so the fastest repeat is the one to beat.
        let (harness, cold_seconds) = (*harness, reference.iter().map(|run| run.seconds).reduce(f64::min));
        let size = self.key("caches", &Submission::NOTHING, "");
        if self.context.store.once(&size, || Ok(self.caches()?.len()))? < MIN_BYTES {
            return Ok(None);
        }
        let run = |name, submission| {
            let control = Candidate::control(name, submission);
            self.run_from(Start::Warm, &control, "1", Sharing::Allowed, self.time_limit(None))
        };
        let reference = run("the reference", Submission::Patch(self.solution()?.patch))?;
        let passes = reference.passed(harness) == Some(true);
        if passes && Some(reference.seconds / MAX_SHARE) > cold_seconds {
            return Ok(None);
        }
        let hold = passes && run("the empty patch", Submission::NOTHING)?.passed(harness) == Some(false);
        if !hold {
            info!("{}: every run starts cold, because the controls do not hold from a warm start", self.task.id);
            bail!("the caches change a result");
        }
        Ok(Some(reference.seconds))
    }

    /// Gives the warm run that was made of this submission, if there is one.
    pub(crate) fn warm_run(&self, submission: &Submission) -> Result<Option<Run>> {
        let key = self.key(Start::Warm.kind(), submission, "1");
        self.warm_start.as_ref().map_or(Ok(None), |_| self.context.store.get(&key))
    }

    /// Gives the quickest run to be had: it is warm if it can be, and is given up soon after the reference's time.
    pub(crate) fn run_quickly(&self, candidate: &Candidate) -> Result<Run> {
        let (start, seconds) = match self.warm_start.as_ref().and_then(|warm| warm.reference_seconds) {
            Some(seconds) if !self.has_stored_run(&candidate.submission)? => (Start::Warm, Some(seconds)),
            _ => (Start::Cold, self.reference_seconds),
        };
        // A run that competes for the cores may take much longer than the reference did.
        let has_own_cores = self.context.slots.keeps_cores_for(self.task, self.setup.origin == Origin::Task);
        let short = seconds.filter(|_| has_own_cores).map(|seconds| self.time_limit(Some(seconds * 3.0 + 10.0)));
        let limit = short.unwrap_or_else(|| self.usual_time_limit(candidate));
        self.run_from(start, candidate, "1", Sharing::Allowed, limit)
    }

    /// Says what a run of this submission does with the caches.
    pub(super) fn options(
        &self,
        start: Start,
        submission: &Submission,
        time_limit: Duration,
    ) -> Result<RunOptions<'_>> {
        let caches = match (start, &self.warm_start) {
            (Start::Warm, _) => Caches::Restore(self.caches()?),
            (Start::Cold, Some(warm)) if *submission == Submission::NOTHING && warm.caches.get().is_none() => {
                Caches::Keep(&warm.caches)
            }
            (Start::Cold, _) => Caches::Ignore,
        };
        Ok(RunOptions { time_limit, caches })
    }

    /// The caches are never stored, so a command that finds the controls in the store runs the empty patch once more.
    fn caches(&self) -> Result<&[u8]> {
        let Some(WarmStart { caches, filling, .. }) = &self.warm_start else { return Ok(&[]) };
        let _turn = filling.lock();
        if caches.get().is_none() {
            let options = RunOptions { time_limit: self.time_limit(None), caches: Caches::Keep(caches) };
            let failure = self.key("failure", &Submission::NOTHING, "caches");
            self.in_sandbox(&failure, Sharing::Allowed, |prepared| prepared.run(&Submission::NOTHING, options))?;
        }
        Ok(caches.get_or_init(Vec::new))
    }
}
