//! Shows what the judge added to a check: the rates of its solutions, its maps of fairness, and how far to trust it.

use itertools::{Itertools, chain};

use super::to_fix::{SOURCES, name};
use crate::model::{Assertion, Basis, CheckJudge, ExperimentResult, Ground, Ruling, Standard};
use crate::report::calibration::{accuracy_in_brief, accuracy_in_full, costs};
use crate::report::page::{Item, Page, cells};
use crate::report::words::{or_blank, rate_with_counts};
use crate::summary::{CheckSummary, FairnessMap, LeftOut, RequirementRow, SolutionRates, SurvivorSetApart};
use crate::util::text::{self, count};

const NOT_REAL_AGENTS: &str = "A model wrote these solutions to find faults, so the rates are not those of real agents, \
    and vaudit never pools them with real trials. In brackets are 95% intervals, clustered by task.";

pub fn rates(page: &mut Page, summary: &CheckSummary) {
    let batches =
        summary.batches.iter().filter_map(|batch| Some((&batch.name, batch.solutions.as_ref()?))).collect_vec();
    if batches.is_empty() {
        return;
    }
    let row = |(name, rates): &(&String, &SolutionRates)| {
        let [wrong, right] = [&rates.wrong_passed, &rates.right_failed].map(rate_with_counts);
        cells![name, rates.tasks, wrong, right, rates.left_out.total()]
    };
    page.table(
        &["batch", "tasks", "wrong solutions that passed", "right ones that failed", "left out"],
        1,
        batches.iter().map(row),
    );
    let sum = |cause: fn(&LeftOut) -> usize| batches.iter().map(|(_, rates)| cause(&rates.left_out)).sum::<usize>();
    let causes = [
        (sum(|it| it.unusable), "with no usable reply or no change"),
        (sum(|it| it.did_not_build), "that did not build"),
        (sum(|it| it.no_result), "with no clear result"),
        (sum(|it| it.unproven), "not shown to be right or wrong"),
    ];
    let causes =
        causes.iter().filter(|(number, _)| *number > 0).map(|(number, cause)| format!("{number} {cause}")).join(", ");
    page.legend(format!(
        "{NOT_REAL_AGENTS}{}",
        or_blank((!causes.is_empty()).then(|| format!(" Left out: {causes}.")))
    ));
}

/// Says in one sentence how far the judge's findings can be trusted.
pub fn trust(page: &mut Page, judge: &CheckJudge) {
    page.paragraph(format!(
        "That a solution is right or a test unfair is an estimate by a judge ({}), {}; a witness script proves each \
         wrong solution.",
        judge.name,
        accuracy_in_brief(judge.calibration.as_ref(), Standard::Material)
    ));
}

pub fn about_the_judge(page: &mut Page, judge: &CheckJudge) {
    let accuracy = judge
        .calibration
        .as_ref()
        .map_or("this judge is uncalibrated".into(), |it| accuracy_in_full(it, Standard::Material));
    let sentences = chain!(
        [format!("The model's answers come from {}.", judge.name)],
        judge.note.clone(),
        [format!("They are an estimate, not the truth: {accuracy}.")],
        ["A run of a witness proves that a wrong solution differs from the reference. That a solution is right, a test \
          unfair or a behaviour required is the model's opinion, on which people often disagree too."
            .into()],
    );
    page.paragraph(sentences.collect_vec().join(" "));
    page.list(costs(&judge.spending).chain(judge.downgrades.iter().map(|downgrade| format!("{downgrade}."))));
}

pub fn survivors_set_apart(page: &mut Page, summary: &CheckSummary, most: usize) {
    let items = summary.tasks.iter().flat_map(|task| {
        task.survivors_set_apart.iter().map(|SurvivorSetApart { id, description, ruling, reason }| {
            let why = match ruling {
                Ruling::Right => "The judge finds no requirement broken.",
                Ruling::Unusable => "The judge gave no usable answer.",
                _ => "No witness proves that it breaks a requirement.",
            };
            let name = name(summary, &task.batch, &task.task);
            if summary.public {
                return Item::titled(format!("{name}, {id}"), why.into());
            }
            let title = format!("{name}, {id}: {description}");
            Item::titled(title, format!("{why} {}", text::brief(&or_blank(reason.as_ref()))).trim_end().into())
        })
    });
    page.capped("Surviving mutants that are no findings", items.collect_vec().into_iter(), most, SOURCES);
}

/// The demands with no ground come first.
pub fn fairness(page: &mut Page, title: &str, map: &FairnessMap) {
    page.heading(format!("{title}{}", if map.had_sandbox { "" } else { " (judged with no sandbox)" }));
    let assertions =
        map.assertions.iter().sorted_by_key(|it| (it.ground != Ground::Unfair, it.ground == Ground::Found));
    page.table(
        &["the tests demand", "ground", "tests"],
        3,
        assertions.map(|it| cells![it.demand, ground(it), tests(&it.tests)]),
    );
    if map.requirements.is_empty() {
        return;
    }
    let row = |RequirementRow { text, tests: names, omission, .. }: &RequirementRow| {
        let result = omission.map_or("-", |result| if result == ExperimentResult::Passed { "PASSES" } else { "fails" });
        cells![text, tests(names), result]
    };
    page.table(&["the prompt requires", "tests", "a solution without it"], 3, map.requirements.iter().map(row));
}

fn ground(assertion: &Assertion) -> String {
    let second_opinion = or_blank(assertion.second_opinion.as_ref());
    match (assertion.ground, assertion.basis) {
        (Ground::Found, Some(Basis::Stated)) => format!("\"{}\"", assertion.quote),
        (Ground::Found, Some(Basis::EarlierBehaviour)) => "earlier behaviour".into(),
        (Ground::Found, _) => "implied".into(),
        (Ground::Unfair, _) => format!("NONE. {second_opinion}"),
        (Ground::Contested, _) => format!("only the second opinion finds one. {second_opinion}"),
        (Ground::Undecided, _) => "none, but no second opinion confirms that".into(),
        (Ground::NotInTests, _) => "none, but the tests lack the line that the judge quotes".into(),
    }
}

fn tests(names: &[String]) -> String {
    match names {
        [] => "none".into(),
        [only] => only.clone(),
        [first, others @ ..] => format!("{first} and {}", count(others.len(), "other")),
    }
}
