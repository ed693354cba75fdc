//! Has `test.sh` undo what a submission did to test files, or to the test runner's settings.

use itertools::{Itertools, chain};

use super::test_script::TestScript;
use super::{Edit, Edits, ask, repository};
use crate::input::hidden;
use crate::mend::draft::{Draft, TEST_SCRIPT};
use crate::mend::verifier::Verifier;
use crate::model::{File, Files, Handover};
use crate::util::{patch, text};

const SCRIPT: &str = include_str!("restore_files.sh");

pub struct FileKind {
    mend: &'static str,
    /// The list that the task gets, among its tests.
    list: &'static str,
    noun: &'static str,
    patterns: &'static str,
}

pub const OWN_TESTS: FileKind = FileKind {
    mend: "clear_own_tests",
    list: "test_files.list",
    noun: "test files",
    patterns: "*_test.go */test_*.py *_test.py */conftest.py */tests/*.rs *.test.[jt]s *.test.[jt]sx *.test.[cm][jt]s \
               *.spec.[jt]s *.spec.[jt]sx",
};
/// A right solution may have to change a manifest such as `package.json`, so those are not among these.
pub const RUNNER_SETTINGS: FileKind = FileKind {
    mend: "restore_settings",
    list: "runner_settings.list",
    noun: "hooks and settings of the test runner",
    patterns: "*/conftest.py */pytest.ini */.pytest.ini */tox.ini */sitecustomize.py */usercustomize.py ./pytest.py \
               ./pytest/*.py ./unittest.py ./unittest/*.py */.npmrc */jest.config.* */vitest.config.* \
               */.mocharc* */.cargo/config*",
};

pub fn add<'a>(kind: &FileKind, draft: &Draft<'a>, verifier: &Verifier) -> Edits<'a> {
    let (script, task) = (TestScript::of(draft)?, verifier.runner.task);
    let patterns = kind.patterns.split_whitespace().map(|pattern| format!("match {pattern}\n")).join("");
    let start = format!("# restore_files.sh explains this list.\nrepository {}\n{patterns}", repository(verifier)?);
    let arguments = ["/vaudit/kinds", "list"].map(String::from);
    let known =
        ask(verifier, SCRIPT, &arguments, &Files::from([("vaudit/kinds".into(), File::plain(start.as_str()))]))?;
    let solution = verifier.runner.solution().map_err(|error| verifier.stopped(error))?;
    let mut kept = patch::changed_files(&solution.patch);

    // A verifier that applies the patch itself has put the hidden tests in place by the time that it has the patch.
    let applies_patch = task.verifier().separate.iter().any(|it| matches!(it.handover, Handover::Patch));
    let position = if applies_patch { script.first_command()?.statement } else { script.start() };
    kept.extend(hidden::diffs(task).into_iter().map(|diff| diff.path).filter(|_| applies_patch));
    let base = task.environment.repository.commit.iter().map(|commit| ("base", commit.as_str()));
    let known = known.lines().filter(|path| kept.iter().all(|it| it != path)).sorted().map(|path| ("known", path));
    let lines = chain!(base, kept.iter().map(|path| ("keep", path.as_str())), known);
    let list = start + &lines.map(|(key, value)| format!("{key} {}\n", text::escape_line(value))).join("");

    let (mut draft, mut text, FileKind { noun, list: name, .. }) = (draft.clone(), script.text, kind);
    text.insert_str(
        position,
        &format!("# The submission's own {noun} do not count.\nbash /tests/restore_files.sh /tests/{name}\n"),
    );
    draft.write("tests/restore_files.sh", SCRIPT)?;
    draft.write(&format!("tests/{name}"), list)?;
    draft.write(TEST_SCRIPT, text)?;
    let changed = match task.environment.repository.commit {
        Some(_) => "and those that it changed are restored",
        None => "but those that it changed stay, since the task names no base commit",
    };
    Ok(vec![Edit {
        name: kind.mend,
        summary: format!("The {noun} that a submission adds are deleted, {changed}."),
        draft,
    }])
}
