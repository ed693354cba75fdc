//! Sets every task of a batch against every check, for the picture of the whole batch.

use itertools::Itertools;

use crate::model::{Finding, Severity};

/// What one check made of one task. The marks are ordered by how much they need a person's attention.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Mark {
    NothingFound,
    NotChecked,
    /// The only findings are waived, or could be the judge's own errors.
    SetAside,
    Warning,
    Blocker,
}

impl Mark {
    /// `is_set_aside` picks out the findings that ask for no action.
    pub fn of<'a>(
        has_run: bool,
        findings: impl Iterator<Item = &'a Finding>,
        is_set_aside: fn(&Finding) -> bool,
    ) -> Self {
        let marks = findings.map(|finding| match finding.severity {
            _ if is_set_aside(finding) => Self::SetAside,
            Severity::Blocker => Self::Blocker,
            Severity::Warning => Self::Warning,
        });
        marks.max().unwrap_or(if has_run { Self::NothingFound } else { Self::NotChecked })
    }
}

#[derive(Debug, Default)]
pub struct Grid {
    pub checks: Vec<String>,
    pub tasks: Vec<GridTask>,
}

#[derive(Debug)]
pub struct GridTask {
    pub benchmark: String,
    pub task: String,
    /// There is one mark for each of the grid's checks.
    pub marks: Vec<Mark>,
}

/// Tasks that share a row of the picture, with the worst of their marks for each check.
pub struct GridRow<'a> {
    pub tasks: Vec<&'a GridTask>,
    pub marks: Vec<Mark>,
}

impl Grid {
    /// Gives at most `most` rows, with the worst first. If the tasks need more, those with the same marks share a row,
    /// and the last row takes all that are still left.
    pub fn rows(&self, most: usize) -> Vec<GridRow<'_>> {
        let worst_first = |task: &&GridTask| task.marks.iter().copied().sorted().rev().collect_vec();
        let tasks = self.tasks.iter().sorted_by_cached_key(|it| std::cmp::Reverse((worst_first(it), &it.marks)));
        let tasks = tasks.collect_vec();
        let mut rows = tasks.chunk_by(|a, b| tasks.len() > most && a.marks == b.marks).map(Vec::from).collect_vec();
        if rows.len() > most {
            let rest = rows.split_off(most - 1);
            rows.push(rest.concat());
        }
        let marks = |tasks: &[&GridTask]| {
            (0..self.checks.len()).filter_map(|check| tasks.iter().map(|task| task.marks[check]).max()).collect()
        };
        rows.into_iter().map(|tasks| GridRow { marks: marks(&tasks), tasks }).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::Mark::*;
    use super::*;

    #[test]
    fn few_rows_still_cover_every_task_and_hide_no_gap() {
        let all = [NothingFound, Warning, NotChecked, Warning, Blocker].into_iter().zip(1..);
        let tasks = all.map(|(mark, n)| GridTask { benchmark: "b".into(), task: format!("{n}"), marks: vec![mark] });
        let grid = Grid { checks: vec!["c".into()], tasks: tasks.collect() };
        let rows = |most| {
            let row = |it: &GridRow| format!("{} {:?}", it.tasks.iter().map(|task| &task.task).join("+"), it.marks[0]);
            grid.rows(most).iter().map(row).join(", ")
        };
        assert_eq!(rows(5), "5 Blocker, 2 Warning, 4 Warning, 3 NotChecked, 1 NothingFound");
        assert_eq!(rows(3), "5 Blocker, 2+4 Warning, 3+1 NotChecked");
    }
}
