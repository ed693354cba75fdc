//! Lays a leaderboard out as a page or as CSV.

mod audited;
mod behaviour;
mod comparisons;
mod efficiency;

use std::collections::BTreeMap;

use anyhow::Result;
use itertools::Itertools;

use super::chart::scatter::SCORE_AXIS;
use super::chart::{IntervalRow, interval_chart};
use super::page::Page;
use super::render::{CsvColumn, columns_csv};
use super::words::{estimate, or_blank};
use crate::model::TrialStatus;
use crate::stats::Estimate;
use crate::summary::board::{Board, BoardRow};
use crate::util::text::count;

pub fn board(board: &Board) -> Page {
    let mut page = Page::default();
    scores(&mut page, board);
    comparisons::leads(&mut page, board);
    audited::add(&mut page, board);
    efficiency::add(&mut page, board);
    comparisons::separation(&mut page, board);
    behaviour::add(&mut page, board);
    page.section("Notes", board.notes.iter().cloned());
    page
}

fn scores(page: &mut Page, board: &Board) {
    let (configs, tasks) = (count(board.configs.len(), "configuration"), count(board.tasks, "task"));
    let agent = or_blank(board.agent.as_ref().map(|agent| format!(", under {agent}")));
    page.heading(format!("Leaderboard: {configs} on {tasks}{agent}"));
    let k = board.configs.iter().find_map(|row| Some(row.pass_at_k.as_ref()?.k));
    let columns: [BoardColumn<BoardRow>; _] = [
        ("rank", &|row| row.rank.map(|rank| rank.to_string())),
        ("configuration", &|row| Some(row.name.clone())),
        ("tasks", &|row| Some(row.tasks.to_string())),
        ("passed", &|row| Some(format!("{}/{}", row.passes, row.trials))),
        ("score", &|row| interval(row.score)),
        ("re-run", &|row| row.rerun_margin.map(|margin| format!("+/-{:.1}", margin * 100.0))),
        ("pass@k", &|row| interval(row.pass_at_k.as_ref()?.estimate)),
        ("on shared tasks", &|row| interval(row.on_shared_tasks).filter(|_| board.shared_tasks < board.tasks)),
    ];
    table(page, &board.configs, 2, &columns);
    let has_margin = board.configs.iter().any(|row| row.rerun_margin.is_some());
    let margin = or_blank(has_margin.then_some(" The re-run margin allows only for running the same tasks again."));
    let k = or_blank(k.map(|k| format!(" pass@k is for k = {k}, where every task has that many scored trials.")));
    page.paragraph(format!(
        "A score is the mean over tasks of the share of trials that passed. In brackets are 95% intervals, which \
         allow for the choice of tasks.{margin}{k}"
    ));
    if board.shared_tasks < board.tasks {
        page.paragraph(format!(
            "The configurations were not scored on the same tasks: all of them share {} of the {}. Go by the \
             paired leads, not by the ranks.",
            board.shared_tasks, board.tasks
        ));
    }
    page.list(board.configs.iter().filter_map(unfinished_trials));
    let rows = board.configs.iter().map(|row| IntervalRow::new(&row.name, row.score)).collect_vec();
    page.figure("scores", "Scores, with 95% intervals over tasks.", interval_chart(SCORE_AXIS, &rows));
}

fn unfinished_trials(row: &BoardRow) -> Option<String> {
    let sentence = |start: &str, statuses: &BTreeMap<TrialStatus, usize>| {
        let parts = statuses.iter().map(|(status, n)| count(*n, &noun(*status))).join(", ");
        (!parts.is_empty()).then(|| format!("{start} {parts}"))
    };
    let parts = [sentence("counted as failing:", &row.stopped), sentence("left out:", &row.excluded)];
    let parts = parts.into_iter().flatten().join("; ");
    (!parts.is_empty()).then(|| format!("{}, {parts}.", row.name))
}

fn noun(status: TrialStatus) -> String {
    match status {
        TrialStatus::NoResult => "missing result".into(),
        TrialStatus::AgentLimit => "spent budget".into(),
        other => other.to_string().replace('_', " "),
    }
}

type BoardColumn<'a, T> = (&'static str, &'a dyn Fn(&T) -> Option<String>);

/// The first `names` columns hold names and the rest hold figures. A column without any figure is left out.
fn table<T>(page: &mut Page, rows: &[T], names: usize, columns: &[BoardColumn<T>]) {
    let with_figures = columns.iter().skip(names).filter(|(_, cell)| rows.iter().any(|row| cell(row).is_some()));
    let (header, cells): (Vec<_>, Vec<_>) = columns.iter().take(names).chain(with_figures).copied().unzip();
    let row = |row| cells.iter().map(|cell| cell(row).unwrap_or("n/a".into())).collect();
    page.table(&header, names, rows.iter().map(row));
}

fn interval(share: Estimate) -> Option<String> {
    share.rate.map(|_| estimate(share))
}

/// Writes a row for each configuration, with a blank for what is unknown.
pub fn board_csv(board: &Board) -> Result<String> {
    let columns: [CsvColumn<BoardRow>; _] = [
        ("rank", |row| or_blank(row.rank)),
        ("model", |row| or_blank(row.config.model.as_ref())),
        ("agent", |row| or_blank(row.config.agent.as_ref())),
        ("effort", |row| or_blank(row.config.effort.as_ref())),
        ("tasks", |row| row.tasks.to_string()),
        ("trials", |row| row.trials.to_string()),
        ("passes", |row| row.passes.to_string()),
        ("excluded", |row| row.excluded.values().sum::<usize>().to_string()),
        ("score", |row| or_blank(row.score.rate)),
        ("low", |row| or_blank(row.score.rate.map(|_| row.score.low))),
        ("high", |row| or_blank(row.score.rate.map(|_| row.score.high))),
        ("rerun_margin", |row| or_blank(row.rerun_margin)),
        ("k", |row| or_blank(row.pass_at_k.as_ref().map(|it| it.k))),
        ("pass_at_k", |row| or_blank(row.pass_at_k.as_ref().and_then(|it| it.estimate.rate))),
        ("on_shared_tasks", |row| or_blank(row.on_shared_tasks.rate)),
        ("audited_score", |row| or_blank(row.audited.as_ref().and_then(|it| it.score.rate))),
        ("audited_low", |row| or_blank(row.audited.as_ref().map(|it| it.score.low))),
        ("audited_high", |row| or_blank(row.audited.as_ref().map(|it| it.score.high))),
        ("audited_rank", |row| or_blank(row.audited.as_ref().map(|it| it.rank))),
        ("without_flagged_tasks", |row| or_blank(row.without_flagged_tasks.and_then(|it| it.rate))),
        ("median_output_tokens", |row| or_blank(row.efficiency.median_output_tokens)),
        ("median_seconds", |row| or_blank(row.efficiency.median_seconds)),
        ("median_cost", |row| or_blank(row.efficiency.median_cost)),
        ("cost_per_solve", |row| or_blank(row.efficiency.cost_per_solve)),
    ];
    columns_csv(&board.configs, columns)
}
