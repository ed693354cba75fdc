//! Parses the code files of a reference solution, and finds the lines that the reference wrote.

use itertools::Itertools;
use similar::{Algorithm, DiffTag, capture_diff_slices};

use crate::checks::syntax::{Edit, Node, SyntaxTree};
use crate::model::{Change, Language};
use crate::util::patch;
use crate::util::text::pattern;

pub struct SourceFile<'a> {
    pub path: &'a str,
    pub before: Option<&'a str>,
    pub syntax: SyntaxTree<'a>,
    /// For each line, whether the reference adds or changes it.
    added: Vec<bool>,
}

/// Parses the changed files that are in a known language, and sorts them by path.
pub fn files(reference: &[Change]) -> Vec<SourceFile<'_>> {
    reference.iter().filter_map(SourceFile::of).sorted_by_key(|file| file.path).collect()
}

impl<'a> SourceFile<'a> {
    fn of(change: &'a Change) -> Option<Self> {
        let syntax = SyntaxTree::parse(&change.path, change.after.as_deref()?)?;
        let before = change.before.as_deref();
        // Lines are trimmed, so that one which is only re-indented does not count as added.
        let [old, new] = [before.unwrap_or_default(), syntax.text].map(|it| it.lines().map(str::trim).collect_vec());
        let steps = capture_diff_slices(Algorithm::Patience, &old, &new);
        let added = steps.iter().flat_map(|step| step.new_range().map(|_| step.tag() != DiffTag::Equal)).collect();
        Some(Self { path: &change.path, before, syntax, added })
    }

    /// Tells whether the file is written by hand for the product, unlike tests, examples and generated code.
    pub fn is_product(&self) -> bool {
        let aside = pattern!(
            r"(^|/)(docs?|examples?|_examples|benches|benchmarks?|vendor|node_modules|dist|generated|__generated__",
            r"|fixtures|__fixtures__|__mocks__)/",
            r"|(\.d\.[cm]?ts|\.min\.js|\.pb\.go|_pb2\.py|[._]generated\.\w+|\.gen\.\w+|\.stories\.\w+)$",
        );
        let generated =
            pattern!(r"(?i)^\s*(//|#|/?\*).*(do not edit|@generated|auto-?generated|generated (automatically|by))");
        !patch::is_test_file(self.path)
            && !aside.is_match(self.path)
            && !self.syntax.text.lines().take(20).any(|line| generated.is_match(line))
    }

    pub fn adds_line(&self, line: usize) -> bool {
        line.checked_sub(1).and_then(|index| self.added.get(index)) == Some(&true)
    }

    pub fn adds_to(&self, node: Node) -> bool {
        node.lines().any(|line| self.adds_line(line))
    }

    /// Applies the edits, or returns `None` if they change nothing or add a syntax error.
    pub fn edited<'e>(&self, edits: impl IntoIterator<Item = &'e Edit>) -> Option<Change> {
        let after = Edit::apply(edits, self.syntax.text)?;
        let errors = SyntaxTree::parse(self.path, &after)?.error_count();
        let sound = after != self.syntax.text && errors <= self.syntax.error_count();
        sound.then(|| Change { path: self.path.into(), before: Some(self.syntax.text.into()), after: Some(after) })
    }
}

/// Tells whether a node is inside Rust test code, which shares a file with the code that it tests.
pub fn is_inline_test(node: Node) -> bool {
    let marks_test = pattern!(r"^#\[(cfg\((all\()?test\b|(\w+::)?(test|bench|rstest)\b)");
    let is_test = |item: Node| item.kind().ends_with("_item") && item.attributes().any(|it| marks_test.is_match(it));
    node.language() == Language::Rust && node.ancestors().any(is_test)
}

/// Returns the start of some code, to quote in a description.
pub fn excerpt(code: &str) -> String {
    const LIMIT: usize = 60;
    let line = code.split_whitespace().join(" ");
    match line.get(..line.floor_char_boundary(LIMIT)) {
        Some(start) if line.len() > LIMIT => format!("`{start}...`"),
        _ => format!("`{}`", line.trim_end_matches(';')),
    }
}
