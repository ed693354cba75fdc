//! Runs one reference and asks the judge one tiny question, to show that both work.

use anyhow::Result;
use serde::Serialize;

use super::{Startable, TIME_LIMIT};
use crate::audit::Auditor;
use crate::audit::plan::{Plan, PlannedTask};
use crate::judge::{ChosenJudge, Question};
use crate::model::{Candidate, Ending, Grade, Submission};
use crate::runner::harness::{Observation, PreparedTask};
use crate::runner::{RunContext, Slots};
use crate::util::cancel::{Cancel, Cancelled};
use crate::util::{clock, text};

#[derive(Default, Serialize)]
pub struct SmokeTest {
    /// This is `None` when it could not be told in the time.
    pub works: Option<bool>,
    pub detail: String,
}

impl Auditor<'_> {
    pub(super) fn try_judge(&self, plan: &Plan, cancel: &Cancel) -> SmokeTest {
        let result = match self.judge {
            // Only the command line has a dry run, so this judge is a table of labels.
            ChosenJudge::Direct(labels) => {
                let (mut labelled, mut all) = (0, 0);
                for (benchmark, PlannedTask { task, trials, .. }) in plan.tasks() {
                    let candidates = trials.iter().map(|(trial, _)| Candidate::trial(&trial.id, Submission::NOTHING));
                    labelled += candidates.flat_map(|trial| labels.judge(&benchmark.name, task, &trial)).count();
                    all += trials.len();
                }
                Ok((labelled > 0, format!("the labels cover {labelled} of {}", text::count(all, "trial"))))
            }
            ChosenJudge::Panel(panel) => {
                let patch = Submission::Patch("--- /dev/null\n+++ b/hello.txt\n@@ -0,0 +1 @@\n+hello\n".into());
                let question = Question::bare("Add hello.txt with the line `hello`.", &patch);
                let answer = panel.decide(&question, &RunContext::new(self.context.store, cancel, Slots::fixed(1)));
                answer.map(|answer| (true, format!("the judge called a tiny correct patch {}", answer.verdict)))
            }
        };
        outcome("the judge", result)
    }

    /// Runs one reference, and sets `seconds` to its time if it passes.
    pub(super) fn try_control(
        &self,
        task: Option<&Startable>,
        cancel: &Cancel,
        seconds: &mut Option<f64>,
    ) -> SmokeTest {
        let Some(&(benchmark, planned, sandbox)) = task else {
            let (works, detail) = match self.settings.recorded {
                true => (Some(true), "no verifier will run, since results are taken as recorded"),
                false => (None, "no control was run, since no task can start without a download"),
            };
            return SmokeTest { works, detail: detail.into() };
        };
        let (variants, record) = (planned.variants(), &planned.record);
        let task = variants.first().map_or(&planned.task, |(task, _)| task);
        let what = format!("the reference of {} in the {} sandbox", task.id, sandbox.name());
        let result =
            PreparedTask::new(task, sandbox, benchmark.sandboxes.secrets.clone(), cancel).and_then(|prepared| {
                let start = clock::now();
                let Observation { ending, log, .. } = prepared.run(&Submission::Reference, task.verifier().timeout)?;
                Ok(if matches!(&ending, Ending::Finished(rewards) if rewards.grade(record.harness) == Grade::Pass) {
                    (true, format!("{what} passed in {:.1} s", seconds.insert(clock::since(start).as_secs_f64())))
                } else {
                    (false, format!("{what} failed ({ending}); its log ends: {}", text::last_words(&log)))
                })
            });
        outcome(&what, result)
    }
}

fn outcome(what: &str, result: Result<(bool, String)>) -> SmokeTest {
    match result {
        Ok((works, detail)) => SmokeTest { works: Some(works), detail },
        Err(error) if error.is::<Cancelled>() => {
            SmokeTest { works: None, detail: format!("{what} had not finished after {} s", TIME_LIMIT.as_secs()) }
        }
        Err(error) => SmokeTest { works: Some(false), detail: format!("{what} could not be tried: {error:#}") },
    }
}
