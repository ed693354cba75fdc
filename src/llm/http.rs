//! Posting JSON to a provider, and telling which failures are worth another try.

use std::io::Read;
use std::net::IpAddr;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use reqwest::blocking::Client;
use reqwest::header::HeaderMap;
use reqwest::{StatusCode, Url, redirect};
use serde::Serialize;
use serde_json::Value;

use super::{CALL_TIMEOUT, LlmError, host_secrets};
use crate::cancel::{Cancel, POLL};
use crate::text::{self, Secrets};

const MAX_REPLY_BYTES: u64 = 8 << 20;

pub struct Endpoint {
    client: Client,
    url: Url,
    secrets: Secrets,
}

struct Reply {
    status: StatusCode,
    headers: HeaderMap,
    body: String,
}

impl Endpoint {
    pub fn new(base: &str, path: &str, headers: HeaderMap) -> Result<Self> {
        let url = Url::parse(base).ok().filter(|url| ["http", "https"].contains(&url.scheme()));
        let mut url =
            url.context("the judge's URL is not an http or https URL; write it like http://127.0.0.1:8000/v1")?;
        url.set_path(&format!(
            "{}/{path}",
            url.path().trim_end_matches('/').trim_end_matches(path).trim_end_matches('/')
        ));

        // Deprecated for lacking post-quantum key exchange; the alternative is a far heavier build.
        #[allow(deprecated)]
        let _ = rustls::crypto::ring::default_provider().install_default();
        // A redirect would send the tasks somewhere that the user did not name.
        let builder = Client::builder().default_headers(headers).redirect(redirect::Policy::none());
        let builder = builder.timeout(CALL_TIMEOUT).connect_timeout(Duration::from_secs(20));
        let builder = if is_loopback(&url) { builder.no_proxy() } else { builder };
        Ok(Self {
            client: builder.build().context("cannot set up the judge's connection")?,
            url,
            secrets: host_secrets(),
        })
    }

    /// The URL without its password or query.
    pub fn address(&self) -> String {
        format!("{}{}", self.url.origin().ascii_serialization(), self.url.path())
    }

    pub fn post(&self, body: &impl Serialize, cancel: &Cancel) -> Result<Value> {
        let reply = self.send(body, cancel)?;
        let json = serde_json::from_str::<Value>(&reply.body);
        if reply.status.is_success() {
            let unreadable = || {
                LlmError::unavailable(format!(
                    "{} did not answer with JSON: {}",
                    self.address(),
                    text::brief(&reply.body)
                ))
            };
            return Ok(json.map_err(|_| unreadable())?);
        }
        let json = json.unwrap_or_default();
        let said = text::brief(json["error"]["message"].as_str().unwrap_or(&reply.body));
        let message = format!("{} answered {}: {said}", self.address(), reply.status);
        let header = |name| reply.headers.get(name)?.to_str().ok();
        bail!(match (reply.status.as_u16(), header("x-should-retry")) {
            _ if reply.body.contains("insufficient_quota") => LlmError::Rejected(format!("{message}; add credit")),
            (401..=403, _) => LlmError::Rejected(format!("{message}; check the key and its account")),
            (300..=399 | 404 | 405, _) =>
                LlmError::Rejected(format!("{message}; check the model's name and the URL, which usually ends in /v1")),
            (_, Some("false")) => LlmError::Unanswerable(message),
            (408 | 409 | 429 | 500.., _) | (_, Some("true")) =>
                LlmError::Unavailable { message, wait: retry_after(header) },
            _ => LlmError::Unanswerable(message),
        })
    }

    /// A blocking request cannot be interrupted, so it gets a thread that can be abandoned.
    fn send(&self, body: &impl Serialize, cancel: &Cancel) -> Result<Reply> {
        cancel.check()?;
        let request = self.client.post(self.url.clone()).json(body);
        let exchange = move || {
            let response = request.send().map_err(reqwest::Error::without_url)?;
            let (status, headers, mut body) = (response.status(), response.headers().clone(), Vec::new());
            response.take(MAX_REPLY_BYTES).read_to_end(&mut body)?;
            anyhow::Ok(Reply { status, headers, body: String::from_utf8_lossy(&body).into_owned() })
        };
        let (sender, receiver) = mpsc::channel();
        std::thread::Builder::new().spawn(move || drop(sender.send(exchange())))?;
        loop {
            match receiver.recv_timeout(POLL) {
                Err(RecvTimeoutError::Timeout) => cancel.check()?,
                received => {
                    let unreachable = |error: anyhow::Error| {
                        LlmError::unavailable(format!("cannot reach {}: {}", self.address(), error.root_cause()))
                    };
                    let reply = received?.map_err(unreachable)?;
                    return Ok(Reply { body: self.secrets.hide(&reply.body), ..reply });
                }
            }
        }
    }
}

fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback())
}

fn retry_after<'a>(header: impl Fn(&'static str) -> Option<&'a str>) -> Option<Duration> {
    let number = |name| header(name)?.trim().parse::<f64>().ok();
    let date = || {
        let then = jiff::fmt::rfc2822::parse(header("retry-after")?).ok()?.timestamp();
        Some(then.duration_since(jiff::Timestamp::now()).as_secs_f64())
    };
    let seconds = number("retry-after-ms").map(|ms| ms / 1000.0).or(number("retry-after")).or_else(date)?;
    Duration::try_from_secs_f64(seconds).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waits_come_as_milliseconds_seconds_or_a_date() {
        let wait =
            |headers: &[(&str, &str)]| retry_after(|name| Some(headers.iter().find(|header| header.0 == name)?.1));
        assert_eq!(wait(&[("retry-after", "9"), ("retry-after-ms", "250")]), Some(Duration::from_millis(250)));
        assert_eq!(wait(&[("retry-after", "9")]), Some(Duration::from_secs(9)));
        assert!(wait(&[("retry-after", "Fri, 01 Jan 2100 00:00:00 GMT")]).unwrap() > Duration::from_secs(3600));
        for nonsense in ["-1", "NaN", "1e99", "soon"] {
            assert_eq!(wait(&[("retry-after", nonsense)]), None);
        }
    }
}
