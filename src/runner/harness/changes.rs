//! Finds what a submission changed in the agent's environment, also without git and outside the repository.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use itertools::Itertools;

use super::AgentSession;
use super::agent_session::in_repository;
use crate::model::{Change, File, Files, OutputFile, Submission};
use crate::sandbox::{Script, archive};
use crate::util::patch;

/// Installing a package changes thousands of files. Only so many are compared, and only so many more are named.
const MAX_FILES: usize = 200;
/// Changes here are mostly those of package managers, so they come last.
const SYSTEM_FOLDERS: [&str; 5] = ["/usr/", "/var/", "/run/", "/root/.cache/", "/etc/alternatives/"];

/// The state of the repository at some time.
pub enum Snapshot {
    /// This is the id of a tree.
    Git(String),
    Stamps(Stamps),
}

pub struct Stamps {
    /// The top of the repository, with a slash at its end.
    top: String,
    /// The time of the last change, the size and the type of each file, by its absolute path.
    files: BTreeMap<String, String>,
}

impl Stamps {
    /// Lists the files that differ, with those in the repository first.
    fn changed_since(&self, before: &Self) -> Vec<String> {
        let paths = self.files.keys().merge(before.files.keys()).dedup();
        let rank = |path: &String| (SYSTEM_FOLDERS.iter().any(|it| path.starts_with(it)), !path.starts_with(&self.top));
        paths.filter(|path| self.files.get(*path) != before.files.get(*path)).cloned().sorted_by_key(rank).collect()
    }
}

impl AgentSession<'_> {
    /// Records the state of the repository, for [`Self::patch_since`].
    pub fn snapshot(&self) -> Result<Snapshot> {
        let output = self.session.run_checked(&self.as_agent(in_repository!("snapshot.sh")));
        let output = output.context("cannot tell what was changed")?;
        match String::from_utf8_lossy(&output.stdout).trim() {
            "" => self.stamps().map(Snapshot::Stamps),
            tree => Ok(Snapshot::Git(tree.into())),
        }
    }

    /// Without git, the patch holds only the changes to text files.
    pub fn patch_since(&self, snapshot: &Snapshot) -> Result<Vec<u8>> {
        match snapshot {
            Snapshot::Git(tree) => {
                let script = self.as_agent(in_repository!("snapshot.sh")).arguments(std::slice::from_ref(tree));
                Ok(self.session.run_checked(&script)?.stdout)
            }
            Snapshot::Stamps(before) => {
                let mut changes = self.compare(before)?.0;
                changes.retain(|change| patch::is_plain_path(&change.path));
                Ok(patch::of_changes(&changes).into())
            }
        }
    }

    /// Does the submission's work, and describes for a reader all that it changed.
    pub fn describe(&mut self, submission: &Submission) -> Result<String> {
        let before = self.stamps()?;
        self.submit(submission)?;
        let (changes, others) = self.compare(&before)?;
        let mut text = patch::of_changes(&changes);
        if !others.is_empty() {
            let names = others.iter().take(MAX_FILES).join("\n");
            text += &format!("\nFiles that also changed, and are not shown ({}):\n{names}\n", others.len());
        }
        Ok(self.prepared.secrets.hide(&(text + &self.log)))
    }

    /// Does the reference's work, and gives the files that it wrote.
    pub fn outputs(&mut self) -> Result<Vec<OutputFile>> {
        let before = self.stamps()?;
        self.submit(&Submission::Reference)?;
        let now = self.stamps()?;
        let is_plain_file = |path: &String| now.files.get(path).is_some_and(|stamp| stamp.ends_with(" regular file"));
        let paths = now.changed_since(&before).into_iter().filter(is_plain_file).take(MAX_FILES).collect_vec();
        let [old, new] = self.read_both(&before, &paths)?;
        let output = |path: String| {
            let text =
                |files: &Files| Some(self.prepared.secrets.hide(&files.get(path.trim_start_matches('/'))?.text()?));
            OutputFile { text: text(&new), earlier_text: text(&old), is_new: !before.files.contains_key(&path), path }
        };
        Ok(paths.into_iter().map(output).collect())
    }

    /// Reads the files at these absolute paths as they were and as they are, except very large ones.
    fn read_both(&self, before: &Stamps, paths: &[String]) -> Result<[Files; 2]> {
        let read = |agent: &AgentSession| {
            let script = Script::new(concat!("cd /\n", include_str!("scripts/read.sh"))).root().arguments(paths);
            archive::unpack(&agent.session.run_checked(&script)?.stdout)
        };
        let any_existed = paths.iter().any(|path| before.files.contains_key(path));
        Ok([if any_existed { read(&self.prepared.start()?)? } else { Files::new() }, read(self)?])
    }

    fn stamps(&self) -> Result<Stamps> {
        let output = self.session.run_checked(&in_repository!("stamps.sh").root()).context("cannot list the files")?;
        let text = String::from_utf8_lossy(&output.stdout);
        let (top, lines) = text.split_once('\n').unwrap_or_default();
        let files =
            lines.lines().filter_map(|line| line.split_once('|')).map(|(stamp, path)| (path.into(), stamp.into()));
        Ok(Stamps { top: format!("{}/", top.trim_end_matches('/')), files: files.collect() })
    }

    /// Gives the changes to text files, and the paths of the other files that changed. The path of a change is
    /// relative if it lies in the repository.
    fn compare(&self, before: &Stamps) -> Result<(Vec<Change>, Vec<String>)> {
        let now = self.stamps()?;
        let mut paths = now.changed_since(before);
        let mut others = paths.split_off(paths.len().min(MAX_FILES));
        let [old, new] = self.read_both(before, &paths)?;

        let mut changes = Vec::new();
        for path in paths.iter().rev() {
            let [old, new] = [&old, &new].map(|files| files.get(path.trim_start_matches('/')));
            let change = Change {
                path: path.strip_prefix(&now.top).unwrap_or(path).into(),
                before: old.and_then(File::text),
                after: new.and_then(File::text),
            };
            let is_text = change.before.is_some() == before.files.contains_key(path)
                && change.after.is_some() == now.files.contains_key(path);
            if is_text && change.before != change.after {
                changes.insert(0, change);
            } else if old.is_none() || old != new {
                others.insert(0, path.clone());
            }
        }
        Ok((changes, others))
    }
}
