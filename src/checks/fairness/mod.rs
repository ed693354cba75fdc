//! Finds tests that demand what neither the prompt nor the repository gives.
//!
//! The judge maps each graded assertion to its ground, and code checks the quotes. An assertion with no ground is a
//! finding once a fresh conversation agrees.

mod answers;
mod questions;

use anyhow::Result;
use itertools::Itertools;

use super::{Check, Inspection, JudgedCheck, Needs, part};
use crate::judge::{Panel, Role, TaskJudge, VerifierEvidence};
use crate::llm::squeeze;
use crate::model::{Assertion, Basis, CheckedTask, Excluded, Fairness, Finding, FindingKind, Ground, Task};
use crate::preflight::WorkAhead;
use crate::runner::Queue;
use crate::util::text::{self, count};
use answers::{AssertionMap, Review, WrittenAssertion};
use questions::MOST_TESTS;
pub use questions::claim;

pub struct FairnessCheck;

impl Check for FairnessCheck {
    fn part(&self) -> &'static str {
        part::FAIRNESS
    }

    fn needs(&self) -> Needs {
        Needs::Files
    }
}

impl JudgedCheck for FairnessCheck {
    fn ask(&self, inspection: &mut Inspection, judge: &TaskJudge, queue: &mut Queue) -> Result<(), Excluded> {
        let (task, had_sandbox) = (inspection.task, judge.runner.is_some());
        let graded = questions::graded_tests(task, &inspection.checked.record, judge.context.store);
        let mut tests = graded.map_err(|error| judge.context.exclude(error))?;
        if tests.drain(tests.len().min(MOST_TESTS)..).count() > 0 {
            inspection.skip(format!("Fairness was checked for only the first {MOST_TESTS} graded tests"));
        }
        if !had_sandbox {
            inspection.skip("Fairness was judged with no sandbox, so the judge did not see the repository");
        }
        let failed = |error| judge.note_failure(&[task.digest().as_str(), part::FAIRNESS], error);
        let question = questions::map(task, &tests);
        let map: AssertionMap =
            queue.ask(part::FAIRNESS, || judge.consult(Role::Writer, &question, None).map_err(failed))?;
        if map.left_out.iter().any(|loss| loss.starts_with("tests")) {
            inspection.skip("Fairness was judged on a part of the hidden tests, which are too long to be shown whole");
        }

        let requirements = judge.requirements().map_or(0, |listed| listed.list.len());
        let mut assertions = check_quotes(map.assertions, task, &tests, requirements);
        let mut doubted = assertions.iter_mut().filter(|it| it.ground == Ground::Undecided).collect_vec();
        let reviewed = if doubted.is_empty() {
            Ok(())
        } else {
            let question = questions::review(task, &tests, &doubted);
            let review = queue.ask("second opinion", || judge.consult(Role::Reviewer, &question, None).map_err(failed));
            review.map(|review| take_opinions(&review, &mut doubted))
        };
        let unmapped = tests.iter().filter(|test| assertions.iter().all(|it| !it.tests.contains(test))).count();
        if unmapped > 0 {
            inspection.skip(format!("The judge's map of fairness leaves out {}", count(unmapped, "graded test")));
        }
        let unfair = assertions.iter().filter(|assertion| assertion.ground == Ground::Unfair);
        inspection.checked.quoted_tests =
            unfair.filter_map(|it| Some((it.code.clone(), inspection.locate_quote(&it.code)?))).collect();
        inspection.checked.fairness = Some(Fairness { had_sandbox, tests: tests.clone(), assertions });
        reviewed
    }

    fn estimate(&self, inspection: &Inspection, panel: &Panel, ahead: &mut WorkAhead) -> Result<()> {
        let task = inspection.task;
        let tokens = questions::map(task, &task.verifier().fail_to_pass).input_tokens(&task.prompt(), panel.steps)?;
        ahead.add_calls(2, tokens);
        Ok(())
    }
}

/// Gives one finding for each assertion that both opinions call unfair.
pub fn findings(task: &CheckedTask) -> impl Iterator<Item = Finding> {
    let assertions = task.fairness.iter().flat_map(|fairness| &fairness.assertions);
    assertions.filter(|assertion| assertion.ground == Ground::Unfair).map(|assertion| {
        let Assertion { demand, code, tests, second_opinion, fails, .. } = assertion;
        let place = if tests.is_empty() { String::new() } else { format!(", in {}", text::some_of(tests)) };
        let mut cause = format!("Nothing justifies this demand: {} (`{code}`{place}).", demand.trim_end_matches('.'));
        cause.extend(second_opinion.iter().map(|reason| format!(" The second opinion agrees: {reason}")));
        cause.extend(fails.iter().map(|id| format!(" In a run, the right solution {id} fails there.")));
        FindingKind::UNFAIR_TEST.warning(cause).at(task.quoted_tests.get(code).cloned())
    })
}

/// Gives each assertion the ground that its quotes bear out. Numbers that name nothing are dropped.
fn check_quotes(written: Vec<WrittenAssertion>, task: &Task, graded: &[String], requirements: usize) -> Vec<Assertion> {
    let files = VerifierEvidence::of_task(task).tests;
    let (prompt, code): (_, String) =
        (task.prompt(), files.files().map(|(_, file)| squeeze(&String::from_utf8_lossy(&file.bytes))).collect());
    let check = |written: WrittenAssertion| {
        let quote = written.quote.unwrap_or_default();
        let is_misquoted = written.basis == Some(Basis::Stated) && !text::has_quote(&prompt, &quote);
        let ground = match written.basis {
            Some(_) if !is_misquoted => Ground::Found,
            _ if text::has_quote(&code, &squeeze(&written.code)) => Ground::Undecided,
            _ => Ground::NotInTests,
        };
        let tests = written.tests.iter().unique().filter_map(|number| graded.get(number.checked_sub(1)?));
        Assertion {
            demand: text::brief(&written.demand),
            code: text::brief(&written.code),
            tests: tests.cloned().collect(),
            requirements: written.requirements.into_iter().filter(|it| (1..=requirements).contains(it)).collect(),
            basis: written.basis,
            quote: text::brief(&quote),
            alternative: text::brief(&written.alternative.unwrap_or_default()),
            ground,
            second_opinion: None,
            fails: Vec::new(),
        }
    };
    written.into_iter().map(check).collect()
}

fn take_opinions(review: &Review, doubted: &mut [&mut Assertion]) {
    for (assertion, number) in doubted.iter_mut().zip(1..) {
        if let Some((is_upheld, reason)) = review.on(number) {
            assertion.ground = if is_upheld { Ground::Unfair } else { Ground::Contested };
            assertion.second_opinion = Some(reason);
        }
    }
}
