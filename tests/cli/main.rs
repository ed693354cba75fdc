//! The binary, as its users call it. One test program, so that it is linked once.
//! A test that needs more than `.ci/test` installs is behind one of the features in `Cargo.toml`.

mod action;
mod bad_input;
mod board;
#[cfg(feature = "browser")]
mod browser;
mod calibrating;
mod check;
mod ci;
mod comparing;
mod compatibility;
mod completions;
mod confirming;
#[cfg(feature = "docker")]
mod containers;
mod demo;
mod evidence;
mod faults;
mod gate;
mod grading;
#[cfg(any(feature = "docker", feature = "podman"))]
mod harbor;
mod images;
mod judged_check;
mod judging;
mod layers;
mod library;
mod local;
mod logs;
mod losses;
mod mending;
mod mock_judge;
mod picture;
mod publishing;
mod recorded;
mod reporting;
mod resuming;
mod reviewing;
mod schemas;
#[cfg(feature = "shared-data")]
mod shared_data;
mod sharing;
mod submissions;
mod support;
mod swebench;
mod tally;
mod trying;
mod tutorial;
mod verifying;
