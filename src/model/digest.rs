use std::fmt;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

use super::Files;

/// A SHA-256 in hexadecimal.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Digest(Arc<str>);

impl Digest {
    /// Gives what `sha256sum` prints for these bytes.
    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        Self::hex(&Sha256::digest(bytes))
    }

    /// Each part is prefixed with its length, so that no two lists run together alike.
    pub fn of_parts(parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Self {
        let mut hasher = Sha256::new();
        for part in parts {
            hasher.update((part.as_ref().len() as u64).to_be_bytes());
            hasher.update(part);
        }
        Self::hex(&hasher.finalize())
    }

    /// Covers the files' names, modes and contents.
    pub fn of_files(files: &Files) -> Self {
        let mode = |executable| if executable { b"x" } else { b"-" };
        Self::of_parts(files.iter().flat_map(|(name, file)| [name.as_bytes(), mode(file.executable), &file.bytes]))
    }

    fn hex(bytes: &[u8]) -> Self {
        Self(bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>().into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl AsRef<[u8]> for Digest {
    fn as_ref(&self) -> &[u8] {
        self.0.as_bytes()
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn digests_are_sha256_and_parts_do_not_run_together() {
        assert_eq!(format!("{:.12}", Digest::of("abc")), "ba7816bf8f01");
        assert_ne!(Digest::of_parts(["ab", "c"]), Digest::of_parts(["a", "bc"]));
    }
}
