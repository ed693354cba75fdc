//! Shows what the judge said of one submission, and how its faults were tested.

use crate::model::{Fault, Judgement, Requirements, TrialRecord, Vote, WitnessResult, WitnessRuns};
use crate::report::page::{Item, Page, Part, cells};
use crate::report::words::{or_blank, or_none};
use crate::summary::FaultRow;
use crate::util::text;

pub fn show_requirements(page: &mut Page, requirements: &Requirements) {
    let heading = if requirements.by_user { "Your requirements" } else { "Requirements, as the judge listed them" };
    let quoted = |quote: &str| if quote.is_empty() { String::new() } else { format!(" (\"{}\")", text::brief(quote)) };
    let items = requirements.list.iter().map(|it| format!("{}{}", it.text, quoted(&it.quote)));
    page.section(heading, items.chain(requirements.note.iter().map(|note| format!("{note}."))));
}

/// `name` says whose answer the final one is.
pub fn show_stages(page: &mut Page, name: &str, trial: &TrialRecord) {
    if let Some((judgement, verdict)) = trial.judgement.as_ref().zip(trial.verdict()) {
        let standard = if verdict == judgement.verdict { "" } else { " by the material standard" };
        show(page, &format!("{name}: {verdict}{standard}"), judgement, |_| trial.graded_faults().next().is_some());
    }
    page.section("The repository's own tests that it breaks", trial.broken_tests.iter().cloned());
    if let Some(blind) = &trial.blind {
        show(page, &format!("The blind stage: {}", blind.verdict), blind, |_| false);
    }
}

pub fn show_on_experiment(page: &mut Page, judgement: &Judgement) {
    show(page, &format!("The model: {}", judgement.verdict), judgement, |fault| fault.runs().is_some());
}

/// The worst fault comes first, since that is the one which a finding quotes.
fn show(page: &mut Page, heading: &str, judgement: &Judgement, is_graded: impl Fn(&Fault) -> bool) {
    let Judgement { tag, reason, requirements, votes, left_out, .. } = judgement;
    page.heading(format!("{heading}{}", or_blank(tag.map(|tag| format!(" ({tag})")))));
    page.paragraph(reason);
    let faults = judgement.worst_faults_first().map(|it| FaultRow::of(it, is_graded(it)));
    page.list(faults.zip(1..).map(|(it, number)| fault(&it, number)));
    page.list(requirements.iter().map(|it| format!("{}: {}", if it.met { "met" } else { "NOT MET" }, it.text)));
    let vote = |it: &Vote| {
        let grade = or_blank(it.grade.map(|grade| format!(", for a {grade} fault")));
        Item::titled(format!("{} voted {}{grade}", it.judge, or_none(it.verdict)), it.reason.clone())
    };
    page.list(votes.iter().map(vote));
    page.list(left_out.iter().map(|loss| format!("Cut from the judge's prompt, in the {loss}")));
}

fn fault(fault: &FaultRow, number: usize) -> Item {
    let FaultRow { basis, trigger, effect, quote, witness, .. } = fault;
    let grade = fault.grade.zip(fault.cause).map(|(grade, cause)| format!(" is {grade}, because {cause}"));
    let remarks = [
        Some(fault.text.clone()),
        (!quote.is_empty()).then(|| format!("It quotes: \"{quote}\"")),
        fault.shared_with_reference.then(|| "The reference seems to have this fault too.".into()),
        fault.second_opinion.as_ref().map(|it| format!("The second opinion ({}): {}", or_none(it.verdict), it.reason)),
        fault.note.map(|note| format!("Note: {note}.")),
    ];
    let script = (!witness.is_empty()).then(|| {
        let result = fault.witness_runs.as_ref().map_or("Its witness was not run:".into(), runs);
        [Part::Paragraph(result), Part::Script(witness.clone())]
    });
    let failed = fault.witness_runs.iter().filter(|runs| runs.own == Some(false) && !runs.output.trim().is_empty());
    let output = failed.map(|runs| [Part::Paragraph("Its output:".into()), Part::Verbatim(runs.output.clone())]);
    Item::new(format!("Fault {number}{}", or_blank(grade)))
        .labels(cells![basis, trigger, effect])
        .paragraphs(remarks.into_iter().flatten())
        .with(script.into_iter().chain(output).flatten())
}

fn runs(runs: &WitnessRuns) -> String {
    let [own, reference, base] = [runs.own, runs.reference, runs.base].map(|passes| match passes {
        Some(true) => "passes",
        Some(false) => "fails",
        None => "gives no result",
    });
    let mut text = format!("Its witness {own} here, {reference} on the reference and {base} on the base.");
    let (fails, tried) = (runs.fails.len(), runs.fails.len() + runs.passes.len());
    text.extend((tried > 0).then(|| format!(" It fails on {fails} of the {tried} trials that passed.")));
    text.extend(
        runs.may_pin_reference.then_some(" Nearly every solution fails it, so it may pin a choice of the reference."),
    );
    text
}

/// A fault's own witness is shown with that fault, so this is for a bare verdict's, or another trial's.
pub fn show_witness_result(page: &mut Page, trial: &TrialRecord) {
    let is_shown = |result: &WitnessResult| result.written_for == trial.id && trial.graded_faults().next().is_some();
    let Some(witness_result) = trial.witness_result.as_deref().filter(|result| !is_shown(result)) else { return };
    let result = match (witness_result.passes_reference, witness_result.fails_patch) {
        (true, true) => "it passes on the reference and fails on this patch",
        (true, false) => "it does not fail on this patch, so it confirms nothing",
        (false, _) => "it does not pass on the reference, so it confirms nothing",
    };
    page.heading(format!("The witness written for {}: {result}", witness_result.written_for));
    page.paragraph(format!("It tests: {}", witness_result.witness.requirement));
    page.verbatim(&witness_result.witness.script);
    page.paragraph("Its output:");
    page.verbatim(&witness_result.output);
}
