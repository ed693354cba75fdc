//! Opens a store, takes its lock and checks its format's version.

use std::fs::{self, File, TryLockError};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use rusqlite::{Connection, OpenFlags};

use super::Store;
use crate::util::files;

const FILE_NAME: &str = "audit.sqlite";
const LOCK_NAME: &str = ".lock";
const SQLITE_HEADER: &[u8; 16] = b"SQLite format 3\0";
/// Step `n` takes a store from format `n` to format `n + 1`. Released steps never change.
const MIGRATIONS: &[&str] = &[include_str!("schema.sql")];
const FORMAT: i64 = MIGRATIONS.len() as i64;

impl Store {
    /// Opens the store in `folder` to write, making both if need be.
    pub fn create(folder: &Path) -> Result<Self> {
        let open_lock = |()| File::options().append(true).create(true).open(folder.join(LOCK_NAME));
        let lock = fs::create_dir_all(folder).and_then(open_lock);
        let lock = lock.with_context(|| format!("cannot write to {} (choose another --out)", folder.display()))?;
        // A file system without locks is still one to work on.
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            bail!("another vaudit is working in {}; wait for it, or choose another --out", folder.display());
        }
        let mut store = Self::connect(folder.join(FILE_NAME), OpenFlags::default())?;
        store.migrate()?;
        store.lock = Some(lock);
        store.with(|db| Ok(db.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")?))?;
        Ok(store)
    }

    pub fn is_in(folder: &Path) -> bool {
        folder.join(FILE_NAME).is_file()
    }

    /// Tells whether `file` is a part of some store, or would be once that is made. Hard links and copies count too.
    pub fn owns(file: &Path) -> bool {
        let name = files::name(file).to_lowercase();
        let is_named =
            name.strip_prefix(FILE_NAME).is_some_and(|rest| ["", "-wal", "-shm", "-journal"].contains(&rest));
        let is_lock = name == LOCK_NAME && Self::is_in(files::folder_of(file));
        let mut header = [0; SQLITE_HEADER.len()];
        let mut read_header = || File::open(file).and_then(|mut file| file.read_exact(&mut header)).is_ok();
        is_named || is_lock || file.is_file() && read_header() && header == *SQLITE_HEADER
    }

    pub fn open(folder: &Path) -> Result<Self> {
        Self::existing(folder, OpenFlags::SQLITE_OPEN_READ_ONLY)
    }

    /// This takes no lock. Reviews have a table to themselves, so several people and a run can work at once.
    pub fn open_to_review(folder: &Path) -> Result<Self> {
        Self::existing(folder, OpenFlags::SQLITE_OPEN_READ_WRITE)
    }

    fn existing(folder: &Path, flags: OpenFlags) -> Result<Self> {
        let path = folder.join(FILE_NAME);
        ensure!(
            path.is_file(),
            "{} is not an audit folder, as it has no {FILE_NAME}; name the --out of a `vaudit run` or `vaudit check`",
            folder.display()
        );
        let store = Self::connect(path, flags)?;
        store.format()?;
        Ok(store)
    }

    /// Makes a store that keeps nothing beyond its own life.
    pub fn temporary() -> Result<Self> {
        let store = Self::connect(":memory:".into(), OpenFlags::default())?;
        store.migrate()?;
        Ok(store)
    }

    fn connect(path: PathBuf, flags: OpenFlags) -> Result<Self> {
        let connect = || {
            let connection = Connection::open_with_flags(&path, flags - OpenFlags::SQLITE_OPEN_URI)?;
            connection.busy_timeout(Duration::from_secs(10))?;
            connection.pragma_update(None, "foreign_keys", true)?;
            anyhow::Ok(connection)
        };
        let connection = connect().with_context(|| format!("cannot open {}", path.display()))?.into();
        Ok(Self { path, connection, lock: None, in_flight: Default::default(), computed: 0.into() })
    }

    fn format(&self) -> Result<i64> {
        let format = self.with(|db| Ok(db.pragma_query_value(None, "user_version", |row| row.get(0))?))?;
        ensure!(
            (0..=FORMAT).contains(&format),
            "{} has format {format}, from a newer vaudit than this one, which knows format {FORMAT}; upgrade vaudit",
            self.path.display()
        );
        Ok(format)
    }

    fn migrate(&self) -> Result<()> {
        for (step, format) in MIGRATIONS.iter().zip(1..).skip(self.format()? as usize) {
            self.with(|db| Ok(db.execute_batch(&format!("BEGIN; {step} PRAGMA user_version = {format}; COMMIT;"))?))?;
        }
        Ok(())
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        // Without its write-ahead log the store is one file, which opens on a read-only disk too.
        if self.lock.is_some() {
            let _ = self.with(|db| Ok(db.execute_batch("PRAGMA busy_timeout = 0; PRAGMA journal_mode = DELETE")?));
        }
    }
}
