//! Results as people read them. Views arrange a [`Page`] and compute nothing; renderers know how
//! to keep untrusted text from acting on a terminal, a Markdown viewer or a spreadsheet.

mod audit;
mod calibration;
mod check;
mod comparison;
mod evidence;
mod junit;
mod markdown;
mod method;
mod plan;
mod spreadsheet;
mod terminal;

pub use audit::{brief, full};
pub use calibration::calibration;
pub use check::{check_brief, check_full};
pub use comparison::{comparison_brief, comparison_full};
pub use evidence::{checked_task_page, experiment_page, task_page, trial_page};
pub use junit::junit;
pub use plan::{audit_plan, gap_plan};
pub use spreadsheet::{findings_csv, trials_csv};
pub use terminal::{inert_line, inert_text};

/// Every string in a page is plain text.
#[derive(Default)]
pub struct Page {
    blocks: Vec<Block>,
}

enum Block {
    Heading(String),
    Paragraph(String),
    Table(Table),
    List(Vec<Item>),
    Verbatim(String),
}

pub struct Table {
    pub header: Vec<&'static str>,
    pub rows: Vec<Vec<String>>,
    /// The columns before this one are names, and the rest are numbers.
    pub first_number: usize,
}

#[derive(Default)]
pub struct Item {
    pub title: Option<String>,
    /// Paragraphs, each with any code that belongs under it.
    pub body: Vec<(String, Option<String>)>,
    pub commands: Vec<String>,
}

impl Item {
    pub fn titled(title: String, text: String) -> Self {
        Self { title: Some(title), ..text.into() }
    }
}

impl From<String> for Item {
    fn from(text: String) -> Self {
        Self { body: vec![(text, None)], ..Self::default() }
    }
}

impl Page {
    pub fn heading(&mut self, text: impl Into<String>) {
        self.blocks.push(Block::Heading(text.into()));
    }

    pub fn paragraph(&mut self, text: impl Into<String>) {
        self.blocks.push(Block::Paragraph(text.into()));
    }

    pub fn table(&mut self, table: Table) {
        self.blocks.push(Block::Table(table));
    }

    pub fn verbatim(&mut self, text: impl Into<String>) {
        self.blocks.push(Block::Verbatim(text.into()));
    }

    /// Adds nothing when there are no items.
    pub fn list(&mut self, items: impl IntoIterator<Item = impl Into<Item>>) {
        let items: Vec<_> = items.into_iter().map(Into::into).collect();
        self.blocks.extend((!items.is_empty()).then_some(Block::List(items)));
    }

    /// A list under its heading; neither when there are no items.
    pub fn section(&mut self, heading: &str, items: impl IntoIterator<Item = impl Into<Item>>) {
        let mut items = items.into_iter().peekable();
        if items.peek().is_some() {
            self.heading(heading);
            self.list(items);
        }
    }
}
