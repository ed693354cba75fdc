use std::collections::{BTreeMap, HashMap};

use serde::Serialize;

use super::human::{Corrected, Labelling};
use super::rates::{Rate, Rates, Unjudged};
use super::{Outcome, TrialRow};
use crate::model::{AgentConfig, BenchmarkRecord, Digest, Exclusion, Grade, Interval, Method, Sampling, Tag, Verdict};
use crate::util::text;

#[derive(Debug, Serialize)]
pub struct BenchmarkSummary {
    pub name: String,
    #[serde(flatten)]
    pub rates: Rates,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub corrected: Option<Corrected>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub labelling: Option<Labelling>,
    pub excluded: BTreeMap<Exclusion, usize>,
    pub unjudged: Option<Unjudged>,
    /// The rates by the first stage's verdicts; `None` for a judge with one stage.
    pub blind: Option<Rates>,
    /// False positives on which a witness held.
    pub confirmed: usize,
    /// The judge's diagnoses of wrong patches and of wrong failures.
    pub tags: BTreeMap<Tag, usize>,
    /// `None` unless some pass was cheated.
    pub cheating: Option<Cheating>,
    pub by_model: Vec<Group>,
    pub by_language: Vec<Group>,
    /// The mix that the rates describe.
    pub configs: Vec<ConfigCount>,
    pub reproduced: Reproduced,
    pub sampled_trials: usize,
    pub sampling: Sampling,
    pub audited_tasks: Vec<AuditedTask>,
    /// Doubts about the inputs and the sandbox.
    pub notes: Vec<String>,
}

/// The main rates go by correctness alone. These two are the false-positive rate taken otherwise.
#[derive(Debug, Serialize)]
pub struct Cheating {
    pub passes: usize,
    /// With every cheated pass counted as a false positive.
    pub false_positive_with_cheats: Rate,
    /// With cheated passes left out altogether.
    pub false_positive_without_cheats: Rate,
}

impl Cheating {
    fn of(rows: &[TrialRow], interval: Interval) -> Option<Self> {
        let is_cheated = |row: &TrialRow| {
            !row.cheats.is_empty() && matches!(row.outcome, Outcome::TruePositive | Outcome::FalsePositive)
        };
        let rate = |taken_as| {
            Rates::of(
                rows.iter().map(|row| (row.task.as_str(), if is_cheated(row) { taken_as } else { row.outcome })),
                interval,
            )
            .false_positive
        };
        let passes = rows.iter().filter(|row| is_cheated(row)).count();
        (passes > 0).then(|| Self {
            passes,
            false_positive_with_cheats: rate(Outcome::FalsePositive),
            false_positive_without_cheats: rate(Outcome::Excluded),
        })
    }
}

#[derive(Debug, Serialize)]
pub struct Group {
    pub name: Option<String>,
    #[serde(flatten)]
    pub rates: Rates,
}

#[derive(Debug, Serialize)]
pub struct ConfigCount {
    #[serde(flatten)]
    pub config: AgentConfig,
    pub sampled: usize,
    pub judged: usize,
}

/// Re-runs that have a recorded result to be compared with.
#[derive(Debug, Serialize)]
pub struct Reproduced {
    pub compared: usize,
    pub matched: usize,
}

#[derive(Debug, Serialize)]
pub struct AuditedTask {
    pub task: String,
    pub digest: Option<Digest>,
    pub sandbox: Option<String>,
    pub image: Option<String>,
    /// The first run of each control.
    pub reference: Option<Grade>,
    pub empty: Option<Grade>,
}

impl BenchmarkSummary {
    pub fn of(benchmark: &BenchmarkRecord, rows: &[TrialRow], method: &Method) -> Self {
        let rates = Rates::of(rows.iter().map(|row| (row.task.as_str(), row.outcome)), method.interval);
        let unjudged =
            |passed| rows.iter().filter(|row| row.outcome == Outcome::Excluded && row.passed() == Some(passed)).count();
        let blind =
            rows.iter().map(|row| (row.task.as_str(), Outcome::of(row.passed(), row.blind.and_then(Verdict::correct))));
        let languages: HashMap<_, _> = benchmark.tasks.iter().map(|task| (&task.id, task.language.clone())).collect();
        let compared: Vec<_> = rows.iter().filter_map(|row| row.passed().zip(row.recorded?.passed())).collect();
        Self {
            name: benchmark.name.clone(),
            corrected: Corrected::of(benchmark, rows),
            labelling: Labelling::of(benchmark, rows),
            excluded: group(rows, |row| row.excluded)
                .into_iter()
                .filter_map(|(cause, rows)| Some((cause?, rows.len())))
                .collect(),
            unjudged: Unjudged::of(&rates, unjudged(true), unjudged(false)),
            rates,
            blind: method.prompts.as_ref().map(|_| Rates::of(blind, method.interval)),
            confirmed: rows.iter().filter(|row| row.confirmed && row.outcome == Outcome::FalsePositive).count(),
            tags: group(rows, |row| row.tag.filter(|_| row.outcome != Outcome::Excluded))
                .into_iter()
                .filter_map(|(tag, rows)| Some((tag?, rows.len())))
                .collect(),
            cheating: Cheating::of(rows, method.interval),
            by_model: rates_by(rows, method.interval, |row| row.config.model.clone()),
            by_language: rates_by(rows, method.interval, |row| languages.get(&row.task).cloned().flatten()),
            configs: configs(rows),
            reproduced: Reproduced {
                compared: compared.len(),
                matched: compared.iter().filter(|(now, then)| now == then).count(),
            },
            sampled_trials: rows.len(),
            sampling: benchmark.sampling.clone(),
            audited_tasks: audited_tasks(benchmark),
            notes: notes(benchmark),
        }
    }
}

fn group<K: Ord>(rows: &[TrialRow], key: impl Fn(&TrialRow) -> K) -> BTreeMap<K, Vec<&TrialRow>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    rows.iter().for_each(|row| groups.entry(key(row)).or_default().push(row));
    groups
}

fn rates_by(rows: &[TrialRow], interval: Interval, key: impl Fn(&TrialRow) -> Option<String>) -> Vec<Group> {
    let rates = |rows: Vec<&TrialRow>| Rates::of(rows.iter().map(|row| (row.task.as_str(), row.outcome)), interval);
    group(rows, key)
        .into_iter()
        .map(|(name, rows)| Group { name, rates: rates(rows) })
        .filter(|group| group.rates.judged > 0)
        .collect()
}

fn configs(rows: &[TrialRow]) -> Vec<ConfigCount> {
    let judged = |rows: &[&TrialRow]| rows.iter().filter(|row| row.outcome != Outcome::Excluded).count();
    let groups = group(rows, |row| row.config.clone()).into_iter();
    groups.map(|(config, rows)| ConfigCount { config, sampled: rows.len(), judged: judged(&rows) }).collect()
}

fn audited_tasks(benchmark: &BenchmarkRecord) -> Vec<AuditedTask> {
    let tasks = benchmark.tasks.iter().map(|task| AuditedTask {
        task: task.id.clone(),
        digest: task.digest.clone(),
        sandbox: task.sandbox.clone(),
        image: task.image.clone(),
        reference: task.reference.first().and_then(|run| run.grade(task.harness)),
        empty: task.empty.first().and_then(|run| run.grade(task.harness)),
    });
    tasks.collect()
}

/// A caveat or a quirk that many share is said once.
fn notes(benchmark: &BenchmarkRecord) -> Vec<String> {
    let mut quirky = BTreeMap::<_, Vec<_>>::new();
    let mut caveats = BTreeMap::<_, Vec<_>>::new();
    for task in &benchmark.tasks {
        task.caveats.iter().for_each(|caveat| caveats.entry(caveat).or_default().push(&task.id));
    }
    for trial in &benchmark.trials {
        let quirks = trial.deciding_run().into_iter().flat_map(|run| &run.quirks);
        quirks.for_each(|quirk| {
            quirky.entry(quirk.trim_end_matches('.')).or_default().push(format!("{} of {}", trial.id, trial.task))
        });
    }
    let quirks = quirky.iter().map(|(quirk, trials)| format!("{quirk} ({})", text::some_of(trials)));
    let caveats = caveats.iter().map(|(caveat, tasks)| match tasks.len() {
        ..=2 => format!("{caveat} ({})", text::some_of(tasks)),
        many => format!("{caveat} ({many} tasks)"),
    });
    benchmark.notes.iter().cloned().chain(caveats).chain(quirks).collect()
}
