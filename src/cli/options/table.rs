//! These are the flags of every command that reads a user's own tables.

use anyhow::{Context, Result, ensure};
use clap::Args;

use crate::input::table::Word;
use crate::input::table::dialect::{self, Dialect};

#[derive(Args)]
#[command(next_help_heading = "Tables")]
pub struct TableOptions {
    /// Read NAME from your COLUMN, as in task=task_name or model=agent.model; NAME= ignores it (repeatable)
    #[arg(long = "column", value_name = "NAME=COLUMN", value_parser = parse_column)]
    columns: Vec<(String, String)>,
    /// Read WORD as pass, fail, error or blank; in tally also as correct, incorrect, unsure or a cause of exclusion (repeatable)
    #[arg(long = "word", value_name = "WORD=MEANING", value_parser = parse_word, allow_hyphen_values = true)]
    words: Vec<(Word, String)>,
    /// A reward of R or more is a pass, and a lower one a fail [default: only 1 and 0 are read]
    #[arg(long, value_name = "R", value_parser = parse_threshold)]
    pass_at: Option<f64>,
}

impl TableOptions {
    pub fn dialect(&self) -> Dialect {
        Dialect { headings: self.columns.clone(), words: self.words.clone(), pass_at: self.pass_at, wide: None }
    }
}

fn parse_column(option: &str) -> Result<(String, String)> {
    let (name, heading) = option.split_once('=').context("write NAME=COLUMN, as in task=task_name")?;
    Ok((name.trim().to_lowercase(), heading.trim().into()))
}

fn parse_word(option: &str) -> Result<(Word, String)> {
    let (word, meaning) = option.rsplit_once('=').context("write WORD=MEANING, as in timeout=fail")?;
    let meaning = meaning.trim().to_lowercase();
    ensure!(
        dialect::kind_of(&meaning).is_some(),
        "after the `=` goes pass, fail, error, correct, incorrect, unsure, blank or a cause of exclusion"
    );
    Ok((Word::new(word), meaning))
}

fn parse_threshold(option: &str) -> Result<f64> {
    Word::new(option).number().filter(|reward| *reward > 0.0).context("give a reward above 0, such as 1 or 0.5")
}
