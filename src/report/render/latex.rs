//! Renders a page as a whole LaTeX document that needs only the packages of a basic installation.

use itertools::Itertools;

use crate::report::chart::{Anchor, Chart, DOT_RADIUS, Shape, WIDTH};
use crate::report::page::{Block, Item, Page, Part, Table};
use crate::report::words::or_blank;
use crate::util::text::{escape_controls, escape_line};

const PREAMBLE: &str = r"\documentclass{article}
\usepackage[T1]{fontenc}
\usepackage[margin=2cm]{geometry}
\usepackage{color,longtable}
\setlength{\parindent}{0pt}
\setlength{\parskip}{1ex}
\setlength{\tabcolsep}{5pt}
\renewcommand{\arraystretch}{1.25}
\raggedright
\begin{document}
";
/// At this size a chart's labels are in nine points.
const POINTS_PER_PIXEL: f64 = 0.66;
/// A wider column of names is wrapped.
const COLUMN_LETTERS: usize = 28;
/// A longer table may break across pages, but then takes a second run of TeX to line up.
const ROWS_ON_A_PAGE: usize = 25;

impl Page {
    pub fn latex(&self) -> String {
        let blocks = self.blocks.iter().enumerate().filter_map(block).join("\n");
        format!("{PREAMBLE}\n{blocks}\n\\end{{document}}\n")
    }
}

fn block((index, block): (usize, &Block)) -> Option<String> {
    Some(match block {
        Block::Heading(text) => format!("\\{}section*{{{}}}\n", if index == 0 { "" } else { "sub" }, escape(text)),
        Block::Paragraph(text) => format!("{}\n", escape(text)),
        Block::Legend(text) => format!("{{\\small {}}}\n", escape(text)),
        Block::Quote(text) => environment("quote", &format!("{}\n", escape(text))),
        Block::Table(table) => self::table(table),
        Block::List(items) => environment("itemize", &items.iter().map(item).collect::<String>()),
        Block::Verbatim(text) | Block::Diff(text) => monospace(text),
        Block::Marked(text) => monospace(&text.plain()),
        Block::Figure(figure) => {
            let heading = or_blank(figure.heading.map(|text| format!("\\subsection*{{{}}}\n", escape(text))));
            let body = format!("{}\n{{\\small {}}}\n", picture(&figure.chart), escape(&figure.caption));
            heading + &environment("center", &body)
        }
        Block::Pane(_) | Block::EvidenceList(_) => return None,
    })
}

fn environment(name: &str, body: &str) -> String {
    format!("\\begin{{{name}}}\n{body}\\end{{{name}}}\n")
}

fn item(item: &Item) -> String {
    let title = item.full_title().map(|title| format!("\\textbf{{{}}}\n", escape(&title)));
    let parts = item.parts.iter().map(|part| match part {
        Part::Paragraph(text) => format!("{}\n", escape(text)),
        Part::Verbatim(code) | Part::Script(code) | Part::Command(code) => monospace(code),
    });
    format!("\\item {}", title.into_iter().chain(parts).join("\n"))
}

/// Sets text in a typewriter font. The `verbatim` environment is unsafe, because the text could end it.
fn monospace(text: &str) -> String {
    let line = |line: &str| format!("\\mbox{{}}{}\\par\n", escape(&line.replace('\t', "    ")).replace(' ', "\\ "));
    let lines: String = escape_controls(text).lines().map(line).collect();
    format!("\\par{{\\ttfamily\\small\\raggedright\\setlength{{\\parskip}}{{0pt}}\n{lines}}}\n")
}

fn table(table: &Table) -> String {
    let line = |cells: Vec<String>| format!("{} \\\\\n", cells.join(" & "));
    let is_wide =
        |column| table.rows.iter().filter_map(|row| row.get(column)).any(|cell: &String| cell.len() > COLUMN_LETTERS);
    let alignment = |column| match column {
        _ if column >= table.first_number => "r",
        _ if is_wide(column) => "p{4cm}",
        _ => "l",
    };
    let columns: String = (0..table.header.len()).map(alignment).collect();
    let header = line(table.header.iter().map(|cell| escape(cell)).collect());
    let rows: String = table.rows.iter().map(|row| line(row.iter().map(|cell| escape(cell)).collect())).collect();
    let (kind, repeat) = if table.rows.len() > ROWS_ON_A_PAGE { ("longtable", "\\endhead\n") } else { ("tabular", "") };
    let body = format!("\\hline\n{header}\\hline\n{repeat}{rows}\\hline\n");
    environment("center", &format!("\\small\n\\begin{{{kind}}}{{{columns}}}\n{body}\\end{{{kind}}}\n"))
}

fn picture(chart: &Chart) -> String {
    let point = |(x, y): (f64, f64)| format!("({x:.1},{:.1})", chart.height - y);
    let draw = |shape: &Shape| match shape {
        Shape::Line { from, to, width } => {
            let (across, down) = ((to.0 - from.0).abs(), (to.1 - from.1).abs());
            let corner = point((from.0.min(to.0), from.1.max(to.1)));
            let (direction, length) = if down == 0.0 { ("1,0", across) } else { ("0,1", down) };
            let thickness = width * POINTS_PER_PIXEL;
            format!("\\linethickness{{{thickness:.2}pt}}\\put{corner}{{\\line({direction}){{{length:.1}}}}}")
        }
        Shape::Dot { at, is_hollow } => {
            let disc = |radius: f64| format!("\\put{}{{\\circle*{{{}}}}}", point(*at), 2.0 * radius);
            let hole = is_hollow.then(|| format!("\\color{{white}}{}", disc(DOT_RADIUS - 1.5)));
            disc(DOT_RADIUS + 0.5) + &hole.unwrap_or_default()
        }
        Shape::Label { at, text, anchor, is_bold } => {
            let side = match anchor {
                Anchor::Start => "[l]",
                Anchor::Middle => "",
                Anchor::End => "[r]",
            };
            let weight = if *is_bold { "\\bfseries" } else { "" };
            format!("\\put{}{{\\makebox(0,0){side}{{{weight}\\strut {}}}}}", point(*at), escape(text))
        }
    };
    let shapes = chart.shapes.iter().map(|(shape, colour)| {
        let [red, green, blue] = colour.rgb;
        format!("\\color[RGB]{{{red},{green},{blue}}}{}%\n", draw(shape))
    });
    let picture = format!("\\begin{{picture}}({WIDTH:.0},{:.0})\n{}", chart.height, shapes.collect::<String>());
    format!("{{\\small\\setlength{{\\unitlength}}{{{POINTS_PER_PIXEL}pt}}%\n{picture}\\end{{picture}}}}\n")
}

fn escape(text: &str) -> String {
    let text = escape_line(text);
    let mut escaped = String::new();
    for (at, c) in text.char_indices() {
        match c {
            '#' | '$' | '%' | '&' | '_' | '{' | '}' => escaped.extend(['\\', c]),
            '\\' => escaped += r"\textbackslash{}",
            '~' => escaped += r"\textasciitilde{}",
            '^' => escaped += r"\textasciicircum{}",
            '`' => escaped += r"\textasciigrave{}",
            '<' => escaped += r"\textless{}",
            '>' => escaped += r"\textgreater{}",
            '|' => escaped += r"\textbar{}",
            // After `\\` or `\item`, these would be read as options.
            '[' | ']' | '*' => escaped.extend(['{', c, '}']),
            // TeX would join two of these into a dash or a quotation mark.
            '-' | ',' | '\'' if text[at + 1..].starts_with(c) => escaped.extend([c, '{', '}']),
            ' '..='~' | 'À'..='ÿ' | '–' | '—' | '‘' | '’' | '“' | '”' | '…' => escaped.push(c),
            // pdfLaTeX stops at a letter that its fonts lack.
            _ => escaped += &format!("{{[}}U+{:04X}{{]}}", u32::from(c)),
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_stays_text() {
        assert_eq!(
            escape("\\input{a} ^^5c 5%\n[é日] --x"),
            r"\textbackslash{}input\{a\} \textasciicircum{}\textasciicircum{}5c 5\% {[}é{[}U+65E5{]}{]} -{}-x"
        );
        assert!(!monospace("\\end{verbatim}\n\\input x").contains("\\input"));
    }
}
