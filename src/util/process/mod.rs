//! Runs child processes. Each has its own process group, a time limit and a limit on its output.

mod output;
mod stream;

use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::{self, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};

pub use output::{Exit, Output};
use stream::Stream;

use crate::util::cancel::{Cancel, POLL};
use crate::util::clock;

/// How much of a stream is kept unless the caller asks for more.
pub const OUTPUT_LIMIT: usize = 1 << 20;
const GUARD_INTERVAL: Duration = Duration::from_millis(100);

/// Runs `command` to its end with `input` on standard input.
pub fn run(command: &mut Command, input: Vec<u8>, timeout: Duration, cancel: &Cancel) -> Result<Output> {
    cancel.check()?;
    Child::spawn(command, OUTPUT_LIMIT)?.finish(input, timeout, cancel)
}

/// Runs `command`, which must succeed, and returns the text that it prints.
pub fn ask(command: &mut Command, timeout: Duration, cancel: &Cancel) -> Result<String> {
    let stdout = run(command, Vec::new(), timeout, cancel)?.checked()?;
    Ok(String::from_utf8_lossy(&stdout).trim().to_owned())
}

/// Checks a child's process tree at intervals.
pub trait Guard: Send {
    /// Says why the processes under `root` must be killed, if they must.
    fn reason_to_kill(&self, root: u32) -> Option<String>;
}

/// A running program. Dropping it kills its process group.
pub struct Child {
    process: process::Child,
    stdout: Stream,
    stderr: Stream,
    /// [`Child::finish`] consults this guard, and a child that the guard kills counts as timed out.
    pub guard: Option<Box<dyn Guard>>,
}

impl Child {
    pub fn spawn(command: &mut Command, stdout_limit: usize) -> Result<Self> {
        // A group of its own lets us kill its descendants, and leaves Ctrl-C for us to handle.
        command.process_group(0).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut process =
            command.spawn().with_context(|| format!("cannot start {}", command.get_program().display()))?;
        let stdout = Stream::follow(process.stdout.take(), stdout_limit)?;
        let stderr = Stream::follow(process.stderr.take(), OUTPUT_LIMIT)?;
        Ok(Self { process, stdout, stderr, guard: None })
    }

    /// Waits until the program prints `marker`. Returns `false` if it ends or the time runs out first.
    pub fn await_output(&mut self, marker: &str, timeout: Duration, cancel: &Cancel) -> Result<bool> {
        let seen = poll(timeout, cancel, || {
            let is_printed = String::from_utf8_lossy(&self.stdout.bytes()).contains(marker);
            Ok(if is_printed { Some(true) } else { self.process.try_wait()?.map(|_| false) })
        })?;
        Ok(seen == Some(true))
    }

    /// Sends `input`, closes standard input and waits for the end.
    pub fn finish(&mut self, input: Vec<u8>, timeout: Duration, cancel: &Cancel) -> Result<Output> {
        if let Some(mut stdin) = self.process.stdin.take() {
            // A program may exit without reading, so a failed write is no fault.
            thread::Builder::new().spawn(move || stdin.write_all(&input))?;
        }
        let (mut checked_at, mut reason) = (Instant::now(), None);
        // This thread wakes us as soon as the child exits. It leaves the exit status for `try_wait`.
        let (pid, waiter) = (Pid::from_child(&self.process), thread::current());
        thread::Builder::new().spawn(move || {
            let _ = waitid(WaitId::Pid(pid), WaitIdOptions::EXITED | WaitIdOptions::NOWAIT);
            waiter.unpark();
        })?;
        let status = poll(timeout, cancel, || {
            if let Some(guard) = self.guard.as_ref().filter(|_| checked_at.elapsed() >= GUARD_INTERVAL) {
                (reason, checked_at) = (guard.reason_to_kill(self.process.id()), Instant::now());
            }
            Ok(if reason.is_some() { Some(None) } else { self.process.try_wait()?.map(Some) })
        })?;
        self.kill();
        let exit = status.flatten().map_or(Exit::TimedOut, |status| status.code().map_or(Exit::Killed, Exit::Code));
        let (stdout, mut stderr) = (self.stdout.finish(), self.stderr.finish());
        stderr.extend(reason.map(|why| format!("\n[vaudit ended the run: {why}]\n")).unwrap_or_default().bytes());
        Ok(Output { exit, stdout, stderr })
    }

    pub fn has_ended(&mut self) -> bool {
        !matches!(self.process.try_wait(), Ok(None))
    }

    fn kill(&mut self) {
        // Once the child is reaped, its id may belong to somebody else.
        if !self.has_ended() {
            let _ = kill_process_group(Pid::from_child(&self.process), Signal::KILL);
            let _ = self.process.wait();
        }
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.kill();
    }
}

/// Calls `ready` until it has an answer or the time runs out. The pauses start short, as most children are quick.
fn poll<T>(timeout: Duration, cancel: &Cancel, mut ready: impl FnMut() -> io::Result<Option<T>>) -> Result<Option<T>> {
    let start = clock::now();
    loop {
        let (waited, answer) = (clock::since(start), ready()?);
        if answer.is_some() || waited >= timeout {
            return Ok(answer);
        }
        cancel.check()?;
        thread::park_timeout((waited / 20).clamp(Duration::from_micros(500), POLL));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::util::cancel::Cancelled;

    const LONG: Duration = Duration::from_secs(60);

    fn shell(script: &str) -> Command {
        let mut command = Command::new("sh");
        command.args(["-c", script]);
        command
    }

    #[test]
    fn large_input_and_output_do_not_deadlock() {
        let input = vec![b'x'; 900_000];
        let output = run(&mut shell("cat; echo bye >&2; exit 3"), input.clone(), LONG, &Cancel::default()).unwrap();
        assert_eq!(output.stdout, input);
        assert_eq!(output.complaint(), "bye (exit code 3)");
    }

    #[test]
    fn only_the_ends_of_long_output_are_kept() {
        let mut child = Child::spawn(&mut shell("printf 0123456789"), 4).unwrap();
        let output = child.finish(Vec::new(), LONG, &Cancel::default()).unwrap();
        assert_eq!(output.log(), "01\n[vaudit left out 6 bytes here]\n89");
    }

    #[test]
    fn cancelling_is_not_a_timeout() {
        let soon = Duration::from_millis(50);
        let timed_out = run(&mut shell("sleep 60"), Vec::new(), soon, &Cancel::default()).unwrap();
        assert_eq!(timed_out.exit, Exit::TimedOut);
        let cancelled = run(&mut shell("sleep 60"), Vec::new(), LONG, &Cancel::default().within(soon));
        assert!(cancelled.unwrap_err().is::<Cancelled>());
    }
}
