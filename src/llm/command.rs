//! Uses any program as a model. It reads the prompt on standard input and prints the answer.

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, bail};

use super::{Llm, LlmError, Masks, Reply, Request, plain};
use crate::model::{Digest, Usage};
use crate::util::cancel::Cancel;
use crate::util::process::{self, Exit};
use crate::util::text::Secrets;

/// This runs the command beside a watcher, which kills their process group once the command or vaudit has ended.
/// The watcher keeps standard output open, so a call returns only when the command's background children are gone.
/// After five seconds it looks less often, or many slow calls would keep the machine busy.
const RUN_AND_CLEAN_UP: &str = r#"
( (n=0; while kill -0 $$ && kill -0 $PPID; do sleep 0.$(((n += 1) < 100 ? 0 : 5))5; done; kill -s KILL 0) 2>/dev/null & )
exec /bin/sh -c "$1""#;

pub struct CommandLlm {
    pub timeout: Duration,
    pub command: String,
    pub folder: PathBuf,
    pub scripts: Option<Digest>,
    pub masks: Masks,
}

impl Llm for CommandLlm {
    fn identity(&self) -> String {
        format!("command:{}", self.command)
    }

    fn scripts(&self) -> Option<&Digest> {
        self.scripts.as_ref()
    }

    fn attempts(&self) -> u32 {
        3
    }

    fn call(&self, request: &Request, _spent: &mut Usage, cancel: &Cancel) -> Result<Reply> {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", RUN_AND_CLEAN_UP, "sh", &self.command]).current_dir(&self.folder);
        let output = process::run(&mut shell, request.text().into_bytes(), self.timeout, cancel)?;
        let complaint = || self.masks.hide(&output.complaint());
        match output.exit {
            Exit::Code(0) => {
                let text = String::from_utf8_lossy(&output.stdout).into_owned();
                Ok(self.masks.apply(request, plain::read(request, Reply { text, ..Reply::default() })))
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
