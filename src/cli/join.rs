use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::Exit;
use super::check::CheckOutput;
use super::context::CommandContext;
use super::logs::Logs;
use crate::api;

const EXAMPLES: &str = "Examples:
  vaudit check tasks --shard 1/2 --out shard-1
  vaudit check tasks --shard 2/2 --out shard-2
  vaudit join shard-1 shard-2 --out check --sarif check.sarif

Exit codes: 0 passed, 1 a task fails the gate, 2 unusable input or a missing shard, 3 a shard is unfinished.";

/// Join the shards of a check into one result; runs nothing, and needs no tasks
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Join {
    /// The --out folder of every shard
    #[arg(required = true, value_name = "DIR")]
    shards: Vec<PathBuf>,
    /// Keep the whole check here, with the runs of all shards
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    output: CheckOutput,
}

impl Join {
    pub fn execute(self, logs: &Logs) -> Result<Exit> {
        let join = api::Join::open(&self.shards, &self.out)?;
        self.output.check(&join.inputs)?;
        let context = CommandContext::new(logs, Some(&self.out), &[])?;
        self.output.write(&join.run(&self.out, &context.supervisor)?, &join.inputs, &context)
    }
}
