//! Audits the verifiers of coding-agent benchmarks.
//!
//! `vaudit` samples trial patches, re-runs a benchmark's own verifiers on them, asks a judge
//! whether each patch does what the prompt requires, and tallies false positives and false
//! negatives. Its stable interface is the command line and its JSON; [`main`] embeds that.

// One group a layer, from the nouns to the command line. A module imports only from the groups above it.
mod model;

mod stats;
mod util;

mod behaviour;
mod config;

mod input;
mod llm;
mod sandbox;
mod store;

mod runner;
mod summary;

mod checks;
mod judge;
mod report;

mod audit;
mod calibration;
mod review;

mod cli;

pub use cli::main;
