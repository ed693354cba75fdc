//! Verdicts made elsewhere: a table of `task`, `trial` and `judge`, with `benchmark` and `reason`
//! if there are any.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::table::Table;
use crate::model::{Judgement, Verdict};
use crate::text;

/// By benchmark (empty for any), task and trial.
pub struct Labels(HashMap<[String; 3], Judgement>);

impl Labels {
    pub fn read(path: &Path) -> Result<Self> {
        let mut labels = HashMap::new();
        for row in Table::read(path, &["task", "trial", "judge"])?.rows() {
            let place = || format!("{}, line {}", path.display(), row.line());
            let word = row.get("judge");
            if word.is_empty() {
                continue;
            }
            let verdict = Verdict::parse(word).with_context(|| {
                format!("{}: `{}` is no verdict; write correct, incorrect or unsure", place(), text::brief(word))
            })?;
            let key = ["benchmark", "task", "trial"].map(|column| row.get(column).to_owned());
            ensure!(
                !key[1].is_empty() && !key[2].is_empty(),
                "{}: the verdict names no task or no trial; fill in both",
                place()
            );
            let first = labels.entry(key).or_insert(Judgement::new(verdict, row.get("reason")));
            ensure!(
                first.verdict == verdict,
                "{}: trial {} has another verdict further up; keep one",
                place(),
                row.get("trial")
            );
        }
        ensure!(!labels.is_empty(), "{} holds no verdict; fill in its judge column", path.display());
        Ok(Self(labels))
    }

    pub fn get(&self, benchmark: &str, task: &str, trial: &str) -> Option<&Judgement> {
        [benchmark, ""].iter().find_map(|benchmark| self.0.get(&[benchmark, task, trial].map(str::to_owned)))
    }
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
        for bytes in [utf16, titled] {
            assert_eq!(read(bytes).unwrap().get("any", "t", "a").unwrap().verdict, Verdict::Incorrect);
        }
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
            let error = read(format!("task,trial,judge\n{rows}")).err().unwrap().to_string();
            assert!(error.contains(expected), "{error}");
        }
    }
}
