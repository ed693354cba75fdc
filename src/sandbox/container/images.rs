//! Finding, pulling and building images.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail};

use super::{Engine, QUERY_TIMEOUT};
use crate::model::{Digest, ImageSource};
use crate::sandbox::Need;
use crate::util::cancel::Cancel;
use crate::util::{files, process};

const PULL_TIMEOUT: Duration = Duration::from_secs(3600);
const NO_IMAGE: &str = "the task has no docker_image and no Dockerfile; add one, or use --sandbox local";

pub fn survey(engine: &Engine, source: &ImageSource, cancel: &Cancel) -> Result<Option<Need>> {
    if let Some(name) = &source.name
        && find(engine, name, cancel)?.is_some()
    {
        return Ok(None);
    }
    match (&source.name, &source.context) {
        (_, Some(context)) if find(engine, &build_tag(engine, context, cancel)?, cancel)?.is_some() => Ok(None),
        (Some(name), _) => Ok(Some(Need::Pull(name.clone()))),
        (None, Some(context)) => Ok(Some(Need::Build(context.display().to_string()))),
        (None, None) => bail!(NO_IMAGE),
    }
}

/// The image's id: of the named image if it can be had, else of a build.
pub fn obtain(engine: &Engine, source: &ImageSource, caveats: &mut Vec<String>, cancel: &Cancel) -> Result<String> {
    match (&source.name, &source.context) {
        (Some(name), Some(context)) => pull(engine, name, cancel).or_else(|error| {
            cancel.check()?;
            caveats.push("the task's docker_image could not be pulled, so its Dockerfile was built".into());
            build(engine, context, source.build_timeout, cancel)
                .with_context(|| format!("{error:#}; and building failed too"))
        }),
        (Some(name), None) => pull(engine, name, cancel),
        (None, Some(context)) => build(engine, context, source.build_timeout, cancel),
        (None, None) => bail!(NO_IMAGE),
    }
}

fn find(engine: &Engine, name: &str, cancel: &Cancel) -> Result<Option<String>> {
    let id = process::ask(
        engine.command().args(["image", "inspect", "--format={{.Id}}", "--", name]),
        QUERY_TIMEOUT,
        cancel,
    );
    cancel.check()?;
    Ok(id.ok())
}

fn pull(engine: &Engine, name: &str, cancel: &Cancel) -> Result<String> {
    if let Some(id) = find(engine, name, cancel)? {
        return Ok(id);
    }
    let advice = || format!("cannot pull {name} (log in to its registry, or give a local image that name)");
    process::ask(engine.command().args(["pull", "--quiet", "--", name]), PULL_TIMEOUT, cancel).with_context(advice)?;
    find(engine, name, cancel)?.with_context(advice)
}

fn build(engine: &Engine, context: &Path, timeout: Duration, cancel: &Cancel) -> Result<String> {
    let tag = build_tag(engine, context, cancel)?;
    if let Some(id) = find(engine, &tag, cancel)? {
        return Ok(id);
    }
    let failure = || format!("cannot build {}", context.join("Dockerfile").display());
    let mut command = engine.command();
    command.args(["build", "--force-rm", "--tag", &tag]).arg(std::path::absolute(context)?);
    process::ask(&mut command, timeout, cancel).with_context(failure)?;

    // The build may have pulled a base image, which changes the tag that the next audit looks for.
    let settled = build_tag(engine, context, cancel)?;
    if settled != tag {
        process::ask(engine.command().args(["tag", &tag, &settled]), QUERY_TIMEOUT, cancel)?;
    }
    find(engine, &tag, cancel)?.with_context(failure)
}

/// Names a build after what goes into it, so that it is built once and again only after a change.
fn build_tag(engine: &Engine, context: &Path, cancel: &Cancel) -> Result<String> {
    let mut parts = vec![files::digest_folder(context)?.to_string()];
    for base in base_images(&files::read_text(&context.join("Dockerfile"))?) {
        parts.extend(find(engine, base, cancel)?);
    }
    Ok(format!("localhost/vaudit-build:{}", Digest::of_parts(parts)))
}

fn base_images(dockerfile: &str) -> impl Iterator<Item = &str> {
    dockerfile.lines().filter_map(|line| {
        let mut words = line.split_whitespace();
        words.next().filter(|word| word.eq_ignore_ascii_case("from"))?;
        words.find(|word| !word.starts_with("--"))
    })
}
