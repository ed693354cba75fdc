//! Lists the files and folders that a command reads, which no output may replace.

use std::path::PathBuf;

use itertools::chain;

use crate::config::{AuditSettings, CheckSettings, JudgeSettings, JudgeSpec, RowOptions, SandboxSettings};

pub fn of_audit(settings: &AuditSettings) -> Vec<PathBuf> {
    let of_benchmarks = settings.benchmarks.iter().flat_map(|benchmark| {
        chain!(
            [&benchmark.tasks],
            &benchmark.trials,
            &benchmark.requirements,
            of_tasks(&benchmark.rows, &benchmark.sandbox)
        )
    });
    of_benchmarks.chain(of_judge(&settings.judge)).cloned().collect()
}

pub fn of_check(settings: &CheckSettings) -> Vec<PathBuf> {
    let CheckSettings { tasks, rows, sandbox, examples, upstream, waivers, eligibility, .. } = settings;
    let facts = eligibility.iter().flat_map(|eligibility| &eligibility.facts);
    let of_judge = chain(settings.judge.iter().flat_map(of_judge), &settings.requirements);
    chain!(tasks, of_tasks(rows, sandbox), examples, upstream, waivers, facts, of_judge).cloned().collect()
}

fn of_tasks<'a>(rows: &'a RowOptions, sandbox: &'a SandboxSettings) -> impl Iterator<Item = &'a PathBuf> {
    chain!(&rows.swebench_python, &rows.pro_scripts, &sandbox.workspaces, &sandbox.toolchains)
}

fn of_judge(judge: &JudgeSettings) -> impl Iterator<Item = &PathBuf> {
    let labels =
        judge.specs.iter().filter_map(|spec| if let JudgeSpec::Labels(path) = spec { Some(path) } else { None });
    chain!(labels, &judge.prices, &judge.calibration)
}
