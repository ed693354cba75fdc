//! Reads verdicts that were made elsewhere, from a table of `task`, `trial` and `judge`. It may also
//! have `benchmark` and `reason`.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;

use super::table::{self, Columns, Row, TaskIds, Word};
use super::trial_names::TrialNames;
use crate::model::{Judgement, Verdict};
use crate::util::{files, text};

pub struct Labels {
    /// The verdicts are keyed by each trial's own benchmark, task and id.
    verdicts: HashMap<[String; 3], Judgement>,
    /// This names the rows that are of no use, if there are any.
    pub unused: Option<String>,
}

impl Labels {
    pub fn read(path: &Path, trials: &TrialNames) -> Result<Self> {
        Self::from_columns(path, "judge", &["benchmark", "reason"], trials)
    }

    /// Reads the true answers for any benchmark, from `human` if that is filled in and else from `judge`.
    pub fn read_truth(path: &Path, trials: &TrialNames) -> Result<Self> {
        let mut has_human = false;
        table::read(path, &Columns::fixed(&["task", "trial"], &["human"]), |row| {
            has_human |= !Word::new(row.get("human")).is_blank();
            Ok(())
        })?;
        Self::from_columns(path, if has_human { "human" } else { "judge" }, &[], trials)
    }

    fn from_columns(path: &Path, column: &'static str, optional: &[&'static str], trials: &TrialNames) -> Result<Self> {
        let mut rows = HashMap::new();
        read_verdicts(path, column, optional, trials, |row, task, verdict| {
            let trial = row.get("trial");
            let is_named = !row.get("task").is_empty() && !trial.is_empty();
            ensure!(is_named, "the verdict names no task or no trial; fill in both");
            let names = [row.get("benchmark"), task, trial].map(str::to_owned);
            let first = rows.entry(names).or_insert(Judgement::new(verdict, row.get("reason"))).verdict;
            let shown = || text::brief(trial);
            ensure!(first == verdict, "trial {} is {verdict} here and {first} further up; keep one", shown());
            Ok(())
        })?;
        let (verdicts, unused) = assign(rows, trials);
        let unused = (!unused.is_empty()).then(|| {
            let (labels, examples) = (text::count(unused.len(), "unused label"), text::some_of(&unused));
            format!("{} has {labels}, whose names match no trial or several: {examples}", files::name(path))
        });
        Ok(Self { verdicts, unused })
    }

    pub fn get(&self, benchmark: &str, task: &str, trial: &str) -> Option<&Judgement> {
        self.verdicts.get(&[benchmark, task, trial].map(str::to_owned))
    }
}

/// Gives each trial the row that names it most closely, and lists the rows that are left over.
fn assign(
    rows: HashMap<[String; 3], Judgement>,
    trials: &TrialNames,
) -> (HashMap<[String; 3], Judgement>, Vec<String>) {
    let matched = rows.into_iter().map(|(names, judgement)| {
        let (rank, found) = trials.find(names.each_ref().map(String::as_str)).unwrap_or_default();
        ((names[0].is_empty(), rank, names), found, judgement)
    });
    let (mut verdicts, mut unused) = (HashMap::new(), Vec::new());
    for ((_, rank, [_, task, trial]), found, judgement) in matched.sorted_by(|a, b| a.0.cmp(&b.0)) {
        let found = found.iter().map(|at| &trials.all[*at]).collect_vec();
        let is_clear = !found.is_empty() && found.iter().map(|[benchmark, ..]| benchmark).all_unique();
        let open = found.into_iter().filter(|names| is_clear && !verdicts.contains_key(*names)).collect_vec();
        if !is_clear || rank > 0 && open.is_empty() {
            unused.push(text::brief(&format!("{trial} of {task}")));
        }
        verdicts.extend(open.into_iter().map(|names| (names.clone(), judgement.clone())));
    }
    (verdicts, unused)
}

/// Hands each row that has a verdict in `column` to `visit`, with the id of its task.
pub(super) fn read_verdicts(
    path: &Path,
    column: &'static str,
    optional: &[&'static str],
    trials: &TrialNames,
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
        // A task's own name may look like a path.
        let name = row.get("task");
        visit(row, if trials.has_task(name) { name } else { tasks.id(row.get("benchmark"), name)? }, verdict)
    })?;
    ensure!(has_verdict, "{} holds no verdict; fill in its {column} column", path.display());
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(bytes: impl AsRef<[u8]>) -> Result<Labels> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, bytes).unwrap();
        let ids = ["a", "1", "monday/2", "007", "08", "8", "09", "009"].map(|id| ["x", "t", id]);
        let others = [["y", "t", "a"], ["x", "caf\u{e9}", "a"], ["x", "a\\b", "a"], ["x", "c\\b", "a"]];
        Labels::read(file.path(), &TrialNames::new(ids.into_iter().chain(others)))
    }

    #[test]
    fn spreadsheet_habits_change_nothing() {
        let utf16: Vec<u8> =
            "\u{feff}task\ttrial\tjudge\nt\ta\tincorrect".encode_utf16().flat_map(u16::to_le_bytes).collect();
        let titled = "\u{feff}My labels;;\r\n\r\n Judge ;Task;TRIAL\r\n;;\r\nIncorrect; t ;a\r\n".into();
        let typed = b"sep=;\rtask;trial;judge;reason\rC:\\t\xe2ches\\t\\;a;0,0;\rt;b;N/A;".into();
        let json = br#"{"task": "org/t", "trial": "a", "judge": false}"#.into();
        for bytes in [utf16, titled, typed, json] {
            assert_eq!(read(bytes).unwrap().get("y", "t", "a").unwrap().verdict, Verdict::Incorrect);
        }
    }

    #[test]
    fn a_trial_is_found_as_other_tools_spell_it() {
        let labels =
            read("task,trial,judge\nt,1.0,y\nt,monday\\2,y\nt,7,y\ncafe\u{301},a,y\na\\b,a,y\nc\\b,a,y").unwrap();
        for (task, trial) in [("t", "1"), ("t", "monday/2"), ("t", "007"), ("caf\u{e9}", "a"), ("a\\b", "a")] {
            assert!(labels.get("x", task, trial).is_some(), "{task} {trial}");
        }
        assert_eq!(labels.unused, None);
    }

    #[test]
    fn a_label_that_fits_no_trial_or_several_is_named_and_not_used() {
        let labels = read("task,trial,judge\nt,8,yes\nt,9,yes\nt,typo,yes\nt,007,yes\nt,7,no").unwrap();
        let verdicts = ["8", "08", "09", "009", "007"].map(|id| labels.get("x", "t", id).map(|label| label.verdict));
        assert_eq!(verdicts, [Some(Verdict::Correct), None, None, None, Some(Verdict::Correct)]);
        assert!(labels.unused.unwrap().ends_with("typo of t, 7 of t, 9 of t"));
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
