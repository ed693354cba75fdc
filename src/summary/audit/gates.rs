//! `--max-fp` and `--max-fn`.

use serde::Serialize;

use super::{BenchmarkSummary, Rate};
use crate::config::Gates;

#[derive(Debug, Serialize)]
pub struct GateResult {
    pub benchmark: String,
    /// The key of the rate that is limited.
    pub rate: &'static str,
    pub limit: f64,
    pub standing: Standing,
    pub failed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    Within,
    /// The estimate is within the limit, and its interval is not.
    NotEnoughEvidence,
    Over,
    NothingJudged,
}

pub fn check_gates(benchmarks: &[BenchmarkSummary], gates: Gates) -> Vec<GateResult> {
    let check = |benchmark: &BenchmarkSummary, name, rate: Rate, limit: f64| {
        let standing = match rate.estimate.rate {
            None => Standing::NothingJudged,
            Some(estimate) if estimate > limit => Standing::Over,
            Some(_) if rate.estimate.high > limit => Standing::NotEnoughEvidence,
            Some(_) => Standing::Within,
        };
        let failed = standing != Standing::Within && (gates.strict || standing != Standing::NotEnoughEvidence);
        GateResult { benchmark: benchmark.name.clone(), rate: name, limit, standing, failed }
    };
    let both = |benchmark: &BenchmarkSummary| {
        [
            gates.max_fp.map(|limit| check(benchmark, "false_positive", benchmark.rates.false_positive, limit)),
            gates.max_fn.map(|limit| check(benchmark, "false_negative", benchmark.rates.false_negative, limit)),
        ]
    };
    benchmarks.iter().flat_map(both).flatten().collect()
}
