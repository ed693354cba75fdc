//! How one user's tables of trials name their columns and spell their rewards.

use anyhow::{Context, Result, ensure};
use clap::Args;

use crate::input::table::options::{
    self, Renaming, check_renamings, parse_renaming, parse_threshold, renamed, unknown,
};
use crate::input::table::{Column, Row, Word};
use crate::model::{Grade, TrialStatus};

pub const TASK_HEADINGS: [&str; 4] = ["task", "task_name", "task_id", "instance_id"];
/// Each with the name that DeepSWE's table of trials gives it, where that differs.
const OPTIONAL: [&[&str]; 9] = [
    &["benchmark"],
    &["model"],
    &["agent", "harness"],
    &["effort", "reasoning_effort"],
    &["trial", "trial_name"],
    &["error", "error_category"],
    &["output_tokens", "n_output_tokens"],
    &["seconds", "agent_duration_seconds"],
    &["cost", "cost_usd"],
];

#[derive(Args)]
#[command(next_help_heading = "Tables")]
pub struct Layout {
    /// Read NAME from your COLUMN, as in reward=passed or cost=usage.dollars; NAME= ignores it (repeatable)
    #[arg(long = "column", value_name = "NAME=COLUMN", value_parser = parse_column)]
    columns: Vec<Renaming>,
    /// These columns each hold the rewards of one model, agent or effort, as in agent=maka,opencode
    #[arg(long, value_name = "NAME=COLUMNS", value_parser = parse_wide)]
    pub(super) wide: Option<Wide>,
    /// Read WORD among the rewards as pass, fail or error (repeatable)
    #[arg(long = "word", value_name = "WORD=MEANING", value_parser = parse_word, allow_hyphen_values = true)]
    words: Vec<(Word, Grade)>,
    /// A reward of R or more is a pass, and a lower one a fail [default: only 1 and 0 are read]
    #[arg(long, value_name = "R", value_parser = parse_threshold)]
    pass_at: Option<f64>,
}

#[derive(Clone)]
pub(super) struct Wide {
    pub field: &'static str,
    pub headings: Vec<String>,
}

impl Layout {
    pub(super) fn is_plain(&self) -> bool {
        self.columns.is_empty() && self.wide.is_none() && self.words.is_empty() && self.pass_at.is_none()
    }

    pub(super) fn check(&self) -> Result<()> {
        check_renamings(&self.columns)?;
        for (name, column) in &self.columns {
            let is_wide = self.wide.as_ref().is_some_and(|wide| ["reward", wide.field].contains(name));
            ensure!(!is_wide || column.is_empty(), "--wide and --column both say where `{name}` is; keep one");
        }
        for (word, grade) in &self.words {
            ensure!(self.meaning(word) == Some(*grade), "--word gives `{}` two meanings; keep one", word.as_str());
        }
        Ok(())
    }

    pub(super) fn mapped(&self, name: &str) -> Option<&str> {
        renamed(&self.columns, name)
    }

    pub(super) fn columns(&self, task: &str, reward: &str) -> Vec<Column> {
        let mut columns = vec![Column::renamed("task", task), Column::renamed("reward", reward)];
        for names in OPTIONAL {
            match self.mapped(names[0]) {
                Some("") => {}
                Some(heading) => columns.push(Column::renamed(names[0], heading)),
                None => columns.extend(names.iter().copied().map(Column::optional)),
            }
        }
        columns
    }

    /// `None` for a blank, and for a word that names an exception.
    pub(super) fn grade(&self, cell: &str) -> Result<Option<Grade>> {
        let word = Word::new(cell);
        let grade =
            self.meaning(&word).map_or_else(|| options::grade(&word, cell, self.pass_at), |given| Ok(Some(given)))?;
        let is_no_result = word.is_blank() || word.as_str() == "unscored" || TrialStatus::by_name(cell).is_some();
        ensure!(grade.is_some() || is_no_result, unknown(cell, "reward", "pass, fail or error", "fail"));
        Ok(grade)
    }

    fn meaning(&self, word: &Word) -> Option<Grade> {
        self.words.iter().find(|(given, _)| given == word).map(|(_, grade)| *grade)
    }
}

/// An optional column's cell, under any of its names.
pub(super) fn cell<'a>(row: &'a Row, name: &str) -> Option<&'a str> {
    let names = OPTIONAL.into_iter().find(|names| names[0] == name)?;
    // To a provider, `none` is an effort.
    let is_filled = |cell: &&str| !Word::new(cell).is_blank() || (name, *cell) == ("effort", "none");
    names.iter().map(|name| row.get(name)).find(is_filled)
}

fn parse_column(option: &str) -> Result<Renaming> {
    let required = ["task", "reward"];
    parse_renaming(option, &[&required[..], &OPTIONAL.map(|names| names[0])].concat(), &required)
}

fn parse_wide(option: &str) -> Result<Wide> {
    let (field, headings) = option.split_once('=').unwrap_or(("model", option));
    let field = ["model", "agent", "effort"].into_iter().find(|known| *known == field.trim());
    let headings: Vec<_> = headings.split(',').map(|heading| heading.trim().to_owned()).collect();
    let is_sound =
        |heading: &String| !heading.is_empty() && headings.iter().filter(|other| *other == heading).count() == 1;
    ensure!(headings.iter().all(is_sound), "name each column once, as in agent=maka,opencode");
    Ok(Wide { field: field.context("before the `=` goes model, agent or effort")?, headings })
}

fn parse_word(option: &str) -> Result<(Word, Grade)> {
    let (word, meaning) = option.rsplit_once('=').context("write WORD=MEANING, as in timeout=fail")?;
    let grade = [Grade::Pass, Grade::Fail, Grade::Error].into_iter().find(|grade| grade.to_string() == meaning.trim());
    Ok((Word::new(word), grade.context("after the `=` goes pass, fail or error")?))
}
