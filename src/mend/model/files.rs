//! Shows a task's files to a model, and applies its edits to them as text. A file inside a patch is edited as the patch
//! leaves it, and the patch is then written anew.

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::judge::titled;
use crate::mend::draft::{Draft, REFERENCE_PATCH, TEST_IDS, TEST_PATCH};
use crate::model::{Change, Folder, RepositoryView};
use crate::runner::TaskRunner;
use crate::util::{patch, text};

/// The files in these two patches go by these prefixes.
const PATCHES: [(&str, &str); 2] = [("hidden/", TEST_PATCH), ("reference/", REFERENCE_PATCH)];

#[derive(PartialEq, Serialize, Deserialize)]
pub struct TextEdit {
    file: String,
    #[serde(default)]
    old: String,
    new: String,
}

impl TextEdit {
    fn apply(&self, before: Option<String>) -> Result<String> {
        let (Self { file, old, new }, text) = (self, before.unwrap_or_default());
        if old.is_empty() {
            return Ok(text + new);
        }
        let times = text.matches(old.as_str()).count();
        ensure!(times == 1, "{file} holds `{}` {times} times, and not once", text::brief(old));
        Ok(text.replacen(old.as_str(), new, 1))
    }
}

/// Reads from the repository the files that the patches or the edits change.
pub fn view(draft: &Draft, edits: &[TextEdit], runner: &TaskRunner) -> Result<RepositoryView> {
    let patched =
        PATCHES.iter().filter_map(|(_, file)| draft.read(file)).flat_map(|text| patch::changed_files(text.as_bytes()));
    let edited = edits.iter().filter_map(|edit| PATCHES.iter().find_map(|(prefix, _)| edit.file.strip_prefix(prefix)));
    runner.view(
        &patched
            .chain(edited.map(str::to_owned))
            .filter(|path| patch::is_plain_path(path))
            .sorted()
            .dedup()
            .collect_vec(),
    )
}

fn changes(patch: &str, view: &RepositoryView) -> Result<Vec<Change>> {
    patch::changes(patch.as_bytes(), |path| view.files.get(path).cloned())
}

/// Gives the verifier's files, without the list of ids and the scripts that earlier mends brought.
pub fn tests(draft: &Draft, tests: &Folder, view: &RepositoryView) -> Vec<(String, String)> {
    let hidden = draft.read(TEST_PATCH).and_then(|patch| changes(&patch, view).ok());
    let is_noise =
        text::pattern!(r"^(config\.json|Dockerfile|run_guarded\.sh|run_witnesses\.sh|restore_files\.sh|\w+\.list)$");
    let own = tests.files_where(|path| !is_noise.is_match(path) && (path != "test.patch" || hidden.is_none()));
    let own = own.map(|(path, file)| titled(&format!("tests/{path}"), &String::from_utf8_lossy(&file.bytes)));
    let patched = hidden
        .iter()
        .flatten()
        .map(|it| titled(&format!("hidden/{}", it.path), it.after.as_deref().unwrap_or_default()));
    patched.chain(own).collect()
}

/// `allowed` are the prefixes of the files that may be changed. An error says why the edits cannot be made.
pub fn apply(draft: &mut Draft, edits: &[TextEdit], allowed: &[&str], view: &RepositoryView) -> Result<()> {
    for edit @ TextEdit { file, .. } in edits {
        let is_allowed =
            allowed.iter().any(|prefix| file.starts_with(prefix)) && file != TEST_IDS && !file.ends_with("Dockerfile");
        ensure!(is_allowed && patch::is_plain_path(file), "{} may not be changed for this fault", text::brief(file));
        let Some((path, patch_file)) = PATCHES.iter().find_map(|(prefix, it)| Some((file.strip_prefix(prefix)?, *it)))
        else {
            draft.write(file, edit.apply(draft.read(file))?)?;
            continue;
        };
        let Some(old_patch) = draft.read(patch_file) else {
            bail!("there is no {file}, because the task has no {patch_file}")
        };
        let changes = changes(&old_patch, view).with_context(|| format!("{patch_file} cannot be read"))?;
        let before =
            changes.iter().find(|it| it.path == path).map_or(view.files.get(path).cloned(), |it| it.after.clone());
        let change = Change { path: path.into(), after: Some(edit.apply(before.clone())?), before };
        draft.write(patch_file, String::from_utf8(patch::amend(old_patch.as_bytes(), &changes, &[change]))?)?;
    }
    Ok(())
}
