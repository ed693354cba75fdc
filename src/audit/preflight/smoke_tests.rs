//! Really runs one reference, and really asks the judge one tiny question.

use anyhow::Result;
use serde::Serialize;

use super::{Startable, TIME_LIMIT};
use crate::audit::Auditor;
use crate::audit::plan::{Plan, PlannedTask};
use crate::judge::{ChosenJudge, Question};
use crate::model::{Candidate, Ending, Grade, Submission};
use crate::runner::harness::PreparedTask;
use crate::util::cancel::{Cancel, Cancelled};
use crate::util::text;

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
                    labelled += candidates.flat_map(|trial| labels.judge(&benchmark.record.name, task, &trial)).count();
                    all += trials.len();
                }
                Ok((labelled > 0, format!("the labels cover {labelled} of {}", text::count(all, "trial"))))
            }
            ChosenJudge::Panel(panel) => {
                let patch = Submission::Patch("--- /dev/null\n+++ b/hello.txt\n@@ -0,0 +1 @@\n+hello\n".into());
                let question = Question::bare("Add hello.txt with the line `hello`.", &patch);
                let answer = panel.decide(&question, self.context.store, cancel);
                answer.map(|answer| (true, format!("the judge called a tiny correct patch {}", answer.verdict)))
            }
        };
        outcome("the judge", result)
    }
}

/// Runs one reference, and gives the time of a run that passed.
pub fn try_control(startable: Option<&Startable>, cancel: &Cancel) -> (SmokeTest, Option<f64>) {
    let Some(&(benchmark, PlannedTask { task, record, .. }, sandbox)) = startable else {
        return (
            SmokeTest { works: None, detail: "no control was run, since no task can start without a download".into() },
            None,
        );
    };
    let what = format!("the reference of {} in the {} sandbox", task.id, sandbox.name());
    let mut seconds = None;
    let result = PreparedTask::new(task, sandbox, benchmark.sandboxes.secrets.clone(), cancel).and_then(|prepared| {
        let start = std::time::Instant::now();
        let observation = prepared.run(&Submission::Reference, task.verifier().timeout, cancel)?;
        if matches!(&observation.ending, Ending::Finished(rewards) if rewards.grade(record.harness) == Grade::Pass) {
            Ok((true, format!("{what} passed in {:.1} s", seconds.insert(start.elapsed().as_secs_f64()))))
        } else {
            Ok((
                false,
                format!("{what} failed ({}); its log ends: {}", observation.ending, text::last_words(&observation.log)),
            ))
        }
    });
    (outcome(&what, result), seconds)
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
