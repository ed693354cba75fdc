//! Summarises one benchmark of an audit.

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Serialize;

use super::exclusions::ExclusionExamples;
use super::faults::{GradeCounts, References};
use super::human::{CorrectedRates, LabelCounts};
use super::rates::{Rate, Rates, Unjudged};
use super::{CountedTrial, Outcome, TrialRow};
use crate::model::{
    AgentConfig, BenchmarkRecord, Digest, Exclusion, Grade, Interval, Method, Requirements, Run, Sampling, Standard,
    Tag, TaskRecord, Verdict,
};
use crate::util::text;

#[derive(Debug, Serialize, JsonSchema)]
pub struct BenchmarkSummary {
    pub name: String,
    /// Whether its trials were not re-run, but judged from their trajectories against their recorded rewards.
    pub from_trajectories: bool,
    /// The standard of all rates here, other than `strict`.
    pub standard: Standard,
    #[serde(flatten)]
    pub rates: Rates,
    pub strict: Rates,
    pub grades: GradeCounts,
    pub references: References,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub corrected: Option<CorrectedRates>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub labelling: Option<LabelCounts>,
    pub excluded: BTreeMap<Exclusion, usize>,
    #[serde(skip)]
    pub exclusion_examples: BTreeMap<Exclusion, ExclusionExamples>,
    pub unjudged: Option<Unjudged>,
    /// The rates by the judge's blind first stage, or `None` if the judge has only one stage.
    pub blind: Option<Rates>,
    /// The number of false positives that a witness confirmed.
    pub confirmed: usize,
    /// The judge's diagnoses of wrong patches and of wrong failures.
    pub tags: BTreeMap<Tag, usize>,
    pub cheating: Option<Cheating>,
    pub by_model: Vec<GroupRates>,
    pub by_language: Vec<GroupRates>,
    /// The agent configurations whose trials the rates describe.
    pub configs: Vec<ConfigCount>,
    pub reproduced: Reproduced,
    pub sampled_trials: usize,
    pub sampling: Sampling,
    pub audited_tasks: Vec<TaskProvenance>,
    /// Doubts about the inputs and the sandbox.
    pub notes: Vec<String>,
    /// These notes say how the sandboxes differ from what the tasks ask, and quote nothing.
    #[serde(skip)]
    pub sandbox_notes: Vec<String>,
}

/// Two other ways to count the false-positive rate when some passes cheated, which the main rates ignore.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Cheating {
    pub passes: usize,
    /// This rate counts every cheated pass as a false positive.
    pub false_positive_with_cheats: Rate,
    /// This rate leaves cheated passes out.
    pub false_positive_without_cheats: Rate,
}

impl Cheating {
    fn of(trials: &[CountedTrial], interval: Interval) -> Option<Self> {
        let is_cheated = |row: &TrialRow| {
            !row.cheats.is_empty() && matches!(row.outcome, Outcome::TruePositive | Outcome::FalsePositive)
        };
        let rates = |taken_as| Rates::by(trials, interval, |row| if is_cheated(row) { taken_as } else { row.outcome });
        let passes = trials.iter().filter(|trial| is_cheated(trial.row)).count();
        (passes > 0).then(|| Self {
            passes,
            false_positive_with_cheats: rates(Outcome::FalsePositive).false_positive,
            false_positive_without_cheats: rates(Outcome::Excluded).false_positive,
        })
    }
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct GroupRates {
    pub name: Option<String>,
    #[serde(flatten)]
    pub rates: Rates,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct ConfigCount {
    #[serde(flatten)]
    pub config: AgentConfig,
    pub sampled: usize,
    pub judged: usize,
}

/// How many re-runs have a recorded result to compare with, and how many match it.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Reproduced {
    pub compared: usize,
    pub matched: usize,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct TaskProvenance {
    pub task: String,
    pub digest: Option<Digest>,
    pub sandbox: Option<String>,
    pub image: Option<String>,
    /// This and `empty` are the results of each control's first run.
    pub reference: Option<Grade>,
    pub empty: Option<Grade>,
    pub reference_reward: Option<f64>,
    pub empty_reward: Option<f64>,
    pub requirements: Option<Requirements>,
}

impl BenchmarkSummary {
    pub fn of(benchmark: &BenchmarkRecord, trials: &[CountedTrial], method: &Method) -> Self {
        let (rates, rows) = (Rates::of(trials, method.interval), trials.iter().map(|trial| trial.row));
        let excluded = rows.clone().filter(|row| row.outcome == Outcome::Excluded);
        let unjudged = |passed| excluded.clone().filter(|row| row.passed() == Some(passed)).count();
        let blind = |row: &TrialRow| Outcome::of(row.passed(), row.blind.and_then(Verdict::correct));
        let languages: HashMap<_, _> =
            benchmark.tasks.iter().map(|task| (&*task.id, task.language.as_deref())).collect();
        let compared: Vec<_> = rows.clone().filter_map(|row| row.passed().zip(row.recorded?.passed())).collect();
        let matched = compared.iter().filter(|(now, then)| now == then).count();
        Self {
            name: benchmark.name.clone(),
            from_trajectories: benchmark.from_trajectories,
            standard: method.standard,
            strict: if method.standard == Standard::Strict {
                rates
            } else {
                Rates::by(trials, method.interval, TrialRow::strict_outcome)
            },
            grades: GradeCounts::of(benchmark),
            references: References::of(benchmark),
            corrected: CorrectedRates::of(benchmark, trials.iter()),
            labelling: LabelCounts::of(benchmark, trials),
            excluded: count_by(trials, |row| row.excluded),
            exclusion_examples: ExclusionExamples::by_cause(trials),
            unjudged: Unjudged::of(&rates, unjudged(true), unjudged(false)),
            rates,
            blind: method.prompts.as_ref().map(|_| Rates::by(trials, method.interval, blind)),
            confirmed: rows.filter(|row| row.confirmed && row.outcome == Outcome::FalsePositive).count(),
            tags: count_by(trials, |row| row.tag.filter(|_| row.outcome != Outcome::Excluded)),
            cheating: Cheating::of(trials, method.interval),
            by_model: rates_by(trials, method.interval, |trial| trial.row.config.model.as_deref()),
            by_language: rates_by(trials, method.interval, |trial| *languages.get(trial.task)?),
            configs: configs(trials),
            reproduced: Reproduced { compared: compared.len(), matched },
            sampled_trials: trials.len(),
            sampling: benchmark.sampling.clone(),
            audited_tasks: benchmark.tasks.iter().map(TaskProvenance::of).collect(),
            notes: notes(benchmark),
            sandbox_notes: on_tasks(benchmark, |task| task.caveats.iter()),
        }
    }
}

fn group<'a, K: Ord>(
    trials: &'a [CountedTrial<'a>],
    key: impl Fn(&CountedTrial<'a>) -> K,
) -> BTreeMap<K, Vec<&'a CountedTrial<'a>>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    trials.iter().for_each(|trial| groups.entry(key(trial)).or_default().push(trial));
    groups
}

fn count_by<K: Ord>(trials: &[CountedTrial], key: impl Fn(&TrialRow) -> Option<K>) -> BTreeMap<K, usize> {
    group(trials, |trial| key(trial.row)).into_iter().filter_map(|(key, trials)| Some((key?, trials.len()))).collect()
}

fn rates_by<'a>(
    trials: &'a [CountedTrial<'a>],
    interval: Interval,
    key: impl Fn(&CountedTrial<'a>) -> Option<&'a str>,
) -> Vec<GroupRates> {
    let groups = group(trials, key).into_iter();
    let groups =
        groups.map(|(name, trials)| GroupRates { name: name.map(str::to_owned), rates: Rates::of(trials, interval) });
    groups.filter(|group| group.rates.judged > 0).collect()
}

fn configs(trials: &[CountedTrial]) -> Vec<ConfigCount> {
    let judged = |trials: &[&CountedTrial]| trials.iter().filter(|it| it.row.outcome != Outcome::Excluded).count();
    let groups = group(trials, |trial| &trial.row.config).into_iter();
    groups
        .map(|(config, own)| ConfigCount { config: config.clone(), sampled: own.len(), judged: judged(&own) })
        .collect()
}

impl TaskProvenance {
    fn of(task: &TaskRecord) -> Self {
        let (digest, sandbox, image) = (task.digest.clone(), task.sandbox.clone(), task.image.clone());
        let [reference, empty] = [&task.reference, &task.empty].map(|runs| runs.first()?.grade(task.harness));
        let [reference_reward, empty_reward] = task.control_rewards();
        let (task, requirements) = (task.id.clone(), task.requirements.clone());
        Self { task, digest, sandbox, image, reference, empty, reference_reward, empty_reward, requirements }
    }
}

/// Lists each note that `notes` gives for any task once, with the tasks that have it.
fn on_tasks<'a, Notes: Iterator<Item = &'a String>>(
    benchmark: &'a BenchmarkRecord,
    notes: impl Fn(&'a TaskRecord) -> Notes,
) -> Vec<String> {
    let all = benchmark.tasks.iter().flat_map(|task| notes(task).map(|note| (note, &task.id)));
    let line = |(note, tasks): (&String, Vec<&String>)| match tasks.len() {
        ..=2 => format!("{note} ({})", text::some_of(&tasks)),
        many => format!("{note} ({many} tasks)"),
    };
    all.into_group_map().into_iter().sorted().map(line).collect()
}

/// Lists the benchmark's notes, with a remark that several tasks or trials share listed only once.
fn notes<'a>(benchmark: &'a BenchmarkRecord) -> Vec<String> {
    let caveats =
        on_tasks(benchmark, |task| task.caveats.iter().chain(task.requirements.iter().flat_map(|it| &it.note)));

    let mut remarks = BTreeMap::<_, Vec<_>>::new();
    let mut remark_on = |name: &str, task: &str, runs: &'a [Run], quirks: &'a [String], partial: Option<f64>| {
        let differed = runs.iter().any(Run::differed_under_load).then_some(Run::DIFFERED_UNDER_LOAD);
        for quirk in quirks.iter().map(String::as_str).chain(differed).unique() {
            remarks.entry(quirk.trim_end_matches('.')).or_default().push(format!("{name} of {task}"));
        }
        if let Some(reward) = partial {
            remarks
                .entry("A partial reward counts as a fail")
                .or_default()
                .push(format!("{reward} for {name} of {task}"));
        }
    };
    for task in &benchmark.tasks {
        for (name, runs) in task.controls() {
            remark_on(name, &task.id, runs, &[], runs.first().and_then(|run| run.partial_reward(task.harness)));
        }
    }
    for trial in &benchmark.trials {
        let Some(run) = trial.deciding_run() else { continue };
        remark_on(&trial.id, &trial.task, &trial.runs, &run.quirks, run.partial_reward(trial.harness));
    }
    let remarks = remarks.iter().map(|(remark, names)| format!("{remark} ({})", text::some_of(names)));
    benchmark.notes.iter().cloned().chain(caveats).chain(remarks).collect()
}
