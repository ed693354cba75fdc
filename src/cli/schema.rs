//! Runs `vaudit schema`.

use anyhow::Result;
use clap::{Args, ValueEnum};
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema as Document};
use serde_json::Value;

use super::{Exit, json, print};
use crate::summary::board::Board;
use crate::summary::{CheckSummary, MendSummary, Summary};

/// Print the JSON Schema of a command's JSON output
#[derive(Args)]
#[command(after_help = "Example:\n  vaudit schema check > check.schema.json")]
pub struct Schema {
    #[arg(default_value = "audit")]
    output: JsonOutput,
}

#[derive(Clone, Copy, ValueEnum)]
enum JsonOutput {
    /// The output of run and tally, and the report of an audit
    Audit,
    /// The output of check and join, and the report of a check
    Check,
    /// The output of board
    Board,
    /// The output of mend
    Mend,
}

impl Schema {
    pub fn execute(self) -> Result<Exit> {
        print(&json(&match self.output {
            JsonOutput::Audit => document::<Summary>("vaudit's result of an audit"),
            JsonOutput::Check => document::<CheckSummary>("vaudit's result of a check"),
            JsonOutput::Board => document::<Board>("vaudit's leaderboard"),
            JsonOutput::Mend => document::<MendSummary>("vaudit's result of a mend"),
        })?)?;
        Ok(Exit::Finished)
    }
}

fn document<T: JsonSchema>(title: &str) -> Document {
    let settings = SchemaSettings::draft2020_12().for_serialize().with_transform(RecursiveTransform(adapt));
    let mut document = settings.into_generator().into_root_schema_for::<T>();
    document.insert("title".into(), title.into());
    document
}

/// Adapts the schema of one Rust type or field for a reader of JSON.
fn adapt(schema: &mut Document) {
    // A later release may add fields to any object, also to one that refuses unknown fields as an input.
    if schema.get("additionalProperties").is_some_and(|others| others == false) {
        schema.remove("additionalProperties");
    }
    if let Some(Value::String(text)) = schema.get_mut("description") {
        *text = text.replace("`None`", "`null`").replace("[`", "`").replace("`]", "`").replace('\n', " ");
    }
}
