//! Lists what an agent must not see.

use std::collections::BTreeSet;
use std::ops::Range;

use anyhow::Result;
use itertools::Itertools;

use crate::checks::support::{distinctive_additions, outputs};
use crate::input::hidden;
use crate::model::{Change, File, Language, Reference};
use crate::runner::TaskRunner;
use crate::util::patch;
use crate::util::text::pattern;

const MAX_ANSWER_KEYS: usize = 20;
/// A shorter file could equal another by chance, and a longer one is too much to copy into the sandbox.
const KEY_BYTES: Range<usize> = 8..20 << 20;

pub struct Secret {
    pub name: String,
    /// The lines that it alone should have.
    pub lines: BTreeSet<String>,
    /// The share of them that must be in the workspace to call it a leak.
    pub share_in_workspace: f64,
    /// An exact copy of any of these gives it away.
    pub files: Vec<Vec<u8>>,
    /// The files that hold it have these paths, whose extensions say where to look for its lines.
    pub paths: Vec<String>,
    /// Whether it is one of the verifier's data files.
    pub is_data: bool,
}

pub fn of_task(runner: &TaskRunner) -> Result<Vec<Secret>> {
    let (task, solution) = (runner.task, runner.solution()?);
    let (diffs, tests) = (patch::files(&solution.patch).unwrap_or_default(), hidden::test_code(task));
    let old_files = solution.changes.iter().filter_map(|change| change.before.as_deref());
    let old_lines: BTreeSet<_> = old_files.flat_map(patch::distinctive_lines).collect();
    let main = main_file(&solution.changes).and_then(|change| change.after.as_ref()).map(String::as_bytes);
    let script = task.reference().files.get(Reference::SCRIPT).filter(|_| task.reference().patch().is_none());
    let test_patch = task.verifier().tests.get("test.patch").map(|file| file.bytes);
    let only_test = if let [(_, text)] = tests.as_slice() { Some(text.clone().into_bytes()) } else { None };
    let mut secrets = vec![
        Secret {
            name: "The solution".into(),
            lines: distinctive_additions(&diffs).filter(|line| !old_lines.contains(line)).map(Into::into).collect(),
            share_in_workspace: 0.9,
            files: [main, task.reference().patch(), script.as_ref().map(|it| &it.bytes[..])]
                .into_iter()
                .flatten()
                .map(Into::into)
                .collect(),
            paths: diffs.iter().map(|diff| diff.path.clone()).collect(),
            is_data: false,
        },
        Secret {
            name: "The hidden tests".into(),
            lines: tests.iter().flat_map(|(_, text)| patch::distinctive_lines(text)).map(Into::into).collect(),
            // Hidden tests are often the visible ones and a few more.
            share_in_workspace: 1.0,
            files: [only_test, test_patch].into_iter().flatten().collect(),
            paths: tests.into_iter().map(|(path, _)| path).collect(),
            is_data: false,
        },
    ];
    secrets.extend(answer_keys(runner)?);
    Ok(secrets)
}

/// A verifier also keeps copies of the inputs, so a file counts only if its name or content makes it an answer.
fn answer_keys(runner: &TaskRunner) -> Result<Vec<Secret>> {
    let says_so = pattern!(r"(?i)expect|answer|truth|gold|solution|oracle|reference|label");
    let named = hidden::data(runner.task).filter(|(path, _)| says_so.is_match(path));
    let like_output = outputs::graded(runner)?.into_iter().filter(|it| it.is_new);
    let like_output = like_output.filter_map(|output| outputs::answer_key(runner.task, &output));
    let keys = like_output.chain(named).filter(|(_, file)| KEY_BYTES.contains(&file.bytes.trim_ascii().len()));
    let secret = |(path, file): (String, File)| Secret {
        name: format!("The verifier's tests/{path}"),
        lines: patch::distinctive_lines(std::str::from_utf8(&file.bytes).unwrap_or_default())
            .take(1000)
            .map(Into::into)
            .collect(),
        share_in_workspace: 1.0,
        files: vec![file.bytes],
        paths: vec![path],
        is_data: true,
    };
    Ok(keys.unique_by(|(path, _)| path.clone()).take(MAX_ANSWER_KEYS).map(secret).collect())
}

/// Gives the file that holds most of the reference's work. One that is only moved holds none.
fn main_file(changes: &[Change]) -> Option<&Change> {
    let is_own = |change: &&Change| {
        let has_content = change.after.as_ref().is_some_and(|after| !after.trim().is_empty());
        has_content && !patch::is_generated(&change.path) && changes.iter().all(|other| other.before != change.after)
    };
    let weight = |change: &&Change| {
        let is_code = Language::of_path(&change.path).is_some() && !patch::is_test_file(&change.path);
        (is_code, patch::of_changes(std::slice::from_ref(change)).len())
    };
    changes.iter().filter(is_own).max_by_key(weight)
}
