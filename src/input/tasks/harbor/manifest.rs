//! Parses `task.toml`. Keys that an audit does not need are ignored.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, anyhow};
use serde::Deserialize;
use toml::{Table, Value};

use crate::util::{files, text};

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Manifest {
    pub task: Package,
    metadata: Table,
    pub artifacts: Vec<Value>,
    pub agent: Agent,
    pub environment: EnvironmentTable,
    pub verifier: VerifierTable,
    pub solution: Solution,
    pub steps: Vec<StepTable>,
    pub multi_step_reward_strategy: Option<RewardStrategy>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct StepTable {
    pub name: Option<String>,
    pub agent: Agent,
    pub verifier: VerifierTable,
    pub min_reward: Option<MinReward>,
    pub healthcheck: Option<HealthcheckTable>,
    pub artifacts: Vec<Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum RewardStrategy {
    Mean,
    Final,
}

#[derive(Debug, Deserialize)]
#[serde(untagged, expecting = "min_reward must be a number, or a table of numbers")]
pub enum MinReward {
    One(f64),
    ByName(BTreeMap<String, f64>),
}

#[derive(Debug, Deserialize)]
pub struct HealthcheckTable {
    pub command: String,
    pub interval_sec: Option<f64>,
    pub timeout_sec: Option<f64>,
    pub start_period_sec: Option<f64>,
    pub start_interval_sec: Option<f64>,
    pub retries: Option<u32>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Package {
    pub name: Option<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Agent {
    pub timeout_sec: Option<f64>,
    pub user: Option<Value>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Solution {
    pub env: BTreeMap<String, Value>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct EnvironmentTable {
    pub docker_image: Option<String>,
    pub build_timeout_sec: Option<f64>,
    pub workdir: Option<String>,
    pub os: Option<String>,
    pub cpus: Option<f64>,
    pub gpus: Option<u32>,
    pub memory_mb: Option<u64>,
    pub memory: Option<String>,
    pub storage_mb: Option<u64>,
    pub storage: Option<String>,
    pub healthcheck: Option<HealthcheckTable>,
    pub network_mode: Option<NetworkMode>,
    pub allow_internet: Option<bool>,
    pub env: BTreeMap<String, Value>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct VerifierTable {
    pub timeout_sec: Option<f64>,
    pub user: Option<Value>,
    pub env: BTreeMap<String, Value>,
    pub network_mode: Option<NetworkMode>,
    pub environment_mode: Option<Mode>,
    pub environment: Option<EnvironmentTable>,
    pub collect: Vec<Collect>,
}

#[derive(Debug, Deserialize)]
pub struct Collect {
    pub command: String,
    pub service: Option<String>,
    pub user: Option<Value>,
    pub timeout_sec: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    Shared,
    Separate,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum NetworkMode {
    Public,
    NoNetwork,
    Allowlist,
}

impl Manifest {
    pub fn read(root: &Path, path: &Path) -> Result<Self> {
        files::inside(root, path)?;
        let source = files::read_text(path)?;
        toml::from_str(&source).map_err(|error| {
            let before = error.span().and_then(|span| source.get(..span.start)).unwrap_or_default();
            let line = before.matches('\n').count() + 1;
            anyhow!("{}, line {line}: {}; correct the file", path.display(), text::brief(error.message()))
        })
    }

    pub fn metadata(&self, key: &str) -> Option<String> {
        self.metadata.get(key)?.as_str().map(str::trim).filter(|value| !value.is_empty()).map(str::to_owned)
    }
}
