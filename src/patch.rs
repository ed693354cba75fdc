//! What can be told from a patch without applying it. Patches are applied only in a sandbox.

use diffy::patch_set::{FileOperation, ParseOptions, PatchSet};
use similar::TextDiff;

use crate::model::Change;

pub fn is_empty(patch: &[u8]) -> bool {
    patch.trim_ascii().is_empty()
}

/// The existing files that the patch changes, as far as it parses.
pub fn changed_files(patch: &[u8]) -> Vec<String> {
    let from_git = patch.split(|&byte| byte == b'\n').any(|line| line.starts_with(b"diff --git "));
    let options = if from_git { ParseOptions::gitdiff() } else { ParseOptions::unidiff() };
    PatchSet::parse_bytes(patch, options)
        .map_while(Result::ok)
        .filter_map(|file| match (file.operation(), file.operation().strip_prefix(1)) {
            // Only `rename from` and `copy from` lines carry no `a/` prefix.
            (FileOperation::Rename { from, .. } | FileOperation::Copy { from, .. }, _) => {
                String::from_utf8(from.to_vec()).ok()
            }
            (_, FileOperation::Modify { original, .. }) => String::from_utf8(original.to_vec()).ok(),
            _ => None,
        })
        .filter(|path| path.split('/').all(|part| !["", "..", ".git"].contains(&part)))
        .collect()
}

/// The patch's text in one piece for each file, without the bodies of binary changes.
pub fn readable_sections(patch: &[u8]) -> Vec<String> {
    let mut sections: Vec<String> = Vec::new();
    let mut binary = false;
    for line in String::from_utf8_lossy(patch).split_inclusive('\n') {
        if line.starts_with("diff --git ") || sections.is_empty() {
            sections.push(String::new());
            binary = false;
        }
        if let Some(section) = sections.last_mut().filter(|_| !binary) {
            section.push_str(line);
            binary = line.trim_end() == "GIT binary patch";
        }
    }
    sections
}

/// A patch that `git apply` takes. Paths must need no quoting.
pub fn of_changes(changes: &[Change]) -> String {
    let file = |Change { path, before, after }: &Change| {
        let (mode, old, new) = match (before, after) {
            (None, _) => ("new file mode 100644\n", "/dev/null".into(), format!("b/{path}")),
            (_, None) => ("deleted file mode 100644\n", format!("a/{path}"), "/dev/null".into()),
            _ => ("", format!("a/{path}"), format!("b/{path}")),
        };
        // Git ends a line only at a line feed.
        let [before, after] =
            [before, after].map(|text| text.as_deref().unwrap_or_default().split_inclusive('\n').collect::<Vec<_>>());
        let hunks = TextDiff::configure()
            .newline_terminated(true)
            .diff_slices(&before, &after)
            .unified_diff()
            .header(&old, &new)
            .to_string();
        format!("diff --git a/{path} b/{path}\n{mode}{hunks}")
    };
    changes.iter().filter(|change| change.before != change.after).map(file).collect()
}

/// By the conventions of the usual test runners.
pub fn is_test_file(path: &str) -> bool {
    let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    folders.split('/').any(|folder| ["test", "tests", "__tests__", "testdata", "__snapshots__"].contains(&folder))
        || stem.starts_with("test_")
        || ["conftest", "test", "tests"].contains(&stem)
        || ["_test", "_tests", ".test", ".spec", ".test-d"].iter().any(|end| stem.ends_with(end))
}

#[cfg(test)]
mod tests {
    use super::*;

    const EDIT: &str = "--- a/src/x.py\n+++ b/src/x.py\n@@ -1 +1 @@\n-a\n+b\n";

    #[test]
    fn finds_changed_files_but_not_new_ones() {
        let new = "diff --git a/n b/n\nnew file mode 100644\n--- /dev/null\n+++ b/n\n@@ -0,0 +1 @@\n+x\n";
        let moved = "diff --git a/d/old b/d/new\nsimilarity index 100%\nrename from d/old\nrename to d/new\n";
        let patch = format!("{new}diff --git a/src/x.py b/src/x.py\n{EDIT}{moved}");
        assert_eq!(changed_files(patch.as_bytes()), ["src/x.py", "d/old"]);
        assert_eq!(changed_files(EDIT.as_bytes()), ["src/x.py"]);
    }

    #[test]
    fn names_no_file_outside_the_repository() {
        for path in ["../tests/hidden.py", "/tests/hidden.py", ".git/packed-refs"] {
            assert_eq!(changed_files(EDIT.replace("src/x.py", path).as_bytes()), [""; 0]);
        }
    }

    #[test]
    fn binary_bodies_are_dropped() {
        let patch = format!("diff --git a/p b/p\nGIT binary patch\nliteral 1\nIcmZ\n\ndiff --git a/x b/x\n{EDIT}");
        let expected = ["diff --git a/p b/p\nGIT binary patch\n".to_owned(), format!("diff --git a/x b/x\n{EDIT}")];
        assert_eq!(readable_sections(patch.as_bytes()), expected);
    }
}
