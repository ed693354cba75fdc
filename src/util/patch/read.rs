//! Parses a patch, without touching any file.

use anyhow::{Context, Result};
use diffy::patch_set::{FileOperation, FilePatch, ParseOptions, PatchSet};
use diffy::{Hunk, Line, Patch};

use super::paths::is_inside;
use crate::model::Change;

pub fn is_empty(patch: &[u8]) -> bool {
    patch.trim_ascii().is_empty()
}

/// What a patch does to one file.
pub struct FileDiff {
    pub path: String,
    /// The path of the file before the patch, or `None` if the file is new.
    pub source: Option<String>,
    pub is_deleted: bool,
    /// The lines that it adds, with their line ends.
    pub added: String,
}

pub(super) fn parse(patch: &[u8]) -> PatchSet<'_, [u8]> {
    let from_git = patch.split(|&byte| byte == b'\n').any(|line| line.starts_with(b"diff --git "));
    PatchSet::parse_bytes(patch, if from_git { ParseOptions::gitdiff() } else { ParseOptions::unidiff() })
}

pub(super) fn describe(file: &FilePatch<[u8]>) -> FileDiff {
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    let (source, path) = match (file.operation(), file.operation().strip_prefix(1)) {
        // Only `rename from` and `copy from` lines carry no `a/` prefix.
        (FileOperation::Rename { from, to } | FileOperation::Copy { from, to }, _) => (Some(text(from)), text(to)),
        (_, FileOperation::Modify { original, modified }) => (Some(text(&original)), text(&modified)),
        (_, FileOperation::Delete(path)) => (Some(text(&path)), text(&path)),
        (_, FileOperation::Create(path)) => (None, text(&path)),
        (_, FileOperation::Rename { to, .. } | FileOperation::Copy { to, .. }) => (None, text(&to)),
    };
    let lines = file.patch().as_text().into_iter().flat_map(Patch::hunks).flat_map(Hunk::lines);
    let added = lines.filter_map(|line| if let Line::Insert(line) = line { Some(text(line)) } else { None }).collect();
    FileDiff { path, source, is_deleted: file.operation().is_delete(), added }
}

pub fn files(patch: &[u8]) -> Result<Vec<FileDiff>> {
    parse(patch).map(|file| Ok(describe(&file?))).collect()
}

/// Returns the existing files that the patch changes, up to the first part of it that does not parse.
pub fn changed_files(patch: &[u8]) -> Vec<String> {
    let diffs = parse(patch).map_while(Result::ok).map(|file| describe(&file)).filter(|diff| !diff.is_deleted);
    diffs.filter_map(|diff| diff.source).filter(|path| is_inside(path)).collect()
}

/// Applies the patch in memory to the texts that `read` gives, and returns each text file before and after.
pub fn changes(patch: &[u8], read: impl Fn(&str) -> Option<String>) -> Result<Vec<Change>> {
    let mut changes = Vec::new();
    for file in parse(patch) {
        let file = file?;
        let FileDiff { path, source, is_deleted, .. } = describe(&file);
        let is_wanted = !is_deleted && source.as_deref().is_none_or(is_inside);
        let Some(hunks) = file.patch().as_text().filter(|_| is_wanted) else { continue };
        let before = source.and_then(|source| read(&source));
        let after = diffy::apply_bytes(before.as_deref().unwrap_or_default().as_bytes(), hunks);
        let after = after.with_context(|| format!("it does not apply to {path}"))?;
        changes.push(Change { path, before, after: Some(String::from_utf8_lossy(&after).into_owned()) });
    }
    Ok(changes)
}

/// Returns the lines that are long enough to tell one text from another, without their indentation.
pub fn distinctive_lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().map(str::trim).filter(|line| line.chars().count() >= 20)
}

/// Splits the patch's text into one piece for each file, with its path and without the bodies of binary changes.
pub fn readable_sections(patch: &[u8]) -> Vec<(String, String)> {
    let mut sections: Vec<(String, String)> = Vec::new();
    let mut binary = false;
    for line in String::from_utf8_lossy(patch).split_inclusive('\n') {
        let header = line.strip_prefix("diff --git ");
        if header.is_some() || sections.is_empty() {
            let paths = header.and_then(|paths| paths.rsplit_once(" b/").or(paths.rsplit_once(" \"b/")));
            let path = paths.map_or("its text", |(_, path)| path);
            sections.push((path.trim_end().trim_end_matches('"').to_owned(), String::new()));
            binary = false;
        }
        if let Some((_, section)) = sections.last_mut().filter(|_| !binary) {
            section.push_str(line);
            binary = line.trim_end() == "GIT binary patch";
        }
    }
    sections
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
        let expected = [
            ("p".to_owned(), "diff --git a/p b/p\nGIT binary patch\n".to_owned()),
            ("x".into(), format!("diff --git a/x b/x\n{EDIT}")),
        ];
        assert_eq!(readable_sections(patch.as_bytes()), expected);
    }
}
