//! Takes a submission through the steps of a Harbor task, and works out the reward of the whole.

use std::time::Duration;

use anyhow::{Result, bail};

use super::artifacts::Packed;
use super::changes::Snapshot;
use super::harbor::{self, Graded};
use super::{AgentSession, Observation, PreparedTask, RunOptions};
use crate::model::{Ending, File, Files, Grade, Handover, Harness, Reward, Rewards, Step, Submission};
use crate::sandbox::Unsupported;

const WHOLE_PATCH: &str =
    "A patch cannot say which step made which change, so all of it was there from the first step.";

/// One submission on its way through the steps.
struct Replay<'a> {
    prepared: &'a PreparedTask<'a>,
    submission: &'a Submission,
    /// This is `None` while the submission needs no agent's environment, and again once that is of no further use.
    agent: Option<AgentSession<'a>>,
    /// The repository before the first step, if a verifier takes the work as a patch.
    start: Option<Snapshot>,
    so_far: Observation,
    lost_process: Option<String>,
}

/// The time limit is that of the last step's verifier. If it is shorter than the task's own, it holds for every step.
pub fn run(prepared: &PreparedTask, submission: &Submission, run: RunOptions) -> Result<Observation> {
    let (task, mut rewards) = (prepared.task, Vec::new());
    let so_far = Observation::cut_short(Ending::Finished(Rewards::default()), String::new(), Vec::new());
    let mut replay = Replay { prepared, submission, agent: None, start: None, so_far, lost_process: None };
    let cap = if run.time_limit < task.verifier().timeout { run.time_limit } else { Duration::MAX };
    for (index, Step { verifier, options, .. }) in task.steps().iter().enumerate() {
        let run = RunOptions { time_limit: verifier.timeout.min(cap), ..run };
        let Graded { observation, rewards: named } = match replay.step(index, run)? {
            Ok(graded) => graded,
            // Harbor would give the reward of the earlier steps. If they passed, that is a pass with nothing checked.
            Err(problem) if rewards.iter().all(|reward| *reward >= 1.0) => bail!(problem),
            Err(problem) => {
                replay.so_far.quirks.push(format!("The later steps were not run: {problem}."));
                break;
            }
        };
        replay.add(index, observation);
        let Ending::Finished(ended) = &replay.so_far.ending else { break };
        let Some(Reward::Value(reward)) = ended.json.as_ref().or(ended.txt.as_ref()).filter(|_| options.name.is_some())
        else {
            break;
        };
        if task.only_final_reward {
            rewards.clear();
        }
        rewards.push(*reward);
        let mean = rewards.iter().sum::<f64>() / rewards.len() as f64;
        replay.so_far.ending = Ending::Finished(Rewards { json: None, txt: Some(Reward::Value(mean)) });
        if options.min_rewards.iter().any(|(name, least)| named[name].as_f64().is_none_or(|reward| reward < *least)) {
            break;
        }
    }
    replay.finish()
}

impl Replay<'_> {
    /// Runs one step. The inner error says why the task's own preparation of the step failed.
    fn step(&mut self, index: usize, run: RunOptions) -> Result<Result<Graded, String>> {
        let (prepared, steps) = (self.prepared, self.prepared.task.steps());
        if let Some(artifacts) = self.ready_artifacts(index)? {
            return self.grade_separately(index, &artifacts, run).map(Ok);
        }
        let agent = match &mut self.agent {
            Some(agent) => agent,
            absent => absent.insert(prepared.start()?),
        };
        if let Some(problem) = agent.begin(index)? {
            return Ok(Err(problem));
        }
        if index == 0 && steps.iter().any(|step| matches!(handover(step), Some(Handover::Patch))) {
            self.start = Some(agent.snapshot()?);
        }
        if let Some(ending) = agent.work(self.submission)? {
            let observation = Observation::cut_short(ending, String::new(), Vec::new());
            return Ok(Ok(Graded { observation, rewards: Default::default() }));
        }
        let is_last = index + 1 == steps.len();
        let artifacts = match (handover(&steps[index]), &self.start) {
            (Some(Handover::Patch), Some(start)) => vec![patch_artifact(&agent.patch_since(start)?)?],
            (Some(Handover::Artifacts(artifacts)), _) => agent.collect(artifacts, is_last)?,
            _ => {
                agent.collect(&[], false)?;
                return harbor::grade(prepared, &agent.session, index, run).map(Ok);
            }
        };
        if is_last {
            self.take_notes();
            self.agent = None;
        }
        self.grade_separately(index, &artifacts, run).map(Ok)
    }

    /// Gives what a separate verifier is to get, if the submission is in that form already.
    fn ready_artifacts(&self, index: usize) -> Result<Option<Vec<Packed>>> {
        let steps = self.prepared.task.steps();
        let patch = match self.submission {
            _ if steps.iter().any(|step| handover(step).is_none()) => None,
            Submission::Patch(patch) => Some(patch.as_slice()),
            Submission::Saved(work) if !work.patch.is_empty() => Some(work.patch.as_slice()),
            Submission::Saved(_) | Submission::Artifacts(_) => {
                return Packed::of_submission(self.submission, index).map(Some);
            }
            Submission::Reference => steps[index].reference.patch(),
            _ => None,
        };
        let takes_patch = matches!(steps, [only] if matches!(handover(only), Some(Handover::Patch)));
        patch.filter(|_| takes_patch).map(|patch| Ok(vec![patch_artifact(patch)?])).transpose()
    }

    fn grade_separately(&self, index: usize, artifacts: &[Packed], run: RunOptions) -> Result<Graded> {
        let (prepared, task) = (self.prepared, self.prepared.task);
        let environment = task.environment_of(&task.steps()[index].verifier);
        let session = prepared.enter(prepared.verifier_of(index), environment)?;
        artifacts.iter().try_for_each(|artifact| artifact.deliver(&session))?;
        harbor::grade(prepared, &session, index, run)
    }

    fn take_notes(&mut self) {
        if let Some(agent) = &mut self.agent {
            self.so_far.log += &std::mem::take(&mut agent.log);
            self.so_far.script_log += &std::mem::take(&mut agent.script_log);
            self.so_far.quirks.append(&mut agent.quirks);
            // A separate verifier would not have seen the process anyway.
            let is_shared = self.prepared.task.steps().iter().any(|step| handover(step).is_none());
            self.lost_process = agent.lost_process.clone().filter(|_| is_shared);
        }
    }

    fn add(&mut self, index: usize, Observation { ending, log, mut tests, .. }: Observation) {
        self.take_notes();
        self.so_far.log += &log;
        let steps = self.prepared.task.steps();
        if let Some(name) = &steps[index].options.name {
            self.so_far.log += &format!("[vaudit: after the step {name}, {ending}]\n");
            // Later steps often run the same tests again.
            if index + 1 < steps.len() {
                tests.iter_mut().for_each(|test| test.name = format!("{name}: {}", test.name));
            }
        }
        self.so_far.tests.extend(tests);
        self.so_far.ending = ending;
    }

    fn finish(mut self) -> Result<Observation> {
        self.take_notes();
        let passes = self.so_far.ending.grade(Harness::Harbor) == Some(Grade::Pass);
        if let Some(name) = self.lost_process.filter(|_| !passes) {
            let problem = format!("a script left {name} running, which the local sandbox cannot keep for the verifier");
            bail!(Unsupported(format!("{problem}; use --sandbox docker")));
        }
        let is_work = self.submission.is_patch() && *self.submission != Submission::NOTHING;
        self.so_far.quirks.extend((is_work && self.prepared.task.steps().len() > 1).then(|| WHOLE_PATCH.into()));
        Ok(self.so_far)
    }
}

fn handover(step: &Step) -> Option<&Handover> {
    step.verifier.separate.as_ref().map(|separate| &separate.handover)
}

fn patch_artifact(patch: &[u8]) -> Result<Packed> {
    Packed::of_files(&Files::from([(Handover::PATCH_PATH.into(), File::plain(patch))]))
}
