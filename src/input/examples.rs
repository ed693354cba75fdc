//! Reads a team's own submissions with known results: `DIR/<task>/pass/*` and `DIR/<task>/fail/*`.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use walkdir::{DirEntry, WalkDir};

use super::trials::{clean_patch, read_script};
use crate::model::{Candidate, Grade, Submission};
use crate::util::files;

/// Names the tasks that have examples. There must be at least one.
pub fn tasks(root: &Path) -> Result<BTreeSet<String>> {
    let folders = WalkDir::new(root).min_depth(2).follow_links(true).into_iter().flatten();
    let results = folders.filter(|entry| entry.file_type().is_dir() && result_of(entry.path()).is_some());
    let task = |entry: DirEntry| Some(entry.path().parent()?.strip_prefix(root).ok()?.to_string_lossy().into());
    let tasks: BTreeSet<_> = results.filter_map(task).collect();
    ensure!(!tasks.is_empty(), "{} has no examples; put each into <task>/pass or <task>/fail", root.display());
    Ok(tasks)
}

/// Gives the examples for one task, of which there may be none.
pub fn read(root: &Path, task: &str) -> Result<Vec<Candidate>> {
    let visible = |folder: &Path| {
        let paths = if folder.is_dir() { files::list(folder)? } else { Vec::new() };
        anyhow::Ok(paths.into_iter().filter(|path| !files::name(path).ends_with(".md")))
    };
    let mut examples = Vec::new();
    for folder in visible(&root.join(task))? {
        let expected = result_of(&folder).with_context(|| {
            format!("{} is in neither pass/ nor fail/; move it to the one that it deserves", folder.display())
        })?;
        for path in visible(&folder)? {
            let id = format!("{expected}/{}", files::name(&path));
            let example = Candidate::trial(&id, submission(&files::inside(root, &path).map(|_| path)?)?);
            examples.push(Candidate { description: format!("the example {id}"), expected: Some(expected), ..example });
        }
    }
    Ok(examples)
}

fn result_of(folder: &Path) -> Option<Grade> {
    [Grade::Pass, Grade::Fail].into_iter().find(|grade| files::name(folder).eq_ignore_ascii_case(&grade.to_string()))
}

fn submission(path: &Path) -> Result<Submission> {
    match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("sh") => read_script(path),
        Some("patch" | "diff") => {
            let (patch, _) = clean_patch(&files::read(path)?).with_context(|| path.display().to_string())?;
            Ok(Submission::Patch(patch))
        }
        _ => bail!("{} is no submission; an example is a .patch, .diff or .sh file", path.display()),
    }
}
