//! Summarises outcomes that were made elsewhere, without ever holding a record or a row for each of them.

use itertools::Itertools;
use serde::{Serialize, Serializer};

use super::{CountedTrial, Summary, TrialRow, findings};
use crate::input::outcomes::{CompactTrial, Outcomes};

impl Summary {
    /// The summary lists no trials until [`Summary::listing`] adds them.
    pub fn of_outcomes(Outcomes { kinds, trials }: &Outcomes) -> Self {
        let records = kinds.benchmarks.iter().zip(trials).map(|(benchmark, trials)| {
            let by_task = findings::by_task(benchmark, trials, |trial| &trial.task);
            by_task.map(|trials| trials.iter().map(|trial| trial.record(&benchmark.trials)).collect())
        });
        let rows = kinds.benchmarks.iter().map(TrialRow::all_of).collect_vec();
        let counted =
            trials.iter().zip(&rows).map(|(trials, rows)| trials.iter().map(|it| counted(it, rows)).collect());
        Self::without_trials(kinds, None, counted, records)
    }

    pub fn listing(self, outcomes: &Outcomes) -> Summary<impl Serialize> {
        let Self {
            schema,
            finished,
            method,
            method_paragraph,
            agreement,
            audits,
            benchmarks,
            findings,
            watched,
            trials: _,
            gates,
            public,
            grid,
        } = self;
        let trials = RowsOnDemand(outcomes);
        Summary {
            schema,
            finished,
            method,
            method_paragraph,
            agreement,
            audits,
            benchmarks,
            findings,
            watched,
            trials,
            gates,
            public,
            grid,
        }
    }
}

fn counted<'a>(trial: &'a CompactTrial, rows_of_kinds: &'a [TrialRow]) -> CountedTrial<'a> {
    let row = &rows_of_kinds[trial.kind];
    CountedTrial { task: &trial.task, id: &trial.id, reason: trial.reason.as_deref().unwrap_or(&row.reason), row }
}

/// Makes each row only while it is written.
struct RowsOnDemand<'a>(&'a Outcomes);

impl Serialize for RowsOnDemand<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Outcomes { kinds, trials } = self.0;
        serializer.collect_seq(kinds.benchmarks.iter().zip(trials).flat_map(|(benchmark, trials)| {
            let rows_of_kinds = TrialRow::all_of(benchmark);
            trials.iter().map(move |trial| TrialRow {
                human_sample: rows_of_kinds[trial.kind].human_sample,
                ..TrialRow::of(&benchmark.name, &trial.record(&benchmark.trials))
            })
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::input::outcomes::{self, OutcomeRequest};
    use crate::util::text::json;

    #[test]
    fn the_summary_is_that_of_a_record_for_each_trial() {
        let mut table = String::from("benchmark,task,model,verifier,judge,human,reason,excluded\n");
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let columns = [
                "x y",
                "s t u",
                "a b ",
                "pass fail error",
                "correct incorrect unsure ",
                "correct incorrect ",
                "why how ",
                "    broken_task",
            ];
            table += &(columns.map(|cells| rng.choice(cells.split(' ').collect_vec()).unwrap()).join(",") + "\n");
        }
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, table).unwrap();
        let request =
            OutcomeRequest { paths: &[file.path().into()], benchmark: None, dialect: &Default::default(), good: None };
        let outcomes = outcomes::read(&request, |_| {}).unwrap();

        let mut audit = outcomes.kinds.clone();
        for (benchmark, trials) in audit.benchmarks.iter_mut().zip(&outcomes.trials) {
            benchmark.trials = trials.iter().map(|trial| trial.record(&benchmark.trials)).collect();
        }
        let compact = Summary::of_outcomes(&outcomes).listing(&outcomes);
        assert_eq!(json(&compact).unwrap(), json(&Summary::of(&audit, None)).unwrap());
    }
}
