//! Works out where the hidden tests go in the repository, and which names they bring.

use crate::checks::syntax::{SyntaxTree, go_package};
use crate::input::hidden;
use crate::model::{Change, Language, Task};
use crate::util::patch::{self, split};
use crate::util::text::pattern;

pub struct HiddenFile {
    /// The path starts at the top of the repository.
    pub path: String,
    pub language: Language,
    /// For a file in a test patch, this is only the added lines.
    pub text: String,
    /// Whether it changes or replaces a file that the agent sees.
    pub is_visible: bool,
}

/// Lists the files of the task's test patch.
pub fn patched(task: &Task) -> Vec<HiddenFile> {
    let diffs = hidden::diffs(task).into_iter().filter(|diff| !diff.is_deleted);
    diffs.filter_map(|diff| HiddenFile::new(diff.path, diff.added, diff.source.is_some())).collect()
}

/// Lists the hidden tests in the languages of the reference's `code`. For a file that a script copies into the
/// repository, the path is a guess.
pub fn in_repository(task: &Task, listing: &[String], code: &[Change]) -> Vec<HiddenFile> {
    let place = |(path, text): (String, String)| {
        let name = split(&path).1;
        let same_name = |end: &str| listing.iter().find(|listed| format!("/{listed}").ends_with(&format!("/{end}")));
        let package = go_package(&text).map(|package| package.trim_end_matches("_test"));
        let in_package =
            code.iter().find(|it| package.is_some() && it.after.as_deref().and_then(go_package) == package);
        let path = match (same_name(&path).or_else(|| same_name(name)), in_package) {
            (Some(visible), _) => visible.clone(),
            (None, Some(source)) => format!("{}{name}", split(&source.path).0),
            (None, None) if listing.iter().any(|it| it.starts_with("tests/")) || name.ends_with(".rs") => {
                format!("tests/{name}")
            }
            (None, None) => path,
        };
        let is_visible = listing.contains(&path);
        HiddenFile::new(path, text, is_visible)
    };
    let mut files = patched(task);
    if files.is_empty() {
        files.extend(hidden::test_files(task).filter_map(place));
    }
    let languages = || code.iter().filter_map(|change| Language::of_path(&change.path));
    files.retain(|file| languages().any(|language| language.mixes_with(file.language)));
    files
}

impl HiddenFile {
    pub fn new(path: String, text: String, is_visible: bool) -> Option<Self> {
        let language =
            Language::of_path(&path).filter(|_| patch::is_plain_path(&path) && patch::is_test_file(&path))?;
        Some(Self { path, language, text, is_visible })
    }

    /// Lists the names that a Go test file declares for its whole package. In other languages, each file has its own.
    pub fn package_names(&self) -> Vec<String> {
        let Some(tree) = SyntaxTree::parse(&self.path, &self.text).filter(|_| self.path.ends_with("_test.go")) else {
            return Vec::new();
        };
        // Among a patch's added lines, a variable of some function can seem to stand outside it.
        let kinds =
            if self.is_visible { "function_declaration" } else { "function_declaration type_spec var_spec const_spec" };
        let declared = tree.nodes().filter(|node| node.is(kinds) && node.enclosing("block").is_none());
        let names = declared.map(|node| node.text_of("name")).filter(|name| !["", "_", "init"].contains(name));
        names.map(Into::into).collect()
    }
}

/// Tells whether the usual runner finds tests in a file of this name, unlike in a helper's.
pub fn is_test_module(path: &str) -> bool {
    let module = pattern!(r"(^|/)(test_[^/]*\.py|tests/[^/]+\.rs)$|_test\.(go|py)$|\.(test|spec)\.[cm]?[jt]sx?$");
    module.is_match(path) && !path.contains("testdata/")
}
