//! People decide about trials, on a page that is served on loopback or in a spreadsheet.

mod desk;
mod server;
mod sheet;

pub use desk::{Assignment, Desk};
pub use server::Server;
