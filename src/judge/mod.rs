//! Decides whether a submission does what its task requires, by asking models or another [`Judge`].

pub mod cheating;
mod editor;
mod evidence;
mod fit;
mod material;
mod panel;
mod prompt;
pub mod regressions;
mod requirements;
mod task_judge;
mod task_question;
mod tools;
mod verdict;
pub mod witness;

use std::sync::Arc;

use crate::error::{Error, Result};
use crate::input::labels::Labels;
use crate::model::{Candidate, Judgement, Task};
pub use editor::Editor;
pub use evidence::VerifierEvidence;
pub use material::{Material, titled};
pub use panel::{Panel, Role, check_quotes};
pub use prompt::{JudgeStage, Question};
pub use task_judge::{Stages, TaskJudge};
pub use task_question::TaskQuestion;
pub use tools::RepositoryTools;
pub use verdict::{WrittenFault, word};

/// A judge of your own, for [`Audit::judge`](crate::Audit::judge).
///
/// It is called from several threads, once for each trial that the verifier passed or failed. Its answers are
/// not cached, so an audit that resumes asks again.
pub trait Judge: Send + Sync {
    /// Gives the name by which reports credit the verdicts.
    fn name(&self) -> String;

    /// Decides whether the trial does what the task's prompt requires. An error excludes the trial.
    fn judge(&self, benchmark: &str, task: &Task, trial: &Candidate) -> Result<Judgement>;
}

/// The judge of one audit.
pub enum ChosenJudge {
    /// Models, which are asked in two stages and may use tools.
    Panel(Panel),
    /// A table of labels, or a library user's own judge.
    Direct(Arc<dyn Judge>),
}

impl ChosenJudge {
    pub fn of_labels(name: String, labels: Labels) -> Self {
        Self::Direct(Arc::new(LabelJudge(name, labels)))
    }

    pub fn panel(&self) -> Option<&Panel> {
        if let Self::Panel(panel) = self { Some(panel) } else { None }
    }
}

struct LabelJudge(String, Labels);

impl Judge for LabelJudge {
    fn name(&self) -> String {
        self.0.clone()
    }

    fn judge(&self, benchmark: &str, task: &Task, trial: &Candidate) -> Result<Judgement> {
        let label = self.1.get(benchmark, &task.id, &trial.id).cloned();
        label.ok_or_else(|| Error::new(format!("the labels have no row for task {}, trial {}", task.id, trial.id)))
    }
}
