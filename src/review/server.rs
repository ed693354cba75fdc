//! Serves the review page on the loopback address.
//!
//! Another site can make a browser send requests here, so each must have our host name, origin and token.

use std::fs::File;
use std::io::{Cursor, Read};
use std::net::Ipv4Addr;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tiny_http::{Header, Method, Request};

use super::session::{ReviewSession, TrialUnavailable};
use crate::model::{Digest, Verdict};
use crate::util::cancel::{Cancel, POLL};

const SCRIPT: &str = include_str!("review.js");
const MAX_BODY_BYTES: usize = 64 << 10;
/// A larger request is abandoned, because tiny_http would allocate its whole declared length just to discard it.
const MAX_DISCARDED_BYTES: usize = 16 << 20;

type HttpResponse = tiny_http::Response<Cursor<Vec<u8>>>;

pub struct ReviewServer {
    http: tiny_http::Server,
    port: u16,
    token: Digest,
    session: Mutex<ReviewSession>,
}

#[derive(Deserialize)]
struct DecisionRequest {
    subject: String,
    verdict: Verdict,
    #[serde(default)]
    note: String,
}

impl ReviewServer {
    /// Listens on `port`, or on any free port if that is 0.
    pub fn bind(session: ReviewSession, port: u16) -> Result<Self> {
        let http = tiny_http::Server::http((Ipv4Addr::LOCALHOST, port)).map_err(|error| {
            anyhow!("cannot listen on port {port}: {error}; choose another --port, or leave it out")
        })?;
        let port = http.server_addr().to_ip().map_or(port, |address| address.port());
        let mut secret = [0; 32];
        let read = File::open("/dev/urandom").and_then(|mut source| source.read_exact(&mut secret));
        read.context("cannot read /dev/urandom for a token")?;
        Ok(Self { http, port, token: Digest::of(secret), session: session.into() })
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}/?token={}", self.port, self.token)
    }

    /// Serves until it is cancelled, and then calls `finish` with the session.
    pub fn serve<T>(self, cancel: &Cancel, finish: impl FnOnce(&mut ReviewSession) -> Result<T>) -> Result<T> {
        let server = Arc::new(self);
        while cancel.check().is_ok() {
            if let Some(request) = server.http.recv_timeout(POLL)? {
                let server = Arc::clone(&server);
                // Each request gets a thread, so that a stalled client cannot hold up the reviewer.
                std::thread::Builder::new().spawn(move || server.answer(request))?;
            }
        }
        finish(&mut server.session.lock())
    }

    fn answer(&self, mut request: Request) {
        if request.body_length().is_some_and(|length| length > MAX_DISCARDED_BYTES) {
            return std::mem::forget(request.upgrade("close", too_large()));
        }
        let response = self.route(&mut request).unwrap_or_else(|error| {
            plain(if error.is::<TrialUnavailable>() { 409 } else { 500 }, format!("{error:#}"))
        });
        // A browser that has gone away needs no answer.
        let _ = request.respond(response);
    }

    fn route(&self, request: &mut Request) -> Result<HttpResponse> {
        if !self.is_authorised(request) {
            return Ok(plain(403, "open the address that `vaudit review` printed; it changes with each start"));
        }
        let mut body = Vec::new();
        request.as_reader().take(MAX_BODY_BYTES as u64 + 1).read_to_end(&mut body)?;
        if body.len() > MAX_BODY_BYTES {
            return Ok(too_large());
        }
        let mut session = self.session.lock();
        session.refresh()?;
        let path = request.url().split('?').next().unwrap_or_default();
        match (request.method(), path, path.strip_prefix("/trials/")) {
            (Method::Get, "/", _) => Ok(response(200, "text/html", session.page()?.served_html(SCRIPT))),
            (Method::Get, "/progress", _) => json(&session.progress()?),
            (Method::Get, _, Some(subject)) => json(&session.view(subject)?),
            (Method::Post, "/decisions", _) => match serde_json::from_slice(&body) {
                Ok(DecisionRequest { subject, verdict, note }) => json(&session.decide(&subject, verdict, note)?),
                Err(error) => Ok(plain(400, format!("this is no decision: {error}"))),
            },
            _ => Ok(plain(404, "there is no such page")),
        }
    }

    fn is_authorised(&self, request: &Request) -> bool {
        let header = |name: &'static str| {
            request.headers().iter().find(|header| header.field.equiv(name)).map(|header| header.value.as_str())
        };
        let is_ours =
            |host: &&str| ["127.0.0.1", "localhost"].iter().any(|name| *host == format!("{name}:{}", self.port));
        let Some(host) = header("Host").filter(is_ours) else { return false };
        // Only the first page takes its token from the URL. The rest need a header, which a link or form cannot set.
        let token = request.url().strip_prefix("/?token=").or(header("X-Token")).unwrap_or_default();
        // Digests are compared, so that the time taken does not reveal how much of a token is right.
        header("Origin").is_none_or(|origin| origin == format!("http://{host}"))
            && Digest::of(token) == Digest::of(&self.token)
    }
}

fn json(value: &impl Serialize) -> Result<HttpResponse> {
    Ok(response(200, "application/json", serde_json::to_string(value)?))
}

fn too_large() -> HttpResponse {
    plain(413, format!("the request is over the limit of {} KiB; shorten the note", MAX_BODY_BYTES >> 10))
}

fn plain(status: u16, text: impl Into<String>) -> HttpResponse {
    response(status, "text/plain", text.into())
}

fn response(status: u16, kind: &str, body: String) -> HttpResponse {
    let headers = [
        ("Content-Type", &*format!("{kind}; charset=utf-8")),
        ("Cache-Control", "no-store"),
        ("Content-Security-Policy", "frame-ancestors 'none'"),
        ("Cross-Origin-Opener-Policy", "same-origin"),
        ("Cross-Origin-Resource-Policy", "same-origin"),
        ("Referrer-Policy", "same-origin"),
        ("X-Content-Type-Options", "nosniff"),
    ]
    .map(|(name, value)| Header::from_bytes(name, value));
    let response = HttpResponse::from_data(body).with_status_code(status);
    headers.into_iter().flatten().fold(response, HttpResponse::with_header)
}
