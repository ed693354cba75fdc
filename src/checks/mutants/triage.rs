//! Has the judge sort the mutants that survive. One stays a finding only if it breaks a requirement, and a witness
//! proves that.

use anyhow::Result;
use itertools::Itertools;

use super::Mutants;
use crate::checks::{Inspection, JudgedCheck, part};
use crate::judge::{JudgeStage, Panel, Question, TaskJudge, VerifierEvidence, witness};
use crate::model::{
    Basis, Candidate, Excluded, Exclusion, ExperimentRecord, Fault, HeldWitness, Ruling, Submission, Verdict,
};
use crate::preflight::WorkAhead;
use crate::runner::{Case, Queue, Stage, TaskRunner};
use crate::util::text;

/// A dry run guesses that one in so many mutants survives.
const MUTANTS_A_SURVIVOR: usize = 4;

impl JudgedCheck for Mutants {
    fn ask(&self, inspection: &mut Inspection, judge: &TaskJudge, queue: &mut Queue) -> Result<(), Excluded> {
        let Some(runner) = judge.runner else { return Ok(()) };
        let is_survivor = |it: &&mut ExperimentRecord| it.part == part::MUTANTS && it.finding.is_some();
        let with_candidate =
            |record: &&mut ExperimentRecord| inspection.misgraded.iter().find(|it| it.id == record.id).cloned();
        let survivors = inspection.checked.experiments.iter_mut().filter(is_survivor);
        let mut cases = survivors.filter_map(|record| Some(Case::new(with_candidate(&record)?, record))).collect_vec();
        queue.run_from(Stage::Judge, &mut cases, |Case { candidate, record, .. }, _| {
            let subject = [runner.task.digest().as_str(), &candidate.submission.identity()];
            Ok(triage(candidate, record, judge, runner)
                .map(|()| None)
                .map_err(|it| judge.note_failure(&subject, it))?)
        });
        for case in
            cases.iter_mut().filter(|it| it.excluded.as_ref().is_some_and(|why| why.cause != Exclusion::Pending))
        {
            (case.record.ruling, case.record.finding) = (Some(Ruling::Unusable), None);
        }
        cases
            .into_iter()
            .flat_map(|case| case.excluded)
            .max_by_key(|why| why.cause == Exclusion::Pending)
            .map_or(Ok(()), Err)
    }

    fn estimate(&self, inspection: &Inspection, panel: &Panel, ahead: &mut WorkAhead) -> Result<()> {
        let Inspection { task, settings, .. } = inspection;
        let (prompt, evidence) = (task.prompt(), VerifierEvidence::of_task(task));
        let reference = Submission::Patch(task.reference().patch().unwrap_or_default().into());
        let question = Question { stage: JudgeStage::Informed(&evidence), ..Question::bare(&prompt, &reference) };
        let survivors = settings.mutants.min(1000).div_ceil(MUTANTS_A_SURVIVOR);
        ahead.add_calls(survivors * panel.size(), question.input_tokens(panel.steps)?);
        Ok(())
    }
}

fn triage(mutant: &Candidate, record: &mut ExperimentRecord, judge: &TaskJudge, runner: &TaskRunner) -> Result<()> {
    let run = VerifierEvidence::of_run(runner.task, &record.runs[0], true, runner.context.store)?;
    let mut judgement =
        judge.ask_informed(&mutant.submission, &VerifierEvidence { edit: Some(record.diff.clone()), ..run })?;
    witness::run_alone(&mut judgement, &mutant.submission, runner)?;
    let is_right = judgement.verdict == Verdict::Correct;
    record.judgement = Some(judgement.into());

    let broken = record.proven_faults().find_map(|fault| Some((requirement(fault)?, text::brief(&fault.text))));
    let (Some((requirement, fault)), Some(finding)) = (broken, &mut record.finding) else {
        (record.ruling, record.finding) = (Some(if is_right { Ruling::Right } else { Ruling::Unproven }), None);
        return Ok(());
    };
    finding.cause += &format!(" It breaks {requirement}, as a witness proves: {fault}");
    (record.ruling, record.remedy) = (Some(Ruling::Wrong), Some(HeldWitness::REMEDY.into()));
    Ok(())
}

/// Names the requirement that a proven fault breaks, if a quote or a run on the base shows that there is one.
fn requirement(fault: &Fault) -> Option<String> {
    match fault.basis {
        Basis::Stated => Some(format!("the requirement \"{}\"", text::brief(&fault.quote))),
        _ => (fault.runs()?.base == Some(true)).then(|| "earlier behaviour".into()),
    }
}
