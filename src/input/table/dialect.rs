//! A dialect is how one user's tables name their columns and spell their results.

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use serde::de::value::{Error, StrDeserializer};

use super::{Column, Word};
use crate::model::{Exclusion, Grade, Verdict};
use crate::util::text;

/// The meaning of a word that stands for an empty cell.
pub const BLANK: &str = "blank";

#[derive(Default, PartialEq)]
pub struct Dialect {
    /// Pairs of one of our column names and the user's heading for it. An empty heading ignores the column.
    pub headings: Vec<(String, String)>,
    /// Pairs of a word and its meaning, which is [`BLANK`] or the name of a grade, a verdict or an exclusion.
    pub words: Vec<(Word, String)>,
    /// The lowest reward that passes. Without it, only the rewards 0 and 1 are read.
    pub pass_at: Option<f64>,
    pub wide: Option<WideColumns>,
}

/// The columns of a table that has a column of rewards for each model, agent or effort.
#[derive(Clone, PartialEq)]
pub struct WideColumns {
    /// What the headings name: `model`, `agent` or `effort`.
    pub field: &'static str,
    pub headings: Vec<String>,
}

impl Dialect {
    pub fn is_plain(&self) -> bool {
        *self == Self::default()
    }

    /// Applies the user's headings to the `known` columns, each of which lists our name and then its aliases.
    pub fn columns(&self, known: &[&[&'static str]], required: &[&str]) -> Result<Vec<Column>> {
        self.check(&Vec::from_iter(known.iter().map(|names| names[0])))?;
        let mut columns = Vec::new();
        for names in known {
            let (name, is_required) = (names[0], required.contains(&names[0]));
            match self.heading(name) {
                Some("") => ensure!(!is_required, "--column cannot ignore `{name}`, which is needed; name its column"),
                Some(heading) => columns.push(Column::required(name, &[heading])),
                None if is_required => columns.push(Column::required(name, names)),
                None => columns.extend(names.iter().copied().map(Column::optional)),
            }
        }
        Ok(columns)
    }

    /// Refuses settings that name an unknown column or contradict each other.
    fn check(&self, known: &[&str]) -> Result<()> {
        for (name, heading) in &self.headings {
            let name = name.as_str();
            ensure!(known.contains(&name), "--column names `{name}`; before the `=` goes one of {}", known.join(", "));
            ensure!(self.heading(name) == Some(heading), "--column gives `{name}` two columns; keep one");
            let is_wide = self.wide.as_ref().is_some_and(|wide| ["reward", wide.field].contains(&name));
            ensure!(!is_wide || heading.is_empty(), "--wide and --column both say where `{name}` is; keep one");
        }
        for (word, meaning) in &self.words {
            // A word may mean one thing among grades and another among verdicts.
            let same_kind = |other| kind_of(other) == kind_of(meaning) || other == BLANK;
            let differs = self.meanings(word).any(|other| other != meaning && same_kind(other));
            ensure!(!differs, "--word gives `{}` two meanings; keep one", word.as_str());
        }
        Ok(())
    }

    /// Reads a reward or a word for a result. An error calls the cell a `what`.
    pub fn grade(&self, cell: &str, what: &str) -> Result<Option<Grade>> {
        self.read(cell, |word| match (word.number(), self.pass_at) {
            // A negative reward marks a crash, as it does in a reward file.
            (Some(reward), _) if reward < 0.0 => Ok(Some(Grade::Error)),
            (Some(reward), Some(threshold)) => Ok(Some(Grade::of(reward >= threshold))),
            (Some(_), None) => word.grade().map(Some).with_context(|| {
                format!("the reward `{}` is neither 0 nor 1; say what passes, as in --pass-at 1", text::brief(cell))
            }),
            (None, _) => word.grade().map(Some).with_context(|| unknown(cell, what, "pass, fail or error", "fail")),
        })
    }

    pub fn verdict(&self, cell: &str, column: &str) -> Result<Option<Verdict>> {
        let error = || unknown(cell, &format!("verdict of a {column}"), "correct, incorrect or unsure", "unsure");
        self.read(cell, |word| word.verdict().map(Some).with_context(error))
    }

    pub fn exclusion(&self, cell: &str) -> Result<Option<Exclusion>> {
        let causes = "one such as broken_task, patch_missing, verifier_error or judge_error";
        let error = || unknown(cell, "cause of exclusion", causes, "broken_task");
        self.read(cell, |word| match word.as_str() {
            "0" | "false" | "no" | "n" => Ok(None),
            cause => named(&cause.replace([' ', '-'], "_")).map(Some).with_context(error),
        })
    }

    /// Gives a cell the meaning that the user chose, or `None` if it is blank, or else its `usual` meaning.
    fn read<T: DeserializeOwned>(&self, cell: &str, usual: impl Fn(&Word) -> Result<Option<T>>) -> Result<Option<T>> {
        let word = Word::new(cell);
        let chosen = self.meanings(&word).find_map(named);
        let is_blank = word.is_blank() || self.meanings(&word).any(|meaning| meaning == BLANK);
        if chosen.is_some() || is_blank { Ok(chosen) } else { usual(&word) }
    }

    fn heading(&self, name: &str) -> Option<&str> {
        self.headings.iter().find(|(renamed, _)| renamed == name).map(|(_, heading)| heading.as_str())
    }

    fn meanings(&self, word: &Word) -> impl Iterator<Item = &str> {
        self.words.iter().filter(move |(given, _)| given == word).map(|(_, meaning)| meaning.as_str())
    }
}

#[derive(PartialEq)]
pub enum MeaningKind {
    Grade,
    Verdict,
    Exclusion,
    Blank,
}

/// Returns `None` if no word can be given this meaning.
pub fn kind_of(meaning: &str) -> Option<MeaningKind> {
    (named::<Grade>(meaning).map(|_| MeaningKind::Grade))
        .or(named::<Verdict>(meaning).map(|_| MeaningKind::Verdict))
        .or(named::<Exclusion>(meaning).map(|_| MeaningKind::Exclusion))
        .or((meaning == BLANK).then_some(MeaningKind::Blank))
}

/// Finds a variant by the name that vaudit's JSON gives it.
fn named<T: DeserializeOwned>(name: &str) -> Option<T> {
    T::deserialize(StrDeserializer::<Error>::new(name)).ok()
}

/// Makes the message for a cell that is no `what`.
fn unknown(cell: &str, what: &str, known: &str, example: &str) -> String {
    let cell = text::brief(cell);
    let option = text::shell_word(&format!("{cell}={example}"));
    format!("`{cell}` is no {what}; write {known}, or say what it means, as in --word {option}")
}
