//! Finds a reference that a later public commit largely repeats, so that models may have seen it.

use std::collections::HashSet;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::support::distinctive_additions;
use super::{Check, Inspection, part, repository_name};
use crate::model::{FindingKind, Task};
use crate::util::cancel::Cancel;
use crate::util::patch::FileDiff;
use crate::util::process::Child;

const MIN_LINES: usize = 3;
const MAX_HISTORY_BYTES: usize = 1 << 30;

pub struct Contamination;

impl Check for Contamination {
    fn part(&self) -> &'static str {
        part::STATIC
    }

    fn read(&self, inspection: &mut Inspection) {
        let (Some(upstream), Some(reference)) = (&inspection.settings.upstream, &inspection.reference) else { return };
        match search(inspection.task, reference, upstream, inspection.cancel) {
            Ok(Some(cause)) => inspection.report(FindingKind::CONTAMINATED.warning(cause)),
            Ok(None) => {}
            Err(why) => inspection.skip(format!("Later commits were not searched: {why:#}")),
        }
    }
}

fn search(task: &Task, reference: &[FileDiff], upstream: &Path, cancel: &Cancel) -> Result<Option<String>> {
    let repository = &task.environment.repository;
    let name = repository.url.as_deref().map(repository_name);
    let short_name = name.as_deref().and_then(|name| name.rsplit('/').next()).filter(|name| *name != "..");
    let names = [Some(task.id.as_str()), short_name, Some("")];
    let is_clone = |folder: &Path| folder.join(".git").exists() || folder.join("objects").is_dir();
    let clone = names.into_iter().flatten().map(|name| upstream.join(name)).find(|folder| is_clone(folder));
    let clone = clone.context("--upstream holds no clone named after the task or its repository")?;
    let base = repository.commit.as_deref().filter(|commit| commit.bytes().all(|byte| byte.is_ascii_hexdigit()));
    let base = base.context("task.toml gives no base_commit_hash")?;
    let lines: HashSet<_> = distinctive_additions(reference).collect();
    ensure!(lines.len() >= MIN_LINES, "the reference is too small to recognise");

    // The clone is the user's own, and none of these options lets its content run a program.
    let mut log = Command::new("git");
    log.arg("-C").arg(&clone).args(["log", "--all", "--patch", "--unified=0", "--no-color"]);
    log.args(["--no-ext-diff", "--no-textconv", "--no-show-signature"]);
    log.args(["--format=%x00%h of %cs", &format!("^{base}"), "--"]);
    let output = Child::spawn(&mut log, MAX_HISTORY_BYTES)?.finish(Vec::new(), Duration::from_secs(1800), cancel)?;
    let history =
        output.checked().with_context(|| format!("{} is no full clone that has the base commit", clone.display()))?;
    ensure!(history.len() <= MAX_HISTORY_BYTES, "the history since the base commit is over 1 GiB");

    let history = String::from_utf8_lossy(&history);
    let commits = history.split('\0').filter_map(|commit| commit.split_once('\n')).map(|(title, diff)| {
        let added = diff.lines().filter_map(|line| line.strip_prefix('+')).map(str::trim);
        (added.filter(|line| lines.contains(line)).collect::<HashSet<_>>().len(), title)
    });
    let ((shared, title), all) = (commits.max_by_key(|(shared, _)| *shared).unwrap_or_default(), lines.len());
    let cause = format!("The later commit {title} adds {shared} of the reference's {all} distinctive lines.");
    Ok((shared >= MIN_LINES && shared * 2 >= all).then_some(cause))
}
