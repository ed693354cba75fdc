//! Says how a trial ended. This module alone knows which exceptions void a reward.

use schemars::JsonSchema;
use serde::Serialize;

use super::Grade;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TrialStatus {
    Pass,
    Fail,
    AgentTimeout,
    ContextOverflow,
    /// The agent ran out of steps or money, and there is no result.
    AgentLimit,
    VerifierTimeout,
    VerifierError,
    ProviderError,
    NetworkError,
    EnvironmentError,
    OtherError,
    #[default]
    NoResult,
}

/// An exception gets the first status with a keyword that its name contains, ignoring case and separators.
const KEYWORDS: [(TrialStatus, &str); 10] = [
    (TrialStatus::AgentTimeout, "agenttimeout agenttimedout"),
    (TrialStatus::ContextOverflow, "contextwindow contextlength contextoverflow contextlimit"),
    (TrialStatus::VerifierTimeout, "verifiertimeout verifiertimedout"),
    (TrialStatus::VerifierError, "verifier rewardfile"),
    (TrialStatus::NetworkError, "network connect"),
    (TrialStatus::ProviderError, "provider apierror apitimeout authentication internalserver"),
    (TrialStatus::ProviderError, "ratelimit usagelimit overloaded unavailable"),
    (TrialStatus::ProviderError, "apiresponse badrequest modelnotfound unsupportedparams unsupportedmodel"),
    (TrialStatus::EnvironmentError, "environment sandbox setup infra cancelled healthcheck addtestsdir"),
    (TrialStatus::AgentLimit, "limitsexceeded steplimit costlimit outputlength outputtoken"),
];

impl TrialStatus {
    /// A known exception voids the grade, unless it is a limit on the agent. An unknown one does not.
    pub fn of(grade: Option<Grade>, exception: Option<&str>) -> Self {
        match (exception.and_then(Self::by_name), grade) {
            (Some(Self::AgentLimit) | None, Some(Grade::Pass)) => Self::Pass,
            (Some(Self::AgentLimit) | None, Some(Grade::Fail)) => Self::Fail,
            (Some(status), _) => status,
            (None, _) if exception.is_some() => Self::OtherError,
            (None, Some(Grade::Error)) => Self::VerifierError,
            (None, None) => Self::NoResult,
        }
    }

    pub fn by_name(exception: &str) -> Option<Self> {
        let name = exception.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
        let fits = |keywords: &str| keywords.split(' ').any(|keyword| name.contains(keyword));
        KEYWORDS.into_iter().find_map(|(status, keywords)| fits(keywords).then_some(status))
    }

    /// Returns `None` for a trial that a score leaves out.
    pub fn passed(self) -> Option<bool> {
        match self {
            Self::Pass => Some(true),
            Self::Fail | Self::AgentTimeout | Self::ContextOverflow | Self::AgentLimit => Some(false),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_agents_own_troubles_are_failures_and_others_are_left_out() {
        for (grade, exception, status) in [
            (Some(Grade::Pass), "AgentTimeoutError", TrialStatus::AgentTimeout),
            (None, "context_window_exceeded", TrialStatus::ContextOverflow),
            (None, "AgentSetupTimeoutError", TrialStatus::EnvironmentError),
            (Some(Grade::Fail), "RateLimitError", TrialStatus::ProviderError),
            (None, "APIConnectionError", TrialStatus::NetworkError),
            (Some(Grade::Error), "VerifierTimeoutError", TrialStatus::VerifierTimeout),
            (Some(Grade::Fail), "NonZeroAgentExitCodeError", TrialStatus::Fail),
            (Some(Grade::Fail), "verification_failed", TrialStatus::Fail),
            (Some(Grade::Pass), "LimitsExceeded", TrialStatus::Pass),
            (None, "LimitsExceeded", TrialStatus::AgentLimit),
            (None, "KeyError", TrialStatus::OtherError),
        ] {
            assert_eq!(TrialStatus::of(grade, Some(exception)), status, "{exception}");
        }
    }
}
