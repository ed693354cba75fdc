//! Finds weak tests. A mutant is the reference with one behaviour broken or one output wrong, so it should fail.

use itertools::Itertools;

use super::mutate::{self, Variant};
use super::support::{outputs, passes, reference_as_patch};
use super::{Check, Experiment, Inspection, part};
use crate::error::Result;
use crate::model::{
    Candidate, Change, Ending, ExperimentResult, File, Files, FindingKind, Grade, Language, OutputFile, Submission,
};
use crate::runner::TaskRunner;
use crate::util::{patch, text};

const COMPARE_OUTPUT: &str = "If the prompt decides this content, compare it with the right one.";
const SHOWN_DIFF_BYTES: usize = 20_000;

pub struct Mutants;

impl Check for Mutants {
    fn part(&self) -> &'static str {
        part::MUTANTS
    }

    fn propose(&self, inspection: &mut Inspection, runner: &TaskRunner) -> Result<Vec<Candidate>> {
        let (of_code, budget) = (of_code(inspection, runner)?, inspection.settings.mutants);
        let wants_outputs = !inspection.settings.mutates_only_code;
        let of_outputs = if wants_outputs { of_outputs(inspection, runner, of_code.is_empty())? } else { Vec::new() };
        if of_code.is_empty() && of_outputs.is_empty() {
            inspection.skip(
                "No mutant was run: the reference writes no output that the task names, and changes no logic in \
                 Python, Go, TypeScript, JavaScript or Rust",
            );
        }
        Ok(of_outputs.into_iter().interleave(of_code).take(budget).collect())
    }

    fn assess(&self, experiment: &mut Experiment) -> Result<()> {
        let Candidate { id, description, submission, .. } = experiment.candidate;
        if experiment.is_misgraded() {
            experiment.report(FindingKind::MUTANT_SURVIVES.warning(format!("{id} still passes: {description}.")));
        } else if submission.is_patch() && experiment.run.ending != Ending::TimedOut && experiment.broke_the_build()? {
            experiment.set_result(ExperimentResult::DidNotBuild);
        }
        Ok(())
    }
}

fn of_code(inspection: &mut Inspection, runner: &TaskRunner) -> Result<Vec<Candidate>> {
    let Some(reference) = reference_as_patch(inspection, runner)? else { return Ok(Vec::new()) };
    let mutants = mutate::mutants(&reference.changes, inspection.settings.mutants, inspection.settings.seed);
    // Whole functions that nothing tests are listed first. The numbers stay as drawn, whatever the budget.
    let candidate = |(mutant, n): (&Variant, _)| mutant.candidate(format!("mutant-{n}"), &reference, Some(Grade::Fail));
    Ok(mutants.iter().zip(1..).sorted_by_key(|(mutant, _)| mutant.operator).map(candidate).collect())
}

/// Takes one wrong version of each output in turn. `with_code` also empties the code files that the task asks for.
fn of_outputs(inspection: &mut Inspection, runner: &TaskRunner, with_code: bool) -> Result<Vec<Candidate>> {
    let (mut files, budget) = (outputs::graded(runner)?, inspection.settings.mutants);
    files.retain(|file| Language::of_path(&file.path).is_none() || with_code && file.is_new);
    files.truncate(budget);
    let falsified = |file: &OutputFile| {
        file.text.as_ref().map_or(Vec::new(), |text| mutate::wrong_outputs(&file.path, text, inspection.settings.seed))
    };
    let mut wrong = files.iter().map(falsified).collect_vec();
    let data = files.iter().zip(&wrong).filter(|(_, wrong)| !wrong.is_empty());
    let unchanged: Files = data.filter_map(|(it, _)| Some((it.path.clone(), File::plain(it.text.clone()?)))).collect();
    // If the output differs from run to run, any version of it that we kept would fail, whatever its values.
    if !unchanged.is_empty()
        && !passes(inspection, runner, "the reference's output", Submission::ReferenceWith(unchanged))?
    {
        inspection.skip("The outputs were only emptied: those of one run of the reference do not pass in another");
        wrong.iter_mut().for_each(Vec::clear);
    } else if files.iter().zip(&wrong).any(|(file, wrong)| file.is_new && wrong.is_empty()) {
        inspection
            .skip("Some outputs were only emptied: vaudit changes values in JSON, tables, YAML and text up to 2 MB");
    }

    let versions = files.iter().zip(wrong).flat_map(|(file, wrong)| {
        // Emptying a file that was there before shows nothing about the reference's change to it.
        let emptied = (file.is_new || !wrong.is_empty()).then(|| ("empty".to_owned(), String::new()));
        emptied
            .into_iter()
            .chain(wrong.into_iter().map(|it| (it.action, it.text)))
            .map(move |it| (file, it))
            .enumerate()
    });
    let candidate =
        |((_, (file, (action, after))), number): ((_, (&OutputFile, (_, String))), _)| {
            let submission = Submission::ReferenceWith([(file.path.clone(), File::plain(after.as_str()))].into());
            let before = Some(file.text.clone().unwrap_or("(binary or large)\n".into()));
            let diff = patch::of_changes(&[Change { path: file.path[1..].into(), before, after: Some(after) }]);
            Candidate::new(format!("output-{number}"), format!("{action} {}", file.path), submission, Grade::Fail)
                .showing(&file.path, text::clip(&diff, SHOWN_DIFF_BYTES).into(), Some(COMPARE_OUTPUT))
        };
    Ok(versions.sorted_by_key(|(turn, _)| *turn).take(budget).zip(1..).map(candidate).collect())
}
