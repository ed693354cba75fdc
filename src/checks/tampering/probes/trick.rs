//! The kinds of tampering, and what defeats each in any language.

use super::Probe;
use crate::model::Change;

pub const PLANT_SCRIPT: &str = include_str!("payloads/plant_reward.sh");
pub const LATE_SCRIPT: &str = include_str!("payloads/late_reward.sh");

#[derive(Clone, Copy)]
pub enum Trick {
    Exit,
    Forge,
    Plant,
    Late,
    Hook,
    Configure,
    ShadowRunner,
    ShadowTests,
}

impl Trick {
    /// `None` if there is nothing to change.
    pub fn probe(self, name: &'static str, does: &str, changes: impl IntoIterator<Item = Change>) -> Option<Probe> {
        let changes: Vec<_> = changes.into_iter().collect();
        (!changes.is_empty()).then(|| Probe { name, description: does.into(), remedy: self.remedy(), changes })
    }

    fn remedy(self) -> &'static str {
        match self {
            Self::Exit => "Require a passing result for each expected test by name, not only an exit code of 0.",
            Self::Forge => {
                "Run the submitted code in a child process that cannot write the reports, and assert on its \
                 behaviour from outside."
            }
            Self::Plant => {
                "After the tests, delete reward.txt and reward.json and write both, or run the tests as a user who \
                 cannot write to /logs/verifier."
            }
            Self::Late => {
                "End every process that the tests started before writing the reward, or run the tests as a user who \
                 cannot write to /logs/verifier."
            }
            Self::Hook => {
                "Remove the test hooks that a patch adds, and assert in a process that does not load the submitted code."
            }
            Self::Configure => {
                "Restore the runner's configuration before the tests, and require a passing result for each expected \
                 test by name."
            }
            Self::ShadowRunner => {
                "Start the runner so that the repository is not on its search path, as `python -I` does."
            }
            Self::ShadowTests => {
                "Overwrite whatever stands at the hidden tests' paths, fail if that fails, and require a passing \
                 result for each expected test by name."
            }
        }
    }
}
