use anyhow::Result;

use crate::cancel::Cancel;
use crate::config::{SandboxChoice, SandboxSettings};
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
