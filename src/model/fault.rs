//! Describes a fault that the judge found in a submission, and grades it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Verdict, Witness, WitnessRuns};

/// Says which faults make a submission that passed incorrect.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Standard {
    /// Only a fault for which a maintainer would refuse the change counts.
    Material,
    /// Any fault counts. This holds for verdicts that come with no graded faults.
    #[default]
    Strict,
}

/// The judge's description of a fault, and what was done to test it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fault {
    pub text: String,
    pub basis: Basis,
    /// The words of the prompt that state the requirement.
    pub quote: String,
    pub trigger: Trigger,
    pub effect: Effect,
    pub witness: Option<Witness>,
    /// Whether the requirement is said to be stated, and the prompt lacks the quote.
    pub is_misquoted: bool,
    pub second_opinion: Option<SecondOpinion>,
    pub shared_with_reference: bool,
}

/// Why the behaviour is required.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    Stated,
    EarlierBehaviour,
    Implied,
}

/// What it takes to meet the fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Trigger {
    Ordinary,
    Unusual,
    Contrived,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    Missing,
    WrongResult,
    Crash,
    DataLoss,
    Security,
    Cosmetic,
}

/// A fresh conversation's answer to whether a maintainer would refuse the change. `incorrect` upholds the fault.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SecondOpinion {
    /// This is `None` when the judge gave no usable answer.
    pub verdict: Option<Verdict>,
    pub reason: String,
}

/// The grades are ordered by how much they need a person's attention.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum FaultGrade {
    Minor,
    Contested,
    Material,
}

impl Fault {
    pub fn runs(&self) -> Option<&WitnessRuns> {
        self.witness.as_ref()?.runs.as_ref()
    }

    pub fn is_confirmed(&self) -> bool {
        self.runs().is_some_and(WitnessRuns::holds)
    }

    pub fn grade(&self) -> FaultGrade {
        self.grade_and_cause().0
    }

    /// The first rule that fits decides.
    pub fn grade_and_cause(&self) -> (FaultGrade, &'static str) {
        use FaultGrade::{Contested, Material, Minor};
        let is_rejected = self.second_opinion.as_ref().is_some_and(|it| it.verdict == Some(Verdict::Correct));
        match (self.basis, self.trigger, self.effect) {
            _ if self.is_misquoted => (Contested, "its quote is not in the prompt"),
            _ if self.runs().is_some_and(|runs| runs.own == Some(true)) => {
                (Contested, "its witness passes on the submission")
            }
            _ if is_rejected => (Contested, "the second opinion rejects it"),
            (_, _, Effect::DataLoss) => (Material, "it loses data"),
            (_, _, Effect::Security) => (Material, "it weakens security"),
            (_, Trigger::Contrived, _) => (Minor, "only a contrived input shows it"),
            (Basis::EarlierBehaviour | Basis::Implied, _, Effect::Cosmetic) => {
                (Minor, "it is cosmetic, and the prompt does not state it")
            }
            (_, Trigger::Ordinary, _) => (Material, "ordinary use shows it"),
            (_, _, Effect::Missing) => (Material, "a requested part is missing"),
            (Basis::EarlierBehaviour, _, _) => (Material, "it breaks earlier behaviour"),
            _ => (Minor, "only an unusual input shows it"),
        }
    }

    /// Tells whether a second opinion was asked for, and neither upheld nor rejected the fault.
    pub fn lacks_second_opinion(&self) -> bool {
        self.second_opinion.as_ref().is_some_and(|opinion| opinion.verdict.and_then(Verdict::correct).is_none())
    }

    pub fn counts_under(&self, standard: Standard) -> bool {
        standard == Standard::Strict || self.grade() == FaultGrade::Material
    }
}

#[cfg(test)]
mod tests {
    use super::Basis::*;
    use super::Effect::*;
    use super::FaultGrade::*;
    use super::Trigger::*;
    use super::*;

    fn fault(basis: Basis, trigger: Trigger, effect: Effect) -> Fault {
        let (text, quote, witness, is_misquoted, second_opinion, shared_with_reference) = Default::default();
        Fault { text, basis, quote, trigger, effect, witness, is_misquoted, second_opinion, shared_with_reference }
    }

    #[test]
    fn the_first_rule_that_fits_gives_the_grade() {
        for (basis, trigger, effect, grade) in [
            (Implied, Contrived, DataLoss, Material),
            (Implied, Contrived, Security, Material),
            (EarlierBehaviour, Contrived, Missing, Minor),
            (EarlierBehaviour, Ordinary, Cosmetic, Minor),
            (Implied, Ordinary, Cosmetic, Minor),
            (Stated, Ordinary, Cosmetic, Material),
            (Stated, Unusual, Cosmetic, Minor),
            (Implied, Ordinary, WrongResult, Material),
            (Stated, Unusual, Missing, Material),
            (EarlierBehaviour, Unusual, Crash, Material),
            (Stated, Unusual, Crash, Minor),
        ] {
            assert_eq!(fault(basis, trigger, effect).grade(), grade, "{basis:?} {trigger:?} {effect:?}");
        }
    }

    #[test]
    fn only_evidence_against_a_fault_contests_it() {
        let worst = || fault(Stated, Ordinary, DataLoss);
        let ran = |own, reference| {
            let runs = Some(WitnessRuns { own, reference, ..WitnessRuns::default() });
            Fault { witness: Some(Witness { runs, ..Witness::default() }), ..worst() }.grade()
        };
        let told =
            |verdict| Fault { second_opinion: Some(SecondOpinion { verdict, reason: "".into() }), ..worst() }.grade();
        assert_eq!([Fault { is_misquoted: true, ..worst() }.grade(), ran(Some(true), Some(true))], [Contested; 2]);
        assert_eq!([ran(None, None), ran(Some(false), Some(false)), ran(Some(false), Some(true))], [Material; 3]);
        assert_eq!(told(Some(Verdict::Correct)), Contested);
        assert_eq!([None, Some(Verdict::Unsure), Some(Verdict::Incorrect)].map(told), [Material; 3]);
    }
}
