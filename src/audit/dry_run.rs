//! Tells what an audit's inputs hold and what they need, and guesses its work.

use std::collections::HashSet;

use anyhow::Result;
use itertools::Itertools;

use super::Auditor;
use super::plan::{Plan, PlannedBenchmark, PlannedTask};
use crate::judge::{ChosenJudge, Judge, JudgeStage, Question, VerifierEvidence};
use crate::model::{BenchmarkRecord, Candidate, Exclusion, Submission, Task};
use crate::preflight::{DryRun, Preflight, SmokeTest, Survey, WorkAhead};
use crate::util::text;

impl Auditor<'_> {
    pub fn preflight(&self, plan: &Plan) -> Result<Preflight> {
        let mut dry_run = DryRun::new(self.context);
        let surveys = plan.benchmarks.iter().map(|benchmark| self.survey(benchmark, &mut dry_run)).try_collect()?;
        let judge = match self.judge {
            ChosenJudge::Panel(panel) => Ok(panel),
            // Only the command line has a dry run, so this judge is a table of labels.
            ChosenJudge::Direct(labels) => Err(try_labels(labels.as_ref(), plan)),
        };
        dry_run.finish(surveys, self.settings.recorded.then_some("results are taken as recorded"), judge)
    }

    fn survey<'a>(&self, benchmark: &'a PlannedBenchmark, dry_run: &mut DryRun<'a>) -> Result<Survey> {
        let BenchmarkRecord { name, notes, tasks, trials, .. } = &benchmark.record;
        let excluded = trials.iter().flat_map(|trial| &trial.excluded).counts_by(|why| why.cause).into_iter().collect();
        let mut problems = notes.clone();
        problems.extend(tasks.iter().filter_map(|task| task.invalid.clone().or(Some(task.excluded.clone()?.detail))));
        let (name, tasks) = (name.clone(), benchmark.tasks.len());
        let mut survey = Survey { name, tasks, usable_patches: Some(0), excluded, problems, ..Survey::default() };

        for planned in &benchmark.tasks {
            let task = || planned.variants().into_iter().next().map_or_else(|| planned.task.clone(), |(task, _)| task);
            if benchmark.is_recorded
                || dry_run.place(task(), planned.record.harness, &benchmark.sandboxes, &mut survey)?
            {
                self.measure(benchmark, planned, &mut survey, &mut dry_run.ahead)?;
            } else {
                *survey.excluded.entry(Exclusion::Pending).or_default() += planned.trials.len();
            }
        }
        survey.saves_no_patch = benchmark.is_harbor && survey.excluded.contains_key(&Exclusion::PatchMissing);
        Ok(survey)
    }

    fn measure(
        &self,
        benchmark: &PlannedBenchmark,
        planned: &PlannedTask,
        survey: &mut Survey,
        ahead: &mut WorkAhead,
    ) -> Result<()> {
        let mut distinct = HashSet::new();
        for (_, source) in &planned.trials {
            let submission = match benchmark.read_submission(source, &planned.task) {
                Ok((submission, _)) => submission,
                Err(why) => {
                    survey.problems.push(why.detail);
                    *survey.excluded.entry(why.cause).or_default() += 1;
                    continue;
                }
            };
            *survey.usable_patches.get_or_insert(0) += 1;
            if submission != Submission::NOTHING && distinct.insert(submission.identity()) {
                self.add_judging(&planned.task, &submission, ahead)?;
            }
        }
        if let Some(panel) = self.judge.panel().filter(|_| !distinct.is_empty()) {
            let reference = Submission::Patch(planned.task.reference().patch().unwrap_or_default().into());
            if planned.judges_reference {
                self.add_judging(&planned.task, &reference, ahead)?;
            }
            if planned.record.requirements.is_none() {
                ahead.add_requirements(&planned.task, panel)?;
            }
        }
        if !benchmark.is_recorded {
            ahead.verifier_runs += (2 + distinct.len()).saturating_mul(self.settings.repeats);
        }
        Ok(())
    }

    /// Adds both stages. The informed one is reckoned as for a fail, which takes more than a pass.
    fn add_judging(&self, task: &Task, submission: &Submission, ahead: &mut WorkAhead) -> Result<()> {
        let Some(panel) = self.judge.panel() else { return Ok(()) };
        let (prompt, evidence) = (task.prompt(), VerifierEvidence { passed: false, ..VerifierEvidence::of_task(task) });
        for stage in [JudgeStage::Blind, JudgeStage::Informed(&evidence)] {
            let question = Question { stage, ..Question::bare(&prompt, submission) };
            ahead.add_calls(panel.size(), question.input_tokens(panel.steps)?);
        }
        Ok(())
    }
}

fn try_labels(labels: &dyn Judge, plan: &Plan) -> SmokeTest {
    let (mut labelled, mut all) = (0, 0);
    for (benchmark, PlannedTask { task, trials, .. }) in plan.tasks() {
        let candidates = trials.iter().map(|(trial, _)| Candidate::trial(&trial.id, Submission::NOTHING));
        labelled += candidates.flat_map(|trial| labels.judge(&benchmark.name, task, &trial)).count();
        all += trials.len();
    }
    SmokeTest {
        works: Some(labelled > 0),
        detail: format!("the labels cover {labelled} of {}", text::count(all, "trial")),
    }
}
