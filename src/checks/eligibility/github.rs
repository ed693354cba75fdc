//! Asks GitHub's API about a repository.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use reqwest::Url;
use reqwest::blocking::Client;
use reqwest::header::{AUTHORIZATION, HeaderMap};

use super::facts::Facts;
use crate::util::cancel::Cancel;
use crate::util::retry;
use crate::util::web::{self, HttpResponse};

const ATTEMPTS: u32 = 5;
/// The hourly limit is not worth waiting for.
const LONGEST_WAIT: Duration = Duration::from_secs(65);

pub struct GitHub {
    client: Client,
    base: Url,
    /// An error that every later request would get too.
    lasting_error: Option<String>,
}

impl GitHub {
    pub fn new(base: &str) -> Result<Self> {
        let base = web::parse_url(base).context("--github-url is not an http or https URL")?;
        let tokens = ["GITHUB_TOKEN", "GH_TOKEN"].map(|name| std::env::var(name).unwrap_or_default());
        let mut headers = HeaderMap::new();
        if let Some(token) = tokens.iter().map(|token| token.trim()).find(|token| !token.is_empty()) {
            let value = web::secret_header(&format!("Bearer {token}"));
            headers.insert(AUTHORIZATION, value.context("GITHUB_TOKEN holds characters that no token has")?);
        }
        Ok(Self { client: web::client(&base, headers, Duration::from_secs(30))?, base, lasting_error: None })
    }

    /// `repository` is its host, owner and name.
    pub fn facts(&mut self, repository: &str, cancel: &Cancel) -> Result<Facts> {
        let is_name = |part: &str| {
            part.contains(char::is_alphanumeric) && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        let (host, name) = repository.split_once('/').unwrap_or_default();
        let is_served = host == "github.com" || Some(host) == self.base.host_str();
        let has_owner_and_name = name.split('/').map(is_name).eq([true; 2]);
        ensure!(is_served && has_owner_and_name, "the repository is not on GitHub; list it in --facts");
        let mut url = self.base.clone();
        url.set_path(&format!("{}/repos/{name}", self.base.path().trim_end_matches('/')));

        for attempt in 1..=ATTEMPTS {
            if let Some(why) = &self.lasting_error {
                bail!("{why}");
            }
            let reply = web::send(self.client.get(url.clone()), cancel)
                .map_err(|error| self.give_up(format!("GitHub cannot be reached: {}", error.root_cause())))?;
            let (wait, may_retry) = (rate_limit(&reply), attempt < ATTEMPTS);
            let cause = format!("GitHub answered {} for {name}", reply.status);
            let json = || serde_json::from_str(&reply.body).context("GitHub did not answer with JSON");
            match reply.status.as_u16() {
                200 => return Facts::from_json(&json()?),
                404 | 451 => return Ok(Facts { public: Some(false), ..Facts::default() }),
                // The repository was renamed. The token must go to no other host.
                301 | 302 | 307 => {
                    let moved = reply.header("location").and_then(|location| url.join(location).ok());
                    let on_same_host = moved.filter(|moved| moved.origin() == self.base.origin());
                    url = on_same_host.context("GitHub pointed at another host")?;
                }
                401 => return Err(self.give_up("GitHub rejected the token; check GITHUB_TOKEN".into())),
                403 | 429 if wait.is_some_and(|wait| wait > LONGEST_WAIT || !may_retry) => {
                    return Err(self.give_up("GitHub's rate limit is spent; set GITHUB_TOKEN, or try later".into()));
                }
                403 | 429 if let Some(wait) = wait => retry::wait(&cause, wait, cancel)?,
                500.. if may_retry => retry::wait(&cause, retry::back_off(0.2, 2.0, attempt), cancel)?,
                500.. => {}
                status => bail!("GitHub answered with status {status}"),
            }
        }
        bail!("GitHub gave no answer in {ATTEMPTS} tries")
    }

    fn give_up(&mut self, why: String) -> anyhow::Error {
        anyhow::anyhow!(self.lasting_error.insert(why).clone())
    }
}

/// Returns how long to wait, if the reply is about a rate limit.
fn rate_limit(reply: &HttpResponse) -> Option<Duration> {
    let until_reset = || {
        let is_spent = reply.header("x-ratelimit-remaining") == Some("0");
        let reset: u64 = reply.header("x-ratelimit-reset").filter(|_| is_spent)?.parse().ok()?;
        let now = jiff::Timestamp::now().as_second().unsigned_abs();
        Some(Duration::from_secs(reset.saturating_sub(now).saturating_add(1)))
    };
    // GitHub asks for a minute's pause when it names no time.
    reply.retry_after().or_else(until_reset).or((reply.status == 429).then_some(Duration::from_secs(60)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::util::tests::warnings_of;

    #[test]
    fn a_rate_limit_is_waited_for_a_minute_and_a_server_error_ever_longer() {
        let server = tiny_http::Server::http("127.0.0.1:0").unwrap();
        let mut github = GitHub::new(&format!("http://{}", server.server_addr())).unwrap();
        std::thread::spawn(move || {
            for status in [429, 500, 502, 503, 500] {
                server.recv().unwrap().respond(tiny_http::Response::empty(status)).unwrap();
            }
        });
        let cancel = Cancel::simulated();
        let (result, warnings) = warnings_of(|| github.facts("github.com/o/r", &cancel));
        assert_eq!(result.err().unwrap().to_string(), "GitHub gave no answer in 5 tries");
        let waits = cancel.waits();
        assert!(waits[0] == Duration::from_secs(60) && waits[1..].is_sorted(), "{waits:?}");
        assert_eq!([waits.len(), warnings.len()], [4, 4]);
        assert_eq!(
            warnings[0],
            "GitHub answered 429 Too Many Requests for o/r, so vaudit tries again in 60.0 seconds."
        );
    }
}
