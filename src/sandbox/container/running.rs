use std::process::Command;
use std::time::Duration;

use anyhow::{Result, bail};

use super::{Engine, QUERY_TIMEOUT};
use crate::sandbox::session::Transport;
use crate::util::cancel::Cancel;
use crate::util::process::{self, Child, OUTPUT_LIMIT};

const READY: &str = "vaudit-container-ready";
const START_TIMEOUT: Duration = Duration::from_secs(300);
const STOP_TIMEOUT: Duration = Duration::from_secs(5);

/// A container whose first process reads a pipe that we hold. When we close the pipe, or die and
/// the kernel closes it, the container ends and the engine removes it.
pub struct Container {
    engine: Engine,
    name: String,
    client: Child,
}

impl Container {
    pub fn start(engine: &Engine, image: &str, options: &[String], cancel: &Cancel) -> Result<Self> {
        cancel.check()?;
        let name = format!("vaudit-{}-{:016x}", std::process::id(), fastrand::u64(..));
        let mut command = engine.command();
        // Podman leaves a file called `oom` in its working directory when a container runs out of memory.
        command.current_dir(std::env::temp_dir()).args([
            "run",
            "--rm",
            "--interactive",
            "--label=vaudit",
            "--name",
            &name,
        ]);
        command.args(engine.run_options).args(options);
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
    fn enter(&self, user: Option<&str>) -> Result<Command> {
        let mut command = self.engine.command();
        command.args(["exec", "--interactive"]).args(user.map(|user| format!("--user={user}"))).arg(&self.name);
        Ok(command)
    }
}

impl Drop for Container {
    fn drop(&mut self) {
        // Cleaning up goes on after Ctrl-C.
        let never = Cancel::default();
        if !self.client.finish(Vec::new(), STOP_TIMEOUT, &never).is_ok_and(|output| output.succeeded()) {
            let _ = process::ask(
                self.engine.command().args(["rm", "--force", "--volumes", &self.name]),
                QUERY_TIMEOUT,
                &never,
            );
        }
    }
}
