//! Reads what a verifier leaves behind.

mod failures;
mod missing;
mod pro;
mod reports;
mod rewards;

pub use failures::TestReport;
pub use missing::{mark_missing, unexplained_missing};
pub use pro::ProOutput;
pub use reports::test_results;
pub use rewards::{apply_failed, reward_from_object, rewards};
