//! `--dry-run`: whether a long audit will work, told within a minute and without downloads.

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use anyhow::Result;
use serde::Serialize;

use super::Auditor;
use super::plan::{Plan, PlannedBenchmark, PlannedTask};
use crate::cancel::{Cancel, Cancelled};
use crate::judge::{Case, Hindsight, Judge};
use crate::lab::{Lab, Slots};
use crate::model::{Digest, Ending, Exclusion, Grade, RepositoryView, Task, Usage};
use crate::sandbox::{Need, Sandbox};
use crate::source::trials;
use crate::verify::{Rig, Subject};
use crate::{patch, text};

const TIME_LIMIT: Duration = Duration::from_secs(45);
/// A guess at an answer with its reasoning.
const OUTPUT_TOKENS: u64 = 2000;

#[derive(Serialize)]
pub struct Preflight {
    pub schema: u32,
    /// Nothing that was tried went wrong.
    pub ready: bool,
    pub benchmarks: Vec<Survey>,
    pub control: Probe,
    pub judge: Probe,
    pub ahead: Workload,
}

#[derive(Default, Serialize)]
pub struct Survey {
    pub name: String,
    pub tasks: usize,
    pub usable_patches: usize,
    pub excluded: BTreeMap<Exclusion, usize>,
    /// How many tasks each would take.
    pub sandboxes: BTreeMap<&'static str, usize>,
    pub needs: Vec<Need>,
    pub problems: Vec<String>,
}

#[derive(Serialize)]
pub struct Probe {
    /// `None` when it could not be told in the time.
    pub works: Option<bool>,
    pub detail: String,
}

/// For an audit that starts from nothing.
#[derive(Default, Serialize)]
pub struct Workload {
    pub verifier_runs: usize,
    pub jobs: usize,
    /// If every run takes as long as the control.
    pub seconds: Option<f64>,
    pub judge_calls: usize,
    /// Without the repository's files and the tests' output, which only the runs can tell.
    pub judge_input_tokens: u64,
    pub judge_output_tokens: u64,
    /// For those tokens, if the judge has a price. Each step with tools is one more call.
    pub dollars: Option<f64>,
}

type Candidate<'a> = (&'a PlannedBenchmark, &'a PlannedTask, &'a dyn Sandbox);

impl Auditor<'_> {
    pub fn preflight(&self, plan: &Plan) -> Result<Preflight> {
        let cancel = self.lab.cancel.within(TIME_LIMIT);
        let mut ahead = Workload { jobs: self.lab.slots.size, ..Workload::default() };
        let mut candidates = Vec::new();
        let benchmarks = plan
            .benchmarks
            .iter()
            .map(|benchmark| self.survey(benchmark, &mut ahead, &mut candidates))
            .collect::<Result<Vec<_>>>()?;

        let control = || match self.settings.recorded {
            true => (
                Probe { works: Some(true), detail: "no verifier will run, since results are taken as recorded".into() },
                None,
            ),
            false => try_control(candidates.first(), &cancel),
        };
        let ((control, seconds), judge) = rayon::join(control, || self.try_judge(plan, &cancel));
        if let Some(panel) = self.judge.panel() {
            ahead.judge_output_tokens = ahead.judge_calls as u64 * OUTPUT_TOKENS;
            ahead.dollars = panel.price(&Usage {
                input: ahead.judge_input_tokens,
                output: ahead.judge_output_tokens,
                ..Usage::default()
            });
            ahead.judge_calls *= panel.size();
            ahead.judge_input_tokens *= panel.size() as u64;
            ahead.judge_output_tokens *= panel.size() as u64;
        }
        self.lab.cancel.check()?;
        ahead.seconds = seconds.map(|seconds| seconds * ahead.verifier_runs.div_ceil(ahead.jobs) as f64);
        let runnable = benchmarks
            .iter()
            .all(|survey| survey.usable_patches > 0 && !survey.excluded.contains_key(&Exclusion::Pending));
        let ready = runnable && control.works != Some(false) && judge.works != Some(false);
        Ok(Preflight { schema: 1, ready, benchmarks, control, judge, ahead })
    }

    /// Adds to `candidates` the tasks whose control needs no download.
    fn survey<'a>(
        &self,
        benchmark: &'a PlannedBenchmark,
        ahead: &mut Workload,
        candidates: &mut Vec<Candidate<'a>>,
    ) -> Result<Survey> {
        let record = &benchmark.record;
        let mut survey = Survey {
            name: record.name.clone(),
            tasks: benchmark.tasks.len(),
            problems: record.notes.clone(),
            ..Survey::default()
        };
        record
            .trials
            .iter()
            .filter_map(|trial| trial.gap.as_ref())
            .for_each(|gap| *survey.excluded.entry(gap.cause).or_default() += 1);
        survey
            .problems
            .extend(record.tasks.iter().filter_map(|task| task.invalid.clone().or(Some(task.gap.clone()?.detail))));

        for planned in &benchmark.tasks {
            if self.settings.recorded {
                self.measure(planned, &mut survey, ahead)?;
                continue;
            }
            match self.choose_sandbox(benchmark, planned) {
                Ok((sandbox, needs)) => {
                    *survey.sandboxes.entry(sandbox.name()).or_default() += 1;
                    if needs.iter().all(|need| matches!(need, Need::Build(_))) {
                        // One that needs no build either is the quickest to try.
                        candidates
                            .insert(if needs.is_empty() { 0 } else { candidates.len() }, (benchmark, planned, sandbox));
                    }
                    survey.needs.extend(needs);
                    self.measure(planned, &mut survey, ahead)?;
                }
                Err(refusals) => {
                    self.lab.cancel.check()?;
                    survey.problems.push(format!("no sandbox can run {}. {refusals}", planned.task.id));
                    *survey.excluded.entry(Exclusion::Pending).or_default() += planned.trials.len();
                }
            }
        }
        survey.needs.sort();
        survey.needs.dedup();
        Ok(survey)
    }

    fn choose_sandbox<'a>(
        &self,
        benchmark: &'a PlannedBenchmark,
        planned: &PlannedTask,
    ) -> Result<(&'a dyn Sandbox, Vec<Need>), String> {
        let task = &planned.task;
        let environments =
            [Some(&task.environment), task.verifier.separate.as_ref().map(|separate| &separate.environment)];
        let mut refusals = Vec::new();
        for sandbox in &benchmark.site.sandboxes {
            let needs =
                environments.iter().flatten().map(|environment| sandbox.survey(&task.id, environment, self.lab.cancel));
            match needs.collect::<Result<Vec<_>>>() {
                Ok(needs) => return Ok((sandbox.as_ref(), needs.into_iter().flatten().collect())),
                Err(error) => refusals.push(format!("{}: {error:#}", sandbox.name())),
            }
        }
        Err(refusals.join(". "))
    }

    fn measure(&self, planned: &PlannedTask, survey: &mut Survey, ahead: &mut Workload) -> Result<()> {
        let mut distinct = HashSet::new();
        for (_, source) in &planned.trials {
            let bytes = match trials::read_patch(source) {
                Ok(bytes) => bytes,
                Err(error) => {
                    survey.problems.push(format!("{error:#}"));
                    *survey.excluded.entry(Exclusion::PatchMissing).or_default() += 1;
                    continue;
                }
            };
            survey.usable_patches += 1;
            let is_new = !patch::is_empty(&bytes) && distinct.insert(Digest::of(&bytes));
            if let Some(panel) = self.judge.panel().filter(|_| is_new) {
                let Task { prompt, verifier, reference, .. } = &planned.task;
                let hindsight = Hindsight {
                    tests: &verifier.tests,
                    reference: &reference.files,
                    passed: true,
                    results: &[],
                    log: "",
                };
                for hindsight in [None, Some(hindsight)] {
                    let case = Case {
                        prompt,
                        patch: &bytes,
                        repository: &RepositoryView::default(),
                        station: None,
                        hindsight,
                    };
                    ahead.judge_calls += 1;
                    ahead.judge_input_tokens += Usage::guess(&case.request(panel.steps, 1)?.0.text(), "").input;
                }
            }
        }
        if !self.settings.recorded {
            ahead.verifier_runs += (2 + distinct.len()).saturating_mul(self.settings.repeats);
        }
        Ok(())
    }

    fn try_judge(&self, plan: &Plan, cancel: &Cancel) -> Probe {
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
                    station: None,
                    hindsight: None,
                };
                let Lab { store, observer, .. } = *self.lab;
                let answer = panel.decide(
                    &case,
                    &Lab {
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
fn try_control(candidate: Option<&Candidate>, cancel: &Cancel) -> (Probe, Option<f64>) {
    let Some(&(benchmark, PlannedTask { task, record, .. }, sandbox)) = candidate else {
        return (
            Probe { works: None, detail: "no control was run, since no task can start without a download".into() },
            None,
        );
    };
    let what = format!("the reference of {} in the {} sandbox", task.id, sandbox.name());
    let mut seconds = None;
    let result = Rig::prepare(task, sandbox, benchmark.site.secrets.clone(), cancel).and_then(|rig| {
        let start = std::time::Instant::now();
        let observation = rig.run(Subject::Reference, cancel)?;
        if matches!(&observation.ending, Ending::Finished(rewards) if rewards.grade(record.harness) == Grade::Pass) {
            Ok((true, format!("{what} passed in {:.1} s", seconds.insert(start.elapsed().as_secs_f64()))))
        } else {
            Ok((
                false,
                format!("{what} failed ({}); its log ends: {}", observation.ending, text::last_words(&observation.log)),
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
