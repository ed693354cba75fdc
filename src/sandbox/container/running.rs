//! Starts and removes the single container of a session.

use std::process::Command;
use std::time::Duration;

use anyhow::{Result, bail};

use super::cleanup::Cleanup;
use super::{Engine, QUERY_TIMEOUT, START_TIMEOUT};
use crate::sandbox::Identity;
use crate::sandbox::session::{Invocation, Transport};
use crate::util::cancel::Cancel;
use crate::util::process::{Child, OUTPUT_LIMIT, Output};

const READY: &str = "vaudit-container-ready";
const STOP_TIMEOUT: Duration = Duration::from_secs(5);
/// An entry point gets this long to start our command. Some never do, and under Harbor a running container is enough.
const ENTRY_POINT_SECONDS: u32 = 5;

/// All that it takes to start a container.
pub struct Launch {
    pub engine: Engine,
    pub identity: Identity,
    pub options: Vec<String>,
    /// Each is `NAME=value`.
    pub variables: Vec<String>,
    pub runs_as_root: bool,
    pub has_entry_point: bool,
}

/// A container whose command reads a pipe that vaudit holds. When vaudit closes the pipe or dies, the command ends
/// and the engine removes the container.
pub struct Container {
    engine: Engine,
    client: Child,
    cleanup: Cleanup,
    /// Whether the image's entry point started that command.
    pub reads_pipe: bool,
}

impl Launch {
    pub fn start(&self, cancel: &Cancel) -> Result<Container> {
        let (engine, image, cleanup) = (self.engine.clone(), &self.identity.id, Cleanup::new(&self.engine)?);
        let mut command = Command::new(engine.program);
        // Podman leaves a file called `oom` in its working directory when a container runs out of memory.
        command.current_dir(std::env::temp_dir());
        command.args(["run", "--rm", "--interactive", "--name", &cleanup.name]).args(&self.options);
        command.args(cleanup.labels().map(|(name, value)| format!("--label={name}={value}")));
        if !self.variables.is_empty() {
            let file = cleanup.folder()?.join("variables");
            std::fs::write(&file, self.variables.join("\n"))?;
            command.arg("--env-file").arg(file);
        }
        // The image's entry point stays, as under Harbor, since it may start services.
        command.args([image, "sh", "-c", &format!("echo {READY}; exec cat >/dev/null")]);

        let client = Child::spawn(&mut command, OUTPUT_LIMIT)?;
        let mut container = Container { engine, client, cleanup, reads_pipe: false };
        if !container.await_start(cancel)? {
            let output = container.client.finish(Vec::new(), STOP_TIMEOUT, cancel)?;
            bail!("{} cannot start a container from {image}: {}", self.engine.program, output.complaint());
        }
        Ok(container)
    }
}

impl Container {
    pub fn is_running(&mut self) -> bool {
        !self.client.has_ended()
    }

    /// Tells whether the container came to run.
    fn await_start(&mut self, cancel: &Cancel) -> Result<bool> {
        let mut seconds_running = 0;
        for _ in 0..START_TIMEOUT.as_secs() {
            self.reads_pipe = self.client.await_output(READY, Duration::from_secs(1), cancel)?;
            if self.reads_pipe || self.client.has_ended() {
                return Ok(self.reads_pipe);
            }
            let question = ["container", "inspect", "--format={{.State.Running}}", &self.cleanup.name];
            seconds_running +=
                u32::from(self.engine.ask(&question, QUERY_TIMEOUT, cancel).is_ok_and(|it| it == "true"));
            if seconds_running >= ENTRY_POINT_SECONDS {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

impl Transport for Container {
    fn run(&self, call: Invocation, cancel: &Cancel) -> Result<Output> {
        self.engine.exec(&self.cleanup.name, call, cancel)
    }
}

impl Drop for Container {
    fn drop(&mut self) {
        // The container must be removed even after Ctrl-C.
        let mut close_pipe = || self.client.finish(Vec::new(), STOP_TIMEOUT, &Cancel::default());
        self.cleanup.is_engine_clean = self.reads_pipe && close_pipe().is_ok_and(|output| output.succeeded());
    }
}
