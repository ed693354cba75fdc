//! Holds a prompt in which the words that faults quote are marked.

use itertools::{Itertools, chain};
use serde::Serialize;

use crate::util::text::find_quote;

#[derive(Serialize)]
pub struct MarkedText(Vec<Stretch>);

#[derive(Serialize)]
struct Stretch {
    text: String,
    /// The numbers of the faults that quote this stretch, from 1.
    faults: Vec<usize>,
}

impl MarkedText {
    /// `quotes` has one quote for each fault, in their order. A quote that `text` lacks marks nothing.
    pub fn new<'a>(text: &str, quotes: impl IntoIterator<Item = &'a str>) -> Self {
        let found = quotes.into_iter().map(|quote| find_quote(text, quote)).collect_vec();
        let edges = found.iter().flatten().flat_map(|range| [range.start, range.end]);
        let stretches = chain([0, text.len()], edges).sorted().dedup().tuple_windows().map(|(start, end)| {
            let faults = found.iter().positions(|ranges| ranges.iter().any(|range| range.contains(&start)));
            Stretch { text: text[start..end].into(), faults: faults.map(|at| at + 1).collect() }
        });
        Self(stretches.collect())
    }

    pub fn plain(&self) -> String {
        self.0.iter().map(|stretch| stretch.text.as_str()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_that_overlap_share_a_stretch() {
        let marked = MarkedText::new("Sort the rows, née lines.", ["sort the rows", "absent", "rows, née", ""]);
        let stretches = marked.0.iter().map(|it| (it.text.as_str(), it.faults.as_slice())).collect_vec();
        assert_eq!(stretches, [("Sort the ", &[1][..]), ("rows", &[1, 3]), (", née", &[3]), (" lines.", &[])]);
    }
}
