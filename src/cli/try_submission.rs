use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use clap::{Arg, Args};

use super::context::CommandContext;
use super::logs::Logs;
use super::options::TaskOptions;
use super::{Exit, tell};
use crate::api::{Attempt, inputs};
use crate::input::{tasks, trials};
use crate::model::{Grade, Overrides, Submission};
use crate::report;
use crate::util::{files, text};

const EXAMPLES: &str = "Examples:
  vaudit try tasks/my-task --reference
  vaudit try tasks/my-task --patch fix.patch
  vaudit try tasks/my-task --script attempt.sh --shell

Exit codes: 0 it passed, 1 it did not, 2 unusable input, 3 the sandbox failed, 130 interrupted.";

/// Run one task's verifier on one submission, or open a shell in its sandbox; no judge is needed
#[derive(Args)]
#[command(
    after_help = EXAMPLES,
    mut_args = hide_if_unused
)]
pub struct Try {
    /// A task's folder, or several tasks of which --task picks one
    #[arg(value_name = "TASK")]
    path: PathBuf,
    /// Submit this patch [default: nothing is done]
    #[arg(long, value_name = "FILE", group = "submission")]
    patch: Option<PathBuf>,
    /// Submit this script, which runs as solve.sh does
    #[arg(long, value_name = "FILE", group = "submission")]
    script: Option<PathBuf>,
    /// Submit the task's own solution
    #[arg(long, group = "submission")]
    reference: bool,
    /// Run no verifier, and open a shell in the agent's environment as the submission leaves it
    #[arg(long)]
    shell: bool,
    /// Print the result as one JSON document
    #[arg(long, conflicts_with = "shell")]
    json: bool,
    #[command(flatten)]
    options: TaskOptions,
}

/// These options, which `run` and `check` share with this command, mean nothing for a single run.
fn hide_if_unused(option: Arg) -> Arg {
    if ["seed", "jobs"].contains(&option.get_id().as_str()) { option.hide(true).conflicts_with("path") } else { option }
}

impl Try {
    pub fn execute(self, logs: &Logs) -> Result<Exit> {
        let submission = self.submission()?;
        let mut settings = self.options.check_settings("`vaudit try`", vec![self.path.clone()])?;
        settings.sandbox.inputs = inputs::of_check(&settings);
        let mut entries = tasks::find(&self.path, &settings.rows)?;
        entries.retain(|entry| settings.task_filter.admits(Some(&entry.id)));
        let [entry] = entries.as_slice() else {
            bail!(
                "{} gives {}; name one task's folder, or pick one with --task",
                self.path.display(),
                text::count(entries.len(), "task")
            )
        };
        let (harness, multiplier) = (settings.harness, settings.sandbox.verifier_timeout_multiplier);
        let task =
            entry.load(&settings.sandbox.variables)?.with(&Overrides { harness, multiplier, ..Default::default() });

        let context = CommandContext::new(logs, None, &[&settings.sandbox])?;
        let attempt = Attempt { task: &task, submission, sandbox: &settings.sandbox, supervisor: &context.supervisor };
        if self.shell {
            logs.progress.finish();
            tell("The shell opens once the submission is in place. The tests will be in /tests. Nothing is kept.");
            return Ok(attempt.open_shell().map(|()| Exit::Finished)?);
        }
        let result = attempt.run(harness)?;
        context.print_result(&result, self.json, report::attempt)?;
        Ok(if result.verifier == Some(Grade::Pass) { Exit::Finished } else { Exit::GateFailed })
    }

    fn submission(&self) -> Result<Submission> {
        if let Some(path) = &self.patch {
            let (patch, note) =
                trials::clean_patch(&files::read(path)?).with_context(|| format!("cannot use {}", path.display()))?;
            note.iter().for_each(|note| tracing::info!("{note}"));
            return Ok(Submission::Patch(patch));
        }
        let otherwise = if self.reference { Submission::Reference } else { Submission::NOTHING };
        self.script.as_deref().map_or(Ok(otherwise), trials::read_script)
    }
}
