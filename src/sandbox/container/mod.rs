//! Docker and Podman, driven through their command lines.

mod images;
mod leftovers;
mod running;

use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::{Backend, Down, Identity, Image, Need, Origin, Sandbox, Session};
use crate::model::{Environment, Network};
use crate::util::cancel::Cancel;
use crate::util::process;
use running::Container;

pub const DOCKER: Backend =
    Backend { name: "docker", is_automatic: true, open: |_, cancel| opened(Engine::docker(cancel)) };
pub const PODMAN: Backend =
    Backend { name: "podman", is_automatic: true, open: |_, cancel| opened(Engine::podman(cancel)) };

fn opened(engine: Result<Engine>) -> Result<Box<dyn Sandbox>> {
    // An error of the operating system means that the engine's program is not installed.
    Ok(Box::new(engine.map_err(|error| if error.is::<std::io::Error>() { error } else { Down(error).into() })?))
}

/// For questions that a healthy engine answers at once.
const QUERY_TIMEOUT: Duration = Duration::from_secs(30);
/// Stops a fork bomb, and leaves room for test runners with many threads.
const MAX_PROCESSES: &str = "8192";

#[derive(Clone)]
pub struct Engine {
    program: &'static str,
    cpus: f64,
    run_options: &'static [&'static str],
}

impl Engine {
    pub fn docker(cancel: &Cancel) -> Result<Self> {
        Self::connect("docker", "{{.NCPU}}", &["--log-driver=none"], cancel)
    }

    pub fn podman(cancel: &Cancel) -> Result<Self> {
        // Podman hands the host's proxy variables, passwords included, to containers unless told not to.
        Self::connect("podman", "{{.Host.CPUs}}", &["--http-proxy=false"], cancel)
    }

    fn connect(
        program: &'static str,
        cpus_field: &str,
        run_options: &'static [&'static str],
        cancel: &Cancel,
    ) -> Result<Self> {
        let ask = || {
            let output = process::run(
                Command::new(program).args(["info", "--format", cpus_field]),
                Vec::new(),
                QUERY_TIMEOUT,
                cancel,
            )?;
            let cpus = String::from_utf8_lossy(&output.stdout).trim().parse().unwrap_or(0.0);
            ensure!(cpus > 0.0, output.complaint());
            Ok(cpus)
        };
        let cpus = ask()
            .with_context(|| format!("{program} does not answer (install or start it, or choose another --sandbox)"))?;
        let engine = Self { program, cpus, run_options };
        leftovers::remove(&engine, cancel);
        Ok(engine)
    }

    fn command(&self) -> Command {
        Command::new(self.program)
    }
}

impl Sandbox for Engine {
    fn name(&self) -> &'static str {
        self.program
    }

    fn survey(&self, _task: &str, environment: &Environment, cancel: &Cancel) -> Result<Option<Need>> {
        images::survey(self, &environment.image, cancel)
    }

    fn prepare(&self, _task: &str, environment: &Environment, cancel: &Cancel) -> Result<Box<dyn Image>> {
        let mut caveats = Vec::new();
        let id = images::obtain(self, &environment.image, &mut caveats, cancel)?;

        let limits = environment.limits;
        let mut options = vec![format!("--pids-limit={MAX_PROCESSES}")];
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
        // `env` only runs its arguments, and both engines take it alike.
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
