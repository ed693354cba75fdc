//! Draws a whole batch, with a row for each task and a column for each check.

use itertools::Itertools;
use textwrap::core::display_width;

use super::{Anchor, Chart, Colour, LABEL_LETTERS, LETTER_WIDTH, Point, WIDTH, shorten};
use crate::summary::{Grid, GridRow, Mark};

/// This many rows fit on a printed page.
const MOST_ROWS: usize = 36;
const ROW_HEIGHT: f64 = 21.0;
const HEADER_LINE_HEIGHT: f64 = 16.0;

/// `set_aside` says in the legend why a finding may ask for no action.
pub fn grid_chart(grid: &Grid, set_aside: &str) -> Chart {
    let rows = grid.rows(MOST_ROWS);
    let has_one_benchmark = grid.tasks.iter().map(|task| &task.benchmark).all_equal();
    let labels = rows.iter().map(|row| label(row, has_one_benchmark)).collect_vec();
    // A check that reached no task has no column. The method names the checks that ran.
    let is_reached =
        |check: &usize| rows.iter().flat_map(|row| &row.tasks).any(|it| it.marks[*check] != Mark::NotChecked);
    let columns = (0..grid.checks.len()).filter(is_reached).collect_vec();
    let names = columns.iter().map(|&check| shorten(&grid.checks[check], LABEL_LETTERS / 2)).collect_vec();

    let width = |text: &str| display_width(text) as f64 * LETTER_WIDTH;
    let widest = |texts: &[String]| texts.iter().map(|text| width(text)).fold(0.0, f64::max);
    let left = widest(&labels).max(widest(&names)) + 12.0;
    let step = (WIDTH - left) / columns.len().max(1) as f64;
    let x = |column: usize| left + step * (column as f64 + 0.5);
    // Names that are too wide for their columns each get a line of their own, since LaTeX cannot turn text.
    let do_names_fit = names.iter().flat_map(|name| name.rsplitn(2, ' ')).all(|line| width(line) <= step);
    let top = HEADER_LINE_HEIGHT * if do_names_fit { 2 } else { columns.len() } as f64 + 8.0;
    let header_line = |from_below: usize| top - 14.0 - HEADER_LINE_HEIGHT * from_below as f64;
    let bottom = top + ROW_HEIGHT * rows.len() as f64;

    let mut chart = Chart::new(bottom + 34.0);
    for (column, name) in names.into_iter().enumerate() {
        if do_names_fit {
            for (at, line) in name.rsplitn(2, ' ').enumerate() {
                chart.label((x(column), header_line(at)), line, Anchor::Middle, Colour::MUTED);
            }
        } else {
            let y = header_line(column);
            chart.label((x(column) - 5.0, y), name, Anchor::End, Colour::MUTED);
            chart.line((x(column), y - 5.0), (x(column), top), 1.0, Colour::GRID);
        }
    }
    for (at, (row, label)) in rows.iter().zip(labels).enumerate() {
        let y = top + ROW_HEIGHT * at as f64;
        chart.line((0.0, y), (WIDTH, y), 1.0, if at == 0 { Colour::MUTED } else { Colour::GRID });
        chart.label((1.0, y + ROW_HEIGHT / 2.0), label, Anchor::Start, Colour::TEXT);
        for (column, &check) in columns.iter().enumerate() {
            draw(&mut chart, row.marks[check], (x(column), y + ROW_HEIGHT / 2.0));
        }
    }
    chart.line((0.0, bottom), (WIDTH, bottom), 1.0, Colour::MUTED);

    let mut x = 8.0;
    for (mark, meaning) in [
        (Mark::Blocker, "blocker"),
        (Mark::Warning, "warning"),
        (Mark::SetAside, set_aside),
        (Mark::NothingFound, "nothing found"),
        (Mark::NotChecked, "not checked"),
    ] {
        draw(&mut chart, mark, (x, bottom + 20.0));
        chart.label((x + 12.0, bottom + 20.0), meaning, Anchor::Start, Colour::MUTED);
        x += width(meaning) + 36.0;
    }
    chart
}

fn label(GridRow { tasks, .. }: &GridRow, has_one_benchmark: bool) -> String {
    let first = tasks[0];
    let name = if has_one_benchmark { first.task.clone() } else { format!("{}/{}", first.benchmark, first.task) };
    let others = if tasks.len() > 1 { format!(" and {} more", tasks.len() - 1) } else { String::new() };
    shorten(&name, LABEL_LETTERS - others.len()) + &others
}

/// The marks differ in shape or weight as well as in colour, so that they can be told apart in grey.
fn draw(chart: &mut Chart, mark: Mark, at @ (x, y): Point) {
    match mark {
        Mark::Blocker => chart.line((x - 7.0, y), (x + 7.0, y), 14.0, Colour::ORANGE),
        Mark::Warning => chart.dot(at, false, Colour::ORANGE),
        Mark::SetAside => chart.dot(at, true, Colour::ORANGE),
        Mark::NothingFound => chart.dot(at, false, Colour::PALE),
        Mark::NotChecked => chart.line((x - 4.0, y), (x + 4.0, y), 1.0, Colour::MUTED),
    }
}
