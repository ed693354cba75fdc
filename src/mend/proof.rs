//! Decides whether mends hold. Each is screened alone as it is made, and then all are proved together.

use itertools::{Itertools, chain};

use super::draft::Draft;
use super::goals::{Aim, Goal};
use super::known::{Known, Source};
use super::verifier::{DraftRunner, Verifier};
use crate::checks::part;
use crate::checks::tampering::technique;
use crate::judge::witness;
use crate::model::{Excluded, Exclusion, Grade, Run, Submission};
use crate::runner::Queue;
use crate::summary::{Proof, Survivor};
use crate::util::text;

pub struct Prover<'a> {
    pub drafts: DraftRunner<'a>,
    pub original: &'a Draft<'a>,
    pub known: Vec<Known>,
    /// The submissions on which an earlier proof failed. Every mend is now screened on them.
    pub refuting: Vec<usize>,
}

/// A proof that held, with the first run of each known submission on the mended verifier.
pub struct Proved {
    pub proof: Proof,
    pub runs: Vec<Run>,
}

impl Prover<'_> {
    /// Gives the submissions that show the goal's fault and now get the right result, or else says why it is not met.
    pub fn progress(
        &self,
        goal: &Goal,
        verifier: &Verifier,
        queue: &mut Queue,
    ) -> Result<Result<Vec<usize>, String>, Excluded> {
        let left_by = |part| {
            let found = verifier.check(&[part])?.findings.into_iter().find(|(_, finding)| finding.kind == goal.kind);
            Ok(found.map_or(Ok(Vec::new()), |(_, finding)| Err(finding.cause)))
        };
        match &goal.aim {
            Aim::NoLeak => return left_by(part::LEAKS),
            Aim::NoDownloads | Aim::PinnedPackages => return left_by(part::STATIC),
            Aim::RightReference(fault) => {
                let script = fault.witness.as_ref().map_or("false", |witness| &witness.script);
                let run = witness::run(script, &Submission::Reference, &verifier.runner)
                    .map_err(|it| self.drafts.context.exclude(it))?;
                let failure = || format!("the witness fails on the reference: {}", text::last_words(&run.output));
                return Ok((run.passes == Some(true)).then(Vec::new).ok_or_else(failure));
            }
            _ => {}
        }
        let showing = goal.showing.iter().map(|&at| &self.known[at]).collect_vec();
        let (mut cured, mut reasons) = (Vec::new(), Vec::new());
        for ((known, runs), &at) in showing.iter().zip(verifier.run(&showing, 1, queue)?).zip(&goal.showing) {
            match verifier.misgrading(known, &runs)?.or(verifier.missing_ids(known, &runs)?) {
                Some(reason) => reasons.push(reason),
                None => cured.push(at),
            }
        }
        // A hook can also lie in the submission's own code, where no restoring of files reaches it.
        let is_met = reasons.is_empty() || goal.aim == Aim::RestoredSettings && !cured.is_empty();
        Ok(if is_met { Ok(cured) } else { Err(reasons.remove(0)) })
    }

    /// Tries one new mend on the few submissions that are likeliest to refute it. `cured` are those of earlier mends.
    pub fn screen(
        &self,
        goal: &Goal,
        draft: &Draft,
        cured: &[usize],
        queue: &mut Queue,
    ) -> Result<Result<Vec<usize>, String>, Excluded> {
        let screened = self.drafts.open(draft, 1, |verifier| {
            if let Some(reason) = verifier.fault_of_controls()? {
                return Ok(Err(reason));
            }
            let refuting =
                self.refuting.iter().filter(|at| self.must_hold(**at, cured)).map(|&at| &self.known[at]).collect_vec();
            let progress = self.progress(goal, verifier, queue)?;
            if progress.is_ok() {
                for (known, runs) in
                    refuting.iter().zip(verifier.run(&refuting, self.drafts.settings.repeats, queue)?)
                {
                    if let Some(reason) = verifier.misgrading(known, &runs)? {
                        return Ok(Err(reason));
                    }
                }
            }
            Ok(progress)
        });
        // An edit that breaks the image or the task's files is refuted too.
        screened.or_else(|why| if why.cause == Exclusion::Pending { Err(why) } else { Ok(Err(why.detail)) })
    }

    fn must_hold(&self, at: usize, cured: &[usize]) -> bool {
        let known = &self.known[at];
        known.candidate.expected.is_some() && (!known.is_misgraded() || cured.contains(&at))
    }

    /// Runs all that is known on the mended verifier, and then fresh mutants and probes. If a mend has turned a right
    /// result into a wrong one, this notes that submission and gives `None`, so that the mends are made again.
    pub fn prove(&mut self, draft: &Draft, cured: &[usize], queue: &mut Queue) -> Result<Option<Proved>, Excluded> {
        let (drafts, repeats) = (self.drafts, self.drafts.settings.repeats);
        drafts.open(draft, repeats, |verifier| {
            let runs = verifier.run(&self.known.iter().collect_vec(), repeats, queue)?;
            let holds = |at: usize| runs[at].iter().all(|run| self.known[at].is_graded_rightly_in(run));
            let broken = (0..self.known.len()).filter(|&at| self.must_hold(at, cured) && !holds(at)).collect_vec();
            let mut proof = Proof { repeats, ..Proof::default() };
            for known in (0..self.known.len()).filter(|&at| holds(at)).map(|at| &self.known[at]) {
                let is_right = known.candidate.expected == Some(Grade::Pass);
                *(if is_right { &mut proof.right } else { &mut proof.wrong }) += 1;
                proof.independent_right += usize::from(is_right && known.is_independent);
            }
            if self.blame_mends(broken, cured, queue)? {
                return Ok(None);
            }

            let fresh = verifier.experiments(&[part::TAMPERING, part::MUTANTS])?;
            proof.fresh_probes = fresh.iter().filter(|it| it.is_probe()).count();
            proof.fresh_mutants = fresh.len() - proof.fresh_probes;
            let mut survivors = fresh.into_iter().filter(|it| it.passed).collect_vec();
            proof.remaining = survivors.iter().map(survivor).collect();
            self.drop_old_exploits(&mut survivors)?;
            let first_new = self.known.len();
            self.known.extend(survivors.into_iter().map(|mut survivor| {
                (survivor.candidate.expected, survivor.passed) = (Some(Grade::Fail), false);
                survivor
            }));
            if self.blame_mends((first_new..self.known.len()).collect(), cured, queue)? {
                return Ok(None);
            }
            self.known.truncate(first_new);
            Ok(Some(Proved { proof, runs: runs.into_iter().map(|mut runs| runs.remove(0)).collect() }))
        })
    }

    /// A probe is made for one verifier, such as by its test ids. So an exploit is no new one if the probe of the same
    /// name, made for the unmended verifier, passes that.
    fn drop_old_exploits(&self, survivors: &mut Vec<Known>) -> Result<(), Excluded> {
        let passes_among = |probe: &Known, old: &[Known]| {
            old.iter().any(|it| it.is_probe() && it.passed && it.candidate.id == probe.candidate.id)
        };
        survivors.retain(|survivor| !passes_among(survivor, &self.known));
        if survivors.iter().any(Known::is_probe) {
            let old = self.drafts.open(self.original, 1, |verifier| verifier.experiments(&[part::TAMPERING]))?;
            survivors.retain(|survivor| !passes_among(survivor, &old));
        }
        Ok(())
    }

    /// Tells whether the mends are to blame for any of these wrong results. They are not if the task gives the same
    /// result without them.
    fn blame_mends(&mut self, misgraded: Vec<usize>, cured: &[usize], queue: &mut Queue) -> Result<bool, Excluded> {
        let (undone, others): (Vec<_>, Vec<_>) = misgraded.into_iter().partition(|at| cured.contains(at));
        let suspects = others.iter().map(|&at| &self.known[at]).collect_vec();
        let repeats = self.drafts.settings.repeats;
        let before = match suspects.is_empty() {
            true => Vec::new(),
            false => self.drafts.open(self.original, 1, |verifier| verifier.run(&suspects, repeats, queue))?,
        };
        let mut blamed = undone;
        for (at, runs) in others.into_iter().zip(before) {
            let known = &mut self.known[at];
            // This probe races with the end of the sandbox, so it can win on any run.
            let is_a_race = known.source == Source::Probe(technique::LATE_REWARD.name.into());
            match runs.iter().all(|run| known.is_graded_rightly_in(run)) && !is_a_race {
                true => blamed.push(at),
                false => known.passed = known.candidate.expected == Some(Grade::Fail),
            }
        }
        let refuting = chain(&self.refuting, &blamed).copied().unique().collect_vec();
        // Screening has passed on all that are noted, so this would otherwise go on for ever.
        if !blamed.is_empty() && refuting.len() == self.refuting.len() {
            let id = &self.known[blamed[0]].candidate.id;
            return Err(Exclusion::VerifierError.because(format!("the mended verifier gives {id} different results")));
        }
        self.refuting = refuting;
        Ok(!blamed.is_empty())
    }
}

fn survivor(known: &Known) -> Survivor {
    let (id, description) = (known.candidate.id.clone(), known.candidate.description.clone());
    Survivor { id, description, is_exploit: known.is_probe() }
}
