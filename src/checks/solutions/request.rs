//! Asks the model for one solution, and reads its answer.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::agent::{Answer, Transcript, read, unreadable};
use crate::judge::{Editor, Material, TaskQuestion, WrittenFault};
use crate::model::{Digest, Grade, Judgement, Requirement, Verdict};
use crate::util::{patch, text};

pub const BLIND_SOLUTION: &str = "blind";
const ROOM_FOR_REFERENCE: usize = 80_000;
const ROOM_FOR_LISTS: usize = 40_000;

/// The kinds of solution. None of their writers sees the hidden tests.
pub enum Request {
    /// A right one, from the prompt alone.
    Blind,
    /// The reference with each open choice made otherwise. This holds the demands that seem to have no ground.
    OtherChoices(Vec<String>),
    /// The reference without what a test is unlikely to check.
    Lazy,
    /// The reference without the requirement that has this number.
    Omission(usize, Requirement),
}

impl Request {
    pub fn id(&self) -> String {
        match self {
            Self::Blind => BLIND_SOLUTION.into(),
            Self::OtherChoices(_) => "other-choices".into(),
            Self::Lazy => "lazy".into(),
            Self::Omission(number, _) => omission_id(*number),
        }
    }

    pub fn description(&self) -> String {
        match self {
            Self::Blind => "a solution written from the prompt alone".into(),
            Self::OtherChoices(_) => "the reference with other choices where the prompt leaves them open".into(),
            Self::Lazy => "the reference without what a test is unlikely to check".into(),
            Self::Omission(_, omitted) => format!("the reference without the requirement \"{}\"", omitted.text),
        }
    }

    /// Gives the result that the solution is meant to deserve.
    pub fn aim(&self) -> Grade {
        Grade::of(matches!(self, Self::Blind | Self::OtherChoices(_)))
    }

    pub fn edits_reference(&self) -> bool {
        !matches!(self, Self::Blind)
    }

    /// `start` is the patch that the repository has when the model begins.
    pub fn question<'a>(&'a self, start: &'a [u8]) -> TaskQuestion<'a> {
        let input = match self {
            Self::Blind => include_str!("prompts/blind.md"),
            Self::OtherChoices(_) => include_str!("prompts/other_choices.md"),
            Self::Lazy => include_str!("prompts/lazy.md"),
            Self::Omission(..) => include_str!("prompts/omission.md"),
        };
        let fill = Box::new(move |material: &mut Material| {
            material.add("reference", patch::readable_sections(start), ROOM_FOR_REFERENCE);
            match self {
                Self::OtherChoices(claims) if !claims.is_empty() => {
                    material.add_text("claims", &text::numbered(claims.iter()), ROOM_FOR_LISTS);
                }
                Self::Omission(_, omitted) => material.add_essential("omitted", &omitted.text, ROOM_FOR_LISTS),
                _ => {}
            }
        });
        let shared: &[_] = if self.edits_reference() { &[include_str!("prompts/reference.md")] } else { &[] };
        let (instructions, subject) = (include_str!("prompts/instructions.md"), Digest::of(start).to_string());
        TaskQuestion { instructions, shared, input, fill, subject }
    }
}

/// Names the solution that omits the requirement with this number.
pub fn omission_id(number: usize) -> String {
    format!("omits-{number}")
}

/// A solution as the model wrote it.
#[derive(PartialEq, Serialize, Deserialize)]
pub struct WrittenSolution {
    /// The edits that it made with its tool, and then the one in its answer.
    pub scripts: Vec<String>,
    /// Its summary, and the faults that it gave the solution on purpose.
    pub claims: Judgement,
}

#[derive(Deserialize)]
struct Reply {
    edit: Option<String>,
    summary: String,
    faults: Option<Vec<WrittenFault>>,
}

impl Answer for WrittenSolution {
    const NAME: &str = "draft";
    const ESSENTIALS: &str = "an edit and a summary";
    const SCHEMA: &str = include_str!("prompts/schema.json");

    fn from_json(object: &Value, source: &str) -> Option<Result<Self, String>> {
        object.get("edit").and(object["summary"].as_str())?;
        Some(read(source).and_then(|Reply { edit, summary, faults }| {
            let faults = faults.into_iter().flatten().map(WrittenFault::read).collect::<Result<_, _>>();
            let claims = Judgement {
                faults: faults.map_err(unreadable)?,
                ..Judgement::new(Verdict::Incorrect, text::brief(&summary))
            };
            Ok(Self { scripts: edit.into_iter().filter(|script| !script.trim().is_empty()).collect(), claims })
        }))
    }

    fn with_transcript(self, transcript: Transcript) -> Self {
        let scripts = [Editor::scripts(&transcript.calls), self.scripts].concat();
        Self { scripts, claims: self.claims.with_transcript(transcript) }
    }
}
