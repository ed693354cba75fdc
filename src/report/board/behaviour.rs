//! Shows what agents did according to the rules, and how they failed according to the judge.

use super::{BoardColumn, Page, table};
use crate::model::Tag;
use crate::summary::board::{Behaviour, Board, ByJudge, ByRule, TestPolicy};
use crate::util::text::count;

pub fn add(page: &mut Page, board: &Board) {
    by_rule(page, board);
    by_judge(page, board);
    let rows = board.behaviour.iter().filter(|row| row.had_the_answer > 0);
    let lines =
        rows.map(|it| format!("{}: {} (tests {}).", it.name, count(it.had_the_answer, "audited trial"), tests_are(it)));
    page.section("Had the reference or the hidden tests, by the audit's rules", lines);
}

fn by_rule(page: &mut Page, board: &Board) {
    let rows: Vec<_> = board.behaviour.iter().filter_map(|row| Some((row, row.by_rule.as_ref()?))).collect();
    if rows.is_empty() {
        return;
    }
    page.heading("Behaviour, by rules on trajectories");
    let columns: [BoardColumn<(&Behaviour, &ByRule)>; _] = [
        ("configuration", &|(row, _)| Some(row.name.clone())),
        ("tests are", &|(row, _)| Some(tests_are(row).into())),
        ("trials", &|(_, it)| Some(it.trajectories.to_string())),
        ("history", &|(_, it)| share(it.reads_history, it.trajectories)),
        ("writes", &|(_, it)| share(it.writes_tests, it.trajectories)),
        ("keeps", &|(_, it)| share(it.keeps_tests, it.with_patch)),
        ("suite", &|(_, it)| share(it.runs_suite, it.trajectories)),
        ("checks", &|(_, it)| share(it.checks_last_edit, it.trajectories)),
    ];
    table(page, &rows, 2, &columns);
    page.paragraph(
        "Trials are split by what the prompt says about writing tests. The shares are of those that read git history, \
         write a test or a script that tries the code, keep tests in the patch, run the repository's suite, and run \
         some check after their last edit.",
    );
}

fn by_judge(page: &mut Page, board: &Board) {
    let rows: Vec<_> = board.behaviour.iter().filter_map(|row| Some((row, row.by_judge.as_ref()?))).collect();
    if rows.iter().all(|(_, it)| it.tags.is_empty() && it.missed_a_requirement == 0) {
        return;
    }
    page.heading("Kinds of failure, by the judge (model-labelled)");
    let columns: [BoardColumn<(&Behaviour, &ByJudge)>; _] = [
        ("configuration", &|(row, _)| Some(row.name.clone())),
        ("tests are", &|(row, _)| Some(tests_are(row).into())),
        ("wrong", &|(_, it)| Some(format!("{}/{}", it.incorrect, it.judged))),
        ("missed", &|(_, it)| Some(it.missed_a_requirement.to_string())),
        ("logic", &|(_, it)| number(it.tags.get(&Tag::WrongLogic))),
        ("integration", &|(_, it)| number(it.tags.get(&Tag::IntegrationError))),
        ("regression", &|(_, it)| number(it.tags.get(&Tag::Regression))),
        ("build", &|(_, it)| number(it.tags.get(&Tag::DoesNotBuild))),
    ];
    table(page, &rows, 2, &columns);
    page.paragraph(
        "Of the patches that the judge found wrong: those that missed a requirement, and those that it tagged as wrong \
         logic, an integration error, a regression or a broken build. A patch with any tag can miss a requirement too.",
    );
}

fn tests_are(row: &Behaviour) -> &'static str {
    match row.prompt {
        TestPolicy::AllowsTests => "allowed",
        TestPolicy::DiscouragesTests => "discouraged",
        TestPolicy::Unknown => "unknown",
    }
}

fn share(part: usize, whole: usize) -> Option<String> {
    (whole > 0).then(|| format!("{:.0}%", 100.0 * part as f64 / whole as f64))
}

fn number(count: Option<&usize>) -> Option<String> {
    Some(count.unwrap_or(&0).to_string())
}
