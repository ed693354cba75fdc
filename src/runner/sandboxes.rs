//! Opens the sandboxes that one benchmark's tasks may use.

use anyhow::Result;

use crate::config::SandboxSettings;
use crate::sandbox::{self, Sandbox};
use crate::util::cancel::Cancel;
use crate::util::text::Secrets;

#[derive(Default)]
pub struct SandboxSet {
    pub name: String,
    /// These are in order of preference.
    pub sandboxes: Vec<Box<dyn Sandbox>>,
    pub secrets: Secrets,
}

impl SandboxSet {
    pub fn open(name: &str, settings: &SandboxSettings, cancel: &Cancel) -> Result<Self> {
        let secrets = Secrets::new(settings.variables.values().cloned());
        Ok(Self { name: name.to_owned(), sandboxes: sandbox::open(settings, cancel)?, secrets })
    }
}
