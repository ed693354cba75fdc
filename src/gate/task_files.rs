//! Records where the files that a task's findings point at lie in their repository.

use std::collections::BTreeMap;
use std::path::Path;

use itertools::chain;
use walkdir::WalkDir;

use super::GateTask;
use crate::checks::path_in_step;
use crate::model::{CheckedTask, TaskFiles};
use crate::util::{files, git, text};

impl GateTask {
    /// Gives the task's record, once all checks have reported their findings.
    pub fn into_checked(self) -> CheckedTask {
        CheckedTask { files: TaskFiles { uris: self.uris(), row_line: self.entry.row_line() }, ..self.checked }
    }

    fn uris(&self) -> BTreeMap<String, String> {
        let (folder, CheckedTask { findings, experiments, quoted_tests, .. }) = (&self.entry.folder, &self.checked);
        let findings = chain(findings.iter().map(|(_, it)| it), experiments.iter().flat_map(|it| &it.finding));
        let named = chain(findings.flat_map(|finding| &finding.location), quoted_tests.values());
        let named = named.map(|location| (location.file.clone(), location.file.clone()));
        // The last step grades the finished work, so its files stand for the task's.
        let step = self.task.as_ref().and_then(|task| task.steps().last());
        let usual = TaskFiles::USUAL.concat().into_iter();
        let usual = usual.map(|file| (file.into(), step.map_or(file.into(), |step| path_in_step(folder, step, file))));
        let mut uris: BTreeMap<_, _> =
            chain(usual, named).filter_map(|(name, file)| Some((name, uri(&folder.join(file))?))).collect();
        if uris.is_empty() {
            // The walk gives a file of rows itself, or else whatever a broken task still has.
            let mut entries = WalkDir::new(folder).sort_by_file_name().into_iter().flatten();
            uris.extend(entries.find_map(|entry| Some((files::name(entry.path()), uri(entry.path())?))));
        }
        uris
    }
}

fn uri(file: &Path) -> Option<String> {
    let path = file.is_file().then(|| git::path_in_repository(file))??;
    Some(text::percent_encoded(path.as_os_str().as_encoded_bytes()))
}
