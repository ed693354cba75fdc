//! Reads a trial that is one file: `<task>/<trial>.patch`, `.diff` or `.sh`.

use anyhow::Result;

use super::walk::{Visit, Walk, folder_of};
use crate::model::{PatchSource, Trial};
use crate::util::files;

pub fn read_file(walk: &mut Walk, Visit { path, .. }: Visit) -> Result<bool> {
    let has_ending = |wanted| path.extension().is_some_and(|end| end.eq_ignore_ascii_case(wanted));
    let (folder, id) = (folder_of(path), files::stem(path));
    let task = walk.names.exact(&files::name(&folder)).or(walk.names.of_trial(&id));
    // Scripts for other purposes often lie among trials, so one counts only if its place names a task.
    let is_script = has_ending("sh") && task.is_some();
    let is_trial = is_script || has_ending("patch") || has_ending("diff");
    // Several links to one patch are several trials, so only the folder is resolved.
    if is_trial && walk.visited.insert(folder.canonicalize().unwrap_or(folder.clone()).join(files::name(path))) {
        let task = task.map_or(files::name(&folder), str::to_owned);
        let is_own = if path.exists() {
            files::inside(&folder, path).or_else(|_| files::inside(&walk.root, path)).map(drop)
        } else {
            Ok(())
        };
        let file = walk.or_note(is_own, "it is not read").map(|()| path.to_owned());
        let (script, patch) = if is_script { (file, None) } else { (None, file.map(PatchSource::File)) };
        let format = if is_script { "script files" } else { "patch files" };
        walk.add(format, Trial { id, task, path: path.to_owned(), patch, script, ..Trial::default() });
    }
    Ok(is_trial)
}
