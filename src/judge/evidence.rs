//! Gathers what only the informed stage sees, and fits it into a prompt.

use std::borrow::Cow;
use std::cmp::Reverse;

use anyhow::Result;
use itertools::Itertools;

use super::fit::{Piece, shrink_inessential, size};
use super::material::{Material, titled};
use crate::input::hidden;
use crate::model::{Folder, Run, Step, Task, TestResult, TestStatus};
use crate::store::Store;
use crate::util::text;

/// The bytes that each part may take.
struct Rooms {
    tests: usize,
    reference: usize,
    failures: usize,
    log: usize,
}

/// To decide whether a failure is deserved, the judge has to read the tests.
const AFTER_A_FAIL: Rooms = Rooms { tests: 60_000, reference: 40_000, failures: 12_000, log: 10_000 };
/// After a pass the tests seldom change a verdict, and they come after the patch, where no provider has them cached.
const AFTER_A_PASS: Rooms = Rooms { tests: 6_000, reference: 6_000, failures: 1_000, log: 600 };

#[derive(Clone)]
pub struct VerifierEvidence<'a> {
    pub tests: Cow<'a, Folder>,
    pub reference: Cow<'a, Folder>,
    pub passed: bool,
    pub results: Vec<TestResult>,
    pub log: String,
    /// The submission's own test files, if it passes once they are taken out.
    pub colliding_tests: Vec<String>,
    /// The repository's own tests that a passing submission breaks.
    pub broken_tests: Vec<String>,
    /// The diff by which a check made the submission from the reference.
    pub edit: Option<String>,
}

impl<'a> VerifierEvidence<'a> {
    /// Gives the task's files alone, as for a run that passed and printed nothing. Several steps get a folder each.
    pub fn of_task(task: &'a Task) -> Self {
        let of_steps = |files: fn(&Step) -> &Folder| match task.steps() {
            [only] => Cow::Borrowed(files(only)),
            steps => {
                let named = |step: &Step| files(step).under(step.options.name.as_deref().unwrap_or_default()).0;
                Cow::Owned(Folder(steps.iter().flat_map(named).collect()))
            }
        };
        let (tests, reference) = (of_steps(|step| &step.verifier.tests), of_steps(|step| &step.reference.files));
        let (results, log, colliding_tests, broken_tests, edit) = Default::default();
        Self { tests, reference, passed: true, results, log, colliding_tests, broken_tests, edit }
    }

    pub fn of_run(task: &'a Task, run: &Run, passed: bool, store: &Store) -> Result<Self> {
        Ok(Self { passed, results: store.tests(run)?, log: store.text(&run.log)?, ..Self::of_task(task) })
    }

    pub fn add_to(&self, material: &mut Material) {
        let rooms = if self.passed { AFTER_A_PASS } else { AFTER_A_FAIL };
        self.add_tests(material, rooms.tests);
        let reference = pieces(&self.reference);
        // The two ends of a long reference would show nothing.
        if self.passed && size(&reference) > material.room(rooms.reference) {
            material.note("reference", &["all of it".into()]);
        } else if !reference.is_empty() {
            material.add("reference", reference, rooms.reference);
        }
        let unpassed = self.results.iter().filter(|test| test.status != TestStatus::Passed);
        let describe = |it: &TestResult| format!("{} ({})\n{}\n", it.name, it.status, text::clip(&it.message, 1500));
        let failures = unpassed.sorted_by_key(|test| Reverse(test.status)).map(describe).join("");
        material.add_text("failures", &failures, rooms.failures);
        material.add_text("log", &self.log, rooms.log);
    }

    fn add_tests(&self, material: &mut Material, room: usize) {
        let (mut tests, mut losses) = (pieces(&self.tests), Vec::new());
        if self.passed
            && let Some(names) = names_if_too_long(&tests, material.room(room))
        {
            material.note("hidden tests", &["all but their names".into()]);
            return material.add_text(
                "tests",
                &format!("[vaudit shows only the names of the tests]\n{names}"),
                room / 2,
            );
        }
        // A grader and its list of ids can be several times as long as the tests.
        shrink_inessential(&mut tests, hidden::holds_tests, material.room(room), &mut losses);
        material.note("verifier's other files", &losses);
        material.add("tests", tests, room);
    }
}

/// Gives the names of the tests, one on each line, if their code does not fit in `room` and any name is found.
fn names_if_too_long(tests: &[Piece], room: usize) -> Option<String> {
    let test_code = tests.iter().filter(|(path, _)| hidden::holds_tests(path)).cloned().collect_vec();
    if size(&test_code) <= room {
        return None;
    }
    let lines = test_code.iter().flat_map(|(_, code)| code.lines());
    let names = lines.filter_map(|line| hidden::test_name(line.trim_start_matches('+'))).join("\n");
    (!names.is_empty()).then_some(names)
}

fn pieces(folder: &Folder) -> Vec<Piece> {
    folder.files().map(|(path, file)| titled(&path, &String::from_utf8_lossy(&file.bytes))).collect()
}
