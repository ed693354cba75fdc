//! Reads verdicts that were made elsewhere, from a table of `task`, `trial` and `judge`. It may also
//! have `benchmark` and `reason`.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::table::{self, Columns, Row, TaskIds, Word};
use crate::model::{Judgement, Verdict};
use crate::util::text;

/// The verdicts are keyed by benchmark, task and trial. An empty benchmark matches any.
pub struct Labels(HashMap<[String; 3], Judgement>);

impl Labels {
    pub fn read(path: &Path) -> Result<Self> {
        Self::from_columns(path, "judge", &["benchmark", "reason"])
    }

    /// Reads the true answers for any benchmark, from `human` if that is filled in and else from `judge`.
    pub fn read_truth(path: &Path) -> Result<Self> {
        let mut has_human = false;
        table::read(path, &Columns::fixed(&["task", "trial"], &["human"]), |row| {
            has_human |= !Word::new(row.get("human")).is_blank();
            Ok(())
        })?;
        Self::from_columns(path, if has_human { "human" } else { "judge" }, &[])
    }

    fn from_columns(path: &Path, verdicts: &'static str, optional: &[&'static str]) -> Result<Self> {
        let mut labels = HashMap::new();
        read_verdicts(path, verdicts, optional, |row, task, verdict| {
            let trial = row.get("trial");
            let is_named = !row.get("task").is_empty() && !trial.is_empty();
            ensure!(is_named, "the verdict names no task or no trial; fill in both");
            let key = key(row.get("benchmark"), task, trial);
            let first = labels.entry(key).or_insert(Judgement::new(verdict, row.get("reason"))).verdict;
            let shown = || text::brief(trial);
            ensure!(first == verdict, "trial {} is {verdict} here and {first} further up; keep one", shown());
            Ok(())
        })?;
        Ok(Self(labels))
    }

    pub fn get(&self, benchmark: &str, task: &str, trial: &str) -> Option<&Judgement> {
        // Data frames save a numbered trial as `1.0`.
        let spellings = [trial, &format!("{trial}.0")];
        let under = |benchmark| spellings.iter().find_map(|trial| self.0.get(&key(benchmark, task, trial)));
        under(benchmark).or_else(|| under(""))
    }
}

/// Hands each row that has a verdict in `column` to `visit`, with the id of its task.
pub(super) fn read_verdicts(
    path: &Path,
    column: &'static str,
    optional: &[&'static str],
    mut visit: impl FnMut(&Row, &str, Verdict) -> Result<()>,
) -> Result<()> {
    let (mut tasks, mut has_verdict) = (TaskIds::default(), false);
    table::read(path, &Columns::fixed(&["task", "trial", column], optional), |row| {
        let word = Word::new(row.get(column));
        if word.is_blank() {
            return Ok(());
        }
        let error = || format!("`{}` is no verdict; write correct, incorrect or unsure", text::brief(row.get(column)));
        let verdict = word.verdict().with_context(error)?;
        has_verdict = true;
        visit(row, tasks.id(row.get("benchmark"), row.get("task"))?, verdict)
    })?;
    ensure!(has_verdict, "{} holds no verdict; fill in its {column} column", path.display());
    Ok(())
}

/// A trial's id can hold a part of its path, which Windows writes with backslashes.
fn key(benchmark: &str, task: &str, trial: &str) -> [String; 3] {
    [benchmark.into(), task.into(), trial.replace('\\', "/")]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(bytes: impl AsRef<[u8]>) -> Result<Labels> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, bytes).unwrap();
        Labels::read(file.path())
    }

    #[test]
    fn spreadsheet_habits_change_nothing() {
        let utf16: Vec<u8> =
            "\u{feff}task\ttrial\tjudge\nt\ta\tincorrect".encode_utf16().flat_map(u16::to_le_bytes).collect();
        let titled = "\u{feff}My labels;;\r\n\r\n Judge ;Task;TRIAL\r\n;;\r\nIncorrect; t ;a\r\n".into();
        let typed = b"sep=;\rtask;trial;judge;reason\rC:\\t\xe2ches\\t\\;a;0,0;\rt;b;N/A;".into();
        let json = br#"{"task": "org/t", "trial": "a", "judge": false}"#.into();
        for bytes in [utf16, titled, typed, json] {
            assert_eq!(read(bytes).unwrap().get("any", "t", "a").unwrap().verdict, Verdict::Incorrect);
        }
    }

    #[test]
    fn a_trial_is_found_as_other_tools_spell_it() {
        let labels = read("task,trial,judge\nt,1.0,yes\nt,monday\\2,yes").unwrap();
        assert!(labels.get("x", "t", "1").is_some() && labels.get("x", "t", "monday/2").is_some());
    }

    #[test]
    fn a_label_for_one_benchmark_is_not_used_for_another() {
        let labels = read("benchmark,task,trial,judge\nx,t,a,correct").unwrap();
        assert!(labels.get("x", "t", "a").is_some() && labels.get("y", "t", "a").is_none());
    }

    #[test]
    fn anything_ambiguous_names_its_line() {
        for (rows, expected) in
            [("t,a,maybe", "line 2: `maybe`"), ("t,a,correct\nt,a,unsure", "line 3: trial a"), (",a,correct", "line 2")]
        {
            let error = format!("{:#}", read(format!("task,trial,judge\n{rows}")).err().unwrap());
            assert!(error.contains(expected), "{error}");
        }
    }
}
