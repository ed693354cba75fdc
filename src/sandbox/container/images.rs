//! Finds, pulls and builds images.

use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, bail};

use super::{AMD64, Engine, QUERY_TIMEOUT};
use crate::model::{Digest, ImageSource};
use crate::sandbox::{NO_IMAGE, Need};
use crate::util::cancel::Cancel;
use crate::util::{files, process, retry};

const PULL_TIMEOUT: Duration = Duration::from_secs(3600);

impl Engine {
    /// Says what [`Engine::obtain`] would have to do, if anything.
    pub fn need(&self, source: &ImageSource, cancel: &Cancel) -> Result<Option<Need>> {
        let is_present = |name: &str| self.inspect(name, "Id", cancel).map(|id| id.is_some());
        match (&source.name, &source.context) {
            (Some(name), _) if is_present(name)? => Ok(None),
            (_, Some(context)) if is_present(&self.build_tag(context, cancel)?)? => Ok(None),
            (Some(name), _) => Ok(Some(Need::Pull(name.clone()))),
            (None, Some(context)) => Ok(Some(Need::Build(context.display().to_string()))),
            (None, None) => bail!(NO_IMAGE),
        }
    }

    /// Returns the id of the named image if that is present or can be pulled, and otherwise of a build.
    pub fn obtain(&self, source: &ImageSource, caveats: &mut Vec<String>, cancel: &Cancel) -> Result<String> {
        let build = |context| self.build(context, source.build_timeout, cancel);
        match (&source.name, &source.context) {
            (Some(name), Some(context)) => self.pull(name, cancel).or_else(|error| {
                cancel.check()?;
                caveats.push("the task's docker_image could not be pulled, so its Dockerfile was built".into());
                build(context).with_context(|| format!("{error:#}; and building failed too"))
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
        if let Some(id) = self.inspect(name, "Id", cancel)? {
            return Ok(id);
        }
        let advice = || format!("cannot pull {name} (log in to its registry, or give a local image that name)");
        tracing::debug!("{} pulls {name}.", self.program);
        self.make_image(&["pull", "--quiet"], name, PULL_TIMEOUT, cancel).with_context(advice)?;
        self.inspect(name, "Id", cancel)?.with_context(advice)
    }

    fn build(&self, context: &Path, timeout: Duration, cancel: &Cancel) -> Result<String> {
        let tag = self.build_tag(context, cancel)?;
        if let Some(id) = self.inspect(&tag, "Id", cancel)? {
            return Ok(id);
        }
        let failure = || format!("cannot build {}", context.join("Dockerfile").display());
        tracing::debug!("{} builds {} as {tag}.", self.program, context.display());
        self.make_image(&["build", "--force-rm", "--tag", &tag], std::path::absolute(context)?, timeout, cancel)
            .with_context(failure)?;

        // The build may have pulled a base image, which changes the tag that the next audit looks for.
        let final_tag = self.build_tag(context, cancel)?;
        if final_tag != tag {
            self.ask(&["tag", &tag, &final_tag], QUERY_TIMEOUT, cancel)?;
        }
        self.inspect(&tag, "Id", cancel)?.with_context(failure)
    }

    /// Pulls or builds `source` for the engine's own platform, and for amd64 if that fails.
    fn make_image(&self, action: &[&str], source: impl AsRef<OsStr>, timeout: Duration, cancel: &Cancel) -> Result<()> {
        let attempt = |platform: Option<&str>| {
            let mut command = Command::new(self.program);
            process::ask(command.args(action).args(platform).arg("--").arg(&source), timeout, cancel).map(drop)
        };
        match attempt(None) {
            Err(error) if !self.is_amd64 => {
                let cause = format!("{} may need linux/amd64 ({error:#})", source.as_ref().display());
                retry::wait(&cause, Duration::ZERO, cancel)?;
                attempt(Some(AMD64))
            }
            result => result,
        }
    }

    /// Names a build after what goes into it, so that it is built once and again only after a change.
    fn build_tag(&self, context: &Path, cancel: &Cancel) -> Result<String> {
        let mut parts = vec![files::digest_folder(context)?.to_string()];
        for base in base_images(&files::read_text(&context.join("Dockerfile"))?) {
            parts.extend(self.inspect(base, "Id", cancel)?);
        }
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
