//! Verdicts made elsewhere: a table of `task`, `trial` and `judge`, with `benchmark` and `reason`
//! if there are any.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::table::{self, Column, TaskIds, Word};
use crate::model::Judgement;
use crate::util::text;

/// By benchmark (empty for any), task and trial.
pub struct Labels(HashMap<[String; 3], Judgement>);

impl Labels {
    pub fn read(path: &Path) -> Result<Self> {
        Self::from_columns(path, "judge", &["benchmark", "reason"])
    }

    /// The true answers, for any benchmark: a `human` column that is filled in, or else a `judge` one.
    pub fn read_truth(path: &Path) -> Result<Self> {
        let mut has_human = false;
        table::read(path, &[Column::required("task"), Column::required("trial"), Column::optional("human")], |row| {
            has_human |= !Word::new(row.get("human")).is_blank();
            Ok(())
        })?;
        Self::from_columns(path, if has_human { "human" } else { "judge" }, &[])
    }

    fn from_columns(path: &Path, verdicts: &'static str, optional: &[&'static str]) -> Result<Self> {
        let required = ["task", "trial", verdicts].map(Column::required);
        let columns: Vec<_> = required.into_iter().chain(optional.iter().copied().map(Column::optional)).collect();
        let (mut labels, mut tasks) = (HashMap::new(), TaskIds::default());
        table::read(path, &columns, |row| {
            let [benchmark, task, trial, judge] = ["benchmark", "task", "trial", verdicts].map(|name| row.get(name));
            let word = Word::new(judge);
            if word.is_blank() {
                return Ok(());
            }
            let verdict = word.verdict().with_context(|| {
                format!("`{}` is no verdict; write correct, incorrect or unsure", text::brief(judge))
            })?;
            ensure!(!task.is_empty() && !trial.is_empty(), "the verdict names no task or no trial; fill in both");
            let key = key(benchmark, tasks.id(benchmark, task)?, trial);
            let first = labels.entry(key).or_insert(Judgement::new(verdict, row.get("reason"))).verdict;
            ensure!(
                first == verdict,
                "trial {} is {verdict} here and {first} further up; keep one",
                text::brief(trial)
            );
            Ok(())
        })?;
        ensure!(!labels.is_empty(), "{} holds no verdict; fill in its {verdicts} column", path.display());
        Ok(Self(labels))
    }

    pub fn get(&self, benchmark: &str, task: &str, trial: &str) -> Option<&Judgement> {
        // Data frames save a numbered trial as `1.0`.
        let spellings = [trial, &format!("{trial}.0")];
        let under = |benchmark| spellings.iter().find_map(|trial| self.0.get(&key(benchmark, task, trial)));
        under(benchmark).or_else(|| under(""))
    }
}

/// A trial's id can hold a part of its path.
fn key(benchmark: &str, task: &str, trial: &str) -> [String; 3] {
    [benchmark.into(), task.into(), trial.replace('\\', "/")]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Verdict;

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
