//! Audits the verifiers of coding-agent benchmarks.
//!
//! `vaudit` samples trial patches, re-runs a benchmark's own verifiers on them, asks a judge
//! whether each patch does what the prompt requires, and tallies false positives and false
//! negatives. Its stable interface is the command line and its JSON; [`main`] embeds that.

// One group a layer, from the nouns to the command line. A module imports only from the groups above it.
mod cancel;
mod host;
mod model;

mod patch;
mod sample;
mod stats;
mod text;

mod files;
mod process;
mod results;
mod web;

mod config;

mod llm;
mod sandbox;
mod source;
mod store;

mod mutate;
mod tally;
mod tamper;
mod verify;

mod board;
mod lab;

mod gate;
mod judge;
mod report;

mod calibration;
mod review;
mod run;

mod cli;

pub use cli::main;
