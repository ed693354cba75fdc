//! Renders a page as Markdown.

use crate::report::page::{Block, Item, Page, Part, Table};
use crate::util::text::{escape_controls, escape_line};

impl Page {
    pub fn markdown(&self) -> String {
        let block = |(index, block): (usize, &Block)| {
            Some(match block {
                Block::Heading(text) => format!("{} {}\n", if index == 0 { "#" } else { "##" }, escape(text)),
                Block::Paragraph(text) | Block::Legend(text) => format!("{}\n", escape(text)),
                Block::Table(table) => self::table(table),
                Block::List(items) => items.iter().map(item).collect(),
                Block::Verbatim(text) | Block::Diff(text) => fenced(text),
                Block::Marked(text) => fenced(&text.plain()),
                Block::Quote(text) => format!("> {}\n", escape(text)),
                Block::Pane(_) | Block::Figure(_) | Block::EvidenceList(_) => return None,
            })
        };
        self.blocks.iter().enumerate().filter_map(block).collect::<Vec<_>>().join("\n")
    }
}

fn item(item: &Item) -> String {
    let mut text = item.full_title().map(|title| format!("**{}**", escape(&title))).unwrap_or_default();
    for part in &item.parts {
        let line_break = if text.is_empty() || text.ends_with('\n') { "" } else { "\\\n" };
        text += &match part {
            Part::Paragraph(line) => format!("{line_break}{}", escape(line)),
            Part::Verbatim(code) | Part::Script(code) => format!("\n{}", fenced(code.trim_end())),
            Part::Command(line) => {
                format!("{line_break}{ticks}{}{ticks}", escape_line(line), ticks = backticks(line, 1))
            }
        };
    }
    format!("- {}\n", text.trim_end().replace('\n', "\n  "))
}

fn fenced(text: &str) -> String {
    format!("{fence}\n{}\n{fence}\n", escape_controls(text), fence = backticks(text, 3))
}

fn table(table: &Table) -> String {
    let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    let rule = (0..table.header.len()).map(|column| if column < table.first_number { "---" } else { "--:" }.to_owned());
    let rows = table.rows.iter().map(|row| row.iter().map(|cell| escape(cell)).collect());
    [table.header.iter().map(|cell| escape(cell)).collect(), rule.collect()].into_iter().chain(rows).map(line).collect()
}

/// Returns a fence that `text` cannot close, because it is longer than any run of backticks there.
fn backticks(text: &str, at_least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(at_least.max(longest + 1))
}

fn escape(text: &str) -> String {
    let text = escape_line(text);
    let text = text.trim();
    let mut escaped = String::new();
    for (at, c) in text.char_indices() {
        let (before, after) = (&text[..at], &text[at + c.len_utf8()..]);
        let acts = match c {
            '\\' | '`' | '*' | '[' | ']' | '<' | '>' | '|' | '#' | '&' | '~' | '$' | '@' => true,
            // Underscores inside a word do nothing, and ids are full of them.
            '_' => !in_word(before.chars().rev()) || !in_word(after.chars()),
            '-' | '+' | '=' => at == 0,
            // Bare addresses would become links.
            ':' => after.starts_with("//"),
            '.' => before.ends_with("www"),
            _ => false,
        };
        escaped.extend(acts.then_some('\\').into_iter().chain([c]));
    }
    escaped
}

/// Tells whether a letter or a digit comes next on this side, after at most three more underscores.
fn in_word(side: impl Iterator<Item = char>) -> bool {
    side.take(4).find(|c| *c != '_').is_some_and(char::is_alphanumeric)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_stays_text() {
        assert_eq!(escape("<img> ![a](http://x)\n# b|_c_"), r"\<img\> !\[a\](http\://x) \# b\|\_c\_");
        assert_eq!(escape("task__a1 is 5.0% (1-9)"), "task__a1 is 5.0% (1-9)");
        let mut page = Page::default();
        page.verbatim("```\n<b>");
        assert_eq!(page.markdown(), "````\n```\n<b>\n````\n");
    }
}
