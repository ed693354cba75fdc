//! Checks an audit's rates against the limits that `--max-fp` and `--max-fn` set.

use schemars::JsonSchema;
use serde::Serialize;

use super::BenchmarkSummary;
use crate::config::Gates;
use crate::model::Standard;

#[derive(Debug, Serialize, JsonSchema)]
pub struct GateResult {
    pub benchmark: String,
    /// The JSON key of the rate that the gate limits.
    pub rate: &'static str,
    /// The standard of that rate.
    pub standard: Standard,
    pub limit: f64,
    pub standing: GateStatus,
    pub failed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum GateStatus {
    Within,
    /// The estimate is within the limit, but the top of its interval is not.
    NotEnoughEvidence,
    Over,
    NothingJudged,
}

pub fn check_gates(benchmarks: &[BenchmarkSummary], gates: Gates) -> Vec<GateResult> {
    let mut results = Vec::new();
    for BenchmarkSummary { name, rates, strict, .. } in benchmarks {
        let rates = if gates.standard == Standard::Strict { strict } else { rates };
        for (rate, estimate, limit) in [
            ("false_positive", rates.false_positive.estimate, gates.max_fp),
            ("false_negative", rates.false_negative.estimate, gates.max_fn),
        ] {
            let Some(limit) = limit else { continue };
            let standing = match estimate.rate {
                None => GateStatus::NothingJudged,
                Some(share) if share > limit => GateStatus::Over,
                Some(_) if estimate.high > limit => GateStatus::NotEnoughEvidence,
                Some(_) => GateStatus::Within,
            };
            let failed = standing != GateStatus::Within && (gates.strict || standing != GateStatus::NotEnoughEvidence);
            results.push(GateResult {
                benchmark: name.clone(),
                rate,
                standard: gates.standard,
                limit,
                standing,
                failed,
            });
        }
    }
    results
}
