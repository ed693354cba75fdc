//! Writes a task's requirements as a file that a user can read and edit, and reads such a file back.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use tracing::warn;

use super::tasks::TaskEntry;
use crate::model::{Digest, Requirement, Requirements, Task, TaskRecord};
use crate::util::{files, text};

/// The folder within an audit folder that holds these files.
const FOLDER: &str = "requirements";
/// The judge's prompt has room for this many bytes of requirements.
pub const MAX_BYTES: usize = 40_000;
const HEADER: &str = "\
# The judge wrote this list before it saw any submission. Edit it, and the next run judges the task against yours.
# Each quote must be in the task's prompt, or be left out.
";

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct RequirementsFile {
    #[serde(default)]
    requirement: Vec<Requirement>,
}

pub fn in_folder(folder: &Path, task: &str) -> PathBuf {
    folder.join(format!("{}.toml", files::safe_name(task)))
}

fn in_audit(out: &Path, benchmark: &str, task: &str) -> PathBuf {
    in_folder(&out.join(FOLDER).join(files::safe_name(benchmark)), task)
}

/// Reads the user's own list, if there is one. One in their `folder` comes before one that they edited under `out`.
pub fn find(folder: Option<&Path>, out: Option<&Path>, benchmark: &str, task: &Task) -> Result<Option<Requirements>> {
    let mut path = folder.map(|folder| in_folder(folder, &task.id)).filter(|path| path.exists());
    if let Some(saved) = out.filter(|_| path.is_none()).map(|out| in_audit(out, benchmark, &task.id)) {
        path = is_edited(&saved)?.then_some(saved);
    }
    path.map(|path| read(&path, &task.prompt())).transpose()
}

/// A file under a wrong name would otherwise be passed over in silence.
pub fn warn_of_unused<'a>(folder: &Path, tasks: impl Iterator<Item = &'a TaskEntry>) -> Result<()> {
    let known: HashSet<_> = tasks.map(|task| in_folder(folder, &task.id)).collect();
    let unused: Vec<_> =
        files::list(folder)?.iter().filter(|path| !known.contains(*path)).map(|path| files::name(path)).collect();
    if !unused.is_empty() {
        warn!("{} holds {}, which no task uses; name each list <task>.toml", folder.display(), text::some_of(&unused));
    }
    Ok(())
}

/// Writes the judge's list under `out`, unless a user has edited the file.
pub fn save(out: &Path, benchmark: &str, task: &TaskRecord) -> Result<()> {
    let Some(Requirements { list, by_user: false, .. }) = &task.requirements else { return Ok(()) };
    let path = &in_audit(out, benchmark, &task.id);
    if list.is_empty() || is_edited(path)? {
        return Ok(());
    }
    let body = toml::to_string(&RequirementsFile { requirement: list.clone() })?;
    files::write(path, format!("{}\n{body}", header(&body)))
}

/// Takes a list that a user has edited from one output folder to another.
pub fn copy_edited(from: &Path, to: &Path, benchmark: &str, task: &str) -> Result<()> {
    let [from, to] = [from, to].map(|out| in_audit(out, benchmark, task));
    if is_edited(&from)? && !is_edited(&to)? { files::write(&to, files::read(&from)?) } else { Ok(()) }
}

/// The header carries a digest of the rest, so that an edit shows.
fn header(body: &str) -> String {
    format!("{HEADER}# Digest of the judge's list: {:.16}\n", Digest::of(body))
}

fn is_edited(path: &Path) -> Result<bool> {
    let Some(content) = path.exists().then(|| files::read_text(path)).transpose()? else { return Ok(false) };
    Ok(!content.split_once("\n\n").is_some_and(|(_, body)| content.starts_with(&header(body))))
}

fn read(path: &Path, prompt: &str) -> Result<Requirements> {
    let (content, name) = (files::read_text(path)?, path.display());
    let advice = || format!("{name} is no list of requirements; give each a [[requirement]] with a text and a quote");
    let list = toml::from_str::<RequirementsFile>(&content).with_context(advice)?.requirement;
    ensure!(!list.is_empty(), "{name} lists no requirement; add one, or delete the file");
    ensure!(list.iter().all(|it| !it.text.trim().is_empty()), "{name} has a requirement with no text; fill it in");
    ensure!(fit_the_prompt(&list), "{name} has over {MAX_BYTES} bytes of requirements; shorten it");
    for Requirement { quote, .. } in &list {
        let is_grounded = quote.trim().is_empty() || text::has_quote(prompt, quote);
        ensure!(
            is_grounded,
            "{name} quotes \"{}\", which the prompt lacks; correct or remove that quote",
            text::brief(quote)
        );
    }
    Ok(Requirements { list, by_user: true, note: None })
}

/// Tells whether the judge's prompt has room for these requirements.
pub fn fit_the_prompt(list: &[Requirement]) -> bool {
    list.iter().map(|it| it.text.len() + it.quote.len()).sum::<usize>() <= MAX_BYTES
}
