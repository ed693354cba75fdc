//! Makes the mutants of a task that is graded on its output: the reference, after which one file is wrong.

use itertools::Itertools;

use crate::checks::Inspection;
use crate::checks::mutate::{WrongOutput, wrong_outputs};
use crate::checks::support::{outputs, passes};
use crate::error::Result;
use crate::model::{Candidate, Change, File, Files, Grade, Language, OutputFile, Submission};
use crate::runner::TaskRunner;
use crate::util::{patch, text};

const REMEDY: &str = "If the prompt decides this content, compare it with the right one.";
const SHOWN_LINES: usize = 200;
const SHOWN_BYTES: usize = 20_000;

/// Takes one wrong version of each output in turn. `with_code` also empties the code files that the task asks for.
pub fn mutants(inspection: &mut Inspection, runner: &TaskRunner, with_code: bool) -> Result<Vec<Candidate>> {
    let mut files = outputs::graded(runner)?;
    files.retain(|file| Language::of_path(&file.path).is_none() || with_code && file.is_new);
    let mut versions = files.iter().map(|file| (file, wrong_outputs(file, inspection.settings.seed))).collect_vec();
    // Emptying a file that was there before shows nothing about the reference's change to it.
    versions.retain(|(file, wrong)| file.is_new || !wrong.is_empty());

    let data = versions.iter().filter(|(_, wrong)| !wrong.is_empty());
    let kept: Files = data.filter_map(|(it, _)| Some((it.path.clone(), File::plain(it.text.clone()?)))).collect();
    // If the output differs from run to run, any version of it that we kept would fail, whatever its values.
    if !kept.is_empty() && !passes(inspection, runner, "the reference's output", Submission::ReferenceWith(kept))? {
        inspection.skip("The outputs were only emptied: those of one run of the reference do not pass in another");
        versions.iter_mut().for_each(|(_, wrong)| wrong.clear());
    } else if versions.iter().any(|(_, wrong)| wrong.is_empty()) {
        inspection.skip(
            "Some outputs were only emptied: no value to change was found in them, or they are binary or over 2 MB",
        );
    }

    let budget = inspection.settings.mutants;
    let turns = versions.into_iter().enumerate().flat_map(|(index, (file, mut wrong))| {
        // With many outputs, emptying each would leave no run for a wrong value.
        let place = if 2 * index < budget { 0 } else { wrong.len().min(1) };
        wrong.insert(place, WrongOutput { action: "empty".into(), text: String::new() });
        wrong.into_iter().enumerate().map(move |(turn, wrong)| (turn, file, wrong))
    });
    let chosen = turns.sorted_by_key(|(turn, ..)| *turn).take(budget);
    Ok(chosen.zip(1..).map(|((_, file, wrong), number)| candidate(file, wrong, number)).collect())
}

fn candidate(file: &OutputFile, WrongOutput { action, text }: WrongOutput, number: usize) -> Candidate {
    let (id, description) = (format!("output-{number}"), format!("{action} {}", file.path));
    let diff = start_of_diff(file, &text);
    let submission = Submission::ReferenceWith([(file.path.clone(), File::plain(text))].into());
    Candidate::new(id, description, submission, Grade::Fail).showing(&file.path, diff, Some(REMEDY))
}

/// Comparing all lines of two long files that differ throughout would take minutes.
fn start_of_diff(file: &OutputFile, after: &str) -> String {
    let before = file.text.as_deref().unwrap_or("(binary or large)\n");
    let same = before.lines().zip(after.lines()).take_while(|(old, new)| old == new).count();
    let start = |text: &str| Some(text.split_inclusive('\n').take(same + SHOWN_LINES).collect());
    let change = Change { path: file.path.trim_start_matches('/').into(), before: start(before), after: start(after) };
    text::clip(&patch::of_changes(&[change]), SHOWN_BYTES).into()
}
