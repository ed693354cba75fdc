use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::Args;
use include_dir::{Dir, include_dir};

use super::logs::Logs;
use super::options::AuditOptions;
use super::run::Run;
use super::{Exit, tell};
use crate::util::cancel::Cancel;
use crate::util::process;

static BENCHMARKS: Dir = include_dir!("$CARGO_MANIFEST_DIR/fixtures/demo");
const DEFINITION: &str = include_str!("../../audits/demo/audit.toml");
/// The demo needs these programs, each of which comes with its Debian package.
const PROGRAMS: [(&str, &str); 4] =
    [("bwrap", "bubblewrap"), ("git", "git"), ("python3", "python3"), ("node", "nodejs")];

/// Audit two small bundled benchmarks; needs no key, network or checkout
#[derive(Args)]
#[command(
    after_help = "Examples:\n  vaudit demo\n  vaudit demo --judge openai/MODEL\n\n\
        Without --judge, the verdicts are recorded ones. The audit folder is vaudit-demo unless --out names another.",
    mut_args = |arg| if ["tasks", "trials", "benchmark", "workspaces", "env"].contains(&arg.get_id().as_str()) { arg.hide(true) } else { arg }
)]
pub struct Demo {
    /// Print the result as one JSON document
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    options: AuditOptions,
}

impl Demo {
    pub fn execute(mut self, logs: &Logs) -> Result<Exit> {
        if !cfg!(target_os = "linux") {
            // The demo's audit file names the local sandbox, which only Linux has.
            self.options.shared.sandbox.get_or_insert("docker".into());
        } else if self.options.shared.sandbox.as_ref().is_none_or(|sandbox| sandbox == "local") {
            check_programs()?;
        }
        let inputs = self.options.out.get_or_insert("vaudit-demo".into()).join("demo-inputs");
        let file =
            unpack(&inputs).with_context(|| format!("cannot write to {} (choose another --out)", inputs.display()))?;
        tell(&format!("note: the demo's tasks, trials and audit file are in {}", inputs.display()));
        Run { file: Some(file), json: self.json, options: self.options, ..Run::default() }.execute(logs)
    }
}

/// A missing interpreter would otherwise show as broken tasks.
fn check_programs() -> Result<()> {
    let works = |program| {
        process::ask(Command::new(program).arg("--version"), Duration::from_secs(30), &Cancel::default()).is_ok()
    };
    let missing: Vec<_> = PROGRAMS.iter().filter(|(program, _)| !works(program)).map(|(_, package)| *package).collect();
    ensure!(
        missing.is_empty(),
        "the demo needs programs that are missing; on Debian or Ubuntu, run `sudo apt-get install {}`. \
         Or pass --sandbox docker, which downloads two images",
        missing.join(" ")
    );
    Ok(())
}

/// Lays the files out as in the repository, and gives the audit file's path.
fn unpack(inputs: &Path) -> Result<PathBuf> {
    let (benchmarks, audit) = (inputs.join("fixtures/demo"), inputs.join("audits/demo"));
    fs::create_dir_all(&benchmarks)?;
    fs::create_dir_all(&audit)?;
    BENCHMARKS.extract(benchmarks)?;
    fs::write(audit.join("audit.toml"), DEFINITION)?;
    Ok(audit.join("audit.toml"))
}
