//! `--dry-run`: whether a long audit will work, told within a minute and without downloads.

mod probes;
mod survey;

use std::time::Duration;

use anyhow::Result;
use serde::Serialize;

pub use probes::Probe;
use probes::try_control;
use survey::Survey;

use super::Auditor;
use super::plan::{Plan, PlannedBenchmark, PlannedTask};
use crate::model::{Exclusion, Usage};
use crate::sandbox::Sandbox;

const TIME_LIMIT: Duration = Duration::from_secs(45);
/// A guess at an answer with its reasoning.
const OUTPUT_TOKENS: u64 = 2000;

#[derive(Serialize)]
pub struct Preflight {
    pub schema: u32,
    /// Nothing that was tried went wrong.
    pub ready: bool,
    pub benchmarks: Vec<Survey>,
    pub control: Probe,
    pub judge: Probe,
    pub ahead: Workload,
}

/// For an audit that starts from nothing.
#[derive(Default, Serialize)]
pub struct Workload {
    pub verifier_runs: usize,
    pub jobs: usize,
    /// If every run takes as long as the control.
    pub seconds: Option<f64>,
    pub judge_calls: usize,
    /// Without the repository's files and the tests' output, which only the runs can tell.
    pub judge_input_tokens: u64,
    pub judge_output_tokens: u64,
    /// For those tokens, if the judge has a price. Each step with tools is one more call.
    pub dollars: Option<f64>,
}

type Candidate<'a> = (&'a PlannedBenchmark, &'a PlannedTask, &'a dyn Sandbox);

impl Auditor<'_> {
    pub fn preflight(&self, plan: &Plan) -> Result<Preflight> {
        let cancel = self.context.cancel.within(TIME_LIMIT);
        let mut ahead = Workload { jobs: self.context.slots.size, ..Workload::default() };
        let mut candidates = Vec::new();
        let benchmarks = plan
            .benchmarks
            .iter()
            .map(|benchmark| self.survey(benchmark, &mut ahead, &mut candidates))
            .collect::<Result<Vec<_>>>()?;

        let control = || match self.settings.recorded {
            true => (
                Probe { works: Some(true), detail: "no verifier will run, since results are taken as recorded".into() },
                None,
            ),
            false => try_control(candidates.first(), &cancel),
        };
        let ((control, seconds), judge) = rayon::join(control, || self.try_judge(plan, &cancel));
        if let Some(panel) = self.judge.panel() {
            ahead.judge_output_tokens = ahead.judge_calls as u64 * OUTPUT_TOKENS;
            ahead.dollars = panel.price(&Usage {
                input: ahead.judge_input_tokens,
                output: ahead.judge_output_tokens,
                ..Usage::default()
            });
            ahead.judge_calls *= panel.size();
            ahead.judge_input_tokens *= panel.size() as u64;
            ahead.judge_output_tokens *= panel.size() as u64;
        }
        self.context.cancel.check()?;
        ahead.seconds = seconds.map(|seconds| seconds * ahead.verifier_runs.div_ceil(ahead.jobs) as f64);
        let runnable = benchmarks
            .iter()
            .all(|survey| survey.usable_patches > 0 && !survey.excluded.contains_key(&Exclusion::Pending));
        let ready = runnable && control.works != Some(false) && judge.works != Some(false);
        Ok(Preflight { schema: 1, ready, benchmarks, control, judge, ahead })
    }
}
