use anyhow::Result;

use crate::cancel::Cancel;
use crate::config::{SandboxChoice, SandboxSettings};
use crate::model::Task;
use crate::sandbox::{self, Kubernetes, LocalFolders, Sandbox};
use crate::text::Secrets;

/// The sandboxes that one benchmark's tasks may use, in order of preference.
#[derive(Default)]
pub struct Site {
    pub name: String,
    pub sandboxes: Vec<Box<dyn Sandbox>>,
    pub secrets: Secrets,
}

impl Site {
    pub fn open(name: &str, settings: &SandboxSettings, cancel: &Cancel) -> Result<Self> {
        let folders = LocalFolders { workspaces: settings.workspaces.clone(), toolchains: settings.toolchains.clone() };
        let sandboxes: Vec<Box<dyn Sandbox>> = match settings.choice {
            SandboxChoice::Kubernetes => vec![Box::new(Kubernetes::connect(&settings.cluster, cancel)?)],
            choice => sandbox::available(choice, &folders, cancel)?,
        };
        Ok(Self { name: name.to_owned(), sandboxes, secrets: Secrets::new(settings.variables.values().cloned()) })
    }

    /// How many sessions to keep in flight by default, if they take nothing of this machine.
    pub fn remote_jobs(&self) -> Option<usize> {
        self.sandboxes.first()?.remote_jobs()
    }
}

/// As many sandboxes as fit side by side, so that our own load turns no pass into a timeout.
pub fn fitting_jobs<'a>(tasks: impl Iterator<Item = &'a Task>) -> usize {
    let cores = std::thread::available_parallelism().map_or(1, usize::from) as f64;
    let memory_mb = host_memory_mb();
    let fitting = tasks.map(|task| {
        let limits = task.verifier_environment().limits;
        let by_memory = memory_mb.zip(limits.memory_mb).map_or(f64::INFINITY, |(host, task)| host / task as f64);
        (cores / limits.cpus.unwrap_or(1.0).max(1.0)).min(by_memory) as usize
    });
    fitting.min().unwrap_or(1).max(1)
}

fn host_memory_mb() -> Option<f64> {
    let info = std::fs::read_to_string("/proc/meminfo").ok()?;
    let kilobytes: f64 = info.strip_prefix("MemTotal:")?.split_whitespace().next()?.parse().ok()?;
    Some(kilobytes / 1024.0)
}
