//! Withholds what a public report must not hold. Names, counts, results and vaudit's own sentences stay.

use crate::model::{Digest, Evidence, Finding};
use crate::util::text::{self, count};

/// This word stands in the place of text that is withheld.
const WITHHELD: &str = "withheld";

pub fn withhold(text: &mut String) {
    if !text.is_empty() {
        *text = WITHHELD.into();
    }
}

/// Keeps the notes that vaudit alone wrote, and counts the others, which can quote a patch, a log or a path.
pub fn withhold_notes(notes: &mut Vec<String>, own: &[String]) {
    let others = notes.extract_if(.., |note| !own.contains(note)).count();
    notes.extend((others > 0).then(|| format!("This public report withholds {}", count(others, "note"))));
}

/// Makes the finding anew from its names and counts, so that a field which is added to it is withheld by default.
pub fn withhold_finding(finding: &mut Finding) {
    let Finding { benchmark, batch, task, kind, severity, evidence, remedy, waiver, shared_cause, .. } =
        finding.clone();
    let Evidence { trials, part, suspicion, witnesses, .. } = evidence;
    let sentences = [
        part.as_ref().map(|part| format!("The evidence of the {part} check is withheld.")),
        (!trials.is_empty()).then(|| format!("Seen in {}: {}.", count(trials.len(), "trial"), text::some_of(&trials))),
        (!witnesses.is_empty()).then(|| format!("Confirmed by {}.", count(witnesses.len(), "witness script"))),
    ];
    let cause = sentences.into_iter().flatten().collect::<Vec<_>>().join(" ");
    let evidence = Evidence { trials, part, suspicion, ..Evidence::default() };
    *finding = Finding {
        batch,
        // A user's own check may quote the task in its remedy.
        remedy: if kind.usual_remedy().is_some() { remedy } else { WITHHELD.into() },
        waiver: waiver.map(|_| WITHHELD.into()),
        shared_cause: shared_cause.map(|flaw| format!("{kind}/{:.12}", Digest::of(flaw))),
        ..kind.finding(severity, cause).placed(&benchmark, &task, evidence)
    };
}
