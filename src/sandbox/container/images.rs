//! Finds, pulls and builds images.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use super::{AMD64, Engine, QUERY_TIMEOUT, build_errors};
use crate::model::{Digest, ImageSource};
use crate::sandbox::{BuildFails, NO_IMAGE, Need, outages};
use crate::util::cancel::Cancel;
use crate::util::process::{self, Exit, Output};
use crate::util::{files, retry};

const PULL_TIMEOUT: Duration = Duration::from_secs(3600);
const PULL_TRIES: u32 = 3;

/// How a build differs from that of a folder's `Dockerfile`.
#[derive(Default)]
pub struct Build {
    pub dockerfile: Option<PathBuf>,
    pub options: Vec<String>,
}

impl Build {
    fn dockerfile(&self, context: &Path) -> PathBuf {
        self.dockerfile.clone().unwrap_or(context.join("Dockerfile"))
    }
}

impl Engine {
    /// Says what [`Engine::obtain`] would have to do, if anything.
    pub fn need(&self, source: &ImageSource, build: &Build, cancel: &Cancel) -> Result<Option<Need>> {
        let is_present = |name: &str| self.inspect(name, "Id", cancel).map(|id| id.is_some());
        match (&source.name, &source.context) {
            (Some(name), _) if is_present(name)? => Ok(None),
            (_, Some(context)) if is_present(&self.build_tag(context, build, cancel)?)? => Ok(None),
            (Some(name), _) => Ok(Some(Need::Pull(name.clone()))),
            (None, Some(context)) => Ok(Some(Need::Build(context.display().to_string()))),
            (None, None) => bail!(NO_IMAGE),
        }
    }

    /// Returns the id of the named image if that is present or can be pulled, and otherwise of a build.
    pub fn obtain(
        &self,
        source: &ImageSource,
        build: &Build,
        caveats: &mut Vec<String>,
        cancel: &Cancel,
    ) -> Result<String> {
        let build = |context| self.build(context, build, source.build_timeout, cancel);
        match (&source.name, &source.context) {
            (Some(name), Some(context)) => self.pull(name, cancel).or_else(|error| {
                cancel.check()?;
                caveats.push("the task's docker_image could not be pulled, so its Dockerfile was built".into());
                // The task does not rely on this Dockerfile, so a failure is not held against it.
                build(context).or_else(|cause| {
                    cancel.check()?;
                    bail!("{error:#}; and building failed too: {cause:#}")
                })
            }),
            (Some(name), None) => self.pull(name, cancel),
            (None, Some(context)) => build(context),
            (None, None) => bail!(NO_IMAGE),
        }
    }

    /// Returns one field of an image, or `None` if the engine does not have the image.
    pub(super) fn inspect(&self, name: &str, field: &str, cancel: &Cancel) -> Result<Option<String>> {
        let format = ["--format={{.", field, "}}"].concat();
        let value = self.ask(&["image", "inspect", &format, "--", name], QUERY_TIMEOUT, cancel);
        cancel.check()?;
        Ok(value.ok())
    }

    fn pull(&self, name: &str, cancel: &Cancel) -> Result<String> {
        let advice = || format!("cannot pull {name} (log in to its registry, or give a local image that name)");
        let next_wait = |error: &anyhow::Error, failures| {
            let may_pass = failures < PULL_TRIES && outages::is_network_trouble(&error.to_string());
            may_pass.then(|| retry::back_off(1.0, 3.0, failures))
        };
        retry::run(&format!("The pull of {name} failed"), cancel, || self.pull_once(name, cancel), next_wait)
            .with_context(advice)
    }

    /// Gives the image's id, after pulling the image if the engine lacks it.
    pub(super) fn pull_once(&self, name: &str, cancel: &Cancel) -> Result<String> {
        if let Some(id) = self.inspect(name, "Id", cancel)? {
            return Ok(id);
        }
        tracing::debug!("{} pulls {name}.", self.program);
        self.make_image(&["pull", "--quiet"], name, PULL_TIMEOUT, cancel)?.checked()?;
        self.note_own_image(name);
        self.inspect(name, "Id", cancel)?.context("the engine does not have it after the pull")
    }

    fn build(&self, context: &Path, build: &Build, timeout: Duration, cancel: &Cancel) -> Result<String> {
        let (tag, dockerfile) = (self.build_tag(context, build, cancel)?, build.dockerfile(context));
        if let Some(id) = self.inspect(&tag, "Id", cancel)? {
            return Ok(id);
        }
        let failure = || format!("cannot build {}", dockerfile.display());
        tracing::debug!("{} builds {} as {tag}.", self.program, context.display());
        let file = format!("--file={}", std::path::absolute(&dockerfile)?.display());
        let mut action = vec!["build", "--force-rm", "--tag", &tag, &file];
        action.extend(build.options.iter().map(String::as_str));
        let instructions = files::read_text(&dockerfile)?;
        let is_present = |name: &str| matches!(self.inspect(name, "Id", cancel), Ok(Some(_)));
        let missing: Vec<_> = base_images(&instructions).filter(|base| !is_present(base)).collect();
        let attempt = || {
            let output = self.make_image(&action, std::path::absolute(context)?, timeout, cancel)?;
            ensure!(output.exit != Exit::TimedOut, "{}: it took more than the task's build_timeout_sec", failure());
            if output.succeeded() {
                return Ok(());
            }
            let message = format!("{}: {}", failure(), build_errors::cause(&output));
            ensure!(build_errors::blames_dockerfile(&output, &instructions), message);
            bail!(BuildFails(message))
        };
        // A Dockerfile is blamed only if it fails twice. The engine has kept the instructions that worked.
        let built = attempt().or_else(|error| if error.is::<BuildFails>() { attempt() } else { Err(error) });
        // The build pulls the base images that were missing. One that it did not get may be the user's later.
        missing.into_iter().filter(|base| is_present(base)).for_each(|base| self.note_own_image(base));
        built?;
        self.note_own_image(&tag);

        // The build may have pulled a base image, which changes the tag that the next audit looks for.
        let final_tag = self.build_tag(context, build, cancel)?;
        if final_tag != tag {
            self.ask(&["tag", &tag, &final_tag], QUERY_TIMEOUT, cancel)?;
            self.note_own_image(&final_tag);
        }
        self.inspect(&tag, "Id", cancel)?.with_context(failure)
    }

    /// Pulls or builds `source` for the engine's own platform, and for amd64 if that fails.
    fn make_image(
        &self,
        action: &[&str],
        source: impl AsRef<OsStr>,
        timeout: Duration,
        cancel: &Cancel,
    ) -> Result<Output> {
        let attempt = |platform: Option<&str>| {
            let mut command = Command::new(self.program);
            process::run(command.args(action).args(platform).arg("--").arg(&source), Vec::new(), timeout, cancel)
        };
        let output = attempt(None)?;
        if output.succeeded() || self.is_amd64 {
            return Ok(output);
        }
        let cause = format!("{} may need linux/amd64 ({})", source.as_ref().display(), output.complaint());
        retry::wait(&cause, Duration::ZERO, cancel)?;
        attempt(Some(AMD64))
    }

    /// Names a build after what goes into it, so that it is built once and again only after a change.
    fn build_tag(&self, context: &Path, build: &Build, cancel: &Cancel) -> Result<String> {
        let dockerfile = files::read_text(&build.dockerfile(context))?;
        let mut parts = vec![files::digest_folder(context)?.to_string()];
        for base in base_images(&dockerfile) {
            parts.extend(self.inspect(base, "Id", cancel)?);
        }
        parts.extend(build.options.iter().cloned().chain(build.dockerfile.is_some().then_some(dockerfile)));
        Ok(format!("localhost/vaudit-build:{}", Digest::of_parts(parts)))
    }
}

fn base_images(dockerfile: &str) -> impl Iterator<Item = &str> {
    dockerfile.lines().filter_map(|line| {
        let mut words = line.split_whitespace();
        words.next().filter(|word| word.eq_ignore_ascii_case("from"))?;
        words.find(|word| !word.starts_with("--"))
    })
}
