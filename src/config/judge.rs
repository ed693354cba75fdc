//! Holds the settings of a judge.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use anyhow::ensure;
use serde::Deserialize;

use super::command::{self, file_name};
use crate::model::Standard;

#[derive(Clone, Default)]
pub struct JudgeSettings {
    /// One table of labels, or any number of models.
    pub specs: Vec<JudgeSpec>,
    pub repeats: usize,
    pub url: Option<String>,
    pub protocol: Option<OpenAiProtocol>,
    /// Whether a compatible server gets the answer's schema even in steps that may call a tool.
    pub keep_schema: bool,
    pub effort: Option<String>,
    pub max_tokens: Option<u32>,
    pub timeout: Option<Duration>,
    /// Where a `command:` judge runs.
    pub folder: Option<PathBuf>,
    pub escalate: Escalate,
    pub steps: usize,
    /// How long the repository's own tests may take on one submission. With zero they are not run.
    pub suite_timeout: Duration,
    /// This is `None` unless the user chose one.
    pub standard: Option<Standard>,
    pub jobs: usize,
    pub prices: Option<PathBuf>,
    pub budget: Option<f64>,
    pub calibration: Option<PathBuf>,
    pub note: Option<String>,
    pub assumed_error: f64,
}

impl JudgeSettings {
    pub fn new(specs: Vec<JudgeSpec>) -> Self {
        let suite_timeout = Duration::from_secs(120);
        Self { specs, repeats: 1, steps: 8, suite_timeout, jobs: 4, assumed_error: 0.05, ..Self::default() }
    }

    pub fn validate(&self) -> anyhow::Result<()> {
        let Self { specs, repeats, .. } = self;
        ensure!(
            !specs.is_empty(),
            "no judge was named, and there is no default because tasks leave this machine only when you say so; \
             pass --judge openai/MODEL, anthropic/MODEL, gemini/MODEL, ollama/MODEL, command:CMD or labels:FILE"
        );
        let members = specs.len().saturating_mul(*repeats);
        let has_labels = specs.iter().any(|spec| matches!(spec, JudgeSpec::Labels(_)));
        ensure!(!has_labels || members == 1, "labels cannot sit on a panel; give them as the only --judge");
        ensure!(members <= 100, "a panel has at most 100 members; lower --judge-repeats");
        let mut providers: Vec<_> =
            specs.iter().filter(|spec| !matches!(spec, JudgeSpec::Command(_))).map(std::mem::discriminant).collect();
        providers.dedup();
        ensure!(
            self.url.is_none() || providers.len() <= 1,
            "--judge-url would get the keys of several providers; set each one's base-URL variable instead"
        );
        let has_choice = |spec| matches!(spec, &JudgeSpec::OpenAi(_) | &JudgeSpec::Azure(_) | &JudgeSpec::Ollama(_));
        ensure!(
            self.protocol.is_none() || specs.iter().any(has_choice),
            "--judge-protocol is for openai/, azure/ and ollama/ models, which have two protocols; leave it out"
        );
        ensure!(self.budget.is_none_or(|dollars| dollars >= 0.0), "--budget takes a number of dollars, such as 25");
        Ok(())
    }

    /// Gives the judge's name for reports.
    pub fn name(&self) -> String {
        let names = self.specs.iter().map(JudgeSpec::description).collect::<Vec<_>>().join(", ");
        match (self.specs.len(), self.repeats) {
            (1, 1) => names,
            (_, 1) => format!("a panel of {names}"),
            (_, repeats) => format!("a panel of {names}, asked {repeats} times"),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Escalate {
    #[default]
    All,
    Disagreements,
}

/// OpenAI has two protocols, and compatible servers speak either or both.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OpenAiProtocol {
    Responses,
    Chat,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub enum JudgeSpec {
    OpenAi(String),
    Azure(String),
    Anthropic(String),
    Gemini(String),
    Ollama(String),
    Command(String),
    Labels(PathBuf),
}

impl JudgeSpec {
    /// Names the judge for a reader, which for a command takes more than its program.
    pub fn description(&self) -> String {
        if let Self::Command(line) = self { format!("command:{}", command::describe(line)) } else { self.to_string() }
    }
}

impl FromStr for JudgeSpec {
    type Err = &'static str;

    fn from_str(spec: &str) -> Result<Self, Self::Err> {
        let after = |prefix| spec.strip_prefix(prefix).filter(|rest| !rest.trim().is_empty()).map(str::to_owned);
        after("openai/")
            .map(Self::OpenAi)
            .or(after("azure/").map(Self::Azure))
            .or(after("anthropic/").map(Self::Anthropic))
            .or(after("gemini/").map(Self::Gemini))
            .or(after("ollama/").map(Self::Ollama))
            .or(after("command:").map(Self::Command))
            .or(after("labels:").map(|path| Self::Labels(path.into())))
            .ok_or(
                "a judge is openai/MODEL (with --judge-url for any compatible server), anthropic/MODEL, \
                 gemini/MODEL, azure/DEPLOYMENT, ollama/MODEL, command:CMD or labels:FILE",
            )
    }
}

impl TryFrom<String> for JudgeSpec {
    type Error = &'static str;

    fn try_from(spec: String) -> Result<Self, Self::Error> {
        spec.parse()
    }
}

/// Logs and tables of prices name a judge without arguments or folders, which can hold keys and private paths.
impl fmt::Display for JudgeSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OpenAi(model) => write!(f, "openai/{model}"),
            Self::Azure(deployment) => write!(f, "azure/{deployment}"),
            Self::Anthropic(model) => write!(f, "anthropic/{model}"),
            Self::Gemini(model) => write!(f, "gemini/{model}"),
            Self::Ollama(model) => write!(f, "ollama/{model}"),
            Self::Labels(path) => write!(f, "labels:{}", file_name(path)),
            Self::Command(command) => {
                let program = shlex::Shlex::new(command).find(|word| !word.contains('=')).unwrap_or_default();
                write!(f, "command:{}", file_name(program))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_judges_name_holds_no_key() {
        let spec: JudgeSpec = "command:KEY=sk-1 /home/me/bin/ask --token sk-2".parse().unwrap();
        assert_eq!(spec.to_string(), "command:ask");
    }
}
