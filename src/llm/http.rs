//! Posting JSON to a provider.

use std::io::Read;
use std::net::IpAddr;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use anyhow::{Context, Result};
use reqwest::blocking::Client;
use reqwest::header::{CONTENT_TYPE, HeaderMap};
use reqwest::{StatusCode, Url, redirect};

use super::{CALL_TIMEOUT, LlmError};
use crate::cancel::{Cancel, POLL};
use crate::text::Secrets;

const MAX_REPLY_BYTES: u64 = 8 << 20;

pub struct Endpoint {
    client: Client,
    url: Url,
    /// The environment's, and those in the URL.
    secrets: [Secrets; 2],
}

pub struct Response {
    pub status: StatusCode,
    pub headers: HeaderMap,
    /// With keys hidden.
    pub body: String,
}

impl Endpoint {
    pub fn new(base: &str, path: &str, headers: HeaderMap, secrets: Secrets) -> Result<Self> {
        let url = Url::parse(base).ok().filter(|url| ["http", "https"].contains(&url.scheme()));
        let mut url =
            url.context("the judge's URL is not an http or https URL; write it like http://127.0.0.1:8000/v1")?;
        url.set_path(&join(url.path(), path));
        let query = url.query_pairs().filter(|(name, _)| !name.contains("version")).map(|(_, value)| value.into());
        let secrets = [secrets, Secrets::new(query.chain(url.password().map(str::to_owned)))];

        // Deprecated for lacking post-quantum key exchange; the alternative is a far heavier build.
        #[allow(deprecated)]
        let _ = rustls::crypto::ring::default_provider().install_default();
        // A redirect would send the tasks somewhere that the user did not name.
        let builder = Client::builder().default_headers(headers).redirect(redirect::Policy::none());
        let builder = builder.timeout(CALL_TIMEOUT).connect_timeout(Duration::from_secs(20));
        let builder = if is_loopback(&url) { builder.no_proxy() } else { builder };
        Ok(Self { client: builder.build().context("cannot set up the judge's connection")?, url, secrets })
    }

    /// The URL without its password or query.
    pub fn address(&self) -> String {
        format!("{}{}", self.url.origin().ascii_serialization(), self.url.path())
    }

    /// A blocking request cannot be interrupted, so it gets a thread that can be abandoned.
    pub fn post(&self, json: String, cancel: &Cancel) -> Result<Response> {
        cancel.check()?;
        let request = self.client.post(self.url.clone()).header(CONTENT_TYPE, "application/json").body(json);
        let exchange = move || {
            let response = request.send().map_err(reqwest::Error::without_url)?;
            let (status, headers, mut body) = (response.status(), response.headers().clone(), Vec::new());
            response.take(MAX_REPLY_BYTES).read_to_end(&mut body)?;
            anyhow::Ok(Response { status, headers, body: String::from_utf8_lossy(&body).into_owned() })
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
                    let response = received?.map_err(unreachable)?;
                    let body = self.secrets.iter().fold(response.body, |body, secrets| secrets.hide(&body));
                    return Ok(Response { body, ..response });
                }
            }
        }
    }
}

fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback())
}

/// Users write a base with or without the start of the path, such as `/v1`, or with all of it.
fn join(base: &str, path: &str) -> String {
    let (base, path) = (base.trim_end_matches('/'), format!("/{path}"));
    let mut starts = path.match_indices('/').map(|(end, _)| &path[..end]).chain([path.as_str()]).rev();
    format!("{}{path}", starts.find_map(|start| base.strip_suffix(start)).unwrap_or(base))
}
