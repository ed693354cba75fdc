//! `--dry-run` tells within a minute, and without downloads, whether a long audit or check will work.

mod smoke_tests;

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Result;
use serde::Serialize;

pub use smoke_tests::SmokeTest;

use crate::judge::{Panel, Question};
use crate::model::{Exclusion, Harness, Submission, Task, Usage};
use crate::runner::{Choice, RunContext, SandboxSet};
use crate::sandbox::{Need, Sandbox};
use crate::util::cancel::Cancel;

const TIME_LIMIT: Duration = Duration::from_secs(45);
/// An answer with its reasoning is guessed to take this many tokens.
const OUTPUT_TOKENS: u64 = 2000;

#[derive(Serialize)]
pub struct Preflight {
    pub schema: u32,
    /// Whether everything that was tried worked.
    pub ready: bool,
    pub benchmarks: Vec<Survey>,
    pub control: SmokeTest,
    pub judge: SmokeTest,
    pub ahead: WorkAhead,
}

/// What one benchmark or batch holds, and what it needs.
#[derive(Default, Serialize)]
pub struct Survey {
    pub name: String,
    pub tasks: usize,
    /// A check has no trials, and so leaves this out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usable_patches: Option<usize>,
    /// How many trials would be excluded, or in a check how many tasks.
    pub excluded: BTreeMap<Exclusion, usize>,
    /// How many tasks each sandbox would take.
    pub sandboxes: BTreeMap<&'static str, usize>,
    pub needs: Vec<Need>,
    pub problems: Vec<String>,
    /// Whether some trials of Harbor tasks lack their patch, which such a task must be told to save.
    #[serde(skip)]
    pub saves_no_patch: bool,
}

/// The work of a command that has no stored results.
#[derive(Default, Serialize)]
pub struct WorkAhead {
    pub verifier_runs: usize,
    pub jobs: usize,
    /// The time, if every run takes as long as the control.
    pub seconds: Option<f64>,
    pub judge_calls: usize,
    /// This leaves out the repository's files and the tests' output, which only the runs can tell.
    pub judge_input_tokens: u64,
    pub judge_output_tokens: u64,
    /// The cost of those tokens, if the judge has a price. Each step with tools is one more call.
    pub dollars: Option<f64>,
}

impl WorkAhead {
    pub fn add_calls(&mut self, calls: usize, input_tokens_each: u64) {
        self.judge_calls += calls;
        self.judge_input_tokens += calls as u64 * input_tokens_each;
        self.judge_output_tokens += calls as u64 * OUTPUT_TOKENS;
    }

    /// Adds the request for a task's requirements, which is no longer than a question with no patch.
    pub fn add_requirements(&mut self, task: &Task, panel: &Panel) -> Result<()> {
        self.add_calls(1, Question::bare(&task.prompt(), &Submission::NOTHING).input_tokens(panel.steps)?);
        Ok(())
    }
}

/// A task that can start without a download, and the sandbox that would take it.
struct Startable<'a> {
    task: Task,
    harness: Harness,
    sandboxes: &'a SandboxSet,
    sandbox: &'a dyn Sandbox,
}

/// Gathers a [`Preflight`] while a command looks at its tasks.
pub struct DryRun<'a> {
    context: &'a RunContext<'a>,
    /// This ends the smoke tests at the time limit.
    cancel: Cancel,
    startable: Option<Startable<'a>>,
    pub ahead: WorkAhead,
}

impl<'a> DryRun<'a> {
    pub fn new(context: &'a RunContext<'a>) -> Self {
        let ahead = WorkAhead { jobs: context.slots.size, ..WorkAhead::default() };
        Self { context, cancel: context.cancel.within(TIME_LIMIT), startable: None, ahead }
    }

    /// Notes in the survey where the task would run, and tells whether any sandbox can take it.
    pub fn place(
        &mut self,
        task: Task,
        harness: Harness,
        sandboxes: &'a SandboxSet,
        survey: &mut Survey,
    ) -> Result<bool> {
        let choice = sandboxes.choose(&task, self.context.cancel);
        self.context.cancel.check()?;
        let Ok(Choice { sandbox, needs, .. }) = choice.map_err(|refusals| survey.problems.push(refusals.to_string()))
        else {
            return Ok(false);
        };
        *survey.sandboxes.entry(sandbox.name()).or_default() += 1;
        // A task that needs no build either is the quickest to try.
        if needs.is_empty() || self.startable.is_none() && needs.iter().all(|need| matches!(need, Need::Build(_))) {
            self.startable = Some(Startable { task, harness, sandboxes, sandbox });
        }
        survey.needs.extend(needs);
        Ok(true)
    }

    /// Tries one control and the judge. `idle` says why no verifier will run, if none will. `judge` is the panel, or
    /// else the result of trying whatever stands in for one.
    pub fn finish(
        self,
        mut surveys: Vec<Survey>,
        idle: Option<&str>,
        judge: Result<&Panel, SmokeTest>,
    ) -> Result<Preflight> {
        let Self { context, cancel, startable, mut ahead } = self;
        let (mut control, mut seconds) = (SmokeTest::default(), None);
        let (input, output) = (ahead.judge_input_tokens, ahead.judge_output_tokens);
        ahead.dollars =
            judge.as_ref().ok().and_then(|panel| panel.mean_price(&Usage { input, output, ..Usage::default() }));
        let judge = rayon::in_place_scope(|scope| {
            scope.spawn(|_| control = SmokeTest::of_control(startable.as_ref(), idle, &cancel, &mut seconds));
            judge.map_or_else(|tried| tried, |panel| SmokeTest::of_panel(panel, context.store, &cancel))
        });
        context.cancel.check()?;
        ahead.seconds = seconds.map(|seconds| seconds * ahead.verifier_runs.div_ceil(ahead.jobs) as f64);
        for survey in &mut surveys {
            survey.needs.sort();
            survey.needs.dedup();
        }
        let can_run =
            |it: &Survey| it.usable_patches.unwrap_or(it.tasks) > 0 && !it.excluded.contains_key(&Exclusion::Pending);
        let ready = surveys.iter().all(can_run) && control.works != Some(false) && judge.works != Some(false);
        Ok(Preflight { schema: 1, ready, benchmarks: surveys, control, judge, ahead })
    }
}
