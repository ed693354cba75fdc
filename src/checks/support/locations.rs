//! Finds the file and the line of a task that a finding is about. A task that is a row has no files, and so none.

use std::path::Path;

use itertools::Itertools;

use super::Inspection;
use crate::input::hidden;
use crate::llm::squeeze;
use crate::model::{Location, Step};
use crate::util::{files, text};

impl Inspection<'_> {
    /// Points at the first line that fits in one of the task's files, or else at that whole file.
    pub(crate) fn locate(&self, file: &str, fits: impl Fn(&str) -> bool) -> Option<Location> {
        let text = files::read_text(&self.entry.folder.join(file)).ok()?;
        Some(Location { file: file.into(), line: text.lines().position(fits).map(|index| index + 1) })
    }

    /// Points at the line of `task.toml` that sets this key.
    pub(crate) fn locate_key(&self, key: &str) -> Option<Location> {
        let sets_it = |line: &str| line.split('=').next().is_some_and(|name| name.trim().trim_matches('"') == key);
        self.locate("task.toml", sets_it)
    }

    /// Points at a line of one of the texts that [`hidden`] gives, which may be what a patch adds to a file.
    pub(crate) fn locate_test(&self, path: &str, line: usize) -> Option<Location> {
        let (file, line) = hidden::source_of(self.task, path, line)?;
        self.in_step(self.task.steps().last()?, "tests", &file, line)
    }

    /// Points at the line of the hidden tests on which a quote starts.
    pub(crate) fn locate_quote(&self, quote: &str) -> Option<Location> {
        self.task.steps().iter().rev().find_map(|step| {
            let tests = step.verifier.tests.files_where(hidden::holds_tests);
            let mut files = tests.chain(step.verifier.tests.files_where(|path| !hidden::holds_tests(path)));
            let (file, line) =
                files.find_map(|(name, it)| Some((name, line_of_quote(&text::decode(&it.bytes), quote)?)))?;
            self.in_step(step, "tests", &file, Some(line))
        })
    }

    /// Points at the line of the reference that an experiment's `diff` first replaces or adds to, if no other line
    /// reads alike.
    pub(crate) fn locate_change(&self, diff: &str) -> Option<Location> {
        let mut pairs = diff.lines().skip_while(|line| !line.starts_with("@@")).tuple_windows();
        let (before, first) = pairs.find(|(_, line)| line.starts_with(['+', '-']))?;
        let (changed, step) = (first.strip_prefix('-').or(before.strip_prefix(' '))?, self.task.steps().last()?);
        let places = step.reference.files.files().flat_map(|(name, file)| {
            let text = text::decode(&file.bytes);
            let found = text.lines().positions(|line| line.strip_prefix('+').unwrap_or(line) == changed);
            found.map(|index| (name.clone(), index + 1)).collect_vec()
        });
        let (file, line) = places.exactly_one().ok()?;
        self.in_step(step, "solution", &file, Some(line))
    }

    /// Gives the path within the task of the Dockerfile in a build context.
    pub(crate) fn dockerfile_in(&self, context: &Path) -> String {
        context.strip_prefix(&self.entry.folder).unwrap_or(context).join("Dockerfile").to_string_lossy().into()
    }

    /// A SWE-bench task folder has no subfolders for its tests and its solution.
    fn in_step(&self, step: &Step, subfolder: &str, name: &str, line: Option<usize>) -> Option<Location> {
        let folder = &self.entry.folder;
        let file = if self.entry.is_harbor() {
            path_in_step(folder, step, &format!("{subfolder}/{name}"))
        } else {
            name.into()
        };
        folder.join(&file).is_file().then_some(Location { file, line })
    }
}

/// Gives the path of the step's own version of a file in the task's `folder`, or else that of the task's.
pub fn path_in_step(folder: &Path, step: &Step, file: &str) -> String {
    let own = step.options.name.as_ref().map(|step| format!("steps/{step}/{file}"));
    own.filter(|own| folder.join(own).exists()).unwrap_or(file.into())
}

/// A quote may span lines, so this finds the first line on which it ends, and then the last on which it can start.
fn line_of_quote(text: &str, quote: &str) -> Option<usize> {
    let (lines, quote) = (text.lines().map(squeeze).collect_vec(), squeeze(quote));
    let holds = |lines: &[String]| text::has_quote(&lines.concat(), &quote);
    let numbers = holds(&lines).then(|| (0..=lines.len()).collect_vec())?;
    let end = numbers.partition_point(|&end| !holds(&lines[..end])).min(lines.len());
    Some(numbers[..end].partition_point(|&start| holds(&lines[start..end])).max(1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quote_is_found_where_it_first_starts() {
        let text = "def test():\n    assert f(\n        1) == 2\n\n    assert g()\n    assert g()\n";
        let lines = ["def test", "assert f(1) == 2", "assert g()", "assert h()", ""].map(|it| line_of_quote(text, it));
        assert_eq!(lines, [Some(1), Some(2), Some(5), None, None]);
    }
}
