//! `--dry-run` tells within a minute, and without downloads, whether a long audit will work.

mod smoke_tests;
mod survey;

use std::time::Duration;

use anyhow::Result;
use serde::Serialize;

pub use smoke_tests::SmokeTest;
use survey::Survey;

use super::Auditor;
use super::plan::{Plan, PlannedBenchmark, PlannedTask};
use crate::model::{Exclusion, Usage};
use crate::sandbox::Sandbox;

const TIME_LIMIT: Duration = Duration::from_secs(45);
/// An answer with its reasoning is guessed to take this many tokens.
const OUTPUT_TOKENS: u64 = 2000;

#[derive(Serialize)]
pub struct Preflight {
    pub schema: u32,
    /// Whether everything that was tried worked.
    pub ready: bool,
    pub benchmarks: Vec<Survey>,
    pub control: SmokeTest,
    pub judge: SmokeTest,
    pub ahead: WorkAhead,
}

/// The work of an audit that has no stored results.
#[derive(Default, Serialize)]
pub struct WorkAhead {
    pub verifier_runs: usize,
    pub jobs: usize,
    /// The time, if every run takes as long as the control.
    pub seconds: Option<f64>,
    pub judge_calls: usize,
    /// This leaves out the repository's files and the tests' output, which only the runs can tell.
    pub judge_input_tokens: u64,
    pub judge_output_tokens: u64,
    /// The cost of those tokens, if the judge has a price. Each step with tools is one more call.
    pub dollars: Option<f64>,
}

/// A task that can start without a download, and the sandbox that would take it.
type Startable<'a> = (&'a PlannedBenchmark, &'a PlannedTask, &'a dyn Sandbox);

impl Auditor<'_> {
    pub fn preflight(&self, plan: &Plan) -> Result<Preflight> {
        let cancel = self.context.cancel.within(TIME_LIMIT);
        let mut ahead = WorkAhead { jobs: self.context.slots.size, ..WorkAhead::default() };
        let mut startable = Vec::new();
        let surveys = plan.benchmarks.iter().map(|benchmark| self.survey(benchmark, &mut ahead, &mut startable));
        let benchmarks = surveys.collect::<Result<Vec<_>>>()?;

        let (mut control, mut seconds) = (SmokeTest::default(), None);
        let judge = rayon::in_place_scope(|scope| {
            scope.spawn(|_| control = self.try_control(startable.first(), &cancel, &mut seconds));
            self.try_judge(plan, &cancel)
        });
        if let Some(panel) = self.judge.panel() {
            ahead.judge_output_tokens = ahead.judge_calls as u64 * OUTPUT_TOKENS;
            let (input, output) = (ahead.judge_input_tokens, ahead.judge_output_tokens);
            ahead.dollars = panel.price(&Usage { input, output, ..Usage::default() });
            ahead.judge_calls *= panel.size();
            ahead.judge_input_tokens *= panel.size() as u64;
            ahead.judge_output_tokens *= panel.size() as u64;
        }
        self.context.cancel.check()?;
        ahead.seconds = seconds.map(|seconds| seconds * ahead.verifier_runs.div_ceil(ahead.jobs) as f64);
        let can_run = |survey: &Survey| survey.usable_patches > 0 && !survey.excluded.contains_key(&Exclusion::Pending);
        let ready = benchmarks.iter().all(can_run) && control.works != Some(false) && judge.works != Some(false);
        Ok(Preflight { schema: 1, ready, benchmarks, control, judge, ahead })
    }
}
