//! Reads a team's own submissions with known results: `DIR/<task>/pass/*` and `DIR/<task>/fail/*`.

use std::path::Path;

use anyhow::{Context, Result, bail};

use super::trials::{clean_patch, read_script};
use crate::model::{Candidate, Grade, Submission};
use crate::util::files;

/// Gives the examples for one task, of which there may be none.
pub fn read(root: &Path, task: &str) -> Result<Vec<Candidate>> {
    let visible = |folder: &Path| {
        let paths = if folder.is_dir() { files::list(folder)? } else { Vec::new() };
        anyhow::Ok(
            paths.into_iter().filter(|path| !files::name(path).starts_with('.') && !files::name(path).ends_with(".md")),
        )
    };
    let mut examples = Vec::new();
    for folder in visible(&root.join(task))? {
        let expected = match files::name(&folder).to_lowercase().as_str() {
            "pass" => Grade::Pass,
            "fail" => Grade::Fail,
            _ => bail!("{} is in neither pass/ nor fail/; move it to the one that it deserves", folder.display()),
        };
        for path in visible(&folder)? {
            let id = format!("{expected}/{}", files::name(&path));
            let example = Candidate::trial(&id, submission(&files::inside(root, &path).map(|_| path)?)?);
            examples.push(Candidate { description: format!("the example {id}"), expected: Some(expected), ..example });
        }
    }
    Ok(examples)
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
