//! Draws shares with their intervals, one to a row.

use textwrap::core::display_width;

use super::{AXIS_HEIGHT, Anchor, Chart, Colour, LABEL_LETTERS, LETTER_WIDTH, WIDTH, shorten};
use crate::report::words::estimate;

const ROW_HEIGHT: f64 = 24.0;
const FIGURES_WIDTH: f64 = 150.0;
const GROUP_LETTERS: usize = 84;

pub struct IntervalRow {
    /// Neighbouring rows with the same group get it as a title.
    pub group: Option<String>,
    pub label: String,
    /// The estimate is a share or a difference of two shares. A row without one has no mark.
    pub estimate: Option<f64>,
    pub low: f64,
    pub high: f64,
    pub colour: Colour,
    pub is_hollow: bool,
}

impl IntervalRow {
    pub fn new(label: impl Into<String>, estimate: Option<f64>, low: f64, high: f64) -> Self {
        Self { group: None, label: label.into(), estimate, low, high, colour: Colour::BLUE, is_hollow: false }
    }
}

/// `axis` is the title of the horizontal axis.
pub fn interval_chart(axis: &str, rows: &[IntervalRow]) -> Chart {
    let groups: Vec<_> = rows.chunk_by(|a, b| a.group == b.group).collect();
    let titles = groups.iter().filter(|rows| rows.iter().any(|row| row.group.is_some())).count();
    let bottom = (rows.len() + titles) as f64 * ROW_HEIGHT + 6.0;
    let longest = rows.iter().map(|row| display_width(&shorten(&row.label, LABEL_LETTERS))).max().unwrap_or(0);
    let indent = if titles > 0 { 12.0 } else { 1.0 };
    let (left, right) = (indent + longest as f64 * LETTER_WIDTH + 20.0, WIDTH - FIGURES_WIDTH);
    let ticks = ticks(rows);
    let [first, last] = [ticks.first(), ticks.last()].map(|tick| tick.copied().unwrap_or_default());
    let x = |share: f64| left + (right - left) * ((share - first) / (last - first)).clamp(0.0, 1.0);

    let mut chart = Chart::new(bottom + AXIS_HEIGHT);
    for &tick in &ticks {
        chart.tick((x(tick), bottom), format!("{}%", (tick * 1000.0).round() / 10.0));
    }
    chart.label(((left + right) / 2.0, bottom + 37.0), axis, Anchor::Middle, Colour::MUTED);

    let mut top = 0.0;
    for rows in groups {
        if let Some(group) = rows.first().and_then(|row| row.group.as_ref()) {
            chart.title((1.0, top + ROW_HEIGHT * 0.6), shorten(group, GROUP_LETTERS));
            top += ROW_HEIGHT;
        }
        let end = top + rows.len() as f64 * ROW_HEIGHT;
        for &tick in &ticks {
            chart.line((x(tick), top), (x(tick), end), 1.0, if tick == 0.0 { Colour::MUTED } else { Colour::GRID });
        }
        for row in rows {
            let y = top + ROW_HEIGHT / 2.0;
            chart.label((indent, y), shorten(&row.label, LABEL_LETTERS), Anchor::Start, Colour::TEXT);
            chart.label((WIDTH - 1.0, y), estimate(row.estimate, row.low, row.high), Anchor::End, Colour::TEXT);
            if let Some(estimate) = row.estimate {
                chart.line((x(row.low), y), (x(row.high), y), 2.0, row.colour);
                for limit in [x(row.low), x(row.high)] {
                    chart.line((limit, y - 4.0), (limit, y + 4.0), 1.5, row.colour);
                }
                chart.dot((x(estimate), y), row.is_hollow, row.colour);
            }
            top += ROW_HEIGHT;
        }
    }
    chart.line((left, bottom), (right, bottom), 1.0, Colour::MUTED);
    chart
}

/// Chooses at least two round values for the axis, which together span zero and every interval.
fn ticks(rows: &[IntervalRow]) -> Vec<f64> {
    let drawn = rows.iter().filter(|row| row.estimate.is_some());
    let (low, high) = drawn.fold((0.0, 0.01), |(low, high), row| (row.low.min(low), row.high.max(high)));
    let (low, high) = (low.max(-1.0), high.min(1.0));
    let step = [0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2].into_iter().find(|step| (high - low) / step <= 7.0);
    let step = step.unwrap_or(0.5);
    ((low / step).floor() as i32..=(high / step).ceil() as i32).map(|n| f64::from(n) * step).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_axis_spans_zero_and_every_interval() {
        let ticks = |low, high| ticks(&[IntervalRow::new("a", Some(low), low, high)]);
        assert_eq!(ticks(0.02, 0.19).len(), 5);
        assert_eq!(ticks(-0.9, 0.7), [-1.0, -0.5, 0.0, 0.5, 1.0]);
        assert_eq!(ticks(0.0, 0.0).last(), Some(&0.01));
    }

    #[test]
    fn any_rows_give_well_formed_svg_whose_labels_are_text() {
        let label = "</text><a>&\"\u{0}\u{ffff}";
        for rows in [vec![], vec![IntervalRow::new(label, None, 0.0, 1.0), IntervalRow::new("b", Some(0.1), 0.0, 0.3)]]
        {
            let svg = interval_chart(label, &rows).svg(label);
            let document = roxmltree::Document::parse(&svg).unwrap();
            assert!(!svg.contains("NaN") && !document.descendants().any(|node| node.has_tag_name("a")));
            assert_eq!(svg.matches("<circle").count(), rows.len() / 2);
        }
    }
}
