//! Writes the parts of an audit's report that come from human review.

use itertools::{Itertools, chain};

use crate::report::page::{Page, cells};
use crate::report::words::percent;
use crate::summary::{BenchmarkSummary, Summary};
use crate::util::text::{self, count};

/// Adds the judge's agreement with the reviewers, which belongs under the heading about the judge.
pub fn agreement(page: &mut Page, summary: &Summary) {
    let rows = summary.benchmarks.iter().filter_map(|benchmark| {
        let corrected = benchmark.corrected.as_ref()?;
        let cells = corrected.cells.iter().map(|it| format!("{}/{} (of {})", it.agreed, it.reviewed, it.trials));
        let all = format!("{}/{}", corrected.agreed, corrected.reviewed);
        let weighted = corrected.agreement.map_or("n/a".into(), percent);
        Some(chain!(cells![benchmark.name], cells, [all, weighted]).collect())
    });
    let rows: Vec<_> = rows.collect();
    if !rows.is_empty() {
        page.paragraph("The judge's agreement with the reviewers in each cell of the random sample, with the cell's size in brackets. The last column weights the cells by size.");
        page.table(&["benchmark", "TP", "FP", "TN", "FN", "all", "weighted"], 1, rows);
    }
    page.list(summary.benchmarks.iter().filter_map(caveats));
}

fn caveats(benchmark: &BenchmarkSummary) -> Option<String> {
    let labels = benchmark.labelling.as_ref()?;
    let reviewers = text::some_of(&Vec::from_iter(&labels.reviewers));
    let counted = [
        (labels.labelled, format!("Labelled by {reviewers}")),
        (labels.outside, "Outside the random sample, so correcting nothing".into()),
        (labels.waiting, "Of those, drawn but waiting behind a trial that has no label".into()),
        (labels.unsure, "Unsure or tied, so taken to be like the rest of the cell".into()),
        (labels.revised, "Decided otherwise later, where the first decision counts".into()),
        (labels.seen_before, "Met in the flagged queue before being drawn, so not blind".into()),
        (labels.shared, format!("Drawn for several reviewers, who were unanimous on {}", labels.unanimous)),
        (labels.lapsed, "Lapsed, as the prompt or the patch changed".into()),
    ];
    let counted = counted.iter().filter(|(n, _)| *n > 0).map(|(n, what)| format!("{what}: {}.", count(*n, "trial")));
    let cells = benchmark.corrected.iter().flat_map(|corrected| &corrected.cells);
    let unreviewed = cells.filter(|cell| cell.trials > 0 && cell.reviewed == 0).map(|cell| {
        format!("No {} is reviewed yet, so that cell takes the judge's word and widens the interval.", cell.outcome)
    });
    Some(format!("{}: {}", benchmark.name, counted.chain(unreviewed).join(" ")))
}
