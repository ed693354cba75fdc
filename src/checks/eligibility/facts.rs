//! Describes a repository in the form that GitHub's API uses.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result};
use jiff::Timestamp;
use serde_json::Value;

use crate::checks::repository_name;
use crate::util::{files, text};

/// A fact is `None` if it is unknown.
#[derive(Default)]
pub struct Facts {
    pub public: Option<bool>,
    pub archived: bool,
    pub pushed: Option<Timestamp>,
    /// An SPDX id, or `none`.
    pub license: Option<String>,
    pub stars: Option<u64>,
}

impl Facts {
    pub fn from_json(json: &Value) -> Result<Self> {
        let timestamp = |time: &str| time.parse().or_else(|_| format!("{time}T00:00Z").parse()).ok();
        let spdx_id = |license: &Value| Some(license.get("spdx_id").unwrap_or(license).as_str()?.trim().to_owned());
        let license = match json.get("license") {
            Some(Value::Null) => Some("none".into()),
            _ => field(json, "license", spdx_id)?,
        };
        Ok(Self {
            public: field(json, "private", Value::as_bool)?.map(|private| !private),
            archived: field(json, "archived", Value::as_bool)?.unwrap_or(false),
            pushed: field(json, "pushed_at", |time| timestamp(time.as_str()?))?,
            // This is GitHub's word for a licence that it does not recognise.
            license: license.filter(|license| license != "NOASSERTION"),
            stars: field(json, "stargazers_count", Value::as_u64)?,
        })
    }
}

fn field<T>(json: &Value, key: &str, read: impl Fn(&Value) -> Option<T>) -> Result<Option<T>> {
    let Some(value) = json.get(key).filter(|value| !value.is_null()) else { return Ok(None) };
    read(value).map(Some).with_context(|| format!("{key} cannot be {}", text::brief(&value.to_string())))
}

/// Reads a list of repositories that each have a `full_name`, or an object keyed by name.
pub fn read(path: &Path) -> Result<HashMap<String, Facts>> {
    let text = files::read_text(path)?;
    let parse = || {
        let entry = |name: Option<&str>, json: &Value| {
            let name = name.filter(|_| json.is_object()).context("an entry is no object with a full_name")?;
            anyhow::Ok((repository_name(name), Facts::from_json(json).with_context(|| format!("for {name}"))?))
        };
        match serde_json::from_str(&text)? {
            Value::Object(map) if !map.contains_key("full_name") => {
                map.iter().map(|(name, json)| entry(Some(name), json)).collect()
            }
            Value::Array(list) => list.iter().map(|json| entry(json["full_name"].as_str(), json)).collect(),
            one => entry(one["full_name"].as_str(), &one).map(|entry| [entry].into()),
        }
    };
    let form = "a JSON list of repositories, as GitHub's API gives them";
    parse().with_context(|| format!("{} is not a valid facts file ({form})", path.display()))
}
