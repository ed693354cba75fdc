//! Reads a child's output, and keeps a bounded part of it.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};
use parking_lot::Mutex;

use crate::util::cancel::POLL;
use crate::util::{clock, text};

/// One of a child's output pipes, drained by a thread so that the child never blocks on it.
pub struct Stream {
    kept: Arc<Mutex<HeadAndTail>>,
    closed: mpsc::Receiver<()>,
}

impl Stream {
    pub fn follow(pipe: Option<impl Read + Send + 'static>, limit: usize) -> Result<Self> {
        let mut pipe = pipe.context("a child has no output pipe")?;
        let kept = Arc::new(Mutex::new(HeadAndTail { half: limit / 2, ..HeadAndTail::default() }));
        let (close, closed) = mpsc::channel();
        let sink = Arc::clone(&kept);
        thread::Builder::new().spawn(move || {
            let mut chunk = vec![0; 1 << 16];
            loop {
                match pipe.read(&mut chunk) {
                    Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                    Ok(0) | Err(_) => break close.send(()),
                    Ok(n) => sink.lock().push(&chunk[..n]),
                }
            }
        })?;
        Ok(Self { kept, closed })
    }

    pub fn bytes(&self) -> Vec<u8> {
        self.kept.lock().bytes()
    }

    pub fn finish(&self) -> Vec<u8> {
        // A daemon that the child left behind can hold the pipe open for ever.
        let deadline = clock::now() + Duration::from_secs(3);
        while self.closed.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) && clock::now() < deadline {}
        self.bytes()
    }
}

/// The start and the end of a stream of any length.
#[derive(Default)]
struct HeadAndTail {
    half: usize,
    head: Vec<u8>,
    tail: VecDeque<u8>,
    dropped: usize,
}

impl HeadAndTail {
    fn push(&mut self, bytes: &[u8]) {
        let (head, tail) = bytes.split_at(bytes.len().min(self.half - self.head.len()));
        self.head.extend(head);
        self.tail.extend(tail);
        let excess = self.tail.len().saturating_sub(self.half);
        self.tail.drain(..excess);
        self.dropped += excess;
    }

    fn bytes(&self) -> Vec<u8> {
        let gap = if self.dropped > 0 { text::gap(self.dropped) } else { String::new() };
        let (older, newer) = self.tail.as_slices();
        [&self.head[..], gap.as_bytes(), older, newer].concat()
    }
}
