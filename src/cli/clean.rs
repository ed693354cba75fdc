//! Runs `vaudit clean`.

use anyhow::Result;
use clap::Args;

use super::{Exit, print, tell};
use crate::sandbox::{self, OwnImage, Sandbox};
use crate::util::cancel::Cancel;
use crate::util::text::escape_controls;

const EXAMPLES: &str = "Examples:
  vaudit clean --dry-run
  vaudit clean

Other images stay, and so does any that a container uses. A rebuilt image has a new id, so the stored runs of its task \
are then made again.

Exit codes: 0 done, 2 no engine answers, 3 an image could not be removed.";

/// Remove the images that vaudit has pulled or built with Docker or Podman
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Clean {
    /// Only list them
    #[arg(long)]
    dry_run: bool,
}

impl Clean {
    pub fn execute(self) -> Result<Exit> {
        let (cancel, mut lines, mut exit) = (Cancel::default(), String::new(), Exit::Finished);
        for engine in sandbox::engines(&cancel)? {
            let program = engine.name();
            if self.dry_run {
                lines.extend(engine.own_images(&cancel)?.iter().map(|name| format!("{program} would remove {name}\n")));
                continue;
            }
            for OwnImage { name, refusal } in engine.remove_own_images(&cancel)? {
                match refusal {
                    None => lines += &format!("{program} removed {name}\n"),
                    Some(why) => {
                        lines += &format!("{program} kept {name}: {why}\n");
                        exit = Exit::Unfinished;
                    }
                }
            }
        }
        if lines.is_empty() {
            tell("No image that vaudit pulled or built is left.");
        }
        print(&escape_controls(&lines)).map(|()| exit)
    }
}
