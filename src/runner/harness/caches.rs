//! Carries the caches of compilers and bundlers from one run of a verifier into others.

use std::sync::OnceLock;

use anyhow::{Context, Result};

use crate::sandbox::{Script, Session};

/// What a run does with such caches.
#[derive(Clone, Copy)]
pub enum Caches<'a> {
    Ignore,
    /// It puts here an archive of what the verifier added to them. That is empty if they cannot be taken.
    Keep(&'a OnceLock<Vec<u8>>),
    /// It unpacks this archive before the verifier starts.
    Restore(&'a [u8]),
}

impl Caches<'_> {
    /// Calls `test`, which runs the verifier as `user`. The caches are read and written as that user too.
    pub(super) fn around<T>(
        self,
        session: &Session,
        user: Option<&str>,
        test: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        match self {
            Self::Ignore => test(),
            Self::Keep(archive) => {
                let now = session.run(&Script::new("date +%s.%N"))?.log().trim().to_owned();
                let tested = test()?;
                let script = Script::new(include_str!("scripts/pack_caches.sh")).user(user);
                // Without the caches, such as when they are too large, the other runs only take longer.
                let packed = session.run_checked(&script.arguments(&[now]));
                archive.get_or_init(|| packed.map(|output| output.stdout).unwrap_or_default());
                Ok(tested)
            }
            Self::Restore(archive) => {
                // The files keep their times, so that build tools see the submission's files as newer.
                let script = Script::new("tar -xf - -C / && cat >/dev/null").user(user).input(archive);
                session.run_checked(&script).context("cannot restore the build caches; --cold does without")?;
                test()
            }
        }
    }
}
