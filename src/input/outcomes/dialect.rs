//! How one user's tables name their columns and spell their results.

use anyhow::{Context, Result, ensure};
use clap::Args;
use serde::de::DeserializeOwned;
use serde::de::value::{Error, StrDeserializer};

use crate::input::table::options::{
    self, Renaming, check_renamings, parse_renaming, parse_threshold, renamed, unknown,
};
use crate::input::table::{Column, Word};
use crate::model::{Exclusion, Grade, Verdict};

const REQUIRED: [&str; 3] = ["task", "verifier", "judge"];
const COLUMNS: [&str; 13] = [
    "benchmark",
    "task",
    "trial",
    "verifier",
    "judge",
    "human",
    "human_sample",
    "model",
    "agent",
    "effort",
    "language",
    "reason",
    "excluded",
];

#[derive(Args)]
#[command(next_help_heading = "Tables")]
pub struct Dialect {
    /// Read NAME from your COLUMN, as in verifier=reward or judge=review.verdict; NAME= ignores it (repeatable)
    #[arg(long = "column", value_name = "NAME=COLUMN", value_parser = |option: &str| parse_renaming(option, &COLUMNS, &REQUIRED))]
    columns: Vec<Renaming>,
    /// Read WORD as pass, fail, error, correct, incorrect, unsure, blank or a cause of exclusion (repeatable)
    #[arg(long = "word", value_name = "WORD=MEANING", value_parser = parse_word, allow_hyphen_values = true)]
    words: Vec<(Word, Meaning)>,
    /// A reward of R or more is a pass, and a lower one a fail [default: only 1 and 0 are read]
    #[arg(long, value_name = "R", value_parser = parse_threshold)]
    pass_at: Option<f64>,
}

/// Each but the last belongs to one kind of column, so a word can mean something in each.
#[derive(Clone, Copy, PartialEq)]
enum Meaning {
    Grade(Grade),
    Verdict(Verdict),
    Exclusion(Exclusion),
    Blank,
}

impl Meaning {
    fn contradicts(self, other: Self) -> bool {
        let is_same_kind = std::mem::discriminant(&self) == std::mem::discriminant(&other);
        self != other && (is_same_kind || [self, other].contains(&Self::Blank))
    }
}

impl Dialect {
    pub(super) fn is_plain(&self) -> bool {
        self.columns.is_empty() && self.words.is_empty() && self.pass_at.is_none()
    }

    pub(super) fn check(&self) -> Result<()> {
        check_renamings(&self.columns)?;
        for (word, meaning) in &self.words {
            let differs = self.meanings(word).any(|other| other.contradicts(*meaning));
            ensure!(!differs, "--word gives `{}` two meanings; keep one", word.as_str());
        }
        Ok(())
    }

    pub(super) fn columns(&self) -> Vec<Column> {
        let column = |name: &'static str| match renamed(&self.columns, name) {
            Some(in_file) => (!in_file.is_empty()).then(|| Column::renamed(name, in_file)),
            None if REQUIRED.contains(&name) => Some(Column::required(name)),
            None => Some(Column::optional(name)),
        };
        COLUMNS.into_iter().filter_map(column).collect()
    }

    pub(super) fn grade(&self, cell: &str) -> Result<Option<Grade>> {
        let word = Word::new(cell);
        let given = self.meanings(&word).find_map(|meaning| match meaning {
            Meaning::Grade(grade) => Some(grade),
            _ => None,
        });
        if given.is_some() || self.is_blank(&word) {
            return Ok(given);
        }
        let grade = options::grade(&word, cell, self.pass_at)?;
        grade.map(Some).with_context(|| unknown(cell, "verifier result", "pass, fail or error", "fail"))
    }

    pub(super) fn verdict(&self, cell: &str, column: &str) -> Result<Option<Verdict>> {
        let word = Word::new(cell);
        let given = self.meanings(&word).find_map(|meaning| match meaning {
            Meaning::Verdict(verdict) => Some(verdict),
            _ => None,
        });
        if given.is_some() || self.is_blank(&word) {
            return Ok(given);
        }
        let what = || format!("verdict of a {column}");
        word.verdict().map(Some).with_context(|| unknown(cell, &what(), "correct, incorrect or unsure", "unsure"))
    }

    pub(super) fn exclusion(&self, cell: &str) -> Result<Option<Exclusion>> {
        let word = Word::new(cell);
        let given = self.meanings(&word).find_map(|meaning| match meaning {
            Meaning::Exclusion(cause) => Some(cause),
            _ => None,
        });
        if given.is_some() || self.is_blank(&word) || matches!(word.as_str(), "0" | "false" | "no" | "n") {
            return Ok(given);
        }
        let causes = "one such as broken_task, patch_missing, verifier_error or judge_error";
        named(&word.as_str().replace([' ', '-'], "_"))
            .map(Some)
            .with_context(|| unknown(cell, "cause of exclusion", causes, "broken_task"))
    }

    fn is_blank(&self, word: &Word) -> bool {
        word.is_blank() || self.meanings(word).any(|meaning| meaning == Meaning::Blank)
    }

    fn meanings(&self, word: &Word) -> impl Iterator<Item = Meaning> {
        self.words.iter().filter(move |(given, _)| given == word).map(|(_, meaning)| *meaning)
    }
}

/// By the name that our JSON gives it.
fn named<T: DeserializeOwned>(name: &str) -> Option<T> {
    T::deserialize(StrDeserializer::<Error>::new(name)).ok()
}

fn parse_word(option: &str) -> Result<(Word, Meaning)> {
    let (word, meaning) = option.rsplit_once('=').context("write WORD=MEANING, as in timeout=fail")?;
    let name = meaning.trim().to_lowercase();
    let meaning = (named(&name).map(Meaning::Grade))
        .or(named(&name).map(Meaning::Verdict))
        .or(named(&name).map(Meaning::Exclusion))
        .or((name == "blank").then_some(Meaning::Blank))
        .context("after the `=` goes pass, fail, error, correct, incorrect, unsure, blank or a cause of exclusion")?;
    Ok((Word::new(word), meaning))
}
