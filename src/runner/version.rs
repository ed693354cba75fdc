//! Identifies the runner itself, so that a corrected runner never reuses the results of a faulty one.

use std::sync::LazyLock;

use include_dir::{Dir, DirEntry, include_dir};

use crate::model::Digest;

/// Raise this with any change to the Rust code of the runner or a sandbox that could change a result.
const VERSION: &str = "3";
static SCRIPTS: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/runner/harness/scripts");

pub static RUNNER: LazyLock<Digest> = LazyLock::new(|| Digest::of_parts([Digest::of(VERSION), digest(&SCRIPTS)]));

fn digest(folder: &Dir) -> Digest {
    Digest::of_parts(folder.entries().iter().map(|entry| match entry {
        DirEntry::Dir(inner) => digest(inner),
        DirEntry::File(file) => Digest::of(file.contents()),
    }))
}
