//! The checks of the release gate. Each has one file or folder here, and one entry in [`BUILT_IN`].

pub mod collisions;
mod contamination;
pub mod controls;
mod dependencies;
mod eligibility;
mod examples;
pub mod fairness;
pub mod leaks;
mod metadata;
mod mutants;
mod names;
mod rewrites;
mod solutions;
pub mod tampering;
mod validity;

pub mod mutate;
mod support;
mod syntax;

use itertools::Itertools;
use rayon::prelude::*;

use crate::error::Result;
use crate::judge::{Panel, TaskJudge};
use crate::model::{Candidate, Excluded, FindingKind};
use crate::preflight::WorkAhead;
use crate::runner::{Queue, TaskRunner};
pub use dependencies::has_download;
pub use solutions::{BLIND_SOLUTION, omission_id};
pub use support::outputs::graded as graded_outputs;
pub use support::{Experiment, Inspection, path_in_step, repository_name};

/// The checks run, and reports list their parts, in this order.
pub const BUILT_IN: &[&dyn Check] = &[
    &validity::Validity,
    &metadata::Metadata,
    &contamination::Contamination,
    &dependencies::Dependencies,
    &collisions::CollisionRisk,
    &names::NamesOnHost,
    &eligibility::RepositoryEligibility,
    &names::NamesInSandbox,
    &controls::Controls,
    &leaks::Leaks,
    &tampering::Tampering,
    &rewrites::Rewrites,
    &collisions::Collisions,
    &mutants::Mutants,
    &examples::Examples,
    &fairness::FairnessCheck,
    &solutions::Solutions,
];

/// With a judge, these go on with each task in this order, once its other experiments have run.
pub const JUDGED: &[&dyn JudgedCheck] = &[&fairness::FairnessCheck, &solutions::Solutions, &mutants::Mutants];

/// Other modules refer to these parts by name.
pub mod part {
    pub const STATIC: &str = "static";
    pub const NAMES: &str = "names";
    pub const CONTROLS: &str = "controls";
    pub const LEAKS: &str = "leaks";
    pub const TAMPERING: &str = "tampering";
    pub const REWRITES: &str = "rewrites";
    pub const COLLISIONS: &str = "collisions";
    pub const MUTANTS: &str = "mutants";
    pub const EXAMPLES: &str = "examples";
    pub const FAIRNESS: &str = "fairness";
    pub const SOLUTIONS: &str = "solutions";
    /// These parts cannot run without a judge.
    pub const NEED_A_JUDGE: [&str; 2] = [FAIRNESS, SOLUTIONS];
    /// The experiments of these parts may start with build caches.
    pub const START_WARM: [&str; 4] = [TAMPERING, REWRITES, COLLISIONS, MUTANTS];
}

/// One way to look for faults in a task.
///
/// A check reads the task's files, or proposes candidates for the verifier and assesses their results, or both.
/// An error from a sandbox leaves the task unfinished, and never counts against its verifier.
pub trait Check: Send + Sync {
    /// Names the part of the gate that this check belongs to, as `--only` and reports spell it.
    fn part(&self) -> &'static str;

    /// Says what must be ready before [`Check::propose`] is called. By default the part `static` needs only files,
    /// and any other needs the controls.
    fn needs(&self) -> Needs {
        if self.part() == part::STATIC { Needs::Files } else { Needs::Controls }
    }

    /// Lists the kinds of finding that this check brings, so that waivers may name them.
    fn kinds(&self) -> Vec<FindingKind> {
        Vec::new()
    }

    /// Looks at the task's files, without running anything. If the reference is only a script, this is called
    /// again once a sandbox has shown its patch, and findings that were already reported are dropped.
    fn read(&self, _inspection: &mut Inspection) {}

    /// Reads all tasks, in parallel by default. An error stops the whole gate.
    fn read_all(&self, inspections: &mut [Inspection]) -> Result<()> {
        inspections.par_iter_mut().filter(|it| it.is_selected).for_each(|inspection| self.read(inspection));
        Ok(())
    }

    /// Looks at the task in its sandbox, and gives the experiments that the verifier should run.
    fn propose(&self, _inspection: &mut Inspection, _runner: &TaskRunner) -> Result<Vec<Candidate>> {
        Ok(Vec::new())
    }

    /// Decides what the verifier's result on one proposed candidate shows.
    fn assess(&self, _experiment: &mut Experiment) -> Result<()> {
        Ok(())
    }
}

/// A check that has questions for the judge.
pub trait JudgedCheck: Check {
    /// Asks them, and runs what the answers claim. An error says why the task was not checked in full.
    fn ask(&self, inspection: &mut Inspection, judge: &TaskJudge, queue: &mut Queue) -> Result<(), Excluded>;

    /// Adds a guess at that work, for a dry run.
    fn estimate(&self, inspection: &Inspection, panel: &Panel, ahead: &mut WorkAhead) -> anyhow::Result<()>;
}

/// Says what a [`Check`] needs. The cheapest need comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Needs {
    /// It only reads files. It always runs, and is never asked to propose.
    Files,
    /// It looks at the task in a sandbox.
    Sandbox,
    /// It runs experiments, which mean something only if the reference passes and the empty patch fails.
    Controls,
}

/// Names the parts of these checks, each once.
pub fn parts_of(checks: &[&dyn Check]) -> Vec<&'static str> {
    checks.iter().map(|check| check.part()).unique().collect()
}
