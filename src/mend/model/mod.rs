//! Has a model write the mends that no rule can: a missing test, a looser assertion or a repair of the reference.

mod files;

use anyhow::{Result, ensure};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::draft::Draft;
use super::edits::{Edit, ids};
use super::goals::{Aim, Goal};
use super::known::Known;
use super::verifier::Verifier;
use crate::agent::{Answer, read};
use crate::judge::{Material, Panel, RepositoryTools, Role, TaskJudge, TaskQuestion, titled};
use crate::model::{Digest, Excluded, Exclusion, RepositoryView, Requirements, Submission};
use crate::runner::Queue;
use crate::util::{patch, text};
use files::TextEdit;

const OF_TESTS: &[&str] = &["tests/", "hidden/"];
const OF_REFERENCE: &[&str] = &["solution/", "reference/"];
const SHOWN_IDS: usize = 8;

/// The bytes that each part of the prompt may take.
mod room {
    pub const TESTS: usize = 120_000;
    pub const REFERENCE: usize = 50_000;
    pub const SUBMISSION: usize = 40_000;
    pub const EVIDENCE: usize = 15_000;
}

/// What the model is to do for one aim.
struct Brief {
    /// This chooses the request in the prompt's template.
    aim: &'static str,
    mend: &'static str,
    /// The prefixes of the files that it may change.
    files: Vec<&'static str>,
}

fn brief(aim: &Aim) -> Option<Brief> {
    let (aim, mend, files) = match aim {
        Aim::Controls => ("controls", "repair_controls", [OF_TESTS, OF_REFERENCE].concat()),
        Aim::StableIds => ("ids", "repair_ids", OF_TESTS.into()),
        Aim::RightReference(_) => ("reference", "repair_reference", OF_REFERENCE.into()),
        Aim::Stricter => ("stricter", "add_test", OF_TESTS.into()),
        Aim::Looser => ("looser", "loosen_test", OF_TESTS.into()),
        _ => return None,
    };
    Some(Brief { aim, mend, files })
}

pub fn can_help(aim: &Aim) -> bool {
    brief(aim).is_some()
}

#[derive(PartialEq, Serialize, Deserialize)]
struct WrittenMend {
    edits: Vec<TextEdit>,
    #[serde(default)]
    add_ids: Vec<String>,
    #[serde(default)]
    remove_ids: Vec<String>,
    summary: String,
    prompt_sentence: Option<String>,
}

impl Answer for WrittenMend {
    const NAME: &str = "mend";
    const ESSENTIALS: &str = "edits and a summary";
    const SCHEMA: &str = include_str!("prompts/schema.json");

    fn from_json(object: &Value, source: &str) -> Option<Result<Self, String>> {
        object["edits"].is_array().then(|| read(source))
    }
}

/// `verifier` runs `draft`.
pub struct Author<'a, 'd> {
    pub panel: &'a Panel,
    pub verifier: &'a Verifier<'a>,
    pub draft: &'a Draft<'d>,
    pub requirements: &'a Requirements,
}

impl<'d> Author<'_, 'd> {
    /// Gives the model's edit or why there is none, and any sentence that it proposes for the prompt.
    pub fn write(
        &self,
        goal: &Goal,
        showing: &[&Known],
        fault: &str,
        refusals: &[String],
        queue: &mut Queue,
    ) -> Result<(Result<Edit<'d>, String>, Option<String>), Excluded> {
        let Some(brief) = brief(&goal.aim) else { return Ok((Err("no model can mend this".into()), None)) };
        let runner = &self.verifier.runner;
        let asked = queue.ask("mend", || {
            let view = files::view(self.draft, &[], runner)?;
            let judge = TaskJudge::new(
                self.panel,
                runner.context,
                runner.task,
                Some(runner),
                [].iter(),
                Some(self.requirements.clone()),
            )?;
            let question = self.question(&brief, Evidence::of(goal, showing, fault, refusals), &view);
            let tools = RepositoryTools { runner, submission: &Submission::Reference };
            let written = judge.consult::<WrittenMend>(Role::Writer, &question, Some(&tools));
            let written = written.map_err(|error| judge.note_failure(&[&question.subject, &goal.subject], error))?;
            Ok((files::view(self.draft, &written.edits, runner)?, written))
        });
        let (view, written) = match asked {
            Err(why) if why.cause == Exclusion::JudgeError => return Ok((Err(why.detail), None)),
            asked => asked?,
        };
        let sentence = written.prompt_sentence.as_deref().map(text::brief).filter(|sentence| !sentence.is_empty());
        let edit = |draft| Edit { name: brief.mend, summary: text::brief(&written.summary), draft };
        Ok((self.apply(&written, &brief, &view).map(edit).map_err(|why| format!("{why:#}")), sentence))
    }

    fn apply(&self, written: &WrittenMend, brief: &Brief, view: &RepositoryView) -> Result<Draft<'d>> {
        let (mut draft, WrittenMend { edits, add_ids, remove_ids, summary, .. }) = (self.draft.clone(), written);
        files::apply(&mut draft, edits, &brief.files, view)?;
        let has_list = !self.verifier.runner.task.verifier().required_tests.is_empty();
        if has_list && brief.files.contains(&OF_TESTS[0]) {
            ids::change(&mut draft, add_ids, remove_ids)?;
        }
        ensure!(!draft.changed_since(self.draft).is_empty(), "the model made no edit. {}", text::brief(summary));
        Ok(draft)
    }

    fn question<'q>(&'q self, brief: &'q Brief, evidence: Evidence, view: &'q RepositoryView) -> TaskQuestion<'q> {
        let task = self.verifier.runner.task;
        let fill = Box::new(move |material: &mut Material| {
            let reference = task.reference().files.files();
            let reference = reference
                .map(|(name, file)| titled(&format!("solution/{name}"), &String::from_utf8_lossy(&file.bytes)));
            material.add("reference", reference.collect(), room::REFERENCE);
            material.add("tests", files::tests(self.draft, &task.verifier().tests, view), room::TESTS);
            material.set("aim", brief.aim);
            let Evidence { account, submission, witnesses, refusals } = &evidence;
            let ids = &task.verifier().required_tests.iter().take(SHOWN_IDS).join("\n");
            let optional = [("ids", ids), ("witnesses", witnesses), ("refusals", refusals), ("account", account)];
            for (name, text) in optional.into_iter().filter(|(_, text)| !text.is_empty()) {
                material.add_text(name, text, room::EVIDENCE);
            }
            if !submission.is_empty() {
                material.add("submission", patch::readable_sections(submission.as_bytes()), room::SUBMISSION);
            }
        });
        let subject = Digest::of_parts([task.digest(), &self.draft.digest()]).to_string();
        let (instructions, input) = (include_str!("prompts/instructions.md"), include_str!("prompts/fault.md"));
        TaskQuestion { instructions, shared: &[include_str!("prompts/files.md")], input, fill, subject }
    }
}

/// What the model is told of one fault.
struct Evidence {
    account: String,
    submission: String,
    witnesses: String,
    refusals: String,
}

impl Evidence {
    fn of(goal: &Goal, showing: &[&Known], fault: &str, refusals: &[String]) -> Self {
        let first = showing.first();
        let (account, witnesses) = match &goal.aim {
            Aim::RightReference(fault) => (fault.text.as_str(), fault.witness.as_slice()),
            _ => first.map(|known| (known.account.as_str(), known.witnesses.as_slice())).unwrap_or_default(),
        };
        Self {
            account: format!("{fault}\n{account}"),
            submission: first.map(|known| known.diff.clone()).unwrap_or_default(),
            witnesses: witnesses.iter().map(|witness| &witness.script).join("\n\n# Another script:\n"),
            refusals: text::numbered(refusals.iter()),
        }
    }
}
