//! Uses any program as a model. It reads the prompt on standard input and prints the answer.

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, bail};

use super::{Llm, LlmError, Reply, Request, plain};
use crate::model::Usage;
use crate::util::cancel::Cancel;
use crate::util::process::{self, Exit};
use crate::util::text::Secrets;

pub struct CommandLlm {
    pub timeout: Duration,
    pub command: String,
    pub folder: Option<PathBuf>,
    pub secrets: Secrets,
}

impl Llm for CommandLlm {
    fn identity(&self) -> String {
        format!("command:{}", self.command)
    }

    fn attempts(&self) -> u32 {
        3
    }

    fn call(&self, request: &Request, _spent: &mut Usage, cancel: &Cancel) -> Result<Reply> {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", &self.command]).current_dir(self.folder.clone().unwrap_or(".".into()));
        let output = process::run(&mut shell, request.text().into_bytes(), self.timeout, cancel)?;
        let complaint = || self.secrets.hide(&output.complaint());
        match output.exit {
            Exit::Code(0) => {
                let text = self.secrets.hide(&String::from_utf8_lossy(&output.stdout));
                Ok(plain::read(request, Reply { text, ..Reply::default() }))
            }
            // The shell exits with these codes when a program is missing or cannot be run.
            Exit::Code(126 | 127) => {
                bail!(LlmError::Rejected(format!("the judge command cannot be run: {}; correct --judge", complaint())))
            }
            _ => {
                // A shell may quote the command line in an error, and that line may hold a key.
                let complaint = Secrets::new([self.command.clone()]).hide(&complaint());
                bail!(LlmError::unavailable(format!("the judge command failed: {complaint}")))
            }
        }
    }
}
