use anyhow::{Result, bail};
use clap::Args;

use super::Exit;

/// Rates and flags from a table of outcomes made elsewhere
#[derive(Args)]
pub struct Tally {}

impl Tally {
    pub fn execute(self) -> Result<Exit> {
        bail!("to be written")
    }
}
