//! Puts the runs on the mended verifiers in place of the stored ones. The verdicts stay, so no judge is asked.

use super::history::History;
use super::known::Source;
use super::task::Mended;
use crate::model::ExperimentResult;
use crate::summary::Effect;

pub fn of(history: &History, mended: &[&Mended]) -> Vec<Effect> {
    let regraded = |task: &str, id: &str, source: &Source| {
        let of_task = mended.iter().filter(|it| it.draft.entry.id == task).flat_map(|it| &it.regraded);
        of_task.into_iter().find(|(known, _)| known.candidate.id == id && known.source == *source)
    };
    let mut effects = Vec::new();
    for (audit, before) in history.audit.iter().flat_map(|audit| audit.benchmarks.iter().map(move |it| (audit, it))) {
        let (mut after, mut trials) = (before.clone(), 0);
        for trial in &mut after.trials {
            let Some((_, run)) = regraded(&trial.task, &trial.id, &Source::Trial(before.name.clone())) else {
                continue;
            };
            trial.runs = vec![run.clone()];
            trials += 1;
        }
        effects.extend((trials > 0).then(|| Effect::on_trials([before, &after], trials, audit.method.interval)));
    }
    if let Some(check) = &history.check {
        let mut after = check.tasks.clone();
        for task in &mut after {
            for experiment in &mut task.experiments {
                let Some((known, run)) = regraded(&task.record.id, &experiment.id, &Source::Experiment) else {
                    continue;
                };
                experiment.result =
                    if known.passes_in(run) { ExperimentResult::Passed } else { ExperimentResult::Failed };
            }
        }
        effects.extend(Effect::on_solutions([&check.tasks, &after]));
    }
    effects
}
