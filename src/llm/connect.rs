//! Turns a judge's spec into a model, using each provider's address, key and wire format.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderName};

use super::command::CommandLlm;
use super::http::Endpoint;
use super::server::HttpLlm;
use super::wire::{ChatCompletions, Interactions, Messages, Model, Responses, Wire};
use super::{Llm, scripts};
use crate::config::{JudgeSettings, JudgeSpec};
use crate::util::text::{Secrets, is_secret_name};
use crate::util::web;

const OPENAI: &str = "https://api.openai.com/v1";
const ANTHROPIC: &str = "https://api.anthropic.com";
const GEMINI: &str = "https://generativelanguage.googleapis.com";
const ANTHROPIC_VERSION: &str = "2026-10-21";
const OLLAMA_PORT: u16 = 11434;

#[derive(Clone, Default)]
pub struct Connection {
    pub settings: JudgeSettings,
    /// The environment's variables hold keys and base URLs.
    pub variables: BTreeMap<String, String>,
}

/// What sets one provider apart.
struct Provider<'a> {
    wire: &'static dyn Wire,
    /// The base URL that its own variable names.
    base: Option<String>,
    /// The address of its own service, which needs a key.
    hosted_url: &'static str,
    path: String,
    /// The key comes from the first of these that is set.
    key_variables: &'static [&'static str],
    key_header: &'a str,
    version: Option<(&'static str, &'a str)>,
}

pub fn connect(spec: &JudgeSpec, connection: &Connection) -> Result<Box<dyn Llm>> {
    let variable = |name| connection.variable(name);
    let openai = Provider {
        wire: &ChatCompletions,
        base: variable("OPENAI_BASE_URL").map(str::to_owned),
        hosted_url: OPENAI,
        path: "chat/completions".into(),
        key_variables: &["OPENAI_API_KEY"],
        key_header: "authorization",
        version: None,
    };
    let (model, provider) = match spec {
        JudgeSpec::Labels(_) => bail!("{spec} is a table, not a model; name a model or a command"),
        JudgeSpec::Command(command) => {
            let (command, folder) = (command.clone(), connection.settings.folder.clone().unwrap_or(".".into()));
            let scripts = scripts::digest(&command, &folder, &connection.variables);
            let (secrets, timeout) = (connection.secrets(), connection.timeout());
            return Ok(Box::new(CommandLlm { command, folder, scripts, secrets, timeout }));
        }
        JudgeSpec::OpenAi(model) if connection.settings.url.is_some() => (model, openai),
        JudgeSpec::OpenAi(model) => (model, Provider { wire: &Responses, path: "responses".into(), ..openai }),
        JudgeSpec::Ollama(model) => {
            let (base, path) = (Some(ollama_url(variable("OLLAMA_HOST"))), "v1/chat/completions".into());
            (model, Provider { base, path, key_variables: &["OLLAMA_API_KEY"], ..openai })
        }
        JudgeSpec::Anthropic(model) => (model, anthropic(connection)),
        JudgeSpec::Gemini(model) => (model, gemini(model, connection)),
    };
    Ok(Box::new(provider.serve(model, connection)?))
}

fn anthropic(connection: &Connection) -> Provider<'_> {
    Provider {
        wire: &Messages,
        base: connection.variable("ANTHROPIC_BASE_URL").map(str::to_owned),
        hosted_url: ANTHROPIC,
        path: "v1/messages".into(),
        key_variables: &["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"],
        key_header: connection.variable("ANTHROPIC_AUTH_HEADER").unwrap_or("authorization"),
        version: Some(("anthropic-version", connection.variable("ANTHROPIC_VERSION").unwrap_or(ANTHROPIC_VERSION))),
    }
}

fn gemini(model: &str, connection: &Connection) -> Provider<'static> {
    let version = if model.ends_with("-latest") { "v1beta" } else { "v1" };
    Provider {
        wire: &Interactions,
        base: connection.variable("GOOGLE_GEMINI_BASE_URL").map(str::to_owned),
        hosted_url: GEMINI,
        path: format!("{}/interactions", connection.variable("GOOGLE_GENAI_API_VERSION").unwrap_or(version)),
        key_variables: &["GOOGLE_API_KEY", "GEMINI_API_KEY"],
        key_header: "x-goog-api-key",
        version: None,
    }
}

/// `OLLAMA_HOST` may leave out the scheme, the host or the port.
fn ollama_url(host: Option<&str>) -> String {
    let host = host.unwrap_or_default().trim_end_matches('/');
    if host.contains("://") {
        return host.to_owned();
    }
    let with_port = host.rsplit_once(':').and_then(|(name, port)| Some((name, port.parse().ok()?)));
    let (name, port) = with_port.unwrap_or((host, OLLAMA_PORT));
    format!("http://{}:{port}", if name.is_empty() { "127.0.0.1" } else { name })
}

impl Provider<'_> {
    fn serve(&self, model: &str, connection: &Connection) -> Result<HttpLlm> {
        let JudgeSettings { url, effort, max_tokens, .. } = &connection.settings;
        let base = url.as_deref().or(self.base.as_deref()).unwrap_or(self.hosted_url);
        let is_hosted = base.starts_with(self.hosted_url);
        let key = self.key_variables.iter().find_map(|name| Some((name, connection.variable(name)?)));
        let names = self.key_variables.join(" or ");
        ensure!(key.is_some() || !is_hosted, "{names} is not set; export it, or name another server with --judge-url");

        let mut headers = HeaderMap::new();
        if let Some((variable, key)) = key {
            let name = HeaderName::try_from(self.key_header)
                .context("ANTHROPIC_AUTH_HEADER is not a header's name; set it to x-api-key or unset it")?;
            let value = if name == AUTHORIZATION { format!("Bearer {key}") } else { key.to_owned() };
            let value = web::secret_header(&value);
            headers.insert(name, value.with_context(|| format!("{variable} holds characters that no key has"))?);
        }
        if let Some((name, version)) = self.version {
            headers.insert(name, version.parse().context("ANTHROPIC_VERSION is not a version such as 2023-06-01")?);
        }
        let endpoint = Endpoint::new(base, &self.path, headers, connection.secrets(), connection.timeout())?;
        let model = Model { name: model.to_owned(), effort: effort.clone(), cap: *max_tokens };
        Ok(HttpLlm::new(self.wire, endpoint, model, is_hosted))
    }
}

impl Connection {
    /// Combines the settings with this process's environment.
    pub fn of(settings: &JudgeSettings) -> Self {
        let text = |word: std::ffi::OsString| word.to_string_lossy().into_owned();
        let variables = std::env::vars_os().map(|(name, value)| (text(name), text(value))).collect();
        Self { settings: settings.clone(), variables }
    }

    fn timeout(&self) -> Duration {
        self.settings.timeout.unwrap_or(Duration::from_secs(600))
    }

    fn variable(&self, name: &str) -> Option<&str> {
        self.variables.get(name).map(|value| value.trim()).filter(|value| !value.is_empty())
    }

    /// Servers and commands repeat keys in their error messages.
    fn secrets(&self) -> Secrets {
        let variables = self.variables.iter().filter(|(name, _)| is_secret_name(name));
        Secrets::new(variables.map(|(_, value)| value.trim().to_owned()))
    }
}
