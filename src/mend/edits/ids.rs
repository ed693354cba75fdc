//! Edits the lists of test ids that a grader requires, and leaves the rest of their file as it is written.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use itertools::Itertools;
use serde_json::value::RawValue;

use super::{Edit, Edits};
use crate::mend::draft::{Draft, TEST_IDS};
use crate::mend::known::Known;
use crate::model::Task;
use crate::util::text::{self, count};

/// First drops every numbered case of the tests whose ids moved, since another solution would move the others. If that
/// loses too much, it drops only those that were seen to move.
pub fn drop_moving<'a>(showing: &[&Known], draft: &Draft<'a>, task: &Task) -> Edits<'a> {
    let moved = showing.iter().flat_map(|known| known.missing_ids.clone()).unique().collect_vec();
    let numbered_test = |id: &'_ String| {
        id.split_once('[').filter(|(_, case)| case.contains(char::is_numeric)).map(|(test, _)| test.to_owned())
    };
    let tests = moved.iter().filter_map(numbered_test).collect_vec();
    let may_move = |id: &&String| moved.contains(id) || numbered_test(id).is_some_and(|test| tests.contains(&test));
    let all = task.verifier().required_tests.iter().filter(may_move).cloned().collect_vec();
    let edit = |ids: Vec<String>| {
        let mut draft = draft.clone();
        change(&mut draft, &[], &ids)?;
        let summary =
            format!("The grader no longer requires {}: {}.", count(ids.len(), "test id"), text::some_of(&ids));
        Ok(Edit { name: "drop_ids", summary, draft })
    };
    [all, moved].into_iter().dedup_by(|a, b| a.len() == b.len()).map(edit).collect()
}

/// Adds ids to those that must go from failing to passing, and removes others from both lists.
pub fn change(draft: &mut Draft, added: &[String], removed: &[String]) -> Result<()> {
    let config = draft.read(TEST_IDS).context("the task has no list of test ids in tests/config.json")?;
    draft
        .write(TEST_IDS, edit_list(&edit_list(&config, "f2p_node_ids", added, removed)?, "p2p_node_ids", &[], removed)?)
}

fn edit_list(config: &str, key: &str, added: &[String], removed: &[String]) -> Result<String> {
    let fields: BTreeMap<String, &RawValue> =
        serde_json::from_str(config).context("tests/config.json is no JSON object")?;
    let Some(list) = fields.get(key).map(|list| list.get()) else {
        anyhow::ensure!(added.is_empty(), "tests/config.json has no {key}");
        return Ok(config.into());
    };
    let written: Vec<&RawValue> = serde_json::from_str(list).with_context(|| format!("{key} is no list"))?;
    let is_among = |ids: &[String], item: &RawValue| {
        serde_json::from_str::<String>(item.get()).is_ok_and(|id| ids.iter().any(|it| it == id.trim()))
    };
    let kept = written.iter().filter(|item| !is_among(removed, item)).map(|item| item.get().to_owned());
    let new = added.iter().unique().filter(|id| !written.iter().any(|item| is_among(std::slice::from_ref(id), item)));
    let items = kept.chain(new.map(|id| serde_json::Value::from(id.as_str()).to_string())).collect_vec();

    let inner = &list[1..list.len() - 1];
    let (before, after) = (&inner[..inner.len() - inner.trim_start().len()], &inner[inner.trim_end().len()..]);
    let separator = if before.is_empty() { ", ".into() } else { format!(",{before}") };
    let edited = if items.is_empty() { "[]".into() } else { format!("[{before}{}{after}]", items.join(&separator)) };
    // The list is a slice of the file's text.
    let start = list.as_ptr() as usize - config.as_ptr() as usize;
    Ok(format!("{}{edited}{}", &config[..start], &config[start + list.len()..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_changed_ids_differ() {
        let edit = |config| edit_list(config, "ids", &["n\"".into(), "\u{e9}".into()], &["b".into()]).unwrap();
        assert_eq!(
            edit("{\n \"z\": 1.0,\n \"ids\": [\n  \"\\u00e9\",\n  \"b \"\n ]\n}"),
            "{\n \"z\": 1.0,\n \"ids\": [\n  \"\\u00e9\",\n  \"n\\\"\"\n ]\n}"
        );
        assert_eq!(edit(r#"{"other": ["b"], "ids": ["b"]}"#), "{\"other\": [\"b\"], \"ids\": [\"n\\\"\", \"\u{e9}\"]}");
        assert!(
            ["[]", "{}", r#"{"ids": 1}"#].iter().all(|config| edit_list(config, "ids", &["n".into()], &[]).is_err())
        );
    }
}
