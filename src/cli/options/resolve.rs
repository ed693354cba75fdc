//! Turns an audit's flags and file into its settings.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;

use super::{AuditFile, AuditOptions, at_most_1024, require_folder, require_path};
use crate::config::{AuditSettings, BenchmarkSettings, Filter, Gates, JudgeSettings};
use crate::model::Standard;
use crate::util::files;

impl AuditOptions {
    /// A flag beats a benchmark's key, which beats a key of the whole file.
    pub fn resolve(self, mut file: AuditFile) -> Result<AuditSettings> {
        if file.benchmarks.is_empty() {
            file.benchmarks.push(Self::default());
        }
        let layered = file.benchmarks.into_iter().map(|own| self.clone().over(own).over(file.shared.clone()));
        let benchmarks = layered.map(Self::benchmark).collect::<Result<Vec<_>>>()?;
        if let Some(name) = benchmarks.iter().map(|benchmark| &benchmark.name).duplicates().next() {
            bail!("two benchmarks are called `{name}`; give each its own `name` in the audit file");
        }

        if !self.judging.judge.is_empty() {
            // These describe the file's judge, which the flag replaces.
            (file.folder, file.shared.judging.judge_note, file.shared.judging.calibration) = (None, None, None);
        }
        let options = self.over(file.shared);
        let [max_fp, max_fn] = [options.max_fp, options.max_fn].map(|limit| limit.map(|share| share.0));
        Ok(AuditSettings {
            benchmarks,
            judge: options.judge(file.folder),
            out: options.out,
            recorded: options.recorded,
            from_trajectories: options.from_trajectories,
            repeats: options.repeats.map_or(1, NonZeroUsize::get),
            retry_broken: false,
            skip_references: options.skip_references,
            jobs: options.shared.jobs.map(at_most_1024),
            interval: options.interval.unwrap_or_default(),
            gates: Gates {
                max_fp,
                max_fn,
                strict: options.strict,
                standard: options.standard.unwrap_or(Standard::Strict),
            },
        })
    }

    fn benchmark(self) -> Result<BenchmarkSettings> {
        let tasks =
            self.tasks.context("no tasks were named; pass --tasks PATH or an audit file, or try `vaudit demo`")?;
        ensure!(!self.trials.is_empty(), "no trials were named; pass --trials PATH");
        require_path("--tasks", &tasks)?;
        self.trials.iter().try_for_each(|path| require_path("--trials", path))?;
        self.judging.requirements.iter().try_for_each(|path| require_folder("--requirements", path))?;
        Ok(BenchmarkSettings {
            name: self.benchmark.unwrap_or_else(|| files::stem(&tasks)),
            tasks,
            rows: self.shared.rows(),
            trials: self.trials,
            requirements: self.judging.requirements,
            harness: self.shared.harness,
            sample_tasks: self.sample_tasks.map(NonZeroUsize::get),
            sample_trials: self.sample_trials.map(NonZeroUsize::get),
            seed: self.shared.seed.unwrap_or(0),
            task_filter: Filter::new("--task", &self.shared.task)?,
            model_filter: Filter::new("--model", &self.model)?,
            language_filter: Filter::new("--language", &self.language)?,
            sandbox: self.shared.sandbox(self.out.as_ref())?,
        })
    }

    /// A command judge runs in `folder`.
    pub fn judge(&self, folder: Option<PathBuf>) -> JudgeSettings {
        let usual = self.judging.settings();
        JudgeSettings {
            folder,
            escalate: self.escalate.unwrap_or_default(),
            suite_timeout: self
                .suite_timeout
                .map_or(usual.suite_timeout, |seconds| Duration::from_secs(seconds.into())),
            standard: self.standard,
            assumed_error: self.judge_error.map_or(usual.assumed_error, |share| share.0),
            ..usual
        }
    }
}
