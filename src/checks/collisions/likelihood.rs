//! Estimates whether an agent, which sees the prompt but not the hidden tests, would choose one of their names.

use std::collections::HashSet;
use std::fmt;

use crate::util::text::{count, pattern};

/// Test code uses these words whatever it tests.
const COMMON_WORDS: &str = "\
    add all and args array assert basic bool build byte call case check client collect compare config contain \
    context create data db decode default dir empty encode env equal err error eval exist expect fail fake file find \
    fixture float format from generate get has helper input int integration invalid is json key list load main make \
    map mock must new nil no not object of one open output parse path ptr read require result run sample server set \
    setup simple slice str string stub suite table temp tmp to unit util valid value verify want with write yaml";

/// The likeliest name sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Likelihood {
    /// The name has this many words that are neither in the prompt nor common in tests.
    unusual: usize,
    words: usize,
}

pub struct Vocabulary(HashSet<String>);

impl Vocabulary {
    pub fn of(prompt: &str) -> Self {
        Self(words(prompt).chain(words(COMMON_WORDS)).collect())
    }

    /// Gives `None` if a clash is too unlikely to be worth anybody's time.
    pub fn likelihood(&self, name: &str) -> Option<Likelihood> {
        let own: Vec<_> = words(name).filter(|word| !["test", "spec"].contains(&word.as_str())).collect();
        let (words, unusual) = (own.len(), own.iter().filter(|word| !self.0.contains(*word)).count());
        matches!((words, unusual), (..=3, ..=1) | (4, 0)).then_some(Likelihood { unusual, words })
    }

    pub fn likeliest<T>(&self, items: impl Iterator<Item = T>, name: impl Fn(&T) -> &str) -> Option<(T, Likelihood)> {
        let rated = items.filter_map(|item| self.likelihood(name(&item)).map(|likelihood| (item, likelihood)));
        rated.min_by_key(|(_, likelihood)| *likelihood)
    }
}

/// Splits at underscores and capitals, and makes plurals singular.
fn words(text: &str) -> impl Iterator<Item = String> {
    let spaced = pattern!("[A-Z][a-z]").replace_all(text, " $0");
    let found = pattern!("[A-Z]?[a-z]+|[A-Z]+").find_iter(&spaced);
    found.map(|word| word.as_str().to_lowercase().trim_end_matches('s').to_owned()).collect::<Vec<_>>().into_iter()
}

impl fmt::Display for Likelihood {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let level = if self.unusual == 0 && self.words <= 2 { "likely" } else { "possible" };
        let (words, usual) = (count(self.words, "word"), self.words - self.unusual);
        write!(f, "Such a clash is {level}: the name has {words}, with {usual} from the prompt or common in tests")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_names_from_the_prompt_are_likely_and_prefixed_ones_are_not() {
        let vocabulary = Vocabulary::of("Add `DeriveKey`, which works on compiled scripts.");
        let level = |name| vocabulary.likelihood(name).map(|it| it.to_string().contains("likely"));
        assert_eq!(["TestDeriveKey", "mustRun", "test_script"].map(level), [Some(true); 3]);
        assert_eq!(["runCompiledCallScript", "newGizmo"].map(level), [Some(false); 2]);
        assert_eq!(["olympusChallengeRun", "TestDeriveKeyWithEmptyInput"].map(level), [None; 2]);
    }
}
