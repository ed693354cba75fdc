//! Reports a judge's accuracy and its cost.

use itertools::{Itertools, chain};

use super::page::{Item, Page};
use super::words::{estimate, or_blank};
use crate::model::{Accuracy, Cells, Score, Spending, Standard, Usage};
use crate::stats::Estimate;
use crate::summary::CalibrationSummary;
use crate::util::text::{self, count};

pub fn calibration(summary: &CalibrationSummary) -> Page {
    let accuracy = &summary.accuracy;
    let mut page = Page::titled(format!("How often {} is right", accuracy.judge));
    if !summary.finished {
        page.paragraph(
            "UNFINISHED: some cases are pending, so these figures are partial. With --out, the same command resumes.",
        );
    }
    accuracy_table(&mut page, accuracy);
    let (blind, informed) = (accuracy.blind.all, accuracy.informed.all);
    let (cases, tasks) = (count(accuracy.cases, "case"), count(accuracy.tasks, "task"));
    let unsure = format!("{} blind, {} informed", blind.unsure, informed.unsure);
    let unanswered = format!("{} blind, {} informed", accuracy.cases - blind.cases, accuracy.cases - informed.cases);
    page.paragraph(format!(
        "{cases} from {tasks}. In brackets are 95% intervals, clustered by task. An unsure verdict is not right ({unsure}), \
         and a case without an answer is left out ({unanswered}). A judge that repeats the verifier scores 0 in \
         the two rows where the verifier is wrong. Mutants and rewrites are easier than real patches, so take their scores \
         as upper limits."
    ));
    let misses = summary.cases.iter().flat_map(|case| {
        let stages = [("informed", case.informed, &case.informed_reason), ("blind", case.blind, &case.blind_reason)];
        stages.into_iter().filter_map(move |(stage, verdict, reason)| {
            let verdict = verdict.filter(|verdict| !case.is_right(*verdict))?;
            let title = format!("{}: {} ({})", case.task, case.description, case.cell);
            let grade = case.grade.filter(|_| stage == "informed");
            let grade = or_blank(grade.map(|grade| format!(", with a {grade} fault")));
            Some(Item::titled(title, format!("The {stage} stage said {verdict}{grade}: {}", text::brief(reason))))
        })
    });
    page.section("Misses", misses);
    page.section("Notes", summary.notes.iter().cloned().chain(costs(&summary.spending)));
    page
}

/// The stages are scored by the calibration's own standard, and the other standard stands beside them if it differs.
pub fn accuracy_table(page: &mut Page, accuracy: &Accuracy) {
    let (other, name) = match accuracy.standard {
        Standard::Material => (accuracy.strict, "strict"),
        Standard::Strict => (accuracy.material, "material"),
    };
    let rights = |cells: &Cells| scores(cells).map(|score| score.right);
    let other = other.filter(|other| rights(other) != rights(&accuracy.informed));
    let columns = [Some(accuracy.blind), Some(accuracy.informed), other].into_iter().flatten().collect_vec();
    let cases = [
        "a right patch that passed",
        "a wrong patch that passed",
        "a wrong patch that failed",
        "a right patch that failed",
        "all",
    ];
    let row = |(at, case): (usize, &str)| {
        chain([case.into()], columns.iter().flat_map(|it| figures(scores(it)[at]))).collect()
    };
    let header = ["case", "blind", "right", "informed", "right", name, "right"];
    page.table(&header[..1 + 2 * columns.len()], 1, cases.into_iter().enumerate().map(row));
    if other.is_some() {
        let standard = accuracy.standard;
        page.paragraph(format!(
            "Both stages go by the {standard} standard. The last two columns score the informed stage \
             by the {name} one."
        ));
    }
}

/// Says in a clause how the judge fared on each kind of case.
pub fn accuracy_in_full(accuracy: &Accuracy, standard: Standard) -> String {
    let Cells { true_positive, false_positive, true_negative, false_negative, all } = accuracy.informed_under(standard);
    let [[tp, _], [fp, _], [tn, _], [fn_, _], [_, share]] =
        [true_positive, false_positive, true_negative, false_negative, all].map(figures);
    let (date, cases) = (&accuracy.date, count(all.cases, "case"));
    format!(
        "calibrated on {date}, this judge was right on {share} of {cases} with known answers: {tp} right and {fp} wrong \
         patches that passed, and {fn_} right and {tn} wrong ones that failed"
    )
}

/// Says in a clause how the judge fared on cases with known answers.
pub fn accuracy_in_brief(accuracy: Option<&Accuracy>, standard: Standard) -> String {
    accuracy.map_or("whose accuracy has not been measured".into(), |accuracy| {
        let all = accuracy.informed_under(standard).all;
        format!("which was right on {} of {} with known answers", all.right, count(all.cases, "case"))
    })
}

fn scores(cells: &Cells) -> [Score; 5] {
    [cells.true_positive, cells.false_positive, cells.true_negative, cells.false_negative, cells.all]
}

/// Gives a score as a fraction, and as a share with its interval.
fn figures(Score { right, cases, rate, low, high, .. }: Score) -> [String; 2] {
    [format!("{right}/{cases}"), estimate(Estimate { rate, low, high })]
}

pub fn costs(spending: &[Spending]) -> impl Iterator<Item = String> {
    spending.iter().map(|Spending { judge, calls, tokens: Usage { input, cached, output, .. }, estimated, dollars }| {
        let (calls, about) = (count(*calls, "call"), if *estimated { "about " } else { "" });
        let price = dollars.map_or("at an unknown price".into(), |dollars| format!("for ${dollars:.2}"));
        let tokens = format!("{about}{input} input tokens ({cached} cached) and {output} output tokens");
        format!("{judge}: {calls} with {tokens}, {price}.")
    })
}
