//! Shows the scores after correcting for the verifier's errors.

use itertools::Itertools;

use super::{BoardColumn, Page, SCORE_AXIS, interval, table};
use crate::report::chart::{Colour, IntervalRow, interval_chart};
use crate::stats::Estimate;
use crate::summary::board::{Board, BoardRow};
use crate::util::text::{self, count};

pub fn add(page: &mut Page, board: &Board) {
    let Some(audit) = &board.audit else { return };
    page.heading("Audited scores");
    let columns: [BoardColumn<BoardRow>; _] = [
        ("configuration", &|row| Some(row.name.clone())),
        ("judged", &|row| Some(row.audited.as_ref().map_or(0, |it| it.trials).to_string())),
        ("FP", &|row| Some(row.audited.as_ref()?.false_positives.to_string())),
        ("FN", &|row| Some(row.audited.as_ref()?.false_negatives.to_string())),
        ("recorded", &|row| interval(row.score)),
        ("audited", &|row| interval(row.audited.as_ref()?.score)),
        ("unflagged tasks", &|row| interval(row.without_flagged_tasks?)),
    ];
    table(page, &board.configs, 1, &columns);
    let (judges, flagged) = (audit.judges.iter().join("; "), Vec::from_iter(&audit.flagged_tasks));
    let (tasks, names) = (count(flagged.len(), "flagged task"), text::some_of(&flagged));
    let flags = match flagged.len() {
        0 => "The audit flagged no task.".into(),
        _ => format!("The last column is the recorded score without {tasks}: {names}."),
    };
    page.paragraph(format!(
        "An audited score is the share of correct patches according to the judge ({judges}), or to a reviewer \
         where one decided. Each configuration is corrected from its own judged trials only, and its interval \
         allows for the choice of both tasks and audited trials. {flags}"
    ));

    let audited = || board.configs.iter().filter_map(|row| Some((row, row.audited.as_ref()?)));
    let moved = audited().filter(|(_, it)| it.rank != it.recorded_rank);
    let moves = moved.map(|(row, it)| format!("{} goes from rank {} to {}.", row.name, it.recorded_rank, it.rank));
    if audited().count() > 1 {
        let has_moves = moves.clone().count() > 0;
        let changed = "Ranks among the audited configurations change. They go by the estimates, so mind the intervals.";
        page.paragraph(if has_moves { changed } else { "No rank changes among the audited configurations." });
        page.list(moves);
    }
    let rows: Vec<_> = audited().flat_map(|(row, it)| chart_rows(row, it.score)).collect();
    if !rows.is_empty() {
        let caption =
            "Scores as recorded (hollow) and with the verifier's errors put right (solid), with 95% intervals.";
        page.figure("audited-scores", caption, interval_chart(SCORE_AXIS, &rows));
    }
}

fn chart_rows(row: &BoardRow, audited: Estimate) -> [IntervalRow; 2] {
    let recorded = IntervalRow::in_group(&row.name, "recorded", row.score, Colour::BLUE);
    [IntervalRow { is_hollow: true, ..recorded }, IntervalRow::in_group(&row.name, "audited", audited, Colour::ORANGE)]
}
