//! The binary, as its users call it. One test program, so that it is linked once.

mod bad_input;
mod board;
mod browser;
mod calibrating;
mod check;
mod comparing;
mod compatibility;
mod completions;
mod containers;
mod demo;
mod evidence;
mod faults;
mod judging;
mod layers;
mod local;
mod mock_judge;
mod recorded;
mod reporting;
mod resuming;
mod reviewing;
mod shared_data;
mod support;
mod swebench;
mod tally;
mod verifying;
