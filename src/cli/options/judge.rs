//! Declares the options that choose a judge, which `run`, `check` and `calibrate` share.

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use serde::Deserialize;

use super::{at_most_1024, one_or_many};
use crate::config::{JudgeSettings, JudgeSpec, OpenAiProtocol};

#[derive(Clone, Default, Args, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct JudgeOptions {
    /// openai/MODEL, anthropic/MODEL, gemini/MODEL, azure/DEPLOYMENT, ollama/MODEL, command:CMD or, for an audit,
    /// labels:FILE (repeatable)
    #[arg(long, value_name = "SPEC", help_heading = "Judge")]
    #[serde(deserialize_with = "one_or_many")]
    pub judge: Vec<JudgeSpec>,
    /// Ask each judge N times. With several judges or repeats the majority decides, and a tie is unsure [default: 1]
    #[arg(long, value_name = "N", help_heading = "Judge")]
    pub judge_repeats: Option<NonZeroUsize>,
    /// How often the judge may look at the repository or run commands before it answers [default: 8]
    #[arg(long, value_name = "N", help_heading = "Judge")]
    pub judge_steps: Option<usize>,
    /// Base URL of a compatible server, such as http://127.0.0.1:8000/v1
    #[arg(long, value_name = "URL", help_heading = "Judge")]
    pub judge_url: Option<String>,
    /// For openai/, azure/ and ollama/ [default: chat for ollama/ and for openai/ with --judge-url, else responses]
    #[arg(long, value_name = "PROTOCOL", help_heading = "Judge")]
    pub judge_protocol: Option<OpenAiProtocol>,
    /// Send the answer's schema along with the tools to a server that is not the provider's own, such as a gateway
    #[arg(long, help_heading = "Judge")]
    pub judge_keep_schema: bool,
    /// Reasoning effort in the provider's words, such as low, medium or high [default: the model's]
    #[arg(long, value_name = "LEVEL", help_heading = "Judge")]
    pub judge_effort: Option<String>,
    /// The most tokens in one reply, reasoning included [default: the model's; 20000 or 64000 for anthropic/]
    #[arg(long, value_name = "N", help_heading = "Judge")]
    pub judge_max_tokens: Option<NonZeroU32>,
    /// How long one call may take before it is tried again [default: 600]
    #[arg(long, value_name = "SECONDS", help_heading = "Judge")]
    pub judge_timeout: Option<NonZeroU32>,
    /// Your own lists of requirements, as DIR/<task>.toml, in place of those that the judge writes
    #[arg(long, value_name = "DIR", help_heading = "Judge")]
    pub requirements: Option<PathBuf>,
    /// Judge calls at once [default: 4]
    #[arg(long, value_name = "N", help_heading = "Judge")]
    pub judge_jobs: Option<NonZeroUsize>,
    /// Stop, with exit 3, once the judge has cost this folder so many dollars
    #[arg(long, value_name = "DOLLARS", help_heading = "Judge")]
    pub budget: Option<f64>,
    /// A TOML table of prices that adds to or replaces the built-in ones
    #[arg(long, value_name = "FILE", help_heading = "Judge")]
    pub prices: Option<PathBuf>,
    /// The --out of this judge's `vaudit calibrate` [default: its latest on this machine]
    #[arg(long, value_name = "DIR", help_heading = "Judge")]
    pub calibration: Option<PathBuf>,
    /// A sentence about the judge for every report, such as who made the labels
    #[arg(long, value_name = "TEXT", help_heading = "Judge")]
    pub judge_note: Option<String>,
}

impl JudgeOptions {
    /// Takes from `base` whatever is not given here.
    pub fn over(self, base: Self) -> Self {
        merge!(self, base;
            judge_repeats judge_steps judge_url judge_protocol judge_effort judge_max_tokens judge_timeout requirements
            judge_jobs budget prices calibration judge_note;
            judge;
            judge_keep_schema: self.judge_keep_schema || base.judge_keep_schema,
        )
    }

    pub fn settings(&self) -> JudgeSettings {
        let usual = JudgeSettings::new(self.judge.clone());
        JudgeSettings {
            repeats: self.judge_repeats.map_or(usual.repeats, NonZeroUsize::get),
            url: self.judge_url.clone(),
            protocol: self.judge_protocol,
            keep_schema: self.judge_keep_schema,
            effort: self.judge_effort.clone(),
            max_tokens: self.judge_max_tokens.map(NonZeroU32::get),
            timeout: self.judge_timeout.map(|seconds| Duration::from_secs(seconds.get().into())),
            steps: self.judge_steps.unwrap_or(usual.steps),
            jobs: self.judge_jobs.map_or(usual.jobs, at_most_1024),
            prices: self.prices.clone(),
            budget: self.budget,
            calibration: self.calibration.clone(),
            note: self.judge_note.clone(),
            ..usual
        }
    }
}
