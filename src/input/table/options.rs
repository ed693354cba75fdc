//! `--column`, `--word` and `--pass-at`, as every command that reads a user's table takes them.

use anyhow::{Context, Result, ensure};

use super::Word;
use crate::model::Grade;
use crate::util::text;

/// One of our names, and what the table calls it. An empty heading ignores the column.
pub type Renaming = (&'static str, String);

/// `NAME=COLUMN`, for one of `names`. Those that are `required` cannot be ignored.
pub fn parse_renaming(option: &str, names: &[&'static str], required: &[&str]) -> Result<Renaming> {
    let (name, heading) = option.split_once('=').context("write NAME=COLUMN, as in task=task_name")?;
    let name = names.iter().find(|known| known.eq_ignore_ascii_case(name.trim()));
    let name = *name.with_context(|| format!("before the `=` goes one of {}", names.join(", ")))?;
    ensure!(!heading.trim().is_empty() || !required.contains(&name), "`{name}` is needed; name its column");
    Ok((name, heading.trim().into()))
}

pub fn renamed<'a>(renamings: &'a [Renaming], name: &str) -> Option<&'a str> {
    renamings.iter().find(|(renamed, _)| *renamed == name).map(|(_, heading)| heading.as_str())
}

pub fn check_renamings(renamings: &[Renaming]) -> Result<()> {
    for (name, heading) in renamings {
        ensure!(renamed(renamings, name) == Some(heading), "--column gives `{name}` two columns; keep one");
    }
    Ok(())
}

pub fn parse_threshold(option: &str) -> Result<f64> {
    Word::new(option).number().filter(|reward| *reward > 0.0).context("give a reward above 0, such as 1 or 0.5")
}

/// A reward, or one of the usual words for a result. `None` for any other word. An error quotes `cell`.
pub fn grade(word: &Word, cell: &str, pass_at: Option<f64>) -> Result<Option<Grade>> {
    let grade = word.grade();
    Ok(match (word.number(), pass_at) {
        // As in a reward file, where it marks a crash.
        (Some(reward), _) if reward < 0.0 => Some(Grade::Error),
        (Some(reward), Some(threshold)) => Some(Grade::of(reward >= threshold)),
        (Some(_), None) => Some(grade.with_context(|| {
            format!("the reward `{}` is neither 0 nor 1; say what passes, as in --pass-at 1", text::brief(cell))
        })?),
        (None, _) => grade,
    })
}

/// The complaint about a cell that is no `what`.
pub fn unknown(cell: &str, what: &str, known: &str, example: &str) -> String {
    let cell = text::brief(cell);
    let option = text::shell_word(&format!("{cell}={example}"));
    format!("`{cell}` is no {what}; write {known}, or say what it means, as in --word {option}")
}
