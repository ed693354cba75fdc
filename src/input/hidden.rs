//! Gives the hidden tests as text, whether a task ships them as files or as a patch.

use crate::model::{File, Language, Pro, Task};
use crate::util::patch::{self, FileDiff};
use crate::util::text::pattern;

/// Lists every text among the tests with its path. A patch gives the lines that it adds to each file.
pub fn all(task: &Task) -> Vec<(String, String)> {
    patched(task).into_iter().chain(shipped(task, |_| true)).collect()
}

/// Lists the tests proper, without the scripts that run and grade them where those can be told apart.
pub fn test_code(task: &Task) -> Vec<(String, String)> {
    let (named, others): (Vec<_>, Vec<_>) = shipped(task, is_code).partition(|(path, _)| patch::is_test_file(path));
    let tests: Vec<_> = patched(task).into_iter().filter(|(path, _)| is_code(path)).chain(named).collect();
    let script = shipped(task, |path| ["test.sh", "eval.sh", Pro::RUN_SCRIPT].contains(&path)).collect();
    [tests, others, script].into_iter().find(|files| !files.is_empty()).unwrap_or_default()
}

/// Lists the test files that the task ships whole, and not in a patch.
pub fn test_files(task: &Task) -> impl Iterator<Item = (String, String)> {
    shipped(task, |path| is_code(path) && patch::is_test_file(path))
}

/// Lists the verifier's shell scripts.
pub fn scripts(task: &Task) -> Vec<(String, String)> {
    shipped(task, |path| path.ends_with(".sh")).collect()
}

/// Lists the verifier's Python programs that are no tests, such as a grader.
pub fn graders(task: &Task) -> impl Iterator<Item = (String, String)> {
    shipped(task, |path| path.ends_with(".py") && !patch::is_test_file(path))
}

/// Lists the files that the verifier reads as data, such as expected outputs.
pub fn data(task: &Task) -> impl Iterator<Item = (String, File)> {
    let is_setup = pattern!(r"(^|/)(Dockerfile|config\.json|requirements\S*\.txt)$|\.(sh|toml|lock|ini|cfg|pyc)$");
    task.verifier().tests.files_where(|path| !is_patch(path) && !is_code(path) && !is_setup.is_match(path))
}

/// Gives what the task's test patches do to each file.
pub fn diffs(task: &Task) -> Vec<FileDiff> {
    let patches = task.verifier().tests.files_where(is_patch);
    patches.flat_map(|(_, file)| patch::files(&file.bytes).unwrap_or_default()).collect()
}

/// Gives the file among the tests that holds a line of one of these texts, and the line's number in that file.
pub fn source_of(task: &Task, path: &str, line: usize) -> Option<(String, Option<usize>)> {
    let tests = &task.verifier().tests;
    let adds_it = |file: &File| patch::files(&file.bytes).is_ok_and(|diffs| diffs.iter().any(|it| it.path == path));
    let Some((name, file)) = tests.files_where(is_patch).find(|(_, file)| adds_it(file)) else {
        return tests.contains(path).then(|| (path.into(), Some(line)));
    };
    let is_header = |line: &str| {
        let named = line.strip_prefix("+++ ").and_then(|rest| rest.split('\t').next()?.split_once('/'));
        named.is_some_and(|(_, named)| named == path)
    };
    let patch = String::from_utf8_lossy(&file.bytes);
    // The header starts with a plus too, and so counts as the line before the first.
    let marked = patch.lines().zip(1..).skip_while(|(line, _)| !is_header(line));
    Some((name, marked.filter(|(line, _)| line.starts_with('+')).nth(line).map(|(_, number)| number)))
}

/// Tells whether a file among a task's tests holds or starts tests, unlike a grader, its settings or data.
pub fn holds_tests(path: &str) -> bool {
    is_patch(path) || patch::is_test_file(path)
}

/// Gives the name of the test that starts on this line, in any language that vaudit knows.
pub fn test_name(line: &str) -> Option<&str> {
    let start = pattern!(
        r#"^\s*(?:(?:async )?def (test\w*)|func (Test\w*)|(?:async )?fn (\w+)\(\)|(?:it|test)\(\s*["'`]([^"'`]+))"#
    );
    Some(start.captures(line)?.iter().skip(1).flatten().next()?.as_str())
}

fn is_patch(path: &str) -> bool {
    path.ends_with(".patch") || path.ends_with(".diff")
}

fn is_code(path: &str) -> bool {
    Language::of_path(path).is_some()
}

fn patched(task: &Task) -> Vec<(String, String)> {
    diffs(task).into_iter().map(|diff| (diff.path, diff.added)).collect()
}

fn shipped(task: &Task, is_wanted: fn(&str) -> bool) -> impl Iterator<Item = (String, String)> {
    let files = task.verifier().tests.files_where(move |path| !is_patch(path) && is_wanted(path));
    files.filter_map(|(path, file)| Some((path, String::from_utf8(file.bytes).ok()?)))
}
