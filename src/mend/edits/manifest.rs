//! Changes settings in a task's `task.toml`, and leaves the rest of the file as it is written.

use anyhow::{Context, Result};
use toml_edit::{DocumentMut, Item, table, value};

use crate::mend::draft::Draft;

const MANIFEST: &str = "task.toml";

/// Sets one key of `[verifier]`, and adds these paths to the task's artifacts.
pub fn set_verifier(draft: &mut Draft, key: &str, setting: &str, artifacts: &[String]) -> Result<()> {
    let manifest = draft.read(MANIFEST).context("the task has no task.toml")?;
    draft.write(MANIFEST, edited(&manifest, key, setting, artifacts)?)
}

fn edited(manifest: &str, key: &str, setting: &str, artifacts: &[String]) -> Result<String> {
    let mut manifest: DocumentMut = manifest.parse().context("task.toml cannot be read")?;
    let verifier = manifest.entry("verifier").or_insert(table()).as_table_like_mut();
    verifier.context("verifier in task.toml is no table")?.insert(key, value(setting));
    for path in artifacts {
        let listed = manifest.entry("artifacts").or_insert(Item::Value(toml_edit::Array::new().into()));
        let listed = listed.as_array_mut().context("artifacts in task.toml is no plain list")?;
        if listed.iter().all(|other| other.as_str() != Some(path)) {
            listed.push(path);
        }
    }
    Ok(manifest.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_new_settings_differ() {
        let edit = |manifest| edited(manifest, "mode", "on", &["/a".into(), "/b".into()]);
        assert_eq!(
            edit("# Why.\nartifacts = ['/a']\n\n[verifier]\nlimit = 1 # seconds\n").unwrap(),
            "# Why.\nartifacts = ['/a', \"/b\"]\n\n[verifier]\nlimit = 1 # seconds\nmode = \"on\"\n"
        );
        assert_eq!(edit("").unwrap(), "artifacts = [\"/a\", \"/b\"]\n\n[verifier]\nmode = \"on\"\n");
        assert!(["verifier = 1", "artifacts = 1", "["].iter().all(|manifest| edit(manifest).is_err()));
    }
}
