//! Draws shares with their intervals, one to a row.

use textwrap::core::display_width;

use super::{AXIS_HEIGHT, Anchor, Chart, Colour, LABEL_LETTERS, LETTER_WIDTH, WIDTH, shorten};
use crate::report::words::estimate;
use crate::stats::Estimate;

const ROW_HEIGHT: f64 = 24.0;
const FIGURES_WIDTH: f64 = 150.0;
const GROUP_LETTERS: usize = 84;

#[derive(Clone)]
pub struct IntervalRow {
    /// Neighbouring rows with the same group get it as a title.
    pub group: Option<String>,
    pub label: String,
    /// A row whose share is unknown has no mark.
    pub share: Estimate,
    pub colour: Colour,
    pub is_hollow: bool,
}

impl IntervalRow {
    pub fn new(label: &str, share: Estimate) -> Self {
        Self { group: None, label: label.into(), share, colour: Colour::BLUE, is_hollow: false }
    }

    pub fn in_group(group: &str, label: &str, share: Estimate, colour: Colour) -> Self {
        Self { group: Some(group.into()), colour, ..Self::new(label, share) }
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
            chart.label((WIDTH - 1.0, y), estimate(row.share), Anchor::End, Colour::TEXT);
            if let Estimate { rate: Some(rate), low, high } = row.share {
                chart.line((x(low), y), (x(high), y), 2.0, row.colour);
                for limit in [x(low), x(high)] {
                    chart.line((limit, y - 4.0), (limit, y + 4.0), 1.5, row.colour);
                }
                chart.dot((x(rate), y), row.is_hollow, row.colour);
            }
            top += ROW_HEIGHT;
        }
    }
    chart.line((left, bottom), (right, bottom), 1.0, Colour::MUTED);
    chart
}

/// Chooses at least two round values for the axis, which together span zero and every interval.
fn ticks(rows: &[IntervalRow]) -> Vec<f64> {
    let drawn = rows.iter().map(|row| row.share).filter(|share| share.rate.is_some());
    let (low, high) = drawn.fold((0.0, 0.01), |(low, high), share| (share.low.min(low), share.high.max(high)));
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
        let ticks = |low, high| ticks(&[IntervalRow::new("a", Estimate { rate: Some(low), low, high })]);
        assert_eq!(ticks(0.02, 0.19).len(), 5);
        assert_eq!(ticks(-0.9, 0.7), [-1.0, -0.5, 0.0, 0.5, 1.0]);
        assert_eq!(ticks(0.0, 0.0).last(), Some(&0.01));
    }

    #[test]
    fn any_rows_give_well_formed_svg_whose_labels_are_text() {
        let label = "</text><a>&\"\u{0}\u{ffff}";
        let known = Estimate { rate: Some(0.1), low: 0.0, high: 0.3 };
        for rows in [vec![], vec![IntervalRow::new(label, Estimate::UNKNOWN), IntervalRow::new("b", known)]] {
            let svg = interval_chart(label, &rows).svg(label);
            let document = roxmltree::Document::parse(&svg).unwrap();
            assert!(!svg.contains("NaN") && !document.descendants().any(|node| node.has_tag_name("a")));
            assert_eq!(svg.matches("<circle").count(), rows.len() / 2);
        }
    }
}
