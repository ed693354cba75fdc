//! Renders a page as plain text that reads the same in a terminal and pasted into a message.

use textwrap::core::display_width;
use textwrap::{Options, WordSplitter};

use crate::report::page::{Block, Item, Page, Part, Table};
use crate::util::text::{escape_controls, escape_line};

const WIDTH: usize = 100;
/// A longer cell of a table goes on in the next line.
const CELL_WIDTH: usize = 60;

impl Page {
    pub fn terminal(&self) -> String {
        let block = |block: &Block| {
            Some(match block {
                Block::Heading(text) => {
                    let text = escape_line(text);
                    format!("{text}\n{}", "-".repeat(display_width(&text).min(WIDTH)))
                }
                Block::Paragraph(text) | Block::Legend(text) | Block::Quote(text) => {
                    format!("{}\n", wrap(text, "", ""))
                }
                Block::Table(table) => self::table(table),
                Block::List(items) => items.iter().map(item).collect(),
                Block::Verbatim(text) | Block::Diff(text) => verbatim(text),
                Block::Marked(text) => verbatim(&text.plain()),
                Block::Pane(_) | Block::Figure(_) | Block::EvidenceList(_) => return None,
            })
        };
        self.blocks.iter().filter_map(block).collect::<Vec<_>>().join("\n")
    }
}

fn item(item: &Item) -> String {
    let mut lines = Vec::from_iter(item.full_title().map(|title| wrap(&title, "- ", "  ")));
    for part in &item.parts {
        lines.push(match part {
            Part::Paragraph(text) => wrap(text, if lines.is_empty() { "- " } else { "  " }, "  "),
            Part::Verbatim(code) | Part::Script(code) => textwrap::indent(escape_controls(code).trim_end(), "    "),
            Part::Command(command) => format!("  $ {}", escape_line(command)),
        });
    }
    lines.join("\n") + "\n"
}

fn verbatim(text: &str) -> String {
    format!("{}\n", escape_controls(text).trim_end())
}

fn table(table: &Table) -> String {
    let header = table.header.iter().map(|cell| vec![cell.to_string()]).collect();
    let lines = |cell: &String| {
        textwrap::wrap(&escape_line(cell), at_spaces(CELL_WIDTH)).into_iter().map(String::from).collect()
    };
    let rows = table.rows.iter().map(|row| row.iter().map(lines).collect());
    let rows: Vec<Vec<Vec<String>>> = [header].into_iter().chain(rows).collect();
    let width =
        |column: usize| rows.iter().filter_map(|row| row.get(column)).flatten().map(|line| display_width(line)).max();
    let widths: Vec<_> = (0..table.header.len()).map(|column| width(column).unwrap_or(0)).collect();
    let line = |row: &[Vec<String>], at: usize| {
        let cells = row.iter().zip(&widths).enumerate().map(|(column, (lines, width))| {
            let cell = lines.get(at).map_or("", String::as_str);
            let padding = " ".repeat(width - display_width(cell));
            if column < table.first_number { format!("{cell}{padding}") } else { format!("{padding}{cell}") }
        });
        format!("{}\n", cells.collect::<Vec<_>>().join("  ").trim_end())
    };
    let height = |row: &[Vec<String>]| row.iter().map(Vec::len).max().unwrap_or(1);
    rows.iter().flat_map(|row| (0..height(row)).map(|at| line(row, at))).collect()
}

fn wrap(text: &str, first: &str, rest: &str) -> String {
    textwrap::fill(&escape_line(text), at_spaces(WIDTH).initial_indent(first).subsequent_indent(rest))
}

/// Wraps only at spaces, so that paths and ids stay whole and can be copied.
fn at_spaces(width: usize) -> Options<'static> {
    Options::new(width).break_words(false).word_splitter(WordSplitter::NoHyphenation)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_are_shown_and_not_obeyed() {
        assert_eq!(escape_controls("a\u{1b}[2J\rb\u{202e}\r\n\tc"), "a\\u{1b}[2J\\rb\\u{202e}\n\tc");
        assert_eq!(escape_line("a\nb"), "a b");
    }

    #[test]
    fn a_long_cell_goes_on_within_its_column() {
        let (word, rows) = ("w".repeat(40), |cell: String| vec![vec!["a".into(), cell]]);
        let printed = table(&Table { header: vec!["x", "y"], rows: rows(format!("{word} {word}")), first_number: 2 });
        assert_eq!(printed, format!("x  y\na  {word}\n   {word}\n"));
    }

    #[test]
    fn columns_line_up_by_width_on_screen() {
        let rows = vec![vec!["日本".into(), "1".into()], vec!["a".into(), "100".into()]];
        assert_eq!(
            table(&Table { header: vec!["x", "n"], rows, first_number: 1 }),
            "x       n\n日本    1\na     100\n"
        );
    }
}
