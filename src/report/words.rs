//! Formats figures and absent values in the same way for every report.

use crate::stats::Estimate;
use crate::summary::Rate;

pub fn estimate(Estimate { rate, low, high }: Estimate) -> String {
    rate.map_or("n/a".into(), |rate| format!("{} ({:.1}-{:.1})", percent(rate), low * 100.0, high * 100.0))
}

pub fn rate_with_counts(rate: &Rate) -> String {
    format!("{}/{}, {}", rate.events, rate.trials, estimate(rate.estimate))
}

pub fn percent(share: f64) -> String {
    format!("{:.1}%", share * 100.0)
}

/// Returns the value as text, or an empty string if it is absent.
pub fn or_blank(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

pub fn or_none(value: Option<impl ToString>) -> String {
    value.map_or("none".into(), |value| value.to_string())
}
