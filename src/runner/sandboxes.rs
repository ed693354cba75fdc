//! Opens the sandboxes that one benchmark's tasks may use.

use anyhow::{Result, bail};

use crate::config::SandboxSettings;
use crate::model::Task;
use crate::sandbox::{self, Need, Sandbox, Unsupported};
use crate::util::cancel::Cancel;
use crate::util::text::Secrets;

#[derive(Default)]
pub struct SandboxSet {
    pub name: String,
    /// These are in order of preference.
    pub sandboxes: Vec<Box<dyn Sandbox>>,
    pub secrets: Secrets,
}

/// The sandbox in which a task will run.
pub struct Choice<'a> {
    pub sandbox: &'a dyn Sandbox,
    pub needs: Vec<Need>,
    /// Why each sandbox that comes before it cannot run the task.
    pub refusals: Vec<String>,
}

impl SandboxSet {
    pub fn open(name: &str, settings: &SandboxSettings, cancel: &Cancel) -> Result<Self> {
        let secrets = Secrets::new(settings.variables.values().cloned());
        Ok(Self { name: name.to_owned(), sandboxes: sandbox::open(settings, cancel)?, secrets })
    }

    /// Takes the first sandbox that can run this kind of task. If that one then fails, no other stands in for it:
    /// the host lacks what the image would have had, so a sound task would look broken there.
    pub fn choose(&self, task: &Task, cancel: &Cancel) -> Result<Choice<'_>> {
        let (mut refusals, mut is_unsupported) = (Vec::new(), true);
        for sandbox in self.sandboxes.iter().map(Box::as_ref) {
            let needs = sandbox.needs(task, cancel);
            cancel.check()?;
            match needs {
                Ok(needs) => return Ok(Choice { sandbox, needs, refusals }),
                Err(error) => {
                    is_unsupported &= error.is::<Unsupported>();
                    refusals.push(format!("{}: {error:#}", sandbox.name()));
                }
            }
        }
        let message = format!("no sandbox can run {}. {}", task.id, refusals.join(". "));
        if is_unsupported { bail!(Unsupported(message)) } else { bail!(message) }
    }

    /// Starts the task's downloads in the preferred sandbox.
    pub(super) fn prefetch(&self, task: &Task, cancel: &Cancel) {
        if let Some(sandbox) = self.sandboxes.first() {
            task.environments().for_each(|environment| sandbox.prefetch(environment, cancel));
        }
    }

    /// Adds to an error of the chosen sandbox how to run on the host instead, if that is possible here.
    pub(super) fn advise(&self, chosen: &dyn Sandbox, task: &Task, error: anyhow::Error) -> anyhow::Error {
        let name = chosen.name();
        if name == "local"
            || self.sandboxes.iter().all(|other| other.name() != "local" || other.require_support(task).is_err())
        {
            return error;
        }
        error.context(format!("{name} cannot prepare the task (--sandbox local uses this machine's toolchain instead)"))
    }
}
