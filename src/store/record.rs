//! Keeps the records of the latest audit and the latest check, which reports are made from.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use rusqlite::{Connection, Params};
use serde::de::DeserializeOwned;
use serde_json::to_string;

use super::{Key, Store, progress};
use crate::model::{AuditRecord, BenchmarkRecord, CheckRecord, Method, Spending, Standard};

/// A folder can hold an audit, a check or both.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FolderPart {
    Audit,
    Check,
}

impl Store {
    /// Replaces the previous record. Results that it no longer names stay, to be used again.
    pub fn save_audit(&self, audit: &AuditRecord) -> Result<()> {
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
            progress::clear(&db, FolderPart::Audit)?;
            Ok(db.commit()?)
        })
    }

    pub fn save_check(&self, check: &CheckRecord) -> Result<()> {
        self.with(|db| {
            db.execute("REPLACE INTO checks (rowid, record) VALUES (1, ?)", [to_string(check)?])?;
            progress::clear(db, FolderPart::Check)
        })
    }

    pub fn record_call(&self, call: &Spending) -> Result<()> {
        // A join tells by this id whether two equal calls in two stores are copies of one.
        let mut record = serde_json::to_value(call)?;
        record["id"] = fastrand::u64(..).into();
        self.with(|db| Ok(db.execute("INSERT INTO calls (record) VALUES (?)", [record.to_string()]).map(drop)?))
    }

    pub fn calls(&self) -> Result<Vec<Spending>> {
        self.with(|db| records(db, "calls", []))
    }

    /// An audit and a check can share a folder, but any other command would replace their report and add to their cost.
    pub fn reserve_for(&self, command: &str) -> Result<()> {
        let key = Key::new("command", &[]);
        let owner = self.get(&key)?.unwrap_or(command.to_owned());
        let can_share =
            owner == command || [owner.as_str(), command].iter().all(|it| !["calibrate", "mend"].contains(it));
        ensure!(can_share, "{} is from `vaudit {owner}`; choose another --out", self.path.display());
        self.put(&key, &owner)
    }

    /// Gives the standard for an audit that names none. A folder that was judged before faults had grades keeps the
    /// strict one, so that its rates do not fall unasked.
    pub fn usual_standard(&self) -> Result<Standard> {
        self.once(&Key::new("standard", &[]), || {
            let was_judged =
                self.holds(FolderPart::Audit)? || self.has_progress(FolderPart::Audit)? || !self.calls()?.is_empty();
            Ok(if was_judged { Standard::Strict } else { Standard::Material })
        })
    }

    /// Gives the method of the latest audit, if there is one.
    pub fn method(&self) -> Result<Option<Method>> {
        Ok(self.with(|db| records(db, "method", []))?.pop())
    }

    /// Remembers where a command's inputs lie, so that no later report of this folder replaces one.
    pub fn add_inputs(&self, paths: &[PathBuf]) -> Result<()> {
        // JSON can hold only a path that is Unicode.
        let real = paths.iter().flat_map(|path| path.canonicalize()).filter(|path| path.to_str().is_some());
        self.put(&Key::new("inputs", &[]), &real.chain(self.inputs()?).collect::<BTreeSet<_>>())
    }

    pub fn inputs(&self) -> Result<Vec<PathBuf>> {
        Ok(self.get(&Key::new("inputs", &[]))?.unwrap_or_default())
    }

    pub fn holds(&self, part: FolderPart) -> Result<bool> {
        let table = if part == FolderPart::Audit { "method" } else { "checks" };
        self.with(|db| Ok(db.query_row(&format!("SELECT count(*) > 0 FROM {table}"), [], |row| row.get(0))?))
    }

    /// Gives the part that a command means when it names none: the audit, unless there is only a check.
    pub fn main_part(&self) -> Result<FolderPart> {
        let is_check = self.holds(FolderPart::Check)? && !self.holds(FolderPart::Audit)?;
        Ok(if is_check { FolderPart::Check } else { FolderPart::Audit })
    }

    pub fn check(&self) -> Result<CheckRecord> {
        let check = self.with(|db| records(db, "checks", []))?.pop();
        let check =
            check.with_context(|| format!("{} holds no check; run `vaudit check` with it as --out", self.folder()))?;
        Ok(CheckRecord { shares_folder: self.holds(FolderPart::Audit)?, ..check })
    }

    pub fn audit(&self) -> Result<AuditRecord> {
        ensure!(
            self.main_part()? == FolderPart::Audit,
            "{} holds a check, which has no rates and no trials to review; name the --out of a `vaudit run`, \
             or see the check with `vaudit report`",
            self.folder()
        );
        let audit = self.with(|db| {
            let db = db.transaction()?;
            let mut benchmarks: Vec<BenchmarkRecord> = records(&db, "benchmarks", [])?;
            for benchmark in &mut benchmarks {
                benchmark.tasks = records(&db, "tasks WHERE benchmark = ?", [&benchmark.name])?;
                benchmark.trials = records(&db, "trials WHERE benchmark = ?", [&benchmark.name])?;
            }
            Ok(records(&db, "method", [])?.pop().map(|method| AuditRecord { method, benchmarks }))
        })?;
        let mut audit = audit.with_context(|| {
            format!("{} holds no result yet; let its command finish, or run that again", self.path.display())
        })?;
        self.attach_reviews(&mut audit)?;
        Ok(audit)
    }

    fn folder(&self) -> std::path::Display<'_> {
        self.path.parent().unwrap_or(&self.path).display()
    }
}

fn records<T: DeserializeOwned>(db: &Connection, source: &'static str, parameters: impl Params) -> Result<Vec<T>> {
    let mut query = db.prepare(&format!("SELECT record FROM {source} ORDER BY rowid"))?;
    let rows = query.query_map(parameters, |row| row.get::<_, String>(0))?;
    rows.map(|json| Ok(serde_json::from_str(&json?)?)).collect()
}
