//! Mends one task: it makes a mend for each goal in turn, and proves them together.

use itertools::{Either, Itertools};

use super::draft::Draft;
use super::edits::{self, Edit, Failure};
use super::goals::{self, Aim, Goal};
use super::history::TaskHistory;
use super::known::Known;
use super::model::{self, Author};
use super::proof::{Proved, Prover};
use super::verifier::{DraftRunner, Verifier};
use crate::checks::part;
use crate::judge::Panel;
use crate::model::{Excluded, Run};
use crate::runner::Queue;
use crate::summary::{Left, Mend, MendEvidence, Proof, Proposal};

/// After a refusal, the model is told the reason and tries again.
const TRIES_BY_THE_MODEL: usize = 2;

/// What one pass over the goals gave.
pub struct Mended<'a> {
    pub draft: Draft<'a>,
    pub mends: Vec<Mend>,
    pub left: Vec<Left>,
    pub proposals: Vec<Proposal>,
    /// This is `None` if no mend was kept.
    pub proof: Option<Proof>,
    /// Each known submission, with its run on the mended verifier.
    pub regraded: Vec<(Known, Run)>,
    /// The submissions that showed a fault which is now gone.
    cured: Vec<usize>,
}

pub struct TaskMender<'a> {
    pub drafts: DraftRunner<'a>,
    pub panel: Option<&'a Panel>,
    pub history: &'a TaskHistory,
}

impl TaskMender<'_> {
    pub fn mend<'d>(&self, original: &Draft<'d>, queue: &mut Queue) -> Result<Mended<'d>, Excluded> {
        let (goals, known) = (goals::of(self.history), self.history.known.clone());
        let mut prover = Prover { drafts: self.drafts, original, known, refuting: Vec::new() };
        if !goals.is_empty() {
            // A test that pins a private detail of the reference fails its rewrites, which an audit alone has not made.
            let rewrites = self.drafts.open(original, 1, |verifier| verifier.experiments(&[part::REWRITES]))?;
            let is_new =
                |new: &Known| self.history.known.iter().all(|old| old.candidate.submission != new.candidate.submission);
            prover.known.extend(rewrites.into_iter().filter(is_new));
        }
        loop {
            let (mends, left, proposals, proof, regraded, cured) = Default::default();
            let mut mended = Mended { draft: original.clone(), mends, left, proposals, proof, regraded, cured };
            goals.iter().try_for_each(|goal| self.pursue(goal, &prover, &mut mended, queue))?;
            if mended.mends.iter().all(|mend| !mend.proved) {
                return Ok(mended);
            }
            if let Some(Proved { proof, runs }) = prover.prove(&mended.draft, &mended.cured, queue)? {
                mended
                    .mends
                    .iter_mut()
                    .filter(|mend| mend.proved)
                    .for_each(|mend| mend.evidence.proof = Some(proof.clone()));
                return Ok(Mended {
                    proof: Some(proof),
                    regraded: prover.known.into_iter().zip(runs).collect(),
                    ..mended
                });
            }
        }
    }

    /// Leaves the goal with a cause, unless earlier mends or a new one meet it.
    fn pursue<'d>(
        &self,
        goal: &Goal,
        prover: &Prover,
        mended: &mut Mended<'d>,
        queue: &mut Queue,
    ) -> Result<(), Excluded> {
        let draft = mended.draft.clone();
        let cause = self.drafts.open(&draft, 1, |verifier| {
            if let Some(fault) = verifier.fault_of_controls()?.filter(|_| goal.aim != Aim::Controls) {
                return Ok(Some(format!("Nothing can be proved while {fault}")));
            }
            match prover.progress(goal, verifier, queue)? {
                Err(fault) => self.try_edits(goal, &fault, prover, verifier, mended, queue),
                Ok(_) if draft.changes().is_empty() => Ok(Some("The fault did not show again".into())),
                Ok(cured) => {
                    let summary = "The mends before this one remove the fault too.".into();
                    mended.add(goal, Edit { name: "earlier_mends", summary, draft: draft.clone() }, Ok(cured), prover);
                    Ok(None)
                }
            }
        })?;
        let (task, kind, subject) = (draft.entry.id.clone(), goal.kind.clone(), Some(goal.subject.clone()));
        mended.left.extend(cause.map(|cause| Left { task, kind, subject, cause }));
        Ok(())
    }

    /// Keeps the first edit that passes screening, or else says why there is none.
    fn try_edits<'d>(
        &self,
        goal: &Goal,
        fault: &str,
        prover: &Prover,
        verifier: &Verifier,
        mended: &mut Mended<'d>,
        queue: &mut Queue,
    ) -> Result<Option<String>, Excluded> {
        let (draft, showing) = (mended.draft.clone(), goal.showing.iter().map(|&at| &prover.known[at]).collect_vec());
        let (by_rule, mut cause) = match edits::by_rule(goal, &showing, &draft, verifier) {
            Ok(edits) => (edits, "No rule mends this. With --judge, a model tries".into()),
            Err(Failure::NoSafeEdit(why)) => (Vec::new(), format!("No rule can mend this: {why}")),
            Err(Failure::Stopped(why)) => return Err(why),
        };
        let panel = self.panel.filter(|_| model::can_help(&goal.aim));
        let by_model = panel.into_iter().flat_map(|panel| [panel; TRIES_BY_THE_MODEL]).map(Either::Right);
        // A test in the task's own style is better than a bare script. For anything else, a rule is safer.
        let attempts = by_rule.into_iter().map(Either::Left).chain(by_model);
        let mut refusals = Vec::new();
        for attempt in attempts.sorted_by_key(|attempt| attempt.is_left() == (goal.aim == Aim::Stricter)) {
            let edit = match attempt {
                Either::Left(edit) => Ok(edit),
                Either::Right(panel) => {
                    let author = Author { panel, verifier, draft: &draft, requirements: &self.history.requirements };
                    let (edit, sentence) = author.write(goal, &showing, fault, &refusals, queue)?;
                    let (task, kind) = (draft.entry.id.clone(), goal.kind.clone());
                    mended.proposals.extend(sentence.map(|sentence| Proposal { task, kind, sentence }));
                    edit
                }
            };
            let (summary, refusal) = match edit {
                Ok(edit) => {
                    let (summary, screened) =
                        (edit.summary.clone(), prover.screen(goal, &edit.draft, &mended.cured, queue)?);
                    let Some(refusal) = mended.add(goal, edit, screened, prover) else { return Ok(None) };
                    (summary, refusal)
                }
                Err(why) => (String::new(), why),
            };
            cause = format!("The last try failed: {refusal}");
            refusals.push(format!("{summary} This failed: {refusal}"));
        }
        Ok(Some(cause))
    }
}

impl<'d> Mended<'d> {
    /// Tells whether the mended verifier gives the submission with this id its right result.
    pub fn grades_rightly(&self, id: &str) -> bool {
        self.regraded.iter().any(|(known, run)| known.candidate.id == id && known.is_graded_rightly_in(run))
    }

    /// Records an edit, and keeps it if it passed screening. Otherwise this gives the reason for which it did not.
    fn add(
        &mut self,
        goal: &Goal,
        edit: Edit<'d>,
        screened: Result<Vec<usize>, String>,
        prover: &Prover,
    ) -> Option<String> {
        let (cured, refusal) = screened.map_or_else(|why| (Vec::new(), Some(why)), |cured| (cured, None));
        let showed = cured.iter().map(|&at| prover.known[at].candidate.id.clone()).collect();
        self.mends.push(Mend {
            task: self.draft.entry.id.clone(),
            kind: goal.kind.clone(),
            subject: goal.subject.clone(),
            mend: edit.name,
            summary: edit.summary,
            files: edit.draft.changed_since(&self.draft),
            proved: refusal.is_none(),
            evidence: MendEvidence { showed, refusal: refusal.clone(), proof: None },
        });
        if refusal.is_none() {
            self.cured.extend(cured);
            self.draft = edit.draft;
        }
        refusal
    }
}
