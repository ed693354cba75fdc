//! Plots scores against what they cost, with the Pareto front.

use itertools::Itertools;
use textwrap::core::display_width;

use super::{
    AXIS_HEIGHT, Anchor, Chart, Colour, DOT_RADIUS, FONT_SIZE, LABEL_LETTERS, LETTER_WIDTH, Point, WIDTH, shorten,
};
use crate::stats::Estimate;

pub const SCORE_AXIS: &str = "Score (pass@1)";
const PLOT: Area = Area { left: 46.0, top: 34.0, right: 704.0, bottom: 390.0 };
const KEY_ROW_HEIGHT: f64 = 18.0;
/// With more marks than this, or no room for their names, marks show their ranks and a key gives the names.
const MOST_NAMES: usize = 12;

pub struct ScatterMark {
    pub label: String,
    pub rank: usize,
    pub amount: f64,
    pub score: Estimate,
    pub is_on_front: bool,
}

pub fn chart(axis: &str, marks: &[ScatterMark]) -> Chart {
    let across = Scale::of_amounts(marks.iter().map(|mark| mark.amount));
    let up = Scale::of_shares(marks.iter().flat_map(|mark| [mark.score.low, mark.score.high]));
    let x = |amount| PLOT.left + (PLOT.right - PLOT.left) * across.place(amount);
    let y = |share| PLOT.bottom - (PLOT.bottom - PLOT.top) * up.place(share);
    let point = |mark: &ScatterMark| (x(mark.amount), y(mark.score.rate.unwrap_or(0.0)));
    let front = marks.iter().filter(|mark| mark.is_on_front).map(point).sorted_by(|a, b| a.0.total_cmp(&b.0));
    // The front is drawn as steps, since nothing is known about what lies between two configurations.
    let steps = front.tuple_windows().flat_map(|(a, b)| [(a, (b.0, a.1)), ((b.0, a.1), b)]).collect_vec();
    let bar = |mark: &ScatterMark| ((x(mark.amount), y(mark.score.high)), (x(mark.amount), y(mark.score.low)));
    let bars = marks.iter().map(bar).collect_vec();

    let points: Vec<_> = marks.iter().map(point).collect();
    let lines = [&steps[..], &bars].concat();
    let names: Vec<_> = marks.iter().map(|mark| shorten(&mark.label, LABEL_LETTERS)).collect();
    let ranks: Vec<_> = marks.iter().map(|mark| mark.rank.to_string()).collect();
    let (labels, places, key_rows) = match place_labels(&names, &points, &lines) {
        (places, true) if marks.len() <= MOST_NAMES => (&names, places, 0),
        _ => (&ranks, place_labels(&ranks, &points, &lines).0, marks.len().div_ceil(2)),
    };

    let mut chart = Chart::new(PLOT.bottom + AXIS_HEIGHT + (key_rows + key_rows.min(1)) as f64 * KEY_ROW_HEIGHT);
    draw_axes(&mut chart, axis, &across, &up);
    let colour = |mark: &ScatterMark| if mark.is_on_front { Colour::BLUE } else { Colour::MUTED };
    bars.iter().zip(marks).for_each(|(&(from, to), mark)| chart.line(from, to, 0.6, colour(mark)));
    steps.iter().for_each(|&(from, to)| chart.line(from, to, 2.0, Colour::BLUE));
    for ((mark, label), (at, anchor)) in marks.iter().zip(labels).zip(places) {
        chart.dot(point(mark), !mark.is_on_front, colour(mark));
        chart.label(at, label, anchor, Colour::TEXT);
    }
    for (number, (rank, name)) in ranks.iter().zip(&names).enumerate().filter(|_| key_rows > 0) {
        let x = PLOT.left + 14.0 + (number / key_rows) as f64 * (WIDTH - PLOT.left) / 2.0;
        let y = PLOT.bottom + AXIS_HEIGHT + (number % key_rows + 1) as f64 * KEY_ROW_HEIGHT;
        chart.label((x, y), rank, Anchor::End, Colour::MUTED);
        chart.label((x + 8.0, y), name, Anchor::Start, Colour::TEXT);
    }
    chart
}

fn draw_axes(chart: &mut Chart, axis: &str, across: &Scale, up: &Scale) {
    let Area { left, top, right, bottom } = PLOT;
    let number = |value: f64| ((value * 1e9).round() / 1e9).to_string();
    for &tick in &up.ticks {
        let y = bottom - (bottom - top) * up.place(tick);
        chart.line((left, y), (right, y), 1.0, Colour::GRID);
        chart.label((left - 7.0, y), number(tick * 100.0) + "%", Anchor::End, Colour::MUTED);
    }
    for &tick in &across.ticks {
        chart.tick((left + (right - left) * across.place(tick), bottom), number(tick));
    }
    chart.line((left, bottom), (right, bottom), 1.0, Colour::MUTED);
    let axis = if across.is_logarithmic { format!("{axis}, log scale") } else { axis.into() };
    chart.label(((left + right) / 2.0, bottom + 37.0), axis, Anchor::Middle, Colour::MUTED);
    chart.label((1.0, 10.0), SCORE_AXIS, Anchor::Start, Colour::MUTED);
}

/// An axis that runs from its first tick to its last.
struct Scale {
    ticks: Vec<f64>,
    is_logarithmic: bool,
}

impl Scale {
    fn of_amounts(amounts: impl Iterator<Item = f64>) -> Self {
        let (low, high) = extent(amounts);
        if low < 1e-6 || high < 15.0 * low {
            return Self::linear(0.0, if high > 1e-6 { high * 1.02 } else { 1.0 });
        }
        let multiples: &[f64] = if high < 1e4 * low { &[1.0, 2.0, 5.0] } else { &[1.0] };
        let all: Vec<_> = (-7..=16).flat_map(|power| multiples.iter().map(move |n| n * 10f64.powi(power))).collect();
        let first = all.iter().rposition(|tick| *tick < low).unwrap_or(0);
        let last = all.iter().position(|tick| *tick > high).unwrap_or(all.len());
        Self { ticks: all.into_iter().take(last + 1).skip(first).collect(), is_logarithmic: true }
    }

    fn of_shares(shares: impl Iterator<Item = f64>) -> Self {
        let (low, high) = extent(shares);
        if high > low { Self::linear(low, high) } else { Self::linear(0.0, 1.0) }
    }

    fn linear(low: f64, high: f64) -> Self {
        let unit = 10f64.powf(((high - low) / 8.0).log10().floor());
        let step = [1.0, 2.0, 5.0].into_iter().find(|n| (high - low) / (n * unit) <= 8.0).unwrap_or(10.0) * unit;
        let ticks = ((low / step).floor() as i32..=(high / step - 1e-9).ceil() as i32).map(|n| f64::from(n) * step);
        Self { ticks: ticks.collect(), is_logarithmic: false }
    }

    /// Returns the position of a value along the axis, from 0 to 1.
    fn place(&self, value: f64) -> f64 {
        let along = |value: f64| if self.is_logarithmic { value.ln() } else { value };
        let [first, .., last] = self.ticks[..] else { return 0.0 };
        (along(value) - along(first)) / (along(last) - along(first))
    }
}

fn extent(values: impl Iterator<Item = f64>) -> (f64, f64) {
    values.fold((f64::INFINITY, 0.0), |(low, high), value| (value.min(low), value.max(high)))
}

#[derive(Clone, Copy)]
struct Area {
    left: f64,
    top: f64,
    right: f64,
    bottom: f64,
}

impl Area {
    fn around(a: Point, b: Point, margin: f64) -> Self {
        let (left, top, right, bottom) = (a.0.min(b.0), a.1.min(b.1), a.0.max(b.0), a.1.max(b.1));
        Self { left: left - margin, top: top - margin, right: right + margin, bottom: bottom + margin }
    }

    fn meets(&self, other: &Self) -> bool {
        self.left < other.right && other.left < self.right && self.top < other.bottom && other.top < self.bottom
    }
}

/// Puts each label beside its point where it covers least, and says whether all of them avoid any overlap.
fn place_labels(labels: &[String], points: &[Point], lines: &[(Point, Point)]) -> (Vec<(Point, Anchor)>, bool) {
    let lines: Vec<_> = lines.iter().map(|&(from, to)| Area::around(from, to, 1.0)).collect();
    let mut taken: Vec<_> = points.iter().map(|&point| Area::around(point, point, DOT_RADIUS + 2.5)).collect();
    let (mut places, mut is_clean) = (Vec::new(), true);
    for (label, &(x, y)) in labels.iter().zip(points) {
        let width = display_width(label) as f64 * LETTER_WIDTH;
        let candidate = |(side, rise): (f64, f64)| {
            let at = (x + side * (DOT_RADIUS + 3.0), y - rise * 0.8 * FONT_SIZE);
            let area = Area::around((at.0, at.1 - FONT_SIZE / 2.0), (at.0 + side * width, at.1 + FONT_SIZE / 2.0), 0.0);
            let covered = |others: &[Area]| others.iter().filter(|other| area.meets(other)).count();
            let clashes =
                covered(&taken) + usize::from(area.left < PLOT.left || area.right > WIDTH || area.bottom > PLOT.bottom);
            ((clashes, covered(&lines)), (at, if side > 0.0 { Anchor::Start } else { Anchor::End }), area)
        };
        let sides = [(1.0, 0.0), (-1.0, 0.0), (-1.0, 1.0), (1.0, 1.0), (1.0, -1.0), (-1.0, -1.0)];
        if let Some((cost, place, area)) = sides.map(candidate).into_iter().min_by_key(|(cost, ..)| *cost) {
            is_clean &= cost == (0, 0);
            places.push(place);
            taken.push(area);
        }
    }
    (places, is_clean)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_scale_holds_any_amounts() {
        for amounts in [[0.0, 0.0], [0.0, 3.0], [5.0, 5.0], [0.02, 11.0], [1e-9, 1e-8], [1e-5, 1e15]] {
            let scale = Scale::of_amounts(amounts.into_iter());
            assert!((2..25).contains(&scale.ticks.len()), "{amounts:?}");
            assert!(amounts.iter().all(|amount| (0.0..=1.0).contains(&scale.place(*amount))), "{amounts:?}");
        }
        assert_eq!(Scale::of_amounts([0.6, 12.0].into_iter()).ticks, [0.5, 1.0, 2.0, 5.0, 10.0, 20.0]);
    }
}
