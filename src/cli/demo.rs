use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::Args;
use include_dir::{Dir, include_dir};

use super::context::CommandContext;
use super::logs::Logs;
use super::options::{AuditOptions, TaskOptions};
use super::run::Run;
use super::{Exit, print, tell};
use crate::api::ReleaseCheck;
use crate::checks::part;
use crate::config::{CheckSettings, JudgeSettings, JudgeSpec, MendSettings};
use crate::report;
use crate::util::cancel::Cancel;
use crate::util::{files, process};

static BENCHMARKS: Dir = include_dir!("$CARGO_MANIFEST_DIR/fixtures/demo");
const DEFINITION: &str = include_str!("../../audits/demo/audit.toml");
const CHECKED_TASKS: [&str; 2] = ["parse-duration", "reserve-stock"];
const RECORDED: &str = "They are recorded and model-labelled; all that they claim was run just now.";
/// The demo needs these programs, each of which comes with its Debian package.
const PROGRAMS: [(&str, &str); 4] =
    [("bwrap", "bubblewrap"), ("git", "git"), ("python3", "python3"), ("node", "nodejs")];

/// Audit, check and mend two small bundled benchmarks; needs no key, network or checkout
#[derive(Args)]
#[command(
    after_help = "Examples:\n  vaudit demo\n  vaudit demo --judge openai/MODEL\n\n\
        Without --judge, the audit's verdicts are recorded ones. The other answers always are. --judge leaves the mend \
        out, and --json gives only the audit. The folder is vaudit-demo unless --out names another.",
    mut_args = |arg| if ["tasks", "trials", "benchmark", "workspaces", "env"].contains(&arg.get_id().as_str()) { arg.hide(true) } else { arg }
)]
pub struct Demo {
    /// Print the result as one JSON document
    #[arg(long)]
    json: bool,
    /// Only write the sample tasks and trials to the folder, and run nothing
    #[arg(long, conflicts_with = "json")]
    unpack: bool,
    #[command(flatten)]
    options: AuditOptions,
}

impl Demo {
    pub fn execute(mut self, logs: &Logs) -> Result<Exit> {
        if !cfg!(target_os = "linux") {
            // The demo's audit file names the local sandbox, which only Linux has.
            self.options.shared.sandbox.get_or_insert("docker".into());
        } else if !self.unpack && self.options.shared.sandbox.as_ref().is_none_or(|sandbox| sandbox == "local") {
            check_programs()?;
        }
        let inputs = self.options.out.get_or_insert("vaudit-demo".into()).join("demo-inputs");
        let file =
            unpack(&inputs).with_context(|| format!("cannot write to {} (choose another --out)", inputs.display()))?;
        tell(&format!("note: the demo's tasks, trials and audit file are in {}", inputs.display()));
        if self.unpack {
            return Ok(Exit::Finished);
        }
        let (check, mend) =
            (recorded_check(&self.options.shared, &inputs)?, recorded_mend(&self.options.shared, &inputs)?);
        // The recorded mends are for the recorded verdicts, and need runs to compare with.
        let can_mend = self.options.judging.judge.is_empty() && !self.options.recorded;
        let audited =
            Run { file: Some(file), json: self.json, options: self.options, ..Run::default() }.execute(logs)?;
        // The JSON is one document, which is the audit's.
        if self.json || ![Exit::Finished, Exit::GateFailed].contains(&audited) {
            return Ok(audited);
        }
        print("\nNext, two of the sloppy tasks are checked as if they had no trials yet.\n\n")?;
        let context = CommandContext::new(logs, check.out.as_deref(), &[&check.sandbox])?;
        let ended = ReleaseCheck { settings: check, own_checks: Vec::new() }.run_under(&context.supervisor)?.ended;
        context.print_result(&ended.summary, false, report::check_brief)?;
        let mut exit = context.end(&ended, ended.summary.finished, false);
        if exit == Exit::Finished && can_mend {
            print("\nLast, the faults that the audit found in the sloppy benchmark are mended.\n\n")?;
            exit = super::mend::run(mend, false, logs)?;
        }
        Ok(if exit == Exit::Finished { audited } else { exit })
    }
}

/// Gives the settings for the sloppy tasks. Only the sandbox's options are the user's.
fn sloppy_tasks(options: &TaskOptions, inputs: &Path, ids: &[&str]) -> Result<CheckSettings> {
    let (sandbox, task) =
        (options.sandbox.clone().or(Some("local".into())), ids.iter().map(ToString::to_string).collect());
    let options = TaskOptions { task, seed: None, sandbox, ..options.clone() };
    let tasks = vec![inputs.join("fixtures/demo/sloppy/tasks")];
    Ok(CheckSettings { mutants: 4, ..options.check_settings("`vaudit demo`", tasks)? })
}

fn recorded_judge(inputs: &Path) -> Option<JudgeSettings> {
    let judge = JudgeSettings::new(vec![JudgeSpec::Command("python3 recorded_judge.py".into())]);
    Some(JudgeSettings { folder: Some(inputs.join("fixtures/demo")), steps: 0, note: Some(RECORDED.into()), ..judge })
}

fn recorded_check(options: &TaskOptions, inputs: &Path) -> Result<CheckSettings> {
    Ok(CheckSettings {
        only: [part::MUTANTS, part::FAIRNESS, part::SOLUTIONS].map(String::from).into(),
        repeats: 1,
        out: Some(inputs.with_file_name("check")),
        options: vec!["--mutants=4".into(), "--judge=command:CMD".into()],
        judge: recorded_judge(inputs),
        ..sloppy_tasks(options, inputs, &CHECKED_TASKS)?
    })
}

fn recorded_mend(options: &TaskOptions, inputs: &Path) -> Result<MendSettings> {
    let (folder, out) = (files::folder_of(inputs).into(), inputs.with_file_name("mend"));
    let tasks = CheckSettings { repeats: 2, ..sloppy_tasks(options, inputs, &[])? };
    Ok(MendSettings { folder, out, tasks, seed: None, judge: recorded_judge(inputs) })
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
