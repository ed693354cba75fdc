//! Finds an experiment's result in less time than a cold run of its own takes. `--cold` turns all of this off.

use std::collections::HashMap;

use anyhow::Result;
use parking_lot::Mutex;

use crate::model::{Candidate, Change, Ending, ExperimentRecord, Grade, Harness, Run, Severity, Shortcut, Submission};
use crate::runner::TaskRunner;
use crate::util::patch;

/// Remembers of each experiment, by its id, whether it has blocked every task that it has run on. The tasks of
/// a batch mostly share their grader, and so its flaws.
#[derive(Default)]
pub struct SharedFlaws(Mutex<HashMap<String, bool>>);

impl SharedFlaws {
    pub fn note(&self, experiment: &ExperimentRecord) {
        let blocks = experiment.finding.as_ref().is_some_and(|finding| finding.severity == Severity::Blocker);
        *self.0.lock().entry(experiment.id.clone()).or_insert(true) &= blocks;
    }

    fn expects_blocker(&self, candidate: &Candidate) -> bool {
        self.0.lock().get(&candidate.id) == Some(&true)
    }
}

/// The shortcuts for the experiments of one task.
pub struct Shortcuts<'a> {
    runner: &'a TaskRunner<'a>,
    harness: Harness,
    flaws: &'a SharedFlaws,
    /// The run that several candidates passed together.
    joint_run: Option<Run>,
}

impl<'a> Shortcuts<'a> {
    pub fn prepare(
        runner: &'a TaskRunner,
        harness: Harness,
        flaws: &'a SharedFlaws,
        candidates: &[&Candidate],
    ) -> Self {
        // After a failure or a fault, each candidate gets a run of its own.
        let joint_run = run_together(runner, candidates).ok().flatten();
        Self { runner, harness, flaws, joint_run: joint_run.filter(|run| run.passed(harness) == Some(true)) }
    }

    /// Gives a run that may stand for the candidate's cold run, if there is one.
    pub fn run(&self, candidate: &Candidate) -> Result<Option<Run>> {
        if let Some(run) = self.joint_run.as_ref().filter(|run| run.candidates.contains(&candidate.id)) {
            return Ok(Some(run.clone()));
        }
        // A blocker needs a cold run in any case. A warm run that is stored already costs nothing.
        let goes_cold = self.flaws.expects_blocker(candidate) && self.runner.warm_run(&candidate.submission)?.is_none();
        if goes_cold || candidate.shortcut == Shortcut::None {
            return Ok(None);
        }
        let (run, harness) = (self.runner.run_quickly(candidate)?, self.harness);
        let stands = match candidate.shortcut {
            // A mutant may loop, and its survival is only a warning.
            Shortcut::Mutant => true,
            // Any other surprise could block the task, and only a cold run may do that.
            _ if candidate.expected == Some(Grade::Fail) => {
                run.passed(harness) != Some(true) && run.ending != Ending::TimedOut
            }
            _ => run.passed(harness) == Some(true),
        };
        Ok(stands.then_some(run))
    }
}

/// Runs as one patch the candidates that are likely to pass, if there are several.
fn run_together(runner: &TaskRunner, candidates: &[&Candidate]) -> Result<Option<Run>> {
    let (mut ids, mut all) = (Vec::new(), Vec::new());
    for Candidate { id, shortcut, .. } in candidates {
        if let Shortcut::LikelyPass(changes) = shortcut
            && let Some(more) = merged(&all, changes)
        {
            ids.push(id.clone());
            all = more;
        }
    }
    if ids.len() < 2 {
        return Ok(None);
    }
    let reference = runner.solution()?;
    let submission = Submission::Patch(patch::amend(&reference.patch, &reference.changes, &all));
    let run = runner.run_quickly(&Candidate::new(ids.join(" with "), "", submission, Grade::Pass))?;
    Ok(Some(Run { candidates: ids, ..run }))
}

/// Joins two sets of changes to the same files, unless they touch the same lines.
fn merged(ours: &[Change], theirs: &[Change]) -> Option<Vec<Change>> {
    let mut all = ours.to_vec();
    for change in theirs {
        match all.iter_mut().find(|other| other.path == change.path) {
            None => all.push(change.clone()),
            Some(Change { before, after, .. }) => {
                *after = Some(diffy::merge(before.as_ref()?, after.as_ref()?, change.after.as_ref()?).ok()?);
            }
        }
    }
    Some(all)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn changes_are_merged_unless_they_touch_the_same_lines_or_add_the_same_file() {
        let change = |path: &str, before: Option<&str>, after: &str| Change {
            path: path.into(),
            before: before.map(Into::into),
            after: Some(after.into()),
        };
        let edit = |after| change("old", Some("a\nb\nc\n"), after);
        let ours = [edit("A\nb\nc\n"), change("new", None, "x\n")];
        assert_eq!(merged(&ours, &[edit("a\nb\nC\n")]), Some(vec![edit("A\nb\nC\n"), ours[1].clone()]));
        assert_eq!(merged(&ours, &[edit("X\nb\nc\n")]), None);
        assert_eq!(merged(&ours, &[change("new", None, "y\n")]), None);
    }
}
