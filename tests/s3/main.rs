//! The real program on object stores, which each test starts on loopback with made-up keys.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

#[path = "../commands/common.rs"]
#[allow(dead_code, unused_imports, reason = "this program takes a part")]
mod common;
#[path = "../explorer/pty.rs"]
mod pty;
#[path = "../support/mod.rs"]
mod support;

mod corpus;
mod explorer;
mod copy;
mod dispose;
mod extract;
mod interference;
mod relay;
mod repair;
mod retries;
mod server;
