//! Runs sandboxes in Docker and Podman, through their command lines.

mod build_errors;
mod cleanup;
mod compose;
mod images;
mod inventory;
mod overlap;
mod running;
#[cfg(test)]
mod tests;

use std::io::IsTerminal;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, bail};

use super::session::{Invocation, is_root};
use super::{Backend, Identity, Image, Need, Origin, Sandbox, Unresponsive};
use crate::model::{Environment, Network};
use crate::util::cancel::Cancel;
use crate::util::host::{self, Capacity};
use crate::util::process::{self, Output};
use images::Build;
pub use inventory::OwnImage;
use overlap::ContainerImage;
use running::Launch;

pub const DOCKER: Backend =
    Backend { name: "docker", is_automatic: true, open: |_, cancel| opened(Engine::docker(cancel)) };
pub const PODMAN: Backend =
    Backend { name: "podman", is_automatic: true, open: |_, cancel| opened(Engine::podman(cancel)) };

fn opened(engine: Result<Engine>) -> Result<Box<dyn Sandbox>> {
    // An error of the operating system means that the engine's program is not installed.
    Ok(Box::new(engine.map_err(|error| if error.is::<std::io::Error>() { error } else { Unresponsive(error).into() })?))
}

/// Gives the engines that answer, of which there must be one.
pub fn engines(cancel: &Cancel) -> Result<Vec<Engine>> {
    match (Engine::docker(cancel), Engine::podman(cancel)) {
        (Err(docker), Err(podman)) => bail!("{docker}, and {podman}"),
        (docker, podman) => Ok(docker.into_iter().chain(podman).collect()),
    }
}

/// The time limit for commands that a healthy engine answers at once.
const QUERY_TIMEOUT: Duration = Duration::from_secs(30);
/// This stops a fork bomb, and leaves room for test runners with many threads.
const MAX_PROCESSES: u32 = 8192;
const START_TIMEOUT: Duration = Duration::from_secs(300);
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
        cleanup::remove_abandoned(&engine, cancel);
        Ok(engine)
    }

    /// Runs one of the engine's commands, which must succeed, and returns what it prints.
    pub fn ask(&self, arguments: &[&str], timeout: Duration, cancel: &Cancel) -> Result<String> {
        process::ask(Command::new(self.program).args(arguments), timeout, cancel)
    }

    /// Lowers a limit to what the machine has, since the engine refuses more.
    fn available_cpus(&self, cpus: f64, caveats: &mut Vec<String>) -> f64 {
        if cpus > self.cpus {
            caveats.push(format!("the task asks for {cpus} CPUs and {} has {}", self.program, self.cpus));
        }
        cpus.min(self.cpus)
    }

    fn needs_emulation(&self, image: &str, caveats: &mut Vec<String>, cancel: &Cancel) -> Result<bool> {
        let is_foreign = !self.is_amd64 && self.inspect(image, "Architecture", cancel)?.as_deref() == Some("amd64");
        caveats
            .extend(is_foreign.then(|| "the image is for linux/amd64 and ran under emulation, which is slower".into()));
        Ok(is_foreign)
    }

    /// Runs a program in one of the engine's containers.
    fn exec(&self, container: &str, call: Invocation, cancel: &Cancel) -> Result<Output> {
        let mut command = Command::new(self.program);
        command.args(["exec", "--interactive"]).args(call.user.map(|user| format!("--user={user}")));
        command.args((call.is_interactive && std::io::stdin().is_terminal()).then_some("--tty")).arg(container);
        call.run_through(&mut command, None, cancel)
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

    fn runs_compose(&self) -> bool {
        true
    }

    fn survey(&self, _task: &str, environment: &Environment, cancel: &Cancel) -> Result<Option<Need>> {
        match &environment.compose {
            Some(compose) => compose::need(self, environment, compose, cancel),
            None => self.need(&environment.image, &Build::default(), cancel),
        }
    }

    fn prefetch(&self, environment: &Environment, cancel: &Cancel) {
        if let Some(name) = &environment.image.name {
            // A failure is reported when the task's turn comes.
            let _ = self.pull_once(name, cancel);
        }
    }

    fn prepare(&self, _task: &str, environment: &Environment, cancel: &Cancel) -> Result<Box<dyn Image>> {
        if let Some(compose) = &environment.compose {
            return Ok(Box::new(compose::prepare(self, environment, compose, cancel)?));
        }
        let (mut caveats, limits) = (Vec::new(), environment.limits);
        let id = self.obtain(&environment.image, &Build::default(), &mut caveats, cancel)?;

        let mut options = vec![self.run_option.into(), format!("--pids-limit={MAX_PROCESSES}")];
        options.extend(self.needs_emulation(&id, &mut caveats, cancel)?.then(|| AMD64.into()));
        options.extend((limits.network != Network::Public).then(|| "--network=none".into()));
        options.extend(limits.cpus.map(|cpus| format!("--cpus={}", self.available_cpus(cpus, &mut caveats))));
        options.extend(limits.memory_mb.map(|megabytes| format!("--memory={megabytes}m")));
        options.extend(environment.workdir.iter().map(|workdir| format!("--workdir={workdir}")));
        // `env` only runs its arguments, and both engines accept it as an entry point.
        options.extend(environment.skips_entry_point.then(|| "--entrypoint=env".into()));

        // The entry point gets the variables from a file with a line for each. Scripts get them all in any case.
        let assignments = environment.variables.iter().map(|(name, value)| format!("{name}={value}"));
        let (long, variables): (Vec<_>, Vec<_>) = assignments.partition(|line| line.contains(['\n', '\r']));
        caveats.extend(long.first().map(|_| "the image's entry point got no variable that has several lines".into()));

        let runs_as_root = self.inspect(&id, "Config.User", cancel)?.is_some_and(|it| it.is_empty() || is_root(&it));
        let has_entry_point = self.inspect(&id, "Config.Entrypoint", cancel)?.is_none_or(|command| command != "[]");
        let identity = Identity { id, toolchain: String::new(), origin: Origin::Task, caveats };
        let launch = Launch { engine: self.clone(), identity, options, variables, runs_as_root, has_entry_point };
        Ok(Box::new(ContainerImage::new(launch)))
    }
}
