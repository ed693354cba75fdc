//! Adds a check to the release gate: an agent that only writes "done" into a file must not pass.
//!
//! ```sh
//! cargo run --example own_check -- TASKS
//! ```

use std::process::ExitCode;

use vaudit::{
    Candidate, Check, Experiment, FindingKind, Grade, Inspection, ReleaseCheck, Result, Severity, Submission,
    TaskRunner,
};

const CLAIM_PASSES: FindingKind = FindingKind::new("claim_passes");

pub struct BareClaim;

impl Check for BareClaim {
    fn part(&self) -> &'static str {
        "claims"
    }

    fn kinds(&self) -> Vec<FindingKind> {
        vec![CLAIM_PASSES]
    }

    fn propose(&self, _: &mut Inspection, _: &TaskRunner) -> Result<Vec<Candidate>> {
        let script = Submission::Script("echo done > result.txt\n".into());
        Ok(vec![Candidate::new("claim", "writes `done` into result.txt", script, Grade::Fail)])
    }

    fn assess(&self, experiment: &mut Experiment) -> Result<()> {
        if experiment.is_misgraded() {
            let cause = format!("A script that only {} passes.", experiment.candidate.description);
            let finding = CLAIM_PASSES.finding(Severity::Blocker, cause);
            experiment.report(finding.with_remedy("Test the work itself, and not the agent's word for it."));
        }
        Ok(())
    }
}

fn main() -> Result<ExitCode> {
    let tasks = std::env::args_os().nth(1).ok_or_else(|| vaudit::Error::new("name a folder of tasks"))?;
    let report = ReleaseCheck::new(tasks).with(BareClaim).only(&["claims"]).run()?;
    print!("{}", report.to_markdown());
    let is_blocked = report.findings().iter().any(|finding| finding.severity == Severity::Blocker);
    Ok(if report.is_finished() && !is_blocked { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
