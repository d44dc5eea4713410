//! The explorer: journeys of keys on a test screen, and the real program in a pseudo-terminal.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod actions;
mod collection;
mod journey;
mod ledger;
mod package;
mod previews;
mod pty;
mod screens;
#[path = "../support/mod.rs"]
mod support;
mod terminal;
mod vast;
