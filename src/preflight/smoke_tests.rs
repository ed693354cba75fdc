//! Runs one reference and asks the judge one tiny question, to show that both work.

use anyhow::Result;
use serde::Serialize;

use super::{Startable, TIME_LIMIT};
use crate::judge::{Panel, Question};
use crate::model::{Grade, Submission};
use crate::runner::harness::{Observation, PreparedTask, RunOptions};
use crate::runner::{RunContext, Slots};
use crate::store::Store;
use crate::util::cancel::{Cancel, Cancelled};
use crate::util::{clock, text};

#[derive(Default, Serialize)]
pub struct SmokeTest {
    /// This is `None` when it could not be told in the time.
    pub works: Option<bool>,
    pub detail: String,
}

impl SmokeTest {
    pub(super) fn of_panel(panel: &Panel, store: &Store, cancel: &Cancel) -> Self {
        let patch = Submission::Patch("--- /dev/null\n+++ b/hello.txt\n@@ -0,0 +1 @@\n+hello\n".into());
        let question = Question::bare("Add hello.txt with the line `hello`.", &patch);
        let answer = panel.decide(&question, &RunContext::new(store, cancel, Slots::fixed(1)));
        outcome("the judge", answer.map(|it| (true, format!("the judge called a tiny correct patch {}", it.verdict))))
    }

    /// Runs one reference, and sets `seconds` to its time if it passes.
    pub(super) fn of_control(
        task: Option<&Startable>,
        idle: Option<&str>,
        cancel: &Cancel,
        seconds: &mut Option<f64>,
    ) -> Self {
        let Some(Startable { task, harness, sandboxes, sandbox }) = task else {
            let untried = "no control was run, since no task can start without a download";
            let detail = idle.map_or(untried.into(), |why| format!("no verifier will run, since {why}"));
            return Self { works: idle.map(|_| true), detail };
        };
        let what = format!("the reference of {} in the {} sandbox", task.id, sandbox.name());
        let result = PreparedTask::new(task, *sandbox, sandboxes.secrets.clone(), cancel).and_then(|prepared| {
            let start = clock::now();
            let Observation { ending, log, .. } = prepared.run(&Submission::Reference, RunOptions::of(task))?;
            Ok(if ending.grade(*harness) == Some(Grade::Pass) {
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
