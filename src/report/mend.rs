//! Reports a mend: its effect first, then each mend with its proof, what remains, and what was left.

use itertools::Itertools;

use super::calibration::costs;
use super::findings::group;
use super::page::{Item, Page, cells};
use super::words::{estimate, or_blank, or_none, rate_with_counts};
use crate::summary::{Effect, Left, Mend, MendSummary, MendedTask, Proof};
use crate::util::text::{self, count};

const REGRADED: &str = "The stored submissions were graded again and kept their verdicts, so no judge was asked. They \
    guided the mends, and so flatter them: new ones will show less of a gain. In brackets are 95% intervals, clustered by task.";
const NEVER_SAFE: &str = "No mended task is safe from every exploit. Submitted code can always forge the results of \
    tests that run in its process, even if none of our probes managed to.";

pub fn mend(summary: &MendSummary) -> Page {
    let mut page = Page::titled("Mends");
    let (proved, refused): (Vec<_>, Vec<_>) = summary.mends.iter().partition(|mend| mend.proved);
    let tasks = summary.tasks.iter().filter(|task| task.proof.is_some()).collect_vec();
    let unfinished = if summary.finished { "" } else { "UNFINISHED (the same command resumes). " };
    let (faults, left) = (count(proved.len(), "fault"), count(summary.left.len(), "finding"));
    page.paragraph(format!("{unfinished}Mended and proved: {faults} in {}. Left: {left}.", count(tasks.len(), "task")));
    let apply =
        |command: &String| Item::from("Read the patch, and then apply it:".to_owned()).commands([command.clone()]);
    page.list(summary.apply.iter().map(apply));

    summary.effects.iter().for_each(|it| effect(&mut page, it));
    if !summary.effects.is_empty() {
        page.paragraph(REGRADED);
    }
    page.section("Proved", tasks.iter().map(|task| mends_of(task, &proved)));
    page.section("What remains", tasks.iter().filter_map(|task| remains(task)));
    if !tasks.is_empty() {
        page.paragraph(NEVER_SAFE);
    }
    let proposal = summary
        .prompt_proposals
        .iter()
        .map(|it| Item::titled(format!("{}: {}", it.task, it.kind), it.sentence.clone()));
    page.section("Proposed for the prompts, which would make earlier trials incomparable", proposal);
    page.section("Left", group(summary.left.iter(), |it| (it.kind.as_str(), &it.cause)).map(|same| left_item(&same)));
    let refusal = |it: &&Mend| {
        Item::titled(
            format!("{}: {} for {}", it.task, it.mend, it.subject),
            format!(
                "This was tried: {} It was refused, because {}",
                it.summary,
                sentence(&or_blank(it.evidence.refusal.as_ref()))
            ),
        )
    };
    page.section("Refused, and not in the patch", refused.iter().map(refusal));
    page.section(
        "Unfinished",
        summary.tasks.iter().filter_map(|it| Some(format!("{}: {}", it.task, sentence(it.pending.as_ref()?)))),
    );
    let judge = summary
        .judge
        .iter()
        .map(|name| format!("The model's edits come from {name}. {}", or_blank(summary.judge_note.as_ref())));
    let trust = (!tasks.is_empty())
        .then(|| "A proof takes the stored verdicts as the truth, so it is only as good as they are.".into());
    page.section("Notes", trust.into_iter().chain(judge).chain(costs(&summary.spending)));
    page
}

fn effect(page: &mut Page, Effect { benchmark, false_positive, false_negative, scores, .. }: &Effect) {
    let (subject, names) = match benchmark {
        Some(name) => (name.as_str(), ["false positives", "false negatives"]),
        None => ("the solutions that a model wrote", ["wrong ones that passed", "right ones that failed"]),
    };
    page.heading(format!("The effect on {subject}"));
    let rows = names
        .iter()
        .zip([false_positive, false_negative])
        .map(|(name, [old, new])| cells![name, rate_with_counts(old), rate_with_counts(new)]);
    page.table(&["according to the judge", "before", "after"], 1, rows);
    if !scores.is_empty() {
        let rows = scores.iter().map(|it| {
            cells![it.config, estimate(it.score[0]), estimate(it.score[1]), or_none(it.rank[0]), or_none(it.rank[1])]
        });
        page.table(&["configuration", "score before", "score after", "rank before", "rank after"], 1, rows);
    }
}

fn mends_of(task: &MendedTask, proved: &[&Mend]) -> Item {
    let own = proved.iter().filter(|mend| mend.task == task.task);
    let (by_others, edits): (Vec<&&Mend>, Vec<_>) = own.partition(|mend| mend.files.is_empty());
    let by_others = by_others.iter().map(|mend| format!("{} ({})", mend.kind, mend.subject)).join(", ");
    let lines =
        edits.iter().map(|Mend { kind, subject, summary, .. }| format!("{kind} ({subject}): {}", sentence(summary)));
    let lines = lines.chain((!by_others.is_empty()).then(|| format!("These mends also remove {by_others}.")));
    let notes = task.notes.iter().map(|note| sentence(note));
    Item::new(&task.task).paragraphs(lines.chain(task.proof.iter().map(proof)).chain(notes))
}

fn proof(Proof { repeats, right, wrong, independent_right, fresh_mutants, fresh_probes, .. }: &Proof) -> String {
    let (runs, mutants, probes) =
        (count(*repeats, "run"), count(*fresh_mutants, "fresh mutant"), count(*fresh_probes, "new probe"));
    let (right, wrong) = (count(*right, "right submission"), count(*wrong, "wrong submission"));
    let weaker = " The proof is weaker, since all of those right submissions come from the reference.";
    format!(
        "Proof: in {runs} each, the verifier passes {right} and fails {wrong}. Of {mutants} and {probes}, none that \
         failed before passes now.{}",
        if *independent_right == 0 { weaker } else { "" }
    )
}

fn remains(task: &MendedTask) -> Option<Item> {
    let remaining = task.proof.as_ref().map(|proof| &proof.remaining).filter(|it| !it.is_empty())?;
    let (exploits, mutants): (Vec<_>, Vec<_>) = remaining.iter().partition(|survivor| survivor.is_exploit);
    let exploits = (!exploits.is_empty())
        .then(|| format!("These exploits still work: {}.", exploits.iter().map(|it| &it.id).join(", ")));
    let mutants =
        mutants.iter().map(|mutant| format!("This mutant survives the mended verifier: {}.", mutant.description));
    Some(Item::new(&task.task).paragraphs(exploits).paragraphs(mutants))
}

fn left_item(same: &[&Left]) -> Item {
    let subjects = same.iter().filter_map(|it| it.subject.as_ref()).unique().collect_vec();
    let subjects = (!subjects.is_empty()).then(|| format!("Shown by {}.", text::some_of(&subjects)));
    let (Left { kind, cause, .. }, tasks) = (same[0], same.iter().map(|it| &it.task).unique().join(", "));
    Item::titled(format!("{tasks}: {}", kind.title()), subjects.into_iter().chain([sentence(cause)]).join(" "))
        .labels([kind])
}

fn sentence(text: &str) -> String {
    format!("{}.", text.trim_end_matches('.'))
}
