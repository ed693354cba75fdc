//! Holds a report's content as blocks that any renderer can write.

mod cases;
mod item;
mod marked;

use serde::Serialize;

pub use cases::{CompressedJson, EvidenceList, EvidenceRow};
pub use item::{Item, Part};
pub use marked::MarkedText;

use super::chart::Chart;

/// Every string in a page is plain text, which the renderers escape. If the first block is a heading, it is the title.
#[derive(Default, Serialize)]
#[serde(transparent)]
pub struct Page {
    pub(super) blocks: Vec<Block>,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Block {
    Heading(String),
    Paragraph(String),
    Table(Table),
    /// A paragraph in small print, which explains the table above it.
    Legend(String),
    List(Vec<Item>),
    Verbatim(String),
    Diff(String),
    Marked(MarkedText),
    /// A browser puts the blocks that follow into this pane. The other media have no panes.
    Pane(Pane),
    /// A paragraph to be pasted elsewhere.
    Quote(String),
    /// Only HTML and LaTeX draw figures.
    #[serde(skip)]
    Figure(Figure),
    /// Only HTML lists cases.
    #[serde(skip)]
    EvidenceList(EvidenceList),
}

/// The panes in which a browser shows a case side by side. A page starts in `Result`.
#[derive(Serialize)]
pub enum Pane {
    Prompt,
    Patch,
    Result,
}

pub struct Figure {
    /// The name of the figure's file, without `.svg`.
    pub name: &'static str,
    /// A figure that is a section by itself has a heading.
    pub heading: Option<&'static str>,
    pub caption: String,
    pub chart: Chart,
}

#[derive(Serialize)]
pub struct Table {
    pub header: Vec<&'static str>,
    pub rows: Vec<Vec<String>>,
    /// The columns before this one are names, and the rest are numbers.
    pub first_number: usize,
}

/// Makes a table's row out of values that can be displayed.
macro_rules! cells {
    ($($value:expr),*) => { vec![$($value.to_string()),*] };
}
pub(super) use cells;

impl Page {
    pub fn titled(title: impl Into<String>) -> Self {
        Self { blocks: vec![Block::Heading(title.into())] }
    }

    pub fn heading(&mut self, text: impl Into<String>) {
        self.blocks.push(Block::Heading(text.into()));
    }

    pub fn paragraph(&mut self, text: impl Into<String>) {
        self.blocks.push(Block::Paragraph(text.into()));
    }

    pub fn table(&mut self, header: &[&'static str], first_number: usize, rows: impl IntoIterator<Item = Vec<String>>) {
        self.blocks.push(Block::Table(Table { header: header.into(), rows: Vec::from_iter(rows), first_number }));
    }

    pub fn legend(&mut self, text: impl Into<String>) {
        self.blocks.push(Block::Legend(text.into()));
    }

    pub fn verbatim(&mut self, text: impl Into<String>) {
        self.blocks.push(Block::Verbatim(text.into()));
    }

    pub fn diff(&mut self, text: impl Into<String>) {
        self.blocks.push(Block::Diff(text.into()));
    }

    pub fn marked(&mut self, text: MarkedText) {
        self.blocks.push(Block::Marked(text));
    }

    pub fn pane(&mut self, pane: Pane) {
        self.blocks.push(Block::Pane(pane));
    }

    pub fn quote(&mut self, text: impl Into<String>) {
        self.blocks.push(Block::Quote(text.into()));
    }

    pub fn figure(&mut self, name: &'static str, caption: impl Into<String>, chart: Chart) {
        self.blocks.push(Block::Figure(Figure { name, heading: None, caption: caption.into(), chart }));
    }

    pub fn figure_section(&mut self, name: &'static str, heading: &'static str, caption: &str, chart: Chart) {
        self.blocks.push(Block::Figure(Figure { name, heading: Some(heading), caption: caption.into(), chart }));
    }

    /// Adds nothing when there are no rows.
    pub fn cases(&mut self, cases: Option<EvidenceList>) {
        self.blocks.extend(cases.filter(|cases| !cases.rows.is_empty()).map(Block::EvidenceList));
    }

    pub fn figures(&self) -> impl Iterator<Item = &Figure> {
        self.blocks.iter().filter_map(|block| if let Block::Figure(figure) = block { Some(figure) } else { None })
    }

    /// Adds nothing when there are no items.
    pub fn list(&mut self, items: impl IntoIterator<Item = impl Into<Item>>) {
        let items: Vec<_> = items.into_iter().map(Into::into).collect();
        self.blocks.extend((!items.is_empty()).then_some(Block::List(items)));
    }

    /// Adds a list under its heading, or nothing if there are no items.
    pub fn section(&mut self, heading: &str, items: impl IntoIterator<Item = impl Into<Item>>) {
        let mut items = items.into_iter().peekable();
        if items.peek().is_some() {
            self.heading(heading);
            self.list(items);
        }
    }

    /// Adds a section of at most `most` items, and says that `sources` have the rest.
    pub fn capped(&mut self, heading: &str, items: impl ExactSizeIterator<Item = Item>, most: usize, sources: &str) {
        let rest = items.len().saturating_sub(most);
        self.section(heading, items.take(most));
        if rest > 0 {
            self.paragraph(format!("{sources} have {rest} more."));
        }
    }
}
