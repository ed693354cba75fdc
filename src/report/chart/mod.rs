//! Builds charts from lines, dots and labels, in pixels from the top left, and writes them as SVG.

mod grid;
mod intervals;
pub mod scatter;

pub use grid::grid_chart;
pub use intervals::{IntervalRow, interval_chart};

use super::escape::escape_markup;
use crate::util::text::escape_line;

pub const WIDTH: f64 = 720.0;
const AXIS_HEIGHT: f64 = 50.0;
const LABEL_LETTERS: usize = 42;
const FONT_SIZE: f64 = 13.0;
/// This overestimates a letter's mean width, because the font depends on the reader's machine.
const LETTER_WIDTH: f64 = 0.54 * FONT_SIZE;
pub const DOT_RADIUS: f64 = 4.5;

pub type Point = (f64, f64);

pub struct Chart {
    pub(super) height: f64,
    pub(super) shapes: Vec<(Shape, Colour)>,
}

pub(super) enum Shape {
    Line { from: Point, to: Point, width: f64 },
    Dot { at: Point, is_hollow: bool },
    Label { at: Point, text: String, anchor: Anchor, is_bold: bool },
}

#[derive(Clone, Copy)]
pub struct Colour {
    /// The CSS class with which a page recolours the shape.
    class: &'static str,
    pub(super) rgb: [u8; 3],
}

impl Colour {
    const TEXT: Self = Self { class: "text", rgb: [0x1c, 0x21, 0x28] };
    const MUTED: Self = Self { class: "muted", rgb: [0x59, 0x63, 0x6e] };
    const GRID: Self = Self { class: "grid", rgb: [0xdd, 0xe1, 0xe6] };
    const PALE: Self = Self { class: "pale", rgb: [0xa9, 0xcb, 0xec] };
    // Data is drawn in blue and orange, because colour-blind readers can tell those apart.
    pub const BLUE: Self = Self { class: "blue", rgb: [0x0b, 0x62, 0xb0] };
    pub const ORANGE: Self = Self { class: "orange", rgb: [0xc2, 0x4e, 0x00] };
}

/// Which part of a label is placed at its position.
#[derive(Clone, Copy)]
pub enum Anchor {
    Start,
    Middle,
    End,
}

impl Chart {
    pub fn new(height: f64) -> Self {
        Self { height, shapes: Vec::new() }
    }

    /// Draws a line, which must be horizontal or vertical for LaTeX's sake.
    pub fn line(&mut self, from: Point, to: Point, width: f64, colour: Colour) {
        self.shapes.push((Shape::Line { from, to, width }, colour));
    }

    pub fn dot(&mut self, at: Point, is_hollow: bool, colour: Colour) {
        self.shapes.push((Shape::Dot { at, is_hollow }, colour));
    }

    /// Writes text that is vertically centred on `at`.
    pub fn label(&mut self, at: Point, text: impl Into<String>, anchor: Anchor, colour: Colour) {
        self.shapes.push((Shape::Label { at, text: text.into(), anchor, is_bold: false }, colour));
    }

    pub fn title(&mut self, at: Point, text: impl Into<String>) {
        self.shapes.push((Shape::Label { at, text: text.into(), anchor: Anchor::Start, is_bold: true }, Colour::TEXT));
    }

    /// Draws a tick below the horizontal axis, with its label.
    fn tick(&mut self, (x, y): Point, label: String) {
        self.line((x, y), (x, y + 4.0), 1.0, Colour::MUTED);
        self.label((x, y + 15.0), label, Anchor::Middle, Colour::MUTED);
    }

    /// Writes SVG that is valid as a file and inside HTML. It has no style sheet, since some converters ignore those.
    pub fn svg(&self, description: &str) -> String {
        let Self { height, shapes } = self;
        let shapes: String = shapes.iter().map(|(shape, colour)| element(shape, *colour) + "\n").collect();
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{WIDTH:.0}\" height=\"{height:.0}\" \
             viewBox=\"0 0 {WIDTH:.0} {height:.0}\" role=\"img\" font-family=\"Helvetica, Arial, sans-serif\" \
             font-size=\"{FONT_SIZE}\">\n<desc>{}</desc>\n{shapes}</svg>\n",
            escape_markup(description)
        )
    }
}

fn element(shape: &Shape, Colour { class, rgb: [red, green, blue] }: Colour) -> String {
    let hex = format!("#{red:02x}{green:02x}{blue:02x}");
    match shape {
        Shape::Line { from: (x1, y1), to: (x2, y2), width } => format!(
            r#"<line class="{class}" x1="{x1:.1}" y1="{y1:.1}" x2="{x2:.1}" y2="{y2:.1}" stroke="{hex}" stroke-width="{width}"/>"#
        ),
        Shape::Dot { at: (x, y), is_hollow } => {
            let (hollow, fill) = if *is_hollow { (" hollow", "#ffffff") } else { ("", hex.as_str()) };
            format!(
                r#"<circle class="{class}{hollow}" cx="{x:.1}" cy="{y:.1}" r="{DOT_RADIUS}" fill="{fill}" stroke="{hex}" stroke-width="1.5"/>"#
            )
        }
        Shape::Label { at: (x, y), text, anchor, is_bold } => {
            let anchor = match anchor {
                Anchor::Start => "start",
                Anchor::Middle => "middle",
                Anchor::End => "end",
            };
            let (y, weight) = (y + 0.35 * FONT_SIZE, if *is_bold { r#" font-weight="bold""# } else { "" });
            let text = escape_markup(text);
            format!(
                r#"<text class="{class}" x="{x:.1}" y="{y:.1}" text-anchor="{anchor}" fill="{hex}"{weight}>{text}</text>"#
            )
        }
    }
}

/// Cuts the middle out of a long name, because names tend to differ at their ends.
fn shorten(text: &str, letters: usize) -> String {
    let all: Vec<_> = escape_line(text).chars().collect();
    let kept = letters / 2 - 2;
    if all.len() <= letters {
        return String::from_iter(all);
    }
    format!("{}...{}", String::from_iter(&all[..kept]), String::from_iter(&all[all.len() - kept..]))
}
