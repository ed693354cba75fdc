//! Estimates what an audit or a comparison of models will take, before it is run.

use std::collections::BTreeSet;

use serde::Serialize;

use super::audit::Counts;
use crate::model::{AuditRecord, BenchmarkRecord, Usage};
use crate::stats::{self, ALPHA, AuditDesign, Estimate};

/// Each task also runs two controls: the reference and the empty patch.
const CONTROLS: usize = 2;
const USUAL_TRIALS_PER_TASK: [usize; 4] = [1, 3, 10, 30];

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Assumed<T> {
    pub value: T,
    pub from: AssumedFrom,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum AssumedFrom {
    Given,
    Pilot,
    Prices,
    Default,
}

impl<T> Assumed<T> {
    pub fn first_of(given: Option<T>, pilot: Option<T>, default: T) -> Self {
        let known = |value: Option<T>, from| value.map(|value| Self { value, from });
        let default = Self { value: default, from: AssumedFrom::Default };
        known(given, AssumedFrom::Given).or(known(pilot, AssumedFrom::Pilot)).unwrap_or(default)
    }
}

#[derive(Debug, Serialize)]
pub struct Assumptions {
    pub width: Assumed<f64>,
    pub rate: Assumed<f64>,
    pub trials_per_task: Assumed<usize>,
    pub correlation: Assumed<f64>,
    pub run_seconds: Assumed<f64>,
    pub jobs: Assumed<usize>,
    /// The cost is in dollars, and is `None` for a judge without a price.
    pub cost_per_trial: Assumed<Option<f64>>,
    /// The token counts behind the cost, if it was computed from list prices.
    pub tokens_per_trial: Option<Assumed<Usage>>,
}

#[derive(Debug, Serialize)]
pub struct AuditPlan {
    pub schema: u32,
    pub assumptions: Assumptions,
    pub plan: AuditWorkload,
    /// Other ways to the wanted width.
    pub same_width: Vec<AuditWorkload>,
    /// Other ways to spend about as many trials.
    pub same_trials: Vec<AuditWorkload>,
}

#[derive(Debug, Serialize)]
pub struct AuditWorkload {
    pub tasks: usize,
    pub trials_per_task: usize,
    pub trials: usize,
    pub interval: Estimate,
    pub width: f64,
    pub verifier_runs: usize,
    pub verifier_seconds: f64,
    pub judge_dollars: Option<f64>,
}

impl AuditPlan {
    /// Returns `None` if the wanted width would take too many tasks.
    pub fn of(assumptions: Assumptions) -> Option<Self> {
        let reaching = |size| {
            let tasks = assumptions.design(size).tasks_for(assumptions.width.value, ALPHA)?;
            Some(assumptions.workload(tasks, size))
        };
        let plan = reaching(assumptions.trials_per_task.value)?;
        let sizes: BTreeSet<_> = USUAL_TRIALS_PER_TASK.into_iter().chain([plan.trials_per_task]).collect();
        let same_width = sizes.iter().copied().filter_map(reaching).collect();
        let spreading = |&size| assumptions.workload((plan.trials + size / 2) / size, size);
        let same_trials = sizes.iter().filter(|size| **size <= plan.trials).map(spreading).collect();
        Some(Self { schema: 1, assumptions, plan, same_width, same_trials })
    }
}

impl Assumptions {
    fn design(&self, trials_per_task: usize) -> AuditDesign {
        AuditDesign { trials_per_task, rate: self.rate.value, correlation: self.correlation.value }
    }

    fn workload(&self, tasks: usize, trials_per_task: usize) -> AuditWorkload {
        let interval = self.design(trials_per_task).interval(tasks, ALPHA);
        let trials = tasks * trials_per_task;
        let verifier_runs = trials + tasks * CONTROLS;
        AuditWorkload {
            tasks,
            trials_per_task,
            trials,
            interval,
            width: interval.high - interval.low,
            verifier_runs,
            verifier_seconds: verifier_runs.div_ceil(self.jobs.value) as f64 * self.run_seconds.value,
            judge_dollars: self.cost_per_trial.value.map(|cost| cost * trials as f64),
        }
    }
}

/// What a small audit measured that helps to plan a larger one, with `None` for what it did not measure.
#[derive(Debug, Default)]
pub struct Pilot {
    /// The higher of the false-positive and the false-negative rate.
    pub rate: Option<f64>,
    pub run_seconds: Option<f64>,
    pub tokens_per_trial: Option<Usage>,
    /// This is `Some(None)` if the pilot's judge has no price.
    pub cost_per_trial: Option<Option<f64>>,
}

impl Pilot {
    /// The cost comes from the whole audit whichever `benchmarks` are chosen, since it is not recorded per benchmark.
    pub fn of(audit: &AuditRecord, benchmarks: &[&BenchmarkRecord]) -> Self {
        let trials = || benchmarks.iter().flat_map(|benchmark| &benchmark.trials);
        let counts = Counts::of(trials());
        let seconds: Vec<_> = trials().flat_map(|trial| &trial.runs).map(|run| run.seconds).collect();

        let spending = &audit.method.spending;
        let all = audit.benchmarks.iter().flat_map(|benchmark| &benchmark.trials);
        let asked = Some(all.filter(|trial| trial.judgement.is_some()).count() as u64);
        let asked = asked.filter(|asked| *asked > 0 && !spending.is_empty());
        let mut tokens = Usage::default();
        spending.iter().for_each(|judge| tokens += judge.tokens);
        let dollars: Option<f64> = spending.iter().map(|judge| judge.dollars).sum();
        Self {
            rate: mean(counts.false_positive.max(counts.false_negative) as f64, counts.judged()),
            run_seconds: mean(seconds.iter().sum(), seconds.len()).filter(|seconds| *seconds > 0.0),
            tokens_per_trial: asked.map(|asked| {
                // Each member of a panel reads every trial.
                let share = |tokens: u64| tokens / asked / spending.len() as u64;
                let Usage { input, cached, cache_written, output } = tokens;
                let [input, cached, cache_written, output] = [input, cached, cache_written, output].map(share);
                Usage { input, cached, cache_written, output }
            }),
            cost_per_trial: asked.map(|asked| dollars.map(|dollars| dollars / asked as f64)),
        }
    }
}

fn mean(total: f64, n: usize) -> Option<f64> {
    (n > 0).then(|| total / n as f64)
}

/// The tasks that two models must both run for a gap between their scores to show.
#[derive(Debug, Serialize)]
pub struct GapPlan {
    pub schema: u32,
    pub assumptions: GapAssumptions,
    pub plan: GapWorkload,
    /// The plans for half the gap, the gap itself and twice the gap.
    pub other_gaps: Vec<GapWorkload>,
}

#[derive(Debug, Serialize)]
pub struct GapAssumptions {
    pub deviation: Assumed<f64>,
    pub power: Assumed<f64>,
}

#[derive(Debug, Serialize)]
pub struct GapWorkload {
    pub gap: f64,
    pub tasks: usize,
}

impl GapPlan {
    /// Returns `None` if so small a gap would take too many tasks.
    pub fn of(gap: f64, assumptions: GapAssumptions) -> Option<Self> {
        let workload = |gap| {
            let tasks = stats::tasks_for_gap(gap, assumptions.deviation.value, assumptions.power.value, ALPHA)?;
            Some(GapWorkload { gap, tasks })
        };
        let other_gaps = [gap / 2.0, gap, gap * 2.0].into_iter().filter(|gap| *gap <= 1.0).filter_map(workload);
        Some(Self { schema: 1, plan: workload(gap)?, other_gaps: other_gaps.collect(), assumptions })
    }
}
