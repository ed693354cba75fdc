//! Builds the two questions about fairness, and chooses the tests that they are about.

use std::collections::HashSet;

use anyhow::Result;
use itertools::Itertools;

use crate::input::hidden;
use crate::judge::{Material, TaskQuestion, VerifierEvidence};
use crate::model::{Assertion, Task, TaskRecord, TestResult, TestStatus};
use crate::store::Store;
use crate::util::text;

const TESTS: &str = include_str!("prompts/tests.md");
/// The judge is asked about this many tests at most.
pub const MOST_TESTS: usize = 300;
const LONGEST_NAME: usize = 200;
const ROOM_FOR_LISTS: usize = MOST_TESTS * (LONGEST_NAME + 50);

/// Names the tests that a solution must make pass. A test that passes before the change demands earlier behaviour.
///
/// The task's own list says which they are, or else the controls' reports, or else the hidden tests' code.
pub fn graded_tests(task: &Task, controls: &TaskRecord, store: &Store) -> Result<Vec<String>> {
    let passed =
        |tests: Vec<TestResult>| tests.into_iter().filter(|it| it.status == TestStatus::Passed).map(|it| it.name);
    let mut graded = task.verifier().fail_to_pass.clone();
    if let (true, Some(reference), Some(empty)) =
        (graded.is_empty(), controls.passing_reference(), controls.empty.first())
    {
        let before: HashSet<_> = passed(store.tests(empty)?).collect();
        graded.extend(passed(store.tests(reference)?).filter(|name| !before.contains(name)));
    }
    if graded.is_empty() {
        let code = hidden::test_code(task);
        graded.extend(code.iter().flat_map(|(_, code)| code.lines()).filter_map(hidden::test_name).map(str::to_owned));
    }
    Ok(if graded.is_empty() { vec!["the verifier".into()] } else { graded.into_iter().unique().collect() })
}

pub fn map<'a>(task: &'a Task, graded: &'a [String]) -> TaskQuestion<'a> {
    question(include_str!("prompts/map.md"), include_str!("prompts/reference.md"), task, graded, String::new())
}

/// The reviewer sees neither the reference nor the first opinion's other rows.
pub fn review<'a>(task: &'a Task, graded: &'a [String], doubted: &[&mut Assertion]) -> TaskQuestion<'a> {
    let claims = text::numbered(doubted.iter().map(|assertion| claim(assertion)));
    question(include_str!("prompts/review.md"), include_str!("prompts/claims.md"), task, graded, claims)
}

/// Describes a demand that seems to have no ground.
pub fn claim(Assertion { demand, code, alternative, .. }: &Assertion) -> String {
    let instead =
        if alternative.is_empty() { String::new() } else { format!("\n   A solution might instead: {alternative}") };
    format!("{demand}\n   The test's line: {code}{instead}")
}

fn question<'a>(
    instructions: &'static str,
    input: &'static str,
    task: &'a Task,
    graded: &'a [String],
    claims: String,
) -> TaskQuestion<'a> {
    let mut evidence = VerifierEvidence { passed: false, ..VerifierEvidence::of_task(task) };
    // The list of graded tests says what a grader's list of ids would.
    if !task.verifier().fail_to_pass.is_empty() {
        evidence.tests.to_mut().0.retain(|path, _| path != "config.json");
    }
    let fill = Box::new(move |material: &mut Material| {
        evidence.add_to(material);
        let names = graded.iter().map(|name| text::escape_line(&name[..name.floor_char_boundary(LONGEST_NAME)]));
        material.add_essential("graded", &text::numbered(names), ROOM_FOR_LISTS);
        material.add_essential("claims", &claims, ROOM_FOR_LISTS);
    });
    TaskQuestion { instructions, shared: &[TESTS], input, fill, subject: task.digest().to_string() }
}
