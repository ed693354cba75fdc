//! Runs `vaudit completions`.

use anyhow::Result;
use clap::{Args, CommandFactory};
use clap_complete::Shell;

use super::{Cli, Exit, print};

const EXAMPLES: &str = "Examples:
  vaudit completions bash > ~/.local/share/bash-completion/completions/vaudit
  vaudit completions zsh > ~/.zfunc/_vaudit
  vaudit completions fish > ~/.config/fish/completions/vaudit.fish";

/// Print the script with which a shell completes commands and options
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Completions {
    shell: Shell,
}

impl Completions {
    pub fn execute(self) -> Result<Exit> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "vaudit", &mut script);
        print(&String::from_utf8_lossy(&script))?;
        Ok(Exit::Finished)
    }
}
