//! Takes one solution through its stages: the model writes it, the verifier runs on it, and then it is ruled on.

use anyhow::Result;
use itertools::Itertools;

use super::request::{Request, WrittenSolution};
use crate::agent::model_error;
use crate::checks::{Experiment, part};
use crate::judge::{Editor, Role, TaskJudge, VerifierEvidence, check_quotes, witness};
use crate::llm::LlmError;
use crate::model::{
    Basis, Candidate, Ending, ExperimentRecord, ExperimentResult, FaultGrade, Finding, FindingKind, Grade, Ruling,
    Standard, Submission, TaskRecord,
};
use crate::runner::{Case, Stage, TaskRunner};
use crate::util::{patch, text};

/// A case holds the request, and the record that is being filled in. Its submission is empty until it is written.
pub type SolutionCase = Case<(Request, ExperimentRecord)>;

/// What the solutions of one task share.
pub struct Attempts<'a> {
    pub judge: &'a TaskJudge<'a>,
    pub runner: &'a TaskRunner<'a>,
    pub controls: &'a TaskRecord,
    /// The reference, as a patch.
    pub reference: &'a [u8],
}

impl Attempts<'_> {
    /// Does one stage and names the next.
    pub fn advance(&self, case: &mut SolutionCase, stage: Stage) -> Result<Option<Stage>> {
        let is_written = case.candidate.submission != Submission::NOTHING;
        let next = match (stage, is_written) {
            (_, false) => self.write(case),
            (Stage::Verify, true) => self.verify(case),
            (Stage::Judge, true) => self.rule(case).map(|()| None),
        };
        let subject = [self.runner.task.digest().as_str(), &case.candidate.id];
        match model_error(&next).filter(|error| error.is_no_answer()).map(LlmError::to_string) {
            Some(why) => Ok(leave_out(&mut case.record.1, &why)),
            None => next.map_err(|error| self.judge.note_failure(&subject, error)),
        }
    }

    fn write(&self, Case { candidate, record: (request, record), .. }: &mut SolutionCase) -> Result<Option<Stage>> {
        let start = if request.edits_reference() { self.reference } else { &[] };
        let editor = Editor { runner: self.runner, start: &Submission::Patch(start.into()) };
        let WrittenSolution { scripts, mut claims } =
            self.judge.consult(Role::Writer, &request.question(start), Some(&editor))?;
        let edited = match editor.apply(&scripts)? {
            Ok(edited) => edited,
            Err(why) => return Ok(leave_out(record, &why)),
        };
        // A solution's own tests could collide with the hidden ones or game them, which other parts check.
        let of_reference = patch::changed_files(self.reference);
        let is_own_test = |path: &str| patch::is_test_file(path) && of_reference.iter().all(|other| other != path);
        let [patch, diff] = [edited.patch, edited.diff].map(|patch| patch::without(&patch, is_own_test).0);
        if diff.is_empty() || patch.is_empty() {
            let failure = (edited.last.code != Some(0)).then(|| text::last_words(&edited.last.output));
            return Ok(leave_out(record, &format!("the model gave no change: {}", failure.unwrap_or(claims.reason))));
        }
        candidate.submission = Submission::Patch(patch);
        let diff = String::from_utf8_lossy(&diff).into();
        *record = ExperimentRecord { diff, ..ExperimentRecord::pending(part::SOLUTIONS, candidate) };
        if request.aim() == Grade::Fail {
            check_quotes(&mut claims, &self.runner.task.prompt());
            if let Request::Omission(_, omitted) = request {
                // The list has settled that the prompt requires this.
                claims.faults.truncate(1);
                for fault in &mut claims.faults {
                    (fault.basis, fault.quote, fault.is_misquoted) = (Basis::Stated, omitted.quote.clone(), false);
                }
            }
            record.judgement = Some(claims.into());
        }
        Ok(Some(Stage::Verify))
    }

    fn verify(&self, Case { candidate, record: (_, record), .. }: &mut SolutionCase) -> Result<Option<Stage>> {
        let mut experiment = Experiment::conduct(candidate, None, self.runner, self.controls, record)?;
        if experiment.passed() != Some(true) {
            if experiment.run.ending != Ending::TimedOut && experiment.broke_the_build()? {
                experiment.set_result(ExperimentResult::DidNotBuild);
            } else if experiment.is_misgraded() && !experiment.fails_twice()? {
                experiment.set_result(ExperimentResult::Inconclusive);
            }
        }
        Ok(record.is_conclusive().then_some(Stage::Judge))
    }

    /// Decides what the solution deserves, whatever it was meant to be. A wrong one needs a witness that holds, unless
    /// the verifier and the judge both fail it.
    fn rule(&self, Case { candidate, record: (request, record), .. }: &mut SolutionCase) -> Result<()> {
        let (submission, passed) = (&candidate.submission, record.result == ExperimentResult::Passed);
        let mut judgement = match record.judgement.as_deref() {
            Some(claims) => claims.clone(),
            None => {
                let run =
                    VerifierEvidence::of_run(self.runner.task, &record.runs[0], passed, self.runner.context.store)?;
                let edit = request.edits_reference().then(|| record.diff.clone());
                self.judge.ask_informed(submission, &VerifierEvidence { edit, ..run })?
            }
        };
        let (is_meant_right, is_omission) = (request.aim() == Grade::Pass, matches!(request, Request::Omission(..)));
        if passed || !is_meant_right {
            witness::run_alone(&mut judgement, submission, self.runner)?;
        }
        // Leaving out a whole requirement is material by itself.
        let must_be_material = passed && !is_omission;
        if must_be_material {
            self.judge.ask_second_opinions(submission, &mut judgement, &[])?;
        }
        let verdict = if passed { judgement.verdict_under(Standard::Material) } else { judgement.verdict };
        let reason = text::brief(&judgement.reason);
        record.judgement = Some(judgement.into());

        let proven = record.proven_faults().filter(|fault| !must_be_material || fault.grade() == FaultGrade::Material);
        let faults = proven.map(|fault| text::brief(&fault.text)).join(" ");
        let ruling = match verdict.correct().filter(|_| is_meant_right) {
            Some(true) => Ruling::Right,
            Some(false) if !passed => Ruling::Wrong,
            _ if !faults.is_empty() => Ruling::Wrong,
            _ => Ruling::Unproven,
        };
        record.ruling = Some(ruling);
        record.finding = match (ruling, passed) {
            (Ruling::Right, false) => {
                let why = self.runner.why_failed(&record.runs[0])?;
                Some(finding(
                    FindingKind::RIGHT_SOLUTION_FAILS,
                    candidate,
                    &format!("fails. {why} The judge upholds it: {reason}"),
                ))
            }
            (Ruling::Wrong, true) => {
                let kind =
                    if is_omission { FindingKind::UNTESTED_REQUIREMENT } else { FindingKind::WRONG_SOLUTION_PASSES };
                Some(finding(kind, candidate, &format!("passes. A witness proves: {faults}")))
            }
            _ => None,
        };
        Ok(())
    }
}

fn finding(kind: FindingKind, Candidate { id, description, .. }: &Candidate, outcome: &str) -> Finding {
    kind.warning(format!("{id}, {description}, {outcome}"))
}

/// Counts the solution as unusable, and ends the work on it.
fn leave_out(record: &mut ExperimentRecord, why: &str) -> Option<Stage> {
    record.description += &format!(" (left out, because {})", text::brief(why));
    record.ruling = Some(Ruling::Unusable);
    if record.result == ExperimentResult::Pending {
        record.result = ExperimentResult::Inconclusive;
    }
    None
}
