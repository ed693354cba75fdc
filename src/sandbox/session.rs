//! Runs scripts in a sandbox and copies files into it, in the same way for every backend.

use std::collections::BTreeMap;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::archive;
use crate::model::Files;
use crate::util::cancel::Cancel;
use crate::util::process::{Child, Exit, Guard, OUTPUT_LIMIT, Output};
use crate::util::text::shell_word;

/// The time limit for vaudit's own scripts.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);
pub const MAX_ARCHIVE_BYTES: usize = 512 << 20;

/// Scripts arrive on standard input, so that their variables are on no host command line and in no
/// host program's environment. The last `exit` keeps bash from replacing itself with the script.
/// What follows the script's closing NUL is its own input.
const READ_SCRIPT: &str = r#"IFS= read -r -d '' vaudit_script && (eval "$vaudit_script"); exit $?"#;

/// Gives the bash that unpacks its input at `/`, between two other pieces of bash.
pub fn unpacking(before: &str, after: &str) -> String {
    // tar stops at the end marker; an engine reports an error unless the padding is read too.
    format!("{before}\ntar -xof - -C / && cat >/dev/null || exit\n{after}")
}

pub fn is_root(user: &str) -> bool {
    ["0", "root"].contains(&user)
}

/// All that a backend has to provide. Dropping it ends every process and file in the session.
pub trait Transport {
    fn run(&self, call: Invocation, cancel: &Cancel) -> Result<Output>;
}

/// One program to run in a session's working directory.
pub struct Invocation<'a> {
    pub arguments: &'a [&'a str],
    pub user: Option<&'a str>,
    /// The Compose service in which it runs, unless that is the task's own container.
    pub service: Option<&'a str>,
    /// Whether it gets vaudit's own standard streams, and no time limit.
    pub is_interactive: bool,
    pub input: Vec<u8>,
    pub timeout: Duration,
    pub stdout_limit: usize,
}

impl Invocation<'_> {
    /// Runs the program through `enter`, a host command that runs its further arguments inside the session.
    pub fn run_through(self, enter: &mut Command, guard: Option<Box<dyn Guard>>, cancel: &Cancel) -> Result<Output> {
        if self.is_interactive {
            let exit = enter.args(self.arguments).status()?.code().map_or(Exit::Killed, Exit::Code);
            return Ok(Output { exit, stdout: Vec::new(), stderr: Vec::new() });
        }
        let mut child = Child::spawn(enter.args(self.arguments), self.stdout_limit)?;
        child.guard = guard;
        child.finish(self.input, self.timeout, cancel)
    }
}

/// One fresh sandbox. Files last from one script to the next; background processes may not.
pub struct Session {
    transport: Box<dyn Transport>,
    cancel: Cancel,
}

/// Bash source, and how to run it.
pub struct Script<'a> {
    source: &'a str,
    arguments: Vec<&'a str>,
    variables: Vec<(&'a String, &'a String)>,
    user: Option<&'a str>,
    service: Option<&'a str>,
    pub timeout: Duration,
    input: &'a [u8],
}

impl<'a> Script<'a> {
    pub fn new(source: &'a str) -> Self {
        let (arguments, variables) = Default::default();
        Self { source, arguments, variables, user: None, service: None, timeout: DEFAULT_TIMEOUT, input: &[] }
    }

    pub fn arguments(mut self, arguments: &'a [String]) -> Self {
        self.arguments.extend(arguments.iter().map(String::as_str));
        self
    }

    pub fn variables(mut self, variables: &'a BTreeMap<String, String>) -> Self {
        self.variables.extend(variables);
        self
    }

    /// With `None`, the script runs as the image's user.
    pub fn user(self, user: Option<&'a str>) -> Self {
        Self { user, ..self }
    }

    /// Runs the script in another Compose service. Such a service may lack bash, so the script runs in sh.
    pub fn service(self, service: Option<&'a str>) -> Self {
        Self { service, ..self }
    }

    pub fn root(self) -> Self {
        self.user(Some("0"))
    }

    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Sets the standard input, which the script must read to the end.
    pub fn input(self, input: &'a [u8]) -> Self {
        Self { input, ..self }
    }

    /// Gives the source, after the lines that set its variables and arguments.
    pub fn text(&self) -> String {
        let assignments = self.variables.iter().map(|(name, value)| shell_word(&format!("{name}={value}")));
        let exports: String = assignments.map(|assignment| format!("export {assignment}\n")).collect();
        let arguments: Vec<_> = self.arguments.iter().map(|argument| shell_word(argument)).collect();
        format!("{exports}set -- {}\n{}", arguments.join(" "), self.source).replace('\0', "")
    }
}

impl Session {
    pub fn new(transport: impl Transport + 'static, cancel: &Cancel) -> Self {
        Self { transport: Box::new(transport), cancel: cancel.clone() }
    }

    /// Runs a script whose failure or timeout is a result. After a timeout its processes may live
    /// until the session is dropped.
    pub fn run(&self, script: &Script) -> Result<Output> {
        self.run_keeping(script, OUTPUT_LIMIT)
    }

    /// Works like [`Session::run`], but standard output loses its middle only if it is longer than the limit.
    pub fn run_keeping(&self, script: &Script, stdout_limit: usize) -> Result<Output> {
        self.cancel.check()?;
        let Script { user, service, timeout, .. } = *script;
        let text = script.text();
        let (arguments, input) = match service {
            None => (&["bash", "-c", READ_SCRIPT], [text.as_bytes(), b"\0", script.input].concat()),
            Some(_) => (&["sh", "-c", &text], script.input.into()),
        };
        let call = Invocation { arguments, user, service, is_interactive: false, input, timeout, stdout_limit };
        self.transport.run(call, &self.cancel)
    }

    /// Runs a script on vaudit's own terminal.
    pub fn run_interactively(&self, script: &Script) -> Result<()> {
        const FILE: &str = "/tmp/vaudit-interactive.sh";
        let text = script.text();
        self.run_checked(&Script::new(&format!("cat >{FILE}")).user(script.user).input(text.as_bytes()))?;
        let Script { user, service, timeout, .. } = *script;
        let arguments = &["bash", FILE];
        let call =
            Invocation { arguments, user, service, is_interactive: true, input: vec![], timeout, stdout_limit: 0 };
        self.transport.run(call, &self.cancel).map(drop)
    }

    /// Runs a script of ours, which must succeed and may print an archive.
    pub fn run_checked(&self, script: &Script) -> Result<Output> {
        let output = self.run_keeping(script, MAX_ARCHIVE_BYTES)?;
        ensure!(output.succeeded(), "{}", output.complaint());
        let mebibytes = MAX_ARCHIVE_BYTES >> 20;
        ensure!(output.stdout.len() <= MAX_ARCHIVE_BYTES, "the files are over the limit of {mebibytes} MiB");
        Ok(output)
    }

    /// Writes files, named by their paths from `/`.
    pub fn put(&self, files: &Files) -> Result<()> {
        self.unpack("", &archive::pack(&files.clone().into())?, "")
    }

    /// Unpacks at `/`, between two pieces of bash that run as root. This saves entering the sandbox again.
    pub fn unpack(&self, before: &str, archive: &[u8], after: &str) -> Result<()> {
        let unpacked = self.run_checked(&Script::new(&unpacking(before, after)).root().input(archive));
        unpacked.map(drop).context("cannot copy files into the sandbox, which needs bash and tar")
    }
}
