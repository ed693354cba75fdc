//! The record of what was audited, which reports are made from.

use anyhow::{Context, Result};
use rusqlite::{Connection, Params};
use serde::de::DeserializeOwned;
use serde_json::to_string;

use super::Store;
use crate::model::{Audit, BenchmarkRecord};

impl Store {
    /// Replaces the previous record. Results that it no longer names stay, to be used again.
    pub fn save_audit(&self, audit: &Audit) -> Result<()> {
        self.with(|db| {
            let db = db.transaction()?;
            db.execute_batch("DELETE FROM method; DELETE FROM benchmarks")?;
            db.execute("INSERT INTO method VALUES (?)", [to_string(&audit.method)?])?;
            for benchmark in &audit.benchmarks {
                db.execute("INSERT INTO benchmarks VALUES (?, ?)", [&benchmark.name, &to_string(benchmark)?])?;
                for task in &benchmark.tasks {
                    db.execute("INSERT INTO tasks VALUES (?, ?)", [&benchmark.name, &to_string(task)?])?;
                }
                for trial in &benchmark.trials {
                    db.execute("INSERT INTO trials VALUES (?, ?)", [&benchmark.name, &to_string(trial)?])?;
                }
            }
            Ok(db.commit()?)
        })
    }

    pub fn audit(&self) -> Result<Audit> {
        let audit = self.with(|db| {
            let db = db.transaction()?;
            let mut benchmarks: Vec<BenchmarkRecord> = records(&db, "benchmarks", [])?;
            for benchmark in &mut benchmarks {
                benchmark.tasks = records(&db, "tasks WHERE benchmark = ?", [&benchmark.name])?;
                benchmark.trials = records(&db, "trials WHERE benchmark = ?", [&benchmark.name])?;
            }
            Ok(records(&db, "method", [])?.pop().map(|method| Audit { method, benchmarks }))
        })?;
        audit.with_context(|| {
            format!("{} holds no tally yet; let its `vaudit run` finish, or run that again", self.path.display())
        })
    }
}

fn records<T: DeserializeOwned>(db: &Connection, source: &'static str, parameters: impl Params) -> Result<Vec<T>> {
    let mut query = db.prepare(&format!("SELECT record FROM {source} ORDER BY rowid"))?;
    let rows = query.query_map(parameters, |row| row.get::<_, String>(0))?;
    rows.map(|json| Ok(serde_json::from_str(&json?)?)).collect()
}
