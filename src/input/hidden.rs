//! Gives the hidden tests as text, whether a task ships them as files or as a patch.

use crate::model::{File, Language, Pro, Task};
use crate::util::patch::{self, FileDiff};
use crate::util::text::pattern;

/// Lists every text among the tests with its path. A patch gives the lines that it adds to each file.
pub fn all(task: &Task) -> Vec<(String, String)> {
    patched(task).into_iter().chain(shipped(task)).collect()
}

/// Lists the tests proper, without the scripts that run and grade them where those can be told apart.
pub fn test_code(task: &Task) -> Vec<(String, String)> {
    let is_code = |(path, _): &(String, String)| Language::of_path(path).is_some();
    let (named, others): (Vec<_>, Vec<_>) =
        shipped(task).filter(is_code).partition(|(path, _)| patch::is_test_file(path));
    let tests: Vec<_> = patched(task).into_iter().filter(is_code).chain(named).collect();
    let script =
        shipped(task).filter(|(path, _)| ["test.sh", "eval.sh", Pro::RUN_SCRIPT].contains(&path.as_str())).collect();
    [tests, others, script].into_iter().find(|files| !files.is_empty()).unwrap_or_default()
}

/// Lists the verifier's shell scripts.
pub fn scripts(task: &Task) -> Vec<(String, String)> {
    shipped(task).filter(|(path, _)| path.ends_with(".sh")).collect()
}

/// Lists the files that the verifier reads as data, such as expected outputs.
pub fn data(task: &Task) -> impl Iterator<Item = (String, File)> {
    let is_setup = pattern!(r"(^|/)(Dockerfile|config\.json|requirements\S*\.txt)$|\.(sh|toml|lock|ini|cfg|pyc)$");
    files(task)
        .filter(move |(path, _)| !is_patch(path) && Language::of_path(path).is_none() && !is_setup.is_match(path))
}

/// Tells whether a file among a task's tests holds or starts tests, unlike a grader, its settings or data.
pub fn holds_tests(path: &str) -> bool {
    is_patch(path) || patch::is_test_file(path)
}

fn is_patch(path: &str) -> bool {
    path.ends_with(".patch") || path.ends_with(".diff")
}

/// Gives what the task's test patches do to each file.
pub fn diffs(task: &Task) -> Vec<FileDiff> {
    let patches = files(task).filter(|(path, _)| is_patch(path));
    patches.flat_map(|(_, file)| patch::files(&file.bytes).unwrap_or_default()).collect()
}

fn patched(task: &Task) -> Vec<(String, String)> {
    diffs(task).into_iter().map(|diff| (diff.path, diff.added)).collect()
}

/// Lists the text files among the tests, other than patches.
pub fn shipped(task: &Task) -> impl Iterator<Item = (String, String)> {
    let files = files(task).filter(|(path, _)| !is_patch(path));
    files.filter_map(|(path, file)| Some((path, String::from_utf8(file.bytes).ok()?)))
}

fn files(task: &Task) -> impl Iterator<Item = (String, File)> {
    task.verifier().tests.files()
}
