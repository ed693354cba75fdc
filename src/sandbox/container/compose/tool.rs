//! Calls Docker Compose, for Docker or for Podman.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, bail};
use serde_json::Value;

use crate::sandbox::container::{Engine, QUERY_TIMEOUT};
use crate::util::cancel::Cancel;
use crate::util::process::{self, Child, OUTPUT_LIMIT, Output};

/// Compose is a plugin of Docker's, or else a program of its own.
const PROGRAMS: [&[&str]; 2] = [&["docker", "compose"], &["docker-compose"]];

#[derive(Clone, Copy)]
pub struct Tool(&'static [&'static str]);

impl Tool {
    /// Finds version 2 or later. Version 1 cannot wait for services, and does not give its version as JSON.
    pub fn find(cancel: &Cancel) -> Result<Self> {
        for tool in PROGRAMS.map(Self) {
            let version = process::ask(tool.command().args(["version", "--format=json"]), QUERY_TIMEOUT, cancel);
            if version.is_ok_and(|version| version.starts_with('{')) {
                return Ok(tool);
            }
        }
        cancel.check()?;
        bail!("the task needs Docker Compose 2 or later; install it, so that `docker compose version` works")
    }

    fn command(self) -> Command {
        let mut command = Command::new(self.0[0]);
        command.args(&self.0[1..]);
        command
    }

    /// Merges `file` over `base`, and fills in variables and defaults. The file can read no host variable but those
    /// that Compose needs in order to start.
    pub fn resolve(
        self,
        base: &Value,
        file: &Path,
        variables: &BTreeMap<String, String>,
        cancel: &Cancel,
    ) -> Result<Output> {
        let folder = tempfile::tempdir()?;
        // The task's variables arrive in a file, because in Compose's own environment they could steer it.
        let quoted = |value: &str| value.replace('\\', r"\\").replace('"', r#"\""#).replace('$', r"\$");
        let is_name = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let usable = variables.iter().filter(|(name, _)| is_name(name) && !name.starts_with("COMPOSE_"));
        let lines: String = usable.map(|(name, value)| format!("{name}=\"{}\"\n", quoted(value))).collect();
        std::fs::write(folder.path().join("variables"), lines)?;

        let (mut command, directory) = (self.command(), file.with_file_name(""));
        let needed =
            std::env::vars_os().filter(|(name, _)| ["PATH", "HOME", "DOCKER_CONFIG"].iter().any(|it| name == it));
        command.env_clear().envs(needed).args(["--project-name=vaudit", "--project-directory"]).arg(&directory);
        for file in [directory.join(".env"), folder.path().join("variables")].iter().filter(|file| file.is_file()) {
            command.arg("--env-file").arg(file);
        }
        command.args(["--file=-", "--file"]).arg(file).args(["config", "--format=json"]);
        process::run(&mut command, base.to_string().into(), QUERY_TIMEOUT, cancel)
    }

    /// Starts the project's services, and waits until they run or are healthy. `folder` is private to the session.
    pub fn up(
        self,
        engine: &Engine,
        project: &Value,
        folder: &Path,
        timeout: Duration,
        cancel: &Cancel,
    ) -> Result<Output> {
        let mut command = self.command();
        command.current_dir(folder).args(["--ansi=never", "--file=-", "up", "--detach", "--wait", "--no-build"]);
        // Compose speaks only Docker's API, which Podman serves on request.
        let socket = format!("unix://{}", folder.join("socket").display());
        let server = (engine.program == "podman").then(|| serve_podman(&socket, cancel)).transpose()?;
        command.envs(server.as_ref().map(|_| ("DOCKER_HOST", &socket)));
        process::run(&mut command, project.to_string().into(), timeout, cancel)
    }
}

/// The server ends when it is dropped or, if vaudit is killed, after a while without requests.
fn serve_podman(socket: &str, cancel: &Cancel) -> Result<Child> {
    let mut command = Command::new("podman");
    // Podman would hand the host's proxy variables, passwords included, to the containers.
    for name in ["http_proxy", "https_proxy", "ftp_proxy", "no_proxy"] {
        command.env_remove(name).env_remove(name.to_uppercase());
    }
    let mut server = Child::spawn(command.args(["system", "service", "--time=60", socket]), OUTPUT_LIMIT)?;
    while !Path::new(socket.trim_start_matches("unix://")).exists() {
        if server.has_ended() {
            let output = server.finish(Vec::new(), QUERY_TIMEOUT, cancel)?;
            bail!("podman cannot serve Docker Compose ({}); use --sandbox docker", output.complaint());
        }
        cancel.sleep(Duration::from_millis(20))?;
    }
    Ok(server)
}
