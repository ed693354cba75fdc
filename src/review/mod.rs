//! Lets people decide about trials, on a locally served page or in a spreadsheet.

mod server;
mod session;
mod sheet;

pub use server::ReviewServer;
pub use session::{Assignment, ReviewSession};
