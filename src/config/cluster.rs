use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::util::files;

/// The file that `--cluster` names. It is YAML, so that a pod template can be pasted in.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ClusterSettings {
    pub kubeconfig: Option<PathBuf>,
    pub context: Option<String>,
    pub namespace: Option<String>,
    /// The repository that builds are pushed to.
    pub registry: Option<String>,
    /// What to run in place of a task's Dockerfile or of a named image.
    pub images: BTreeMap<String, String>,
    patience: Option<NonZeroU32>,
    pub template: Map<String, Value>,
    /// The path that Jobs are labelled by.
    #[serde(skip)]
    pub audit: PathBuf,
}

impl ClusterSettings {
    pub fn read(path: &Path) -> Result<Self> {
        let mut settings = Self::parse(&files::read_text(path)?)
            .with_context(|| format!("{} is not a valid --cluster file (see docs/kubernetes.md)", path.display()))?;
        settings.kubeconfig = settings.kubeconfig.map(|file| path.parent().unwrap_or(path).join(file));
        Ok(settings)
    }

    fn parse(text: &str) -> Result<Self> {
        let settings: Self = serde_yaml_ng::from_str(text)?;
        let is_name = |name: &String| {
            !name.is_empty() && name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
        };
        ensure!(settings.namespace.iter().all(is_name), "a namespace has only small letters, digits and hyphens");
        if let Some(containers) = settings.template.get("spec").and_then(|spec| spec.get("containers")) {
            let is_ours = |container: &Value| {
                container.is_object() && container.get("command").or(container.get("args")).is_none()
            };
            ensure!(
                matches!(containers.as_array().map(Vec::as_slice), Some([only]) if is_ours(only)),
                "the template may have one container, the task's, with no command and no args"
            );
        }
        Ok(settings)
    }

    /// Returns how long a pod may take to start.
    pub fn patience(&self) -> Duration {
        Duration::from_secs(self.patience.map_or(3600, NonZeroU32::get).into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mistakes_are_refused() {
        assert_eq!(ClusterSettings::parse("").unwrap().patience(), Duration::from_secs(3600));
        let containers = |list| format!("template: {{spec: {{containers: {list}}}}}");
        assert!(ClusterSettings::parse(&containers("[{name: any}]")).is_ok());
        let bad = ["regstry: r", "patience: 0", "namespace: a/b", "template: 3", "audit: a"].map(str::to_owned);
        for text in bad.into_iter().chain(["[{}, {}]", "[{args: [x]}]", "[3]", "{}"].map(containers)) {
            assert!(ClusterSettings::parse(&text).is_err(), "{text}");
        }
    }
}
