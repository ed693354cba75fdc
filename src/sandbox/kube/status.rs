//! Reads a pod's state.

use serde_json::Value;

use super::manifest::CONTAINER;
use crate::util::json::items;
use crate::util::text;

/// What a pod's state means for its session.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PodStatus {
    Pending(String),
    /// The image could not be pulled, but the registry may recover soon.
    PullFailed(String),
    /// The pod runs, and has this name.
    Running(String),
    /// The cluster evicted or deleted the pod, so a new one may succeed.
    Lost(String),
    OutOfMemory,
    /// The pod failed, and a new one would fail in the same way.
    Failed(String),
}

impl PodStatus {
    pub fn of(pod: &Value) -> Self {
        let status = &pod["status"];
        let among = |list: &str, key: &str, value: &str| {
            items(&status[list]).iter().find(|item| item[key] == value).unwrap_or(&Value::Null)
        };
        let disruption = among("conditions", "type", "DisruptionTarget");
        let state = &among("containerStatuses", "name", CONTAINER)["state"];
        let (waiting, terminated) = (&state["waiting"], &state["terminated"]);

        // These come first, as a container keeps the reason OOMKilled from any earlier kill within it.
        if disruption["status"] == "True" {
            return Self::Lost(why(disruption));
        } else if status["reason"].is_string() {
            return Self::Lost(why(status));
        } else if pod["metadata"]["deletionTimestamp"].is_string() {
            return Self::Lost("it was deleted".into());
        }
        let final_reasons = ["InvalidImageName", "ErrImageNeverPull", "CreateContainerConfigError"];
        match (terminated["reason"].as_str(), waiting["reason"].as_str()) {
            (Some("OOMKilled"), _) => Self::OutOfMemory,
            (Some(_), _) => Self::Failed(format!("{} (exit code {})", why(terminated), terminated["exitCode"])),
            (_, Some("ErrImagePull" | "ImagePullBackOff")) => Self::PullFailed(why(waiting)),
            (_, Some(reason)) if final_reasons.contains(&reason) => Self::Failed(why(waiting)),
            (_, Some(_)) => Self::Pending(why(waiting)),
            _ if status["phase"] == "Failed" => Self::Failed("it failed before its container started".into()),
            _ if state["running"].is_object() => Self::Running(pod["metadata"]["name"].as_str().unwrap_or("").into()),
            _ => Self::Pending(why(among("conditions", "type", "PodScheduled"))),
        }
    }
}

fn why(state: &Value) -> String {
    let words: Vec<_> = ["reason", "message"].iter().filter_map(|key| state[key].as_str()).collect();
    if words.is_empty() { "no reason was given".into() } else { text::brief(&words.join(": ")) }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_pod_that_the_cluster_took_away_is_never_the_patchs_doing() {
        let killed = json!([{"name": CONTAINER, "state": {"terminated": {"reason": "OOMKilled"}}}]);
        assert_eq!(PodStatus::of(&json!({"status": {"containerStatuses": killed}})), PodStatus::OutOfMemory);
        let lost_node = json!([{"type": "DisruptionTarget", "status": "True", "reason": "DeletionByTaintManager"}]);
        for pod in [
            json!({"status": {"containerStatuses": killed, "reason": "Evicted"}}),
            json!({"status": {"containerStatuses": killed, "conditions": lost_node}}),
            json!({"status": {"containerStatuses": killed}, "metadata": {"deletionTimestamp": "2026-01-01T00:00:00Z"}}),
        ] {
            assert!(matches!(PodStatus::of(&pod), PodStatus::Lost(_)), "{pod}");
        }
    }
}
