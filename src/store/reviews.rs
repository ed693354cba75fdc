//! Stores people's decisions. They are only ever added to, and no new audit replaces them.

use std::collections::{HashMap, HashSet};

use anyhow::Result;

use super::Store;
use crate::model::{AuditRecord, BenchmarkRecord, Digest, Review, Reviews, TrialRecord};

/// A review, and what it is about.
pub struct Decision<'a> {
    pub benchmark: &'a BenchmarkRecord,
    pub trial: &'a TrialRecord,
    pub subject: &'a Digest,
    pub review: Review,
}

impl Store {
    /// Saves all of the decisions or none.
    pub fn add_reviews(&self, decisions: &[Decision]) -> Result<()> {
        self.with(|db| {
            let db = db.transaction()?;
            for Decision { benchmark, trial, subject, review } in decisions {
                let row = [&benchmark.name, &trial.task, &trial.id, subject.as_str(), &serde_json::to_string(review)?];
                db.execute("INSERT INTO reviews VALUES (?, ?, ?, ?, ?)", row)?;
            }
            Ok(db.commit()?)
        })
    }

    /// Gives each trial the reviews of its present prompt and patch.
    pub fn attach_reviews(&self, audit: &mut AuditRecord) -> Result<()> {
        self.with(|db| {
            let mut query =
                db.prepare("SELECT task, trial, subject, record FROM reviews WHERE benchmark = ? ORDER BY rowid")?;
            for benchmark in &mut audit.benchmarks {
                let (mut reviewed, mut by_subject) = (HashSet::new(), HashMap::<_, Reviews>::new());
                for row in
                    query.query_map([&benchmark.name], |row| <(String, String, String, String)>::try_from(row))?
                {
                    let (task, trial, subject, record) = row?;
                    reviewed.insert((task, trial));
                    by_subject.entry(subject).or_default().0.push(serde_json::from_str(&record)?);
                }
                let subjects = if reviewed.is_empty() { Vec::new() } else { benchmark.subjects() };
                for (trial, subject) in benchmark.trials.iter_mut().zip(subjects) {
                    trial.reviews = by_subject.remove(subject.as_str()).unwrap_or_default();
                    trial.has_lapsed_review =
                        trial.reviews.0.is_empty() && reviewed.contains(&(trial.task.clone(), trial.id.clone()));
                }
            }
            Ok(())
        })
    }

    /// Gives a number that changes whenever another process has written.
    pub fn revision(&self) -> Result<i64> {
        self.with(|db| Ok(db.pragma_query_value(None, "data_version", |row| row.get(0))?))
    }
}
