//! The paths in a patch.

/// By the conventions of the usual test runners.
pub fn is_test_file(path: &str) -> bool {
    let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    folders.split('/').any(|folder| ["test", "tests", "__tests__", "testdata", "__snapshots__"].contains(&folder))
        || stem.starts_with("test_")
        || ["conftest", "test", "tests"].contains(&stem)
        || ["_test", "_tests", ".test", ".spec", ".test-d"].iter().any(|end| stem.ends_with(end))
}

pub fn is_inside(path: &str) -> bool {
    path.split('/').all(|part| !["", "..", ".git"].contains(&part))
}

/// Whether git writes it in a patch as it is.
pub fn is_plain_path(path: &str) -> bool {
    is_inside(path) && path.bytes().all(|byte| byte.is_ascii_graphic() && !b"\"\\".contains(&byte))
}

/// Lock files, bundles and generated code, by their usual names.
pub fn is_generated(path: &str) -> bool {
    const ENDS: &[&str] = &[
        ".lock",
        "-lock.json",
        "-lock.yaml",
        "go.sum",
        ".min.js",
        ".min.css",
        ".js.map",
        ".snap",
        ".pb.go",
        "_pb2.py",
        "_gen.go",
        "_generated.go",
    ];
    ENDS.iter().any(|end| path.ends_with(end))
        || path.contains(".generated.")
        || path.split('/').any(|part| ["node_modules", "vendor", "dist", "generated", "__pycache__"].contains(&part))
}
