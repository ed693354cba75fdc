//! Holds a task with the edits that mends have made to it. The task's own files are only ever read.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};
use walkdir::WalkDir;

use crate::input::folder::stays_within;
use crate::input::tasks::TaskEntry;
use crate::model::{Change, Digest, Task};
use crate::util::{files, patch, text};

pub const TEST_SCRIPT: &str = "tests/test.sh";
pub const TEST_PATCH: &str = "tests/test.patch";
pub const TEST_IDS: &str = "tests/config.json";
pub const REFERENCE_PATCH: &str = "solution/solution.patch";
pub const ROWS: &str = "rows.jsonl";
const VERIFIER_DOCKERFILE: &str = "tests/Dockerfile";
/// A row is edited as if it were a folder with these files, and with its two lists in [`TEST_IDS`].
const ROW_FILES: [(&str, &str); 2] = [(TEST_PATCH, "test_patch"), (REFERENCE_PATCH, "patch")];
const ROW_LISTS: [(&str, &str); 2] = [("f2p_node_ids", "FAIL_TO_PASS"), ("p2p_node_ids", "PASS_TO_PASS")];

#[derive(Clone)]
pub struct Draft<'a> {
    pub entry: &'a TaskEntry,
    /// The new text of each file, by its path in the task's folder. `None` removes the file.
    edits: BTreeMap<String, Option<String>>,
}

impl<'a> Draft<'a> {
    /// An error says why the task's layout allows no safe mend.
    pub fn new(entry: &'a TaskEntry, task: &Task) -> Result<Self> {
        if entry.swebench_row().is_none() {
            ensure!(entry.is_harbor(), "only Harbor tasks and SWE-bench rows can be mended");
            ensure!(task.steps().iter().all(|step| step.options.name.is_none()), "a task with steps cannot be mended");
            let has_prebuilt_tests =
                task.verifier().separate.iter().any(|it| it.bundles_tests && it.environment.image.name.is_some());
            ensure!(!has_prebuilt_tests, "the hidden tests lie in a prebuilt image, which no edit would reach");
            for link in WalkDir::new(&entry.folder).min_depth(1).into_iter().flatten().filter(|it| it.path_is_symlink())
            {
                let (path, name) = (link.path(), link.path().strip_prefix(&entry.folder)?);
                let is_own = !path.exists() || stays_within(name, &path.read_link()?);
                ensure!(is_own, "{} links to a file outside the task, which other tasks may share", name.display());
            }
        }
        Ok(Self { entry, edits: BTreeMap::new() })
    }

    pub fn is_row(&self) -> bool {
        self.entry.swebench_row().is_some()
    }

    pub fn digest(&self) -> Digest {
        Digest::of(format!("{:?}", self.edits))
    }

    /// Gives `None` for a file that is absent or is no text.
    pub fn read(&self, path: &str) -> Option<String> {
        self.edits.get(path).cloned().unwrap_or_else(|| self.original(path))
    }

    fn original(&self, path: &str) -> Option<String> {
        let Some(row) = self.entry.swebench_row() else {
            let path = files::inside(&self.entry.folder, &self.entry.folder.join(path)).ok()?;
            return String::from_utf8(files::read(&path).ok()?).ok().filter(|text| !text.contains('\0'));
        };
        if path == TEST_IDS {
            let lists = ROW_LISTS.map(|(key, field)| (key, row.list(field).unwrap_or_default()));
            return text::json(&BTreeMap::from(lists)).ok();
        }
        Some(row.text(ROW_FILES.iter().find(|(file, _)| *file == path)?.1).ok()?.to_owned())
    }

    pub fn write(&mut self, path: &str, content: impl Into<String>) -> Result<()> {
        let is_new = self.read(path).is_none();
        self.set(path, Some(content.into()))?;
        // An image that copies the tests by their names must get a new one too.
        let image = self.read(VERIFIER_DOCKERFILE).filter(|it| is_new && !copies_whole_folder(it));
        if let Some((dockerfile, name)) = image.zip(path.strip_prefix("tests/")) {
            self.set(VERIFIER_DOCKERFILE, Some(format!("{}\nCOPY {name} /tests/{name}\n", dockerfile.trim_end())))?;
        }
        Ok(())
    }

    pub fn remove(&mut self, path: &str) -> Result<()> {
        self.set(path, None)
    }

    fn set(&mut self, path: &str, content: Option<String>) -> Result<()> {
        ensure!(patch::is_plain_path(path), "{path} is no plain path within the task");
        let (is_text, on_disk) = (self.original(path).is_some(), self.entry.folder.join(path));
        if self.is_row() {
            ensure!(is_text, "a row has no file {path}");
        } else {
            let is_link = |step: &Path| step != self.entry.folder && step.is_symlink();
            ensure!(!on_disk.ancestors().take(path.split('/').count()).any(is_link), "{path} lies behind a link");
            ensure!(is_text || !on_disk.exists(), "{path} is no text file, so a patch cannot change it");
        }
        self.edits.insert(path.into(), content);
        Ok(())
    }

    /// Gives what the edits do, with paths from the task's folder.
    pub fn changes(&self) -> Vec<Change> {
        let change = |(path, after): (&String, &Option<String>)| Change {
            path: path.clone(),
            before: self.original(path),
            after: after.clone(),
        };
        self.edits.iter().map(change).filter(|change| change.before != change.after).collect()
    }

    /// Gives the paths of the files that differ from an earlier draft's.
    pub fn changed_since(&self, earlier: &Self) -> Vec<String> {
        self.edits.keys().filter(|path| self.read(path) != earlier.read(path)).cloned().collect()
    }

    /// Writes the whole task into `folder`, and gives the path from which it loads. A row is added to the rows there.
    pub fn save_in(&self, folder: &Path) -> Result<PathBuf> {
        if self.is_row() {
            let path = folder.join(ROWS);
            let earlier = if path.exists() { files::read_text(&path)? } else { String::new() };
            return files::write(&path, format!("{earlier}{}\n", self.row()?)).map(|()| path);
        }
        let copy = folder.join(&self.entry.id);
        copy_folder(&self.entry.folder, &copy)
            .with_context(|| format!("cannot copy the task to {}", copy.display()))?;
        for (path, content) in &self.edits {
            match content {
                Some(content) => files::write(&copy.join(path), content)?,
                None => fs::remove_file(copy.join(path))?,
            }
        }
        Ok(copy)
    }

    fn row(&self) -> Result<Value> {
        let record = self.entry.swebench_row().context("the task is no row")?;
        let mut row = Value::from_iter(record.fields.iter().cloned());
        for (file, field) in ROW_FILES {
            row[field] = self.read(file).into();
        }
        let lists: Value = serde_json::from_str(&self.read(TEST_IDS).unwrap_or_default())?;
        for (key, field) in ROW_LISTS {
            row[field] = if row[field].is_string() { json!(lists[key].to_string()) } else { lists[key].clone() };
        }
        // Newer rows carry a script with a copy of the test patch.
        if let (Some(script), Some(old), Some(new)) =
            (row["eval_script"].as_str(), self.original(TEST_PATCH), self.read(TEST_PATCH))
        {
            row["eval_script"] = script.replacen(&old, &new, 1).into();
        }
        Ok(row)
    }
}

fn copies_whole_folder(dockerfile: &str) -> bool {
    text::pattern!(r"(?mi)^\s*(COPY|ADD)\s+(--\S+\s+)*\./?\s").is_match(dockerfile)
}

fn copy_folder(from: &Path, to: &Path) -> Result<()> {
    for entry in WalkDir::new(from) {
        let entry = entry?;
        let target = to.join(entry.path().strip_prefix(from)?);
        match entry.file_type() {
            kind if kind.is_dir() || entry.depth() == 0 => fs::create_dir_all(target)?,
            kind if kind.is_symlink() => std::os::unix::fs::symlink(entry.path().read_link()?, target)?,
            kind if kind.is_file() => drop(fs::copy(entry.path(), target)?),
            _ => bail!("{} is not a regular file", entry.path().display()),
        }
    }
    Ok(())
}
