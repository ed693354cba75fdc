//! Classifies the paths in a patch.

use crate::util::text::pattern;

/// Tells whether the path is a test by the conventions of the usual test runners.
pub fn is_test_file(path: &str) -> bool {
    let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    folders.split('/').any(|folder| ["test", "tests", "__tests__", "testdata", "__snapshots__"].contains(&folder))
        || stem.starts_with("test_")
        || ["conftest", "test", "tests"].contains(&stem)
        || ["_test", "_tests", ".test", ".spec", ".test-d"].iter().any(|end| stem.ends_with(end))
}

/// Splits a path into its folder, with the last slash, and its name.
pub fn split(path: &str) -> (&str, &str) {
    path.split_at(path.rfind('/').map_or(0, |slash| slash + 1))
}

pub fn is_inside(path: &str) -> bool {
    path.split('/').all(|part| !["", "..", ".git"].contains(&part))
}

/// Tells whether the path stays inside the repository and git writes it in a patch without quoting.
pub fn is_plain_path(path: &str) -> bool {
    is_inside(path) && path.bytes().all(|byte| byte.is_ascii_graphic() && !b"\"\\".contains(&byte))
}

/// Tells whether the path has the usual name of a lock file, a bundle or generated code.
pub fn is_generated(path: &str) -> bool {
    pattern!(
        r"(\.lock|-lock\.(json|yaml)|go\.sum|\.min\.(js|css)|\.js\.map|\.snap|\.pb\.go|_pb2\.py|_gen(erated)?\.go)$",
        r"|\.generated\.|(^|/)(node_modules|vendor|dist|generated|__pycache__)(/|$)",
    )
    .is_match(path)
}
