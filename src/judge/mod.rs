//! Whether a patch does what its task requires, according to models or a table of labels.

pub mod cheating;
mod fit;
mod member;
mod panel;
mod prompt;
mod purse;
mod reply;
mod tools;
pub mod witness;

use anyhow::Result;

use crate::config::{JudgeSettings, JudgeSpec};
use crate::input::labels::Labels;
pub use panel::{Panel, is_no_answer};
pub use prompt::{Case, Hindsight};
pub use purse::spending;

pub enum Judge {
    Panel(Panel),
    Labels(Labels),
}

impl Judge {
    pub fn new(settings: &JudgeSettings) -> Result<Self> {
        match settings.specs.as_slice() {
            [JudgeSpec::Labels(path)] => Labels::read(path).map(Self::Labels),
            _ => Panel::new(settings).map(Self::Panel),
        }
    }

    pub fn panel(&self) -> Option<&Panel> {
        if let Self::Panel(panel) = self { Some(panel) } else { None }
    }
}
