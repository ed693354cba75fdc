//! Shows who is ahead, and how well the tasks tell configurations apart.

use itertools::Itertools;

use super::efficiency::amount;
use super::{BoardColumn, Page, table};
use crate::report::words::{or_blank, percent};
use crate::summary::board::{Board, ConfigPair, GAP_TO_PLAN_FOR, Inversion, Measure, Separation};
use crate::util::text::{self, count};

const MOST_INVERSIONS: usize = 10;

pub fn leads(page: &mut Page, board: &Board) {
    if board.pairs.is_empty() {
        return;
    }
    let pairs = &board.pairs;
    let tokens = |pair: &ConfigPair| {
        let [first, second] = pair.median_output_tokens.map(|it| it.map(|n| amount(Measure::OutputTokens, n)));
        Some(format!("{} : {}", first?, second?))
    };
    page.heading("Who is ahead");
    let columns: [BoardColumn<ConfigPair>; _] = [
        ("first", &|pair| Some(name(board, pair.first))),
        ("second", &|pair| Some(name(board, pair.second))),
        ("tasks", &|pair| Some(pair.tasks.to_string())),
        ("wins", &|pair| Some(format!("{} : {}", pair.first_wins, pair.second_wins))),
        ("lead", &|pair| Some(format!("{} ({})", points(pair.lead.difference?), range(pair)))),
        ("clear", &|pair| Some(if pair.clear { "yes" } else { "no" }.into())),
        ("tokens", &|pair| tokens(pair).filter(|_| pairs.iter().any(|pair| pair.same_model))),
    ];
    table(page, pairs, 2, &columns);
    let rule = match board.all_pairs {
        1 => "It is clear when that excludes zero.".into(),
        all => format!("It is clear when it holds even though all {all} pairs are compared at once."),
    };
    page.paragraph(format!(
        "Wins are the shared tasks on which each did better. A lead is in points on those shared tasks, with its \
         95% interval. {rule}"
    ));
    let needs_explaining = |pair: &&ConfigPair| !pair.clear && (pair.same_model || (pair.first, pair.second) == (0, 1));
    page.list(pairs.iter().filter(needs_explaining).map(|pair| why_unclear(board, pair)));

    let groups = board.groups.iter().filter(|members| members.len() > 1 && board.all_pairs > 1);
    let names = groups.map(|members| members.iter().map(|member| name(board, *member)).join(", "));
    page.list(names.map(|names| format!("Cannot be told apart: {names}.")));
}

fn why_unclear(board: &Board, pair: &ConfigPair) -> String {
    let (first, second) = (name(board, pair.first), name(board, pair.second));
    if pair.tasks == 0 {
        return format!("{first} and {second} share no task, so nothing can be concluded.");
    }
    if pair.lead.excludes_zero() {
        return format!(
            "The gap between {first} and {second} holds by itself, but among so many pairs it could be luck."
        );
    }
    let gap = GAP_TO_PLAN_FOR * 100.0;
    let needed = pair.tasks_needed.filter(|needed| *needed > pair.tasks);
    let advice = or_blank(needed.map(|n| format!(" Finding a gap of {gap:.0} points would take about {n} tasks.")));
    let (tasks, range) = (count(pair.tasks, "task"), range(pair));
    format!("On {tasks}, {first} cannot be told from {second}: its lead could be anything from {range} points.{advice}")
}

pub fn separation(page: &mut Page, board: &Board) {
    let Some(Separation { spread, tasks, never_solved, always_solved, inverted }) = &board.separation else { return };
    page.heading("How well the tasks separate");
    let (spread, clear) = (spread * 100.0, board.clear_pairs);
    let (pairs, tasks) = (count(board.all_pairs, "pair"), count(*tasks, "task"));
    page.paragraph(format!(
        "Scores span {spread:.1} points, and the lead is clear in {clear} of {pairs}. Of the {tasks} that two or more \
         configurations ran:"
    ));
    let listed = |what: &str, tasks: &[String]| match tasks.len() {
        0 => format!("{what}: none."),
        // Some benchmarks' ids fill a line each.
        n if tasks.iter().any(|task| task.len() > 60) => format!("{what}: {n}, which the JSON lists."),
        n => format!("{what}: {n} ({}).", text::some_of(tasks)),
    };
    page.list([
        listed("Solved by nobody", never_solved),
        listed("Solved every time", always_solved),
        format!("Passed more often by the lower half of the board than by the upper: {}.", inverted.len()),
    ]);
    // With one trial on each side, an inversion is as likely as not to be chance.
    let unlikely: Vec<_> = inverted.iter().filter(|task| task.chance < 0.4).take(MOST_INVERSIONS).collect();
    if !unlikely.is_empty() {
        let passed = |[passes, trials]: [usize; 2]| Some(format!("{passes}/{trials}"));
        let columns: [BoardColumn<&Inversion>; _] = [
            ("worth an audit", &|task| Some(task.task.clone())),
            ("upper", &|task| passed(task.strong)),
            ("lower", &|task| passed(task.weak)),
            ("chance", &|task| Some(percent(task.chance))),
        ];
        table(page, &unlikely, 1, &columns);
        page.paragraph(
            "Chance is how often equal halves would differ so much on one task. Among many tasks, some will by luck.",
        );
    }
}

fn name(board: &Board, position: usize) -> String {
    board.configs.get(position).map(|row| row.name.clone()).unwrap_or_default()
}

fn range(pair: &ConfigPair) -> String {
    format!("{} to {}", points(pair.lead.low), points(pair.lead.high))
}

fn points(share: f64) -> String {
    format!("{:+.1}", share * 100.0)
}
