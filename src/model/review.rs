//! Records what people decided about a trial.

use std::collections::{BTreeMap, HashMap};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{BenchmarkRecord, Digest, Verdict};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Review {
    pub reviewer: String,
    pub queue: Queue,
    pub verdict: Verdict,
    pub note: String,
    pub time: Option<String>,
}

/// How a trial came before its reviewer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Queue {
    /// The reviewer saw the verifier's result and the judge's verdict.
    Flagged,
    /// vaudit drew it at random, and hid both.
    Random,
    /// The label came from a table, and the trial is not in the random sample.
    Imported,
    /// The label came from a table that the user calls a random sample.
    Declared,
}

/// One trial's reviews, oldest first.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Reviews(pub Vec<Review>);

impl Reviews {
    /// Gives what the reviewers think now.
    pub fn verdict(&self) -> Option<Verdict> {
        majority(&one_each(self.0.iter()))
    }

    /// Gives what they decided before they saw the other verdicts.
    pub fn drawn(&self) -> Option<Verdict> {
        majority(&self.first_drawn())
    }

    pub fn declared(&self) -> Option<Verdict> {
        majority(&one_each(self.0.iter().filter(|review| review.queue == Queue::Declared)))
    }

    /// Gives each reviewer's first decision in the random queue.
    pub fn first_drawn(&self) -> Vec<&Review> {
        one_each(self.0.iter().rev().filter(|review| review.queue == Queue::Random))
    }

    pub fn by<'a>(&'a self, reviewer: &'a str) -> impl DoubleEndedIterator<Item = &'a Review> {
        self.0.iter().filter(move |review| review.reviewer == reviewer)
    }

    pub fn has(&self, reviewer: &str, queue: Queue) -> bool {
        self.by(reviewer).any(|review| review.queue == queue)
    }
}

/// Keeps the last review from each reviewer.
fn one_each<'a>(reviews: impl Iterator<Item = &'a Review>) -> Vec<&'a Review> {
    reviews.map(|review| (&review.reviewer, review)).collect::<BTreeMap<_, _>>().into_values().collect()
}

/// Gives the majority of those who decided. A tie is unsure.
fn majority(reviews: &[&Review]) -> Option<Verdict> {
    let votes = |verdict| reviews.iter().filter(|review| review.verdict == verdict).count();
    (!reviews.is_empty()).then(|| match votes(Verdict::Correct).cmp(&votes(Verdict::Incorrect)) {
        std::cmp::Ordering::Greater => Verdict::Correct,
        std::cmp::Ordering::Less => Verdict::Incorrect,
        std::cmp::Ordering::Equal => Verdict::Unsure,
    })
}

impl BenchmarkRecord {
    /// Gives each trial the digest that its reviews are kept under. Only a new prompt or patch changes it.
    pub fn subjects(&self) -> Vec<Digest> {
        let prompts: HashMap<_, _> = self.tasks.iter().map(|task| (&task.id, task.prompt.as_ref())).collect();
        let subjects = self.trials.iter().map(|trial| {
            let texts = [prompts.get(&trial.task).copied().flatten(), trial.patch.as_ref()];
            let [prompt, patch] = texts.map(|digest| digest.map_or("", Digest::as_str));
            Digest::of_parts([&self.name, &trial.task, &trial.id, prompt, patch])
        });
        subjects.collect()
    }
}

#[cfg(test)]
mod tests {
    use super::Queue::*;
    use super::Verdict::*;
    use super::*;

    fn reviews(all: &[(&str, Queue, Verdict)]) -> Reviews {
        let review = |&(reviewer, queue, verdict): &(&str, _, _)| Review {
            reviewer: reviewer.into(),
            queue,
            verdict,
            note: String::new(),
            time: None,
        };
        Reviews(all.iter().map(review).collect())
    }

    #[test]
    fn a_change_of_mind_leaves_the_drawn_verdict_alone() {
        let reviews = reviews(&[("a", Flagged, Unsure), ("a", Random, Correct), ("a", Random, Incorrect)]);
        assert_eq!((reviews.drawn(), reviews.verdict()), (Some(Correct), Some(Incorrect)));
    }

    #[test]
    fn each_reviewer_has_one_vote() {
        let mut all =
            vec![("a", Random, Correct), ("a", Random, Correct), ("b", Random, Incorrect), ("c", Random, Unsure)];
        assert_eq!(reviews(&all).drawn(), Some(Unsure));
        all.push(("d", Random, Incorrect));
        assert_eq!(reviews(&all).drawn(), Some(Incorrect));
    }
}
