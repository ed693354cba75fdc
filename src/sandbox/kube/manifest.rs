//! Builds the objects that vaudit puts on a cluster.

use std::path::Path;

use serde_json::{Value, json};

use super::relay::{IDLE, LONGEST_COMMAND};
use crate::config::ClusterSettings;
use crate::model::{Digest, Environment, Network};
use crate::util::{files, host};

pub const CONTAINER: &str = "task";
pub const POLICY: &str = "vaudit-offline";
pub const OVER_QUOTA: &str = "exceeded quota";
pub const JOB: &str = "vaudit/job";
pub const PROCESS: &str = "vaudit/process";
const AUDIT: &str = "vaudit/audit";
const HOST: &str = "vaudit/host";
const NETWORK: &str = "vaudit/network";
/// A finished Job stays this long, so that vaudit can read why its pod ended.
const SECONDS_KEPT: u32 = 300;

/// The labels that say which audit, machine and process a Job belongs to.
pub struct JobLabels {
    audit: String,
    /// A digest of the machine on which the process's id is valid.
    host: String,
    process: String,
}

impl JobLabels {
    pub fn new(audit: &Path) -> Self {
        let audit = std::path::absolute(audit).unwrap_or_default();
        Self {
            audit: format!("{}-{:.8}", slug(&files::name(&audit)), Digest::of(audit.as_os_str().as_encoded_bytes())),
            host: host::label(),
            process: std::process::id().to_string(),
        }
    }

    pub fn of_audit(&self) -> String {
        format!("{AUDIT}={},{HOST}={}", self.audit, self.host)
    }

    pub fn of_process(&self) -> String {
        format!("{},{PROCESS}={}", self.of_audit(), self.process)
    }
}

/// What the Jobs of one image have in common.
pub struct JobSpec {
    pub task: String,
    pub image: String,
    pub environment: Environment,
}

impl JobSpec {
    pub fn new_name(&self) -> String {
        format!("vaudit-{}-{:012x}", slug(&self.task), fastrand::u64(..1 << 48))
    }

    pub fn job(&self, name: &str, as_root: bool, labels: &JobLabels, settings: &ClusterSettings) -> Value {
        let is_offline = self.environment.limits.network != Network::Public;
        let labels = json!({
            "app.kubernetes.io/managed-by": "vaudit",
            AUDIT: labels.audit, HOST: labels.host, PROCESS: labels.process, JOB: name,
            NETWORK: if is_offline { "none" } else { "public" },
        });
        let mut pod = Value::Object(settings.template.clone());
        let given = pod.pointer_mut("/spec/containers").and_then(|containers| containers.take().get(0).cloned());
        let spec = json!({
            "containers": [self.container(given.unwrap_or_default(), as_root)],
            "volumes": [{"name": "vaudit", "emptyDir": {}}],
            "restartPolicy": "Never",
            "terminationGracePeriodSeconds": 1,
            "automountServiceAccountToken": false,
            "enableServiceLinks": false,
            // No network policy holds on a node's own network.
            "hostNetwork": false,
        });
        overlay(&mut pod, json!({"metadata": {"labels": labels}, "spec": spec}));
        json!({
            "apiVersion": "batch/v1",
            "kind": "Job",
            "metadata": {"name": name, "labels": labels},
            "spec": {
                "template": pod,
                "backoffLimit": 0,
                "ttlSecondsAfterFinished": SECONDS_KEPT,
                // This clock runs while a pod is pending, so the task's own limits are kept in the pod.
                "activeDeadlineSeconds": (settings.patience() + LONGEST_COMMAND).as_secs(),
            },
        })
    }

    fn container(&self, given: Value, as_root: bool) -> Value {
        let Environment { limits, workdir, skips_entry_point, variables, .. } = &self.environment;
        let cpu = limits.cpus.map(|cpus| format!("{}m", (cpus * 1000.0).ceil()));
        let memory = limits.memory_mb.map(|megabytes| format!("{megabytes}Mi"));
        let storage = limits.storage_mb.map(|megabytes| format!("{megabytes}Mi"));
        // Kubernetes would fill in `$(NAME)`.
        let variables = variables.iter().map(|(name, value)| json!({"name": name, "value": value.replace('$', "$$")}));
        // Without a request, every pod of the audit would fit on one node.
        let has_own_cpu = given["resources"]["limits"].get("cpu").is_some();
        let requested_cpu = cpu.as_deref().or((!has_own_cpu).then_some("1"));
        let mut container = json!({});
        let layers = [
            json!({
                "imagePullPolicy": "IfNotPresent",
                "resources": {"requests": {"cpu": requested_cpu, "memory": memory, "ephemeral-storage": storage}},
            }),
            given,
            json!({
                "name": CONTAINER,
                "image": self.image,
                // The image's entry point stays, as under Harbor, since it may start services.
                "command": skips_entry_point.then_some(["env"]),
                "args": ["bash", "-c", include_str!("wait.sh"), "vaudit", IDLE.as_secs().to_string()],
                "workingDir": workdir,
                "env": variables.collect::<Value>(),
                "volumeMounts": [{"name": "vaudit", "mountPath": "/.vaudit"}],
                "resources": {"limits": {"cpu": cpu, "memory": memory}},
                "securityContext": as_root.then(|| json!({"runAsUser": 0, "runAsGroup": 0})),
            }),
        ];
        layers.into_iter().for_each(|layer| overlay(&mut container, layer));
        container
    }
}

pub fn offline_policy() -> Value {
    json!({
        "apiVersion": "networking.k8s.io/v1",
        "kind": "NetworkPolicy",
        "metadata": {"name": POLICY},
        "spec": {"podSelector": {"matchLabels": {NETWORK: "none"}}, "policyTypes": ["Ingress", "Egress"]},
    })
}

/// Tables merge, lists join, a null changes nothing and any other value replaces.
fn overlay(base: &mut Value, top: Value) {
    match (base, top) {
        (_, Value::Null) => {}
        (Value::Array(base), Value::Array(top)) => base.extend(top),
        (base, Value::Object(top)) => {
            if !base.is_object() {
                *base = json!({});
            }
            let given = top.into_iter().filter(|(_, value)| !value.is_null());
            given.for_each(|(key, value)| overlay(&mut base[key], value));
        }
        (base, top) => *base = top,
    }
}

/// Shortens a name to what Kubernetes allows in names and labels.
fn slug(name: &str) -> String {
    let letters = name.chars().map(|c| if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { '-' });
    let slug: String = letters.take(30).collect();
    Some(slug.trim_matches('-')).filter(|slug| !slug.is_empty()).unwrap_or("x").into()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Limits;

    #[test]
    fn a_template_places_a_pod_and_cannot_loosen_it() {
        let template = "template:
          spec:
            nodeSelector: {pool: audits}
            automountServiceAccountToken: true
            hostNetwork: true
            volumes: [{name: theirs}]
            containers: [{image: other, resources: {requests: {cpu: 100m}, limits: {memory: 9Gi}}}]";
        let limits = Limits { cpus: Some(1.5), memory_mb: Some(512), storage_mb: Some(9), network: Network::Allowlist };
        let environment =
            Environment { limits, variables: [("A".into(), "$(B)".into())].into(), ..Environment::default() };
        let job_spec = JobSpec { task: "_Ünï/Task.1".into(), image: "ours".into(), environment };
        assert!(job_spec.new_name().starts_with("vaudit-n--task-1-"));

        let settings = serde_yaml_ng::from_str(template).unwrap();
        let job = job_spec.job("j", false, &JobLabels::new(Path::new("out")), &settings);
        let (pod, spec) = (&job["spec"]["template"], &job["spec"]["template"]["spec"]);
        assert_eq!(pod["metadata"]["labels"][NETWORK], offline_policy()["spec"]["podSelector"]["matchLabels"][NETWORK]);
        assert_eq!([&spec["automountServiceAccountToken"], &spec["hostNetwork"]], [false, false]);
        assert_eq!([&spec["nodeSelector"]["pool"], &spec["volumes"][0]["name"]], ["audits", "theirs"]);
        let [container] = spec["containers"].as_array().unwrap().as_slice() else { panic!("{spec}") };
        assert_eq!(container["image"], "ours");
        assert_eq!(container["env"], json!([{"name": "A", "value": "$$(B)"}]));
        assert_eq!(
            container["resources"],
            json!({
                "requests": {"cpu": "100m", "memory": "512Mi", "ephemeral-storage": "9Mi"},
                "limits": {"cpu": "1500m", "memory": "512Mi"},
            })
        );
    }
}
