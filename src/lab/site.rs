use anyhow::Result;

use crate::cancel::Cancel;
use crate::config::SandboxSettings;
use crate::sandbox::{self, LocalFolders, Sandbox};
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
        Ok(Self {
            name: name.to_owned(),
            sandboxes: sandbox::available(settings.choice, &folders, cancel)?,
            secrets: Secrets::new(settings.variables.values().cloned()),
        })
    }
}
