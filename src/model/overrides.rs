//! Describes how a job changed the settings of the tasks that it ran.

use std::collections::BTreeMap;
use std::time::Duration;

use super::{Environment, Harness, Verifier};

/// This is about thirty years, and leaves room for arithmetic.
const LONGEST_SECONDS: f64 = 1e9;

/// The default changes nothing.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Overrides {
    pub harness: Harness,
    /// This replaces a verifier's time limit. `max_seconds` then caps it, and `multiplier` stretches it.
    pub seconds: Option<f64>,
    pub max_seconds: Option<f64>,
    pub multiplier: Option<f64>,
    pub cpus: Option<f64>,
    pub memory_mb: Option<u64>,
    pub storage_mb: Option<u64>,
    pub variables: BTreeMap<String, String>,
    pub verifier_variables: BTreeMap<String, String>,
}

impl Overrides {
    /// Stretches the verifiers' time limits further.
    pub fn stretched(self, multiplier: Option<f64>) -> Self {
        Self { multiplier: self.multiplier.into_iter().chain(multiplier).reduce(|a, b| a * b), ..self }
    }

    pub(super) fn apply_to_environment(&self, Environment { limits, variables, .. }: &mut Environment) {
        limits.cpus = self.cpus.or(limits.cpus);
        limits.memory_mb = self.memory_mb.or(limits.memory_mb);
        limits.storage_mb = self.storage_mb.or(limits.storage_mb);
        variables.extend(self.variables.clone());
    }

    pub(super) fn apply_to_verifier(&self, Verifier { timeout, variables, .. }: &mut Verifier) {
        let seconds = self.seconds.unwrap_or(timeout.as_secs_f64()).min(self.max_seconds.unwrap_or(f64::INFINITY));
        let seconds = (seconds * self.multiplier.unwrap_or(1.0)).min(LONGEST_SECONDS);
        *timeout = Duration::try_from_secs_f64(seconds).unwrap_or(*timeout);
        variables.extend(self.verifier_variables.clone());
    }
}
