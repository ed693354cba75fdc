//! Sees to it that no container, network or volume outlives its session, however vaudit ends.

use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};

use super::{Engine, QUERY_TIMEOUT};
use crate::util::cancel::Cancel;
use crate::util::host;
use crate::util::process::{Child, OUTPUT_LIMIT};

const SESSION_LABEL: &str = "vaudit";
const HOST_LABEL: &str = "vaudit.host";
const REMOVAL_TIMEOUT: Duration = Duration::from_secs(120);

/// Removes all that has the session's labels when it is dropped. A process of its own does that, and does it
/// unasked if vaudit is killed.
pub struct Cleanup {
    /// The names of all that the session makes start with this.
    pub name: String,
    /// Whether the engine is known to have removed everything itself.
    pub is_engine_clean: bool,
    folder: PathBuf,
    remover: Child,
}

impl Cleanup {
    pub fn new(engine: &Engine) -> Result<Self> {
        let name = format!("vaudit-{}-{:016x}", std::process::id(), fastrand::u64(..));
        let folder = std::path::absolute(std::env::temp_dir().join(format!("session-{name}")))?;
        let mut command = Command::new("sh");
        command.args(["-c", include_str!("cleanup.sh"), "vaudit", engine.program, &format!("{SESSION_LABEL}={name}")]);
        let remover = Child::spawn(command.arg(&folder), OUTPUT_LIMIT)?;
        Ok(Self { name, is_engine_clean: false, folder, remover })
    }

    pub fn labels(&self) -> [(&'static str, String); 2] {
        [(SESSION_LABEL, self.name.clone()), (HOST_LABEL, host::label())]
    }

    /// Makes the session's private folder on the host.
    pub fn folder(&self) -> Result<&Path> {
        let made = DirBuilder::new().mode(0o700).create(&self.folder);
        made.with_context(|| format!("cannot make {}; see to TMPDIR", self.folder.display())).map(|()| &*self.folder)
    }
}

impl Drop for Cleanup {
    fn drop(&mut self) {
        if self.is_engine_clean {
            let _ = std::fs::remove_dir_all(&self.folder);
        } else {
            let _ = self.remover.finish(b"now\n".into(), REMOVAL_TIMEOUT, &Cancel::default());
        }
    }
}

/// Removes what vaudit processes that have ended left behind. If that fails, a later run does it.
///
/// An engine may serve other machines, whose process ids mean nothing here. So of theirs, only idle containers go.
pub fn remove_abandoned(engine: &Engine, cancel: &Cancel) {
    let ours = &format!("--filter=label={HOST_LABEL}={}", host::label());
    let idle = ["--filter=label=vaudit", "--filter=status=created", "--filter=status=exited"];
    let kinds: [(&[&str], &[&str], &[&str]); 4] = [
        (&["ps", "--all", "--format={{.Names}}"], &idle, &["rm", "--volumes"]),
        (&["ps", "--format={{.Names}}"], &[ours], &["rm", "--force", "--volumes"]),
        (&["network", "ls", "--format={{.Name}}"], &[ours], &["network", "rm"]),
        (&["volume", "ls", "--format={{.Name}}"], &[ours], &["volume", "rm"]),
    ];
    let owner = |name: &str| name.strip_prefix("vaudit-")?.split_once('-')?.0.parse().ok();
    for (list, filters, remove) in kinds {
        let names = engine.ask(&[list, filters].concat(), QUERY_TIMEOUT, cancel).unwrap_or_default();
        for name in names.lines().filter(|name| owner(name).is_some_and(host::has_ended)) {
            let _ = engine.ask(&[remove, &[name]].concat(), QUERY_TIMEOUT, cancel);
        }
    }
}
