//! Starts and removes containers.

use std::process::Command;
use std::time::Duration;

use anyhow::{Result, bail};

use super::{Engine, QUERY_TIMEOUT};
use crate::sandbox::session::{Invocation, Transport};
use crate::util::cancel::Cancel;
use crate::util::host;
use crate::util::process::{Child, OUTPUT_LIMIT, Output};

const READY: &str = "vaudit-container-ready";
const START_TIMEOUT: Duration = Duration::from_secs(300);
const STOP_TIMEOUT: Duration = Duration::from_secs(5);

/// A container whose first process reads a pipe that vaudit holds. When vaudit closes the pipe or
/// dies, the container ends and the engine removes it.
pub struct Container {
    engine: Engine,
    name: String,
    client: Child,
}

impl Container {
    pub fn start(engine: &Engine, image: &str, options: &[String], cancel: &Cancel) -> Result<Self> {
        cancel.check()?;
        let name = format!("vaudit-{}-{:016x}", std::process::id(), fastrand::u64(..));
        let mut command = Command::new(engine.program);
        // Podman leaves a file called `oom` in its working directory when a container runs out of memory.
        command.current_dir(std::env::temp_dir());
        command.args(["run", "--rm", "--interactive", "--label=vaudit", "--name", &name]).args(options);
        // The image's entry point stays, as under Harbor, since it may start services.
        command.args([image, "sh", "-c", &format!("echo {READY}; exec cat >/dev/null")]);

        let mut container = Self { engine: engine.clone(), name, client: Child::spawn(&mut command, OUTPUT_LIMIT)? };
        if !container.client.await_output(READY, START_TIMEOUT, cancel)? {
            let output = container.client.finish(Vec::new(), STOP_TIMEOUT, cancel)?;
            bail!("{} cannot start a container from {image}: {}", engine.program, output.complaint());
        }
        Ok(container)
    }
}

impl Transport for Container {
    fn run(&self, call: Invocation, cancel: &Cancel) -> Result<Output> {
        let mut command = Command::new(self.engine.program);
        command.args(["exec", "--interactive"]).args(call.user.map(|user| format!("--user={user}"))).arg(&self.name);
        call.run_through(&mut command, None, cancel)
    }
}

impl Drop for Container {
    fn drop(&mut self) {
        // The container must be removed even after Ctrl-C.
        let never = Cancel::default();
        if !self.client.finish(Vec::new(), STOP_TIMEOUT, &never).is_ok_and(|output| output.succeeded()) {
            let _ = self.engine.ask(&["rm", "--force", "--volumes", &self.name], QUERY_TIMEOUT, &never);
        }
    }
}

/// Removes the idle containers of vaudit processes that have ended. If that fails, a later run does it.
pub fn remove_abandoned(engine: &Engine, cancel: &Cancel) {
    let idle = ["--filter=label=vaudit", "--filter=status=created", "--filter=status=exited"];
    let names = engine.ask(&[["ps", "--all", "--format={{.Names}}"], idle].concat(), QUERY_TIMEOUT, cancel);
    let owner = |name: &str| name.strip_prefix("vaudit-")?.split_once('-')?.0.parse().ok();
    for name in names.unwrap_or_default().lines().filter(|name| owner(name).is_some_and(host::has_ended)) {
        let _ = engine.ask(&["rm", "--volumes", name], QUERY_TIMEOUT, cancel);
    }
}
