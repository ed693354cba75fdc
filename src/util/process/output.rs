//! Records how a program ended, and what it printed.

use anyhow::{Result, ensure};

use crate::util::text;

#[derive(Debug)]
pub struct Output {
    pub exit: Exit,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Code(i32),
    Killed,
    TimedOut,
}

impl Output {
    pub fn succeeded(&self) -> bool {
        self.exit == Exit::Code(0)
    }

    /// Joins both streams for a log.
    pub fn log(&self) -> String {
        String::from_utf8_lossy(&[&self.stdout[..], &self.stderr[..]].concat()).into_owned()
    }

    /// Says why the program failed, in its own words where it has any.
    pub fn complaint(&self) -> String {
        let said = if self.stderr.trim_ascii().is_empty() { &self.stdout } else { &self.stderr };
        let said = text::last_words(&String::from_utf8_lossy(said));
        match self.exit {
            Exit::Code(code) => format!("{said} (exit code {code})"),
            Exit::Killed => format!("{said} (killed by a signal)"),
            Exit::TimedOut => "it did not finish in time".into(),
        }
    }

    /// Returns standard output, or an error that says why the program failed.
    pub fn checked(self) -> Result<Vec<u8>> {
        ensure!(self.succeeded(), "{}", self.complaint());
        Ok(self.stdout)
    }
}
