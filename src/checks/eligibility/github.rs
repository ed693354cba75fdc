use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use reqwest::Url;
use reqwest::blocking::Client;
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderValue};

use super::facts::Facts;
use crate::util::cancel::Cancel;
use crate::util::web::{self, Response};

const ATTEMPTS: usize = 5;
/// The hourly limit is not worth waiting for.
const LONGEST_WAIT: Duration = Duration::from_secs(65);

pub struct GitHub {
    client: Client,
    base: Url,
    /// Why asking again is pointless.
    closed: Option<String>,
}

impl GitHub {
    pub fn new(base: &str) -> Result<Self> {
        let base = web::parse_url(base).context("--github-url is not an http or https URL")?;
        let mut headers = HeaderMap::new();
        let token = ["GITHUB_TOKEN", "GH_TOKEN"]
            .iter()
            .filter_map(|name| std::env::var(name).ok())
            .find(|token| !token.trim().is_empty());
        if let Some(token) = token {
            let mut value = HeaderValue::from_str(&format!("Bearer {}", token.trim()))
                .context("GITHUB_TOKEN holds characters that no token has")?;
            value.set_sensitive(true);
            headers.insert(AUTHORIZATION, value);
        }
        Ok(Self { client: web::client(&base, headers, Duration::from_secs(30))?, base, closed: None })
    }

    /// `repository` is its host, owner and name.
    pub fn facts(&mut self, repository: &str, cancel: &Cancel) -> Result<Facts> {
        let is_name = |part: &str| {
            part.contains(char::is_alphanumeric) && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        let (host, name) = repository.split_once('/').unwrap_or_default();
        let is_served = host == "github.com" || Some(host) == self.base.host_str();
        ensure!(
            is_served && name.split('/').map(is_name).eq([true; 2]),
            "the repository is not on GitHub; list it in --facts"
        );
        let mut url = self.base.clone();
        url.set_path(&format!("{}/repos/{name}", self.base.path().trim_end_matches('/')));

        for attempt in 1..=ATTEMPTS {
            self.closed.iter().try_for_each(|why| bail!("{why}"))?;
            let reply = web::send(self.client.get(url.clone()), cancel);
            let reply =
                reply.map_err(|error| self.close(format!("GitHub cannot be reached: {}", error.root_cause())))?;
            let wait = rate_limit(&reply);
            match reply.status.as_u16() {
                200 => {
                    return Facts::from_json(
                        &serde_json::from_str(&reply.body).context("GitHub did not answer with JSON")?,
                    );
                }
                404 | 451 => return Ok(Facts { public: Some(false), ..Facts::default() }),
                // A renamed repository. The token goes to no other host.
                301 | 302 | 307 => {
                    let moved = reply.header("location").and_then(|location| url.join(location).ok());
                    url = moved
                        .filter(|moved| moved.origin() == self.base.origin())
                        .context("GitHub pointed at another host")?;
                }
                401 => return Err(self.close("GitHub rejected the token; check GITHUB_TOKEN".into())),
                403 | 429 if wait.is_some() => match wait.filter(|wait| *wait <= LONGEST_WAIT && attempt < ATTEMPTS) {
                    Some(wait) => cancel.sleep(wait)?,
                    None => {
                        return Err(self.close("GitHub's rate limit is spent; set GITHUB_TOKEN, or try later".into()));
                    }
                },
                500.. => cancel.sleep(Duration::from_millis(100 << attempt))?,
                status => bail!("GitHub answered with status {status}"),
            }
        }
        bail!("GitHub gave no answer in {ATTEMPTS} tries")
    }

    fn close(&mut self, why: String) -> anyhow::Error {
        anyhow::anyhow!(self.closed.insert(why).clone())
    }
}

/// How long to wait, if the reply is about a rate limit.
fn rate_limit(reply: &Response) -> Option<Duration> {
    let until_reset = || {
        let reset: u64 = reply
            .header("x-ratelimit-reset")
            .filter(|_| reply.header("x-ratelimit-remaining") == Some("0"))?
            .parse()
            .ok()?;
        Some(Duration::from_secs(
            reset.saturating_sub(jiff::Timestamp::now().as_second().unsigned_abs()).saturating_add(1),
        ))
    };
    // GitHub asks for a minute's pause when it names no time.
    reply.retry_after().or_else(until_reset).or((reply.status == 429).then_some(Duration::from_secs(60)))
}
