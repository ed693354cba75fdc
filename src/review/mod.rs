//! Lets people decide about trials, on a locally served page or in a spreadsheet.

mod desk;
mod server;
mod sheet;

pub use desk::{Assignment, Desk};
pub use server::Server;
