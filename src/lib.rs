//! Audits the verifiers of coding-agent benchmarks.
//!
//! `vaudit` samples trial patches, re-runs a benchmark's own verifiers on them, asks a judge
//! whether each patch does what the prompt requires, and tallies false positives and false
//! negatives. Its stable interface is the command line and its JSON; [`main`] embeds that.

// One group a layer. A module imports only from the groups above it.
mod cancel;
mod model;
mod text;

mod config;
mod files;
mod patch;
mod process;
mod results;
mod sample;
mod stats;
mod web;

mod llm;
mod mutate;
mod sandbox;
mod source;
mod store;
mod tally;
mod tamper;

mod board;

mod report;
mod verify;

mod lab;

mod gate;
mod judge;

mod calibration;
mod review;
mod run;

mod cli;

pub use cli::main;
