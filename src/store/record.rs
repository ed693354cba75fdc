//! The record of what was audited, which reports are made from.

use anyhow::{Context, Result, bail, ensure};
use rusqlite::{Connection, Params};
use serde::de::DeserializeOwned;
use serde_json::to_string;

use super::{Key, Store};
use crate::model::{Audit, BenchmarkRecord, Check, Spending};

/// A folder holds one or the other.
pub enum Record {
    Audit(Box<Audit>),
    Check(Check),
}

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

    pub fn save_check(&self, check: &Check) -> Result<()> {
        self.with(|db| {
            Ok(db.execute("REPLACE INTO checks (rowid, record) VALUES (1, ?)", [to_string(check)?]).map(drop)?)
        })
    }

    pub fn record_call(&self, call: &Spending) -> Result<()> {
        self.with(|db| Ok(db.execute("INSERT INTO calls (record) VALUES (?)", [to_string(call)?]).map(drop)?))
    }

    pub fn calls(&self) -> Result<Vec<Spending>> {
        self.with(|db| records(db, "calls", []))
    }

    /// Keeps `command` from replacing another command's report.
    pub fn reserve_for(&self, command: &str) -> Result<()> {
        let key = Key::new("command", &[]);
        let owner = self.get(&key)?.unwrap_or(command.to_owned());
        ensure!(owner == command, "{} is from `vaudit {owner}`; choose another --out", self.path.display());
        self.put(&key, &owner)
    }

    /// The record, for a command that has no use for a check.
    pub fn audit(&self) -> Result<Audit> {
        match self.record()? {
            Record::Audit(audit) => Ok(*audit),
            Record::Check(_) => bail!(
                "{} holds a check, which has no rates and no trials to review; name the --out of a `vaudit run`, \
                 or see the check with `vaudit report`",
                self.path.parent().unwrap_or(&self.path).display()
            ),
        }
    }

    pub fn record(&self) -> Result<Record> {
        let record = self.with(|db| {
            let db = db.transaction()?;
            if let Some(check) = records(&db, "checks", [])?.pop() {
                return Ok(Some(Record::Check(check)));
            }
            let mut benchmarks: Vec<BenchmarkRecord> = records(&db, "benchmarks", [])?;
            for benchmark in &mut benchmarks {
                benchmark.tasks = records(&db, "tasks WHERE benchmark = ?", [&benchmark.name])?;
                benchmark.trials = records(&db, "trials WHERE benchmark = ?", [&benchmark.name])?;
            }
            Ok(records(&db, "method", [])?.pop().map(|method| Record::Audit(Audit { method, benchmarks }.into())))
        })?;
        let mut record = record.with_context(|| {
            format!("{} holds no tally yet; let its command finish, or run that again", self.path.display())
        })?;
        if let Record::Audit(audit) = &mut record {
            self.attach_reviews(audit)?;
        }
        Ok(record)
    }
}

fn records<T: DeserializeOwned>(db: &Connection, source: &'static str, parameters: impl Params) -> Result<Vec<T>> {
    let mut query = db.prepare(&format!("SELECT record FROM {source} ORDER BY rowid"))?;
    let rows = query.query_map(parameters, |row| row.get::<_, String>(0))?;
    rows.map(|json| Ok(serde_json::from_str(&json?)?)).collect()
}
