//! Searches the agent's environment for the secrets' lines and files.

use std::collections::HashMap;

use anyhow::{Context, Result};
use itertools::Itertools;
use walkdir::WalkDir;

use super::secrets::Secret;
use crate::input::tasks::dockerfile;
use crate::model::{File, Files, Task};
use crate::runner::TaskRunner;
use crate::sandbox::Origin;
use crate::util::{files, patch, text};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Scope {
    Workspace,
    /// This is all of the image outside the workspace.
    Image,
    /// These are the git objects in the workspace.
    History,
}

#[derive(Default)]
pub struct Sightings<'a> {
    /// The first place at which each line was seen.
    pub lines: HashMap<(Scope, &'a str), String>,
    /// All places at which each file was seen.
    pub files: HashMap<(Scope, &'a [u8]), Vec<String>>,
}

pub fn search<'a>(runner: &TaskRunner, secrets: &'a [Secret]) -> Result<Sightings<'a>> {
    let lines = secrets.iter().flat_map(|secret| &secret.lines).map(String::as_str).unique().collect_vec();
    let wanted = secrets.iter().flat_map(|secret| &secret.files).map(Vec::as_slice).unique().collect_vec();
    let files = wanted.iter().enumerate().map(|(index, bytes)| (format!("vaudit/files/{index}"), File::plain(*bytes)));
    let listed: String = lines.iter().map(|line| format!("{line}\n")).collect();
    let files = files.chain([("vaudit/lines".into(), File::plain(listed))]).collect();
    let extensions =
        secrets.iter().flat_map(|secret| &secret.paths).filter_map(|path| patch::split(path).1.rsplit_once('.'));
    let mode = if runner.setup.origin == Origin::Clone { "without-history" } else { "with-history" };
    let arguments = [mode].into_iter().chain(extensions.map(|(_, extension)| extension).unique()).collect_vec();

    let mut seen = Sightings::default();
    for line in run(runner, &arguments, &files)?.lines() {
        let Some((scope, kind, index, place)) = line.splitn(4, ' ').collect_tuple() else { continue };
        let scope = match scope {
            "workspace" => Scope::Workspace,
            "image" => Scope::Image,
            _ => Scope::History,
        };
        let (index, place) = (index.parse().unwrap_or(usize::MAX), place.trim_start_matches("./").to_owned());
        // Files are counted from 0, and lines from 1.
        if let Some(bytes) = wanted.get(index).filter(|_| kind == "file") {
            seen.files.entry((scope, bytes)).or_default().push(place);
        } else if let Some(line) = lines.get(index.wrapping_sub(1)).filter(|_| kind == "line") {
            seen.lines.entry((scope, line)).or_insert(place);
        }
    }
    if runner.setup.origin != Origin::Task {
        for (bytes, place) in copied_by_dockerfile(runner.task, &wanted) {
            seen.files.entry((Scope::Image, bytes)).or_default().push(place);
        }
    }
    seen.files.values_mut().for_each(|places| places.sort());
    Ok(seen)
}

/// Says how an agent would come upon a git object that the search found.
pub fn describe_object(runner: &TaskRunner, object: &str) -> Result<String> {
    Ok(text::brief(&run(runner, &["describe", object], &Files::new())?))
}

fn run(runner: &TaskRunner, arguments: &[&str], files: &Files) -> Result<String> {
    let arguments = &Vec::from_iter(arguments.iter().map(ToString::to_string));
    runner.search(include_str!("leaks.sh"), arguments, files).context("cannot search for leaks")
}

/// The local sandbox builds no image, so this looks on the host at what the Dockerfile would put into one.
fn copied_by_dockerfile<'a>(task: &Task, wanted: &[&'a [u8]]) -> Vec<(&'a [u8], String)> {
    let Some(context) = &task.environment.image.context else { return Vec::new() };
    let source = files::read_text(&context.join("Dockerfile")).unwrap_or_default().replace("\nADD ", "\nCOPY ");
    let last_stage = source.rsplit("\nFROM ").next().unwrap_or_default();
    let is_removed = |name: &str| last_stage.lines().any(|line| line.contains("rm ") && line.contains(name));
    let copied = dockerfile::copied_files(last_stage).map(|path| context.join(path));
    let entries = copied.filter(|path| files::inside(context, path).is_ok()).flat_map(WalkDir::new).flatten();
    let is_outside_workspace =
        |path: &std::path::Path| task.environment.repository.bundled.iter().all(|it| !path.starts_with(it));
    let copy = |entry: walkdir::DirEntry| {
        let (path, size) = (entry.path(), entry.metadata().ok()?.len());
        let may_match = entry.file_type().is_file() && wanted.iter().any(|bytes| bytes.len() as u64 == size);
        let content = (may_match && is_outside_workspace(path) && !is_removed(&files::name(path)))
            .then(|| files::read(path))?
            .ok()?;
        let place = format!("{}/{}", files::name(context), path.strip_prefix(context).ok()?.display());
        Some((*wanted.iter().find(|bytes| **bytes == content)?, format!("{place}, which the Dockerfile copies,")))
    };
    entries.filter_map(copy).collect()
}
