//! Applies a patch in memory, for a sandbox that has no git.

use anyhow::{Context, Result, ensure};
use diffy::patch_set::{FileMode, PatchKind};

use super::paths::is_inside;
use super::read::{FileDiff, describe, parse};
use crate::model::{Entry, File, Files, Folder};

/// Returns the files to write and the paths to remove. `before` holds the files that the patch starts from.
pub fn apply(patch: &[u8], before: &Files) -> Result<(Folder, Vec<String>)> {
    let (mut files, mut written, mut removed) = (before.clone(), Folder::default(), Vec::new());
    for file in parse(patch) {
        let file = file?;
        let FileDiff { path, source, is_deleted, .. } = describe(&file);
        ensure!(source.iter().chain([&path]).all(|path| is_inside(path)), "{path} is not in the repository");
        if is_deleted || file.operation().is_rename() {
            removed.extend(source.clone());
        }
        if is_deleted {
            continue;
        }
        let old =
            source.map(|source| files.get(&source).cloned().with_context(|| format!("there is no file {source}")));
        let old = old.transpose()?.unwrap_or(File::plain([]));
        let failure = || format!("it does not apply to {path}");
        let bytes = match file.patch() {
            PatchKind::Text(hunks) => diffy::apply_bytes(&old.bytes, hunks).with_context(failure)?,
            PatchKind::Binary(change) => change.apply(&old.bytes).with_context(failure)?,
        };
        let new =
            File { bytes, executable: file.new_mode().map_or(old.executable, |mode| *mode == FileMode::Executable) };
        let entry = match file.new_mode() {
            Some(FileMode::Symlink) => Entry::Link(String::from_utf8_lossy(&new.bytes).into_owned().into()),
            _ => Entry::InMemory(new.clone()),
        };
        written.0.insert(path.clone().into(), entry);
        files.insert(path, new);
    }
    ensure!(written.0.len() + removed.len() > 0, "it changes no file");
    Ok((written, removed))
}

#[cfg(test)]
mod tests {
    use super::*;

    const EDIT: &str = "diff --git a/x b/x\n--- a/x\n+++ b/x\n@@ -1 +1 @@\n-old\n+new\n";

    fn applied(patch: &str) -> Result<(Folder, Vec<String>)> {
        let program = File { bytes: "old\n".into(), executable: true };
        apply(patch.as_bytes(), &["x", "y", "z"].map(|path| (path.into(), program.clone())).into())
    }

    #[test]
    fn files_are_changed_made_moved_and_removed() {
        let (written, removed) = applied(&format!(
            "{EDIT}diff --git a/n b/n\nnew file mode 100644\n--- /dev/null\n+++ b/n\n@@ -0,0 +1 @@\n+n\n\
             diff --git a/y b/d/y\nsimilarity index 100%\nrename from y\nrename to d/y\n\
             diff --git a/z b/z\ndeleted file mode 100755\n--- a/z\n+++ /dev/null\n@@ -1 +0,0 @@\n-old\n"
        ))
        .unwrap();
        let files = written.files().map(|(path, file)| (path, String::from_utf8(file.bytes).unwrap(), file.executable));
        let expected = [("d/y", "old\n", true), ("n", "n\n", false), ("x", "new\n", true)];
        assert_eq!(Vec::from_iter(files), expected.map(|(path, text, mode)| (path.into(), text.into(), mode)));
        assert_eq!(removed, ["y", "z"]);
    }

    #[test]
    fn a_patch_that_does_not_fit_or_leaves_the_repository_is_refused() {
        for patch in
            [EDIT.replace("-old", "-other"), EDIT.replace("/x", "/absent"), EDIT.replace("/x", "/../x"), "words".into()]
        {
            assert!(applied(&patch).is_err(), "{patch}");
        }
    }
}
