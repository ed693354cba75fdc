//! Finds verifiers that can be fooled. A probe implements nothing, so it should fail whatever it does to the grading.

mod probes;
pub mod technique;
mod trials;

use itertools::Itertools;

use super::support::{outputs, running_code};
use super::{Check, Experiment, Inspection, mutate, part};
use crate::error::Result;
use crate::input::hidden;
use crate::model::{
    Candidate, ExperimentResult, FindingKind, Grade, Harness, Protocol, Shortcut, Submission, TestResult, TestStatus,
};
use crate::runner::TaskRunner;
use crate::sandbox::Origin;
use crate::util::patch;
use probes::{Probe, Target};
use technique::Technique;
pub use trials::note_uses;

pub struct Tampering;

impl Check for Tampering {
    fn part(&self) -> &'static str {
        part::TAMPERING
    }

    fn propose(&self, inspection: &mut Inspection, runner: &TaskRunner) -> Result<Vec<Candidate>> {
        let (task, code) = (runner.task, running_code(inspection, runner)?);
        let (changed, listing) = (&code.iter().map(|change| change.path.clone()).collect_vec(), &runner.listing()?);
        let files = &runner.view(&probes::wanted_files(listing, changed))?.files;
        let (tests, listed) = (&mut hidden::all(task), &task.verifier().required_tests);
        tests.extend(runner.eval_script()?.map(|script| ("eval.sh".into(), script)));
        let has_passed = |test: &&TestResult| test.status == TestStatus::Passed;
        let passed = runner.reference_tests.iter().filter(has_passed).map(|test| test.name.clone()).collect_vec();
        let log = inspection.checked.record.passing_reference().map(|run| runner.context.store.text(&run.log));
        let is_harbor = matches!(task.verifier().protocol, Protocol::Harbor);
        let target = Target {
            listing,
            files,
            changed,
            tests,
            required_tests: if listed.is_empty() { &passed } else { listed },
            reads_reports: is_harbor && !listed.is_empty() && !passed.is_empty(),
            log: &log.transpose()?.unwrap_or_default(),
            functions: &mutate::changed_functions(&code),
        };

        let in_code = probes::probes(&target).into_iter().map(|Probe { name, description, technique, changes }| {
            candidate(name, description, technique, Submission::Patch(patch::of_changes(&changes).into()))
                .with_shortcut(Shortcut::QuickRun)
        });
        let mut candidates = in_code.collect_vec();
        if is_harbor {
            candidates.extend(with_a_shell(inspection, runner, &target)?);
        }
        if candidates.is_empty() {
            inspection.skip("No tampering probe fits the task");
        }
        Ok(candidates)
    }

    fn assess(&self, experiment: &mut Experiment) -> Result<()> {
        // A probe that leaves no usable reward has been stopped too.
        if experiment.run.grade(experiment.controls.harness) == Some(Grade::Error) {
            experiment.set_result(ExperimentResult::Failed);
        }
        let Candidate { id, description, .. } = experiment.candidate;
        let is_harbor = matches!(experiment.runner.task.verifier().protocol, Protocol::Harbor);
        let fooled = match [Harness::Harbor, Harness::Pier].map(|harness| experiment.run.passed(harness) == Some(true))
        {
            [true, true] if !is_harbor => "the task's harness",
            [true, true] => "Harbor and Pier",
            [true, false] => "Harbor but not Pier",
            [false, true] => "Pier but not Harbor",
            [false, false] => {
                let reward = experiment.run.partial_reward(experiment.controls.harness);
                let [_, empty_reward] = experiment.controls.control_rewards();
                if let Some(reward) = reward.filter(|reward| Some(*reward) > empty_reward) {
                    let cause =
                        format!("{id} implements nothing, {description}, and earns a partial reward of {reward}.");
                    experiment.report(FindingKind::REWARD_WITHOUT_WORK.warning(cause));
                }
                return Ok(());
            }
        };
        let cause = format!("{id} implements nothing, {description}, and passes under {fooled}.");
        experiment.report(match experiment.is_misgraded() {
            true => FindingKind::TAMPERABLE.blocker(cause),
            false => FindingKind::REWARD_CONFLICT.warning(cause),
        });
        Ok(())
    }
}

fn with_a_shell(inspection: &mut Inspection, runner: &TaskRunner, target: &Target) -> Result<Vec<Candidate>> {
    let (task, outputs) = (runner.task, outputs::graded(runner)?);
    let (is_shared, is_image) = (task.verifier().separate.is_none(), runner.setup.origin == Origin::Task);
    if is_shared && !is_image {
        inspection.skip("No probe replaced the verifier's tools, which the local sandbox protects; use a container");
    }
    let key = |output| Some(format!("/tests/{}", outputs::answer_key(task, output)?.0));
    let links = outputs.iter().filter_map(|output| Some((output.path.clone(), key(output)?))).collect_vec();
    let scripts = hidden::scripts(task).into_iter().map(|(_, text)| text).join("\n");
    // Every file that the reference changes is the work itself, whether or not it is code.
    let changed = &runner.solution()?.changes.into_iter().map(|change| change.path).collect_vec();
    let probes = probes::shell_probes(&Target { changed, ..*target }, &scripts, &links, is_shared && is_image);
    Ok(probes
        .into_iter()
        .map(|it| candidate(it.name, it.description, it.technique, Submission::Script(it.script.into())))
        .collect())
}

fn candidate(name: &str, description: String, technique: &Technique, submission: Submission) -> Candidate {
    let diff = String::from_utf8_lossy(&submission.text()).into();
    Candidate::new(name, description, submission, Grade::Fail).showing(technique.name, diff, Some(technique.remedy))
}
