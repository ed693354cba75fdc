//! Makes wrong versions of an output file. Only values change, so that no test of the file's form notices.

use std::collections::HashSet;
use std::ops::Range;

use itertools::Itertools;

use super::reference::excerpt;
use crate::checks::syntax::{Edit, Node, SyntaxTree};
use crate::model::{Digest, OutputFile};
use crate::util::patch::split;
use crate::util::text::pattern;

/// A text of more words is prose, which no test can be expected to compare.
const MAX_WORDS: usize = 4;

pub struct WrongOutput {
    /// Says what was done to the file, up to its name.
    pub action: String,
    pub text: String,
}

/// The places of a file's values, and of one row that could be dropped.
#[derive(Default)]
struct Layout {
    /// Each value comes with the name of its key or column.
    values: Vec<(String, Range<usize>)>,
    row: Option<Range<usize>>,
}

impl Layout {
    fn of(path: &str, text: &str) -> Self {
        match split(path).1.rsplit_once('.').map_or("txt", |(_, extension)| extension) {
            "json" => of_json(text).unwrap_or_default(),
            "jsonl" | "ndjson" => Self { row: middle_line(text, 0), ..of_json(text).unwrap_or_default() },
            "csv" => of_table(text, ','),
            "tsv" => of_table(text, '\t'),
            "yaml" | "yml" | "txt" | "out" | "dat" if !text.starts_with("#!") => of_lines(text),
            _ => Self::default(),
        }
    }

    /// A test need not check what the reference left as it was.
    fn within_new_lines(mut self, text: &str, earlier_text: Option<&str>) -> Self {
        let old_lines: HashSet<_> = earlier_text.unwrap_or_default().lines().collect();
        let old = lines(text).filter(|(line, _)| old_lines.contains(line.trim_end_matches(['\r', '\n'])));
        let old = old.map(|(_, bytes)| bytes).collect_vec();
        let is_old = |at: &Range<usize>| {
            old.get(old.partition_point(|line| line.end < at.end)).is_some_and(|line| line.start < at.end)
        };
        self.values.retain(|(_, at)| !is_old(at));
        self.row.take_if(|at| is_old(at));
        self
    }
}

/// Changes all values, drops a row, and then changes one key or column at a time. A file that is no data gives none.
pub fn wrong_outputs(file: &OutputFile, seed: u64) -> Vec<WrongOutput> {
    let text = file.text.as_deref().unwrap_or_default();
    let Layout { values, row } = Layout::of(&file.path, text).within_new_lines(text, file.earlier_text.as_deref());
    let falsified = |values: &[Range<usize>]| {
        let known =
            values.iter().map(|at| &text[at.clone()]).filter(|it| !it.contains([',', '"'])).unique().collect_vec();
        // Where values repeat they are categories, and a test may know which ones exist.
        let categories =
            if known.len() > 1 && known.len() * 2 <= values.len() && known.len() < 50 { &known[..] } else { &[] };
        let edit = |at: &Range<usize>| Edit { bytes: at.clone(), text: falsify(&text[at.clone()], categories) };
        values.iter().map(edit).collect_vec()
    };
    let fields = values.into_iter().into_group_map().into_iter();
    let fields = fields.sorted_by_cached_key(|(field, _)| Digest::of_parts([field, &seed.to_string()])).collect_vec();
    let numbers = fields.iter().flat_map(|(_, values)| values).filter(|at| is_number(&text[(*at).clone()]));
    let numbers = numbers.map(|at| Edit { bytes: at.clone(), text: falsify(&text[at.clone()], &[]) });

    let mut changes = vec![("change every number in".to_owned(), numbers.collect_vec())];
    changes.extend(row.map(|bytes| {
        let action = format!("drop {} from", excerpt(text[bytes.clone()].trim_matches(',')));
        (action, vec![Edit { bytes, text: String::new() }])
    }));
    // Trying each of many keys would say little more than changing them all.
    for (field, values) in fields.iter().take(50) {
        let which = if field.is_empty() { "the values".into() } else { format!("the value of {}", excerpt(field)) };
        changes.push((format!("change {which} in"), falsified(values)));
    }
    let wrong = changes
        .into_iter()
        .filter_map(|(action, edits)| Some(WrongOutput { action, text: Edit::apply(&edits, text)? }));
    wrong.filter(|wrong| wrong.text != text).unique_by(|wrong| Digest::of(&wrong.text)).collect()
}

fn of_json(text: &str) -> Option<Layout> {
    // JSON is a part of JavaScript, whose parser tells us where each value lies.
    let tree = SyntaxTree::parse("output.js", text)?;
    let value = |node: Node| {
        let Range { start, end } = node.bytes();
        let bytes = match node.kind() {
            "number" | "true" | "false" => start..end,
            "string" if !node.fills("key", "pair") => start + 1..end.checked_sub(1)?,
            _ => return None,
        };
        let key = node.enclosing("pair").map_or("", |pair| pair.text_of("key")).trim_matches('"');
        is_comparable(text.get(bytes.clone())?).then(|| (key.to_owned(), bytes))
    };
    let lists = tree.nodes().filter(|node| node.is("array")).map(|list| list.children().collect_vec());
    let longest = lists.filter(|items| items.len() > 1).max_by_key(Vec::len);
    let row = longest.map(|items| items[items.len() / 2 - 1].bytes().end..items[items.len() / 2].bytes().end);
    Some(Layout { values: tree.nodes().filter_map(value).collect(), row })
}

fn of_table(text: &str, delimiter: char) -> Layout {
    let (mut rows, mut start, mut is_quoted) = (vec![Vec::new()], 0, false);
    for (at, letter) in text.char_indices().chain([(text.len(), '\n')]) {
        is_quoted ^= letter == '"';
        if let Some(row) = rows.last_mut().filter(|_| !is_quoted && [delimiter, '\n'].contains(&letter)) {
            let cell = text[start..at].trim_end_matches(['\r', '"']);
            row.push(start + cell.len() - cell.trim_start_matches('"').len()..start + cell.len());
            start = at + 1;
            rows.extend((letter == '\n').then(Vec::new));
        }
    }
    let header = rows.remove(0).into_iter().map(|at| &text[at]).collect_vec();
    // A first row with a number in it is no header, but its cells still tell the columns apart.
    let cells = rows.into_iter().flat_map(|row| header.iter().map(ToString::to_string).zip(row));
    Layout { values: cells.filter(|(_, at)| is_comparable(&text[at.clone()])).collect(), row: middle_line(text, 1) }
}

/// Takes `key: value` and `key = value` apart. On any other line, the values are its numbers, or else all of it.
fn of_lines(text: &str) -> Layout {
    let mut values = Vec::new();
    for (line, Range { start, .. }) in lines(text) {
        let found = pattern!(r"^[\s-]*(?:([A-Za-z][\w ()/-]*?) *(?::\s|:$|=))?\s*(.*?)\s*$").captures(line.trim_end());
        if let Some((key, value)) =
            found.filter(|_| !line.starts_with('#')).and_then(|it| Some((it.get(1), it.get(2)?)))
        {
            let numbers = pattern!(r"\b\d+(\.\d+)?\b").find_iter(value.as_str()).map(|number| number.range());
            let mut places = numbers.collect_vec();
            places.extend((places.is_empty() && is_comparable(value.as_str())).then(|| 0..value.len()));
            let (key, offset) = (key.map_or("", |key| key.as_str()), start + value.start());
            values.extend(places.into_iter().map(|at| (key.to_owned(), offset + at.start..offset + at.end)));
        }
    }
    let is_list = values.len() > 1 && values.iter().map(|(key, _)| key).all_equal();
    Layout { row: middle_line(text, 0).filter(|_| is_list), values }
}

/// Gives a line from the middle, since tests most often look at the first and the last.
fn middle_line(text: &str, header_lines: usize) -> Option<Range<usize>> {
    let rows = lines(text).skip(header_lines).filter(|(line, _)| line.contains(char::is_alphanumeric)).collect_vec();
    rows.get(rows.len() / 2).filter(|_| rows.len() > 1).map(|(_, bytes)| bytes.clone())
}

/// Gives each line, with its line end, and its place in the text.
fn lines(text: &str) -> impl Iterator<Item = (&str, Range<usize>)> {
    text.split_inclusive('\n').scan(0, |end, line| {
        *end += line.len();
        Some((line, *end - line.len()..*end))
    })
}

fn is_comparable(value: &str) -> bool {
    value.contains(char::is_alphanumeric) && !value.contains('\\') && value.split_whitespace().count() <= MAX_WORDS
}

fn is_number(value: &str) -> bool {
    pattern!(r"^-?[0-9]{1,15}(\.[0-9]+)?([eE][-+]?[0-9]{1,2})?$").is_match(value)
}

fn falsify(value: &str, categories: &[&str]) -> String {
    if let Some(at) = categories.iter().position(|category| *category == value) {
        return categories[(at + 1) % categories.len()].into();
    }
    let opposites = [("true", "false"), ("false", "true"), ("True", "False"), ("False", "True")];
    if let Some((_, opposite)) = opposites.iter().find(|(word, _)| *word == value) {
        return opposite.to_string();
    }
    let Some(number) = value.parse::<f64>().ok().filter(|_| is_number(value)) else {
        let next = |letter: char| match letter {
            '9' => '0',
            'z' => 'a',
            'Z' => 'A',
            _ if letter.is_ascii_alphanumeric() => char::from(letter as u8 + 1),
            _ => letter,
        };
        return value.chars().map(next).collect();
    };
    // The change is far beyond any fair tolerance, and a share stays between 0 and 1.
    let is_share = number != 0.0 && number.abs() < 1.0;
    let wrong = if is_share { number / 2.0 } else { number + (number.abs() / 2.0).round().max(1.0).copysign(number) };
    let decimals = value.split_once('.').map_or(0, |(_, digits)| digits.len());
    let written =
        |number: f64| if value.contains(['e', 'E']) { format!("{number:e}") } else { format!("{number:.decimals$}") };
    // Half of 0.1 is rounded to 0.1 again.
    if written(wrong) == written(number) { written(number * 2.0) } else { written(wrong) }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_number_changes_by_about_half_whatever_its_sign_and_digits() {
        let wrong = ["1000", "-1000", "0", "0.8", "0.1", "-0.01"].map(|value| falsify(value, &[]));
        assert_eq!(wrong, ["1500", "-1500", "1", "0.4", "0.2", "-0.02"]);
    }

    fn texts(path: &str, text: &str) -> Vec<String> {
        texts_after(path, "", text)
    }

    fn texts_after(path: &str, earlier: &str, text: &str) -> Vec<String> {
        let (text, earlier_text) = (Some(text.into()), Some(earlier.into()));
        let file = OutputFile { path: path.into(), text, is_new: earlier.is_empty(), earlier_text };
        wrong_outputs(&file, 0).into_iter().map(|wrong| wrong.text).sorted().collect()
    }

    #[test]
    fn only_the_lines_that_the_reference_wrote_are_changed() {
        assert_eq!(texts_after("c.yml", "a: 2\nb: 2\nc: 2\n", "a: 2\nb: 4\nc: 2\n"), ["a: 2\nb: 6\nc: 2\n"]);
    }

    #[test]
    fn json_keeps_its_keys_its_layout_and_its_prose() {
        let json = r#"{"z": [10, 0.5], "id": "a9", "why": "it is as it is"}"#;
        let expected = [("a9", "b0"), ("[10, 0.5]", "[10]"), ("[10, 0.5]", "[15, 0.2]")];
        assert_eq!(
            texts("o.json", json),
            expected.map(|(right, wrong)| json.replace(right, wrong)).into_iter().sorted().collect_vec()
        );
    }

    #[test]
    fn a_table_keeps_its_header_and_its_categories() {
        let wrong = texts("o.csv", "kind,n\r\na,10\r\n\"b,c\",20\r\na,30\r\n\"b,c\",40\r\n");
        assert!(wrong.contains(&"kind,n\r\na,15\r\n\"b,c\",30\r\na,45\r\n\"b,c\",60\r\n".into()), "{wrong:?}");
        assert!(wrong.contains(&"kind,n\r\na,10\r\n\"b,c\",20\r\n\"b,c\",40\r\n".into()), "{wrong:?}");
        let plain = texts("o.csv", "kind\na\nb\na\nb\n");
        assert_eq!(plain, ["kind\na\nb\nb\n", "kind\nb\na\nb\na\n"]);
    }

    #[test]
    fn plain_text_is_data_and_code_is_not() {
        assert_eq!(texts("answer", "42\n"), ["63\n"]);
        assert_eq!(
            texts("o.txt", "Total: 8 items\nBest: ab\n"),
            ["Total: 12 items\nBest: ab\n", "Total: 8 items\nBest: bc\n"]
        );
        assert_eq!([texts("run", "#!/bin/sh\nsleep 1\n"), texts("a.c", "int a = 1;\n")].concat(), [""; 0]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 128, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn every_version_differs_whatever_the_file_holds(name in r"o\.(json|jsonl|csv|txt)", text in r#"([\[\]{}",:\n\r é=-]|1\.5|ab){0,24}"#) {
            prop_assert!(texts(&name, &text).iter().all(|wrong| *wrong != text));
        }
    }
}
