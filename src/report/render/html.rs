//! Renders a page as one self-contained HTML file, whose security policy allows only our own script and style.

use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};

use crate::report::escape::escape_markup;
use crate::report::page::{Block, Item, Page, Part, Table};
use crate::report::words::or_blank;

const STYLE: &str =
    concat!(include_str!("assets/page.css"), include_str!("assets/cases.css"), include_str!("assets/viewer.css"));
const SCRIPT: &str = concat!(
    include_str!("assets/page.js"),
    include_str!("assets/syntax.js"),
    include_str!("assets/viewer.js"),
    include_str!("assets/cases.js")
);

impl Page {
    pub fn html(&self) -> String {
        self.document(SCRIPT, "'none'")
    }

    /// Renders the page with a further script, which may call the page's own server.
    pub fn served_html(&self, script: &str) -> String {
        self.document(&format!("{SCRIPT}{script}"), "'self'")
    }

    fn document(&self, script: &str, may_call: &str) -> String {
        let hash = |text: &str| BASE64_STANDARD.encode(Sha256::digest(text));
        let policy = format!(
            "default-src 'none'; script-src 'sha256-{}'; style-src 'sha256-{}'; img-src data:; connect-src {may_call}; \
             base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'",
            hash(script),
            hash(STYLE)
        );
        let title = match self.blocks.first() {
            Some(Block::Heading(text)) => escape_markup(text),
            _ => "vaudit".into(),
        };
        let body: String = self.blocks.iter().enumerate().map(block).collect();
        let data = |block: &Block| if let Block::EvidenceList(cases) = block { Some(cases.elements()) } else { None };
        format!(
            include_str!("assets/page.html"),
            policy = policy,
            title = title,
            style = STYLE,
            body = body,
            data = self.blocks.iter().find_map(data).unwrap_or_default(),
            script = script,
        )
    }
}

fn block((index, block): (usize, &Block)) -> String {
    let html = match block {
        Block::Heading(text) => element(if index == 0 { "h1" } else { "h2" }, text),
        Block::Paragraph(text) => element("p", text),
        Block::Legend(text) => format!("<p class=\"legend\">{}</p>", escape_markup(text)),
        Block::Quote(text) => element("blockquote", text),
        Block::Table(table) => self::table(table),
        Block::List(items) => format!("<ul>\n{}</ul>", items.iter().map(item).collect::<String>()),
        Block::Verbatim(text) | Block::Diff(text) => element("pre", text),
        Block::Marked(text) => element("pre", &text.plain()),
        Block::Pane(_) => String::new(),
        Block::Figure(figure) => format!(
            "{}<figure data-name=\"{}\"><div class=\"scroll\">{}</div>{}</figure>",
            or_blank(figure.heading.map(|text| element("h2", text))),
            escape_markup(figure.name),
            figure.chart.svg(&figure.caption),
            element("figcaption", &figure.caption)
        ),
        Block::EvidenceList(cases) => format!(
            "{}\n<div id=\"cases\"><noscript>This list needs JavaScript.</noscript></div>",
            element("h2", cases.title)
        ),
    };
    html + "\n"
}

fn item(item: &Item) -> String {
    let label = |label: &String| format!(" <span class=\"label\" data-word=\"{0}\">{0}</span>", escape_markup(label));
    let labels: String = item.labels.iter().map(label).collect();
    let title = item.title.iter().map(|title| format!("<h3>{}{labels}</h3>", escape_markup(title)));
    let parts = item.parts.iter().map(|part| match part {
        Part::Paragraph(text) => element("p", text),
        Part::Verbatim(code) => element("pre", code),
        Part::Script(code) => format!(
            "<details><summary>The script</summary><pre class=\"script\">{}</pre></details>",
            escape_markup(code)
        ),
        Part::Command(command) => format!("<p class=\"command\">{}</p>", element("code", command)),
    });
    let class = if item.title.is_some() { " class=\"titled\"" } else { "" };
    format!("<li{class}>{}</li>\n", title.chain(parts).collect::<String>())
}

fn table(table: &Table) -> String {
    let cell = |tag: &str, (column, text): (usize, &str)| {
        let content = match text.split_once(" (") {
            _ if column < table.first_number => return element(tag, text),
            Some((figure, interval)) => format!("{} <small>({}</small>", element("b", figure), escape_markup(interval)),
            None => escape_markup(text),
        };
        format!("<{tag} class=\"number\">{content}</{tag}>")
    };
    let header: String = table.header.iter().copied().enumerate().map(|it| cell("th", it)).collect();
    let cells = |row: &[String]| String::from_iter(row.iter().map(String::as_str).enumerate().map(|it| cell("td", it)));
    let rows: String = table.rows.iter().map(|row| format!("<tr>{}</tr>\n", cells(row))).collect();
    format!("<div class=\"scroll\"><table>\n<thead><tr>{header}</tr></thead>\n<tbody>\n{rows}</tbody></table></div>")
}

fn element(tag: &str, text: &str) -> String {
    format!("<{tag}>{}</{tag}>", escape_markup(text))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::chart::{IntervalRow, interval_chart};
    use crate::report::page::MarkedText;
    use crate::stats::Estimate;

    #[test]
    fn markup_in_any_block_stays_text() {
        let text = || "<img src=x> (</script><img>)".to_owned();
        let mut page = Page::default();
        page.heading(text());
        page.paragraph(text());
        page.quote(text());
        page.legend(text());
        page.verbatim(text());
        page.diff(text());
        page.table(&["a", "b"], 1, [vec![text(), text()]]);
        page.marked(MarkedText::new(&text(), ["img"]));
        let parts = [Part::Paragraph, Part::Verbatim, Part::Script, Part::Command].map(|part| part(text()));
        page.list([Item::new(text()).labels([text()]).with(parts)]);
        let share = Estimate { rate: Some(0.5), low: 0.0, high: 1.0 };
        page.figure("a", text(), interval_chart(&text(), &[IntervalRow::new(&text(), share)]));
        let html = page.html();
        assert!(!html.contains("<img"));
        assert_eq!((html.matches("&lt;img src=x&gt;").count(), html.matches("</script>").count()), (21, 1));
    }
}
