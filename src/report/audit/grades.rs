//! Writes the parts of an audit's report that come from graded faults.

use itertools::Itertools;

use crate::model::{FaultGrade, Standard};
use crate::report::page::{Item, Page, cells};
use crate::report::words::estimate;
use crate::summary::{BenchmarkSummary, Summary, TrialRow};
use crate::util::text::{self, count};

/// Gives the strict rate, and the references' own faults.
pub fn standards(page: &mut Page, summary: &Summary) {
    let sources = summary.audits.iter().filter(|source| source.method.grades_faults);
    let graded: Vec<_> =
        sources.flat_map(|source| summary.benchmarks_of(source)).filter(|it| it.rates.judged > 0).collect();
    if graded.is_empty() {
        return;
    }
    let row = |BenchmarkSummary { name, standard, strict, references, .. }: &&BenchmarkSummary| {
        let of_judged = |n| if references.judged == 0 { "n/a".into() } else { format!("{n} of {}", references.judged) };
        let rate = estimate(strict.false_positive.estimate);
        cells![name, standard, rate, of_judged(references.faulty), of_judged(references.with_any_fault)]
    };
    page.table(
        &["benchmark", "standard", "strict FP", "faulty references", "with any fault"],
        2,
        graded.iter().map(row),
    );
    page.paragraph(
        "The material standard counts a pass as wrong only for a fault that a maintainer would refuse, and the strict \
         one for any fault. The references were judged in the same way, and a faulty one has a material fault.",
    );
    page.list(graded.into_iter().filter_map(details));
}

fn details(BenchmarkSummary { name, grades, references, .. }: &BenchmarkSummary) -> Option<String> {
    let (material, contested, minor) = (grades.material, grades.contested, grades.minor);
    let worst = format!(
        "The worst fault was material in {}, contested in {contested} and minor in {minor}.",
        count(material, "passing trial")
    );
    let sentences = [
        (material + contested + minor, worst),
        (
            grades.shared_with_reference,
            format!(
                "The reference seems to share a fault of {}.",
                count(grades.shared_with_reference, "false positive")
            ),
        ),
        (
            grades.without_second_opinion,
            format!(
                "For {}, a second opinion was unsure or failed, which left the grade.",
                count(grades.without_second_opinion, "trial")
            ),
        ),
        (references.unjudged, format!("{} got no verdict.", count(references.unjudged, "reference"))),
    ];
    let sentences: Vec<_> = sentences.into_iter().filter(|(n, _)| *n > 0).map(|(_, sentence)| sentence).collect();
    (!sentences.is_empty()).then(|| format!("{name}: {}", sentences.join(" ")))
}

/// Lists the passing trials whose verdict a contested fault would change.
pub fn contested(page: &mut Page, summary: &Summary, most: usize) {
    let is_material = |row: &TrialRow| {
        summary.benchmarks.iter().any(|it| it.name == row.benchmark && it.standard == Standard::Material)
    };
    let item = |row: &TrialRow| {
        let fault = row.faults.iter().find(|fault| fault.grade == Some(FaultGrade::Contested))?;
        let claim = (!summary.public).then(|| text::brief(&fault.text));
        let text = claim.into_iter().chain([format!("Contested, because {}.", fault.cause?)]).join(" ");
        Some(Item::titled(format!("{}/{}, trial {}", row.benchmark, row.task, row.trial), text))
    };
    let rows = summary.trials.iter().filter(|row| row.grade() == Some(FaultGrade::Contested) && is_material(row));
    let items: Vec<_> = rows.filter_map(item).collect();
    page.capped("Contested: not counted, and first in `vaudit review`", items.into_iter(), most, super::SOURCES);
}
