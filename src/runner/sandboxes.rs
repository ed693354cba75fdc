use anyhow::Result;

use crate::config::SandboxSettings;
use crate::sandbox::{self, Sandbox};
use crate::util::cancel::Cancel;
use crate::util::text::Secrets;

/// The sandboxes that one benchmark's tasks may use, in order of preference.
#[derive(Default)]
pub struct SandboxSet {
    pub name: String,
    pub sandboxes: Vec<Box<dyn Sandbox>>,
    pub secrets: Secrets,
}

impl SandboxSet {
    pub fn open(name: &str, settings: &SandboxSettings, cancel: &Cancel) -> Result<Self> {
        let sandboxes = sandbox::open(settings, cancel)?;
        Ok(Self { name: name.to_owned(), sandboxes, secrets: Secrets::new(settings.variables.values().cloned()) })
    }

    /// How many sessions to keep in flight by default, if they take nothing of this machine.
    pub fn remote_jobs(&self) -> Option<usize> {
        self.sandboxes.first()?.remote_jobs()
    }
}
