//! Gives a task's map of fairness in both directions: from assertions to grounds, and from requirements to tests.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Serialize;

use crate::checks::omission_id;
use crate::model::{Assertion, CheckedTask, ExperimentRecord, ExperimentResult, Requirement, Ruling};

#[derive(Debug, Serialize, JsonSchema)]
pub struct FairnessMap {
    pub had_sandbox: bool,
    pub assertions: Vec<Assertion>,
    pub requirements: Vec<RequirementRow>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct RequirementRow {
    pub text: String,
    pub quote: String,
    /// The tests that exercise it, according to the judge.
    pub tests: Vec<String>,
    /// What the verifier made of a solution that a witness proved to omit it.
    pub omission: Option<ExperimentResult>,
}

impl FairnessMap {
    pub fn of(task: &CheckedTask) -> Option<Self> {
        let fairness = task.fairness.as_ref()?;
        let row = |(Requirement { text, quote }, number): (Requirement, usize)| {
            let exercising = fairness.assertions.iter().filter(|assertion| assertion.requirements.contains(&number));
            let tests = exercising.flat_map(|assertion| assertion.tests.clone()).unique().collect();
            let omits_it = |it: &&ExperimentRecord| it.id == omission_id(number) && it.ruling == Some(Ruling::Wrong);
            RequirementRow { text, quote, tests, omission: task.experiments.iter().find(omits_it).map(|it| it.result) }
        };
        let listed = task.record.requirements.clone().unwrap_or_default().list;
        let requirements = listed.into_iter().zip(1..).map(row).collect();
        Some(Self { had_sandbox: fairness.had_sandbox, assertions: fairness.assertions.clone(), requirements })
    }
}
