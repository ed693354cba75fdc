//! One task's sandbox and the store, joined so that no finished run is made twice.

use std::time::Instant;

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use super::Auditor;
use super::plan::PlannedBenchmark;
use crate::cancel::Cancelled;
use crate::judge::RepositoryView;
use crate::model::{Digest, Run, Task};
use crate::sandbox::Sandbox;
use crate::store::Key;
use crate::verify::{Rig, Subject};

/// Where a task runs.
#[derive(PartialEq, Serialize, Deserialize)]
pub struct Setup {
    pub sandbox: String,
    pub agent_image: String,
    pub verifier_image: String,
    pub toolchain: String,
    pub caveats: Vec<String>,
}

pub struct Station<'a> {
    pub auditor: &'a Auditor<'a>,
    pub task: &'a Task,
    pub setup: Setup,
    /// `None` once the audit is stopping, when only stored results are wanted.
    rig: Option<Rig<'a>>,
}

impl<'a> Station<'a> {
    /// Takes the first sandbox that can run the task.
    pub fn open(auditor: &'a Auditor<'a>, benchmark: &PlannedBenchmark, task: &'a Task) -> Result<Self> {
        let key = Key::new("setup", &[&benchmark.record.name, &task.id, task.digest.as_str()]);
        let last: Option<Setup> = auditor.store.get(&key)?;
        let prepare = |sandbox: &dyn Sandbox| {
            auditor.cancel.check()?;
            let rig = Rig::prepare(task, sandbox, benchmark.secrets.clone(), auditor.cancel)?;
            let [agent, verifier] = rig.images().map(Clone::clone);
            let setup = Setup {
                sandbox: sandbox.name().into(),
                agent_image: agent.id,
                verifier_image: verifier.id,
                toolchain: verifier.toolchain,
                caveats: rig.caveats(),
            };
            if last.as_ref() != Some(&setup) {
                rig.try_out(auditor.cancel)?;
            }
            anyhow::Ok((setup, rig))
        };

        let mut refusals = Vec::new();
        for sandbox in &benchmark.sandboxes {
            match prepare(sandbox.as_ref()) {
                Ok((setup, rig)) => {
                    auditor.store.put(&key, &setup)?;
                    auditor.observer.note(&format!(
                        "{} runs in the {} sandbox{}",
                        benchmark.record.name,
                        setup.sandbox,
                        because(&refusals)
                    ));
                    return Ok(Self { auditor, task, setup, rig: Some(rig) });
                }
                Err(error) if error.is::<Cancelled>() => {
                    return last.map(|setup| Self { auditor, task, setup, rig: None }).ok_or(error);
                }
                Err(error) => refusals.push((sandbox.name(), error)),
            }
        }
        let refusals: Vec<_> = refusals.iter().map(|(name, error)| format!("{name}: {error:#}")).collect();
        bail!("no sandbox can run it. {}", refusals.join(". "))
    }

    /// Adds runs to `runs` for as long as `wanted` says so.
    pub fn run_while(&self, subject: Subject, runs: &mut Vec<Run>, wanted: impl Fn(&[Run]) -> bool) -> Result<()> {
        while wanted(runs) {
            runs.push(self.run(subject, runs.len())?);
        }
        Ok(())
    }

    fn run(&self, subject: Subject, repetition: usize) -> Result<Run> {
        let Auditor { store, cancel, .. } = self.auditor;
        store.once(&self.key(subject, repetition), || {
            let start = Instant::now();
            let observation = self.with_rig(|rig| rig.run(subject, cancel))?;
            Ok(Run {
                ending: observation.ending,
                seconds: start.elapsed().as_secs_f64(),
                log: store.put_blob(observation.log)?,
                tests: store.put_blob(serde_json::to_vec(&observation.tests)?)?,
            })
        })
    }

    pub fn has_run(&self, subject: Subject) -> Result<bool> {
        Ok(self.auditor.store.get::<Run>(&self.key(subject, 0))?.is_some())
    }

    pub fn forget(&self, subject: Subject, runs: usize) -> Result<()> {
        (0..runs).try_for_each(|repetition| self.auditor.store.forget(&self.key(subject, repetition)))
    }

    pub fn view(&self, paths: &[String]) -> Result<RepositoryView> {
        let key =
            Key::new("view", &[&self.setup.agent_image, self.task.digest.as_str(), Digest::of_parts(paths).as_str()]);
        self.auditor.store.once(&key, || {
            let (listing, files) = self.with_rig(|rig| rig.view(paths, self.auditor.cancel))?;
            let files = files.into_iter().map(|(path, file)| (path, String::from_utf8_lossy(&file.bytes).into_owned()));
            Ok(RepositoryView { listing, files: files.collect() })
        })
    }

    /// A sandbox gets a second chance, since most of its faults pass.
    fn with_rig<T>(&self, work: impl Fn(&Rig) -> Result<T>) -> Result<T> {
        let rig = self.rig.as_ref().ok_or(Cancelled)?;
        work(rig).or_else(|_| {
            self.auditor.cancel.check()?;
            work(rig)
        })
    }

    fn key(&self, subject: Subject, repetition: usize) -> Key {
        let Setup { sandbox, agent_image, verifier_image, toolchain, .. } = &self.setup;
        let subject = match subject {
            // Installing a package on the host should not cost every finished run. But the reference
            // must pass on the toolchain of today before any new run is believed.
            Subject::Reference => format!("reference {toolchain}"),
            Subject::Patch(patch) => Digest::of(patch).to_string(),
        };
        Key::new(
            "run",
            &[self.task.digest.as_str(), sandbox, agent_image, verifier_image, &subject, &repetition.to_string()],
        )
    }
}

fn because(refusals: &[(&str, anyhow::Error)]) -> String {
    refusals.iter().map(|(name, error)| format!("; not in {name}: {error}")).collect()
}
