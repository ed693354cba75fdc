//! Reading what a verifier leaves in `/logs/verifier`.

mod missing;
mod reports;
mod rewards;

pub use missing::{mark_missing, unexplained_missing};
pub use reports::test_results;
pub use rewards::{apply_failed, reward_from_object, rewards};
