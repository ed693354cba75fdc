//! Reads a plain patch, `<task>/<trial>.patch` or `.diff`.

use anyhow::Result;

use super::walk::{Visit, Walk, folder_of};
use crate::model::{PatchSource, Trial};
use crate::util::files;

pub fn read_file(walk: &mut Walk, Visit { path, .. }: Visit) -> Result<bool> {
    let is_patch =
        path.extension().is_some_and(|end| end.eq_ignore_ascii_case("patch") || end.eq_ignore_ascii_case("diff"));
    let folder = folder_of(path);
    // Several links to one patch are several trials, so only the folder is resolved.
    if is_patch && walk.visited.insert(folder.canonicalize().unwrap_or(folder.clone()).join(files::name(path))) {
        let (folder, id) = (files::name(&folder), files::stem(path));
        let task = walk.names.exact(&folder).or(walk.names.of_trial(&id)).map_or(folder, str::to_owned);
        let patch = Some(PatchSource::File(path.to_owned()));
        walk.add("patch files", Trial { id, task, path: path.to_owned(), patch, ..Trial::default() });
    }
    Ok(is_patch)
}
