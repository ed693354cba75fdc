//! Interprets what people write in a cell.

use std::collections::HashMap;

use anyhow::{Result, bail};
use itertools::Itertools;

use super::trim;
use crate::model::{Grade, Verdict};
use crate::util::text;

const BLANK: [&str; 9] = ["", "-", "null", "none", "nan", "na", "n/a", "#n/a", "<na>"];
const YES: [&str; 9] = ["1", "true", "yes", "y", "pass", "passed", "resolved", "success", "correct"];
const NO: [&str; 9] = ["0", "false", "no", "n", "fail", "failed", "unresolved", "failure", "incorrect"];

/// A cell in its standard spelling: letters are in lower case, and `1.0` and `1,00` are `1`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Word(String);

impl Word {
    pub fn new(cell: &str) -> Self {
        let word = Self(trim(cell).to_lowercase());
        // Adding zero makes -0 plain 0.
        word.number().map_or(word, |number| Self((number + 0.0).to_string()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn is_blank(&self) -> bool {
        BLANK.contains(&self.as_str())
    }

    pub fn number(&self) -> Option<f64> {
        self.0.replace(',', ".").parse().ok().filter(|number: &f64| number.is_finite())
    }

    pub fn yes_or_no(&self) -> Option<bool> {
        let is_yes = YES.contains(&self.as_str());
        (is_yes || NO.contains(&self.as_str())).then_some(is_yes)
    }

    pub fn grade(&self) -> Option<Grade> {
        self.yes_or_no().map(Grade::of).or(matches!(self.as_str(), "error" | "errored").then_some(Grade::Error))
    }

    pub fn verdict(&self) -> Option<Verdict> {
        self.yes_or_no().map(Verdict::of).or_else(|| Verdict::parse(&self.0))
    }
}

/// A task's id is its folder's name, which a table may give with a path or an organisation before it.
#[derive(Default)]
pub struct TaskIds {
    /// The path that first stood before each id, keyed by benchmark and id.
    parents: HashMap<(String, String), String>,
}

impl TaskIds {
    pub fn id<'a>(&mut self, benchmark: &str, name: &'a str) -> Result<&'a str> {
        const SEPARATORS: [char; 2] = ['/', '\\'];
        if name.contains(char::is_control) {
            let name = text::brief(&name.escape_debug().to_string());
            bail!("the task `{name}` holds a line break or another control character; take it out");
        }
        let Some((parent, id)) = name.trim_end_matches(SEPARATORS).rsplit_once(SEPARATORS) else {
            return Ok(name.strip_suffix(SEPARATORS).unwrap_or(name));
        };
        let parent = parent.split(SEPARATORS).filter(|part| !matches!(*part, "" | ".")).join("/");
        let first = self.parents.entry((benchmark.into(), id.into())).or_insert_with(|| parent.clone());
        if *first != parent {
            let (name, earlier) = (text::brief(name), text::brief(&format!("{first}/{id}")));
            let advice = "spell them alike, or make their last parts differ";
            bail!("`{name}` and the earlier `{earlier}` may be one task or two; {advice}");
        }
        Ok(id)
    }
}
