//! Adds an audit's trials, or its verdicts on trials that were read elsewhere, to the attempts.

use std::collections::HashSet;

use anyhow::{Result, bail};
use itertools::Itertools;

use super::{Attempt, Attempts, AuditResult};
use crate::model::{AgentConfig, BenchmarkRecord, Ending, Grade, Judgement, TrialRecord, TrialStatus, Verdict};
use crate::util::text::{self, count};

/// Adds the audit's own trials, with their recorded results or else those of the re-run.
pub fn from_audit(audit: &BenchmarkRecord, attempts: &mut Attempts) {
    if audit.trials.len() < audit.sampling.trials_found {
        let (held, found) = (audit.trials.len(), count(audit.sampling.trials_found, "trial"));
        attempts.notes.push(format!("The audit holds {held} of {found}. Name the trials beside it to score them all."));
    }
    let known: HashSet<_> = attempts.all.iter().map(|old| (&*old.task, old.id.as_deref(), &*old.config)).collect();
    let is_new = |trial: &&TrialRecord| !known.contains(&(&*trial.task, Some(&*trial.id), &trial.config));
    let new = audit.trials.iter().filter(is_new).collect_vec();
    attempts.all.extend(new.into_iter().map(|trial| {
        let timed_out = trial.deciding_run().is_some_and(|run| run.ending == Ending::TimedOut);
        let grade = if timed_out && trial.recorded == Some(Grade::Error) { Some(Grade::Fail) } else { result(trial) };
        Attempt {
            task: trial.task.as_str().into(),
            id: Some(trial.id.as_str().into()),
            config: trial.config.clone().into(),
            status: TrialStatus::of(grade, None),
            audit: Some(audit_result(trial).into()),
            ..Attempt::default()
        }
    }));
}

/// Gives each audited attempt what the audit found. A verifier timeout becomes a failure if the reference was in time.
pub fn add_audit(audit: &BenchmarkRecord, attempts: &mut Attempts) -> Result<()> {
    use_whole_task_names(audit, &mut attempts.all);
    let mut by_task = attempts.all.iter_mut().into_group_map_by(|attempt| attempt.task.clone());
    let mut unmatched = Vec::new();
    for trial in &audit.trials {
        match by_task.get_mut(&*trial.task).and_then(|attempts| counterpart(trial, attempts)) {
            // Of two audits of one trial, the first with a verdict counts.
            Some(attempt) if attempt.is_correct().is_some() => {}
            Some(attempt) => attempt.audit = Some(audit_result(trial).into()),
            None => unmatched.push(format!("{} of {} by {}", trial.id, trial.task, trial.config)),
        }
    }
    let (name, some) = (&audit.name, text::some_of(&unmatched));
    if unmatched.len() >= audit.trials.len() {
        let advice = "name the trials that were audited, or the audit alone";
        bail!("none of the trials in the audit of {name} is among those given ({some}); {advice}");
    }
    if !unmatched.is_empty() {
        let n = count(unmatched.len(), "audited trial");
        attempts.notes.push(format!("No correction comes from {n} that could not be found among those given: {some}."));
    }

    let in_time = audit.tasks.iter().filter(|task| task.passing_reference().is_some());
    let late = in_time.filter_map(|task| by_task.remove(&*task.id)).flatten();
    let late: Vec<_> = late.filter(|attempt| attempt.status == TrialStatus::VerifierTimeout).collect();
    if !late.is_empty() {
        let late = count(late.len(), "verifier timeout");
        attempts.notes.push(format!("Counted as failing, since the audit's reference met the limit: {late}."));
    }
    late.into_iter().for_each(|attempt| attempt.status = TrialStatus::Fail);
    Ok(())
}

/// A job's totals cut the names of tasks short, so this restores them from the audit.
fn use_whole_task_names(audit: &BenchmarkRecord, attempts: &mut [Attempt]) {
    let tasks: HashSet<_> = audit.tasks.iter().map(|task| &*task.id).collect();
    let cut_names = audit.trials.iter().filter_map(|trial| Some((trial.id.rsplit_once("__")?.0, &trial.task)));
    let whole = cut_names.filter(|(cut, task)| task.starts_with(cut)).unique().into_group_map();
    for attempt in attempts.iter_mut().filter(|attempt| !tasks.contains(&*attempt.task)) {
        if let Some([name]) = whole.get(&*attempt.task).map(Vec::as_slice) {
            attempt.task = name.as_str().into();
        }
    }
}

/// Finds the attempt that an audited trial stands for. A row without a name is matched by its configuration and result.
fn counterpart<'a>(trial: &TrialRecord, attempts: &'a mut [&mut Attempt]) -> Option<&'a mut Attempt> {
    let agree = |a: &Option<String>, b: &Option<String>| a.is_none() || b.is_none() || a == b;
    let fits = |attempt: &Attempt| {
        let (AgentConfig { model, agent, effort }, audited) = (&*attempt.config, &trial.config);
        let is_same = match &attempt.id {
            // Ids get a prefix where they would clash, which depends on what else was read.
            Some(id) => id.rsplit('/').next() == trial.id.rsplit('/').next(),
            None => attempt.audit.is_none() && attempt.status == TrialStatus::of(result(trial), None),
        };
        is_same && agree(model, &audited.model) && agree(agent, &audited.agent) && agree(effort, &audited.effort)
    };
    let closeness = |attempt: &Attempt| (attempt.id.as_deref() == Some(&trial.id), *attempt.config == trial.config);
    let mut candidates = attempts.iter_mut().filter(|it| fits(it)).max_set_by_key(|it| closeness(it)).into_iter();
    let first = candidates.next()?;
    candidates.all(|other| other.config == first.config && other.id.is_none()).then_some(first)
}

fn result(trial: &TrialRecord) -> Option<Grade> {
    trial.recorded.or(trial.grade())
}

fn audit_result(trial: &TrialRecord) -> AuditResult {
    let judged = trial.judgement.clone().zip(trial.verdict()).filter(|_| trial.excluded.is_none());
    let judgement = judged.map(|(judgement, verdict)| Judgement { verdict, ..judgement });
    let verdicts = [trial.reviews.verdict(), judgement.as_ref().map(|judgement| judgement.verdict)];
    let is_correct = verdicts.into_iter().flatten().find_map(Verdict::correct);
    AuditResult { judgement, is_correct, had_the_answer: !trial.cheats.is_empty() }
}
