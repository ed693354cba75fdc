//! One reference and one tiny question, really tried.

use anyhow::Result;
use serde::Serialize;

use super::{Candidate, TIME_LIMIT};
use crate::audit::Auditor;
use crate::audit::plan::{Plan, PlannedTask};
use crate::judge::{Case, Judge};
use crate::model::{Ending, Grade, RepositoryView};
use crate::runner::harness::{PreparedTask, Subject};
use crate::runner::{RunContext, Slots};
use crate::util::cancel::{Cancel, Cancelled};
use crate::util::text;

#[derive(Serialize)]
pub struct Probe {
    /// `None` when it could not be told in the time.
    pub works: Option<bool>,
    pub detail: String,
}

impl Auditor<'_> {
    pub(super) fn try_judge(&self, plan: &Plan, cancel: &Cancel) -> Probe {
        match self.judge {
            Judge::Labels(labels) => {
                let trials = plan
                    .tasks()
                    .flat_map(|(benchmark, task)| task.trials.iter().map(|(trial, _)| (&benchmark.record.name, trial)));
                let labelled: Vec<_> =
                    trials.map(|(benchmark, trial)| labels.get(benchmark, &trial.task, &trial.id).is_some()).collect();
                let count = labelled.iter().filter(|labelled| **labelled).count();
                Probe {
                    works: Some(count > 0),
                    detail: format!("the labels cover {count} of {}", text::count(labelled.len(), "trial")),
                }
            }
            Judge::Panel(panel) => {
                let patch = b"--- /dev/null\n+++ b/hello.txt\n@@ -0,0 +1 @@\n+hello\n";
                let case = Case {
                    prompt: "Add hello.txt with the line `hello`.",
                    patch,
                    repository: &RepositoryView::default(),
                    runner: None,
                    hindsight: None,
                };
                let RunContext { store, observer, .. } = *self.context;
                let answer = panel.decide(
                    &case,
                    &RunContext {
                        store,
                        observer,
                        cancel,
                        slots: Slots::fixed(1),
                        retry_broken: false,
                        fatal: Default::default(),
                    },
                );
                probe(
                    "the judge",
                    answer.map(|answer| (true, format!("the judge called a tiny correct patch {}", answer.verdict))),
                )
            }
        }
    }
}

/// Runs one reference, and gives the time of a run that passed.
pub fn try_control(candidate: Option<&Candidate>, cancel: &Cancel) -> (Probe, Option<f64>) {
    let Some(&(benchmark, PlannedTask { task, record, .. }, sandbox)) = candidate else {
        return (
            Probe { works: None, detail: "no control was run, since no task can start without a download".into() },
            None,
        );
    };
    let what = format!("the reference of {} in the {} sandbox", task.id, sandbox.name());
    let mut seconds = None;
    let result =
        PreparedTask::prepare(task, sandbox, benchmark.sandboxes.secrets.clone(), cancel).and_then(|prepared| {
            let start = std::time::Instant::now();
            let observation = prepared.run(Subject::Reference, cancel)?;
            if matches!(&observation.ending, Ending::Finished(rewards) if rewards.grade(record.harness) == Grade::Pass)
            {
                Ok((true, format!("{what} passed in {:.1} s", seconds.insert(start.elapsed().as_secs_f64()))))
            } else {
                Ok((
                    false,
                    format!(
                        "{what} failed ({}); its log ends: {}",
                        observation.ending,
                        text::last_words(&observation.log)
                    ),
                ))
            }
        });
    (probe(&what, result), seconds)
}

fn probe(what: &str, result: Result<(bool, String)>) -> Probe {
    match result {
        Ok((works, detail)) => Probe { works: Some(works), detail },
        Err(error) if error.is::<Cancelled>() => {
            Probe { works: None, detail: format!("{what} had not finished after {} s", TIME_LIMIT.as_secs()) }
        }
        Err(error) => Probe { works: Some(false), detail: format!("{what} could not be tried: {error:#}") },
    }
}
