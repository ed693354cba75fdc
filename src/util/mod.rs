//! Tools that know nothing of audits: processes, files, patches, text, HTTP and seeded draws.

pub mod cancel;
pub mod clock;
pub mod files;
pub mod git;
pub mod host;
pub mod json;
pub mod patch;
pub mod process;
pub mod retry;
pub mod sample;
#[cfg(test)]
pub mod tests;
pub mod text;
pub mod web;
