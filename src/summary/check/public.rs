//! Makes a check's summary fit to publish.

use itertools::chain;

use super::{CheckSummary, TaskRow};
use crate::summary::public::{withhold, withhold_finding, withhold_notes};

impl CheckSummary {
    /// Withholds every prompt, patch, test, log and script, and all that the judge wrote.
    pub fn make_public(&mut self) {
        self.public = true;
        // The options hold paths of the machine that made the check.
        self.method.options.clear();
        chain(&mut self.findings, &mut self.waived).for_each(withhold_finding);
        for waiver in chain(&mut self.unused_waivers, &mut self.expired_waivers) {
            chain([&mut waiver.reason], &mut waiver.contains).for_each(withhold);
        }
        self.tasks.iter_mut().for_each(task);
    }
}

fn task(TaskRow { pending, fairness, survivors_set_apart, notes, sandbox_notes, .. }: &mut TaskRow) {
    *fairness = None;
    pending.iter_mut().for_each(withhold);
    withhold_notes(notes, sandbox_notes);
    for survivor in survivors_set_apart {
        chain([&mut survivor.description], &mut survivor.reason).for_each(withhold);
    }
}
