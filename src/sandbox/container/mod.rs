//! Runs sandboxes in Docker and Podman, through their command lines.

mod images;
mod running;
#[cfg(test)]
mod tests;

use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, bail};

use super::{Backend, Identity, Image, Need, Origin, Sandbox, Session, Unresponsive};
use crate::model::{Environment, Network};
use crate::util::cancel::Cancel;
use crate::util::host::{self, Capacity};
use crate::util::process;
use running::Container;

pub const DOCKER: Backend =
    Backend { name: "docker", is_automatic: true, open: |_, cancel| opened(Engine::docker(cancel)) };
pub const PODMAN: Backend =
    Backend { name: "podman", is_automatic: true, open: |_, cancel| opened(Engine::podman(cancel)) };

fn opened(engine: Result<Engine>) -> Result<Box<dyn Sandbox>> {
    // An error of the operating system means that the engine's program is not installed.
    Ok(Box::new(engine.map_err(|error| if error.is::<std::io::Error>() { error } else { Unresponsive(error).into() })?))
}

/// The time limit for commands that a healthy engine answers at once.
const QUERY_TIMEOUT: Duration = Duration::from_secs(30);
/// This stops a fork bomb, and leaves room for test runners with many threads.
const MAX_PROCESSES: &str = "8192";
/// Most benchmarks publish their images for this platform only.
const AMD64: &str = "--platform=linux/amd64";

#[derive(Clone)]
pub struct Engine {
    program: &'static str,
    run_option: &'static str,
    cpus: f64,
    memory_mb: Option<f64>,
    is_amd64: bool,
}

impl Engine {
    pub fn docker(cancel: &Cancel) -> Result<Self> {
        Self::connect("docker", "{{.NCPU}} {{.MemTotal}} {{.Architecture}}", "--log-driver=none", cancel)
    }

    pub fn podman(cancel: &Cancel) -> Result<Self> {
        // Podman hands the host's proxy variables, passwords included, to containers unless told not to.
        Self::connect("podman", "{{.Host.CPUs}} {{.Host.MemTotal}} {{.Host.Arch}}", "--http-proxy=false", cancel)
    }

    /// `fields` makes the engine print its cores, its bytes of memory and its architecture.
    fn connect(program: &'static str, fields: &str, run_option: &'static str, cancel: &Cancel) -> Result<Self> {
        let advice = || format!("{program} does not answer (install or start it, or choose another --sandbox)");
        let mut info = Command::new(program);
        let output = process::run(info.args(["info", "--format", fields]), Vec::new(), QUERY_TIMEOUT, cancel)
            .with_context(advice)?;
        let answer = String::from_utf8_lossy(&output.stdout);
        let mut words = answer.split_whitespace();
        let mut figure = || words.next()?.parse::<f64>().ok().filter(|figure| *figure > 0.0);
        let Some(cpus) = figure() else { bail!("{}: {}", advice(), output.complaint()) };
        let memory_mb = figure().map(|bytes| bytes / f64::from(1 << 20));
        let is_amd64 = matches!(words.next(), None | Some("x86_64" | "amd64"));
        let engine = Self { program, run_option, cpus, memory_mb, is_amd64 };
        running::remove_abandoned(&engine, cancel);
        Ok(engine)
    }

    /// Runs one of the engine's commands, which must succeed, and returns what it prints.
    pub fn ask(&self, arguments: &[&str], timeout: Duration, cancel: &Cancel) -> Result<String> {
        process::ask(Command::new(self.program).args(arguments), timeout, cancel)
    }
}

impl Sandbox for Engine {
    fn name(&self) -> &'static str {
        self.program
    }

    /// The engine may run in a smaller virtual machine, or may not know of limits that this process has.
    fn capacity(&self) -> Option<Capacity> {
        let host = host::capacity();
        let memory_mb = self.memory_mb.into_iter().chain(host.memory_mb).reduce(f64::min);
        Some(Capacity { cores: self.cpus.min(host.cores), memory_mb })
    }

    fn survey(&self, _task: &str, environment: &Environment, cancel: &Cancel) -> Result<Option<Need>> {
        self.need(&environment.image, cancel)
    }

    fn prepare(&self, _task: &str, environment: &Environment, cancel: &Cancel) -> Result<Box<dyn Image>> {
        let mut caveats = Vec::new();
        let id = self.obtain(&environment.image, &mut caveats, cancel)?;

        let limits = environment.limits;
        let mut options = vec![self.run_option.into(), format!("--pids-limit={MAX_PROCESSES}")];
        if !self.is_amd64 && self.inspect(&id, "Architecture", cancel)?.as_deref() == Some("amd64") {
            options.push(AMD64.into());
            caveats.push("the image is for linux/amd64 and ran under emulation, which is slower".into());
        }
        if limits.network != Network::Public {
            options.push("--network=none".into());
        }
        if let Some(cpus) = limits.cpus {
            // The engine refuses a limit above what the machine has.
            options.push(format!("--cpus={}", cpus.min(self.cpus)));
            if cpus > self.cpus {
                caveats.push(format!("the task asks for {cpus} CPUs and {} has {}", self.program, self.cpus));
            }
        }
        if let Some(megabytes) = limits.memory_mb {
            options.extend([format!("--memory={megabytes}m"), format!("--memory-swap={megabytes}m")]);
        }
        options.extend(environment.workdir.iter().map(|workdir| format!("--workdir={workdir}")));
        // `env` only runs its arguments, and both engines accept it as an entry point.
        options.extend(environment.skips_entry_point.then(|| "--entrypoint=env".into()));

        let identity = Identity { id, toolchain: String::new(), origin: Origin::Task, caveats };
        Ok(Box::new(ContainerImage { engine: self.clone(), identity, options }))
    }
}

struct ContainerImage {
    engine: Engine,
    identity: Identity,
    options: Vec<String>,
}

impl Image for ContainerImage {
    fn identity(&self) -> &Identity {
        &self.identity
    }

    fn start(&self, cancel: &Cancel) -> Result<Session> {
        Ok(Session::new(Container::start(&self.engine, &self.identity.id, &self.options, cancel)?, cancel))
    }
}
