//! Shows tokens, time and cost.

use super::{BoardColumn, Page, table};
use crate::report::chart::scatter::{self, ScatterMark};
use crate::summary::board::{Board, BoardRow, Measure};

pub fn add(page: &mut Page, board: &Board) {
    let (rows, has_others) = (&board.configs, board.configs.len() > 1);
    if !rows.iter().any(|row| Measure::ALL.iter().any(|measure| row.efficiency.median(*measure).is_some())) {
        return;
    }
    page.heading("Efficiency");
    let columns: [BoardColumn<BoardRow>; _] = [
        ("configuration", &|row| Some(row.name.clone())),
        ("output tokens", &|row| Some(median(row, has_others, Measure::OutputTokens))),
        ("time", &|row| Some(median(row, has_others, Measure::Seconds))),
        ("cost", &|row| Some(median(row, has_others, Measure::Cost))),
        ("cost per solve", &|row| Some(cost_per_solve(row))),
    ];
    table(page, rows, 1, &columns);
    page.paragraph(format!(
        "The first three are medians per trial; a count in brackets says that only so many trials have a figure. \
         Cost per solve is the mean cost of a trial, failures included, over the score, and needs every trial's cost.{}",
        if has_others { " A star marks the Pareto front: nobody scores as much for less." } else { "" }
    ));
    Measure::ALL.into_iter().for_each(|measure| figure(page, board, measure));
}

fn figure(page: &mut Page, board: &Board, measure: Measure) {
    let (name, noun, unit_name, unit) = match measure {
        Measure::OutputTokens => ("score-by-tokens", "output tokens", "thousands", 1e3),
        Measure::Seconds => ("score-by-time", "time", "minutes", 60.0),
        Measure::Cost => ("score-by-cost", "cost", "US dollars", 1.0),
    };
    let mark = |row: &BoardRow| {
        let amount = row.efficiency.median(measure)? / unit;
        let is_on_front = row.efficiency.pareto_fronts.contains(&measure);
        Some(ScatterMark { label: row.name.clone(), rank: row.rank?, amount, score: row.score, is_on_front })
    };
    let marks: Vec<_> = board.configs.iter().filter_map(mark).collect();
    let absent = match board.configs.len() - marks.len() {
        0 => String::new(),
        n => format!(" Not shown, for want of a figure: {n} of {}.", board.configs.len()),
    };
    if marks.len() > 1 {
        let caption =
            format!("Score against {noun}, with 95% intervals. The line joins the Pareto front (solid dots).{absent}");
        page.figure(name, caption, scatter::chart(&format!("Median {noun} per trial ({unit_name})"), &marks));
    }
}

fn median(row: &BoardRow, has_others: bool, measure: Measure) -> String {
    let Some(value) = row.efficiency.median(measure) else { return "unknown".into() };
    let trials = row.efficiency.measured.get(&measure).copied().unwrap_or(0);
    let star = if has_others && row.efficiency.pareto_fronts.contains(&measure) { "*" } else { "" };
    let basis = if trials < row.trials { format!(" ({trials} of {})", row.trials) } else { String::new() };
    format!("{star}{}{basis}", amount(measure, value))
}

fn cost_per_solve(row: &BoardRow) -> String {
    let dollars = |cost| amount(Measure::Cost, cost);
    match (row.efficiency.cost_per_solve, row.efficiency.cost_per_solve_limits) {
        (Some(cost), Some([low, high])) => format!("{} ({}-{})", dollars(cost), dollars(low), dollars(high)),
        (Some(cost), None) => dollars(cost),
        (None, _) if row.passes == 0 => "no solve".into(),
        (None, _) => "unknown".into(),
    }
}

pub fn amount(measure: Measure, value: f64) -> String {
    match measure {
        Measure::OutputTokens if value >= 1000.0 => format!("{:.1}k", value / 1000.0),
        Measure::OutputTokens => format!("{value:.0}"),
        Measure::Seconds if value >= 120.0 => format!("{:.1} min", value / 60.0),
        Measure::Seconds => format!("{value:.0} s"),
        Measure::Cost if value > 0.0 && value < 0.1 => format!("${value:.4}"),
        Measure::Cost => format!("${value:.2}"),
    }
}
