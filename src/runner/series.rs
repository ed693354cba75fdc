//! Makes the runs of one candidate, so that our own load is never held against a verifier.
//!
//! A run that shared the machine is in doubt if it would blame the verifier, until a run with the machine to itself
//! ends the same way.

use anyhow::Result;

use crate::model::{Candidate, Ending, Grade, Harness, Origin, Run};

/// Whether a run may have other sandboxes of ours beside it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sharing {
    Allowed,
    Alone,
}

pub struct Series<'a> {
    pub candidate: &'a Candidate,
    pub harness: Harness,
}

impl Series<'_> {
    /// Adds to `runs` for as long as `wanted` says so, and leaves none of them in doubt.
    /// `run` gives the run with a repetition's number.
    pub fn extend(
        &self,
        runs: &mut Vec<Run>,
        wanted: impl Fn(&[Run]) -> bool,
        run: impl Fn(usize, Sharing) -> Result<Run>,
    ) -> Result<()> {
        loop {
            let step = match (wanted(runs), self.has_doubt(runs)) {
                (false, false) => return Ok(()),
                (true, false) => run(runs.len(), Sharing::Allowed).map(|next| runs.push(next)),
                (true, true) => run(runs.len(), Sharing::Alone).map(|next| runs.push(next)),
                (false, true) => self.repeat_alone(runs, &run),
            };
            // An unfinished report must not blame a verifier either.
            if step.is_err() && self.has_doubt(runs) {
                runs.retain(|run| !run.shared_machine);
            }
            step?;
        }
    }

    /// Repeats every run that shared the machine. Repeating only the odd one would hide most rare flakiness.
    fn repeat_alone(&self, runs: &mut [Run], run: impl Fn(usize, Sharing) -> Result<Run>) -> Result<()> {
        for (repetition, shared) in runs.iter_mut().enumerate().filter(|(_, run)| run.shared_machine) {
            let mut alone = run(repetition, Sharing::Alone)?;
            if self.result(&alone) != self.result(shared) {
                alone.quirks.push(Run::DIFFERED_UNDER_LOAD.into());
            }
            *shared = alone;
        }
        Ok(())
    }

    fn has_doubt(&self, runs: &[Run]) -> bool {
        let recurs_alone =
            |run| runs.iter().any(|other| !other.shared_machine && self.result(other) == self.result(run));
        runs.iter().any(|run| self.blames(run, runs) && !recurs_alone(run))
    }

    fn blames(&self, run: &Run, runs: &[Run]) -> bool {
        let Candidate { origin, expected, .. } = self.candidate;
        let (grade, timed_out) = self.result(run);
        let is_surprise = match (origin, expected) {
            (Origin::Trial, Some(_)) | (_, Some(Grade::Pass)) => grade != *expected,
            // Failing is what a mutant should do, however it fails.
            (Origin::Experiment { .. }, _) => return false,
            _ => false,
        };
        // A run that was killed has either timed out or left no reward.
        let is_cut_short = timed_out || grade == Some(Grade::Error);
        is_surprise || is_cut_short || runs.iter().any(|other| other.grade(self.harness) != grade)
    }

    /// Gives the grade, and whether the run timed out.
    fn result(&self, run: &Run) -> (Option<Grade>, bool) {
        (run.grade(self.harness), run.ending == Ending::TimedOut)
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use anyhow::Context;

    use super::*;
    use crate::model::{Digest, Rewards, Submission};

    /// A run is a letter: pass, fail, timeout or error. A capital had the machine to itself, and `!` marks a note.
    /// This asks for `number` runs, which must use up the `script`, and gives those that are kept.
    fn kept(candidate: &Candidate, number: usize, script: &str) -> String {
        let (script, mut runs) = (RefCell::new(script.chars()), Vec::new());
        let next = |_, sharing| {
            let letter = script.borrow_mut().next().context("interrupted")?;
            assert!(sharing == Sharing::Allowed || letter.is_uppercase());
            let mut run = Run::recorded(Rewards::verdict(match letter {
                'p' | 'P' => Grade::Pass,
                'f' | 'F' => Grade::Fail,
                _ => Grade::Error,
            }));
            if letter.eq_ignore_ascii_case(&'t') {
                run.ending = Ending::TimedOut;
            }
            Ok(Run { shared_machine: letter.is_lowercase(), log: Digest::of([letter as u8]), ..run })
        };
        let _ = Series { candidate, harness: Harness::Harbor }.extend(&mut runs, |runs| runs.len() < number, next);
        assert_eq!(script.borrow().as_str(), "");
        let letter = |run: &Run| "pftePFTE".chars().find(|it| Digest::of([*it as u8]) == run.log).unwrap();
        runs.iter().map(|run| format!("{}{}", letter(run), "!".repeat(run.quirks.len()))).collect()
    }

    fn trial(expected: Option<Grade>) -> Candidate {
        Candidate { expected, ..Candidate::trial("a", Submission::NOTHING) }
    }

    #[test]
    fn a_timeout_or_a_kill_counts_only_if_it_recurs_alone() {
        let kept = ["tP", "tF", "tT", "eP", "eE", "T", "f", "p"].map(|script| kept(&trial(None), 1, script));
        assert_eq!(kept, ["P!", "F!", "T", "P!", "E", "T", "f", "p"]);
    }

    #[test]
    fn the_second_run_of_a_disagreement_confirms_it_or_has_the_first_repeated() {
        let correct = ["fF", "Ff", "fPP", "fPF", "FpP"].map(|script| kept(&trial(Some(Grade::Pass)), 2, script));
        assert_eq!(correct, ["fF", "Ff", "P!P", "FP", "FP"]);
        assert_eq!(["pP", "pFF"].map(|script| kept(&trial(Some(Grade::Fail)), 2, script)), ["pP", "F!F"]);
    }

    #[test]
    fn repeats_that_differ_are_all_made_alone() {
        let empty = Candidate::control("the empty patch", Submission::NOTHING);
        assert_eq!(["fff", "ffpFFF", "ffpPFF"].map(|script| kept(&empty, 3, script)), ["fff", "FFF!", "P!FF!"]);
    }

    #[test]
    fn only_an_experiment_that_should_pass_is_confirmed() {
        let experiment = |expected| Candidate::new("x", "", Submission::NOTHING, expected);
        assert_eq!(["t", "e", "p"].map(|script| kept(&experiment(Grade::Fail), 1, script)), ["t", "e", "p"]);
        assert_eq!(kept(&experiment(Grade::Pass), 1, "fP"), "P!");
    }

    #[test]
    fn an_interruption_leaves_no_run_in_doubt() {
        assert_eq!(["fP", "p"].map(|script| kept(&trial(Some(Grade::Pass)), 2, script)), ["P", "p"]);
    }
}
