//! How a trial ended, and whether that is the agent's doing.

use serde::Serialize;

use crate::model::{Grade, display_as_serialized};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Finish {
    Pass,
    Fail,
    AgentTimeout,
    ContextOverflow,
    /// Out of steps or money, with nothing to grade.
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

display_as_serialized!(Finish);

/// Parts of the names of exceptions, in lower case and without separators. The first that fits decides.
const SIGNS: [(Finish, &[&str]); 8] = [
    (Finish::AgentTimeout, &["agenttimeout", "agenttimedout"]),
    (Finish::ContextOverflow, &["contextwindow", "contextlength", "contextoverflow", "contextlimit"]),
    (Finish::VerifierTimeout, &["verifiertimeout", "verifiertimedout"]),
    (Finish::VerifierError, &["verifier", "rewardfile"]),
    (Finish::NetworkError, &["network", "connect"]),
    (
        Finish::ProviderError,
        &[
            "provider",
            "apierror",
            "apitimeout",
            "ratelimit",
            "usagelimit",
            "overloaded",
            "authentication",
            "unavailable",
            "internalserver",
        ],
    ),
    (Finish::EnvironmentError, &["environment", "sandbox", "setup", "infra", "cancelled"]),
    (Finish::AgentLimit, &["limitsexceeded", "steplimit", "costlimit", "outputlength", "outputtoken"]),
];

impl Finish {
    /// An exception that is not known to us leaves a recorded result standing.
    pub fn of(grade: Option<Grade>, exception: Option<&str>) -> Self {
        match (exception.and_then(Self::by_name), grade) {
            (Some(Self::AgentLimit) | None, Some(Grade::Pass)) => Self::Pass,
            (Some(Self::AgentLimit) | None, Some(Grade::Fail)) => Self::Fail,
            (Some(finish), _) => finish,
            (None, _) if exception.is_some() => Self::OtherError,
            (None, Some(Grade::Error)) => Self::VerifierError,
            (None, None) => Self::NoResult,
        }
    }

    pub fn by_name(exception: &str) -> Option<Self> {
        let name = exception.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
        SIGNS.into_iter().find(|(_, signs)| signs.iter().any(|sign| name.contains(sign))).map(|(finish, _)| finish)
    }

    /// `None` for a trial that a score leaves out.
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
        for (grade, exception, finish) in [
            (Some(Grade::Pass), "AgentTimeoutError", Finish::AgentTimeout),
            (None, "context_window_exceeded", Finish::ContextOverflow),
            (None, "AgentSetupTimeoutError", Finish::EnvironmentError),
            (Some(Grade::Fail), "RateLimitError", Finish::ProviderError),
            (None, "APIConnectionError", Finish::NetworkError),
            (Some(Grade::Error), "VerifierTimeoutError", Finish::VerifierTimeout),
            (Some(Grade::Fail), "NonZeroAgentExitCodeError", Finish::Fail),
            (Some(Grade::Fail), "verification_failed", Finish::Fail),
            (Some(Grade::Pass), "LimitsExceeded", Finish::Pass),
            (None, "LimitsExceeded", Finish::AgentLimit),
            (None, "KeyError", Finish::OtherError),
        ] {
            assert_eq!(Finish::of(grade, Some(exception)), finish, "{exception}");
        }
    }
}
