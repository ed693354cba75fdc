//! A drawing made of lines, dots and labels, and its SVG. Units are pixels from the top left.

mod intervals;
pub mod scatter;

pub use intervals::{IntervalRow, interval_chart};

use super::inert::{inert_line, inert_markup};

pub const FONT_SIZE: f64 = 13.0;
/// A generous mean, as the font is the reader's.
const LETTER_WIDTH: f64 = 0.54 * FONT_SIZE;
pub const DOT_RADIUS: f64 = 4.5;

pub type Point = (f64, f64);

pub struct Chart {
    pub(super) width: f64,
    pub(super) height: f64,
    pub(super) shapes: Vec<(Shape, Ink)>,
}

pub(super) enum Shape {
    Line { from: Point, to: Point, width: f64 },
    Dot { at: Point, is_hollow: bool },
    Label { at: Point, text: String, anchor: Anchor, is_bold: bool },
}

/// The two hues can be told apart without colour vision.
#[derive(Clone, Copy, Default)]
pub enum Ink {
    Text,
    Muted,
    Grid,
    #[default]
    Blue,
    Orange,
}

/// The part of a label that is at its point.
#[derive(Clone, Copy)]
pub enum Anchor {
    Start,
    Middle,
    End,
}

impl Ink {
    /// The class by which a page recolours it, and its colour on paper.
    pub(super) fn style(self) -> (&'static str, [u8; 3]) {
        match self {
            Self::Text => ("text", [0x1c, 0x21, 0x28]),
            Self::Muted => ("muted", [0x59, 0x63, 0x6e]),
            Self::Grid => ("grid", [0xdd, 0xe1, 0xe6]),
            Self::Blue => ("blue", [0x0b, 0x62, 0xb0]),
            Self::Orange => ("orange", [0xc2, 0x4e, 0x00]),
        }
    }
}

impl Chart {
    pub fn new(width: f64, height: f64) -> Self {
        Self { width, height, shapes: Vec::new() }
    }

    pub fn line(&mut self, from: Point, to: Point, width: f64, ink: Ink) {
        self.shapes.push((Shape::Line { from, to, width }, ink));
    }

    pub fn dot(&mut self, at: Point, is_hollow: bool, ink: Ink) {
        self.shapes.push((Shape::Dot { at, is_hollow }, ink));
    }

    /// Centred on `at` in height.
    pub fn label(&mut self, at: Point, text: impl Into<String>, anchor: Anchor, ink: Ink) {
        self.shapes.push((Shape::Label { at, text: text.into(), anchor, is_bold: false }, ink));
    }

    pub fn title(&mut self, at: Point, text: impl Into<String>) {
        self.shapes.push((Shape::Label { at, text: text.into(), anchor: Anchor::Start, is_bold: true }, Ink::Text));
    }

    /// Valid both as a file and inside HTML. It has no style sheet, which some converters would ignore.
    pub fn svg(&self, description: &str) -> String {
        let Self { width, height, shapes } = self;
        let shapes: String = shapes.iter().map(|(shape, ink)| element(shape, *ink) + "\n").collect();
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width:.0}\" height=\"{height:.0}\" \
             viewBox=\"0 0 {width:.0} {height:.0}\" role=\"img\" font-family=\"Helvetica, Arial, sans-serif\" \
             font-size=\"{FONT_SIZE}\">\n<desc>{}</desc>\n{shapes}</svg>\n",
            inert_markup(description)
        )
    }
}

fn element(shape: &Shape, ink: Ink) -> String {
    let (class, [red, green, blue]) = ink.style();
    let colour = format!("#{red:02x}{green:02x}{blue:02x}");
    match shape {
        Shape::Line { from: (x1, y1), to: (x2, y2), width } => format!(
            r#"<line class="{class}" x1="{x1:.1}" y1="{y1:.1}" x2="{x2:.1}" y2="{y2:.1}" stroke="{colour}" stroke-width="{width}"/>"#
        ),
        Shape::Dot { at: (x, y), is_hollow } => {
            let (hollow, fill) = if *is_hollow { (" hollow", "#ffffff") } else { ("", colour.as_str()) };
            format!(
                r#"<circle class="{class}{hollow}" cx="{x:.1}" cy="{y:.1}" r="{DOT_RADIUS}" fill="{fill}" stroke="{colour}" stroke-width="1.5"/>"#
            )
        }
        Shape::Label { at: (x, y), text, anchor, is_bold } => {
            let anchor = match anchor {
                Anchor::Start => "start",
                Anchor::Middle => "middle",
                Anchor::End => "end",
            };
            format!(
                r#"<text class="{class}" x="{x:.1}" y="{:.1}" text-anchor="{anchor}" fill="{colour}"{}>{}</text>"#,
                y + 0.35 * FONT_SIZE,
                if *is_bold { r#" font-weight="bold""# } else { "" },
                inert_markup(text)
            )
        }
    }
}

/// Names tend to differ at their ends, so the middle goes.
fn shorten(text: &str, letters: usize) -> String {
    let all: Vec<_> = inert_line(text).chars().collect();
    let kept = letters / 2 - 2;
    if all.len() <= letters {
        String::from_iter(all)
    } else {
        format!("{}...{}", String::from_iter(&all[..kept]), String::from_iter(&all[all.len() - kept..]))
    }
}
