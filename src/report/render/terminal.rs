//! Renders a page as plain text that reads the same in a terminal and pasted into a message.

use textwrap::core::display_width;
use textwrap::{Options, WordSplitter};

use crate::report::escape::{escape_controls, escape_line};
use crate::report::page::{Block, Item, Page, Table};

const WIDTH: usize = 100;

impl Page {
    pub fn terminal(&self) -> String {
        let block = |block: &Block| {
            Some(match block {
                Block::Heading(text) => {
                    let text = escape_line(text);
                    format!("{text}\n{}", "-".repeat(display_width(&text).min(WIDTH)))
                }
                Block::Paragraph(text) | Block::Quote(text) => format!("{}\n", wrap(text, "", "")),
                Block::Table(table) => self::table(table),
                Block::List(items) => items.iter().map(item).collect(),
                Block::Verbatim(text) | Block::Diff(text) => format!("{}\n", escape_controls(text).trim_end()),
                Block::Figure(_) | Block::EvidenceList(_) => return None,
            })
        };
        self.blocks.iter().filter_map(block).collect::<Vec<_>>().join("\n")
    }
}

fn item(item: &Item) -> String {
    let mut lines = Vec::from_iter(item.title.as_ref().map(|title| wrap(title, "- ", "  ")));
    for (text, code) in item.body.iter().filter(|(text, _)| !text.is_empty()) {
        lines.push(wrap(text, if lines.is_empty() { "- " } else { "  " }, "  "));
        lines.extend(code.iter().map(|code| textwrap::indent(escape_controls(code).trim_end(), "    ")));
    }
    lines.extend(item.commands.iter().map(|command| format!("  $ {}", escape_line(command))));
    lines.join("\n") + "\n"
}

fn table(table: &Table) -> String {
    let header = table.header.iter().map(|cell| cell.to_string()).collect();
    let rows = table.rows.iter().map(|row| row.iter().map(|cell| escape_line(cell)).collect());
    let rows: Vec<Vec<String>> = [header].into_iter().chain(rows).collect();
    let width = |column: usize| rows.iter().filter_map(|row| row.get(column)).map(|cell| display_width(cell)).max();
    let widths: Vec<_> = (0..table.header.len()).map(|column| width(column).unwrap_or(0)).collect();
    let line = |row: &Vec<String>| {
        let cells = row.iter().zip(&widths).enumerate().map(|(column, (cell, width))| {
            let padding = " ".repeat(width - display_width(cell));
            if column < table.first_number { format!("{cell}{padding}") } else { format!("{padding}{cell}") }
        });
        format!("{}\n", cells.collect::<Vec<_>>().join("  ").trim_end())
    };
    rows.iter().map(line).collect()
}

/// Wraps only at spaces, so that paths and ids stay whole and can be copied.
fn wrap(text: &str, first: &str, rest: &str) -> String {
    let options = Options::new(WIDTH).initial_indent(first).subsequent_indent(rest);
    textwrap::fill(&escape_line(text), options.break_words(false).word_splitter(WordSplitter::NoHyphenation))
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
    fn columns_line_up_by_width_on_screen() {
        let rows = vec![vec!["日本".into(), "1".into()], vec!["a".into(), "100".into()]];
        assert_eq!(
            table(&Table { header: vec!["x", "n"], rows, first_number: 1 }),
            "x       n\n日本    1\na     100\n"
        );
    }
}
