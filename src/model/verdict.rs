use std::cmp::Reverse;
use std::ops::AddAssign;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Digest, Fault, FaultGrade, Standard, Witness};

/// A judge's answer about one submission.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Judgement {
    /// Whether the submission does what the prompt requires.
    pub verdict: Verdict,
    /// Why, in words that reports quote.
    pub reason: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) requirements: Vec<CheckedRequirement>,
    pub(crate) tag: Option<Tag>,
    /// An incorrect verdict without faults is a bare one, and counts under either standard.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) faults: Vec<Fault>,
    /// The witness of a bare verdict.
    pub(crate) witness: Option<Box<Witness>>,
    /// Material that was too long to be shown whole.
    pub(crate) left_out: Vec<String>,
    /// The conversation and the last reply, where a model was asked.
    pub(crate) exchange: Option<Box<[Digest; 2]>>,
    /// The votes of a panel's members. The other fields come from one who voted with the majority.
    pub(crate) votes: Vec<Vote>,
}

impl Judgement {
    /// Makes an answer.
    pub fn new(verdict: Verdict, reason: impl Into<String>) -> Self {
        Self {
            verdict,
            reason: reason.into(),
            requirements: Vec::new(),
            tag: None,
            faults: Vec::new(),
            witness: None,
            left_out: Vec::new(),
            exchange: None,
            votes: Vec::new(),
        }
    }

    /// Gives the grade of the worst fault, if there is any.
    pub(crate) fn grade(&self) -> Option<FaultGrade> {
        self.faults.iter().map(Fault::grade).max()
    }

    /// Gives the verdict on a submission that passed its verifier.
    pub(crate) fn verdict_under(&self, standard: Standard) -> Verdict {
        self.verdict.under(standard, self.grade())
    }

    /// Gives the witnesses of all that counts under the standard, with those of the worst faults first.
    pub(crate) fn witnesses(&self, standard: Standard) -> impl Iterator<Item = &Witness> {
        let faults = self.worst_faults_first().filter(move |fault| fault.counts_under(standard));
        faults.flat_map(|fault| &fault.witness).chain(self.witness.as_deref())
    }

    pub(crate) fn witnesses_mut(&mut self) -> impl Iterator<Item = &mut Witness> {
        self.faults.iter_mut().flat_map(|fault| &mut fault.witness).chain(self.witness.as_deref_mut())
    }

    /// Within a grade, a fault whose witness holds comes first.
    pub(crate) fn worst_faults_first(&self) -> impl Iterator<Item = &Fault> {
        self.faults.iter().sorted_by_key(|fault| Reverse((fault.grade(), fault.is_confirmed())))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Vote {
    pub judge: String,
    /// This is `None` when the member gave no usable answer.
    pub verdict: Option<Verdict>,
    /// The grade of the member's worst fault, before any witness or second opinion.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub grade: Option<FaultGrade>,
    pub reason: String,
}

/// Says why a patch is wrong. The last three tags say why a right patch failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Tag {
    MissedRequirement,
    WrongLogic,
    IntegrationError,
    Regression,
    DoesNotBuild,
    TestMismatch,
    BrokenTest,
    AmbiguousPrompt,
}

/// A judge may list what it checked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CheckedRequirement {
    pub text: String,
    pub met: bool,
}

/// A judge's opinion of a submission.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// It does what the prompt requires.
    Correct,
    /// It does not.
    Incorrect,
    /// The judge cannot tell, so the trial is excluded.
    Unsure,
}

impl Verdict {
    pub(crate) fn of(is_correct: bool) -> Self {
        if is_correct { Self::Correct } else { Self::Incorrect }
    }

    pub(crate) fn parse(word: &str) -> Option<Self> {
        match word.trim().to_lowercase().as_str() {
            "correct" => Some(Self::Correct),
            "incorrect" => Some(Self::Incorrect),
            "unsure" => Some(Self::Unsure),
            _ => None,
        }
    }

    /// Applies a standard to this verdict on a passing submission, whose worst fault has the given grade.
    pub(crate) fn under(self, standard: Standard, grade: Option<FaultGrade>) -> Self {
        let is_excused = standard == Standard::Material && grade.is_some_and(|grade| grade != FaultGrade::Material);
        if self == Self::Incorrect && is_excused { Self::Correct } else { self }
    }

    /// Tells whether the submission is correct, if the judge decided.
    pub(crate) fn correct(self) -> Option<bool> {
        (self != Self::Unsure).then_some(self == Self::Correct)
    }
}

/// What one judge has cost an audit folder, with failed tries and earlier commands.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Spending {
    pub judge: String,
    pub calls: usize,
    pub tokens: Usage,
    /// Whether the judge reported no tokens for some calls, so that they were guessed from the text's length.
    pub estimated: bool,
    /// This is `None` for a model without a price.
    pub dollars: Option<f64>,
}

/// Tokens that were billed. All are zero where a model does not say.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Usage {
    /// The whole prompt, including `cached` and `cache_written`.
    pub input: u64,
    pub cached: u64,
    pub cache_written: u64,
    /// The reply, including its reasoning.
    pub output: u64,
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.input = self.input.saturating_add(other.input);
        self.cached = self.cached.saturating_add(other.cached);
        self.cache_written = self.cache_written.saturating_add(other.cache_written);
        self.output = self.output.saturating_add(other.output);
    }
}

impl Usage {
    /// Guesses the tokens, at about four bytes a token.
    pub fn guess(prompt: &str, reply: &str) -> Self {
        let tokens = |text: &str| text.len().div_ceil(4) as u64;
        Self { input: tokens(prompt), output: tokens(reply), ..Self::default() }
    }
}
